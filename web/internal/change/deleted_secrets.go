package change

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// takePastMarks takes the changes that mark secret what the scope no longer has, and returns the others.
// A mark takes a release though no entry may change, so that it meets review and no other plan rests on the plain text.
func (w *Work) takePastMarks(changes []release.Change) ([]release.Change, error) {
	rest := make([]release.Change, 0, len(changes))
	for _, change := range changes {
		writes := change.Content != nil || change.Text != nil || len(change.Edits) > 0 || change.RenameTo != nil
		if change.Secret == nil || !*change.Secret || writes || change.Format != "" || change.Charset != "" {
			rest = append(rest, change)
			continue
		}
		ref, gone, err := w.findPast(change)
		if err != nil {
			return nil, err
		}
		if !gone {
			rest = append(rest, change)
		}
		if ref.Kind != "" && (gone || change.Delete) {
			if err := w.hidePast(ref); err != nil {
				return nil, err
			}
		}
	}
	return rest, nil
}

// findPast finds the own entry that a change names, now or else in the history. It is zero if there is none.
func (w *Work) findPast(change release.Change) (found wire.Ref, gone bool, err error) {
	var past []wire.Ref
	for _, kind := range []wire.Kind{wire.File, wire.Item} {
		ref := wire.Ref{Kind: kind, Name: change.Name}
		if cmp.Or(change.Kind, kind) != kind {
			continue
		}
		if _, present := w.Stable.Own[ref]; present {
			return ref, false, nil
		}
		owned, _, err := w.Queries().EverOwned(w.Scope.ID, ref)
		if err != nil {
			return wire.Ref{}, false, err
		}
		if owned {
			past = append(past, ref)
		}
	}
	switch len(past) {
	case 0:
		return wire.Ref{}, false, nil
	case 1:
		return past[0], true, nil
	}
	const text = "%q has been both a file and an item: say file:%[1]s or item:%[1]s"
	return wire.Ref{}, false, problem.Refuse(problem.Invalid, text, change.Name)
}

// hidePast does nothing where the history is secret already.
func (w *Work) hidePast(ref wire.Ref) error {
	_, plain, err := w.Queries().EverOwned(w.Scope.ID, ref)
	if err != nil || !plain {
		return err
	}
	if err := w.Queries().CheckStorable(release.Set{ref: {Ref: ref, Secret: true}}); err != nil {
		return err
	}
	w.pastSecrets = append(w.pastSecrets, ref)
	w.remarkAll([]problem.Finding{release.Warn(ref.Name, "is deleted, and its history becomes secret")})
	w.offerMessage("Make the history of what was deleted secret")
	return nil
}

// thawPastMarks takes the marks that freezePastMarks has left among held changes.
func (w *Work) thawPastMarks(changes []store.Held) error {
	for _, held := range changes {
		if _, present := w.Own[held.Ref]; held.Deleted && held.Secret && !present {
			if err := w.hidePast(held.Ref); err != nil {
				return err
			}
		}
	}
	return nil
}

// freezePastMarks keeps each mark as the deletion of a secret.
func (w *Work) freezePastMarks(frozen []store.Held) []store.Held {
	for _, past := range w.pastSecrets {
		frozen = slices.DeleteFunc(frozen, func(held store.Held) bool { return held.Ref == past })
		mark := release.Entry{Ref: past, Secret: true}
		frozen = append(frozen, store.Held{Entry: mark, Deleted: true, Base: w.Scope.Stable})
	}
	return frozen
}

// sealPastSecrets encrypts the history of the deleted entries that have been marked.
func (w *Writer) sealPastSecrets(releases []nextRelease) error {
	for _, next := range releases {
		scope := *w.scopeOf(next)
		for _, past := range next.secrets.past {
			if err := w.Tx.SealUnpublished(scope.ID, []wire.Ref{past}); err != nil {
				return err
			}
			if err := w.Tx.SealDeleted(scope, past); err != nil {
				return err
			}
			err := w.Caller.Record(w.Tx.Queries, "secret.hide", scope.Name().String(), "the history of %s", past)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
