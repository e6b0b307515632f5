package format

import (
	"iter"
	"slices"
)

const (
	sharesAnchor     = "this key shares the value through a YAML anchor, and would lose it: edit the text instead"
	wouldNotReadBack = "the change cannot be made safely, because this key would not read back as intended: edit the text instead"
)

func noLongerValid(problem *Problem) *Problem {
	const cause = "the change cannot be made safely, because the file would no longer be valid: %s"
	return refusal(cause, problem.SafePhrase).saying(cause, problem.Phrase)
}

// rewrite applies a writer's splices, and returns the result only if it reads back as the marked trees.
func (f File) rewrite(w *writer, want []*node) (File, *Problem) {
	result, got, problem := f.reread(w)
	if problem != nil {
		return File{}, problem
	}
	c := comparison{}
	if f.Format == YAML {
		c.anchors = map[*node]*node{}
	}
	return result, c.check(f.Format, want, got.roots)
}

// rewriteDocuments is rewrite for splices that move whole documents. Empty ones do not count.
func (f File) rewriteDocuments(w *writer, want []*node) (File, *Problem) {
	result, got, problem := f.reread(w)
	if problem != nil {
		return File{}, problem
	}
	return result, new(comparison).check(f.Format, want, slices.DeleteFunc(got.roots, isVoid))
}

func (f File) reread(w *writer) (File, *Document, *Problem) {
	if w.refused != nil {
		return File{}, nil, w.refused
	}
	result, problem := f.withText(w.result())
	if problem != nil {
		return File{}, nil, problem
	}
	if len(result.Content) > max(maxFileSize, len(f.Content)) {
		return File{}, nil, refusal(tooLarge)
	}
	got, problem := result.parse()
	if problem != nil {
		return File{}, nil, noLongerValid(problem)
	}
	return result, got, nil
}

// comparison walks a marked tree and a parsed one, and stops at the first difference.
type comparison struct {
	at     route
	shared bool // the difference was reached through an alias
	// anchors, unless it is nil, leads from each anchored node seen so far to what it has become.
	// An alias that still stands for that is equal, whatever has changed there.
	anchors map[*node]*node
}

func (c *comparison) check(f Format, want, got []*node) *Problem {
	if len(got) != len(want) {
		return refusal("the change cannot be made safely, because the number of documents would change: edit the text instead")
	}
	for i := range want {
		c.at = route{document: i}
		if c.equal(want[i], got[i], false) {
			continue
		}
		name := c.at.name(false)
		if f.Flat() && i == 0 && len(c.at.steps) > 0 {
			name = c.at.steps[0].key
		}
		if c.shared {
			return refusal(sharesAnchor).about(name)
		}
		return refusal(wouldNotReadBack).about(name)
	}
	return nil
}

// equal compares want with got. Through an alias that has lost its anchor it ignores the marks, since what that
// alias stands for must not change.
func (c *comparison) equal(want, got *node, shared bool) bool {
	asWritten := !shared && c.anchors != nil
	if asWritten && want.props.end > want.props.start {
		c.anchors[want] = got
	}
	if !shared && want.replacement != nil {
		want = want.replacement
	}
	if asWritten && want.target != nil && got.target != nil && c.anchors[want.target] == got.target {
		return true
	}
	shared = shared || want.target != nil
	want, got = want.original(), got.original()
	c.shared = shared
	switch {
	case want.typ != got.typ:
		return false
	case !want.isCollection():
		return want.value == got.value
	case shared:
		return c.equalChildren(want, want.parsed(), slices.Collect(got.parsed()), true)
	case asWritten && slices.ContainsFunc(want.children, isMergeKey):
		return c.equalMerging(want, got)
	}
	return c.equalChildren(want, want.live(), slices.Collect(got.parsed()), false)
}

func isMergeKey(n *node) bool { return n.hidden }

// equalMerging compares YAML maps that have a merge key by their own entries, and that key among them.
func (c *comparison) equalMerging(want, got *node) bool {
	arrived := indexByKey(got.children)
	var own []*node
	for _, child := range want.children {
		switch {
		case child.removed && arrived[child.key] != nil: // the merge key brings it back
			c.at.steps = append(c.at.steps, keyStep(child.key))
			return false
		case !child.removed && (!child.merged || child.replacement != nil):
			own = append(own, child)
		}
	}
	return c.equalChildren(want, slices.Values(own), got.written(), false)
}

func (c *comparison) equalChildren(parent *node, wanted iter.Seq[*node], children []*node, shared bool) bool {
	var byKey map[string]*node
	count := 0
	for child := range wanted {
		var match *node
		if count < len(children) && children[count].key == child.key {
			match = children[count]
		} else if parent.isMap() {
			if byKey == nil {
				byKey = indexByKey(children)
			}
			match = byKey[child.key]
		}
		s := keyStep(child.key)
		if parent.isList() {
			s.index = count
		}
		c.at.steps, c.shared = append(c.at.steps, s), shared
		if match == nil || !c.equal(child, match, shared) {
			return false
		}
		c.at.steps = c.at.steps[:len(c.at.steps)-1]
		count++
	}
	c.shared = shared
	return count == len(children)
}

func indexByKey(nodes []*node) map[string]*node {
	index := make(map[string]*node, len(nodes))
	for _, n := range nodes {
		index[n.key] = n
	}
	return index
}
