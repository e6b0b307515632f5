package store

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Side picks one of a release's two sets of entries.
type Side int

// Own entries are those that a scope itself has, and Resolved ones those that instances get.
const (
	Own Side = iota
	Resolved
)

func (r Release) manifest(side Side) string {
	if side == Own {
		return r.OwnManifest
	}
	return r.ResolvedManifest
}

// OwnEntries reads the entries that a scope itself had at a revision. Revision 0 has none, and a missing one is an error.
func (q Queries) OwnEntries(scopeID, revision int64) (release.Set, error) {
	return q.entries(scopeID, revision, Own)
}

// ResolvedEntries is OwnEntries for those that instances get.
func (q Queries) ResolvedEntries(scopeID, revision int64) (release.Set, error) {
	return q.entries(scopeID, revision, Resolved)
}

func (q Queries) entries(scopeID, revision int64, side Side) (release.Set, error) {
	return again(func() (release.Set, error) {
		header, err := q.ReleaseOrNone(scopeID, revision)
		if err != nil {
			return nil, err
		}
		return q.entriesOf(header, side)
	})
}

func (q Queries) entriesOf(header Release, side Side) (release.Set, error) {
	if header.Revision == 0 {
		return release.Set{}, nil
	}
	parts, err := q.readManifests(header.manifest(side))
	if err != nil {
		return nil, err
	}
	return q.setOf(parts.records(header.manifest(side)))
}

func (q Queries) setOf(records []record) (release.Set, error) {
	contents, err := q.contents(addressesOf(records))
	if err != nil {
		return nil, err
	}
	set := make(release.Set, len(records))
	for _, r := range records {
		entry := r.entry(contents)
		entry.HoldsSecret, entry.Inherited, entry.Uses = r.HoldsSecret, r.Inherited, r.Uses
		set[entry.Ref] = entry
	}
	return set, nil
}

// Snapshot reads all the content of a revision.
func (q Queries) Snapshot(scopeID, revision int64) (release.Snapshot, error) {
	return again(func() (release.Snapshot, error) {
		header, err := q.ReleaseOrNone(scopeID, revision)
		if err != nil {
			return release.Snapshot{}, err
		}
		return q.SnapshotOf(header)
	})
}

// SnapshotOf is Snapshot for a header that was read within the same [Store.Read].
func (q Queries) SnapshotOf(header Release) (snapshot release.Snapshot, err error) {
	if snapshot, err = q.bothSidesOf(header); err != nil {
		return snapshot, err
	}
	snapshot.Ancestors, err = q.Ancestors(header.ScopeID, header.Revision)
	return snapshot, err
}

// bothSidesOf is a snapshot without its ancestors.
func (q Queries) bothSidesOf(header Release) (snapshot release.Snapshot, err error) {
	snapshot.Revision = header.Revision
	if snapshot.Own, err = q.entriesOf(header, Own); err != nil {
		return snapshot, err
	}
	snapshot.Resolved, err = q.entriesOf(header, Resolved)
	return snapshot, err
}

// ResolvedEntry reads one of the entries that instances get of a revision, as a set that is empty if there is none.
func (q Queries) ResolvedEntry(scopeID, revision int64, ref wire.Ref) (release.Set, error) {
	return again(func() (release.Set, error) {
		header, err := q.ReleaseOrNone(scopeID, revision)
		if err != nil || revision == 0 {
			return release.Set{}, err
		}
		parts, err := q.readFor([]string{header.ResolvedManifest}, Resolved, ref)
		found, present := parts.findOn(header.ResolvedManifest, Resolved, ref)
		if !present {
			return release.Set{}, err
		}
		return q.setOf([]record{found})
	})
}

// Layers reads the own entries of the ancestors, and lays own on top.
func (q Queries) Layers(ancestors []release.Ancestor, own release.Set) (release.Layers, error) {
	return release.LayersOf(ancestors, own, q.OwnEntries)
}

// EachStable visits the own entries of the scopes' stable releases, in order, until visit fails or wants no more.
func (q Queries) EachStable(scopes []Scope, visit func(Scope, release.Set) (more bool, err error)) error {
	// A few scopes at a time: few queries, and little content in memory at once.
	for chunk := range slices.Chunk(scopes, 20) {
		sets, err := again(func() (map[int64]release.Set, error) { return q.stableOwnEntries(chunk) })
		if err != nil {
			return err
		}
		for _, scope := range chunk {
			if more, err := visit(scope, sets[scope.ID]); err != nil || !more {
				return err
			}
		}
	}
	return nil
}

// StableAncestors lists the ancestors of every stable release, by its scope's id. They have only an id and a revision.
func (q Queries) StableAncestors() (map[int64][]release.Ancestor, error) {
	type pin struct{ ScopeID, AncestorID, AncestorRevision int64 }
	pins, err := all[pin](q.db.Table("release_ancestors a").Select("a.scope_id, a.ancestor_id, a.ancestor_revision").
		Joins("JOIN scopes s ON s.id = a.scope_id AND s.stable = a.revision").Order("a.scope_id, a.layer"))
	ancestors := map[int64][]release.Ancestor{}
	for _, p := range pins {
		ancestor := release.Ancestor{ScopeID: p.AncestorID, Revision: p.AncestorRevision}
		ancestors[p.ScopeID] = append(ancestors[p.ScopeID], ancestor)
	}
	return ancestors, err
}

func (q Queries) stableOwnEntries(scopes []Scope) (map[int64]release.Set, error) {
	headers, err := all[Release](q.stableReleases().Where("s.id IN ?", IDs(scopes)))
	if err != nil {
		return nil, err
	}
	parts, err := q.readManifests(manifestsOf(headers, Own)...)
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, p := range parts {
		addresses = append(addresses, addressesOf(p.Entries)...)
	}
	contents, err := q.contents(addresses)
	if err != nil {
		return nil, err
	}
	sets := map[int64]release.Set{}
	for _, header := range headers {
		sets[header.ScopeID] = release.Set{}
		for _, r := range parts.records(header.OwnManifest) {
			sets[header.ScopeID][r.ref()] = r.entry(contents)
		}
	}
	return sets, nil
}

func manifestsOf(headers []Release, side Side) []string {
	roots := make([]string, len(headers))
	for i, header := range headers {
		roots[i] = header.manifest(side)
	}
	return roots
}
