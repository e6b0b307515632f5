package format

import (
	"strings"
)

// Overlay lays the keys of child, with their comments, over the text of parent. Maps are merged, and anything else,
// lists included, is replaced whole. Documents pair by what activates or names them, and those with no partner are
// kept. The result has the parent's charset, unless the child is a properties file in [ASCII], whose readers may
// understand no other. It is in the dialect of JSON or INI that either is in. The error is a *Problem.
func Overlay(parent, child File) (File, error) {
	return outcome(overlay(parent, child))
}

func overlay(parent, child File) (File, *Problem) {
	if parent.Format == JSON && child.Format == JSONC {
		parent.Format = JSONC
	}
	if parent.Format.Family() == INI && child.Format.Family() == INI {
		dialect, problem := commonINIDialect(parent.Format, child.Format)
		if problem != nil {
			return File{}, problem
		}
		parent.Format, child.Format = dialect, dialect
	}
	if child.escapesToASCII() && parent.Format == Properties {
		var problem *Problem
		if parent, problem = parent.inASCII(); problem != nil {
			return File{}, problem
		}
	}
	e, from, problem := combine(child, parent)
	if problem != nil {
		return File{}, problem
	}
	ours, theirs := e.doc.parts(), from.parts()
	p := pair(ours, theirs, false)
	if len(p.doubts) > 0 {
		return File{}, p.doubts[0].between(say("the inherited file"), say("the overriding file"))
	}
	at := p.place(theirs, e.doc, ours)
	paired, heading := from.renumbered(at.into), e.doc.commentLines(true)
	result, problem := e.inPasses(func(e *editor) *Problem { return e.overlayAll(paired) })
	if problem != nil {
		return File{}, problem
	}
	if result, problem = result.withRemarks(paired, paired.remarks(), heading); problem != nil {
		return File{}, problem
	}
	if result, problem = (lineOrder{base: e.doc, from: from, overrides: true}).apply(result); problem != nil {
		return File{}, problem
	}
	var additions []addition
	for _, part := range theirs {
		if before, isNew := at.before[part.document]; isNew {
			additions = append(additions, addition{from, part.document, before})
		}
	}
	return result.rearrange(additions, nil)
}

// overlayAll lays each document of from over the one at the same position.
func (e *editor) overlayAll(from *Document) *Problem {
	e.learnKeySpellings(from)
	if e.doc.format.Flat() {
		if problem := e.dropListsOf(from); problem != nil {
			return problem
		}
	}
	if e.doc.format.Family() == INI {
		if problem := e.makeWayForINI(from); problem != nil {
			return problem
		}
		defer e.addDirectives(from, func(string) bool { return true }) // after the keys
	}
	for i, root := range from.roots {
		emptiesList := root.isList() && len(from.roots) == 1 && len(e.doc.roots) == 1
		if !isVoid(root) || emptiesList {
			if problem := e.overlay(from, root, route{document: i}); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// dropListsOf removes what only the parent has of each list that a flat child sets: its items, or the one value
// that stands for all of them, as l=a,b does for l[0] and l[1].
func (e *editor) dropListsOf(child *Document) *Problem {
	lists := map[string]bool{}
	for _, key := range child.Keys {
		if list, ok := listOf(key.Name); ok {
			lists[list] = true
		}
	}
	for i, key := range e.doc.Keys {
		list, isItem := listOf(key.Name)
		if !isItem {
			list = key.Name
		}
		_, kept := child.Lookup(key.Name)
		_, setWhole := child.Lookup(list)
		if !kept && (lists[list] || setWhole) {
			if problem := e.remove(e.doc.places[i].route()); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// listOf returns a.b for a.b[0].c.
func listOf(name string) (string, bool) {
	list, rest, _ := strings.Cut(name, "[")
	index, _, closed := strings.Cut(rest, "]")
	return list, closed && isDigits(index)
}

// combine parses two files of one format, to take values from one into the other.
func combine(from, to File) (*editor, *Document, *Problem) {
	if from.Format.Family() != to.Format.Family() {
		return nil, nil, refusal("keys of a %s file cannot be put into a %s file", from.Format, to.Format)
	}
	e, problem := newEditor(to)
	if problem != nil {
		return nil, nil, problem
	}
	e.unshare = true
	doc, problem := from.parseOrEmpty()
	return e, doc, problem
}

// overlay lays n, which is at a route in from, over the editor's file.
func (e *editor) overlay(from *Document, n *node, at route) *Problem {
	if value := n.original(); value.isMap() && !value.isEmpty() && !e.isOtherType(value, at) {
		// What is not a map makes way, even if it is a list with items.
		if old := e.find(at); old != nil && !old.current().isMap() {
			if problem := e.replace(at, &node{typ: EmptyMap, fresh: true}); problem != nil {
				return problem
			}
		}
		for child := range value.parsed() {
			if problem := e.overlay(from, child, route{at.document, append(at.steps, keyStep(child.key))}); problem != nil {
				return problem
			}
		}
		return nil
	}
	r, value := e.counterpart(from, at), copyOf(from, n)
	if old := e.find(r); old != nil {
		addsNothing := value.isMap() && old.current().isMap() && !e.isOtherType(value, r)
		if addsNothing || e.same(old, value) {
			return nil
		}
		if old.isList() && e.isEditedCopy(old, value) {
			return e.replaceDifferences(r, old, value)
		}
	}
	return e.replace(r, value)
}

// isOtherType reports whether a YAML map has a tag that the value at a route lacks. It then replaces that whole.
func (e *editor) isOtherType(value *node, at route) bool {
	if e.doc.format != YAML || customTag(value) == "" || len(at.steps) == 0 {
		return false
	}
	old := e.find(at)
	return old == nil || old.current().tag != value.tag
}

// counterpart returns the route in the editor's file for a route in from. The two
// may differ in spelling, as a.b: 1 does from a: {b: 1}.
func (e *editor) counterpart(from *Document, at route) route {
	if len(at.steps) == 0 || e.doc.format.Flat() || e.find(at) != nil {
		return at
	}
	name := at.name(false)
	if _, ambiguous := from.index()[at.name(true)]; ambiguous && at.odd() {
		return at
	}
	r, problem := e.locate(name, at.steps)
	if problem != nil || r.document != at.document || r.name(false) != name || e.blocked(r) {
		return at
	}
	return r
}

// blocked reports whether a route leads through something that cannot hold its next step.
func (e *editor) blocked(r route) bool {
	n := e.doc.roots[r.document]
	for _, s := range r.steps {
		value := n.current()
		if value.typ != Null && (!value.isCollection() || value.isList() != s.isIndex()) {
			return true
		}
		if n = e.child(value, s); n == nil || n.removed {
			break
		}
	}
	return false
}

// same reports whether a node of the editor's file already has a copied value, in the same spelling if it is a scalar.
func (e *editor) same(old, value *node) bool {
	if old.replacement != nil || old.fresh {
		return false
	}
	if was := old.original(); was.tag != value.tag || !was.isCollection() && (was.style == bare) != (value.style == bare) {
		return false
	}
	return new(comparison).equal(value, old, false) && e.sameLine(old, value)
}

// replace gives the node at the end of a route a new value, whatever it holds.
func (e *editor) replace(r route, value *node) *Problem {
	if e.postpone && e.leadsThroughAlias(r) {
		return nil
	}
	n, _, problem := e.open(r)
	if problem != nil {
		return problem.about(r.name(false))
	}
	n.replacement = value
	return nil
}
