package format

import (
	"slices"
	"strings"
)

// A child's list replaces its parent's whole. So before one item of an inherited list is edited, the child's file
// takes a copy of the list.

// ListAround returns the outermost list that a key's name leads into, such as a.b for a.b[0].c or INI's a.b[].
func ListAround(name string) (string, bool) {
	for list, rest := range listsAround(name) {
		if rest != "" {
			return list, true
		}
	}
	return strings.CutSuffix(name, "[]")
}

// CopiedLists names the lists that [File.EditOver] would copy from parent for these edits.
func (f File) CopiedLists(parent File, edits ...Edit) []string {
	if !slices.ContainsFunc(edits, Edit.isInList) {
		return nil
	}
	delivered, problem := overlay(parent, f)
	if problem != nil {
		return nil
	}
	o, problem := newOverrider(f, delivered)
	if problem != nil {
		return nil
	}
	var names []string
	for _, list := range o.inheritedLists(edits) {
		names = append(names, list.name)
	}
	return names
}

func (e Edit) isInList() bool {
	_, inList := ListAround(e.Key)
	return inList
}

// inheritedList is a list of the delivered file that the child's lacks.
type inheritedList struct {
	name string
	// entries lead to the list or, in a flat format, to each of its keys.
	entries []route
}

func (o *overrider) inheritedLists(edits []Edit) []inheritedList {
	var lists []inheritedList
	var flat map[string][]route
	seen := map[string]bool{}
	for _, edit := range edits {
		name, inList := ListAround(edit.Key)
		if o.all.doc.format.Family() == INI && o.all.doc.iniLists()[name] == nil {
			name, _ = plainININame(name)
		}
		if !inList || seen[name] {
			continue
		}
		seen[name] = true
		list := inheritedList{name: name}
		if o.all.doc.format.Flat() {
			if flat == nil {
				flat = flatLists(o.all.doc)
			}
			list.entries = flat[name]
		} else if at, problem := o.all.locate(edit.Key, nil); problem == nil {
			at.steps = at.steps[:max(0, slices.IndexFunc(at.steps, step.isIndex))]
			if n := o.all.find(at); n != nil && n.original().isList() {
				list.entries = []route{at}
			}
		}
		if len(list.entries) > 0 && !o.owns(list.entries[0]) {
			lists = append(lists, list)
		}
	}
	return lists
}

// flatLists returns the keys of a flat file by their list. In INI, one line is a list too.
func flatLists(d *Document) map[string][]route {
	lists := map[string][]route{}
	for i, key := range d.Keys {
		list, inList := ListAround(key.Name)
		if line := d.places[i].node.ini; line != nil {
			list, inList = line.list, true
		}
		if inList {
			lists[list] = append(lists[list], d.places[i].route())
		}
	}
	return lists
}

// owns reports whether a list of the delivered file, or an entry of a flat one, comes from the child's.
func (o *overrider) owns(at route) bool {
	document, has := o.mine[at.document]
	if !has {
		return false
	}
	n := o.own.find(o.own.counterpart(o.all.doc, route{document, at.steps}))
	return n != nil && (o.own.doc.format.Flat() || n.original().isList())
}

// withLists returns the child's file with a copy of each list, and of the comments in it.
func (o *overrider) withLists(parent File, lists []inheritedList) (File, *Problem) {
	for _, list := range lists {
		for _, at := range list.entries {
			e, document, problem := o.editorFor(at.document)
			if problem == nil {
				problem = e.put(e.counterpart(o.all.doc, route{document, at.steps}), copyOf(o.all.doc, o.all.find(at)))
			}
			if problem != nil {
				return File{}, problem.about(list.name)
			}
		}
	}
	result, problem := o.finish(parent)
	if problem != nil {
		return File{}, problem
	}
	delivered, problem := overlay(parent, result)
	if problem != nil {
		return File{}, problem
	}
	next, problem := newOverrider(result, delivered)
	if problem != nil {
		return File{}, problem
	}
	if len(DiffNames(o.all.doc, next.all.doc)) > 0 {
		const cause = "a copy of the inherited list would not arrive in its place: write the list in the text instead"
		return File{}, refusal(cause).about(lists[0].name)
	}
	return result.withRemarks(o.all.doc.renumbered(next.mine), o.remarksIn(lists, next.mine), nil)
}

// remarksIn returns the comments inside lists, for a file that has their documents at other positions.
// Those of a flat file's lines stay in the parent's text, so they need no copy.
func (o *overrider) remarksIn(lists []inheritedList, positions map[int]int) []remark {
	copied := map[string]bool{}
	for _, list := range lists {
		copied[list.entries[0].name(true)] = true
	}
	var inside []remark
	for _, r := range o.all.doc.remarks() {
		index := slices.IndexFunc(r.at.steps, step.isIndex)
		document, has := positions[r.at.document]
		if has && index >= 0 && copied[route{r.at.document, r.at.steps[:index]}.name(true)] {
			r.at.document = document
			inside = append(inside, r)
		}
	}
	return inside
}

// checkNotEmptied refuses to delete all of a flat list that was inherited, which would then be inherited again.
func (f File) checkNotEmptied(parent File, lists []inheritedList, edits []Edit) *Problem {
	if len(lists) == 0 || !f.Format.Flat() {
		return nil
	}
	inheritedAgain := setOf(f.CopiedLists(parent, edits...))
	for _, list := range lists {
		if inheritedAgain[list.name] {
			const cause = "the list is inherited, and this format has no empty one: delete it in the parent"
			return refusal(cause).about(list.name)
		}
	}
	return nil
}
