package store

import (
	"time"

	"gorm.io/gorm/clause"
)

// Protection makes publishes to the scopes that match it change requests.
type Protection struct {
	Scope   string `gorm:"primaryKey"`
	Author  string
	Created Millis
}

// Protections lists all protections.
func (q Queries) Protections() ([]Protection, error) { return all[Protection](q.db.Order("scope")) }

// SaveProtection stores a protection.
func (tx *Tx) SaveProtection(row Protection) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error
}

// DeleteProtection lifts a protection, and says whether there was one.
func (tx *Tx) DeleteProtection(scope string) (bool, error) {
	return deleted(tx.db.Where("scope = ?", scope).Delete(&Protection{}))
}

// The states of a change request.
const (
	ReviewOpen      = "open"
	ReviewApproved  = "approved"
	ReviewPublished = "published"
	ReviewScheduled = "scheduled"
	ReviewRejected  = "rejected"
	ReviewWithdrawn = "withdrawn"
)

// Review is a change request. Its content is held by [ReviewOf] its id, until it is published.
type Review struct {
	ID    int64
	State string
	// Author is a user, whichever token they used.
	Author string
	Origin Origin
	// Version rises each time that the author replaces its content.
	Version int64
	Terms   ReviewTerms `gorm:"serializer:json"`
	// Scopes are those that need a publisher's approval: its targets, and the protected descendants that change.
	Scopes           []string `gorm:"serializer:json"`
	Made             []Made   `gorm:"serializer:json"`
	Created, Updated Millis

	// Unanswered says that it is rejected, and that its author has neither dismissed it nor tried again.
	// Drafted says that they have copied it into a draft since the rejection.
	Unanswered, Drafted bool
	// PreviousID is the rejected request of which it is the next attempt, and NextID the reverse. Either may be 0.
	PreviousID, NextID int64
}

// Pending says whether it can still be published as it is.
func (r Review) Pending() bool { return r.State == ReviewOpen || r.State == ReviewApproved }

// ReviewTerms is what a change request's publish needs besides its content.
type ReviewTerms struct {
	// Actor is how its releases name their author.
	Actor              string         `json:"actor"`
	Delivery           Delivery       `json:"delivery"`
	At                 *time.Time     `json:"at,omitempty"`
	RevertAfterSeconds int64          `json:"revertAfterSeconds,omitempty"`
	Rollback           bool           `json:"rollback,omitempty"`
	Targets            []ReviewTarget `json:"targets"`
	// Fingerprint is what it would have done when it was made.
	Fingerprint string `json:"fingerprint"`
}

// ReviewTarget is a scope that a change request writes to.
type ReviewTarget struct {
	Scope string `json:"scope"`
	// NeedsApproval is set where its author asked for review or could not publish. Protection is looked up afresh.
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// Extends is nil if its parents stay.
	Extends *[]string `json:"extends,omitempty"`
	CatchUp bool      `json:"catchUp,omitempty"`
	// Pins are the revisions of parents that it takes, and Follows the parents whose stable ones it takes.
	Pins    map[string]int64 `json:"pins,omitempty"`
	Follows []string         `json:"follows,omitempty"`
	// A rollback goes from the revision that was stable when it was asked for.
	RollbackOf   int64 `json:"rollbackOf,omitempty"`
	RollbackFrom int64 `json:"rollbackFrom,omitempty"`
}

// Made names a release.
type Made struct {
	Scope    string `json:"scope"`
	Revision int64  `json:"revision"`
}

// SaveReview stores a change request, and gives a new one its id.
func (tx *Tx) SaveReview(review *Review) error {
	review.Updated = Now()
	return tx.db.Save(review).Error
}

// NoteReviewState stores the state and the scopes that follow from a request's approvals, for the lists to show.
// It needs no write lock, and does nothing if the request has been written since it was read.
func (q Queries) NoteReviewState(read, now Review) error {
	unchanged := q.db.Model(&now).Where("version = ? AND state = ? AND updated = ?", read.Version, read.State, read.Updated)
	return unchanged.Select("state", "scopes", "updated").Updates(&now).Error
}

// SaveReviewAnswer stores what its author has done about a rejected request. That is no update of the request itself.
func (tx *Tx) SaveReviewAnswer(review Review) error {
	return tx.db.Model(&review).Select("unanswered", "drafted", "next_id").Updates(&review).Error
}

// UnansweredReviews lists a user's newest rejected requests that they have neither dismissed nor tried again.
func (q Queries) UnansweredReviews(author string, limit int) ([]Review, error) {
	query := q.db.Where("author = ? AND state = ? AND unanswered", author, ReviewRejected)
	return all[Review](query.Order("id DESC").Limit(limit))
}

// LastAttempts lists a user's newest rejected requests that no other has followed.
func (q Queries) LastAttempts(author string, limit int) ([]Review, error) {
	query := q.db.Where("author = ? AND state = ? AND next_id = 0", author, ReviewRejected)
	return all[Review](query.Order("id DESC").Limit(limit))
}

// Review finds a change request by id.
func (q Queries) Review(id int64) (Review, bool, error) {
	return first[Review](q.db.Where("id = ?", id))
}

var pendingStates = []string{ReviewOpen, ReviewApproved}

// PendingReviews lists the change requests that can still be published.
func (q Queries) PendingReviews() ([]Review, error) {
	return all[Review](q.db.Where("state IN ?", pendingStates).Order("id"))
}

// PendingReviewsBy lists a user's change requests that can still be published.
func (q Queries) PendingReviewsBy(author string) ([]Review, error) {
	return all[Review](q.db.Where("state IN ? AND author = ?", pendingStates, author).Order("id"))
}

// PendingReviewsFrom lists the change requests of an origin that can still be published, newest first.
func (q Queries) PendingReviewsFrom(origin Origin) ([]Review, error) {
	return all[Review](q.db.Where("state IN ? AND origin = ?", pendingStates, origin).Order("id DESC"))
}

// Reviews lists change requests below an id, or for 0 from the newest on.
func (q Queries) Reviews(closedToo bool, before int64, limit int) ([]Review, error) {
	query := whereSet(q.db, "id < ?", before)
	if !closedToo {
		query = query.Where("state IN ?", pendingStates)
	}
	return all[Review](query.Order("id DESC").Limit(limit))
}

// ReviewNote is a step in a change request. An approval names the stamp and the scopes that it is for.
type ReviewNote struct {
	ID, ReviewID              int64
	Author, Kind, Text, Stamp string
	Scopes                    []string `gorm:"serializer:json"`
	Created                   Millis
}

// AddReviewNote stores a note.
func (tx *Tx) AddReviewNote(note ReviewNote) error {
	note.Created, note.Text = Now(), Storable(note.Text)
	return tx.db.Create(&note).Error
}

// ReviewNotes lists a change request's notes, oldest first.
func (q Queries) ReviewNotes(id int64) ([]ReviewNote, error) {
	return all[ReviewNote](q.db.Where("review_id = ?", id).Order("id"))
}

// ReviewDecisions finds the approvals and rejections of a page of change requests, by their ids and oldest first.
func (q Queries) ReviewDecisions(ids []int64) (map[int64][]ReviewNote, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	notes, err := all[ReviewNote](q.db.Where("review_id IN ? AND kind IN ('approve', 'reject')", ids).Order("id"))
	byReview := map[int64][]ReviewNote{}
	for _, note := range notes {
		byReview[note.ReviewID] = append(byReview[note.ReviewID], note)
	}
	return byReview, err
}
