package web_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// agollo makes the calls of agollo 5.0.0. Its polls name neither its address nor its label.
type agollo struct {
	r                    *replica
	base, cluster, query string
	headers              []string
	ids                  map[string]int64
}

// newAgollo fetches each of its namespaces once. All watch "application", which the scope must have.
func newAgollo(r *replica, base, cluster, host, label string, namespaces ...string) *agollo {
	c := &agollo{r: r, base: base, cluster: cluster, ids: map[string]int64{}}
	c.query, c.headers = "?ip="+host+"&label="+label, []string{"X-Forwarded-For", host}
	for _, name := range append(namespaces, "application") {
		c.ids[name] = -1
		c.fetch(name)
	}
	c.news()
	return c
}

func (c *agollo) fetch(name string) int {
	status, _ := c.r.get(c.base+"/configs/shop/"+c.cluster+"/"+name+c.query, c.headers...)
	return status
}

// news polls, fetches what is announced, and names that but for "application", which has the poll answered at once.
func (c *agollo) news() string {
	c.r.t.Helper()
	c.ids["application"] = -1
	told := next(c.r.t, c.r.poll(pollPath(c.base, c.cluster, c.ids), c.headers...)).ids
	for name, id := range told {
		equal(c.r.t, "the fetch of the announced "+name, c.fetch(name), http.StatusOK)
		c.ids[name] = id
	}
	delete(told, "application")
	return strings.Join(slices.Sorted(maps.Keys(told)), " ")
}

func (c *agollo) hold() <-chan polled {
	return c.r.poll(pollPath(c.base, c.cluster, c.ids), c.headers...)
}

func TestAnApolloPollAnnouncesOnlyWhatCanBeFetched(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope, east = "shop/prod", "shop/east/prod"
	r.publish(scope, file(application, "n=1"), file("a.properties", "n=1"), file("b.properties", "n=1"))
	narrow := "/apollo/prod/t/" + r.newToken("narrow", "client", scope).token
	wide := newAgollo(r, viaToken, "east", "10.0.0.1", "", "a", "b", "c")
	limited := newAgollo(r, narrow, "east", "10.0.0.2", "", "a", "b", "c")
	expect := func(after, toWide, toLimited string) {
		t.Helper()
		equal(t, "the news after "+after, []string{wide.news(), limited.news()}, []string{toWide, toLimited})
	}

	r.publish(scope, deletion("a.properties"), file("b.properties", "n=2"))
	expect("a deletion", "b", "b")
	r.publish(scope, file("a.properties", "n=1"))
	expect("a re-creation", "a", "a")
	r.publish(scope, file("c.properties", "n=1"))
	expect("an addition", "c", "c")
	call(r, adminapi.Rollback, to(scope, adminapi.RollbackRequest{}))
	expect("its rollback", "", "")

	broken := file("a.properties", `n=\ue9`)
	broken.Format = "text"
	r.publish(scope, broken)
	expect("a file that does not parse", "", "")
	r.publish(scope, file("a.properties", "n=3"))
	expect("its repair", "a", "a")

	r.publish(east, file("a.properties", "n=east"), file("c.properties", "n=east"))
	r.publish(scope, file("a.properties", "n=4"))
	expect("a cluster that one token may not read", "a c", "")
	call(r, adminapi.ArchiveScope, at(east))
	expect("its archiving", "a", "a")
}

func TestAnApolloClientHasNothingToFetchOfADeletedOrAShadowedFile(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope = "shop/prod"
	r.publish(scope, file(application, "n=1"), file("a.properties", "n=1"), file("b.properties", "n=1"))
	r.publish("shop/east/prod", file("b.properties", "n=east"))
	client := newAgollo(r, viaToken, "east", "10.0.0.1", "", "a", "b")
	held := client.hold()
	r.publish(scope, deletion("a.properties"))
	r.awaitStates(scope, "10.0.0.1 fetched r2")

	r.publish(scope, file("b.properties", "n=2"))
	client.ids["b"] = next(t, held).ids["b"]
	client.hold()
	r.awaitStates(scope, "10.0.0.1 fetched r3")
}

func TestAFileThatARolloutAddsIsAnnouncedInItsStagesAlone(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope = "shop/prod"
	r.publish(scope, file(application, "n=1"))
	// A poll from the last host may be from either of two clients.
	clients := []*agollo{
		newAgollo(r, viaToken, "default", "10.0.0.1", "canary", "added"),
		newAgollo(r, viaToken, "default", "10.0.0.2", "", "added"),
		newAgollo(r, viaToken, "default", "10.0.0.3", "canary", "added"),
		newAgollo(r, viaToken, "default", "10.0.0.3", "", "added"),
	}
	news := func() (told []string) {
		for _, client := range clients {
			told = append(told, client.news())
		}
		return told
	}
	rollOut := func(change adminapi.Change) {
		r.rollCall(scope) // which stores the reports
		request := changes(change)
		request.Plan = &adminapi.Plan{Stages: []string{"label=canary"}, BakeSeconds: new(600.0)}
		call(r, adminapi.Publish, to(scope, request))
	}

	held := clients[0].hold()
	rollOut(file("added.properties", "n=1"))
	equal(t, "the canary's held poll", len(next(t, held).ids), 1)
	equal(t, "the news in the rollout", news(), []string{"added", "", "", ""})

	// Nobody can fetch anything of the way back.
	call(r, adminapi.SteerRollout, to(scope, adminapi.SteerRequest{Action: "abort"}))
	for _, client := range clients {
		client.hold()
	}
	r.awaitStates(scope,
		"10.0.0.1/canary fetched r1", "10.0.0.2 fetched r1", "10.0.0.3 fetched r1", "10.0.0.3/canary fetched r1")
	equal(t, "the news after its abort", news(), []string{"", "", "", ""})

	// One that watches nothing else is listed by its fetch, so that a stage can take it.
	rollOut(file("added.properties", "n=2"))
	testenv.Eventually(t, "a late canary to be admitted", func() bool {
		status, _ := r.get(viaToken + "/configs/shop/default/added?ip=10.0.0.4&label=canary")
		return status == http.StatusOK
	})
	call(r, adminapi.SteerRollout, to(scope, adminapi.SteerRequest{Action: "promote"}))
	equal(t, "the news after a promotion", news(), []string{"added", "added", "added", "added"})

	rollOut(deletion("added.properties"))
	testenv.Eventually(t, "the canary to lose the file", func() bool {
		return clients[0].fetch("added") == http.StatusNotFound
	})
	equal(t, "the news to a canary of a deletion", clients[0].news(), "")
}
