package change

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Restore returns to a revision as it was resolved: its own entries, and its parents at the revisions that it had.
type Restore struct {
	Revision int64
	Secrets  SecretsChoice
	// KeepInherited leaves the parents' revisions as the scope has them now.
	KeepInherited bool
}

// Apply is for the planner.
func (e Restore) Apply(w *Work) error {
	revision, err := catalog.Revision(w.Scope, e.Revision)
	if err != nil {
		return err
	}
	chosen, err := w.Queries().Snapshot(w.Scope.ID, revision)
	if err != nil {
		return err
	}
	return (&rollback{Work: w, chosen: chosen, secrets: e.Secrets, keepInherited: e.KeepInherited}).run()
}

// StepBack is a rollback that names no revision. It aborts the scope's rollout, or else restores the newest earlier
// release that has not been taken back. It is for one submission.
type StepBack struct {
	Secrets SecretsChoice

	// seen is the scope at the first attempt. Were it to take the next one as it comes, it could go a step too far.
	seen store.Scope
}

// Apply is for the planner.
func (e *StepBack) Apply(w *Work) error {
	if e.seen.ID == 0 {
		e.seen = w.Scope
	}
	switch {
	case e.seen.Stable != w.Scope.Stable || e.seen.Candidate != w.Scope.Candidate:
		return problem.Refuse(problem.Conflict, "%s has just changed, and its stable release is r%d: look at it again",
			w.Scope.Name(), w.Scope.Stable)
	case w.Scope.Candidate != 0:
		w.planner.abort(&w.Scope, cmp.Or(w.planner.plan.Intent.Message, "rolled back"))
		return nil
	}
	chosen, err := e.choose(w)
	if err != nil {
		return err
	}
	return (&rollback{Work: w, chosen: chosen, secrets: e.Secrets}).run()
}

// rollback is the work of returning to the chosen release.
type rollback struct {
	*Work
	chosen        release.Snapshot
	secrets       SecretsChoice
	keepInherited bool

	// kept are the secrets that stay current, and stuck the parents' other entries that have to stay with them.
	kept, stuck []wire.Ref
	// aliases are the other names that the kept secrets have had.
	aliases map[wire.Ref]bool
}

func (r *rollback) run() error {
	r.Own, r.kept = release.Restore(r.Stable.Own, r.chosen.Own, r.secrets == RestoreSecrets)
	r.Parents, r.rollbackOf = release.ParentNames(r.chosen.Ancestors), r.chosen.Revision
	for _, then := range release.Parents(r.chosen.Ancestors) {
		if err := r.returnTo(then); err != nil {
			return err
		}
	}
	slices.SortFunc(r.kept, wire.Ref.Compare)
	r.kept = slices.Compact(r.kept)
	if err := r.findAliases(); err != nil {
		return err
	}
	if err := r.checkSecrets(); err != nil {
		return err
	}
	plan := r.planner.plan
	r.planner.rollback, plan.KeptSecrets = r, r.kept
	plan.StayDeleted = slices.DeleteFunc(slices.Clone(r.kept), func(ref wire.Ref) bool {
		_, exists := r.Stable.Resolved[ref]
		_, renamed := r.Own[ref]
		return exists || renamed
	})
	r.offerMessage("Roll back to r%d", r.chosen.Revision)
	return nil
}

// returnTo takes the revision that the chosen release had of a parent, or the nearest that the secrets allow.
func (r *rollback) returnTo(then release.Ancestor) error {
	parent, err := r.planner.occupant(then.Scope)
	if err != nil {
		return err
	}
	pin, extended := pinOf(r.pins, then.Scope)
	now := cmp.Or(pin.Revision, parent.Stable)
	switch {
	case now == then.Revision, r.keepInherited && !extended:
		return nil
	case r.keepInherited:
		r.remark(release.Warn("",
			"what it inherits from %s stays at r%d, where r%d had r%d: roll that scope back to undo its change",
			then.Scope, now, r.chosen.Revision, then.Revision))
		return nil
	}
	revision, err := r.nearestAllowed(then, now)
	if err != nil || revision == now {
		return err
	}
	r.holdAt(then.Scope, revision)
	if revision == parent.Stable {
		return nil
	}
	r.remark(release.Warn("", "it stays behind %s, at r%d, until that scope publishes again or it catches up "+
		"(rollcall publish %s --catch-up)", then.Scope, revision, r.Scope.Name()))
	spans, err := r.Queries().TakenBack(then.ScopeID)
	if slices.ContainsFunc(spans, func(span store.Span) bool { return span.Holds(revision) }) {
		r.remark(release.Warn("", "r%d of %s holds a change that has since been taken back there", revision, then.Scope))
	}
	return err
}

// staysRolledBack says whether a rollback has ended the scope's rollout, and left it behind what a parent owes it.
// To catch up would then bring back what was rolled back.
func (w *Work) staysRolledBack(parent wire.Scope, owed store.Owed) bool {
	pin, _ := pinOf(w.pins, parent)
	justRolledBack := w.stored.RollbackOf != 0 && w.Scope.Head == w.Scope.Stable
	return justRolledBack && pin.Revision < owed.From && owed.Reverts == 0
}
