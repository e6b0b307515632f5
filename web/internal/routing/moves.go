package routing

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// move has the scope that an address leads to now, and the folded name of the one after a change.
type move struct {
	from *shelved
	to   wire.Scope
}

// losesFile says whether some client that gets a file now would not at its new place.
func (m move) losesFile(to shelved, name string) bool {
	for _, now := range slices.Concat(m.from.stable[name], m.from.candidate[name]) {
		if !slices.ContainsFunc(to.stable[name], now.within) {
			return true
		}
	}
	return false
}

// findMoves gives the addresses at which some client gets a file now, and which a change leads elsewhere.
// Nobody can tell which addresses clients use, so it takes each that leads to a file.
func findMoves(q store.Queries, before *nacosroute.Table, change rerouting) (map[nacosroute.Address]move, error) {
	groups, err := touchedGroups(q, before, change.changed)
	if err != nil {
		return nil, err
	}
	served, err := servedIn(q, before, groups)
	if err != nil {
		return nil, err
	}
	moves := map[nacosroute.Address]move{}
	for address, from := range served {
		if to := nacosroute.Fold(change.after.Resolve(address)); to != nacosroute.Fold(from.name) {
			moves[address] = move{from, to}
		}
	}
	return moves, nil
}

// group is one group in one namespace.
type group struct{ namespace, name string }

func (g group) address(dataID string) nacosroute.Address {
	return nacosroute.Address{Namespace: g.namespace, Group: g.name, DataID: dataID}
}

// touchedGroups finds the groups in which the changed routes match an address that may be served.
func touchedGroups(q store.Queries, before *nacosroute.Table, changed []nacosroute.Route) (map[group]bool, error) {
	patterns := map[group]bool{}
	leavesOpen := false
	for _, route := range changed {
		patterns[group{route.Namespace, route.Group}] = true
		leavesOpen = leavesOpen || route.Namespace == "" || route.Group == ""
	}
	if !leavesOpen {
		return patterns, nil
	}
	namespaces, names, err := knownNames(q, before)
	if err != nil {
		return nil, err
	}
	touched := map[group]bool{}
	for pattern := range patterns {
		for _, namespace := range oneOrAll(pattern.namespace, namespaces) {
			for _, name := range oneOrAll(pattern.name, names) {
				touched[group{namespace, name}] = true
			}
		}
	}
	return touched, nil
}

func oneOrAll(one string, all []string) []string {
	if one == "" {
		return all
	}
	return []string{one}
}

// knownNames lists the namespaces and the groups that can lead to a scope: by a route, or by being named like it.
func knownNames(q store.Queries, table *nacosroute.Table) (namespaces, groups []string, err error) {
	scopes, err := q.Scopes("")
	for _, scope := range scopes {
		namespaces, groups = append(namespaces, scope.Env), append(groups, scope.App)
	}
	for _, route := range table.Routes() {
		namespaces, groups = append(namespaces, route.Namespace), append(groups, route.Group)
	}
	distinct := func(names []string) []string {
		slices.Sort(names)
		return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
	}
	return distinct(namespaces), distinct(groups), err
}

// servedIn gives the addresses in some groups that lead to a file, with its scope.
func servedIn(
	q store.Queries, table *nacosroute.Table, groups map[group]bool,
) (map[nacosroute.Address]*shelved, error) {
	apps := map[group][]string{}
	for _, route := range table.Routes() {
		in := group{route.Namespace, route.Group}
		apps[in] = append(apps[in], route.Target)
	}
	feeders := map[wire.Scope]map[group]bool{}
	for g := range groups {
		env := table.Env(g.namespace)
		for _, app := range slices.Concat([]string{g.name}, apps[g], apps[group{name: g.name}]) {
			name := nacosroute.Fold(wire.Scope{App: app, Version: wire.DefaultVersion, Env: env})
			if feeders[name] == nil {
				feeders[name] = map[group]bool{}
			}
			feeders[name][g] = true
		}
	}
	places, err := readShelf(q, slices.Collect(maps.Keys(feeders)))
	served := map[nacosroute.Address]*shelved{}
	for name, place := range places {
		files := slices.AppendSeq(slices.Collect(maps.Keys(place.stable)), maps.Keys(place.candidate))
		for g := range feeders[name] {
			for _, file := range files {
				address := g.address(file)
				if address.Check() == nil && nacosroute.Fold(table.Resolve(address)) == name {
					served[address] = &place
				}
			}
		}
	}
	return served, err
}
