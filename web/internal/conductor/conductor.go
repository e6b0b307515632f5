// Package conductor takes rollouts from stage to stage, undoes releases that fail their probation, lets people
// steer both, and keeps the envs' default plans.
package conductor

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Conductor steps rollouts. Every replica has one: the lock and the stored state make each step happen once.
type Conductor struct {
	Store   *store.Store
	Changer *change.Changer
	Fleet   *fleet.Fleet
	Logger  *slog.Logger
}

// Run looks at the rollouts twice a second, and whenever a report says something new, until ctx ends.
func (c *Conductor) Run(ctx context.Context) {
	loop.Loop{
		Name: "advancing rollouts", Every: 500 * time.Millisecond, Wake: c.Fleet.News,
		Timeout: 30 * time.Second, Gentle: true, Logger: c.Logger,
	}.Run(ctx, c.Step)
}

// Step takes the next step of each rollout that has one.
func (c *Conductor) Step(ctx context.Context) error {
	due, err := c.survey(c.Store.With(ctx))
	for _, scopeID := range due {
		err = errors.Join(err, c.advance(ctx, scopeID))
	}
	return err
}

// survey finds the scopes whose rollout seems to have a step to take, those that must turn back first.
// Most looks find none, so it takes no lock, and the same few queries for any number of rollouts.
func (c *Conductor) survey(q store.Queries) ([]int64, error) {
	all, err := q.AllStaged()
	if len(all) == 0 {
		return nil, err
	}
	members, err := q.AllMembers()
	if err != nil {
		return nil, err
	}
	facts, err := c.Fleet.ForRollouts(q, all...)
	if err != nil {
		return nil, err
	}
	var turningBack, others []int64
	for _, staged := range all {
		scopeID := staged.Rollout.ScopeID
		current, unreadable := staged.Rollout.Resume(members[scopeID])
		if unreadable != nil {
			err = errors.Join(err, unreadable)
			continue
		}
		next := current.Step(facts[scopeID])
		if next.Phase == rollout.Aborted {
			turningBack = append(turningBack, scopeID)
		} else if next.Differs(current) {
			others = append(others, scopeID)
		}
	}
	return slices.Concat(turningBack, others), err
}

// advance works the step out again under the lock, since another replica may have taken it.
func (c *Conductor) advance(ctx context.Context, scopeID int64) error {
	var moved *change.Staged
	err := c.Changer.Write(ctx, func(tx *store.Tx) error {
		scope, err := tx.ScopeByID(scopeID)
		if err != nil || scope.Candidate == 0 {
			return err
		}
		staged, err := change.LoadStaged(tx.Queries, &scope)
		if err != nil {
			return err
		}
		next, err := c.step(tx.Queries, staged, staged.Rollout)
		if err != nil || !next.Differs(staged.Rollout) {
			return err
		}
		if next.MovedFrom(staged.Rollout) {
			moved = staged
		}
		return staged.Move(tx, access.Server, next, "")
	})
	if err == nil && moved != nil {
		row := moved.Row
		c.Logger.Info("rollout "+string(row.Phase),
			"scope", moved.Scope.Name().String(), "revision", row.Revision, "stage", row.Stage+1, "reason", row.Reason)
	}
	return err
}

// step is a rollout as it should be now. One that has ended needs no report, so that an abort rests on none.
// If the step ends it, the row keeps the verdict.
func (c *Conductor) step(q store.Queries, staged *change.Staged, from rollout.Rollout) (rollout.Rollout, error) {
	if from.Phase.Ended() {
		return from, nil
	}
	header, err := q.Release(staged.Scope.ID, staged.Scope.Candidate)
	if err != nil {
		return from, err
	}
	all, err := c.Fleet.ForRollouts(q, store.Staged{Rollout: staged.Row, UID: header.UID, Partial: header.Partial})
	if err != nil {
		return from, err
	}
	facts := all[header.ScopeID]
	next := from.Step(facts)
	if next.Phase.Ended() {
		staged.Row.Verdict = facts.Verdict
	}
	return next, nil
}
