package change

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Drift is how a scope differs from its folder.
type Drift struct {
	// Revision is the one that was compared.
	Revision int64
	// Diff goes from the scope's own entries to the folder's. Its notes say who has changed an entry,
	// or where it has failed.
	Diff []release.EntryDiff
	// Extends is the folder's list of parents, or nil if the scope has that.
	Extends *[]string
	// Behind names the parents that have changes which the scope has not taken.
	Behind []string
	// Secrets are those whose content the folder has. To compare them would let a viewer test guesses.
	Secrets []wire.Ref
}

// Drift compares a scope, which is zero if it is missing, with the folder. It needs no right but to view that scope.
// A rollout that is spreading what the folder has is no drift.
func (e Folder) Drift(q store.Queries, scope store.Scope) (Drift, error) {
	if slices.ContainsFunc(e.Changes, func(change release.Change) bool { return len(change.Edits) > 0 }) {
		return Drift{}, problem.Refuse(problem.Invalid, "drift is checked against whole entries, not edits of keys")
	}
	if scope.Candidate != 0 {
		drift, err := e.driftFrom(q, scope, scope.Candidate)
		if err != nil || len(drift.Diff) == 0 && drift.Extends == nil {
			return drift, err
		}
	}
	return e.driftFrom(q, scope, scope.Stable)
}

func (e Folder) driftFrom(q store.Queries, scope store.Scope, revision int64) (Drift, error) {
	drift := Drift{Revision: revision}
	held, err := q.Snapshot(scope.ID, revision)
	if err != nil {
		return drift, err
	}
	h, err := readHistory(q, scope, held)
	if err != nil {
		return drift, err
	}
	e.managed, e.prunesOverrides = h.last.Secrets, true
	e.Changes, drift.Secrets = withoutSecrets(e.Changes, held)
	layers, err := q.Layers(held.Ancestors, held.Own)
	if err != nil {
		return drift, err
	}
	own, named, err := layers.Apply(held.Resolved, e.Changes)
	if err != nil {
		return drift, err
	}
	if e.Prune {
		e.prune(own, append(named, drift.Secrets...))
	}
	layers[len(layers)-1].Entries = own
	own = layers.WithoutIdleOverrides(release.Changed(held.Own, own))
	wanted := &Work{Stable: held, Own: own, Parents: release.ParentNames(held.Ancestors)}
	if err := wanted.extend(e.Extends); err != nil {
		return drift, err
	}
	drift.Extends = wanted.newParents()

	notes := map[wire.Ref][]problem.Phrase{}
	if revision == scope.Stable {
		if notes, err = h.explain(stateOf(own, wanted.Parents)); err != nil {
			return drift, err
		}
	}
	for _, ref := range release.Changed(held.Own, own) {
		diff := release.DiffEntry(release.Plain(held.Own), release.Plain(own), ref)
		diff.Notes, diff.OldText, diff.NewText = append(diff.Notes, notes[ref]...), nil, nil
		drift.Diff = append(drift.Diff, diff)
	}
	drift.Behind, err = behind(q, held.Ancestors)
	return drift, err
}

// withoutSecrets parts the changes to a scope's own secrets from the rest.
func withoutSecrets(changes []release.Change, held release.Snapshot) (rest []release.Change, secrets []wire.Ref) {
	for _, change := range changes {
		kinds := []wire.Kind{cmp.Or(change.Kind, wire.File), cmp.Or(change.Kind, wire.Item)}
		at := slices.IndexFunc(kinds, func(kind wire.Kind) bool {
			return held.Own[wire.Ref{Kind: kind, Name: change.Name}].Secret
		})
		if at < 0 {
			rest = append(rest, change)
		} else {
			secrets = append(secrets, wire.Ref{Kind: kinds[at], Name: change.Name})
		}
	}
	return rest, secrets
}

// explain says for each entry why an apply would not simply bring it to a wanted state.
func (h history) explain(wanted release.Set) (map[wire.Ref][]problem.Phrase, error) {
	hotfixes, err := h.hotfixes(wanted)
	if err != nil {
		return nil, err
	}
	notes := map[wire.Ref][]problem.Phrase{}
	note := func(part Part, text problem.Phrase) {
		found := part.finding("%s", text)
		found.Scope, found.Name = "", ""
		notes[part.Ref] = append(notes[part.Ref], found.Phrased())
	}
	for _, fix := range hotfixes {
		note(fix.Part, fix.because())
	}
	withheld, err := h.withhold(wanted)
	for _, part := range withheld {
		note(part.Part, part.because())
	}
	return notes, err
}

func behind(q store.Queries, ancestors []release.Ancestor) (names []string, err error) {
	for _, pin := range release.Parents(ancestors) {
		parent, err := q.ScopeByID(pin.ScopeID)
		if err != nil {
			return nil, err
		}
		if parent.Stable == pin.Revision {
			continue
		}
		changed, err := q.ChangedBetween(parent.ID, pin.Revision, parent.Stable)
		if err != nil {
			return nil, err
		}
		if len(changed) > 0 {
			names = append(names, pin.Scope.String())
		}
	}
	return names, nil
}
