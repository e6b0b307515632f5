package format

import "slices"

const (
	sharesAnchor     = "this key shares the value through a YAML anchor, and would change too: edit the text instead"
	wouldNotReadBack = "the change cannot be made safely, because this key would not read back as intended: edit the text instead"
)

func noLongerValid(problem *Problem) *Problem {
	const cause = "the change cannot be made safely, because the file would no longer be valid: "
	return refusal(cause + problem.Safe).saying(cause + problem.Message)
}

// rewrite applies a writer's splices, and returns the result only if it reads back as the marked trees.
func (f File) rewrite(w *writer, want []*node) (File, *Problem) {
	if w.refused != nil {
		return File{}, w.refused
	}
	result, problem := f.withText(w.result())
	if problem != nil {
		return File{}, problem
	}
	if len(result.Content) > max(maxFileSize, len(f.Content)) {
		return File{}, refusal(tooLarge)
	}
	got, problem := result.parse()
	if problem != nil {
		return File{}, noLongerValid(problem)
	}
	if len(got.roots) != len(want) {
		return File{}, refusal("the change cannot be made safely, because the number of documents would change")
	}
	for i := range want {
		c := comparison{at: route{document: i}}
		if c.equal(want[i], got.roots[i], false) {
			continue
		}
		name := c.at.name(false)
		if f.Format.Flat() && len(c.at.steps) > 0 {
			name = c.at.steps[0].key
		}
		if c.shared {
			return File{}, refusal(sharesAnchor).about(name)
		}
		return File{}, refusal(wouldNotReadBack).about(name)
	}
	return result, nil
}

// comparison walks a marked tree and a parsed one, and stops at the first difference.
type comparison struct {
	at     route
	shared bool // the difference was reached through an alias
}

// equal compares want with got. Through an alias it ignores the marks, since what an alias stands for must not change.
func (c *comparison) equal(want, got *node, shared bool) bool {
	if !shared && want.replacement != nil {
		want = want.replacement
	}
	shared = shared || want.target != nil
	want, got = want.original(), got.original()
	c.shared = shared
	if want.typ != got.typ {
		return false
	}
	if !want.isCollection() {
		return want.value == got.value
	}
	wanted := want.live()
	if shared {
		wanted = want.parsed()
	}
	children := slices.Collect(got.parsed())
	var byKey map[string]*node
	count := 0
	for child := range wanted {
		var match *node
		if count < len(children) && children[count].key == child.key {
			match = children[count]
		} else if want.isMap() {
			if byKey == nil {
				byKey = indexByKey(children)
			}
			match = byKey[child.key]
		}
		s := keyStep(child.key)
		if want.isList() {
			s.index = count
		}
		c.at.steps, c.shared = append(c.at.steps, s), shared || child.merged
		if match == nil || !c.equal(child, match, shared) {
			return false
		}
		c.at.steps = c.at.steps[:len(c.at.steps)-1]
		count++
	}
	c.shared = shared || slices.ContainsFunc(children, func(n *node) bool { return n.merged })
	return count == len(children)
}

func indexByKey(nodes []*node) map[string]*node {
	index := make(map[string]*node, len(nodes))
	for _, n := range nodes {
		index[n.key] = n
	}
	return index
}
