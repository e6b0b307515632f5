package format

import (
	"fmt"
	"slices"
)

// Overlay lays the keys of child over the text of parent. Maps are merged, and
// anything else, lists included, is replaced whole. The result has the parent's
// charset. The error is a *Problem.
func Overlay(parent, child File) (File, error) {
	e, from, problem := combine(child, parent)
	if problem != nil {
		return File{}, problem
	}
	for i, root := range from.roots {
		switch {
		case isVoid(root) && !root.isList():
		case i >= len(e.doc.roots):
			return File{}, refusal(fmt.Sprintf("the child has %d YAML documents, but the parent only %d", len(from.roots), len(e.doc.roots)))
		default:
			if problem := e.overlay(from, root, route{document: i}); problem != nil {
				return File{}, problem
			}
		}
	}
	return outcome(e.finish())
}

// combine parses two files of one format, to take values from one into the other.
func combine(from, to File) (*editor, *Document, *Problem) {
	if from.Format != to.Format {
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
	r := e.counterpart(from, at)
	value := copyOf(from, n)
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
	if _, ambiguous := from.byName[at.name(true)]; ambiguous && at.odd() {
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
		if n = e.child(value, s); n == nil {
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

// Transfer gives to the value and type that from has for each of keys, and
// deletes those that from lacks, with any maps and list items that this leaves
// empty. The error is a *Problem.
func Transfer(from, to File, keys []string) (File, error) {
	return outcome(transfer(from, to, keys))
}

func transfer(from, to File, keys []string) (File, *Problem) {
	e, source, problem := combine(from, to)
	if problem != nil {
		return File{}, problem
	}
	var present []int
	var deleted []route
	for _, name := range keys {
		if i, ok := source.byName[name]; ok {
			present = append(present, i)
		} else if i, ok := e.doc.byName[name]; ok && e.find(e.doc.places[i].route()) != nil {
			deleted = append(deleted, e.doc.places[i].route())
			if problem := e.remove(e.doc.places[i].route()); problem != nil {
				return File{}, e.refusalOf(name, problem)
			}
		}
	}
	slices.Sort(present) // so that list items are added in order
	for _, i := range present {
		if problem := e.take(source, i); problem != nil {
			return File{}, e.refusalOf(source.Keys[i].Name, problem)
		}
	}
	for _, r := range deleted {
		if problem := e.prune(source, r); problem != nil {
			return File{}, e.refusalOf(r.name(false), problem)
		}
	}
	for _, r := range deleted {
		if e.renumbers(r) {
			return File{}, e.refusalOf(r.name(false), refusal("deleting it would renumber the list items after it: include those too"))
		}
	}
	return e.finish()
}

// renumbers reports whether a route leads through a removed list item that is followed by one that stays.
func (e *editor) renumbers(r route) bool {
	n := e.doc.roots[r.document]
	for _, s := range r.steps {
		parent := n.current()
		if n = e.child(parent, s); n == nil {
			break
		}
		if n.removed {
			return s.isIndex() && s.index < e.size(parent)
		}
	}
	return false
}

// take copies one key of from.
func (e *editor) take(from *Document, key int) *Problem {
	p := from.places[key]
	r, problem := e.locate(from.Keys[key].Name, p.route().steps)
	if problem != nil {
		return problem
	}
	if own := p.route(); own.document < len(e.doc.roots) && e.blocked(r) && !e.blocked(own) {
		r = own
	}
	value := copyOf(from, p.node)
	if old := e.find(r); old != nil && e.same(old, value) {
		return nil
	}
	return e.put(r, value)
}

// prune removes the collections that deleting a key has left empty, unless from
// has them empty too.
func (e *editor) prune(from *Document, r route) *Problem {
	for len(r.steps) > 0 && e.find(r) == nil {
		r.steps = r.steps[:len(r.steps)-1]
		parent := e.find(r)
		if parent == nil {
			continue
		}
		value := parent.current()
		if !value.isCollection() || e.size(value) > 0 {
			return nil
		}
		if _, kept := from.Lookup(r.name(false)); kept || len(r.steps) == 0 {
			return nil
		}
		if problem := e.remove(r); problem != nil {
			return problem
		}
	}
	return nil
}
