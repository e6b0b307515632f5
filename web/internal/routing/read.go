package routing

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// List lists the routes that lead to, or away from, scopes that the caller may read.
func (r *Router) List(ctx context.Context, caller *access.Principal) (list adminapi.NacosRouteList, err error) {
	var rows []store.NacosRoute
	var scopes []store.Scope
	err = r.Store.Read(ctx, func(q store.Queries) (err error) {
		if rows, err = q.NacosRoutes(); err != nil || len(rows) == 0 {
			return err
		}
		scopes, err = q.Scopes("")
		return err
	})
	if err != nil {
		return list, err
	}
	routes := make([]nacosroute.Route, len(rows))
	for i, row := range rows {
		routes[i] = row.Route()
	}
	table, inUse := nacosroute.NewTable(routes...), placesOf(scopes, caller)
	for i, route := range routes {
		if caller.CanWithin(access.View, reachOf(route)) || caller.CanWithin(access.View, reachWithout(route)) {
			list.Routes = append(list.Routes, adminapi.StoredNacosRoute{
				NacosRoute: adminapi.NacosRouteOf(route), CreatedBy: rows[i].Author, CreatedAt: rows[i].Created.Time(),
				NoScope: !inUse[placeOf(table, route)],
			})
		}
	}
	return list, nil
}

// reachWithout is the scopes that a route's addresses would lead to by their names alone.
func reachWithout(route nacosroute.Route) access.Pattern {
	route.Target = route.Group
	if route.IsNamespace() {
		route.Target = route.Namespace
	}
	return reachOf(route)
}

// placesOf holds the folded name of each scope that a route can lead to, and its app and its env alone.
func placesOf(scopes []store.Scope, caller *access.Principal) map[wire.Scope]bool {
	places := map[wire.Scope]bool{}
	for _, scope := range scopes {
		if scope.Archived || scope.Version != wire.DefaultVersion || !caller.Can(access.View, scope.Name()) {
			continue
		}
		name := nacosroute.Fold(scope.Name())
		places[wire.Scope{App: name.App}] = true
		places[wire.Scope{Env: name.Env}] = true
		places[wire.Scope{App: name.App, Env: name.Env}] = true
	}
	return places
}

// placeOf is as much of a scope's name as a route settles, as in placesOf.
func placeOf(table *nacosroute.Table, route nacosroute.Route) wire.Scope {
	var place wire.Scope
	if route.Namespace != "" {
		place.Env = table.Env(route.Namespace)
	}
	if !route.IsNamespace() {
		place.App = route.Target
	}
	return nacosroute.Fold(place)
}

// Resolve says where an address leads, to a caller who may read that scope.
func (r *Router) Resolve(
	ctx context.Context, caller *access.Principal, query adminapi.NacosAddressQuery,
) (destination adminapi.NacosDestination, err error) {
	address := nacosroute.Address(query)
	if err := address.Check(); err != nil {
		return destination, problem.Refuse(problem.Invalid, "%v", err)
	}
	var table *nacosroute.Table
	var places shelf
	err = r.Store.Read(ctx, func(q store.Queries) (err error) {
		if table, err = q.NacosTable(); err != nil {
			return err
		}
		places, err = readShelf(q, []wire.Scope{table.Resolve(address)})
		return err
	})
	if err != nil {
		return destination, err
	}
	name := table.Resolve(address)
	place, exists := places[nacosroute.Fold(name)]
	if exists {
		name = place.name
	}
	if !caller.Can(access.View, name) {
		return destination, problem.Refuse(problem.Forbidden, "%s leads to a scope that you may not read", address)
	}
	destination = adminapi.NacosDestination{Scope: name.String(), File: address.DataID}
	switch {
	case !exists:
		destination.State = "noScope"
	case place.stable[address.DataID] != nil:
		destination.State = "served"
	case place.candidate[address.DataID] != nil:
		destination.State = "rollingOut"
	default:
		destination.State = "noFile"
	}
	if route, found := table.Find(nacosroute.Match{Namespace: address.Namespace}); found {
		destination.Routes = append(destination.Routes, adminapi.NacosRouteOf(route))
	}
	if route, found := table.AppRoute(address); found {
		destination.Routes = append(destination.Routes, adminapi.NacosRouteOf(route))
	}
	return destination, nil
}
