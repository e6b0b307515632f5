package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// view is a release, or a draft over the stable release, loaded for reading.
type view struct {
	release.Snapshot
	layers release.Layers
	// stable and draft are set for a draft.
	stable release.Snapshot
	draft  []store.Held
}

func loadRevision(q store.Queries, scope store.Scope, revision int64) (view, error) {
	snapshot, err := q.Snapshot(scope.ID, revision)
	if err != nil {
		return view{}, err
	}
	layers, err := q.Layers(snapshot.Ancestors, snapshot.Own)
	return view{Snapshot: snapshot, layers: layers}, err
}

func loadView(q store.Queries, scope store.Scope, user string, chosen adminapi.View) (view, error) {
	if chosen.Draft && chosen.Revision != 0 {
		return view{}, adminapi.Refuse(adminapi.Invalid, "ask for a revision or for the draft, not for both")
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
	if v.draft, err = q.HeldChanges(scope.ID, store.DraftOf(user)); err != nil || len(v.draft) == 0 {
		return v, err
	}
	v.Own = store.Overlay(v.Own, v.draft)
	v.layers[len(v.layers)-1].Entries = v.Own
	// A draft with errors must still open, so that they can be mended. Its publish reports them.
	if resolved, _, err := v.layers.Resolve(); err == nil {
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
	return release.Visible{Exact: v.Resolved, Shown: v.layers.Shown(v.Resolved)}
}

func (v view) held(ref wire.Ref) (store.Held, bool) {
	at, found := slices.BinarySearchFunc(v.draft, ref, func(held store.Held, ref wire.Ref) int { return held.Compare(ref) })
	if !found {
		return store.Held{}, false
	}
	return v.draft[at], true
}

// Visible reads what instances get of a revision, with the form in which people may see it.
func Visible(q store.Queries, scope store.Scope, revision int64) (release.Visible, error) {
	v, err := loadRevision(q, scope, revision)
	if err != nil {
		return release.Visible{}, err
	}
	return v.visible(false), nil
}

// Diff compares two releases, or a release and the user's draft.
func Diff(q store.Queries, scope store.Scope, user string, query adminapi.DiffQuery) (adminapi.Diff, error) {
	after, err := loadView(q, scope, user, adminapi.View{Revision: query.To, Draft: query.Draft})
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
	diff.Entries = release.Diff(before.visible(query.Own), after.visible(query.Own))
	return diff, nil
}

// HeldDiff is what frozen changes, which share one base, do to the own text of that revision.
func HeldDiff(q store.Queries, scope store.Scope, holder store.Holder) ([]adminapi.EntryDiff, error) {
	changes, err := q.HeldChanges(scope.ID, holder)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	base, err := q.OwnEntries(scope.ID, changes[0].Base)
	return release.Diff(release.Plain(base), release.Plain(store.Overlay(base, changes))), err
}
