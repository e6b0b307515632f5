package schedule

import (
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// CancelReverts cancels the reverts of temporary changes that the server has just undone, in the undo's transaction.
// An undo reaches no descendant, so where the scope has some the revert stays, for them alone.
func CancelReverts(tx *store.Tx, scope store.Scope, revisions []int64) error {
	rows, err := tx.OpenSchedules(scope.ID)
	rows = slices.DeleteFunc(rows, func(row store.Schedule) bool {
		waits := row.Kind == store.ScheduleRevert && row.State == store.ScheduleWaiting
		return !waits || !slices.Contains(revisions, row.Terms.Reverts)
	})
	if len(rows) == 0 {
		return err
	}
	children, err := tx.Children(scope)
	if err != nil {
		return err
	}
	if scope, err = tx.ScopeByID(scope.ID); err != nil { // the caller may have read it before the undo
		return err
	}
	for _, row := range rows {
		detail := fmt.Sprintf("schedule %d: r%d has been undone", row.ID, row.Terms.Reverts)
		if len(children) == 0 {
			row.State, row.Terms.CancelledBy = store.ScheduleCancelled, access.Server.Actor()
		} else {
			row.Terms.UndoneBy, row.Error = scope.Stable, ""
			row.Terms.Delivery.Message = fmt.Sprintf("End the temporary change r%d of %s in its descendants",
				row.Terms.Reverts, scope.Name())
			detail += "; it stays only for the scopes that extend this one"
		}
		if err := tx.SaveSchedule(&row); err != nil {
			return err
		}
		if err := access.Server.Record(tx.Queries, "schedule.cancel", scope.Name().String(), "%s", detail); err != nil {
			return err
		}
	}
	return nil
}
