package web_test

import (
	"net/http"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestNacosClientsFollowTheirOverrides(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	a, b := start(t, withNacos(t, settings)), start(t, withNacos(t, settings))
	const scope, name = "shop/prod", "prod/shop/app.properties"
	const plain, inEast = "host=db\npool=1\n", "host=east-db\npool=1\n"
	a.publish(scope, file("app.properties", "host=${rollcall:host}\npool=1\n"), item("host", "db"))
	config, extra := inNacos(name), inNacos("prod/shop/extra.txt")
	east, west := b.nacosDial("10.0.0.1").setUp("app_zone", "east"), b.nacosDial("10.0.0.2").setUp("app_zone", "west")
	east.listen(config.holding(plain), extra)
	west.listen(config.holding(plain), extra)
	polling := []string{"X-Forwarded-For", "10.1.0.3"}
	poll := b.nacosPoll(t.Context(), []nacosConfig{config.holding(plain)}, polling...)
	a.awaitAllFetched(scope, 3)

	a.publish(scope, onlyFor("zone=east", item("host", "east-db")))
	a.awaitStates(scope, "10.0.0.1/zone=east pending r1", "10.0.0.2/zone=west fetched r2", "10.1.0.3 fetched r2")
	equal(t, "by label, through an item", east.follow(config.holding(plain)), inEast)
	a.publish(scope, onlyFor("zone=east", file("extra.txt", "1")))
	equal(t, "a file that only an override has", east.follow(extra), "1")
	equal(t, "that file for another", west.query("prod/shop/extra.txt").ErrorCode, 300)
	equal(t, "an override by its name", west.query("prod/shop/extra.txt@{zone=east}").ErrorCode, 300)
	a.awaitAllFetched(scope, 3)
	equal(t, "news to the poll", len(poll), 0)

	held := plain
	pollGets := func(change adminapi.Change, want string) {
		t.Helper()
		a.publish(scope, change)
		equal(t, "the poll", next(t, poll).body, "app.properties|shop|prod;")
		held = a.nacosGet(name, polling...).body
		equal(t, "the poller's content", held, want)
		poll = b.nacosPoll(t.Context(), []nacosConfig{config.holding(held)}, polling...)
		a.awaitAllFetched(scope, 3)
	}
	pollGets(onlyFor("addr:10.1.0.0/16", setKey("app.properties", "pool", "2")), "host=db\npool=2\n")
	pollGets(onlyFor("id:10.1.0.3", setKey("app.properties", "pool", "3")), "host=db\npool=3\n")
	pollGets(onlyFor("id:10.1.0.3", setKey("app.properties", "pool", "4")), "host=db\npool=4\n")
	pollGets(onlyFor("id:10.1.0.3", deletion("app.properties")), "host=db\npool=2\n")
	equal(t, "the roll call", a.overridesByClient(scope),
		[]string{"10.0.0.1/zone=east [zone=east]", "10.0.0.2/zone=west []", "10.1.0.3 [addr:10.1.0.0/16] labels"})

	const staged = "host=east-db\npool=9\n"
	a.publishTo(scope, "zone=east", setKey("app.properties", "pool", "9"))
	equal(t, "in a rollout of another key", east.follow(config.holding(inEast)), staged)
	a.awaitStates(scope, "10.0.0.1/zone=east fetched r8", "10.0.0.2/zone=west fetched r7", "10.1.0.3 fetched r7")
	a.endRollout(scope, "abort")
	a.awaitStates(scope, "10.0.0.1/zone=east pending r8", "10.0.0.2/zone=west fetched r7", "10.1.0.3 fetched r7")
	equal(t, "after its abort", east.follow(config.holding(staged)), inEast)

	a.publish(scope, onlyFor("zone=east", deletion("extra.txt")))
	equal(t, "a dropped file", east.follow(extra.holding("1")), "")
	a.awaitAllFetched(scope, 3)
	equal(t, "news to the others", len(west.pushes)+len(poll), 0)

	fresh := start(t, withNacos(t, settings))
	moved := fresh.nacosDial("10.0.0.1").setUp("app_zone", "east")
	equal(t, "news on a new replica", moved.listen(config.holding(inEast)), "")
	equal(t, "a get there", fresh.nacosGet(name, polling...).body, held)
}

func TestANacosRouteNeedsTheFileForAllWhoGetItNow(t *testing.T) {
	t.Parallel()
	r := start(t, withNacos(t, embedded(t)))
	const near, wide = "addr:127.0.0.1", "addr:127.0.0.0/8"
	r.publish("G/prod", file("all.txt", "1"), onlyFor(near, file("some.txt", "1")))
	r.publish("shop/prod", onlyFor(near, file("all.txt", "2")), onlyFor("zone=east", file("some.txt", "2")))
	route := toApp("", "G", "", "shop")
	refusal := refused(r, adminapi.AddNacosRoutes, routeAddition(route), adminapi.Conflict, "G/all.txt", "G/some.txt")
	lacks(t, refusal.Detail, "@{")

	r.publish("shop/prod", file("all.txt", "3"), onlyFor("zone=east", deletion("some.txt")),
		onlyFor(wide, file("some.txt", "3")))
	r.addRoutes(route)
	equal(t, "where it leads", r.leadsTo("prod", "G", "some.txt"), "shop/default/prod served")
	answer := r.nacosGet("prod/G/some.txt")
	equal(t, "the get", []any{answer.status, answer.body}, []any{http.StatusOK, "3"})
}
