package format

import (
	"bytes"
	"slices"
)

// maxPasses bounds how often a change may travel from one YAML anchor to the next.
const maxPasses = 10

// inPasses writes the changes that mark makes. In a file with YAML aliases, the first pass leaves out what comes
// through them, so that they follow their anchors. Later passes give a value of their own to those that still differ.
func (e *editor) inPasses(mark func(*editor) *Problem) (File, *Problem) {
	e.postpone = e.doc.hasAliases()
	settles := !e.postpone
	for range maxPasses {
		if problem := mark(e); problem != nil {
			return File{}, problem
		}
		result, problem := e.finish()
		if problem != nil || settles || !e.postpone && bytes.Equal(result.Content, e.file.Content) {
			return result, problem
		}
		if e, problem = newEditor(result); problem != nil {
			return File{}, problem
		}
		e.unshare = true
	}
	return File{}, refusal("the change passes through too many YAML anchors: edit the text instead")
}

func (d *Document) hasAliases() bool {
	return d.format == YAML && slices.ContainsFunc(d.places, (*place).isAliased)
}

// isAliased reports whether the named key has its value through a YAML alias or merge key.
func (d *Document) isAliased(name string) bool {
	i, ok := d.index()[name]
	return ok && d.places[i].isAliased()
}

// Followers names those of the changes whose keys have their values through a YAML alias or merge key,
// and so change though their lines may not.
func Followers(changes []KeyChange, old, new *Document) []string {
	if old == nil || new == nil || !old.hasAliases() && !new.hasAliases() {
		return nil
	}
	old = Align(new, old)[1]
	var names []string
	for _, change := range changes {
		if new.isAliased(change.Key) || change.New == nil && old.isAliased(change.Key) {
			names = append(names, change.Key)
		}
	}
	return names
}

func (p *place) isAliased() bool {
	for p != nil && p.node.target == nil {
		p = p.parent
	}
	return p != nil
}

// leadsThroughAlias reports whether a route meets an alias or a merged key, as far as the file has it.
func (e *editor) leadsThroughAlias(r route) bool {
	n := e.doc.roots[r.document]
	for _, s := range r.steps {
		if n = e.child(n.current(), s); n == nil {
			return false
		}
		if n.target != nil {
			return true
		}
	}
	return false
}
