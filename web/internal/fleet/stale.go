package fleet

import (
	"context"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// storesNoReports says whether reports pile up here. The uptime clock must then stand still, even if the database
// would take so small a write: or else the instances would seem to have died, and their releases be taken back.
func (f *Fleet) storesNoReports() bool {
	own, _ := f.store.Backlog().Causes()
	return own != nil || f.store.Condition().State.StoresNothing()
}

// keepTime winds the uptime clock, unless it must stand still.
func (f *Fleet) keepTime(ctx context.Context) error {
	if f.storesNoReports() {
		return nil
	}
	return f.wind(ctx)
}

// startClock only reads the uptime clock if it cannot be wound, so that a replica can start to serve reads.
func (f *Fleet) startClock(ctx context.Context) (err error) {
	if !f.storesNoReports() {
		if err := f.wind(ctx); !store.Explained(err) {
			return err
		}
	}
	f.uptime, err = f.store.With(ctx).Uptime()
	f.steady = f.uptime
	return err
}

// Stale says why the roll call may be out of date, or is nil if reports reach the database.
func (f *Fleet) Stale() *problem.Error {
	f.mu.Lock()
	clockStands := time.Since(f.wound) > 2*store.MaxUptimeStep
	f.mu.Unlock()
	_, other := f.store.Backlog().Causes()
	switch state := f.store.Condition().State; {
	case state != store.Up && (clockStands || other != nil || f.storesNoReports()):
		return problem.Refuse(problem.Unavailable,
			"reports cannot be stored, so what is known of instances may be out of date: %s", state.Refusal())
	case f.flushFails.Load(): // a write that is only slow is waited for
		return problem.Refuse(problem.Unavailable,
			"reports cannot be stored, so what is known of instances may be out of date; the server's log has the cause")
	}
	return nil
}

// CatchUp stores the reports that wait, for a reader of the roll call. If it cannot, it returns [Fleet.Stale].
func (f *Fleet) CatchUp(ctx context.Context) *problem.Error {
	if f.Stale() == nil {
		f.queueRereads()
		_ = f.Flush(ctx) // a failure shows in Stale, and the end of ctx in the caller's next query
		f.tryStoreRefusals(ctx)
	}
	return f.Stale()
}

// errNotStored answers a report that this replica keeps, and cannot store yet.
func (f *Fleet) errNotStored() error {
	state := f.store.Condition().State
	if state == store.Up {
		return problem.Refuse(problem.Unavailable, "this replica cannot store the report yet")
	}
	return problem.Refuse(problem.Unavailable, "this replica cannot store the report yet: %s", state.Refusal())
}
