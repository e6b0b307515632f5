package store

import (
	"crypto/rand"
	"slices"
	"strconv"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Holder owns unpublished changes to a scope.
type Holder string

// DraftOf holds a user's draft.
func DraftOf(user string) Holder { return Holder("draft:" + user) }

// ScheduleOf holds the frozen content of a schedule.
func ScheduleOf(id int64) Holder { return Holder("schedule:" + strconv.FormatInt(id, 10)) }

// ReviewOf holds the content of a change request.
func ReviewOf(id int64) Holder { return Holder("review:" + strconv.FormatInt(id, 10)) }

// Held is an unpublished change: the entry as it should become, or its deletion.
type Held struct {
	release.Entry
	Deleted bool
	// Base is the revision that the change started from.
	Base int64
	// Stamp is new each time that the change is saved.
	Stamp string
}

type heldChange struct {
	ScopeID      int64
	Holder       Holder
	EntryColumns `gorm:"embedded"`
	Base         int64
	Stamp        string
}

// HeldChanges reads a holder's changes, in order.
func (q Queries) HeldChanges(scopeID int64, holder Holder) ([]Held, error) {
	rows, contents, err := withContents(q, func() ([]heldChange, error) {
		return all[heldChange](q.db.Where("scope_id = ? AND holder = ?", scopeID, holder))
	})
	changes := make([]Held, len(rows))
	for i, row := range rows {
		changes[i] = Held{row.entry(contents), row.Address == "", row.Base, row.Stamp}
	}
	slices.SortFunc(changes, func(a, b Held) int { return a.Compare(b.Ref) })
	return changes, err
}

// Hold stores changes, in place of any that the holder has to the same entries.
func (tx *Tx) Hold(scopeID int64, holder Holder, changes []Held) error {
	batch := tx.newContentBatch()
	refs := make([]wire.Ref, len(changes))
	rows := make([]heldChange, len(changes))
	for i, change := range changes {
		columns := EntryColumns{Kind: change.Kind, Name: change.Name}
		if !change.Deleted {
			var err error
			if columns, err = batch.add(change.Entry); err != nil {
				return err
			}
		}
		refs[i], rows[i] = change.Ref, heldChange{scopeID, holder, columns, change.Base, rand.Text()}
	}
	if err := tx.DropHeld(scopeID, holder, refs); err != nil {
		return err
	}
	if err := batch.write(); err != nil {
		return err
	}
	return insert(tx.db, rows)
}

// DropHeld forgets a holder's changes to these entries, and their content.
func (tx *Tx) DropHeld(scopeID int64, holder Holder, refs []wire.Ref) error {
	for chunk := range slices.Chunk(refs, batchSize) {
		var addresses []string
		err := tx.db.Raw("DELETE FROM held_changes WHERE scope_id = ? AND holder = ? AND kind || ':' || name IN ? RETURNING address",
			scopeID, holder, release.Names(chunk, len(chunk))).Scan(&addresses).Error
		if err == nil {
			err = tx.dropUnused(addresses)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DropAllHeld forgets all of a holder's changes, and their content.
func (tx *Tx) DropAllHeld(scopeID int64, holder Holder) error {
	var addresses []string
	if err := tx.db.Raw("DELETE FROM held_changes WHERE scope_id = ? AND holder = ? RETURNING address", scopeID, holder).Scan(&addresses).Error; err != nil {
		return err
	}
	return tx.dropUnused(addresses)
}

// Overlay is own with the changes made.
func Overlay(own release.Set, changes []Held) release.Set {
	result := own.Clone()
	for _, change := range changes {
		if change.Deleted {
			delete(result, change.Ref)
		} else {
			result[change.Ref] = change.Entry
		}
	}
	return result
}
