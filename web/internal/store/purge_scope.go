package store

import (
	"slices"

	"github.com/rollcall-config/rollcall/web/internal/release"
)

// scopeTables are those with the column scope_id, each before any that it refers to.
// content_uses is missing, since its rows go with the content.
var scopeTables = []string{
	"rollout_members", "rollout_states", "probations", "release_ancestors", "releases", "entry_nodes", "applies",
	"held_changes", "schedules", "draft_changes", "draft_heads", "instances", "unlisted_instances", "override_matches",
}

// Belongings counts what a scope has.
type Belongings struct{ Releases, Drafts, Schedules, Instances int }

// Belongings reads them with one query.
func (q Queries) Belongings(scopeID int64) (counts Belongings, err error) {
	err = q.db.Raw(`SELECT (SELECT count(*) FROM releases WHERE scope_id = @id AND NOT pruned) AS releases,
		(SELECT count(DISTINCT author) FROM draft_changes WHERE scope_id = @id) AS drafts,
		(SELECT count(*) FROM schedules WHERE scope_id = @id) AS schedules,
		(SELECT count(*) FROM instances WHERE scope_id = @id) AS instances`,
		map[string]any{"id": scopeID}).Scan(&counts).Error
	return counts, err
}

// Heirs lists the scopes of which any release was resolved from one of this scope's, in the order of their names.
func (q Queries) Heirs(scopeID int64) ([]Scope, error) {
	return sortedScopes(q.db.Where("id IN (SELECT scope_id FROM release_ancestors WHERE ancestor_id = ?)", scopeID))
}

// EachOwnContent visits all that a scope has itself in its releases, schedules and change requests.
func (q Queries) EachOwnContent(scopeID int64, visit func(release.Entry)) error {
	h, err := q.readHistory(scopeID)
	if err != nil {
		return err
	}
	held, err := all[heldChange](q.db.Where("scope_id = ? AND address <> ''", scopeID))
	if err != nil {
		return err
	}
	// One content may be an item under several names, of which only one says that it is a password.
	var rounds []map[string]EntryColumns
	seen, uses := map[EntryColumns]bool{}, map[string]int{}
	add := func(c EntryColumns) {
		if seen[c] || isPurged(c.Address) {
			return
		}
		if uses[c.Address] == len(rounds) {
			rounds = append(rounds, map[string]EntryColumns{})
		}
		seen[c], rounds[uses[c.Address]][c.Address] = true, c
		uses[c.Address]++
	}
	list := h.parts.selector(func(r record) bool {
		add(r.EntryColumns)
		return false
	})
	for _, header := range h.headers {
		list(header.OwnManifest)
	}
	for _, row := range held {
		add(row.EntryColumns)
	}
	for _, versions := range rounds {
		if err := q.eachOf(versions, visit); err != nil {
			return err
		}
	}
	return nil
}

// PurgeScope deletes a scope that has no heirs, with all its rows and the content that nothing else names.
// The caller has taken it out of the change requests.
func (tx *Tx) PurgeScope(scope Scope) error {
	if _, err := tx.Drafts(scope.ID); err != nil { // for its lock
		return err
	}
	var held []string
	err := tx.db.Model(&heldChange{}).Distinct().Where("scope_id = ?", scope.ID).Pluck("address", &held).Error
	if err != nil {
		return err
	}
	for _, table := range scopeTables {
		if err := tx.db.Exec("DELETE FROM "+table+" WHERE scope_id = ?", scope.ID).Error; err != nil {
			return err
		}
	}
	if err := tx.DropUnnamed(scope.ID); err != nil {
		return err
	}
	if err := tx.dropUnused(held); err != nil {
		return err
	}
	if err := tx.dropNotificationsOf(scope); err != nil {
		return err
	}
	if err := tx.db.Exec("DELETE FROM scopes WHERE id = ?", scope.ID).Error; err != nil {
		return err
	}
	return tx.finishPurge(scope, true)
}

// dropNotificationsOf keeps a message from being sent later, with the diff of a new scope that has the name.
// One that tells of other scopes too stays for those.
func (tx *Tx) dropNotificationsOf(scope Scope) error {
	isPurged := func(event Event) bool { return event.Scope == scope.Name().String() }
	ids, err := tx.notificationsWhere(isPurged)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(ids, batchSize) {
		rows, err := all[Notification](tx.db.Where("id IN ?", chunk))
		if err != nil {
			return err
		}
		var emptied []int64
		for _, row := range rows {
			rest, stays := row.Event.without(isPurged)
			if !stays {
				emptied = append(emptied, row.ID)
			} else if err := tx.db.Model(&row).Select("event").Updates(&Notification{Event: rest}).Error; err != nil {
				return err
			}
		}
		if err := tx.db.Where("id IN ?", emptied).Delete(&Notification{}).Error; err != nil {
			return err
		}
	}
	return nil
}

// notificationsWhere gives the ids of those that tell of an event that is wanted.
func (q Queries) notificationsWhere(wanted func(Event) bool) (ids []any, err error) {
	rows, err := all[Notification](q.db.Select("id", "event"))
	for _, row := range rows {
		if wanted(row.Event) || slices.ContainsFunc(row.Event.Others, wanted) {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}
