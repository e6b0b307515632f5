package store

import (
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Release describes one revision of a scope. It never changes.
type Release struct {
	ScopeID, Revision int64
	// UID is random, so that it tells releases apart even where a restore reuses a revision.
	UID string `gorm:"column:uid"`
	// Previous is the revision that was stable when it was published.
	Previous        int64
	Author, Message string
	RollbackOf      int64
	Cause           string
	// Review is the change request that it came from. Emergency is why it went without one.
	Review       int64
	Emergency    string
	Changed      []string `gorm:"serializer:json"`
	ChangedCount int
	Created      Millis
}

type releaseEntry struct {
	ScopeID, Revision int64
	Resolved          bool
	EntryColumns      `gorm:"embedded"`
	HoldsSecret       bool
	Inherited         []string `gorm:"serializer:json"`
	Uses              []string `gorm:"serializer:json"`
}

type releaseAncestor struct {
	ScopeID, Revision            int64
	Layer                        int
	AncestorID, AncestorRevision int64
	ParentRank                   int
}

// InsertRelease stores a release with its content.
func (tx *Tx) InsertRelease(header Release, snapshot release.Snapshot) error {
	batch := tx.newContentBatch()
	var entries []releaseEntry
	for i, set := range []release.Set{snapshot.Own, snapshot.Resolved} {
		for _, entry := range set {
			columns, err := batch.add(entry)
			if err != nil {
				return err
			}
			entries = append(entries, releaseEntry{header.ScopeID, header.Revision, i == 1, columns, entry.HoldsSecret, entry.Inherited, entry.Uses})
		}
	}
	var ancestors []releaseAncestor
	for layer, ancestor := range snapshot.Ancestors {
		ancestors = append(ancestors, releaseAncestor{header.ScopeID, header.Revision, layer, ancestor.ScopeID, ancestor.Revision, ancestor.ParentRank})
	}
	if err := batch.write(); err != nil {
		return err
	}
	if err := tx.db.Create(&header).Error; err != nil {
		return err
	}
	if err := insert(tx.db, ancestors); err != nil {
		return err
	}
	return insert(tx.db, entries)
}

// Release reads the description of a revision that exists.
func (q Queries) Release(scopeID, revision int64) (Release, error) {
	var header Release
	err := q.db.Where("scope_id = ? AND revision = ?", scopeID, revision).Take(&header).Error
	return header, err
}

// History lists a scope's releases below a revision, newest first.
func (q Queries) History(scopeID, before int64, limit int) ([]Release, error) {
	return all[Release](q.db.Where("scope_id = ? AND revision < ?", scopeID, before).Order("revision DESC").Limit(limit))
}

// RecentReleases lists the newest releases since a time, of the scopes within reach.
func (q Queries) RecentReleases(reach Reach, since Millis, limit int) ([]Release, error) {
	query := reach.limit(q.db.Joins("JOIN scopes s ON s.id = releases.scope_id"), "s.app || '/' || s.version || '/' || s.env")
	return all[Release](query.Where("created >= ?", since).Order("created DESC, revision DESC").Limit(limit))
}

// EntryHistory is History for the releases in which instances' copy of an entry differs from the stable one before.
func (q Queries) EntryHistory(scopeID int64, ref wire.Ref, before int64, limit int) ([]Release, error) {
	const address = `coalesce((SELECT address FROM release_entries e WHERE e.scope_id = releases.scope_id
		AND e.revision = releases.%s AND e.resolved = ? AND e.kind = ? AND e.name = ?), '')`
	differs := fmt.Sprintf(address+" <> "+address, "revision", "previous")
	return all[Release](q.db.Where("scope_id = ? AND revision < ?", scopeID, before).
		Where(differs, true, ref.Kind, ref.Name, true, ref.Kind, ref.Name).Order("revision DESC").Limit(limit))
}

// StableReleases lists the stable release of every scope.
func (q Queries) StableReleases() ([]Release, error) {
	return all[Release](q.db.Joins("JOIN scopes s ON s.id = releases.scope_id AND s.stable = releases.revision"))
}

// OwnEntries reads the entries that a scope itself had at a revision. Revision 0 has none.
func (q Queries) OwnEntries(scopeID, revision int64) (release.Set, error) {
	return q.entries(scopeID, revision, false)
}

// ResolvedEntries reads the entries that instances get of a revision.
func (q Queries) ResolvedEntries(scopeID, revision int64) (release.Set, error) {
	return q.entries(scopeID, revision, true)
}

func (q Queries) entries(scopeID, revision int64, resolved bool) (release.Set, error) {
	rows, contents, err := withContents(q, func() ([]releaseEntry, error) {
		return all[releaseEntry](q.db.Where("scope_id = ? AND revision = ? AND resolved = ?", scopeID, revision, resolved))
	})
	set := make(release.Set, len(rows))
	for _, row := range rows {
		entry := row.entry(contents)
		entry.HoldsSecret, entry.Inherited, entry.Uses = row.HoldsSecret, row.Inherited, row.Uses
		set[entry.Ref] = entry
	}
	return set, err
}

// Ancestors reads the releases that a revision was resolved from, in the order of their layers.
func (q Queries) Ancestors(scopeID, revision int64) ([]release.Ancestor, error) {
	type named struct {
		AncestorID, AncestorRevision int64
		ParentRank                   int
		App, Version, Env            string
	}
	rows, err := all[named](q.db.Table("release_ancestors a").Select("a.*, s.app, s.version, s.env").
		Joins("JOIN scopes s ON s.id = a.ancestor_id").Where("a.scope_id = ? AND a.revision = ?", scopeID, revision).Order("a.layer"))
	var ancestors []release.Ancestor
	for _, row := range rows {
		name := wire.Scope{App: row.App, Version: row.Version, Env: row.Env}
		ancestors = append(ancestors, release.Ancestor{ScopeID: row.AncestorID, Scope: name, Revision: row.AncestorRevision, ParentRank: row.ParentRank})
	}
	return ancestors, err
}

// Snapshot reads all the content of a revision.
func (q Queries) Snapshot(scopeID, revision int64) (snapshot release.Snapshot, err error) {
	snapshot.Revision = revision
	if snapshot.Own, err = q.OwnEntries(scopeID, revision); err != nil {
		return snapshot, err
	}
	if snapshot.Resolved, err = q.ResolvedEntries(scopeID, revision); err != nil {
		return snapshot, err
	}
	snapshot.Ancestors, err = q.Ancestors(scopeID, revision)
	return snapshot, err
}

// Layers reads the own entries of the ancestors, and lays own on top.
func (q Queries) Layers(ancestors []release.Ancestor, own release.Set) (release.Layers, error) {
	var layers release.Layers
	for _, ancestor := range ancestors {
		entries, err := q.OwnEntries(ancestor.ScopeID, ancestor.Revision)
		if err != nil {
			return nil, err
		}
		layers = append(layers, release.Layer{Scope: ancestor.Scope.String(), Entries: entries})
	}
	return append(layers, release.Layer{Entries: own}), nil
}

// EachStableEntry visits the own entries of the scopes' stable releases, in order, until visit returns false.
func (q Queries) EachStableEntry(scopes []Scope, visit func(Scope, release.Entry) bool) error {
	// A few scopes at a time: few queries, and little content in memory at once.
	for chunk := range slices.Chunk(scopes, 20) {
		ids := make([]int64, len(chunk))
		for i, scope := range chunk {
			ids[i] = scope.ID
		}
		rows, contents, err := withContents(q, func() ([]releaseEntry, error) {
			return all[releaseEntry](q.db.Joins("JOIN scopes s ON s.id = release_entries.scope_id AND s.stable = release_entries.revision").
				Where("s.id IN ? AND NOT resolved", ids))
		})
		if err != nil {
			return err
		}
		slices.SortFunc(rows, func(a, b releaseEntry) int { return a.ref().Compare(b.ref()) })
		for _, scope := range chunk {
			for _, row := range rows {
				if row.ScopeID == scope.ID && !visit(scope, row.entry(contents)) {
					return nil
				}
			}
		}
	}
	return nil
}
