package web_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestStagesReachNacosClientsByAddressOrLabel(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	a, b := start(t, withNacos(t, settings)), start(t, withNacos(t, settings))
	const scope, name = "shop/prod", "prod/shop/app.txt"
	a.publish(scope, file("app.txt", "1"))
	old := inNacos(name).holding("1")
	canary := a.nacosDial("10.0.0.1").setUp("AppName", "shop", "app_nacos.config.gray.label", "canary", "app_zone", "a")
	neighbour := a.nacosDial("10.0.0.1").setUp("AppName", "shop", "app_bad", "x\x00y", "taskId", "0")
	canary.listen(old)
	neighbour.listen(old)
	// It polls one replica, and gets from the other.
	polling := []string{"X-Forwarded-For", "10.0.0.2"}
	poll := b.nacosPoll(t.Context(), []nacosConfig{old}, polling...)
	const first, second = "10.0.0.1/shop ", "10.0.0.1/shop/label=canary/zone=a "
	a.awaitStates(scope, first+"fetched r1", second+"fetched r1", "10.0.0.2 fetched r1")
	for _, instance := range a.rollCall(scope).Instances {
		if instance.ID+" " == second {
			want := map[string]string{"AppName": "shop", "zone": "a", "label": "canary", "nacos.config.gray.label": "canary"}
			equal(t, "labels", instance.Labels, want)
			equal(t, "the client", instance.Client+" "+instance.ClientVersion, "nacos Nacos-Java-Client:v2.5.1")
		}
	}
	a.publish(scope, item("unrelated", "1"))
	a.awaitStates(scope, first+"fetched r2", second+"fetched r2", "10.0.0.2 fetched r2")

	request := changes(file("app.txt", "2"))
	request.Plan = &adminapi.Plan{Stages: []string{"label=canary", "addr:10.0.0.2"}, BakeSeconds: new(0.0), Manual: true}
	call(a, adminapi.Publish, to(scope, request))
	steerWhenPassed := func(action string) {
		testenv.Eventually(t, "the stage to pass", func() bool {
			return strings.Contains(a.progress(scope).Release.Rollout.Reason, "has passed")
		})
		call(a, adminapi.SteerRollout, to(scope, adminapi.SteerRequest{Action: action}))
	}
	// To be told of a change, or even to have asked for it, is not to hold it.
	a.awaitStates(scope, first+"fetched r2", second+"pending r2", "10.0.0.2 fetched r2")
	equal(t, "the canary's", canary.follow(old), "2")
	equal(t, "its neighbour's", neighbour.query(name).Content, "1")
	steerWhenPassed("resume")
	equal(t, "the poll", next(t, poll).body, "app.txt|shop|prod;")
	equal(t, "the poller's", a.nacosGet(name, polling...).body, "2")
	ctx, hangUp := context.WithCancel(t.Context())
	poll = b.nacosPoll(ctx, []nacosConfig{old.holding("2")}, polling...)
	a.awaitStates(scope, first+"fetched r2", second+"fetched r3", "10.0.0.2 fetched r3")

	steerWhenPassed("abort")
	equal(t, "the canary's after the abort", canary.follow(old.holding("2")), "1")
	equal(t, "the poll after the abort", next(t, poll).body, "app.txt|shop|prod;")
	b.nacosPoll(ctx, []nacosConfig{old}, polling...)
	a.awaitStates(scope, first+"fetched r2", second+"fetched r2", "10.0.0.2 fetched r2")
	equal(t, "pushes to the neighbour", len(neighbour.pushes), 0)

	hangUp()
	canary.hangUp()
	neighbour.tryListen(false, old)
	a.awaitStates(scope, first+"gone r2", second+"gone r2", "10.0.0.2 gone r2")
}

func TestNacosClientsThatLookAlikeHaveFetchedOnceAllHave(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	a, b := start(t, withNacos(t, settings)), start(t, withNacos(t, settings))
	const scope = "shop/prod"
	a.publish(scope, file("a.txt", "1"), file("b.txt", "1"))
	first, second := inNacos("prod/shop/a.txt").holding("1"), inNacos("prod/shop/b.txt").holding("1")
	quick, slow := a.nacosDial("10.0.0.1").setUp(), a.nacosDial("10.0.0.1").setUp()
	quick.listen(first)
	slow.listen(first, second)
	a.publish(scope, file("a.txt", "2"), file("b.txt", "2"))
	slow.listen(first.holding("2"))
	quick.listen(first.holding("2"))
	// Reports are stored in order, so this one's row shows that those before it are in.
	witness := a.nacosDial("10.0.0.2").setUp()
	witness.listen(first.holding("2"))
	a.awaitStates(scope, "10.0.0.1 pending r1", "10.0.0.2 fetched r2")
	slow.listen(second.holding("2"))
	a.awaitStates(scope, "10.0.0.1 fetched r2", "10.0.0.2 fetched r2")

	// A client that moves is on its new replica before the old one has seen it go.
	b.nacosDial("10.0.0.2").setUp().listen(second.holding("2"), inNacos("prod/shop/absent").holding("1"))
	a.awaitStates(scope, "10.0.0.1 fetched r2", "10.0.0.2 pending r0")
	witness.hangUp()
	a.awaitHeld(2)
	quick.hangUp()
	slow.hangUp()
	a.awaitStates(scope, "10.0.0.1 gone r2", "10.0.0.2 pending r0")
}

func TestANacosClientThatNeverListensHoldsNoReleaseUp(t *testing.T) {
	t.Parallel()
	r := start(t, withNacos(t, embedded(t)))
	r.publish("shop/prod", file("app.txt", "1"))
	r.nacosGet("prod/shop/app.txt")
	r.awaitStates("shop/prod", "127.0.0.1 fetched r1")
	r.publish("shop/prod", file("app.txt", "2"))
	equal(t, "the counts", r.rollCall("shop/prod").Counts, adminapi.Counts{Outdated: 1})
}

func TestNacosClientsOfARevokedTokenAreCutOff(t *testing.T) {
	t.Parallel()
	settings := withNacos(t, embedded(t))
	settings.Heartbeat = 500 * time.Millisecond
	r := start(t, settings)
	const scope = "shop/prod"
	r.publish(scope, file("app.txt", "1"))
	client, held := r.newToken("shop", "client", "shop/*/*"), inNacos("prod/shop/app.txt").holding("1")
	link := client.nacosDial("10.0.0.1").setUp()
	link.listen(held)
	poll := client.nacosPoll(t.Context(), []nacosConfig{held})
	r.awaitStates(scope, "10.0.0.1 fetched r1", "127.0.0.1 fetched r1")

	call(r, adminapi.RevokeToken, adminapi.NamePath{Name: "shop"})
	r.publish(scope, file("app.txt", "2"))
	equal(t, "the poll", next(t, poll).status, http.StatusForbidden)
	equal(t, "a query", link.query("prod/shop/app.txt").outcome(), "ConfigQueryResponse 500 403")
	r.awaitStates(scope, "10.0.0.1 cut_off r1", "127.0.0.1 cut_off r1")
	equal(t, "pushes", len(link.pushes), 0)
	link.hangUp()
	r.awaitStates(scope, "10.0.0.1 gone r1", "127.0.0.1 cut_off r1")
}

func TestARouteGivesANacosServiceItsOwnRightsAndRollCall(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	admin, r := start(t, settings), start(t, withNacos(t, settings))
	const namespace, name = "7f3a9c1e-52d4", "7f3a9c1e-52d4/DEFAULT_GROUP/shop.yaml"
	admin.addRoutes(toEnv(namespace, "prod"))
	admin.publish("DEFAULT_GROUP/prod", file("shop.yaml", "n: 1"), file("pay.yaml", "n: 1"))
	held := inNacos(name).holding("n: 1")
	link := r.nacosDial("10.0.0.1").setUp()
	equal(t, "changes", link.listen(held), "")
	poll := r.nacosPoll(t.Context(), []nacosConfig{held})
	r.awaitStates("DEFAULT_GROUP/prod", "10.0.0.1 fetched r1", "127.0.0.1 fetched r1")

	admin.publish("shop/prod", file("shop.yaml", "n: 1"))
	admin.addRoutes(toApp("", "DEFAULT_GROUP", "shop*", "shop"))
	admin.publish("DEFAULT_GROUP/prod", deletion("shop.yaml"))
	equal(t, "a get at once", r.nacosGet(name).body, "n: 1")
	r.awaitStates("shop/prod", "10.0.0.1 fetched r1", "127.0.0.1 fetched r1")
	r.awaitStates("DEFAULT_GROUP/prod", "10.0.0.1 gone r1", "127.0.0.1 gone r1")
	equal(t, "news of a move", len(link.pushes)+len(poll), 0)

	admin.publish("shop/prod", file("shop.yaml", "n: 2"))
	equal(t, "the poll", next(t, poll).body, "shop.yaml|DEFAULT_GROUP|"+namespace+";")
	equal(t, "the content", link.follow(held), "n: 2")
	own := r.as(admin.newToken("shop", "client", "shop/*/prod").token)
	equal(t, "its own config", own.nacosGet(name).body, "n: 2")
	equal(t, "another's", own.nacosGet(namespace+"/DEFAULT_GROUP/pay.yaml").status, http.StatusForbidden)
}

func TestNoRouteShutsOutATokenInUseUnlessForced(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	admin, r := start(t, settings), start(t, withNacos(t, settings))
	admin.publish("G/prod", file("shop.yaml", "n: 1"), file("common.yaml", "n: 1"))
	admin.publish("shop/prod", file("shop.yaml", "n: 1"))
	admin.publish("common/prod", file("common.yaml", "n: 1"))
	admin.newToken("idle", "client", "G/*/prod")
	client := r.as(admin.newToken("shop", "client", "G/*/prod", "shop/*/prod").token)
	client.nacosDial("10.0.0.1").setUp().listen(inNacos("prod/G/shop.yaml").holding("n: 1"),
		inNacos("prod/G/common.yaml").holding("n: 1"), inNacos("prod/G/shop-prod.yaml"))
	admin.awaitStates("G/prod", "10.0.0.1 fetched r1")
	awaitNote := func(want string) {
		t.Helper()
		testenv.Eventually(t, "the note "+want, func() bool {
			roll := admin.rollCall("shop/prod").Instances
			return len(roll) == 1 && roll[0].Drift == want
		})
	}
	admin.addRoutes(toApp("", "G", "shop.yaml", "shop"))
	awaitNote("")

	admin.publish("shop/prod", file("shop-prod.yaml", "n: 1"))
	awaitNote("it listens to G/shop-prod.yaml and does not get it, since no route sends that here")

	move := routeAddition(toApp("", "G", "common.yaml", "common"))
	refused(admin, adminapi.AddNacosRoutes, move, adminapi.Conflict, ": shop (common/default/prod).")
	move.Body.Force = true
	equal(t, "who is shut out", call(admin, adminapi.AddNacosRoutes, move).ShutOut,
		[]adminapi.ShutOut{{Token: "shop", From: "G/default/prod", To: "common/default/prod"}})
	contains(t, admin.auditText(), "these tokens are then shut out: shop")
	awaitNote("its token may not read G/common.yaml, so it hears of no change to that")
}
