package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// scopes makes the imports of one env's scopes, with those that configs have left at the end.
func (p nacosPlanner) scopes(placements []placement, shared bool) (scopes []NacosScope) {
	arriving, left := map[wire.Scope][]placement{}, map[wire.Scope][]nacosroute.Address{}
	for _, placed := range placements {
		to, home := nacosroute.Fold(placed.to), nacosroute.Fold(placed.home)
		arriving[to] = append(arriving[to], placed)
		if home != to {
			left[home] = append(left[home], placed.address)
		}
	}
	for key := range left {
		if _, exists := p.existing[key]; exists && !shared && arriving[key] == nil {
			arriving[key] = nil
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(arriving), compareScopes) {
		name, exists := p.existing[key]
		if !exists {
			name = arriving[key][0].to
		}
		scope, entry, err := p.scope(name, arriving[key])
		if err != nil {
			p.Note(Failed, name.String(), entry, "%v", err)
			continue
		}
		scope.Request.Prune, scope.Exists, scope.Left = p.Prune && !shared, exists, left[key]
		scope.Shared = shared || !p.Prune && len(scope.Left) > 0 && p.servesOtherGroup(name.App, scope.Left[0].Group)
		scopes = append(scopes, scope)
	}
	slices.SortStableFunc(scopes, func(a, b NacosScope) int { return min(len(a.Left), 1) - min(len(b.Left), 1) })
	return scopes
}

// servesOtherGroup says whether configs that a zip need not have may lead to a group's app.
func (p nacosPlanner) servesOtherGroup(app, group string) bool {
	return slices.ContainsFunc(p.Routes.Routes(), func(route nacosroute.Route) bool {
		return !route.IsNamespace() && route.Group != group && strings.EqualFold(route.Target, app)
	})
}

// scope says which entry is at fault, if one is.
func (p nacosPlanner) scope(name wire.Scope, placements []placement) (scope NacosScope, entry string, err error) {
	if err := p.checkApp(name, placements); err != nil {
		return scope, "", err
	}
	scope.Scope = Scope{name, adminapi.ImportRequest{Source: "nacos", Entries: []adminapi.Change{}}}
	byFile := map[string]placement{}
	for _, placed := range placements {
		entry := placed.ref().String()
		if err := cmp.Or(placed.address.Check(), placed.ref().Check()); err != nil {
			return scope, entry, fmt.Errorf("%w; a scope is imported whole or not at all", err)
		}
		scope.Addresses = append(scope.Addresses, placed.address)
		if nacosroute.Fold(placed.to) != nacosroute.Fold(placed.routed) {
			exact := nacosroute.Route{Match: nacosroute.Match(placed.address), Target: name.App}
			scope.Routes = append(scope.Routes, exact)
		}
		if first, twice := byFile[placed.DataID]; twice {
			if !bytes.Equal(first.Content, placed.Content) {
				return scope, entry, fmt.Errorf("%s and %s differ, and both lead to this file: give one a route to "+
					"another app or env", first.address, placed.address)
			}
			continue
		}
		byFile[placed.DataID] = placed
		change, why := placed.change()
		if scope.Request.Entries = append(scope.Request.Entries, change); why != "" {
			p.Note(Warning, name.String(), entry, "%s", why)
		}
	}
	return scope, "", nil
}

// checkApp refuses an app that has its name from a group which cannot give it one, or from two groups.
func (p nacosPlanner) checkApp(name wire.Scope, placements []placement) error {
	const advice = "first run: rollcall nacos route add --group %s --app APP"
	namesake := ""
	for _, placed := range placements {
		if _, isRouted := p.Routes.AppRoute(placed.address); isRouted || placed.to != placed.routed {
			continue
		}
		if namesake != "" && namesake != placed.Group {
			return fmt.Errorf("the groups %s and %s differ only in letter case, so they would be one app: "+advice,
				namesake, placed.Group, placed.Group)
		}
		namesake = placed.Group
	}
	err := p.taken.take(name)
	if err != nil && namesake != "" {
		return fmt.Errorf("the group cannot name an app, as %w: "+advice, err, namesake)
	}
	return err
}

// emptied lists the scopes that routes lead to, and whose configs Nacos has all deleted.
func (p nacosPlanner) emptied(namespaces []namedNamespace, placements []placement) (scopes []NacosScope) {
	seen := map[wire.Scope]bool{}
	for _, placed := range placements {
		seen[nacosroute.Fold(placed.to)], seen[nacosroute.Fold(placed.home)] = true, true
	}
	for _, route := range p.Routes.Routes() {
		key := nacosroute.Fold(wire.Scope{App: route.Target, Version: wire.DefaultVersion, Env: namespaces[0].env})
		name, exists := p.existing[key]
		applies := route.Namespace == "" ||
			slices.ContainsFunc(namespaces, func(n namedNamespace) bool { return n.ID == route.Namespace })
		if !route.IsNamespace() && applies && exists && !seen[key] {
			request := adminapi.ImportRequest{Source: "nacos", Entries: []adminapi.Change{}, Prune: true}
			seen[key], scopes = true, append(scopes, NacosScope{Scope: Scope{name, request}, Exists: true})
		}
	}
	return scopes
}
