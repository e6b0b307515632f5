package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/notify"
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
	if request.At != nil && request.Emergency != "" {
		return adminapi.Refuse(adminapi.Invalid, "an emergency cannot be scheduled")
	}
	if request.At != nil && time.Since(*request.At) > clockSkew {
		return adminapi.Refuse(adminapi.Invalid, "%s is in the past", request.At.Format(time.RFC3339))
	}
	return nil
}

// schedule freezes the batch until its time.
func (b *batch) schedule() error {
	t := b.targets[0]
	terms := store.ScheduleTerms{Delivery: b.delivery, RevertAfterSeconds: b.revertAfter, Fingerprint: b.approved.fingerprint}
	row, err := b.addSchedule(store.SchedulePublish, *b.at, terms)
	if err != nil {
		return err
	}
	return b.tx.Hold(t.scope.ID, store.ScheduleOf(row.ID), t.frozen())
}

// scheduleRevert arranges to undo the release that the batch has just made, if it is temporary. What cleared the one clears the other.
func (b *batch) scheduleRevert() error {
	if b.revertAfter == 0 || b.causes[b.targets[0].scope.Name()] == "" {
		return nil
	}
	head := b.targets[0].scope.Head
	delivery := adminapi.Delivery{Message: fmt.Sprintf("Revert the temporary change r%d", head), AtOnce: true, Passage: adminapi.Passage{Emergency: b.delivery.Emergency}}
	_, err := b.addSchedule(store.ScheduleRevert, time.Now().Add(time.Duration(b.revertAfter)*time.Second), store.ScheduleTerms{Delivery: delivery, Reverts: head})
	return err
}

func (b *batch) addSchedule(kind string, due time.Time, terms store.ScheduleTerms) (store.Schedule, error) {
	t := b.targets[0]
	terms.User, terms.Review = b.user, b.approved.review
	row := store.Schedule{
		ScopeID: t.scope.ID, Kind: kind, State: store.ScheduleWaiting, Due: store.At(due), Author: b.author, Terms: terms,
		Entries: release.Names(release.Changed(t.stable.Own, t.own), catalog.MaxNamed),
	}
	if err := b.tx.SaveSchedule(&row); err != nil {
		return row, err
	}
	b.outcome.Schedule = new(catalog.DescribeSchedule(t.scope.Name(), row))
	return row, b.caller.Record(b.tx.Queries, "schedule.create", t.scope.Name().String(), "schedule %d: %s at %s", row.ID, kind, due.UTC().Format(time.RFC3339))
}

// CancelSchedule cancels a schedule that waits, or dismisses one that has failed.
func (p *Publisher) CancelSchedule(ctx context.Context, caller *access.Principal, name wire.Scope, id int64) error {
	return p.writeScope(ctx, caller, name, func(tx *store.Tx, scope store.Scope) error {
		row, found, err := tx.Schedule(id)
		switch {
		case err != nil:
			return err
		case !found || row.ScopeID != scope.ID:
			return adminapi.Refuse(adminapi.NotFound, "%s has no schedule %d", name, id)
		case row.State != store.ScheduleWaiting && row.State != store.ScheduleFailed:
			return adminapi.Refuse(adminapi.Conflict, "schedule %d is already %s", id, row.State)
		}
		if row.Kind == store.ScheduleRevert && row.State == store.ScheduleWaiting {
			// It would make a change that was approved as temporary last.
			protected, err := catalog.LoadProtected(tx.Queries)
			if err == nil && (protected.Covers(name) || row.Terms.Review != 0) {
				err = caller.Check(access.Own, name)
			}
			if err != nil {
				return err
			}
		}
		return cmp.Or(closeSchedule(tx, row, store.ScheduleCancelled), caller.Record(tx.Queries, "schedule.cancel", name.String(), "schedule %d", id))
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
	// A temporary change must end, whatever has become of its author.
	caller := access.Server
	if due.Kind == store.SchedulePublish {
		caller = p.directory.User(due.Terms.User)
	}
	_, err := p.inBatch(ctx, caller, due.Terms.Delivery, func(b *batch) error { return ifWaiting(b.tx, b.carryOut) })
	problem, refused := errors.AsType[*adminapi.Problem](err)
	switch {
	case !refused || problem.Code == adminapi.Unavailable:
		return err
	case problem.Code == adminapi.InRollout && due.Kind == store.ScheduleRevert:
		return nil // a temporary change must end, so it waits for the rollout
	}
	return p.write(ctx, func(tx *store.Tx) error {
		return ifWaiting(tx, func(row store.Schedule) error { return p.failSchedule(tx, row, problem.Detail) })
	})
}

func (p *Publisher) failSchedule(tx *store.Tx, row store.Schedule, why string) error {
	scope, err := tx.ScopeByID(row.ScopeID)
	if err != nil {
		return err
	}
	name := scope.Name().String()
	p.logger.Error("a scheduled "+row.Kind+" failed", "scope", name, "schedule", row.ID, "error", why)
	row.State, row.Error = store.ScheduleFailed, store.Storable(why)
	event := store.Event{Kind: notify.ScheduleFailed, Scope: name, Actor: row.Author, Title: fmt.Sprintf("A scheduled %s of %s failed", row.Kind, name), Text: row.Error}
	return cmp.Or(tx.SaveSchedule(&row), access.Server.Record(tx.Queries, "schedule.fail", name, "schedule %d: %s", row.ID, why), notify.Post(tx.Queries, event))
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
		return b.failSchedule(b.tx, row, fmt.Sprintf("what it would do now has no approval, so it has become change request %d", b.outcome.Review))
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
	return b.commit()
}

// revert undoes one revision, and keeps what has been published since.
func (b *batch) revert(t *target, revision int64) error {
	if t.scope.Candidate == revision {
		_, err := b.steer(b.tx, b.caller, &t.scope, "abort", b.author, "the temporary change ran out")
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
