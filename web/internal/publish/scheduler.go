package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// scheduler carries out the schedules that are due. Every replica has one: the lock and the stored state make each happen once.
type scheduler struct {
	*Publisher
	// tried is the store's count of changes when the waiting reverts were last tried. The end of a rollout raises it.
	tried int64
}

func (s *scheduler) run(ctx context.Context) error {
	q := s.store.With(ctx)
	due, err := q.DueSchedules()
	if len(due) == 0 {
		return err
	}
	counters, err := q.Counters()
	for _, row := range due {
		if row.Error == "" || counters.Changes != s.tried {
			err = errors.Join(err, s.runSchedule(ctx, row))
		}
	}
	if err == nil {
		s.tried = counters.Changes
	}
	return err
}

func (s *scheduler) runSchedule(ctx context.Context, due store.Schedule) error {
	// Another replica may have been first, or someone may have cancelled it.
	ifWaiting := func(tx *store.Tx, work func(store.Schedule) error) error {
		row, _, err := tx.Schedule(due.ID)
		if err != nil || row.State != store.ScheduleWaiting {
			return err
		}
		return work(row)
	}
	caller, err := s.callerOf(ctx, due)
	if err == nil {
		_, err = s.inBatch(ctx, caller, due.Terms.Delivery, func(b *batch) error { return ifWaiting(b.tx, b.carryOut) })
	}
	problem := refusalIn(err)
	if problem == nil {
		return err
	}
	return s.write(ctx, func(tx *store.Tx) error {
		return ifWaiting(tx, func(row store.Schedule) error {
			if problem.Code != adminapi.InRollout || row.Kind != store.ScheduleRevert {
				return s.tellOfSetback(tx, row, store.ScheduleFailed, problem.Detail)
			}
			if row.Error != "" {
				return nil
			}
			return s.tellOfSetback(tx, row, store.ScheduleWaiting, problem.Detail) // a temporary change must end, so it waits for the rollout
		})
	})
}

func (s *scheduler) callerOf(ctx context.Context, row store.Schedule) (*access.Principal, error) {
	switch {
	case row.Kind == store.ScheduleRevert: // a temporary change must end, whatever has become of its author
		return access.Server, nil
	case row.Terms.Token != 0:
		return s.directory.Token(ctx, row.Terms.Token)
	}
	return s.directory.User(row.Terms.User), nil
}

// tellOfSetback stores why a schedule has failed, or still waits after its time.
func (p *Publisher) tellOfSetback(tx *store.Tx, row store.Schedule, state, why string) error {
	scope, err := tx.ScopeByID(row.ScopeID)
	if err != nil {
		return err
	}
	name, action, verdict := scope.Name().String(), "schedule.fail", "failed"
	if state == store.ScheduleWaiting {
		action, verdict = "schedule.wait", "waits for a rollout"
	}
	p.logger.Error("a scheduled "+row.Kind+" "+verdict, "scope", name, "schedule", row.ID, "error", why)
	row.State, row.Error = state, store.Storable(why)
	event := store.Event{Kind: notify.ScheduleFailed, Scope: name, Actor: row.Author, Title: fmt.Sprintf("A scheduled %s of %s %s", row.Kind, name, verdict), Text: row.Error}
	return cmp.Or(tx.SaveSchedule(&row), closeScheduled(tx, access.Server, row, nil),
		access.Server.Record(tx.Queries, action, name, "schedule %d: %s", row.ID, why), notify.Post(tx.Queries, event))
}

func (b *batch) carryOut(row store.Schedule) error {
	scope, err := b.tx.ScopeByID(row.ScopeID)
	if err != nil {
		return err
	}
	b.author, b.user, b.revertAfter = row.Author, row.Terms.User, row.Terms.RevertAfterSeconds
	b.sees = func(name wire.Scope) bool { return name == scope.Name() } // all the scope's viewers read why it failed
	b.approved = approval{row.Terms.Review, row.Terms.Fingerprint}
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
	if b.outcome.Review != 0 {
		return b.tellOfSetback(b.tx, row, store.ScheduleFailed, fmt.Sprintf("what it would do now has no approval, so it has become change request %d", b.outcome.Review))
	}
	if t.scope.Head != scope.Head {
		row.Revision = t.scope.Head
	}
	row.State, row.Error = store.ScheduleDone, ""
	return closeSchedule(b.tx, b.caller, row, b.made)
}

func (b *batch) publishFrozen(t *target, row store.Schedule) error {
	frozen, err := b.tx.HeldChanges(t.scope.ID, store.ScheduleOf(row.ID))
	if err != nil {
		return err
	}
	if err := t.takeHeld(b.tx.Queries, frozen); err != nil {
		return err
	}
	return b.commit()
}

// revert undoes one revision, and keeps what has been published since.
func (b *batch) revert(t *target, revision int64) error {
	if t.scope.Candidate == revision {
		return b.abortTemporary(&t.scope)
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
	if err := b.abortCausedBy(causeName(t.scope.Name(), revision)); err != nil {
		return err
	}
	return b.commit()
}

func (b *batch) abortTemporary(scope *store.Scope) error {
	_, err := b.steer(b.tx, b.caller, scope, "abort", b.author, "the temporary change ran out")
	return err
}

// abortCausedBy ends the rollouts in which descendants are still taking a temporary change.
func (b *batch) abortCausedBy(cause string) error {
	family, err := b.gather()
	for _, m := range family {
		if m.scope.Candidate == 0 {
			continue
		}
		header, err := b.tx.Release(m.scope.ID, m.scope.Candidate)
		if err == nil && header.Cause == cause {
			err = b.abortTemporary(&m.scope)
		}
		if err != nil {
			return err
		}
	}
	return err
}
