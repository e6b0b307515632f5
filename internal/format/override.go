package format

import (
	"maps"
	"slices"
	"strings"
)

// inherited is what a parent says of a key that a child's file lacks.
type inherited struct {
	steps  []step // how its name is split
	value  *node  // nil if the parent has no such value either
	layout *iniLayout
	// isRival says that the value is listed under another name, which the reader takes for the same.
	isRival bool
}

// EditOver is Edit for a file that is laid over parent. Keys are named as in the result of that. A key that f lacks
// takes the type that it has in parent, and goes into a document that pairs with the one that has it there.
// An edit in a list that f lacks copies the list first.
// Maps and documents that deletions leave with nothing to override are removed. The error is a *Problem.
func (f File) EditOver(parent File, edits ...Edit) (File, error) {
	delivered, problem := overlay(parent, f)
	if problem != nil { // the edits may be what mends it
		return f.Edit(edits...)
	}
	if f.Format == INI {
		f.Format = delivered.Format
	}
	o, problem := newOverrider(f, delivered)
	if problem != nil {
		return File{}, problem
	}
	lists := o.inheritedLists(edits)
	if len(lists) > 0 {
		if f, problem = o.withLists(parent, lists); problem == nil {
			o, problem = newOverrider(f, delivered)
		}
		if problem != nil {
			return File{}, problem
		}
	}
	for _, edit := range edits {
		if problem := o.apply(edit); problem != nil {
			return File{}, o.own.refusalOf(edit.Key, problem)
		}
	}
	result, problem := o.finish(parent)
	if problem == nil {
		problem = o.verify(parent, result, edits)
	}
	if problem == nil {
		problem = result.checkNotEmptied(parent, lists, edits)
	}
	return outcome(result, problem)
}

// overrider makes edits, which name the keys of a delivered file, in a child's own file.
type overrider struct {
	own, all *editor
	parts    []*part     // of the delivered file
	mine     map[int]int // for a delivered document, the child's
	fresh    map[int]*editor
	deleted  []route
}

func newOverrider(own, delivered File) (*overrider, *Problem) {
	o := &overrider{mine: map[int]int{}, fresh: map[int]*editor{}}
	var problem *Problem
	if o.own, problem = newEditor(own); problem != nil {
		return nil, problem
	}
	if o.all, problem = newEditor(delivered); problem != nil {
		return nil, problem
	}
	o.parts = o.all.doc.parts()
	ownParts := o.own.doc.parts()
	p := pair(o.parts, ownParts, false)
	p.guess()
	for _, part := range ownParts {
		if partner := p.partners[part]; partner != nil {
			o.mine[partner.document] = part.document
		}
	}
	return o, nil
}

func (o *overrider) apply(edit Edit) *Problem {
	at, problem := o.all.locate(edit.Key, nil)
	if problem != nil {
		return problem
	}
	from := inherited{steps: at.steps, layout: o.all.doc.src.ini}
	if n := o.all.find(at); n != nil && n.original().isEmpty() {
		from.value = copyOf(o.all.doc, n)
	} else if key, found := o.all.doc.Target(edit.Key); found && from.layout != nil {
		from.value, from.isRival = copyOf(o.all.doc, o.all.find(flatRoute(key.Name))), true
	}
	if _, has := o.mine[at.document]; edit.Delete && !has {
		return refusal("there is no such key")
	}
	e, document, problem := o.editorFor(at.document)
	if problem != nil {
		return problem
	}
	edit.Key = e.doc.nameIn(document, localName(edit.Key, at.document))
	if r, problem := e.locate(edit.Key, from.steps); edit.Delete && problem == nil && e == o.own {
		o.deleted = append(o.deleted, r)
	}
	return e.apply(edit, from)
}

// editorFor returns where the edits of a delivered document go. One that the child lacks starts with the keys
// by which it will pair.
func (o *overrider) editorFor(delivered int) (e *editor, document int, problem *Problem) {
	if document, has := o.mine[delivered]; has {
		return o.own, document, nil
	}
	if e := o.fresh[delivered]; e != nil {
		return e, 0, nil
	}
	theirs := o.all.doc.part(delivered)
	firstIsFree := isVoid(o.own.doc.roots[0]) && !o.own.doc.roots[0].touched
	if firstIsFree && (len(o.own.doc.roots) == 1 || theirs.when == "") {
		e, o.mine[delivered] = o.own, 0
	} else {
		e = o.own.blank()
		o.fresh[delivered] = e
	}
	hasRivals := slices.ContainsFunc(o.parts, func(other *part) bool {
		return other.when == theirs.when && other.document != delivered
	})
	for _, i := range theirs.labels {
		if hasRivals || activationOf(theirs.keys[i].Name) != "" {
			p := o.all.doc.places[theirs.first+i]
			if problem := e.put(route{steps: p.route().steps}, copyOf(o.all.doc, p.node)); problem != nil {
				return nil, 0, problem
			}
		}
	}
	return e, 0, nil
}

func (o *overrider) finish(parent File) (File, *Problem) {
	// A list is replaced whole, so an empty one, or an empty map in one, still says something.
	problem := o.own.prune(o.deleted, func(r route, emptied *node) bool {
		return emptied.isList() || slices.ContainsFunc(r.steps, step.isIndex)
	})
	if problem != nil {
		return File{}, problem
	}
	result, problem := o.own.finishEdits(o.all.doc)
	if problem != nil {
		return File{}, problem
	}
	var additions []addition
	for _, delivered := range slices.Sorted(maps.Keys(o.fresh)) {
		file, problem := o.fresh[delivered].finish()
		if problem != nil {
			return File{}, problem
		}
		a, problem := file.asAddition(len(o.own.doc.roots))
		if problem != nil {
			return File{}, problem
		}
		if delivered == 0 {
			a.before = 0
		}
		additions = append(additions, a)
	}
	return result.rearrange(additions, o.emptied(parent, result))
}

// emptied finds the documents in which deletions have left only the keys by which they pair.
func (o *overrider) emptied(parent, result File) map[int]bool {
	if len(o.deleted) == 0 || !result.Format.HasDocuments() {
		return nil
	}
	own, _ := result.parse() // both have been parsed before
	above, _ := parent.parse()
	touched, removed := map[int]bool{}, map[int]bool{}
	for _, r := range o.deleted {
		touched[r.document] = true
	}
	parts, theirs := own.parts(), above.parts()
	p := pair(theirs, parts, false)
	for _, part := range parts {
		if !touched[part.document] || len(part.labels) < len(part.keys) {
			continue
		}
		onlyActivates := !slices.ContainsFunc(part.keys, func(key Key) bool { return activationOf(key.Name) == "" })
		partner := p.partners[part]
		repeatsPartner := partner != nil && len(theirs) > 1 && !slices.ContainsFunc(part.keys, func(key Key) bool {
			same, found := above.Lookup(above.nameIn(partner.document, key.Name))
			return !found || same.Value != key.Value
		})
		if onlyActivates || repeatsPartner {
			removed[part.document] = true
		}
	}
	return removed
}

// verify refuses a result in which a key would arrive in another document than the one that it was set in.
func (o *overrider) verify(parent, result File, edits []Edit) *Problem {
	if !result.Format.HasDocuments() {
		return nil
	}
	delivered, problem := overlay(parent, result)
	if problem != nil {
		return problem
	}
	got, problem := delivered.parse()
	if problem != nil || len(o.parts) <= 1 && len(got.parts()) <= 1 {
		return problem
	}
	var n numbering
	n.add(o.parts, false)
	got = got.renumbered(n.add(got.parts(), false))
	last := map[string]Edit{}
	for _, edit := range edits {
		last[edit.Key] = edit
	}
	for _, edit := range edits {
		key, found := got.Lookup(edit.Key)
		mayBeRenamed := strings.Contains(edit.Key, "[")
		if last[edit.Key] == edit && !edit.Delete && !mayBeRenamed && (!found || key.Value != edit.Value) {
			const cause = "it would not arrive in that document, because documents pair by what activates or names them: " +
				"change that in the parent, or edit the text"
			return refusal(cause).about(edit.Key)
		}
	}
	return nil
}
