package draft

import (
	"fmt"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/release"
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
		const way = ". To settle it, choose a side: rollcall draft settle %s NAME mine|theirs"
		refusal.Detail += fmt.Sprintf(way, w.Scope.Name())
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

// TakeBack copies frozen changes into a user's draft, unless that would overwrite other changes of theirs.
func TakeBack(tx *store.Tx, scope store.Scope, holder store.Holder, user string) error {
	drafts, err := tx.Drafts(scope.ID)
	if err != nil {
		return err
	}
	copied, err := tx.HeldChanges(scope.ID, holder)
	if err != nil {
		return err
	}
	drafted, err := tx.Draft(scope.ID, user)
	if err != nil {
		return err
	}
	if lost := overwritten(drafted, copied); len(lost) > 0 {
		return problem.Refuse(problem.Conflict, "your draft of %s has other changes to %s: publish or discard those first",
			scope.Name(), catalog.Spell(release.Names(lost, catalog.MaxNamed), len(lost)))
	}
	return drafts.Save(user, copied)
}

// overwritten lists the entries that both name, and that they leave differently.
func overwritten(drafted, copied []store.Held) (refs []wire.Ref) {
	before := store.Overlay(release.Set{}, drafted)
	after := store.Overlay(before, copied)
	for _, held := range drafted {
		if release.Differs(before, after, held.Ref) {
			refs = append(refs, held.Ref)
		}
	}
	return refs
}
