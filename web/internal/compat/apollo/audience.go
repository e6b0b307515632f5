package apollo

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// audience is a scope's listed clients. Each step of a rollout wakes all their polls, which so share one reading.
type audience struct {
	reading *loop.Coalescer
	byClue  atomic.Pointer[map[clue]suspects]
}

type audienceKey struct{}

// suspects are the offers of the clients that fit a clue, by their UIDs.
type suspects struct{ live, gone map[string]delivery.Release }

// offersTo gives the offers of all the listed clients that a poll may be from, since it names no label and often no
// address. Those that are gone count only if all are. A client that is not listed is in no rollout.
func (r *Roster) offersTo(ctx context.Context, held *delivery.Held, p *poller) []delivery.Release {
	listed, _ := delivery.Derive(held, audienceKey{}, func() (*audience, error) {
		a := &audience{}
		a.reading = loop.NewCoalescer(func(ctx context.Context) error { return r.readAudience(ctx, held, a) })
		return a, nil
	})
	if listed.reading.Do(ctx) != nil { // the poll is held all the same, and others log an outage
		return []delivery.Release{held.Stable(), held.Candidate()}
	}
	switch fitting := (*listed.byClue.Load())[p.clue()]; {
	case len(fitting.live) > 0:
		return slices.Collect(maps.Values(fitting.live))
	case len(fitting.gone) > 0:
		return slices.Collect(maps.Values(fitting.gone))
	}
	return []delivery.Release{held.Stable()}
}

func (r *Roster) readAudience(ctx context.Context, held *delivery.Held, into *audience) error {
	r.Fleet.TryFlush(ctx)
	rows, err := fleet.Reports(r.Store.With(ctx), held.Scope.ID, offer.Apollo)
	if err != nil {
		return err
	}
	byClue := map[clue]suspects{}
	for _, row := range rows {
		offered := held.Offer(rollout.Key{TokenID: row.TokenID, ID: row.Name})
		for _, known := range cluesTo(row) {
			fitting, found := byClue[known]
			if !found {
				fitting = suspects{map[string]delivery.Release{}, map[string]delivery.Release{}}
				byClue[known] = fitting
			}
			if row.Seen.Age() > 2*r.Heartbeat {
				fitting.gone[offered.UID] = offered
			} else {
				fitting.live[offered.UID] = offered
			}
		}
	}
	into.byClue.Store(&byClue)
	return nil
}
