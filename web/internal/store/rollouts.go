package store

import (
	"time"

	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// Rollout is the stored state of a release's rollout.
type Rollout struct {
	ScopeID  int64         `gorm:"primaryKey"`
	Revision int64         `gorm:"primaryKey"`
	Plan     adminapi.Plan `gorm:"serializer:json"`
	Phase    rollout.Phase
	Stage    int
	Passed   bool
	// BakeEnd is on the uptime clock, in milliseconds.
	BakeEnd        int64
	Reason         string
	Failures       []rollout.Failure `gorm:"serializer:json"`
	Members        int
	Started, Ended Millis
}

// State is the row's part of the state machine.
func (r Rollout) State() rollout.State {
	return rollout.State{Phase: r.Phase, Stage: r.Stage, Passed: r.Passed, BakeEnd: time.Duration(r.BakeEnd) * time.Millisecond, Reason: r.Reason, Failures: r.Failures}
}

// SetState is the inverse of State.
func (r *Rollout) SetState(s rollout.State) {
	r.Phase, r.Stage, r.Passed, r.BakeEnd, r.Reason, r.Failures = s.Phase, s.Stage, s.Passed, s.BakeEnd.Milliseconds(), s.Reason, s.Failures
}

// Rollout finds the rollout of a revision.
func (q Queries) Rollout(scopeID, revision int64) (Rollout, bool, error) {
	return first[Rollout](q.db.Where("scope_id = ? AND revision = ?", scopeID, revision))
}

// Rollouts lists the rollouts of those of the releases that have one.
func (q Queries) Rollouts(releases []Release) ([]Rollout, error) {
	if len(releases) == 0 {
		return nil, nil
	}
	var scopes, revisions []int64
	for _, header := range releases {
		scopes, revisions = append(scopes, header.ScopeID), append(revisions, header.Revision)
	}
	// This may find a few more, which callers pass over.
	return all[Rollout](q.db.Where("scope_id IN ? AND revision IN ?", scopes, revisions))
}

// RolloutsUnderWay lists the rollouts that have not ended.
func (q Queries) RolloutsUnderWay() ([]Rollout, error) {
	return all[Rollout](q.db.Where("ended = 0").Order("scope_id"))
}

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

// Members reads who is offered the scope's candidate at its generation, and since when on the uptime clock.
func (q Queries) Members(scope Scope) (map[rollout.Key]time.Duration, error) {
	if scope.Candidate == 0 {
		return nil, nil
	}
	rows, err := all[rolloutMember](q.db.Where("scope_id = ? AND generation <= ?", scope.ID, scope.Generation))
	members := make(map[rollout.Key]time.Duration, len(rows))
	for _, row := range rows {
		members[rollout.Key{TokenID: row.TokenID, ID: row.Name}] = time.Duration(row.Offered) * time.Millisecond
	}
	return members, err
}

// AddMembers offers the candidate to more instances, from the scope's generation on.
func (tx *Tx) AddMembers(scope Scope, added map[rollout.Key]time.Duration) error {
	var rows []rolloutMember
	for key, offered := range added {
		rows = append(rows, rolloutMember{scope.ID, key.TokenID, key.ID, scope.Generation, offered.Milliseconds()})
	}
	return insert(tx.db, rows)
}

// DefaultPlan is the plan of publishes to an env that name none.
type DefaultPlan struct {
	Env  string        `gorm:"primaryKey"`
	Plan adminapi.Plan `gorm:"serializer:json"`
}

// DefaultPlans lists the default plans.
func (q Queries) DefaultPlans() ([]DefaultPlan, error) { return all[DefaultPlan](q.db.Order("env")) }

// DefaultPlan is an env's default plan, or nil.
func (q Queries) DefaultPlan(env string) (*adminapi.Plan, error) {
	row, found, err := first[DefaultPlan](q.db.Where("env = ?", env))
	if !found {
		return nil, err
	}
	return &row.Plan, nil
}

// SaveDefaultPlan sets an env's default plan.
func (tx *Tx) SaveDefaultPlan(row DefaultPlan) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error
}

// DeleteDefaultPlan removes an env's default plan, and says whether there was one.
func (tx *Tx) DeleteDefaultPlan(env string) (bool, error) {
	return deleted(tx.db.Where("env = ?", env).Delete(&DefaultPlan{}))
}
