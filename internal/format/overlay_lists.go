package format

import "slices"

// A child that edits one item of a list has a copy of that list. Laid over the parent's, it changes that item's
// text alone, so that the others keep their layout and their comments.

// isEditedCopy reports whether a value has the shape of the editor's node, and shares some scalar with it.
func (e *editor) isEditedCopy(old, value *node) bool {
	if !e.sameShape(old, value) {
		return false
	}
	for i, child := range old.children {
		if e.same(child, value.children[i]) || e.isEditedCopy(child, value.children[i]) {
			return true
		}
	}
	return false
}

// sameShape reports whether two collections have the same keys, or as many items, and old's can be edited one by one.
func (e *editor) sameShape(old, value *node) bool {
	isPlain := func(n *node) bool {
		return n.target == nil && n.props.start == n.props.end && !n.hidden && !n.merged && !n.fresh && !n.removed &&
			n.replacement == nil
	}
	pairs := func(a, b *node) bool { return a.key == b.key && isPlain(a) }
	return !e.doc.format.Flat() && old.isCollection() && old.typ == value.typ && old.tag == value.tag && isPlain(old) &&
		slices.EqualFunc(old.children, value.children, pairs)
}

// replaceDifferences makes old, which is at a route and has value's shape, equal to value.
func (e *editor) replaceDifferences(at route, old, value *node) *Problem {
	for i, child := range old.children {
		s, next := keyStep(child.key), value.children[i]
		if old.isList() {
			s = step{index: i}
		}
		below := route{at.document, append(slices.Clone(at.steps), s)}
		var problem *Problem
		switch {
		case e.same(child, next):
		case e.sameShape(child, next):
			problem = e.replaceDifferences(below, child, next)
		default:
			problem = e.replace(below, next)
		}
		if problem != nil {
			return problem
		}
	}
	return nil
}
