package publish

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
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
	if request.At != nil && store.TooFar(*request.At) {
		return adminapi.Refuse(adminapi.Invalid, "a publish is scheduled at most %d years ahead", store.MaxYearsAhead)
	}
	return nil
}

// schedule freezes the batch until its time.
func (b *batch) schedule() error {
	t := b.targets[0]
	terms := store.ScheduleTerms{Delivery: b.delivery, RevertAfterSeconds: b.revertAfter, Fingerprint: b.approved.fingerprint}
	if b.approved.review == 0 && !b.caller.InPerson() {
		terms.Token = b.caller.TokenID
	}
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
		row.State = store.ScheduleCancelled
		return cmp.Or(closeSchedule(tx, caller, row, nil), caller.Record(tx.Queries, "schedule.cancel", name.String(), "schedule %d", id))
	})
}

// closeSchedule stores a schedule that is done, with the releases that it made, or cancelled.
func closeSchedule(tx *store.Tx, caller *access.Principal, row store.Schedule, made []store.Made) error {
	return cmp.Or(tx.SaveSchedule(&row), tx.DropAllHeld(row.ScopeID, store.ScheduleOf(row.ID)), closeScheduled(tx, caller, row, made))
}

// warnOfReverts tells someone whose publish changed nothing that this has not moved or cancelled a revert either.
func (b *batch) warnOfReverts(t *target) error {
	rows, err := b.tx.OpenSchedules(t.scope.ID)
	for _, row := range rows {
		if row.Kind == store.ScheduleRevert && row.State == store.ScheduleWaiting {
			b.outcome.Warnings = append(b.outcome.Warnings, warning("", "schedule %d still undoes r%d at %s, unless it is cancelled", row.ID, row.Terms.Reverts, row.Due.Time().Format(time.RFC3339)))
		}
	}
	if b.revertAfter > 0 {
		b.outcome.Warnings = append(b.outcome.Warnings, warning("", "nothing changes, so no revert is scheduled"))
	}
	return err
}
