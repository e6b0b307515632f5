package format

import (
	"fmt"
	"slices"
	"strings"
)

// Overlay lays the keys of child over the text of parent. Maps are merged, and
// anything else, lists included, is replaced whole. The result has the parent's
// charset, and is JSONC if either is. The error is a *Problem.
func Overlay(parent, child File) (File, error) {
	if parent.Format == JSON && child.Format == JSONC {
		parent.Format = JSONC
	}
	e, from, problem := combine(child, parent)
	if problem != nil {
		return File{}, problem
	}
	if len(from.places) > 0 {
		if e, problem = e.withDocument(from.places[len(from.places)-1].route().document); problem != nil {
			return File{}, problem
		}
	}
	if parent.Format.Flat() {
		if problem := e.dropListsOf(from); problem != nil {
			return File{}, problem
		}
	}
	for i, root := range from.roots {
		if !isVoid(root) || root.isList() && i < len(e.doc.roots) {
			if problem := e.overlay(from, root, route{document: i}); problem != nil {
				return File{}, problem
			}
		}
	}
	return outcome(e.finish())
}

// withDocument returns an editor of the same file, with empty YAML documents added until it has the given one.
// Nothing may be marked yet.
func (e *editor) withDocument(document int) (*editor, *Problem) {
	for document >= len(e.doc.roots) { // twice if the first --- only opens the first document
		w := newWriter(e.doc.src)
		w.insertLines(len(w.text), slices.Repeat([]string{"---"}, document+1-len(e.doc.roots))...)
		yamlWriter{writer: w}.keepLastBlockScalar(e.doc.roots[len(e.doc.roots)-1])
		longer, problem := e.file.withText(w.result())
		if problem == nil {
			e, problem = newEditor(longer)
		}
		if problem != nil {
			return nil, problem
		}
		e.unshare = true
	}
	return e, nil
}

// dropListsOf removes, from each list that a flat child has, the items' keys that only the parent has.
func (e *editor) dropListsOf(child *Document) *Problem {
	lists := map[string]bool{}
	for _, key := range child.Keys {
		if list, ok := listOf(key.Name); ok {
			lists[list] = true
		}
	}
	for _, key := range e.doc.Keys {
		if list, ok := listOf(key.Name); ok && lists[list] {
			if _, kept := child.Lookup(key.Name); !kept {
				if problem := e.remove(route{steps: []step{keyStep(key.Name)}}); problem != nil {
					return problem
				}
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
		return nil, nil, refusal(fmt.Sprintf("keys of a %s file cannot be put into a %s file", from.Format, to.Format))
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
	if value := n.original(); value.isMap() && !value.isEmpty() {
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
	if old := e.find(r); old != nil && (value.isMap() && old.current().isMap() || e.same(old, value)) {
		return nil
	}
	return e.replace(r, value)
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
	return new(comparison).equal(value, old, false)
}

// replace gives the node at the end of a route a new value, whatever it holds.
func (e *editor) replace(r route, value *node) *Problem {
	n, _, problem := e.open(r)
	if problem != nil {
		return problem.about(r.name(false))
	}
	n.replacement = value
	return nil
}
