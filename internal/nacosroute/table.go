package nacosroute

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Table is a set of routes. It never changes, so it is safe for concurrent use. The zero Table has no routes.
type Table struct {
	targets map[Match]string
	// prefixLengths has the length of each dataId's prefix that a route names, longest first.
	prefixLengths []int
}

// NewTable makes a table. Of two routes with one match, the later counts.
func NewTable(routes ...Route) *Table { return new(Table).With(routes...) }

// With returns a table that also has these routes, in place of any with the same match.
func (t *Table) With(routes ...Route) *Table {
	next := &Table{make(map[Match]string, len(t.targets)+len(routes)), slices.Clone(t.prefixLengths)}
	maps.Copy(next.targets, t.targets)
	for _, route := range routes {
		match := route.Normalized()
		next.targets[match] = route.Target
		prefix, isPrefix := strings.CutSuffix(match.DataID, wildcard)
		if isPrefix && !slices.Contains(next.prefixLengths, len(prefix)) {
			next.prefixLengths = append(next.prefixLengths, len(prefix))
		}
	}
	slices.Sort(next.prefixLengths)
	slices.Reverse(next.prefixLengths)
	return next
}

// Without returns a table that lacks the routes with these matches.
func (t *Table) Without(matches ...Match) *Table {
	next := t.With()
	for _, match := range matches {
		delete(next.targets, match.Normalized())
	}
	return next
}

// Len counts the routes.
func (t *Table) Len() int { return len(t.targets) }

// Equal says whether both have the same routes.
func (t *Table) Equal(other *Table) bool { return maps.Equal(t.targets, other.targets) }

// Routes lists the routes, in the order of [Match.Compare].
func (t *Table) Routes() []Route {
	routes := make([]Route, 0, len(t.targets))
	for _, match := range slices.SortedFunc(maps.Keys(t.targets), Match.Compare) {
		routes = append(routes, Route{match, t.targets[match]})
	}
	return routes
}

// Find returns the route that has exactly this match.
func (t *Table) Find(match Match) (Route, bool) {
	match = match.Normalized()
	target, found := t.targets[match]
	return Route{match, target}, found
}

// Resolve names the scope that holds an address's config, as a file named by the dataId. With no route, the
// namespace is the env and the group is the app. The scope need not exist, and its name need not be valid.
func (t *Table) Resolve(a Address) wire.Scope {
	app := cmp.Or(a.Group, DefaultGroup)
	if route, found := t.AppRoute(a); found {
		app = route.Target
	}
	return wire.Scope{App: app, Version: wire.DefaultVersion, Env: t.Env(a.Namespace)}
}

// Fold gives all spellings of a scope's name one, since clients find a scope in any letter case.
func Fold(name wire.Scope) wire.Scope {
	return wire.Scope{App: strings.ToLower(name.App), Version: name.Version, Env: strings.ToLower(name.Env)}
}

// Env names a namespace's env.
func (t *Table) Env(namespace string) string {
	route, _ := t.Find(Match{Namespace: namespace})
	return cmp.Or(route.Target, route.Namespace)
}

// AppRoute finds the route that decides an address's app. The whole dataId comes first, then the longest prefix, and
// then the group. Among routes that say as much of the dataId, one that names the namespace comes first.
func (t *Table) AppRoute(a Address) (Route, bool) {
	a = a.Normalized()
	if route, found := t.inNamespace(a, a.DataID); found {
		return route, true
	}
	for _, length := range t.prefixLengths {
		if length > len(a.DataID) {
			continue
		}
		if route, found := t.inNamespace(a, a.DataID[:length]+wildcard); found {
			return route, true
		}
	}
	return t.inNamespace(a, "")
}

func (t *Table) inNamespace(a Address, dataID string) (Route, bool) {
	for _, namespace := range [...]string{a.Namespace, ""} {
		match := Match{namespace, a.Group, dataID}
		if target, found := t.targets[match]; found {
			return Route{match, target}, true
		}
	}
	return Route{}, false
}
