package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// cause is a release that was asked for, and that leads to those of descendants.
type cause struct {
	scope    wire.Scope
	revision int64
}

// String is how a release's header names its cause.
func (c cause) String() string { return fmt.Sprintf("%s r%d", c.scope, c.revision) }

// move is a step of a parent that its children follow.
type move struct {
	cause cause
	// from is the revision of the parent that a child has unless it has stayed behind.
	from int64
	// resolved is the parent's content after it.
	resolved release.Set
	// returnsTo is the revision that a rollback or a revert of the parent itself goes back to, or 0.
	returnsTo int64
	// onlyHides says that it makes values secret, and changes none.
	onlyHides bool
}

// movedParents lists those of the parents that the plan moves.
func (p *planner) movedParents(parents []wire.Scope) []wire.Scope {
	return slices.DeleteFunc(slices.Clone(parents), func(name wire.Scope) bool {
		_, moved := p.moves[name]
		return !moved
	})
}

// lineage settles which revision of each ancestor the scope is resolved from, and names the release that moved one.
func (p *planner) lineage(w *Work) (ancestors []release.Ancestor, why cause, err error) {
	var parents []release.Lineage
	for _, name := range w.Parents {
		pin, err := p.pin(w, name)
		if err != nil {
			return nil, why, err
		}
		above, err := p.ancestors(pin.ScopeID, pin.Revision)
		if err != nil {
			return nil, why, err
		}
		parents = append(parents, release.Lineage{Parent: pin, Ancestors: above})
		why = cmp.Or(why, p.moves[name].cause)
	}
	return release.Linearize(w.Scope.ID, parents), why, nil
}

// pin keeps the revision that the scope has of a parent, unless that moves in this plan or the scope catches up.
// A revision at which the scope is held goes before all of those.
func (p *planner) pin(w *Work, name wire.Scope) (release.Ancestor, error) {
	pin, extended := pinOf(w.pins, name)
	_, moved := p.moves[name]
	if !extended || moved || w.catchUp || slices.Contains(w.follows, name.String()) {
		var err error
		if pin, err = p.stableOf(name); err != nil {
			return pin, err
		}
	}
	pin.Revision = cmp.Or(w.held[name.String()], pin.Revision)
	return pin, nil
}

// stableOf refuses a scope that cannot be extended.
func (p *planner) stableOf(name wire.Scope) (release.Ancestor, error) {
	parent, err := p.occupant(name)
	switch {
	case err != nil:
	case parent.Archived:
		err = problem.Refuse(problem.Invalid, "%s is archived, so it cannot be extended", name)
	case parent.Candidate != 0:
		err = InRollout(parent, "it cannot be extended")
	case parent.Stable == 0:
		err = problem.Refuse(problem.Invalid, "%s has no release yet, so it cannot be extended", name)
	}
	return release.Ancestor{ScopeID: parent.ID, Scope: name, Revision: parent.Stable}, err
}

func pinOf(ancestors []release.Ancestor, name wire.Scope) (release.Ancestor, bool) {
	at := slices.IndexFunc(ancestors, func(pin release.Ancestor) bool { return pin.Scope == name })
	if at < 0 {
		return release.Ancestor{}, false
	}
	return ancestors[at], true
}

// holdAt resolves the scope from a revision of a parent, whichever is stable there.
func (w *Work) holdAt(parent wire.Scope, revision int64) {
	if w.held == nil {
		w.held = map[string]int64{}
	}
	w.held[parent.String()] = revision
}
