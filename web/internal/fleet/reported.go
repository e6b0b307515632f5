package fleet

import (
	"context"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Reported is what an instance has said of itself. It is zero if no report of it is known.
type Reported struct {
	Known  bool
	Labels map[string]string
}

func (f *Fleet) heardHere(key store.InstanceKey) (hearing, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	heard, known := f.lastHeard[identity{key.ScopeID, key.TokenID, key.Name}]
	return heard, known
}

// Reported takes no query while the instance reports to this replica.
// If the database cannot be read, an earlier report to this replica will do.
func (f *Fleet) Reported(ctx context.Context, key store.InstanceKey) (Reported, error) {
	heard, known := f.heardHere(key)
	labels := heard.labels
	if !known || f.Uptime()-heard.at > f.settings.Heartbeat {
		rows, err := f.store.With(ctx).InstancesAt([]store.InstanceKey{key})
		switch row := rows[key]; {
		case row != nil && millis(row.Heard) >= heard.at:
			labels = row.Labels
		case !known:
			return Reported{}, err
		}
	}
	return Reported{Known: true, Labels: store.DecodeLabels(labels)}, nil
}

// ReportedSince says whether any replica has had a report, but a goodbye, since a reading of the uptime clock.
func (f *Fleet) ReportedSince(ctx context.Context, key store.InstanceKey, since time.Duration) (bool, error) {
	heard, known := f.heardHere(key)
	if known && heard.at >= since && !heard.leaving {
		return true, nil
	}
	rows, err := f.store.With(ctx).InstancesAt([]store.InstanceKey{key})
	row := rows[key]
	if row == nil || row.Leaving || millis(row.Heard) < since {
		return false, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	who := identity{key.ScopeID, key.TokenID, key.Name}
	if heard, known := f.lastHeard[who]; known && heard.at < millis(row.Heard) { // an earlier run reported here
		heard.labels = row.Labels
		f.lastHeard[who] = heard
	}
	return true, nil
}
