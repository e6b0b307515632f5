package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Ancestor is a release whose own entries are a layer of another.
type Ancestor struct {
	ScopeID  int64
	Scope    wire.Scope
	Revision int64
	// ParentRank is its place among the scope's parents, from 1, or 0 for a farther ancestor.
	ParentRank int
}

// Lineage is a parent with the ancestors of its release.
type Lineage struct {
	Parent    Ancestor
	Ancestors []Ancestor
}

// Linearize orders a scope's ancestors: each parent after its own, and later parents after earlier ones.
// One that is reached twice keeps its first place, so that it undoes no override, and its newest revision.
func Linearize(scopeID int64, parents []Lineage) []Ancestor {
	var line []Ancestor
	add := func(ancestor Ancestor, rank int) {
		ancestor.ParentRank = rank
		if at := slices.IndexFunc(line, func(a Ancestor) bool { return a.ScopeID == ancestor.ScopeID }); at >= 0 {
			line[at].Revision = max(line[at].Revision, ancestor.Revision)
			line[at].ParentRank = max(line[at].ParentRank, rank)
		} else if ancestor.ScopeID != scopeID { // a parent that is behind can still name a former ancestor
			line = append(line, ancestor)
		}
	}
	for i, lineage := range parents {
		for _, ancestor := range lineage.Ancestors {
			add(ancestor, 0)
		}
		add(lineage.Parent, i+1)
	}
	return line
}

// Parents picks the scopes that a release extends out of its ancestors, in the order given.
func Parents(ancestors []Ancestor) []Ancestor {
	parents := slices.DeleteFunc(slices.Clone(ancestors), func(a Ancestor) bool { return a.ParentRank == 0 })
	slices.SortFunc(parents, func(a, b Ancestor) int { return a.ParentRank - b.ParentRank })
	return parents
}

// ParentNames is the names of [Parents].
func ParentNames(ancestors []Ancestor) []wire.Scope {
	var names []wire.Scope
	for _, parent := range Parents(ancestors) {
		names = append(names, parent.Scope)
	}
	return names
}

// Spell writes scopes' names out. The result is never nil.
func Spell(scopes []wire.Scope) []string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = scope.String()
	}
	return names
}
