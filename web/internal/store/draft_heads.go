package store

import (
	"crypto/rand"
	"time"

	"gorm.io/gorm"
)

// DraftHead is what a draft has besides its changes.
type DraftHead struct {
	ScopeID int64
	Author  string
	DraftID string
	// Sources are what has been taken back into it, oldest first.
	Sources []DraftSource `gorm:"serializer:json"`
}

// DraftSource is a schedule or else a change request, with the terms that it had when it was taken into a draft.
type DraftSource struct {
	Schedule int64 `json:"schedule,omitempty"`
	Review   int64 `json:"review,omitempty"`
	// IsRevert says that the schedule was to end a temporary change.
	IsRevert           bool       `json:"isRevert,omitempty"`
	Delivery           Delivery   `json:"delivery"`
	At                 *time.Time `json:"at,omitempty"`
	RevertAfterSeconds int64      `json:"revertAfterSeconds,omitempty"`
}

func (q Queries) draftHeadRow(scopeID int64, author string) *gorm.DB {
	return q.db.Model(&DraftHead{}).Where("scope_id = ? AND author = ?", scopeID, author)
}

// DraftHead reads the head of a draft that has changes. One that was begun before schema 11 has the zero head.
func (q Queries) DraftHead(scopeID int64, author string) (DraftHead, error) {
	heads, err := all[DraftHead](q.draftHeadRow(scopeID, author))
	if err != nil || len(heads) == 0 {
		return DraftHead{}, err
	}
	return heads[0], nil
}

// Begin gives the author's draft a new id, and these sources in place of any that it had.
func (d Drafts) Begin(author string, sources ...DraftSource) error {
	if err := d.draftHeadRow(d.scopeID, author).Delete(&DraftHead{}).Error; err != nil {
		return err
	}
	sources = append([]DraftSource{}, sources...) // nil would be stored as NULL
	return d.db.Create(&DraftHead{ScopeID: d.scopeID, Author: author, DraftID: rand.Text(), Sources: sources}).Error
}

// EndIfEmpty forgets the head of the author's draft, unless that still has changes.
func (d Drafts) EndIfEmpty(author string) error {
	changes := d.draftRows(d.scopeID, author).Select("1")
	return d.draftHeadRow(d.scopeID, author).Where("NOT EXISTS (?)", changes).Delete(&DraftHead{}).Error
}
