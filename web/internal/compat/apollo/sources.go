package apollo

import (
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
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
