// Package routing holds the use cases of the routes for Nacos's clients.
package routing

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/feed"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Router reads and changes routes. Only admins change them, since a route decides what an app's clients get.
type Router struct {
	Store     *store.Store
	Feed      *feed.Feed
	Fleet     *fleet.Fleet
	Directory *access.Directory
	// Anonymous is what this replica lets a client without a token do.
	Anonymous *access.Principal
}

// rerouting is a change of routes, worked out against those that are stored.
type rerouting struct {
	after *nacosroute.Table
	// changed are the routes that come or go.
	changed []nacosroute.Route
	records []store.AuditRecord
	save    func(*store.Tx) error
}

// Add stores routes, all or none.
func (r *Router) Add(
	ctx context.Context, caller *access.Principal, request adminapi.NacosRouteAddition,
) (adminapi.Rerouting, error) {
	if err := caller.CheckAdmin(); err != nil {
		return adminapi.Rerouting{}, err
	}
	routes, err := distinctRoutes(request.Routes)
	if err != nil {
		return adminapi.Rerouting{}, err
	}
	return r.change(ctx, request.ReroutingTerms, func(before *nacosroute.Table) (change rerouting, err error) {
		for _, route := range routes {
			old, exists := before.Find(route.Match)
			record := caller.Did("route.add", reachOf(route).String(), "%s leads to %s", route.Match, route.Target)
			switch {
			case exists && old == route:
				continue
			case exists && !request.Replace:
				return change, problem.Refuse(problem.Conflict,
					"there is a route for %s already, which leads to %s: replace or remove it", old.Match, old.Target)
			case exists:
				record.Detail += ", and no longer to " + old.Target
			}
			change.changed, change.records = append(change.changed, route), append(change.records, record)
		}
		change.after = before.With(change.changed...)
		if change.after.Len() > nacosroute.MaxRoutes {
			return change, problem.Refuse(problem.TooLarge,
				"there can be at most %d routes: one for a prefix or a group can stand for many", nacosroute.MaxRoutes)
		}
		change.save = func(tx *store.Tx) error { return tx.SaveNacosRoutes(caller.Actor(), change.changed...) }
		return change, nil
	})
}

// distinctRoutes checks and normalizes the routes of one request.
func distinctRoutes(given []adminapi.NacosRoute) (routes []nacosroute.Route, err error) {
	targets := map[nacosroute.Match]string{}
	for _, described := range given {
		route := described.Route()
		if fitting := adminapi.NacosRouteOf(route); route.Target == "" ||
			fitting.Env != described.Env || fitting.App != described.App {
			return nil, problem.Refuse(problem.Invalid,
				"a route sends a namespace to an env, or a group or a dataId to an app")
		}
		if err := route.Check(); err != nil {
			return nil, problem.Refuse(problem.Invalid, "%v", err)
		}
		switch target, seen := targets[route.Match]; {
		case !seen:
			targets[route.Match], routes = route.Target, append(routes, route)
		case target != route.Target:
			return nil, problem.Refuse(problem.Conflict,
				"two routes are for %s: one leads to %s, and one to %s", route.Match, target, route.Target)
		}
	}
	return routes, nil
}

// Remove deletes routes, all or none.
func (r *Router) Remove(
	ctx context.Context, caller *access.Principal, request adminapi.NacosRouteRemoval,
) (adminapi.Rerouting, error) {
	if err := caller.CheckAdmin(); err != nil {
		return adminapi.Rerouting{}, err
	}
	return r.change(ctx, request.ReroutingTerms, func(before *nacosroute.Table) (change rerouting, err error) {
		var matches []nacosroute.Match
		seen := map[nacosroute.Match]bool{}
		for _, given := range request.Routes {
			route, exists := before.Find(given.Match())
			if !exists {
				return change, problem.Refuse(problem.NotFound, "there is no route for exactly %.520s", route.Match)
			}
			if seen[route.Match] {
				continue
			}
			seen[route.Match] = true
			matches, change.changed = append(matches, route.Match), append(change.changed, route)
			change.records = append(change.records,
				caller.Did("route.remove", reachOf(route).String(), "%s led to %s", route.Match, route.Target))
		}
		change.after = before.Without(matches...)
		change.save = func(tx *store.Tx) error { return tx.DeleteNacosRoutes(matches...) }
		return change, nil
	})
}

// change judges under the lock, so that no publish can take away a file that the judgement relies on.
func (r *Router) change(
	ctx context.Context, terms adminapi.ReroutingTerms, plan func(*nacosroute.Table) (rerouting, error),
) (outcome adminapi.Rerouting, err error) {
	r.Fleet.TryFlush(ctx)
	if terms.DryRun {
		err = r.Store.Read(ctx, func(q store.Queries) (err error) {
			_, outcome, err = r.judge(q, plan)
			return err
		})
		return outcome, err
	}
	err = r.Store.Write(ctx, func(tx *store.Tx) (err error) {
		var change rerouting
		change, outcome, err = r.judge(tx.Queries, plan)
		if err != nil || len(change.changed) == 0 {
			return err
		}
		if err := refuseLosses(outcome); err != nil && !terms.Force {
			return err
		}
		change.records[0].Detail += describeForced(outcome)
		if err := change.save(tx); err != nil {
			return err
		}
		return tx.Record(change.records...)
	})
	if err == nil {
		_ = r.Feed.Refresh(ctx) // the change is made, and the next look that works will bring it
	}
	return outcome, err
}

func (r *Router) judge(
	q store.Queries, plan func(*nacosroute.Table) (rerouting, error),
) (change rerouting, outcome adminapi.Rerouting, err error) {
	before, err := q.NacosTable()
	if err != nil {
		return change, outcome, err
	}
	if change, err = plan(before); err != nil {
		return change, outcome, err
	}
	outcome, err = r.findLosses(q, before, change)
	for _, route := range change.changed {
		outcome.Changed = append(outcome.Changed, adminapi.NacosRouteOf(route))
	}
	return change, outcome, err
}

// reachOf is the scopes that a route can lead to.
func reachOf(route nacosroute.Route) access.Pattern {
	if route.IsNamespace() {
		return access.Pattern{App: "*", Version: "*", Env: route.Target}
	}
	return access.Pattern{App: route.Target, Version: "*", Env: "*"}
}
