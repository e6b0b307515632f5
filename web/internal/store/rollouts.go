package store

import (
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// Rollout is the stored state of a release's rollout.
type Rollout struct {
	ScopeID   int64 `gorm:"primaryKey"`
	Revision  int64 `gorm:"primaryKey"`
	Plan      Plan  `gorm:"serializer:json"`
	Phase     rollout.Phase
	Stage     int
	Passed    bool
	ByDefault bool
	// These are on the uptime clock, in milliseconds.
	Published, BakeEnd, FirstBakeEnd int64
	// Verdict is the last one, if the server has ended the rollout.
	Verdict        *verdict.Verdict `gorm:"serializer:json"`
	Reason         string
	ReasonSaid     problem.Phrase    `gorm:"serializer:json"`
	Failures       []rollout.Failure `gorm:"serializer:json"`
	Members        int
	Started, Ended Millis
}

// TableName names the table for gorm.
func (Rollout) TableName() string { return "rollout_states" }

// Why is its Reason as a phrase.
func (r Rollout) Why() problem.Phrase { return r.ReasonSaid.For(r.Reason) }

// State is the row's part of the state machine.
func (r Rollout) State() rollout.State {
	return rollout.State{
		Phase: r.Phase, Stage: r.Stage, Passed: r.Passed, Reason: r.Reason, ReasonSaid: r.ReasonSaid, Failures: r.Failures,
		BakeEnd: time.Duration(r.BakeEnd) * time.Millisecond, FirstBakeEnd: time.Duration(r.FirstBakeEnd) * time.Millisecond,
	}
}

// Resume is the state machine as the row and the members have it.
func (r Rollout) Resume(members Members) (rollout.Rollout, error) {
	plan, err := rollout.ParsePlan(*r.Plan.Spec())
	if err != nil {
		// Not wrapped: a fault of the store is no refusal of what a caller sent.
		return rollout.Rollout{}, fmt.Errorf("the stored plan of r%d of the scope with id %d: %s", r.Revision, r.ScopeID, err.Error())
	}
	return rollout.Rollout{Plan: plan, ByDefault: r.ByDefault, State: r.State(), Members: members}, nil
}

// SetState is the inverse of State.
func (r *Rollout) SetState(s rollout.State) {
	r.Phase, r.Stage, r.Passed, r.Reason, r.Failures = s.Phase, s.Stage, s.Passed, s.Reason, s.Failures
	r.ReasonSaid = s.ReasonSaid
	r.BakeEnd, r.FirstBakeEnd = s.BakeEnd.Milliseconds(), s.FirstBakeEnd.Milliseconds()
}

// Rollout finds the rollout of a revision.
func (q Queries) Rollout(scopeID, revision int64) (Rollout, bool, error) {
	return first[Rollout](q.db.Where("scope_id = ? AND revision = ?", scopeID, revision))
}

// Rollouts lists the rollouts of those of the releases that have one, without their verdicts.
func (q Queries) Rollouts(releases []Release) ([]Rollout, error) {
	return ofReleases[Rollout](q.db.Omit("verdict"), releases)
}

// ofReleases may find the rows of a few more releases, which callers pass over.
func ofReleases[Row any](query *gorm.DB, releases []Release) ([]Row, error) {
	if len(releases) == 0 {
		return nil, nil
	}
	var scopes, revisions []int64
	for _, header := range releases {
		scopes, revisions = append(scopes, header.ScopeID), append(revisions, header.Revision)
	}
	return all[Row](query.Where("scope_id IN ? AND revision IN ?", scopes, revisions))
}

// RolloutsUnderWay lists the rollouts that have not ended.
func (q Queries) RolloutsUnderWay() ([]Rollout, error) {
	return all[Rollout](q.db.Where("ended = 0").Order("scope_id"))
}

// Staged is a rollout that is under way, with the UID of its release.
type Staged struct {
	Rollout Rollout `gorm:"embedded"`
	UID     string  `gorm:"column:uid"`
	// Partial is as in its [Release].
	Partial bool
}

// AllStaged is RolloutsUnderWay with the releases' UIDs, in one query.
func (q Queries) AllStaged() ([]Staged, error) {
	return all[Staged](q.db.Table("rollout_states s").Select("s.*, r.uid, r.partial").
		Joins("JOIN releases r ON r.scope_id = s.scope_id AND r.revision = s.revision").Where("s.ended = 0").Order("s.scope_id"))
}

// InsertRollouts stores rollouts that have just started.
func (tx *Tx) InsertRollouts(rows []Rollout) error { return insert(tx.db, rows) }

// SaveRollout stores a rollout. One that has ended needs its members no more.
func (tx *Tx) SaveRollout(row Rollout) error {
	if err := tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error; err != nil || row.Ended == 0 {
		return err
	}
	return tx.db.Where("scope_id = ?", row.ScopeID).Delete(&rolloutMember{}).Error
}

type rolloutMember struct {
	ScopeID, TokenID    int64
	Name                string
	Generation, Offered int64
}

// Members holds who is offered a scope's candidate, and since when on the uptime clock.
type Members = map[rollout.Key]time.Duration

// Members reads those of a scope at its generation.
func (q Queries) Members(scope Scope) (Members, error) {
	if scope.Candidate == 0 {
		return nil, nil
	}
	byScope, err := membersByScope(q.db.Where("scope_id = ? AND generation <= ?", scope.ID, scope.Generation))
	return byScope[scope.ID], err
}

// AllMembers reads those of every rollout, by the scope's id.
func (q Queries) AllMembers() (map[int64]Members, error) { return membersByScope(q.db) }

func membersByScope(query *gorm.DB) (map[int64]Members, error) {
	rows, err := all[rolloutMember](query)
	byScope := map[int64]Members{}
	for _, row := range rows {
		if byScope[row.ScopeID] == nil {
			byScope[row.ScopeID] = Members{}
		}
		byScope[row.ScopeID][rollout.Key{TokenID: row.TokenID, ID: row.Name}] = time.Duration(row.Offered) * time.Millisecond
	}
	return byScope, err
}

// Admission offers a scope's candidate to more instances, from the scope's generation on.
type Admission struct {
	Scope Scope
	Added Members
}

// Admit stores admissions.
func (tx *Tx) Admit(admissions ...Admission) error {
	var rows []rolloutMember
	for _, a := range admissions {
		for key, offered := range a.Added {
			rows = append(rows, rolloutMember{a.Scope.ID, key.TokenID, key.ID, a.Scope.Generation, offered.Milliseconds()})
		}
	}
	return insert(tx.db, rows)
}

// DefaultPlan is the plan of publishes to an env that name none.
type DefaultPlan struct {
	Env  string `gorm:"primaryKey"`
	Plan Plan   `gorm:"serializer:json"`
}

// DefaultPlans lists the default plans.
func (q Queries) DefaultPlans() ([]DefaultPlan, error) { return all[DefaultPlan](q.db.Order("env")) }

// DefaultPlan is an env's default plan, or nil.
func (q Queries) DefaultPlan(env string) (*rollout.Spec, error) {
	row, found, err := first[DefaultPlan](q.db.Where("env = ?", env))
	if !found {
		return nil, err
	}
	return row.Plan.Spec(), nil
}

// SaveDefaultPlan sets an env's default plan.
func (tx *Tx) SaveDefaultPlan(row DefaultPlan) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error
}

// DeleteDefaultPlan removes an env's default plan, and says whether there was one.
func (tx *Tx) DeleteDefaultPlan(env string) (bool, error) {
	return deleted(tx.db.Where("env = ?", env).Delete(&DefaultPlan{}))
}
