package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

func toEnv(namespace, env string) adminapi.NacosRoute {
	return adminapi.NacosRoute{NacosMatch: adminapi.NacosMatch{Namespace: namespace}, Env: env}
}

func toApp(namespace, group, dataID, app string) adminapi.NacosRoute {
	match := adminapi.NacosMatch{Namespace: namespace, Group: group, DataID: dataID}
	return adminapi.NacosRoute{NacosMatch: match, App: app}
}

func routeAddition(routes ...adminapi.NacosRoute) adminapi.WithBody[adminapi.NacosRouteAddition] {
	return with(adminapi.NacosRouteAddition{Routes: routes})
}

func routeRemoval(route adminapi.NacosRoute) adminapi.WithBody[adminapi.NacosRouteRemoval] {
	return with(adminapi.NacosRouteRemoval{Routes: []adminapi.NacosMatch{route.NacosMatch}})
}

func (r *replica) addRoutes(routes ...adminapi.NacosRoute) adminapi.Rerouting {
	r.t.Helper()
	return call(r, adminapi.AddNacosRoutes, routeAddition(routes...))
}

// storedRoutes reads "MATCH TARGET" for each, and then "?" if it leads to no scope.
func (r *replica) storedRoutes() (lines []string) {
	for _, stored := range call(r, adminapi.ListNacosRoutes, adminapi.None{}).Routes {
		line := stored.Match().String() + " " + stored.Route().Target
		if stored.NoScope {
			line += "?"
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *replica) auditText() string {
	return asJSON(call(r, adminapi.ListAudit, adminapi.AuditQuery{}))
}

func (r *replica) leadsTo(namespace, group, dataID string) string {
	r.t.Helper()
	query := adminapi.NacosAddressQuery{Namespace: namespace, Group: group, DataID: dataID}
	destination := call(r, adminapi.ResolveNacosAddress, query)
	return destination.Scope + " " + destination.State
}

func TestOneAddressHasOneNacosRoute(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.addRoutes(toEnv("", "dev"), toApp("", "G", "", "shop"), toApp("*", "G", "*", "shop"))
		equal(t, "a repetition", r.addRoutes(toEnv("public", "dev")).Changed, []adminapi.NacosRoute{})
		add := func(code adminapi.Code, words string, routes ...adminapi.NacosRoute) {
			t.Helper()
			refused(r, adminapi.AddNacosRoutes, routeAddition(routes...), code, words)
		}
		add(adminapi.Conflict, "leads to dev", toEnv("new", "new"), toEnv("public", "prod"))
		add(adminapi.Conflict, "two routes", toApp("", "", "a", "x"), toApp("", "DEFAULT_GROUP", "a", "y"))
		add(adminapi.Invalid, "a route sends", toApp("7f3a", "", "", "shop"))
		add(adminapi.Invalid, "a route sends",
			adminapi.NacosRoute{NacosMatch: adminapi.NacosMatch{Group: "G"}, Env: "x"})
		add(adminapi.Invalid, "dataId", toApp("", "G", "a\x00", "shop"))
		add(adminapi.Invalid, "1 to 64", toEnv("7f3a", "生产"))
		refused(r, adminapi.RemoveNacosRoutes, routeRemoval(toApp("public", "G", "", "")), adminapi.NotFound)

		replacing := routeAddition(toEnv("public", "prod"), toApp("", "g", "", "cart"))
		replacing.Body.Replace = true
		call(r, adminapi.AddNacosRoutes, replacing)
		equal(t, "the routes", r.storedRoutes(), []string{"public prod?", "*/G/* shop?", "*/g/* cart?"})
		call(r, adminapi.RemoveNacosRoutes, routeRemoval(toEnv("", "")))
		contains(t, r.auditText(), "public leads to prod, and no longer to dev", "public led to prod", "cart/*/*")
	})
}

func TestNoNacosRouteMakesAServedConfigMissingUnlessForced(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish("DEFAULT_GROUP/prod", file("shop.yaml", "a: 1"), file("pay.yaml", "a: 1"), file("no/address", "x"))
		r.publish("DEFAULT_GROUP/public", file("shop.yaml", "a: 2"))
		namespace, prefix := toEnv("7f3a", "PROD"), toApp("", "", "shop*", "shop")
		r.addRoutes(namespace)
		missing := func(route adminapi.NacosRoute) string {
			trial := routeAddition(route)
			trial.Body.DryRun = true
			return strings.Join(call(r, adminapi.AddNacosRoutes, trial).Missing, " ")
		}
		equal(t, "by a namespace", missing(toEnv("", "dev")), "public/DEFAULT_GROUP/shop.yaml")
		equal(t, "by a group", missing(toApp("7f3a", "DEFAULT_GROUP", "", "x")),
			"7f3a/DEFAULT_GROUP/pay.yaml 7f3a/DEFAULT_GROUP/shop.yaml")
		equal(t, "by a prefix", missing(prefix),
			"7f3a/DEFAULT_GROUP/shop.yaml prod/DEFAULT_GROUP/shop.yaml public/DEFAULT_GROUP/shop.yaml")

		r.publish("common/all", file("shop.yaml", "a: 1"))
		r.extend("shop/prod", "common/all")
		r.publish("shop/public", item("shop.yaml", "an item is no file"))
		refused(r, adminapi.AddNacosRoutes, routeAddition(prefix), adminapi.Conflict,
			": public/DEFAULT_GROUP/shop.yaml.")
		r.publish("shop/public", file("shop.yaml", "a: 2"))
		r.addRoutes(prefix)
		equal(t, "the address", r.leadsTo("7f3a", "", "shop.yaml"), "shop/default/prod served")
		equal(t, "its profile", r.leadsTo("7f3a", "", "shop-prod.yaml"), "shop/default/prod noFile")

		removal := routeRemoval(namespace)
		refused(r, adminapi.RemoveNacosRoutes, removal, adminapi.Conflict, "7f3a/DEFAULT_GROUP/shop.yaml", "7f3a/shop/")
		removal.Body.Force = true
		equal(t, "what is missing", call(r, adminapi.RemoveNacosRoutes, removal).MissingCount, 3)
		contains(t, r.auditText(), "Forced", "7f3a/DEFAULT_GROUP/pay.yaml")
	})
}

func TestAFileInRolloutIsServedButIsNoNewPlaceYet(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	name := at(shop).Scope()
	name.Version = wire.DefaultVersion
	r.publish(name.String(), item("a", "1"))
	r.answer(name.String(), "h1", wire.Applied)
	request := changes(file("new.yaml", "a: 1"))
	request.Plan = &adminapi.Plan{Stages: []string{"1"}, Manual: true}
	call(r, adminapi.Publish, to(name.String(), request))
	r.publish("G/prod", file("new.yaml", "a: 1"))
	equal(t, "the address", r.leadsTo("prod", "shop", "new.yaml"), "shop/default/prod rollingOut")
	refused(r, adminapi.AddNacosRoutes, routeAddition(toApp("", "G", "", "shop")), adminapi.Conflict, "prod/G/new.yaml")
	refused(r, adminapi.AddNacosRoutes, routeAddition(toApp("", "shop", "", "x")), adminapi.Conflict, "shop/new.yaml")
}

func TestNacosRoutesOutlastTheirScopeAndShowOnlyToItsReaders(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.publish("shop/prod", file("shop.yaml", "a: 1"))
	r.publish("pay/prod", file("pay.yaml", "a: 1"))
	r.addRoutes(toEnv("7f3a", "prod"), toApp("7f3a", "", "shop.yaml", "shop"), toApp("7f3a", "", "pay.yaml", "pay"))
	amy := r.newUser("amy", "owner shop/*/*")
	equal(t, "what she sees", amy.storedRoutes(), []string{"7f3a prod", "7f3a/DEFAULT_GROUP/shop.yaml shop"})
	query := adminapi.NacosAddressQuery{Namespace: "7f3a", DataID: "pay.yaml"}
	lacks(t, refused(amy, adminapi.ResolveNacosAddress, query, adminapi.Forbidden).Detail, "pay/")

	call(r, adminapi.ArchiveScope, at("shop/prod"))
	equal(t, "once archived", r.leadsTo("7f3a", "", "shop.yaml"), "shop/default/prod noScope")
	purged := call(r, adminapi.PurgeScope, to("shop/prod", adminapi.PurgeRequest{Confirm: "shop/default/prod"}))
	contains(t, asJSON(purged.Stays), "Nacos routes")
	contains(t, strings.Join(r.storedRoutes(), "\n"), "shop.yaml shop?")
}

func TestEveryReplicaFollowsTheNacosRoutes(t *testing.T) {
	t.Parallel()
	first := start(t, web.Settings{Database: postgres(t).Database})
	second := start(t, first.settings)
	changed := second.feed.NacosRoutesChanged()
	first.publish("shop/prod", file("shop.yaml", "a: 1"))
	second.feed.CatchUp(t.Context())
	equal(t, "whether a publish counts as a change of routes", second.feed.NacosRoutesChanged() != changed, false)

	first.publish("pay/prod", file("pay.yaml", "a: 1"))
	first.addRoutes(toApp("", "G", "", "pay"))
	address := nacosroute.Address{Namespace: "prod", Group: "G", DataID: "pay.yaml"}
	equal(t, "the app on the writer, at once", first.feed.NacosRoutes().Resolve(address).App, "pay")
	select {
	case <-changed:
	case <-time.After(10 * time.Second):
		t.Fatal("the other replica has not heard of the route")
	}
	_, known := second.feed.Spell(second.feed.NacosRoutes().Resolve(address))
	equal(t, "whether the other replica knows its scope", known, true)
}

func TestNacosRoutesHaveALimit(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	routes := make([]adminapi.NacosRoute, nacosroute.MaxRoutes)
	for i := range routes {
		routes[i] = toApp("", "", fmt.Sprint(i), "shop")
	}
	r.addRoutes(toEnv("7f3a", "prod"))
	refused(r, adminapi.AddNacosRoutes, routeAddition(routes...), adminapi.TooLarge, "at most 20000")
}
