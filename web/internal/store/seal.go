package store

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// SealHistory makes entries secret in all of a scope's releases, drafts and schedules,
// and encrypts whatever was resolved from them, in its descendants too.
func (tx *Tx) SealHistory(scope Scope, refs []wire.Ref) error {
	marked := map[wire.Ref]bool{}
	for _, ref := range refs {
		marked[ref] = true
	}
	descendants := tx.db.Model(&releaseAncestor{}).Select("scope_id").Where("ancestor_id = ?", scope.ID)
	// Releases repeat most of their entries, so look at each distinct one once.
	rows, err := all[releaseEntry](tx.db.Distinct("scope_id", "resolved", "kind", "name", "address", "holds_secret", "inherited", "uses").
		Where("NOT secret AND (scope_id = ? OR resolved AND scope_id IN (?))", scope.ID, descendants))
	if err != nil {
		return err
	}
	var exposed []string
	for _, row := range rows {
		// A scope's resolved item is its own unless it names an ancestor.
		fromScope := slices.Contains(row.Inherited, scope.Name().String()) || row.ScopeID == scope.ID && (row.Kind == wire.File || len(row.Inherited) == 0)
		flag := "secret"
		if !marked[row.ref()] || !fromScope {
			flag = "holds_secret"
			if row.HoldsSecret || !slices.ContainsFunc(row.Uses, func(key string) bool { return marked[wire.Ref{Kind: wire.Item, Name: key}] }) {
				continue
			}
		}
		copies := tx.db.Model(&releaseEntry{}).Where("scope_id = ? AND resolved = ?", row.ScopeID, row.Resolved)
		if err := tx.seal(copies, row.EntryColumns, flag); err != nil {
			return err
		}
		exposed = append(exposed, row.Address)
	}
	held, err := all[heldChange](tx.db.Where("scope_id = ? AND NOT secret AND address <> ''", scope.ID))
	if err != nil {
		return err
	}
	for _, row := range held {
		if marked[row.ref()] {
			if err := tx.seal(tx.db.Model(&heldChange{}).Where("scope_id = ?", scope.ID), row.EntryColumns, "secret"); err != nil {
				return err
			}
			exposed = append(exposed, row.Address)
		}
	}
	return tx.dropUnused(exposed)
}

// seal points those of the rows that hold this entry at an encrypted copy of its content, and sets a flag on them.
func (tx *Tx) seal(rows *gorm.DB, columns EntryColumns, flag string) error {
	contents, err := tx.contents([]string{columns.Address})
	if err != nil {
		return err
	}
	entry := columns.entry(contents)
	entry.Secret = true
	batch := tx.newContentBatch()
	sealed, err := batch.add(entry)
	if err != nil {
		return err
	}
	if err := batch.write(); err != nil {
		return err
	}
	return rows.Where("kind = ? AND name = ? AND address IN ?", columns.Kind, columns.Name, []string{columns.Address, sealed.Address}).
		Updates(map[string]any{"address": sealed.Address, flag: true}).Error
}

// HoldsPlainCopy says whether the content of an entry also stands unencrypted in the database, under another name or scope.
func (q Queries) HoldsPlainCopy(entry release.Entry) (bool, error) {
	_, found, err := first[content](q.db.Select("address").Where("address = ?", wire.Digest(entry.Content)))
	return found, err
}
