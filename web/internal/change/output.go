package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// output is what a plan keeps of the content that passes through the planner. It has no say in what is planned.
type output interface {
	freeze(*Work, *Edited)
	diff(*Work, content) ([]release.EntryDiff, error)
	pack(*Work, *nextRelease, content) error
}

// toShow keeps diffs for people to read, and no content.
type toShow struct{ differ *release.Differ }

func (toShow) freeze(*Work, *Edited) {}

func (toShow) pack(*Work, *nextRelease, content) error { return nil }

func (o toShow) diff(w *Work, c content) ([]release.EntryDiff, error) {
	stableLayers, err := w.planner.layers(w.Stable.Ancestors, w.Stable.Own)
	if err != nil {
		return nil, err
	}
	refs := append(release.RenamesBetween(w.Stable.Resolved, c.resolved).Touched(c.resolved), c.changed...)
	before, after := stableLayers.Visible(w.Stable.Resolved, refs), c.layers.Visible(c.resolved, refs)
	return o.differ.Diff(w.Scope.Name().String(), before, after), nil
}

// toStore keeps content in the form in which it is stored, and of diffs only the names.
type toStore struct{ packer *store.Packer }

func (toStore) freeze(w *Work, edited *Edited) {
	edited.Frozen = w.freezePastMarks(store.Freeze(w.Own, edited.Touched, w.Scope.Stable))
}

func (toStore) diff(w *Work, c content) ([]release.EntryDiff, error) {
	return release.Summary(w.Stable.Resolved, c.resolved, c.listed), nil
}

func (o toStore) pack(w *Work, next *nextRelease, c content) (err error) {
	if next.Content, err = o.packer.Pack(w.Scope.ID, w.stored, w.Own, c.resolved); err != nil {
		return err
	}
	if next.secrets, err = newSecretsOf(w); err != nil {
		return err
	}
	next.secrets.past = w.pastSecrets
	if next.secrets.aliases, err = w.aliasesToSeal(next.secrets.refs); err != nil {
		return err
	}
	next.secrets.hidings, err = hidingsOf(w)
	next.Header.Sealed = next.secrets.sealed()
	return err
}

// sealed names the entries whose plain history becomes secret, or is nil.
func (s newSecrets) sealed() (names []string) {
	refs := slices.Clone(s.past)
	if s.inHistory {
		refs = append(refs, s.refs...)
	}
	for _, alias := range s.aliases {
		refs = append(refs, alias.Ref)
	}
	for _, hiding := range s.hidings {
		refs = append(refs, hiding.File.Ref)
	}
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return names
}

func newSecretsOf(w *Work) (secrets newSecrets, err error) {
	stable := release.RenamesBetween(w.Stable.Own, w.Own).Move(w.Stable.Own)
	for _, ref := range release.Changed(stable, w.Own) {
		before, existed := stable[ref]
		if !w.Own[ref].Secret || before.Secret {
			continue
		}
		secrets.refs, secrets.identities = append(secrets.refs, ref), append(secrets.identities, w.Own[ref].Identity())
		if existed {
			secrets.werePlain = append(secrets.werePlain, w.Own[ref])
		}
	}
	replaying := w.Scope.Stable != w.stored.Revision
	switch {
	case len(secrets.refs) == 0:
	case len(secrets.werePlain) > 0 || replaying:
		secrets.inHistory = true
	default:
		secrets.inHistory, err = w.planner.q.WasEverPlain(w.Scope.ID, secrets.refs)
	}
	return secrets, err
}
