package web_test

import (
	"net/http"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestSpringClientsAreListedAsFetchedAndCountedApartWhenBehind(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	a, b := start(t, settings), start(t, settings)
	const scope = "shop/prod"
	for _, name := range []string{scope, "application/default", "shop/qa"} {
		a.publish(name, file("application.yml", "n: 1"))
	}
	fetch := func(from *replica, address, path string, status int) {
		from.refuses("/spring/"+path, status, append(basic(adminToken), "X-Forwarded-For", address)...)
	}
	fetch(a, "10.0.0.1", "shop/prod", http.StatusOK)
	fetch(b, "10.0.0.2", "shop-prod.yml", http.StatusOK)
	fetch(a, "10.0.0.3", "shop/prod/main/none.txt", http.StatusNotFound)
	for _, served := range []string{scope, "application/default"} {
		a.awaitStates(served, "10.0.0.1/shop fetched r1", "10.0.0.2/shop fetched r1")
	}
	equal(t, "a scope that was not served", a.rollCall("shop/qa").Total, 0)
	before := a.rollCall(scope)
	first := before.Instances[0]
	equal(t, "the counts", before.Counts, adminapi.Counts{Live: 2, Fetched: 2})
	equal(t, "the client", []string{first.Client, first.Watch, first.Address}, []string{"spring", "once", "10.0.0.1"})
	testenv.Eventually(t, "the time of the last fetch", func() bool {
		fetch(a, "10.0.0.1", "shop/prod", http.StatusOK)
		return a.rollCall(scope).Instances[0].LastSeen.After(first.LastSeen)
	})

	stands := func(what, state string, live, fetched int, outdated ...string) {
		t.Helper()
		p := a.progress(scope)
		equal(t, what, []any{p.State, p.Live, p.Fetched, p.Outdated, p.OutdatedIDs, len(p.Stragglers)},
			[]any{state, live, fetched, len(outdated), outdated, 0})
	}
	request := changes(file("application.yml", "n: 2"))
	request.Plan = &adminapi.Plan{Stages: []string{"addr:10.0.0.1"}, BakeSeconds: new(0.0), Manual: true}
	call(a, adminapi.Publish, to(scope, request))
	a.answers("/spring/shop-prod.properties", http.StatusOK, "n: 1",
		append(basic(adminToken), "X-Forwarded-For", "10.0.0.1")...)
	stands("in a rollout", "spreading", 0, 0)
	equal(t, "its members", a.progress(scope).Release.Rollout.Members, 0)

	call(a, adminapi.SteerRollout, to(scope, adminapi.SteerRequest{Action: "promote"}))
	stands("once it is stable", "unheard", 0, 0, "10.0.0.1/shop", "10.0.0.2/shop")
	fetch(a, "10.0.0.2", "shop/prod", http.StatusOK)
	fetch(a, "10.0.0.1", "shop/prod/main/application.yml", http.StatusOK)
	a.awaitStates(scope,
		"10.0.0.1/shop fetched r1", "10.0.0.1/shop/application.yml fetched r2", "10.0.0.2/shop fetched r2")
	stands("after a refresh", "applied", 2, 2, "10.0.0.1/shop")
	after := a.rollCall(scope)
	equal(t, "the counts", after.Counts, adminapi.Counts{Live: 2, Fetched: 2, Outdated: 1})
	equal(t, "who is outdated", []bool{after.Instances[0].Outdated, after.Instances[2].Outdated}, []bool{true, false})
}

func TestASpringClientsFailedFetchShowsInTheRollCall(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope = "shop/prod"
	r.publish(scope, file("application.yml", "spring.config.import: s3cret.yml"))
	r.refuses("/spring/shop/prod", http.StatusInternalServerError, basic(adminToken)...)
	failed := r.rollCall(scope)
	equal(t, "the counts", failed.Counts, adminapi.Counts{Outdated: 1})
	equal(t, "the note", failed.Instances[0].Error,
		"its last fetch failed: ask for shop/prod yourself, and the answer names the cause")

	r.publish(scope, file("application.yml", "n: 1"))
	r.refuses("/spring/shop/prod", http.StatusOK, basic(adminToken)...)
	r.awaitStates(scope, "127.0.0.1/shop fetched r2")
	equal(t, "the note afterwards", r.rollCall(scope).Instances[0].Error, "")
}

func TestStagesGoByTheirBakeWhereThereAreOnlySpringClients(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope = "shop/prod"
	r.publish(scope, file("application.yml", "n: 1"))
	r.refuses("/spring/shop/prod", http.StatusOK, basic(adminToken)...)
	r.awaitStates(scope, "127.0.0.1/shop fetched r1")
	request := changes(file("application.yml", "n: 2"))
	request.Plan = &adminapi.Plan{Stages: []string{"1", "100%"}, BakeSeconds: new(0.0)}
	call(r, adminapi.Publish, to(scope, request))
	testenv.Eventually(t, "the rollout to end", func() bool { return r.progress(scope).State == "unheard" })
}
