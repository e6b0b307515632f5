package schedule

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/draft"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// TakeBack copies a schedule's changes into the caller's draft, and cancels it in the same transaction: so either the
// scheduler or the caller gets them, never both. A failure is dismissed only if the caller may do that.
// The draft carries no approval: its publish meets review like any other.
func (s *Scheduler) TakeBack(ctx context.Context, caller *access.Principal, name wire.Scope, id int64,
) (described adminapi.Schedule, err error) {
	err = s.Changer.WriteScope(ctx, caller, access.Draft, name, func(tx *store.Tx, scope store.Scope) error {
		row, err := find(tx.Queries, scope, id)
		if err != nil {
			return err
		}
		changes, err := changesOf(tx.Queries, row)
		if err != nil {
			return err
		}
		if err := checkMayTakeBack(tx.Queries, caller, scope, row, changes); err != nil {
			return err
		}
		source := store.DraftSource{
			Schedule: id, IsRevert: row.Kind == store.ScheduleRevert, Delivery: row.Terms.Delivery,
			At: new(row.Due.Time()), RevertAfterSeconds: row.Terms.RevertAfterSeconds,
		}
		if err := draft.TakeBack(tx, caller, scope, changes, source); err != nil {
			return err
		}
		if err := caller.Record(tx.Queries, "draft.save", name.String(), "from schedule %d", id); err != nil {
			return err
		}
		err = checkMayCancel(tx.Queries, caller, name, row)
		if err == nil {
			err = s.cancel(tx, caller, name, &row)
		} else if problem.Final(err) != nil && row.State != store.ScheduleWaiting {
			err = nil
		}
		described = catalog.DescribeScheduleTo(caller, name, row)
		return err
	})
	return described, err
}

// changesOf is what a schedule is or was to do to its scope's own entries. A catch-up does nothing to those.
func changesOf(q store.Queries, row store.Schedule) ([]store.Held, error) {
	if row.Kind != store.ScheduleRevert {
		return q.HeldChanges(row.ScopeID, store.ScheduleOf(row.ID))
	}
	header, err := q.Release(row.ScopeID, row.Terms.Reverts)
	if err != nil {
		return nil, err
	}
	before, err := q.OwnEntries(row.ScopeID, header.Previous)
	if err != nil {
		return nil, err
	}
	temporary, err := q.OwnEntries(row.ScopeID, header.Revision)
	return store.Freeze(before, release.Changed(temporary, before), header.Revision), err
}

func checkMayTakeBack(q store.Queries, caller *access.Principal, scope store.Scope, row store.Schedule,
	changes []store.Held,
) error {
	if err := caller.Check(access.Draft, scope.Name()); err != nil {
		return err
	}
	switch {
	case row.State == store.ScheduleDone:
		return problem.Refuse(problem.Conflict,
			"schedule %d has been carried out already, so it cannot be taken back", row.ID)
	case len(changes) == 0:
		return problem.Refuse(problem.Invalid, "schedule %d holds no changes that a draft could take", row.ID)
	case scope.Archived:
		return catalog.CheckActive(scope)
	}
	if row.Kind == store.ScheduleRevert {
		if err := checkIsInForce(q, row); err != nil {
			return err
		}
	}
	if row.State == store.ScheduleWaiting {
		return checkMayCancel(q, caller, scope.Name(), row)
	}
	return nil
}

// checkIsInForce refuses a revert whose change is not in the stable release, on which a draft lies.
func checkIsInForce(q store.Queries, revert store.Schedule) error {
	staged, found, err := q.Rollout(revert.ScopeID, revert.Terms.Reverts)
	undone := revert.Terms.UndoneBy != 0 || revert.Terms.CancelledBy == access.Server.Actor()
	if err == nil && (undone || found && staged.Phase != rollout.Promoted) {
		const text = "the temporary change r%d is not in the stable release, so a draft has nothing to revert"
		return problem.Refuse(problem.Invalid, text, revert.Terms.Reverts)
	}
	return err
}
