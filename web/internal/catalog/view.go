package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// view is a release, or a draft over the stable release, loaded for reading.
type view struct {
	release.Snapshot
	layers release.Layers
	// stable and draft are set for a draft, which is merged with what has been published since, as its publish will be.
	stable release.Snapshot
	draft  []store.Held
	// renamed has the old names of the entries that the draft renames, by their new ones.
	renamed release.Renames
}

func loadRevision(q store.Queries, scope store.Scope, revision int64) (view, error) {
	snapshot, err := q.Snapshot(scope.ID, revision)
	if err != nil {
		return view{}, err
	}
	layers, err := q.Layers(snapshot.Ancestors, snapshot.Own)
	return view{Snapshot: snapshot, layers: layers}, err
}

// loadView may leave out the variants of files that skips names, unless that is nil.
func loadView(q store.Queries, scope store.Scope, user string, chosen adminapi.View, skips func(wire.Ref) bool,
) (view, error) {
	if chosen.Draft && chosen.Revision != 0 {
		return view{}, problem.Refuse(problem.Invalid, "ask for a revision or for the draft, not for both")
	}
	revision, err := Revision(scope, chosen.Revision)
	if err != nil {
		return view{}, err
	}
	v, err := loadRevision(q, scope, revision)
	if err != nil || !chosen.Draft {
		return v, err
	}
	v.stable = v.Snapshot
	if v.draft, err = q.Draft(scope.ID, user); err != nil || len(v.draft) == 0 {
		return v, err
	}
	saved := v.draft
	var conflicts []Conflict
	if v.draft, conflicts, err = Rebase(q, scope.ID, v.stable, saved); err != nil {
		return v, err
	}
	if v.Own, err = LayBlind(q, v.stable, saved, v.draft); err != nil {
		return v, err
	}
	for _, conflict := range conflicts {
		// A conflict is shown as the draft has it, so an entry that both sides rename is there once.
		if v.Own[conflict.Published].Identity() == v.Own[conflict.Ref].Identity() && conflict.Published != conflict.Ref {
			delete(v.Own, conflict.Published)
		}
	}
	slices.SortFunc(v.draft, func(a, b store.Held) int { return a.Compare(b.Ref) })
	v.renamed = release.RenamesBetween(v.stable.Own, v.Own).Inverse()
	published := release.Precedent{Layers: v.layers, Resolved: v.stable.Resolved}
	v.layers = v.layers.Under(v.Own)
	spare := release.Shortcuts{Skips: skips}
	if published.Resolved.HasVariants() {
		spare.Untouched = v.layers.Unchanged(published)
	}
	// A draft with errors must still open, so that they can be mended. Its publish reports them.
	if resolved, _, err := v.layers.Resolve(spare); err == nil {
		v.Resolved = resolved
	} else {
		v.Resolved = store.Overlay(v.Resolved, v.draft)
	}
	return v, nil
}

func (v view) visible(own bool) release.Visible {
	if own {
		return release.Plain(v.Own)
	}
	return release.Delivered(v.Resolved, v.layers.Shown(v.Resolved))
}

func (v view) held(ref wire.Ref) (store.Held, bool) {
	at, found := slices.BinarySearchFunc(v.draft, ref, func(held store.Held, ref wire.Ref) int { return held.Compare(ref) })
	if !found {
		return store.Held{}, false
	}
	return v.draft[at], true
}

// Diff compares two releases, or a release and the user's draft.
func Diff(q store.Queries, scope store.Scope, user string, query adminapi.DiffQuery) (adminapi.Diff, error) {
	after, err := loadView(q, scope, user, adminapi.View{Revision: query.To, Draft: query.Draft}, nil)
	if err != nil {
		return adminapi.Diff{}, err
	}
	var diff adminapi.Diff
	if !query.Draft {
		diff.To = after.Revision
	}
	switch {
	case query.From < 0:
	case query.From > 0 || diff.To == 0:
		diff.From, err = Revision(scope, query.From)
	default:
		var header store.Release
		header, err = q.Release(scope.ID, diff.To)
		diff.From = header.Previous
	}
	if err != nil {
		return diff, err
	}
	before, err := loadRevision(q, scope, diff.From)
	if err != nil {
		return diff, err
	}
	name := scope.Name().String()
	diffs := release.NewDiffer(q.Digest, query.Focus).Diff(name, before.visible(query.Own), after.visible(query.Own))
	diff.Entries = translate.Diffs{}.Of(name, diffs)
	return diff, translate.CheckFocus(query.Focus, adminapi.ScopeOutcome{Scope: name, Diff: diff.Entries})
}

// HeldDiff is the [FrozenDiff] of a holder's changes.
func HeldDiff(q store.Queries, differ *release.Differ, scope store.Scope, holder store.Holder) ([]release.EntryDiff, error) {
	changes, err := q.HeldChanges(scope.ID, holder)
	if err != nil {
		return nil, err
	}
	return FrozenDiff(q, differ, scope, changes)
}

// FrozenDiff is what frozen changes, which share one base, do to the own text of that revision.
func FrozenDiff(q store.Queries, differ *release.Differ, scope store.Scope, changes []store.Held,
) ([]release.EntryDiff, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	base, err := q.OwnEntries(scope.ID, changes[0].Base)
	if err != nil {
		return nil, err
	}
	return differ.Diff(scope.Name().String(), release.Plain(base), release.Plain(store.Overlay(base, changes))), nil
}

// ReleaseDiff is what a revision changed for instances, from the one that was stable before it.
func ReleaseDiff(q store.Queries, differ *release.Differ, scope store.Scope, revision int64) ([]release.EntryDiff, error) {
	header, err := q.Release(scope.ID, revision)
	if err != nil {
		return nil, err
	}
	before, err := visible(q, scope, header.Previous)
	if err != nil {
		return nil, err
	}
	after, err := visible(q, scope, revision)
	if err != nil {
		return nil, err
	}
	return differ.Diff(scope.Name().String(), before, after), nil
}

// visible reads what instances get of a revision. It reads the layers only where a secret must be taken out of a file.
func visible(q store.Queries, scope store.Scope, revision int64) (release.Visible, error) {
	resolved, err := q.ResolvedEntries(scope.ID, revision)
	if err != nil || !resolved.HoldsSecrets() {
		return release.Delivered(resolved, resolved), err
	}
	v, err := loadRevision(q, scope, revision)
	if err != nil {
		return release.Visible{}, err
	}
	return v.visible(false), nil
}
