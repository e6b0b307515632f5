package routing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// lossesNamed is how many configs or tokens a refusal names.
const lossesNamed = 10

// findLosses says what clients get now, and would not after a change.
func (r *Router) findLosses(
	q store.Queries, before *nacosroute.Table, change rerouting,
) (losses adminapi.Rerouting, err error) {
	moves, err := findMoves(q, before, change)
	if err != nil {
		return losses, err
	}
	var names []wire.Scope
	spelled := map[move]wire.Scope{}
	for address, m := range moves {
		names, spelled[m] = append(names, m.to), change.after.Resolve(address)
	}
	places, err := readShelf(q, names)
	if err != nil {
		return losses, err
	}
	var missing []string
	for address, m := range moves {
		if m.losesFile(places[m.to], address.DataID) {
			missing = append(missing, address.String())
		}
	}
	slices.Sort(missing)
	losses.Missing, losses.MissingCount = missing[:min(len(missing), adminapi.MaxMissingListed)], len(missing)
	shut, err := r.findShutOut(q, places, spelled)
	losses.ShutOut = shut[:min(len(shut), adminapi.MaxMissingListed)]
	return losses, err
}

// findShutOut takes each move with the name that its new scope has in the route. The roll call does not say which
// configs a client uses, so any client of the old scope counts.
func (r *Router) findShutOut(q store.Queries, places shelf, moves map[move]wire.Scope) ([]adminapi.ShutOut, error) {
	left := map[int64]wire.Scope{}
	for m := range moves {
		left[m.from.id] = m.from.name
	}
	inUse, err := r.Fleet.TokensIn(q, slices.Collect(maps.Keys(left)), offer.Nacos)
	if err != nil {
		return nil, err
	}
	for scopeID, tokens := range inUse {
		mayRead := r.fetchers(left[scopeID])
		maps.DeleteFunc(tokens, func(id int64, _ bool) bool { return !mayRead[id] })
	}
	var shut []adminapi.ShutOut
	var ids []int64
	for m, spelled := range moves {
		if len(inUse[m.from.id]) == 0 {
			continue
		}
		to := cmp.Or(places[m.to].name, spelled)
		mayRead := r.fetchers(to)
		for id := range inUse[m.from.id] {
			if !mayRead[id] {
				shut, ids = append(shut, adminapi.ShutOut{From: m.from.name.String(), To: to.String()}), append(ids, id)
			}
		}
	}
	tokens, err := fleet.TokenNames(q, ids)
	for i := range shut {
		shut[i].Token = tokens[i]
	}
	slices.SortFunc(shut, func(a, b adminapi.ShutOut) int {
		return cmp.Or(strings.Compare(a.Token, b.Token), strings.Compare(a.To, b.To), strings.Compare(a.From, b.From))
	})
	return shut, err
}

func (r *Router) fetchers(name wire.Scope) map[int64]bool {
	ids := r.Directory.Fetchers(name)
	ids[access.NoToken] = r.Anonymous.Can(access.Fetch, name)
	return ids
}

// refuseLosses is nil if there are none.
func refuseLosses(outcome adminapi.Rerouting) error {
	switch {
	case outcome.MissingCount > 0:
		return problem.Refuse(problem.Conflict, "configs that are served now would be missing, and their "+
			"clients would wipe their snapshots: %s. Publish them at their new place first, or force it",
			nameFirst(outcome.Missing, outcome.MissingCount))
	case len(outcome.ShutOut) > 0:
		return problem.Refuse(problem.Conflict, "Nacos clients use tokens that may not read where the configs "+
			"would move: %s. Give them tokens that may or, if they do not use these configs, force it",
			nameShutOut(outcome))
	}
	return nil
}

// describeForced is for the audit log.
func describeForced(outcome adminapi.Rerouting) (text string) {
	if outcome.MissingCount > 0 {
		text += ". Forced, though these are then missing: " + nameFirst(outcome.Missing, outcome.MissingCount).Text
	}
	if len(outcome.ShutOut) > 0 {
		text += ". Forced, though these tokens are then shut out: " + nameShutOut(outcome).Text
	}
	return text
}

func nameShutOut(outcome adminapi.Rerouting) problem.Phrase {
	var names []string
	for _, shut := range outcome.ShutOut {
		names = append(names, shut.Token+" ("+shut.To+")")
	}
	return nameFirst(names, len(names))
}

func nameFirst(names []string, count int) problem.Phrase {
	named := problem.Join("%s, %s", names[:min(len(names), lossesNamed)])
	if count > lossesNamed {
		return problem.Say("%s and %d more", named, count-lossesNamed)
	}
	return named
}
