package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// clockSkew is how far in the past a publish may be set, for a caller whose clock is behind.
const clockSkew = time.Minute

func checkTiming(request adminapi.PublishRequest) error {
	if (request.At != nil || request.RevertAfterSeconds > 0) && (request.Extends != nil || request.CatchUp) {
		return adminapi.Refuse(adminapi.Invalid, "a scheduled or temporary publish changes entries, not what a scope extends")
	}
	if request.At != nil && time.Since(*request.At) > clockSkew {
		return adminapi.Refuse(adminapi.Invalid, "%s is in the past", request.At.Format(time.RFC3339))
	}
	return nil
}

// schedule freezes a publish whose dry run had the given outcome.
func (p *Publisher) schedule(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.PublishRequest, rehearsed adminapi.Outcome) (adminapi.Outcome, error) {
	rehearsed.Schedule = nil
	if !rehearsed.Scopes[0].Changed && !rehearsed.Scopes[0].Created {
		return rehearsed, nil
	}
	_, err := p.inBatch(ctx, caller.Actor(), request.Delivery, func(b *batch) error {
		t, err := b.prepare(caller, name, request)
		if err != nil {
			return err
		}
		refs := release.Changed(t.stable.Own, t.own)
		row := store.Schedule{
			ScopeID: t.scope.ID, Kind: store.SchedulePublish, State: store.ScheduleWaiting, Due: store.At(*request.At), Author: b.author,
			Terms: store.ScheduleTerms{Delivery: b.delivery, RevertAfterSeconds: request.RevertAfterSeconds}, Entries: release.Names(refs, catalog.MaxNamed),
		}
		if err := b.tx.SaveSchedule(&row); err != nil {
			return err
		}
		frozen := make([]store.Held, len(refs))
		for i, ref := range refs {
			frozen[i] = hold(t.own, ref, t.scope.Stable)
		}
		rehearsed.Schedule = new(catalog.DescribeSchedule(name, row))
		return b.tx.Hold(t.scope.ID, store.ScheduleOf(row.ID), frozen)
	})
	return rehearsed, err
}

// scheduleRevert arranges to undo the release that the batch has just made of the target.
func (b *batch) scheduleRevert(t *target, afterSeconds int64) error {
	if afterSeconds == 0 || b.causes[t.scope.Name()] == "" {
		return nil
	}
	row := store.Schedule{
		ScopeID: t.scope.ID, Kind: store.ScheduleRevert, State: store.ScheduleWaiting, Author: b.author,
		Due:     store.At(time.Now().Add(time.Duration(afterSeconds) * time.Second)),
		Terms:   store.ScheduleTerms{Delivery: adminapi.Delivery{Message: fmt.Sprintf("Revert the temporary change r%d", t.scope.Head), AtOnce: true}, Reverts: t.scope.Head},
		Entries: release.Names(release.Changed(t.stable.Own, t.own), catalog.MaxNamed),
	}
	err := b.tx.SaveSchedule(&row)
	b.outcome.Schedule = new(catalog.DescribeSchedule(t.scope.Name(), row))
	return err
}

// CancelSchedule cancels a schedule that waits, or dismisses one that has failed.
func (p *Publisher) CancelSchedule(ctx context.Context, name wire.Scope, id int64) error {
	return p.writeScope(ctx, name, func(tx *store.Tx, scope store.Scope) error {
		row, found, err := tx.Schedule(id)
		switch {
		case err != nil:
			return err
		case !found || row.ScopeID != scope.ID:
			return adminapi.Refuse(adminapi.NotFound, "%s has no schedule %d", name, id)
		case row.State != store.ScheduleWaiting && row.State != store.ScheduleFailed:
			return adminapi.Refuse(adminapi.Conflict, "schedule %d is already %s", id, row.State)
		}
		return closeSchedule(tx, row, store.ScheduleCancelled)
	})
}

func closeSchedule(tx *store.Tx, row store.Schedule, state string) error {
	row.State = state
	if err := tx.SaveSchedule(&row); err != nil {
		return err
	}
	return tx.DropAllHeld(row.ScopeID, store.ScheduleOf(row.ID))
}

func (p *Publisher) runSchedules(ctx context.Context) error {
	due, err := p.store.With(ctx).DueSchedules()
	for _, row := range due {
		err = errors.Join(err, p.runSchedule(ctx, row))
	}
	return err
}

func (p *Publisher) runSchedule(ctx context.Context, due store.Schedule) error {
	// Another replica may have been first, or someone may have cancelled it.
	ifWaiting := func(tx *store.Tx, work func(store.Schedule) error) error {
		row, _, err := tx.Schedule(due.ID)
		if err != nil || row.State != store.ScheduleWaiting {
			return err
		}
		return work(row)
	}
	_, err := p.inBatch(ctx, due.Author, due.Terms.Delivery, func(b *batch) error { return ifWaiting(b.tx, b.carryOut) })
	problem, refused := errors.AsType[*adminapi.Problem](err)
	switch {
	case !refused || problem.Code == adminapi.Unavailable:
		return err
	case problem.Code == adminapi.InRollout && due.Kind == store.ScheduleRevert:
		return nil // a temporary change must end, so it waits for the rollout
	}
	return p.write(ctx, func(tx *store.Tx) error {
		return ifWaiting(tx, func(row store.Schedule) error {
			p.logger.Error("a scheduled "+row.Kind+" failed", "schedule", row.ID, "error", problem.Detail)
			row.State, row.Error = store.ScheduleFailed, storable(problem.Detail)
			return tx.SaveSchedule(&row)
		})
	})
}

func (b *batch) carryOut(row store.Schedule) error {
	scope, err := b.tx.ScopeByID(row.ScopeID)
	if err != nil {
		return err
	}
	t, err := b.open(scope.Name(), false)
	if err != nil {
		return err
	}
	if row.Kind == store.SchedulePublish {
		err = b.publishFrozen(t, row)
	} else {
		err = b.revert(t, row.Terms.Reverts)
	}
	if err != nil {
		return err
	}
	if t.scope.Head != scope.Head {
		row.Revision = t.scope.Head
	}
	return closeSchedule(b.tx, row, store.ScheduleDone)
}

func (b *batch) publishFrozen(t *target, row store.Schedule) error {
	frozen, err := b.tx.HeldChanges(t.scope.ID, store.ScheduleOf(row.ID))
	if err != nil {
		return err
	}
	if err := t.takeHeld(b.tx.Queries, frozen); err != nil {
		return err
	}
	if err := b.commit(); err != nil {
		return err
	}
	return b.scheduleRevert(t, row.Terms.RevertAfterSeconds)
}

// revert undoes one revision, and keeps what has been published since.
func (b *batch) revert(t *target, revision int64) error {
	if t.scope.Candidate == revision {
		_, err := b.steer(b.tx, &t.scope, "abort", b.author, "the temporary change ran out")
		return err
	}
	if t.scope.Candidate != 0 {
		return inRollout(t.scope, "its revert waits")
	}
	if row, _, err := b.tx.Rollout(t.scope.ID, revision); err != nil || row.Phase == rollout.Aborted {
		return err
	}
	header, err := b.tx.Release(t.scope.ID, revision)
	if err != nil {
		return err
	}
	before, err := b.tx.OwnEntries(t.scope.ID, header.Previous)
	if err != nil {
		return err
	}
	temporary, err := b.tx.OwnEntries(t.scope.ID, revision)
	if err != nil {
		return err
	}
	var clashes []wire.Ref
	if t.own, clashes = release.Revert(before, temporary, t.stable.Own); len(clashes) > 0 {
		return conflict(t.scope, revision, []adminapi.EntryDiff{{Ref: clashes[0]}})
	}
	return b.commit()
}
