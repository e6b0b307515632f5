package adminapi

import (
	"cmp"
	"time"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
)

// The operations on the routes for Nacos's clients.
var (
	ListNacosRoutes = op[None, NacosRouteList]("listNacosRoutes", get, "/nacos/routes",
		"List the Nacos routes that touch what the caller may read").openTo(Members)
	AddNacosRoutes = op[WithBody[NacosRouteAddition], Rerouting]("addNacosRoutes", post, "/nacos/routes",
		"Add Nacos routes, all or none")
	RemoveNacosRoutes = op[WithBody[NacosRouteRemoval], Rerouting]("removeNacosRoutes", post, "/nacos/routes/remove",
		"Remove Nacos routes, all or none")
	ResolveNacosAddress = op[NacosAddressQuery, NacosDestination]("resolveNacosAddress", get, "/nacos/resolve",
		"Say where a Nacos address leads").openTo(Members)
)

// MaxMissingListed bounds [Rerouting.Missing] and [Rerouting.ShutOut].
const MaxMissingListed = 1000

// NacosMatch is the addresses that a route is for: a namespace or, with a group or a dataId, configs.
type NacosMatch struct {
	Namespace string `json:"namespace,omitempty" doc:"The id. Left out, it is public in a route to an env, and every namespace in a route to an app."`
	Group     string `json:"group,omitempty" doc:"Left out beside a dataId, it is DEFAULT_GROUP."`
	DataID    string `json:"dataId,omitempty" doc:"A whole dataId, or the start of one and then *. Left out, the whole group."`
}

// Match is the normalized match.
func (m NacosMatch) Match() nacosroute.Match { return nacosroute.Match(m).Normalized() }

// NacosRoute sends a namespace to an env, or configs to an app.
type NacosRoute struct {
	NacosMatch
	Env string `json:"env,omitempty" doc:"For a namespace alone."`
	App string `json:"app,omitempty" doc:"For a group or a dataId."`
}

// NacosRouteOf describes a normalized route.
func NacosRouteOf(route nacosroute.Route) NacosRoute {
	if route.IsNamespace() {
		return NacosRoute{NacosMatch: NacosMatch(route.Match), Env: route.Target}
	}
	return NacosRoute{NacosMatch: NacosMatch(route.Match), App: route.Target}
}

// Route is the normalized route.
func (r NacosRoute) Route() nacosroute.Route {
	return nacosroute.Route{Match: r.Match(), Target: cmp.Or(r.Env, r.App)}
}

// StoredNacosRoute is a route in a list.
type StoredNacosRoute struct {
	NacosRoute
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	NoScope   bool      `json:"noScope,omitempty" doc:"It leads to no scope that the caller may read and that is not archived."`
}

// NacosRouteList has the routes of namespaces first.
type NacosRouteList struct {
	Routes []StoredNacosRoute `json:"routes"`
}

// ReroutingTerms go with each change of routes.
type ReroutingTerms struct {
	Force  bool `json:"force,omitempty" doc:"Make the change though configs that are served now would be missing, or a token in use would be shut out. Otherwise that is refused with 409."`
	DryRun bool `json:"dryRun,omitempty" doc:"Only say what it would do, and which configs would be missing."`
}

// NacosRouteAddition adds routes. One that is there already changes nothing.
type NacosRouteAddition struct {
	Routes  []NacosRoute `json:"routes" minItems:"1" maxItems:"20000"`
	Replace bool         `json:"replace,omitempty" doc:"Replace a route for the same address. Otherwise that is refused with 409."`
	ReroutingTerms
}

// NacosRouteRemoval removes the routes that have exactly these matches.
type NacosRouteRemoval struct {
	Routes []NacosMatch `json:"routes" minItems:"1" maxItems:"20000"`
	ReroutingTerms
}

// Rerouting is what a change of routes did, or would do.
type Rerouting struct {
	Changed      []NacosRoute `json:"changed" doc:"The routes that are added, replaced or removed."`
	Missing      []string     `json:"missing" doc:"The configs that were served and are then missing, as NAMESPACE/GROUP/DATAID: at most 1000."`
	MissingCount int          `json:"missingCount"`
	ShutOut      []ShutOut    `json:"shutOut" doc:"At most 1000."`
}

// ShutOut is a token whose Nacos clients are listed in a scope, and may not read one that some of its configs move to.
type ShutOut struct {
	Token string `json:"token" doc:"Its name, or (none) for the clients that are let in without one."`
	From  string `json:"from"`
	To    string `json:"to"`
}

// NacosAddressQuery names a config as a Nacos client does.
type NacosAddressQuery struct {
	Namespace string `query:"namespace" doc:"The id. Left out, it is public."`
	Group     string `query:"group" doc:"Left out, it is DEFAULT_GROUP."`
	DataID    string `query:"dataId" required:"true" minLength:"1"`
}

// NacosDestination is where an address leads.
type NacosDestination struct {
	Scope  string       `json:"scope"`
	File   string       `json:"file"`
	State  string       `json:"state" enum:"served,rollingOut,noFile,noScope" doc:"With rollingOut, only the release in rollout has the file. An archived scope counts as none."`
	Routes []NacosRoute `json:"routes" doc:"Those that decide it: none, one or two."`
}
