package api

import "github.com/rollcall-config/rollcall/internal/adminapi"

func (a *API) registerNacosRoutes() {
	handle(a, adminapi.ListNacosRoutes, func(c call, _ adminapi.None) (adminapi.NacosRouteList, error) {
		return a.Router.List(c, c.caller)
	})
	handle(a, adminapi.AddNacosRoutes,
		func(c call, in adminapi.WithBody[adminapi.NacosRouteAddition]) (adminapi.Rerouting, error) {
			return a.Router.Add(c, c.caller, in.Body)
		})
	handle(a, adminapi.RemoveNacosRoutes,
		func(c call, in adminapi.WithBody[adminapi.NacosRouteRemoval]) (adminapi.Rerouting, error) {
			return a.Router.Remove(c, c.caller, in.Body)
		})
	handle(a, adminapi.ResolveNacosAddress,
		func(c call, in adminapi.NacosAddressQuery) (adminapi.NacosDestination, error) {
			return a.Router.Resolve(c, c.caller, in)
		})
}
