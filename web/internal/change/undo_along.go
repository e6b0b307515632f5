package change

import (
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// A parent's revision comes whole, so a scope that goes back behind one also goes without that parent's later changes.

// Undoes are the revisions that the plan of an [UndoIntent] takes back: those that it asked for, and those that go with them.
func (p *Plan) Undoes() []int64 { return p.Intent.undoes }

// takeAlong adds to an undo the releases after the failing one that it takes a parent's change from.
// It refuses the undo if the server may not undo one of them.
func takeAlong(w *Work, failing int64) error {
	var along []int64
	var notes string
	for header := w.stored; header.Revision > failing; {
		parent, lost, err := lostParent(w, header)
		if err != nil {
			return err
		}
		if lost {
			if err := checkMayGo(w, header, parent); err != nil {
				return err
			}
			notes = fmt.Sprintf(". What r%d brought from %s goes with it", header.Revision, parent.Scope) + notes
		}
		if lost && header.Cause != "" { // any other may have changes of its own, which stay
			along = append(along, header.Revision)
		}
		if header, err = w.Queries().Release(w.Scope.ID, header.Previous); err != nil {
			return err
		}
	}
	slices.Reverse(along)
	intent := &w.planner.plan.Intent
	intent.undoes = slices.Concat(intent.undoes, along)
	intent.Message += notes
	return nil
}

// lostParent finds a parent that a release took further, to a revision which the scope has now and is about to go behind.
func lostParent(w *Work, header store.Release) (parent release.Ancestor, lost bool, err error) {
	if header.ChangedCount == 0 {
		return parent, false, nil
	}
	before, err := w.planner.ancestors(w.Scope.ID, header.Previous)
	if err != nil {
		return parent, false, err
	}
	after, err := w.planner.ancestors(w.Scope.ID, header.Revision)
	for _, brought := range release.Parents(after) {
		had, _ := pinOf(before, brought.Scope)
		has, _ := pinOf(w.pins, brought.Scope)
		held, isHeld := w.held[brought.Scope.String()]
		if isHeld && max(had.Revision, held) < brought.Revision && brought.Revision <= has.Revision {
			return brought, true, err
		}
	}
	return parent, false, err
}

func checkMayGo(w *Work, header store.Release, parent release.Ancestor) error {
	row, watched, err := w.Queries().Probation(w.Scope.ID, header.Revision)
	because := row.Exempt.Because()
	switch {
	case err != nil:
		return err
	case !watched:
		because = probation.Off.Because()
	case row.State == probation.Kept:
		because = "someone has kept it"
	case row.Exempt == "":
		return nil
	}
	return problem.Refuse(problem.Invalid, "it would also take back r%d, which came from %s too and stays since %s: mend that scope",
		header.Revision, parent.Scope, problem.Fixed(because))
}
