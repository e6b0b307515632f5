package apollo

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// source is a scope that a fetch by a poll's client would try.
type source struct {
	held *delivery.Held
	// allowed says that the caller may read it.
	allowed    bool
	overridden overriddenFiles
}

// sources are in the order in which a fetch tries them.
func (r *Routes) sources(q *request) (sources []source, err error) {
	ctx := q.Request.Context()
	for _, name := range r.scopes(q) {
		held, err := r.Source.Held(ctx, name)
		if err != nil {
			return nil, err
		}
		if held == nil {
			continue
		}
		overridden, err := overriddenIn(r.Roster.Store.With(ctx), held)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source{held, q.caller.Can(access.Fetch, name), overridden})
	}
	return sources, nil
}

func (s source) serves(entry wire.Entry) bool { return s.allowed && readable(s.held, entry) }

type readableKey struct {
	name string
	compat.Version
}

func readable(held *delivery.Held, entry wire.Entry) bool {
	reads, _ := delivery.Derive(held, readableKey{entry.Name, compat.VersionOf(entry)}, func() (bool, error) {
		_, err := readNamespace(held, entry)
		return err == nil, nil
	})
	return reads
}

// canAnnounce says whether [Routes.fetch] would answer for a file, whichever of the suspects a poll is from.
// Finding those takes a query, so it does that only where the answer depends on them.
func canAnnounce(sources []source, ref wire.Ref, suspects func() []client) bool {
	// A client that lacks a file is answered 304 if overrides give it to others.
	mayLack := slices.ContainsFunc(sources, func(from source) bool { return from.allowed && from.overridden.has(ref) })
	if mayServe, mayFail := prospects(sources, ref, mayLack); !mayServe || !mayFail {
		return mayServe
	}
	fails := func(suspect client) bool {
		at, entry := firstWith(sources, suspect, ref)
		if at < 0 {
			return !mayLack
		}
		return !sources[at].serves(entry)
	}
	return len(suspects()) > 0 && !slices.ContainsFunc(suspects(), fails)
}

// prospects says how a fetch can end, over all stages of rollouts and all overrides.
func prospects(sources []source, ref wire.Ref, mayLack bool) (mayServe, mayFail bool) {
	if len(sources) == 0 {
		return false, !mayLack
	}
	from := sources[0]
	entries := slices.Clip(from.overridden.variantsOf(ref))
	passesOn := false
	for _, release := range []delivery.Release{from.held.Stable(), from.held.Candidate()} {
		if entry, found := compat.Find(release, ref); found {
			entries = append(entries, entry)
		} else {
			passesOn = true
		}
	}
	if passesOn {
		mayServe, mayFail = prospects(sources[1:], ref, mayLack)
	}
	for _, entry := range entries {
		serves := from.serves(entry)
		mayServe, mayFail = mayServe || serves, mayFail || !serves
	}
	return mayServe, mayFail
}

// firstWith finds the source in which a client's fetch ends, or -1.
func firstWith(sources []source, c client, ref wire.Ref) (int, wire.Entry) {
	for at, from := range sources {
		if entry, found := compat.Find(c.offerIn(from.held), ref); found {
			return at, entry
		}
	}
	return -1, wire.Entry{}
}

// interest is what a poll watches in one scope.
type interest struct {
	files []wire.Ref
	// earlier are the scopes that a fetch tries first.
	earlier []source
}

// filesOf leaves out those that a client gets from an earlier scope.
func (i interest) filesOf(c client) []wire.Ref {
	return slices.DeleteFunc(slices.Clone(i.files), func(ref wire.Ref) bool {
		at, _ := firstWith(i.earlier, c, ref)
		return at >= 0
	})
}

// byScope gives a poll's interest in each scope that the caller may read.
func byScope(sources []source, watched []notification) map[wire.Scope]interest {
	var files []wire.Ref
	for _, namespace := range watched {
		files = append(files, fileOf(namespace.Name))
	}
	allowed := slices.DeleteFunc(slices.Clone(sources), func(from source) bool { return !from.allowed })
	interests := map[wire.Scope]interest{}
	for at, from := range allowed {
		interests[from.held.Scope.Name()] = interest{files, allowed[:at]}
	}
	return interests
}

func has(release delivery.Release, ref wire.Ref) bool {
	_, found := compat.Find(release, ref)
	return found
}
