package apollo

import (
	"context"
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// source is a scope that a fetch by a poll's client would try.
type source struct {
	held *delivery.Held
	// allowed says that the caller may read it.
	allowed bool
	// offers are the releases that the client may be offered. Finding them can take a query.
	offers func() []delivery.Release
}

// sources are in the order in which a fetch tries them.
func (r *Routes) sources(q *request, p *poller) (sources []source, err error) {
	ctx := q.Request.Context()
	for _, name := range r.scopes(q) {
		held, err := r.Source.Held(ctx, name)
		if err != nil {
			return nil, err
		}
		if held != nil {
			offers := sync.OnceValue(func() []delivery.Release { return r.Roster.offersTo(ctx, held, p) })
			sources = append(sources, source{held, q.caller.Can(access.Fetch, name), offers})
		}
	}
	return sources, nil
}

// canFetch says whether [Routes.fetch] would serve a file, whichever of the offers is the client's.
func canFetch(sources []source, ref wire.Ref) bool {
	if len(sources) == 0 {
		return false
	}
	from := sources[0]
	serves := func(release delivery.Release) bool {
		entry, found := compat.Find(release, ref)
		if !found {
			return canFetch(sources[1:], ref)
		}
		if !from.allowed {
			return false
		}
		_, err := readNamespace(from.held, release, entry)
		return err == nil
	}
	stableServes := serves(from.held.Stable())
	if !inRollout(from.held, ref) || serves(from.held.Candidate()) == stableServes {
		return stableServes
	}
	return !slices.ContainsFunc(from.offers(), func(release delivery.Release) bool { return !serves(release) })
}

// offersTo gives the offers of all the listed clients that a poll may be from, since it names no label and often no
// address. Those that are gone count only if all are. A client that is not listed is in no rollout.
func (r *Roster) offersTo(ctx context.Context, held *delivery.Held, p *poller) []delivery.Release {
	r.Fleet.TryFlush(ctx)
	rows, err := fleet.Reports(r.Store.With(ctx), held.Scope.ID, offer.Apollo)
	if err != nil { // the poll is held all the same, and others log an outage
		return []delivery.Release{held.Stable(), held.Candidate()}
	}
	var live, gone []delivery.Release
	for _, row := range rows {
		if !p.mayBe(row) {
			continue
		}
		offered := held.Offer(rollout.Key{TokenID: row.TokenID, ID: row.Name})
		if row.Seen.Age() > 2*r.Heartbeat {
			gone = append(gone, offered)
		} else {
			live = append(live, offered)
		}
	}
	switch {
	case live != nil:
		return live
	case gone != nil:
		return gone
	}
	return []delivery.Release{held.Stable()}
}

// byScope gives each scope that the caller may read the watched files that no scope before it is sure to serve.
func byScope(sources []source, watched []notification) map[wire.Scope][]wire.Ref {
	var open []wire.Ref
	for _, namespace := range watched {
		open = append(open, fileOf(namespace.Name))
	}
	files := map[wire.Scope][]wire.Ref{}
	for _, from := range sources {
		if !from.allowed {
			continue
		}
		files[from.held.Scope.Name()] = open
		open = slices.DeleteFunc(slices.Clone(open), func(ref wire.Ref) bool {
			return has(from.held.Stable(), ref) && has(from.held.Candidate(), ref)
		})
	}
	return files
}

func has(release delivery.Release, ref wire.Ref) bool {
	_, found := compat.Find(release, ref)
	return found
}
