package store

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// Probation is the stored state of a release's probation.
type Probation struct {
	ScopeID  int64 `gorm:"primaryKey"`
	Revision int64 `gorm:"primaryKey"`
	State    probation.State
	Exempt   probation.Exemption
	// Length is in milliseconds, and so are Published and Ends, on the uptime clock. Ends is 0 while it is staged.
	Length, Published, Ends int64
	// Reason says who failed and why, and Held why the server has not undone it.
	Reason, Held string
	// ReasonSaid and HeldSaid are how those were put together.
	ReasonSaid, HeldSaid problem.Phrase    `gorm:"serializer:json"`
	Failures             []rollout.Failure `gorm:"serializer:json"`
	Tokens               []string          `gorm:"serializer:json"`
	// Verdict is the one by which it failed, or the last.
	Verdict  *verdict.Verdict `gorm:"serializer:json"`
	UndoneBy int64
	KeptBy   string
	// AlarmedAt is the last stable revision for which its alarm stood, or 0.
	// RollbackTo is the revision that the alarm offers, or 0 if a rollback needs none.
	AlarmedAt, RollbackTo int64
	// WithSecrets says that the rollback has nothing but secrets to restore.
	WithSecrets bool
	// Ended is 0 while it is staged or watched, and while its alarm is open.
	Ended Millis
}

// Explain sets Reason and Held.
func (p *Probation) Explain(reason, held problem.Phrase) {
	p.Reason, p.ReasonSaid = Storable(reason.Text), reason
	p.Held, p.HeldSaid = Storable(held.Text), held
}

// Over says whether its time is, at a reading of the uptime clock.
func (p Probation) Over(now time.Duration) bool { return p.Ends <= now.Milliseconds() }

// NewProbation is that of a release which is published at a reading of the uptime clock.
func NewProbation(header Release, terms probation.Terms, now time.Duration, staged bool) Probation {
	row := Probation{
		ScopeID: header.ScopeID, Revision: header.Revision, State: probation.Staged, Exempt: terms.Exempt,
		Length: terms.Length.Milliseconds(), Published: now.Milliseconds(),
	}
	if !staged {
		row.State, row.Ends = probation.Watching, row.Published+row.Length
	}
	return row
}

// InsertProbations stores those of releases that have just been made.
func (tx *Tx) InsertProbations(rows []Probation) error { return insert(pipelined(tx.db), rows) }

// SaveProbation stores a probation that exists.
func (tx *Tx) SaveProbation(row Probation) error { return tx.db.Save(&row).Error }

// BeginProbation starts the probation of a release whose rollout has reached everyone, if it has one.
func (tx *Tx) BeginProbation(scopeID, revision int64) error {
	now, err := tx.Uptime()
	if err != nil {
		return err
	}
	return tx.db.Exec("UPDATE probations SET state = ?, ends = length + ? WHERE scope_id = ? AND revision = ?",
		probation.Watching, now.Milliseconds(), scopeID, revision).Error
}

// DropProbation forgets the probation of a release whose rollout has turned back.
func (tx *Tx) DropProbation(scopeID, revision int64) error {
	return tx.db.Where("scope_id = ? AND revision = ?", scopeID, revision).Delete(&Probation{}).Error
}

// Probation finds the probation of a revision.
func (q Queries) Probation(scopeID, revision int64) (Probation, bool, error) {
	return first[Probation](q.db.Where("scope_id = ? AND revision = ?", scopeID, revision))
}

// Probations lists the probations of those of the releases that have one which has begun, without their verdicts.
func (q Queries) Probations(releases []Release) ([]Probation, error) {
	return ofReleases[Probation](q.db.Omit("verdict").Where("state <> ?", probation.Staged), releases)
}

// OpenProbations lists those that are watched or have an open alarm, oldest first: a scope's, or with id 0 all.
func (q Queries) OpenProbations(scopeID int64) ([]Probation, error) {
	query := q.db.Where(&Probation{ScopeID: scopeID}).Where("ended = 0 AND state <> ?", probation.Staged)
	return all[Probation](query.Order("scope_id, revision"))
}

// RecentlyUndone lists the probations that have ended in an undo since a time, newest first and without their verdicts.
func (q Queries) RecentlyUndone(since Millis) ([]Probation, error) {
	return all[Probation](q.db.Omit("verdict").Where("ended > ? AND state = ?", since, probation.Undone).Order("ended DESC, revision DESC"))
}

// stableOfScope is the stable revision of a probation's scope, in SQL.
const stableOfScope = "(SELECT stable FROM scopes WHERE id = probations.scope_id)"

// Vigil counts the open probations, and those of them that are due to be closed.
type Vigil struct{ Open, Due int }

// A probation is over when its time is, or when it lies too far back. An alarm is over when another release
// is stable, unless it is carried over to that.
const (
	probationOver = "state = @watching AND (ends <= @now OR revision < " + stableOfScope + " - @behind)"
	alarmOver     = "state = @alarm AND alarmed_at <> " + stableOfScope
)

func closingTerms(now time.Duration) map[string]any {
	return map[string]any{
		"staged": probation.Staged, "watching": probation.Watching, "alarm": probation.Alarm, "passed": probation.Passed,
		"now": now.Milliseconds(), "behind": probation.MaxBehind, "ended": Now(),
	}
}

// Vigil looks at a reading of the uptime clock.
func (q Queries) Vigil(now time.Duration) (vigil Vigil, err error) {
	err = q.db.Raw("SELECT count(*) AS open, count(CASE WHEN "+probationOver+" OR "+alarmOver+" THEN 1 END) AS due "+
		"FROM probations WHERE ended = 0 AND state <> @staged", closingTerms(now)).Scan(&vigil).Error
	return vigil, err
}

// OvertakenAlarms lists the alarms that are due to be closed.
func (q Queries) OvertakenAlarms() ([]Probation, error) {
	return all[Probation](q.db.Where("ended = 0 AND "+alarmOver, closingTerms(0)))
}

// CloseProbations closes those that are due, in one statement.
func (tx *Tx) CloseProbations(now time.Duration) error {
	return tx.db.Exec("UPDATE probations SET ended = @ended, state = CASE WHEN state = @watching THEN @passed ELSE state END "+
		"WHERE ended = 0 AND ("+probationOver+" OR "+alarmOver+")", closingTerms(now)).Error
}
