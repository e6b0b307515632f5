package apollo

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// client is an Apollo client as rollouts and overrides know it.
type client struct {
	key rollout.Key
	who selector.Who
}

func clientOf(origin fleet.Origin, report wire.Report) client {
	key := rollout.Key{TokenID: origin.TokenID, ID: report.Instance}
	return client{key, selector.WhoAt(report.Instance, origin.Address, report.Labels)}
}

// offerIn is the release that the client should have, with its overrides.
func (c client) offerIn(held *delivery.Held) delivery.Release { return held.Offer(c.key).For(c.who) }

// audience is a scope's listed clients. Each step of a rollout wakes all their polls, which so share one reading.
type audience struct {
	reading *loop.Coalescer
	byClue  atomic.Pointer[map[clue]fitting]
}

type audienceKey struct{}

// fitting are the clients that fit a clue.
type fitting struct{ live, gone []client }

// suspects gives all the listed clients that a poll may be from, since it names no label and often no address.
// A client is listed only where it has fetched, so it looks in every source. Those that are gone count only if all
// are. Of a client that is not listed, the poll's address is all that is known. It gives none if it cannot tell.
func (r *Roster) suspects(ctx context.Context, sources []source, p *poller) []client {
	var live, gone []client
	for _, from := range sources {
		listed, _ := delivery.Derive(from.held, audienceKey{}, func() (*audience, error) {
			a := &audience{}
			a.reading = loop.NewCoalescer(func(ctx context.Context) error { return r.readAudience(ctx, from.held, a) })
			return a, nil
		})
		if listed.reading.Do(ctx) != nil { // the poll is held all the same, and others log an outage
			return nil
		}
		found := (*listed.byClue.Load())[p.clue()]
		live, gone = append(live, found.live...), append(gone, found.gone...)
	}
	switch {
	case len(live) > 0:
		return live
	case len(gone) > 0:
		return gone
	}
	address := cmp.Or(p.address, p.peer)
	return []client{clientOf(fleet.Origin{TokenID: p.tokenID, Address: address}, wire.Report{Instance: address})}
}

func (r *Roster) readAudience(ctx context.Context, held *delivery.Held, into *audience) error {
	r.Fleet.TryFlush(ctx)
	rows, err := fleet.Reports(r.Store.With(ctx), held.Scope.ID, offer.Apollo)
	if err != nil {
		return err
	}
	byClue := map[clue]fitting{}
	for _, row := range rows {
		listed := clientOf(fleet.Repeat(row))
		for _, known := range cluesTo(row) {
			found := byClue[known]
			if row.Seen.Age() > 2*r.Heartbeat {
				found.gone = append(found.gone, listed)
			} else {
				found.live = append(found.live, listed)
			}
			byClue[known] = found
		}
	}
	into.byClue.Store(&byClue)
	return nil
}
