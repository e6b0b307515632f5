package store

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Origin says where a release came from. It is empty for one that is older than this record and no import.
type Origin string

// The origins, beside those of [ImportFrom]. A release that an ancestor's caused has the origin of that one.
const (
	ByPerson Origin = "person"
	ByApply  Origin = "apply"
	// ByServer is the end of a temporary change, or an undo.
	ByServer Origin = "server"
)

// ImportFrom is the origin of what another system's data became.
func ImportFrom(system string) Origin { return Origin("import:" + system) }

// Release describes one revision of a scope. Only its manifests ever change, when its history is encrypted
// or it is pruned.
type Release struct {
	ScopeID, Revision int64
	// UID is random, so that it tells releases apart even where a restore reuses a revision.
	UID string `gorm:"column:uid"`
	// Previous is the revision that was stable when it was published.
	Previous        int64
	Author, Message string
	Origin          Origin
	RollbackOf      int64
	// Undoes are the revisions that the server takes back with it.
	Undoes []int64 `gorm:"serializer:json"`
	Cause  string
	// Publisher is who published the change request that led to it. It is empty for any other release.
	Publisher string
	// Review is the change request that it came from. Emergency is why it went without one.
	Review       int64
	Emergency    string
	Changed      []string `gorm:"serializer:json"`
	ChangedCount int
	Created      Millis
	// Sealed names the own entries whose plain history it has made secret, wholly or in part.
	Sealed []string `gorm:"serializer:json"`
	// Purged names the entries whose content has been purged from it.
	Purged []string `gorm:"serializer:json"`
	// Renamed is nil unless it renames entries for instances.
	Renamed Renamed `gorm:"serializer:json"`
	// Selectors are those of its variants, the weakest first. The ids that its instances get count places in this list.
	Selectors []string `gorm:"serializer:json"`
	// Partial says that overrides may keep its change from some instances: see [Queries.Reach].
	Partial bool
	// OwnManifest and ResolvedManifest are the addresses of their roots.
	OwnManifest, ResolvedManifest string
	// Pruned says that it has no content and no ancestors any more. Only lists of releases hold such a one.
	Pruned bool `gorm:"->"`
}

// MayHaveChanged is false if the header shows that the release has left an entry alone.
func (r Release) MayHaveChanged(ref wire.Ref) bool {
	isIt := func(name string) bool {
		// A variant is not listed where it only repeats the change of another.
		return name == ref.String() || ref.IsOverride() && wire.BaseName(name) == ref.Base().String()
	}
	return len(r.Changed) < r.ChangedCount || slices.ContainsFunc(r.Changed, isIt)
}

type releaseAncestor struct {
	ScopeID, Revision            int64
	Layer                        int
	AncestorID, AncestorRevision int64
	ParentRank                   int
}

// Release reads the description of a revision. A pruned one is refused, and a missing one is an error.
func (q Queries) Release(scopeID, revision int64) (Release, error) {
	header, found, err := first[Release](q.db.Where("scope_id = ? AND revision = ?", scopeID, revision))
	if err == nil && (!found || header.Pruned) {
		return Release{}, q.absent(scopeID, revision)
	}
	return header, err
}

// ReleaseOrNone is Release, but gives the zero value for revision 0, which stands for a scope before its first.
func (q Queries) ReleaseOrNone(scopeID, revision int64) (Release, error) {
	if revision == 0 {
		return Release{}, nil
	}
	return q.Release(scopeID, revision)
}

// History lists a scope's releases below a revision, newest first.
func (q Queries) History(scopeID, before int64, limit int) ([]Release, error) {
	return all[Release](q.db.Where("scope_id = ? AND revision < ?", scopeID, before).Order("revision DESC").Limit(limit))
}

// UndoMemory is how long a release is held against its scope's undos.
const UndoMemory = 7 * 24 * time.Hour

// Undos lists the releases since a time by which the server has taken others of a scope back, newest first.
func (q Queries) Undos(scopeID int64, since Millis, limit int) ([]Release, error) {
	query := q.db.Where("scope_id = ? AND undoes IS NOT NULL AND created >= ?", scopeID, since)
	return all[Release](query.Order("revision DESC").Limit(limit))
}

// Sealings lists a scope's releases after a revision that have made plain history secret.
func (q Queries) Sealings(scopeID, after int64) ([]Release, error) {
	return all[Release](q.db.Where("scope_id = ? AND revision > ? AND sealed IS NOT NULL", scopeID, after))
}

// RecentReleases lists the newest releases since a time, of the scopes within reach.
func (q Queries) RecentReleases(reach Reach, since Millis, limit int) ([]Release, error) {
	query := reach.limit(q.db.Joins("JOIN scopes s ON s.id = releases.scope_id"), "s.app || '/' || s.version || '/' || s.env")
	return all[Release](query.Where("created >= ? AND NOT pruned", since).
		Order("created DESC, revision DESC").Limit(limit))
}

// StableReleases lists the stable release of every scope.
func (q Queries) StableReleases() ([]Release, error) { return all[Release](q.stableReleases()) }

func (q Queries) stableReleases() *gorm.DB {
	return q.db.Joins("JOIN scopes s ON s.id = releases.scope_id AND s.stable = releases.revision")
}

// CandidateReleases lists the releases whose rollout is under way.
func (q Queries) CandidateReleases() ([]Release, error) {
	return all[Release](q.db.Joins("JOIN scopes s ON s.id = releases.scope_id AND s.candidate = releases.revision"))
}

// Ancestors reads the releases that a revision was resolved from, in the order of their layers.
// A pruned revision is refused.
func (q Queries) Ancestors(scopeID, revision int64) ([]release.Ancestor, error) {
	type named struct {
		AncestorID, AncestorRevision int64
		ParentRank                   int
		App, Version, Env            string
	}
	if revision == 0 {
		return nil, nil
	}
	// One query, so that a release which is being pruned cannot seem to have had none.
	rows, err := all[named](q.db.Table("releases r").
		Select("a.ancestor_id, a.ancestor_revision, a.parent_rank, s.app, s.version, s.env").
		Joins("LEFT JOIN release_ancestors a ON a.scope_id = r.scope_id AND a.revision = r.revision").
		Joins("LEFT JOIN scopes s ON s.id = a.ancestor_id").
		Where("r.scope_id = ? AND r.revision = ? AND NOT r.pruned", scopeID, revision).Order("a.layer"))
	if err == nil && len(rows) == 0 {
		return nil, q.absent(scopeID, revision)
	}
	if err != nil || rows[0].AncestorID == 0 {
		return nil, err
	}
	var ancestors []release.Ancestor
	for _, row := range rows {
		name := wire.Scope{App: row.App, Version: row.Version, Env: row.Env}
		ancestors = append(ancestors, release.Ancestor{ScopeID: row.AncestorID, Scope: name, Revision: row.AncestorRevision, ParentRank: row.ParentRank})
	}
	return ancestors, nil
}
