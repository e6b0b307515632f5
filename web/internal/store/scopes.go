package store

import (
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/problem"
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
	Specific                Marks `gorm:"serializer:json"`
	// LastChange is the store's count of changes when the generation last rose, and Updated is the time.
	LastChange int64
	Updated    Millis
	Pruning    `gorm:"embedded"`
}

// Name is the scope's name.
func (s Scope) Name() wire.Scope { return wire.Scope{App: s.App, Version: s.Version, Env: s.Env} }

// FoldedNode is what no two scopes may share: the name of the znode, in lower case.
func FoldedNode(name wire.Scope) string { return strings.ToLower(name.Node()) }

// IDs lists the scopes' ids.
func IDs(scopes []Scope) []int64 {
	ids := make([]int64, len(scopes))
	for i, scope := range scopes {
		ids[i] = scope.ID
	}
	return ids
}

// Scope finds a scope by its exact name.
func (q Queries) Scope(name wire.Scope) (Scope, bool, error) {
	scope, found, err := first[Scope](q.db.Where("folded_node = ?", FoldedNode(name)))
	return scope, found && scope.Name() == name, err
}

// ScopesAt finds the scopes that have these folded nodes, by those.
func (q Queries) ScopesAt(nodes ...string) (map[string]Scope, error) {
	found := make(map[string]Scope, len(nodes))
	for chunk := range slices.Chunk(nodes, batchSize) {
		scopes, err := all[Scope](q.db.Where("folded_node IN ?", chunk))
		if err != nil {
			return nil, err
		}
		for _, scope := range scopes {
			found[scope.FoldedNode] = scope
		}
	}
	return found, nil
}

// ScopeByID reads a scope that has existed. It refuses one that has been purged since as not found.
func (q Queries) ScopeByID(id int64) (Scope, error) {
	scope, found, err := first[Scope](q.db.Where("id = ?", id))
	if err == nil && !found {
		err = problem.Refuse(problem.NotFound, "the scope has just been purged")
	}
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
	byParent, err := q.ChildrenOf([]int64{parent.ID}, 0)
	return byParent[parent.ID], err
}

// ChildrenOf is Children for many scopes, by their ids. It lists only those whose LastChange is above since.
func (q Queries) ChildrenOf(parents []int64, since int64) (map[int64][]Scope, error) {
	type child struct {
		Scope      Scope `gorm:"embedded"`
		AncestorID int64
	}
	byParent := map[int64][]Scope{}
	for chunk := range slices.Chunk(parents, batchSize) {
		query := q.db.Table("scopes s").Select("s.*, a.ancestor_id").
			Joins("JOIN release_ancestors a ON a.scope_id = s.id AND a.revision = s.stable").
			Where("a.ancestor_id IN ? AND a.parent_rank > 0 AND NOT s.archived", chunk)
		rows, err := all[child](whereSet(query, "s.last_change > ?", since))
		if err != nil {
			return nil, err
		}
		slices.SortFunc(rows, func(a, b child) int { return byName(a.Scope, b.Scope) })
		for _, row := range rows {
			byParent[row.AncestorID] = append(byParent[row.AncestorID], row.Scope)
		}
	}
	return byParent, nil
}

// sortedScopes sorts here, since the databases collate differently.
func sortedScopes(query *gorm.DB) ([]Scope, error) {
	scopes, err := all[Scope](query)
	slices.SortFunc(scopes, byName)
	return scopes, err
}

func byName(a, b Scope) int {
	return slices.Compare([]string{a.App, a.Version, a.Env}, []string{b.App, b.Version, b.Env})
}

// CreateScope makes a scope with no release. The caller has checked that its folded node is free.
func (tx *Tx) CreateScope(name wire.Scope, specific ...Mark) (Scope, error) {
	generation, err := tx.firstGeneration(name)
	if err != nil {
		return Scope{}, err
	}
	tx.counters.Changes++
	scope := Scope{
		App: name.App, Version: name.Version, Env: name.Env, FoldedNode: FoldedNode(name), Generation: generation,
		Specific: append(Marks{}, specific...), LastChange: tx.counters.Changes, Updated: Now(),
	}
	err = tx.db.Create(&scope).Error
	tx.announced[scope.ID] = scope
	return scope, err
}

// SaveScope stores a change that instances need not hear of.
func (tx *Tx) SaveScope(scope Scope) error { return tx.db.Save(&scope).Error }

// Announce stores a change to what the instances of distinct scopes should hold, and raises each generation.
func (tx *Tx) Announce(scopes ...*Scope) error {
	rows := make([]Scope, len(scopes))
	for i, scope := range scopes {
		tx.counters.Changes++
		scope.Generation++
		scope.LastChange, scope.Updated = tx.counters.Changes, Now()
		tx.announced[scope.ID], rows[i] = *scope, *scope
	}
	if len(rows) == 1 {
		s := rows[0]
		return pipelined(tx.db).Exec(`UPDATE scopes SET generation = ?, head = ?, stable = ?, candidate = ?, archived = ?,
			last_change = ?, updated = ? WHERE id = ?`,
			s.Generation, s.Head, s.Stable, s.Candidate, s.Archived, s.LastChange, s.Updated, s.ID).Error
	}
	// An upsert, since the databases have no common way to update many rows at once. Every row is there.
	moved := clause.AssignmentColumns(strings.Fields("generation head stable candidate archived last_change updated"))
	return insert(tx.db.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "id"}}, DoUpdates: moved}), rows)
}

// Announced lists the scopes that the transaction has made, or whose generation it has raised.
func (tx *Tx) Announced() []Scope { return slices.Collect(maps.Values(tx.announced)) }

// EntryNode says when the stable content of an entry last changed.
type EntryNode struct {
	ScopeID              int64     `gorm:"primaryKey"`
	Kind                 wire.Kind `gorm:"primaryKey"`
	Name                 string    `gorm:"primaryKey"`
	Revision, Generation int64
}

// NodeOf says that a revision of the scope, stable as of its generation, has changed or deleted an entry.
// All variants of an entry share one node, which [VariantsNode] names.
func NodeOf(scope Scope, revision int64, ref wire.Ref) EntryNode {
	if ref.IsOverride() {
		ref = VariantsNode(ref)
	}
	return EntryNode{scope.ID, ref.Kind, ref.Name, revision, scope.Generation}
}

// VariantsNode names the node that says when any override of an entry last changed what its instances get.
// It has no znode: whoever watches an entry's own gets no override.
func VariantsNode(ref wire.Ref) wire.Ref { return ref.For("*=*") }

// Ref names the node's entry.
func (n EntryNode) Ref() wire.Ref { return wire.Ref{Kind: n.Kind, Name: n.Name} }

// TouchEntries stores the nodes of distinct entries.
func (tx *Tx) TouchEntries(nodes []EntryNode) error {
	return insert(pipelined(tx.db).Clauses(clause.OnConflict{UpdateAll: true}), nodes)
}

// EntryNodes lists the entries of a scope that have changed after a generation.
func (q Queries) EntryNodes(scopeID, after int64) ([]EntryNode, error) {
	return all[EntryNode](q.db.Where("scope_id = ? AND generation > ?", scopeID, after))
}
