package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxStepsBack bounds how many releases a rollback that names none looks at.
const maxStepsBack = 200

// choose walks back through the releases that were once stable, which leaves out those that were turned back.
func (e *StepBack) choose(w *Work) (release.Snapshot, error) {
	q := w.Queries()
	back := lookBack{work: w, spans: map[int64][]store.Span{}}
	// here is what instances have now, or have but for the secrets that an earlier rollback has left current.
	here := w.Stable
	header, passed := w.stored, true
	for range maxStepsBack {
		var err error
		if passed && header.RollbackOf != 0 && e.Secrets != RestoreSecrets {
			if here, err = restoredBy(q, header, here); err != nil {
				return here, err
			}
		}
		if header.Previous == 0 {
			break
		}
		if header, err = q.Release(w.Scope.ID, header.Previous); err != nil {
			return here, err
		}
		spoiled, err := back.isSpoiled(header.Revision)
		if err != nil {
			return here, err
		}
		passed = !spoiled
		if spoiled {
			continue
		}
		earlier, err := q.SnapshotOf(header)
		if err != nil || differ(earlier, here) && differ(earlier, w.Stable) {
			return earlier, err
		}
		here = earlier
	}
	return here, problem.Refuse(problem.Conflict, "%s has no earlier release to return to, "+
		"leaving out those that were taken back or have the same content: to take one of those, name its revision", w.Scope.Name())
}

func differ(a, b release.Snapshot) bool { return len(release.Changed(a.Resolved, b.Resolved)) > 0 }

// restoredBy is the release that a rollback returned to, unless it kept other revisions of the ancestors: then its own.
func restoredBy(q store.Queries, rollback store.Release, own release.Snapshot) (release.Snapshot, error) {
	restored, err := q.Snapshot(rollback.ScopeID, rollback.RollbackOf)
	if err != nil || !slices.Equal(restored.Ancestors, own.Ancestors) {
		return own, err
	}
	return restored, nil
}

// lookBack knows what has been taken back in a scope and in its ancestors.
type lookBack struct {
	work *Work
	// spans are by the scopes' ids.
	spans map[int64][]store.Span
}

// isSpoiled says whether a revision holds a change that the stable release is rid of by a rollback, an undo or a revert.
func (l lookBack) isSpoiled(revision int64) (bool, error) {
	w := l.work
	spans, err := l.spansOf(w.Scope.ID)
	if err != nil || slices.ContainsFunc(spans, func(span store.Span) bool { return span.Holds(revision) }) {
		return true, err
	}
	ancestors, err := w.planner.ancestors(w.Scope.ID, revision)
	if err != nil {
		return false, err
	}
	for _, then := range ancestors {
		now, _ := pinOf(w.Stable.Ancestors, then.Scope)
		spans, err := l.spansOf(then.ScopeID)
		leftBehind := func(span store.Span) bool {
			return !span.Undone && span.Holds(then.Revision) && now.Revision >= span.End
		}
		if err != nil || slices.ContainsFunc(spans, leftBehind) {
			return true, err
		}
	}
	return false, nil
}

func (l lookBack) spansOf(scopeID int64) ([]store.Span, error) {
	return remembered(l.spans, scopeID, func() ([]store.Span, error) { return l.work.Queries().TakenBack(scopeID) })
}
