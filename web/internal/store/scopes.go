package store

import (
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Scope is a scope's counters and settings.
type Scope struct {
	ID                int64
	App, Version, Env string
	// FoldedNode is its znode's name in lower case, which no two scopes share.
	FoldedNode string
	Generation int64
	// Head is the newest revision, and Candidate the one in rollout, or 0.
	Head, Stable, Candidate int64
	Archived                bool
	Specific                []adminapi.KeyRef `gorm:"serializer:json"`
	// LastChange is the store's count of changes when the generation last rose, and Updated is the time.
	LastChange int64
	Updated    Millis
}

// Name is the scope's name.
func (s Scope) Name() wire.Scope { return wire.Scope{App: s.App, Version: s.Version, Env: s.Env} }

func foldedNode(name wire.Scope) string { return strings.ToLower(name.Node()) }

// Scope finds a scope by its exact name.
func (q Queries) Scope(name wire.Scope) (Scope, bool, error) {
	scope, found, err := first[Scope](q.db.Where("folded_node = ?", foldedNode(name)))
	return scope, found && scope.Name() == name, err
}

// ScopeByID reads a scope that exists.
func (q Queries) ScopeByID(id int64) (Scope, error) {
	var scope Scope
	err := q.db.Take(&scope, id).Error
	return scope, err
}

// Scopes lists an app's scopes, or with no app all, in the order of their names.
func (q Queries) Scopes(app string) ([]Scope, error) {
	return sortedScopes(q.db.Where(&Scope{App: app}))
}

// ScopesChangedSince lists the scopes whose generation has risen since the store counted so many changes.
func (q Queries) ScopesChangedSince(changes int64) ([]Scope, error) {
	return all[Scope](q.db.Where("last_change > ?", changes))
}

// Children lists the scopes, not archived, whose stable release extends this one.
func (q Queries) Children(parent Scope) ([]Scope, error) {
	return sortedScopes(q.db.Joins("JOIN release_ancestors a ON a.scope_id = scopes.id AND a.revision = scopes.stable").
		Where("a.ancestor_id = ? AND a.parent_rank > 0 AND NOT scopes.archived", parent.ID))
}

// sortedScopes sorts here, since the databases collate differently.
func sortedScopes(query *gorm.DB) ([]Scope, error) {
	scopes, err := all[Scope](query)
	slices.SortFunc(scopes, func(a, b Scope) int {
		return slices.Compare([]string{a.App, a.Version, a.Env}, []string{b.App, b.Version, b.Env})
	})
	return scopes, err
}

// CreateScope makes a scope with no release. A refusal names another scope only if that is visible.
func (tx *Tx) CreateScope(name wire.Scope, visible func(wire.Scope) bool) (Scope, error) {
	other, taken, err := first[Scope](tx.db.Where("folded_node = ?", foldedNode(name)))
	switch {
	case err != nil:
		return Scope{}, err
	case taken && other.Name() == name:
		return Scope{}, adminapi.Refuse(adminapi.Exists, "scope %s already exists", name)
	case taken && !visible(other.Name()):
		return Scope{}, adminapi.Refuse(adminapi.Exists, "scope %s collides with another, which you may not read: choose a different name", name)
	case taken:
		return Scope{}, adminapi.Refuse(adminapi.Exists, "scope %s collides with %s: apart from letter case, both would have the znode %s", name, other.Name(), other.Name().Node())
	}
	tx.counters.Changes++
	scope := Scope{App: name.App, Version: name.Version, Env: name.Env, FoldedNode: foldedNode(name), Specific: []adminapi.KeyRef{}, LastChange: tx.counters.Changes, Updated: Now()}
	err = tx.db.Create(&scope).Error
	tx.Announced = append(tx.Announced, scope)
	return scope, err
}

// SaveScope stores a change that instances need not hear of.
func (tx *Tx) SaveScope(scope Scope) error { return tx.db.Save(&scope).Error }

// Announce stores a change to what instances should hold, and raises the generation.
func (tx *Tx) Announce(scope *Scope) error {
	tx.counters.Changes++
	scope.Generation++
	scope.LastChange, scope.Updated = tx.counters.Changes, Now()
	tx.Announced = append(slices.DeleteFunc(tx.Announced, func(earlier Scope) bool { return earlier.ID == scope.ID }), *scope)
	return tx.SaveScope(*scope)
}

// EntryNode says when the stable content of an entry last changed.
type EntryNode struct {
	ScopeID              int64     `gorm:"primaryKey"`
	Kind                 wire.Kind `gorm:"primaryKey"`
	Name                 string    `gorm:"primaryKey"`
	Revision, Generation int64
}

// TouchEntries notes that the scope's stable release, just announced, has changed or deleted these entries.
func (tx *Tx) TouchEntries(scope Scope, refs []wire.Ref) error {
	nodes := make([]EntryNode, len(refs))
	for i, ref := range refs {
		nodes[i] = EntryNode{scope.ID, ref.Kind, ref.Name, scope.Stable, scope.Generation}
	}
	return insert(tx.db.Clauses(clause.OnConflict{UpdateAll: true}), nodes)
}

// EntryNodes lists the entries of a scope that have changed after a generation.
func (q Queries) EntryNodes(scopeID, after int64) ([]EntryNode, error) {
	return all[EntryNode](q.db.Where("scope_id = ? AND generation > ?", scopeID, after))
}
