package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// UndoIntent takes back releases that have failed their probation, in their scope alone. Only [access.Server] may submit it.
// The revisions ascend, and each was stable when the next was published.
//
// It is refused as a conflict if a later release has changed one of their keys, and as invalid if it would change a secret
// or take along what must stay. If nothing is left to take back, its plan changes nothing.
func UndoIntent(scope wire.Scope, revisions []int64, message string) Intent {
	return Intent{
		Targets: []Target{{Scope: scope, Edits: []Edit{undo{revisions}}}},
		Author:  access.Server.Actor(), User: access.Server.User, Origin: store.ByServer, Message: message,
		Delivery: Delivery{Rollback: true},
		undoes:   revisions,
	}
}

type undo struct{ revisions []int64 }

// Apply is for the planner.
func (e undo) Apply(w *Work) error {
	before, failing, err := e.ends(w)
	if err != nil {
		return err
	}
	if err := checkUndoKeepsPairs(w, before, failing); err != nil {
		return err
	}
	w.returnsTo = before.Revision
	if !slices.Equal(before.Ancestors, failing.Ancestors) {
		// The scope's own entries do not show what has become of the keys that it inherited.
		all := slices.Values(release.Refs(before.Resolved, failing.Resolved, w.Stable.Resolved))
		stable := w.Stable.Resolved.Filled(all)
		left, err := w.revertOrRefuse(failing.Revision, before.Resolved.Filled(all), failing.Resolved.Filled(all), stable)
		if err != nil || len(release.Changed(stable, left)) == 0 {
			return err
		}
		if err := undoParents(w, before, failing); err != nil {
			return err
		}
		if err := takeAlong(w, failing.Revision); err != nil {
			return err
		}
	}
	w.Own, err = w.revertOrRefuse(failing.Revision, before.Own, failing.Own, w.Stable.Own)
	return err
}

// ends reads the release before the first of the revisions, and the last of them.
func (e undo) ends(w *Work) (before, failing release.Snapshot, err error) {
	if len(e.revisions) == 0 {
		return before, failing, problem.Refuse(problem.Invalid, "an undo needs a revision")
	}
	q := w.Queries()
	first, err := q.Release(w.Scope.ID, e.revisions[0])
	if err != nil {
		return before, failing, err
	}
	if first.Previous == 0 {
		return before, failing, problem.Refuse(problem.Conflict, "r%d is the first release of %s, so there is none to return to",
			first.Revision, w.Scope.Name())
	}
	if before, err = q.Snapshot(w.Scope.ID, first.Previous); err != nil {
		return before, failing, err
	}
	failing, err = q.Snapshot(w.Scope.ID, e.revisions[len(e.revisions)-1])
	return before, failing, err
}

// undoParents takes back a change of what the scope extends, and of the revisions that it has of them.
func undoParents(w *Work, before, failing release.Snapshot) error {
	was, then := release.ParentNames(before.Ancestors), release.ParentNames(failing.Ancestors)
	switch {
	case slices.Equal(w.Parents, then):
		w.Parents = was
	case !slices.Equal(was, then) && !slices.Equal(w.Parents, was):
		return problem.Refuse(problem.Conflict, "what %s extends has changed again since r%d", w.Scope.Name(), failing.Revision)
	}
	for _, pin := range release.Parents(before.Ancestors) {
		later, stayed := pinOf(failing.Ancestors, pin.Scope)
		if !stayed || later.Revision != pin.Revision {
			w.holdAt(pin.Scope, pin.Revision)
		}
	}
	return nil
}

// checkUndoKeepsSecrets refuses an undo that would change a secret, since the old one may have leaked.
func checkUndoKeepsSecrets(w *Work, c content) error {
	changes, err := w.changesSecret(c)
	if changes {
		return problem.Refuse(problem.Invalid, "taking it back would change a secret of %s, and the old one may have leaked",
			w.Scope.Name())
	}
	return err
}

// changesSecret is [release.Delta.ChangesSecret] for the scope's next release.
func (w *Work) changesSecret(c content) (bool, error) {
	var stable release.Layers
	if w.Stable.Resolved.HasVariants() || c.resolved.HasVariants() {
		var err error
		if stable, err = w.planner.layers(w.Stable.Ancestors, w.Stable.Own); err != nil {
			return false, err
		}
	}
	return release.Delta{Before: w.Stable.Resolved, After: c.resolved}.ChangesSecret(stable, c.layers), nil
}

// checkUndoKeepsPairs refuses to take a certificate back whose key has changed too, in whichever release.
func checkUndoKeepsPairs(w *Work, before, failing release.Snapshot) error {
	certificates := release.Delta{Before: before.Resolved, After: failing.Resolved}.Certificates()
	keys := release.Delta{Before: before.Resolved, After: w.Stable.Resolved}.PrivateKeys()
	if len(certificates) > 0 && len(keys) > 0 {
		return problem.Refuse(problem.Invalid, "taking %s back would part it from %s, whose old value may have leaked",
			spell(certificates), spell(keys))
	}
	return nil
}
