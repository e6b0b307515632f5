package delivery

import (
	"context"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// reportPatience is how long the first pull of a client that names no labels waits for its report. It is half of
	// the 2 s after which such a client would start from its last good copy.
	reportPatience = time.Second
	reportPoll     = 100 * time.Millisecond
	// lookupPatience bounds one look at the database for an instance's labels.
	lookupPatience = time.Second
)

// identify finds out as much of the asker as the view's overrides ask. A cursor that names no labels has those of
// the instance's reports. If those cannot be read, it keeps what it has found before, and fails if that is nothing.
func (r *Routes) identify(ctx context.Context, a *asker) error {
	if !a.view.selects() {
		return nil
	}
	if a.who == nil {
		a.who = new(selector.WhoAt(a.cursor.Instance, a.address, a.cursor.Labels.Map()))
	}
	if !a.lacksLabels() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupPatience)
	defer cancel()
	reported, err := r.Fleet.Reported(ctx, a.key())
	switch {
	case err != nil && !a.lookedUp:
		return problem.Refuse(problem.Unavailable, "the instance's labels cannot be read, and overrides depend on them")
	case err == nil && reported.Known:
		a.who = &selector.Who{ID: a.who.ID, Address: a.who.Address, Labels: reported.Labels}
	}
	a.lookedUp = true
	return nil
}

func (a asker) lacksLabels() bool {
	matter := a.view.stable.selectors().Uses(selector.ByLabels) || a.view.candidate.selectors().Uses(selector.ByLabels)
	return matter && a.cursor.Labels == "" && a.cursor.Instance != ""
}

func (a asker) key() store.InstanceKey {
	return store.InstanceKey{ScopeID: a.view.scope.ID, TokenID: a.caller.TokenID, Name: a.cursor.Instance}
}

// awaitReport gives a client that has just started, and names no labels, the time to report them.
// Its first files then have its overrides, and not those of an earlier run under the same id.
func (r *Routes) awaitReport(ctx context.Context, a asker) (waited bool) {
	if a.cursor.Epoch != "" || !a.lacksLabels() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, reportPatience)
	defer cancel()
	since := r.Fleet.Uptime().Truncate(time.Millisecond)
	for {
		reported, err := r.Fleet.ReportedSince(ctx, a.key(), since)
		if err != nil || reported || !rest(ctx, reportPoll) {
			return true
		}
	}
}
