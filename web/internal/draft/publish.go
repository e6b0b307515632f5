package draft

import (
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Reviewed is the edit that publishes a user's draft, if it still has the stamp at which they looked it over.
type Reviewed struct{ User, Stamp string }

// Apply is for the planner.
func (r Reviewed) Apply(w *change.Work) error {
	changes, err := w.Queries().Draft(w.Scope.ID, r.User)
	if err != nil {
		return err
	}
	if err := r.check(store.StampOf(changes)); err != nil {
		return err
	}
	err = w.TakeHeld(changes)
	if refusal := problem.Final(err); refusal != nil && refusal.Code == problem.Conflict {
		const way = "%s. To settle it, choose a side: rollcall draft settle %s NAME mine|theirs"
		refusal.Reword(way, refusal, w.Scope.Name())
	}
	return err
}

// Clear forgets the draft, in the transaction that publishes it. It refuses if the draft was saved since it was planned.
func (r Reviewed) Clear(tx *store.Tx, scope store.Scope) error {
	drafts, err := tx.Drafts(scope.ID)
	if err != nil {
		return err
	}
	stamp, err := drafts.DraftStamp(scope.ID, r.User)
	if err != nil {
		return err
	}
	if err := r.check(stamp); err != nil {
		return err
	}
	return drafts.DropAll(r.User)
}

func (r Reviewed) check(stamp string) error {
	if stamp != r.Stamp {
		return problem.Refuse(problem.DraftChanged, "your draft has changed since you reviewed it: look at it again")
	}
	return nil
}
