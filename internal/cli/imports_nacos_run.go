package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/importer"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// routeSpread is how long other replicas get to learn of a route before its old place is pruned. They look four
// times a second.
const routeSpread = time.Second

// nacosImport takes scopes and routes in, in an order that never makes a served config missing.
type nacosImport struct {
	importRun
	// force makes routes that shut a token out, but none that make a config missing.
	force bool
	// table is the routes as they stand, or in a dry run would.
	table *nacosroute.Table
	// routed is when the last route was made.
	routed time.Time
	// arrived has the addresses whose scope is in, or in a dry run would be.
	arrived    map[string]bool
	rollingOut map[wire.Scope]bool
}

func (n *nacosImport) all(envs []importer.NacosEnv) error {
	n.routes, n.arrived = []adminapi.NacosRoute{}, map[string]bool{}
	for _, env := range envs {
		n.total += len(env.Scopes)
	}
	for _, env := range envs {
		n.env(env)
	}
	return n.finish()
}

// env adds each scope's routes right after it. But a namespace can lead to its env only once all the scopes are
// there, and the routes within it then come at the same moment.
func (n *nacosImport) env(env importer.NacosEnv) {
	pending, someIn := env.Routes, false
	for _, scope := range env.Scopes {
		outcome, isIn := n.scope(scope)
		someIn = someIn || isIn
		switch {
		case !isIn:
		case len(env.Routes) > 0:
			pending = append(pending, scope.Routes...)
		default:
			n.route(scope.Name.String(), scope.Routes, outcome.NeedsReview)
		}
	}
	if len(env.Routes) > 0 && someIn {
		n.route("namespace "+env.Routes[0].Namespace, pending, false)
	}
}

// scope says whether the scope is in, or waits for its review.
func (n *nacosImport) scope(scope importer.NacosScope) (outcome adminapi.ImportOutcome, isIn bool) {
	stillLeadsHere := func(address nacosroute.Address) bool {
		return !n.arrived[address.String()] || strings.EqualFold(n.table.Resolve(address).String(), scope.Name.String())
	}
	staying := map[string]bool{}
	for _, address := range scope.Left {
		if stillLeadsHere(address) {
			staying[address.DataID], scope.Request.Prune = true, false
		}
	}
	for _, address := range scope.Left {
		if scope.Exists && !scope.Shared && !staying[address.DataID] {
			scope.Request.Moved = append(scope.Request.Moved, address.DataID)
		}
	}
	if len(scope.Request.Moved) > 0 {
		select {
		case <-time.After(time.Until(n.routed.Add(routeSpread))):
		case <-n.c.ctx.Done():
		}
	}
	if len(scope.Request.Entries) == 0 {
		n.prune(scope.Scope)
		return outcome, false
	}
	outcome, isIn = n.send(scope.Scope)
	for _, address := range scope.Addresses {
		n.arrived[address.String()] = isIn && !outcome.NeedsReview
	}
	return outcome, isIn
}

// prune is for a scope of which Nacos has nothing. It is in the report only if that changes it.
func (n *nacosImport) prune(scope importer.Scope) {
	if !scope.Request.Prune && len(scope.Request.Moved) == 0 || n.stopped != nil {
		return
	}
	switch outcome, err := n.try(scope); {
	case err != nil:
		n.reading.Note(importer.Skipped, scope.Name.String(), "", "deleting what has left it: %v", err)
	case len(outcome.Changed) > 0 || outcome.Review != 0:
		n.done = append(n.done, importedAs(scope, outcome))
	}
}

// route makes routes, all or none. inReview says that their scope waits for a review.
func (n *nacosImport) route(place string, routes []nacosroute.Route, inReview bool) {
	if len(routes) == 0 || n.stopped != nil {
		return
	}
	request := adminapi.NacosRouteAddition{ReroutingTerms: adminapi.ReroutingTerms{DryRun: n.dryRun}}
	for _, route := range routes {
		request.Routes = append(request.Routes, adminapi.NacosRouteOf(route))
	}
	outcome, err := call(n.c, adminapi.AddNacosRoutes, withBody(request))
	if refusalCode(err) == shutsOut && n.force {
		request.Force = true
		outcome, err = call(n.c, adminapi.AddNacosRoutes, withBody(request))
	}
	// A dry run has stored no scope, so the server takes for missing what the import would have brought.
	missing := slices.DeleteFunc(outcome.Missing, func(address string) bool { return n.arrived[address] })
	loses := len(missing) > 0 || refusalCode(err) == losesConfigs
	if len(missing) > 0 {
		err = fmt.Errorf("configs that are served now would be missing: %s", sample(missing, len(missing), 10))
	}
	if err == nil && len(outcome.ShutOut) > 0 && !n.force {
		n.reading.Note(importer.Failed, place, "", "its routes would be refused, as %s: move those clients to a token "+
			"that may, or give --force if they do not use these configs", describeShutOut(outcome.ShutOut[0]))
		return
	}
	refusal, _ := errors.AsType[*adminapi.Problem](err)
	switch {
	case err == nil:
		n.table, n.routes = n.table.With(routes...), append(n.routes, request.Routes...)
		if !n.dryRun {
			n.routed = time.Now()
		}
	case loses && inReview:
		n.reading.Note(importer.Skipped, place, "", "its routes: clients stay at the old place until its change "+
			"request is published, and the import is run again")
	case loses:
		n.reading.Note(importer.Failed, place, "", "its routes: %v. Run the import again once they are there, or "+
			"give --force to: %s", strings.TrimSuffix(err.Error(), ", or force it"), routeCommand(routes[0]))
	case refusalCode(err) == shutsOut:
		n.reading.Note(importer.Failed, place, "", "its routes: %v with --force", err)
	case refusal != nil && refusal.Code == adminapi.Forbidden:
		n.reading.Note(importer.Failed, place, "", "clients need %s to find it, which only an admin may make: "+
			"one must run this import again%s", count(len(routes), "route"),
			when(len(routes) == 1, ", or run: %s", routeCommand(routes[0])))
	default:
		n.reading.Note(importer.Failed, place, "", "its routes: %v", err)
		n.stopAt(err)
	}
}

func routeCommand(route nacosroute.Route) string {
	start := "rollcall nacos route add --namespace " + route.Namespace
	if route.IsNamespace() {
		return start + " --env " + route.Target
	}
	return fmt.Sprintf("%s --group %s --data-id %s --app %s", start, route.Group, route.DataID, route.Target)
}
