package format

import "slices"

// markTransfer marks what gives the editor's file the values that source has for keys. Their documents are aligned.
func (e *editor) markTransfer(source *Document, keys []string) *Problem {
	e.learnKeySpellings(source)
	for _, name := range keys { // first, since a new tag takes a copy of what it stands on
		if i, ok := source.index()[name]; ok {
			if problem := e.takeTags(source, i, false); problem != nil {
				return problem
			}
		}
	}
	var present []int
	var deleted []route
	for _, name := range keys {
		if i, ok := source.index()[name]; ok {
			present = append(present, i)
		} else if i, ok := e.doc.index()[name]; ok && e.find(e.doc.places[i].route()) != nil {
			deleted = append(deleted, e.doc.places[i].route())
			if problem := e.remove(e.doc.places[i].route()); problem != nil {
				return e.refusalOf(name, problem)
			}
		}
	}
	// What from does not have must make way before values are set. The rest stays until then, to keep its layout.
	reader := editorOf(File{}, source)
	if problem := e.prune(deleted, func(r route, emptied *node) bool { return reader.has(r, emptied.typ) }); problem != nil {
		return problem
	}
	slices.Sort(present) // so that list items are added in order
	for _, i := range present {
		if problem := e.take(source, i); problem != nil {
			return e.refusalOf(source.Keys[i].Name, problem)
		}
	}
	if problem := e.prune(deleted, func(r route, _ *node) bool {
		_, isKey := source.Lookup(r.name(false))
		return isKey || r.steps[len(r.steps)-1].isIndex()
	}); problem != nil {
		return problem
	}
	if i := slices.IndexFunc(deleted, e.renumbers); i >= 0 {
		return e.refusalOf(deleted[i].name(false), refusal("deleting it would renumber the list items after it: include those too"))
	}
	return nil
}

// has reports whether the file has a value of the given type under a route's name.
func (e *editor) has(r route, typ Type) bool {
	own, problem := e.locate(r.name(false), r.steps)
	if problem != nil {
		return false
	}
	n := e.find(own)
	return n != nil && n.current().typ == typ
}

// prune removes the collections that deleted keys have left empty, from the inside out, until keep says to stop.
func (e *editor) prune(deleted []route, keep func(r route, emptied *node) bool) *Problem {
	for _, r := range deleted {
		for len(r.steps) > 1 {
			r.steps = r.steps[:len(r.steps)-1]
			n := e.find(r)
			if n == nil {
				continue
			}
			if value := n.current(); !value.isCollection() || e.size(value) > 0 || keep(r, value) {
				break
			}
			if problem := e.remove(r); problem != nil {
				return e.refusalOf(r.name(false), problem)
			}
		}
	}
	return nil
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
	if problem := e.takeTags(from, key, true); problem != nil {
		return problem
	}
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
