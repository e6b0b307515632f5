package store

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// noMember holds for the instances that no rollout counts on.
const noMember = `NOT EXISTS (SELECT 1 FROM rollout_members m
	WHERE m.scope_id = instances.scope_id AND m.token_id = instances.token_id AND m.name = instances.name)`

// ForgetGone deletes those of a set that have left, or have neither reported nor knocked since two readings of the
// uptime clock. It keeps the members of a rollout.
func (q Queries) ForgetGone(set InstanceSet, heard, knocked time.Duration) error {
	keys := make([]InstanceKey, len(set.Names))
	for i, name := range set.Names {
		keys[i] = InstanceKey{set.ScopeID, set.TokenID, name}
	}
	found, err := q.InstancesAt(keys)
	if err != nil {
		return err
	}
	set.Names = nil
	for key, row := range found {
		if row.Leaving || row.Heard < heard.Milliseconds() { // the statement sees no beats
			set.Names = append(set.Names, key.Name)
		}
	}
	const gone = "(leaving OR heard < ? AND (knocked = 0 OR knocked < ?)) AND " + noMember
	return q.change(set, func(rows *gorm.DB) error {
		return rows.Where(gone, heard.Milliseconds(), knocked.Milliseconds()).Delete(&Instance{}).Error
	})
}

// UnlistedInstance is one whose report was refused because its token has too many.
type UnlistedInstance struct {
	ScopeID, TokenID int64
	Name             string
	// Heard is on the uptime clock, in milliseconds. It is 0 once the instance has left.
	Heard        int64
	SecretNumber int64
}

// SaveUnlisted stores at most one row for each instance.
func (q Queries) SaveUnlisted(rows []UnlistedInstance) error {
	// One order of rows for all replicas, so that their batches cannot deadlock.
	slices.SortFunc(rows, func(a, b UnlistedInstance) int {
		return cmp.Or(cmp.Compare(a.ScopeID, b.ScopeID), cmp.Compare(a.TokenID, b.TokenID),
			strings.Compare(a.Name, b.Name))
	})
	return insert(q.db.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "scope_id"}, {Name: "token_id"}, {Name: "name"}},
		DoUpdates: clause.AssignmentColumns([]string{"heard", "secret_number"}),
	}), rows)
}

// Unlisted lists a scope's, or with id 0 those of all scopes, that were heard after a reading of the uptime clock
// and have not been listed since.
func (q Queries) Unlisted(scopeID int64, since time.Duration) ([]UnlistedInstance, error) {
	after := max(since, 0).Milliseconds()
	rows, err := all[UnlistedInstance](q.db.Where(&UnlistedInstance{ScopeID: scopeID}).Where("heard > ?", after))
	if err != nil {
		return nil, err
	}
	keys := make([]InstanceKey, len(rows))
	for i, row := range rows {
		keys[i] = InstanceKey{row.ScopeID, row.TokenID, row.Name}
	}
	listed, err := q.InstancesAt(keys)
	return slices.DeleteFunc(rows, func(row UnlistedInstance) bool {
		i := listed[InstanceKey{row.ScopeID, row.TokenID, row.Name}]
		return i != nil && (i.Heard >= row.Heard || i.Heard > after && !i.Leaving)
	}), err
}

// SweepUnlisted forgets those last heard before a reading of the uptime clock.
func (q Queries) SweepUnlisted(before time.Duration) error {
	return q.db.Where("heard < ?", before.Milliseconds()).Delete(&UnlistedInstance{}).Error
}
