package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// publishTo starts a rollout with one stage, which waits for someone to steer it.
func (r *replica) publishTo(scope, stage string, list ...adminapi.Change) {
	r.t.Helper()
	r.rollCall(scope) // which stores the reports
	request := changes(list...)
	request.Plan = &adminapi.Plan{Stages: []string{stage}, BakeSeconds: new(0.0), Manual: true}
	call(r, adminapi.Publish, to(scope, request))
}

func (r *replica) endRollout(scope, action string) {
	r.t.Helper()
	call(r, adminapi.SteerRollout, to(scope, adminapi.SteerRequest{Action: action}))
}

// awaitAllFetched waits as --wait does.
func (r *replica) awaitAllFetched(scope string, clients int) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprint(clients, " clients to have fetched"), func() bool {
		progress := r.progress(scope)
		return progress.State == "applied" && progress.Fetched == clients
	})
}

// overridesByClient gives "ID SELECTORS WHY" for each instance, where WHY says why it may miss some.
func (r *replica) overridesByClient(scope string) (lines []string) {
	r.t.Helper()
	for _, instance := range r.rollCall(scope).Instances {
		line := fmt.Sprint(instance.ID, " ", instance.Overrides, " ", instance.MissesOverrides)
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	return lines
}

func TestSpringClientsGetOverridesByAddressAndID(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope, name = "shop/prod", "application.yml"
	r.publish("application/default", file(name, "shared: 1"), onlyFor("addr:10.1.0.0/16", setKey(name, "shared", "2")))
	r.publish(scope, file(name, "pool: 1\nhost: ${rollcall:host}"), item("host", "db"), file("a.txt", "all"),
		onlyFor("addr:10.1.0.0/16", item("host", "east-db")), onlyFor("id:10.1.0.2/shop", setKey(name, "pool", "2")),
		onlyFor("addr:10.1.0.2", file("application-prod.yml", "debug: true")),
		onlyFor("id:10.1.0.2/shop/a.txt", file("a.txt", "one")))
	from := func(address string) []string { return append(basic(adminToken), "X-Forwarded-For", address) }
	const view, plain = "/spring/shop-prod.properties", "/spring/shop/prod/main/a.txt"
	r.answers(view, http.StatusOK, "shared: 1\npool: 1\nhost: db", from("10.0.0.1")...)
	r.answers(view, http.StatusOK, "shared: 2\npool: 1\nhost: east-db", from("10.1.0.1")...)
	r.answers(view, http.StatusOK, "shared: 2\npool: 2\nhost: east-db\ndebug: true", from("10.1.0.2")...)
	r.answers(plain, http.StatusOK, "all", from("10.0.0.1")...)
	r.answers(plain, http.StatusOK, "one", from("10.1.0.2")...)
	lacks(t, r.refuses("/spring/shop/prod", http.StatusOK, from("10.1.0.2")...), "@{")
	r.refuses(plain+"@%7Bid:10.1.0.2/shop/a.txt%7D", http.StatusNotFound, from("10.0.0.1")...)
	r.awaitAllFetched(scope, 5)
	r.awaitAllFetched("application/default", 3)
	equal(t, "the roll call", r.overridesByClient(scope), []string{
		"10.0.0.1/shop []", "10.0.0.1/shop/a.txt []", "10.1.0.1/shop [addr:10.1.0.0/16]",
		"10.1.0.2/shop [addr:10.1.0.0/16 addr:10.1.0.2 id:10.1.0.2/shop]",
		"10.1.0.2/shop/a.txt [addr:10.1.0.0/16 addr:10.1.0.2 id:10.1.0.2/shop/a.txt]",
	})

	r.publish(scope, onlyFor("id:10.1.0.2/shop", deletion(name)), onlyFor("zone=east", item("host", "other")))
	r.answers(view, http.StatusOK, "shared: 2\npool: 1\nhost: east-db\ndebug: true", from("10.1.0.2")...)
	r.awaitAllFetched(scope, 1)
	equal(t, "those whose labels are not known", r.rollCall(scope).Counts.MissOverrides, 5)
}

func TestDisconfsCallsKnowOfNoOverride(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const here = "addr:127.0.0.1"
	r.publish(shop, file("a.txt", "all"), item("rate", "1"),
		onlyFor(here, file("a.txt", "one")), onlyFor(here, item("rate", "2")), onlyFor(here, file("b.txt", "one")))
	const base, in = "/disconf/" + adminToken + "/api/config/", "?version=1.0&app=shop&env=prod&key="
	r.answers(base+"file"+in+"a.txt", http.StatusOK, "all")
	r.answers(base+"item"+in+"rate", http.StatusOK, `{"status":1,"message":"","value":"1"}`)
	r.refuses(base+"file"+in+"b.txt", http.StatusNotFound)
	r.refuses(base+"file"+in+"a.txt@%7B"+here+"%7D", http.StatusNotFound)
	list := r.refuses(base+"list"+in, http.StatusOK)
	contains(t, list, `"totalCount":2`)
	lacks(t, list, "@{", `"one"`)
}

func TestTheRollCallSaysWhoseLabelsAreNotKnown(t *testing.T) {
	t.Parallel()
	r := start(t, withNacos(t, embedded(t)))
	const scope = "shop/prod"
	r.publish(scope, file(application, "n=1"))
	held := inNacos("prod/shop/" + application).holding("n=1")
	r.nacosDial("10.0.0.1").setUp("AppName", "shop", "app_zone", "west").listen(held)
	r.nacosDial("10.0.0.2").setUp("AppName", "shop").listen(held)
	r.nacosDial("10.0.0.3").setUp("app_nacos.config.gray.label", "canary").listen(held)
	r.apolloConfig("shop/default/application?ip=10.0.0.4&label=canary")
	r.apolloConfig("shop/default/application?ip=10.0.0.5")
	r.refuses("/spring/shop/prod", http.StatusOK, append(basic(adminToken), "X-Forwarded-For", "10.0.0.6")...)

	// Each names the last digits of the addresses of the clients that may miss the override.
	for selector, want := range map[string]string{
		"zone=east": "23456", "label=canary": "6", "AppName=pay": "3456", "label=canary+zone=east": "346",
		"AppName=pay+zone=east": "3456", "tier=web": "23456", "addr:10.0.0.0/8": "", "id:10.0.0.5": "",
	} {
		r.publish(scope, onlyFor(selector, item("rate", "1")))
		var missing []string
		for _, instance := range r.rollCall(scope).Instances {
			if instance.MissesOverrides != "" {
				equal(t, "the reason", instance.MissesOverrides, "labels")
				missing = append(missing, strings.TrimPrefix(instance.Address, "10.0.0."))
			}
		}
		slices.Sort(missing)
		equal(t, selector, strings.Join(missing, ""), want)
		r.publish(scope, onlyFor(selector, deletion("rate")))
	}
}
