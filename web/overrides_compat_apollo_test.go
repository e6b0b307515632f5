package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/apollowire"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// follower is an agollo that keeps its release keys, and so reloads only what a fetch says has changed.
type follower struct {
	*agollo
	keys map[string]string
}

// newFollower polls from a peer that need not be its own address. It has loaded what it can of its namespaces.
func newFollower(r *replica, cluster, peer, address, label string, namespaces ...string) *follower {
	c := &follower{&agollo{r: r, base: viaToken, cluster: cluster, ids: map[string]int64{}}, map[string]string{}}
	c.query, c.headers = "&ip="+address+"&label="+label, []string{"X-Forwarded-For", peer}
	for _, name := range append(namespaces, "application") {
		c.ids[name] = -1
	}
	c.reloads()
	return c
}

// reloads polls with no wait, and gives "NAMESPACE:VALUES" for each that it is sent anew. No fetch may fail.
func (c *follower) reloads() string {
	c.r.t.Helper()
	c.ids["application"] = -1
	return c.take(c.hold())
}

func (c *follower) take(poll <-chan polled) string {
	c.r.t.Helper()
	var loaded []string
	told := next(c.r.t, poll).ids
	for _, name := range slices.Sorted(maps.Keys(told)) {
		c.ids[name] = told[name]
		path := fmt.Sprintf("%s/configs/shop/%s/%s?releaseKey=%s%s", c.base, c.cluster, name, c.keys[name], c.query)
		status, body := c.r.get(path, c.headers...)
		if status == http.StatusNotModified {
			continue
		}
		equal(c.r.t, "the fetch of the announced "+name, status, http.StatusOK)
		var config apollowire.Config
		equal(c.r.t, "decoding", json.Unmarshal([]byte(body), &config), nil)
		c.keys[name] = config.ReleaseKey
		loaded = append(loaded, name+":"+strings.Join(strings.Fields(config.Configurations.Properties()), ","))
	}
	return strings.Join(loaded, " ")
}

func wantReloads(t *testing.T, after string, clients []*follower, want ...string) {
	t.Helper()
	var got []string
	for _, client := range clients {
		got = append(got, client.reloads())
	}
	equal(t, "the reloads after "+after, got, want)
}

func TestApolloClientsFollowTheirOverrides(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	a, b := start(t, settings), start(t, settings)
	const scope, db = "shop/prod", "db.properties"
	a.publish(scope, file(application, "n=1"), file(db, "pool=1\npin=${rollcall:pin}\n"), secret(item("pin", "1111")))
	// Their polls are all alike.
	clients := []*follower{
		newFollower(b, "default", "10.9.9.9", "10.0.0.1", "canary", "db", "extra"),
		newFollower(b, "default", "10.9.9.9", "10.0.0.1", "", "db", "extra"),
		newFollower(b, "default", "10.9.9.9", "10.1.0.2", "", "db", "extra"),
	}
	step := func(change adminapi.Change, want ...string) {
		t.Helper()
		a.publish(scope, change)
		wantReloads(t, change.Name+" for "+change.For, clients, want...)
		a.awaitAllFetched(scope, 3)
	}

	held := clients[0].hold()
	b.awaitHeld(1)
	a.publish(scope, onlyFor("label=canary", setKey(db, "pool", "2")))
	equal(t, "a held poll", clients[0].take(held), "db:pool=2,pin=1111")
	step(onlyFor("addr:10.1.0.0/16", item("pin", "2222")), "", "", "db:pool=1,pin=2222")
	step(onlyFor("id:10.0.0.1", setKey(db, "pool", "3")), "", "db:pool=3,pin=1111", "")
	step(onlyFor("label=canary", setKey(db, "pool", "4")), "db:pool=4,pin=1111", "", "")
	step(setKey(db, "pool", "5"), "", "", "db:pool=5,pin=2222")
	step(onlyFor("id:10.0.0.1", deletion(db)), "", "db:pool=5,pin=1111", "")
	equal(t, "the roll call", a.overridesByClient(scope),
		[]string{"10.0.0.1 []", "10.0.0.1/canary [label=canary]", "10.1.0.2 [addr:10.1.0.0/16]"})
	lacks(t, b.refuses(pollPath(viaToken, "default", map[string]int64{"db": -1}), http.StatusOK), "@{")

	step(onlyFor("label=canary", file("extra.properties", "n=1")), "extra:n=1", "", "")
	step(onlyFor("label=canary", setKey("extra.properties", "n", "2")), "extra:n=2", "", "")
	b.refuses(viaToken+"/configs/shop/default/extra", http.StatusNotFound)
	b.refuses(viaToken+"/configs/shop/default/extra?ip=10.0.0.1&messages=%7B%7D", http.StatusNotModified)
	b.refuses(viaToken+"/configfiles/json/shop/default/extra?releaseKey=", http.StatusNotFound)
	b.refuses(viaToken+"/configs/shop/default/none?releaseKey=", http.StatusNotFound)

	b.stop()
	restarted := start(t, settings)
	for _, client := range clients {
		client.r = restarted
	}
	wantReloads(t, "a restart", clients, "", "", "")
	step(onlyFor("label=canary", deletion("extra.properties")), "", "", "")
	step(onlyFor("label=canary", deletion(db)), "db:pool=5,pin=1111", "", "")
}

func TestApolloClientsFollowARolloutOfAnOverride(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope, db = "shop/prod", "db.properties"
	r.publish(scope, file(application, "n=1"), file(db, "pool=1"), onlyFor("label=big", setKey(db, "pool", "2")))
	clients := []*follower{
		newFollower(r, "default", "10.0.0.1", "10.0.0.1", "big", "db"),
		newFollower(r, "default", "10.0.0.2", "10.0.0.2", "big", "db"),
		newFollower(r, "default", "10.0.0.3", "10.0.0.3", "", "db"),
	}
	rollOut := func(change adminapi.Change, want string) {
		t.Helper()
		r.publishTo(scope, "addr:10.0.0.1", change)
		testenv.Eventually(t, "the stage's client to load "+want, func() bool { return clients[0].reloads() == want })
		wantReloads(t, "the first stage", clients, "", "", "")
	}
	rollOut(onlyFor("label=big", setKey(db, "pool", "3")), "db:pool=3")
	r.awaitStates(scope, "10.0.0.1/big fetched r2", "10.0.0.2/big fetched r1", "10.0.0.3 fetched r1")
	r.endRollout(scope, "abort")
	wantReloads(t, "an abort", clients, "db:pool=2", "", "")

	// One that has had nothing of a rollout has nothing to take back.
	r.publishTo(scope, "addr:10.0.0.1", file("other.properties", "n=1"))
	clients[0].hold()
	r.awaitStates(scope, "10.0.0.1/big fetched r3", "10.0.0.2/big fetched r1", "10.0.0.3 fetched r1")
	r.endRollout(scope, "abort")
	r.awaitStates(scope, "10.0.0.1/big fetched r1", "10.0.0.2/big fetched r1", "10.0.0.3 fetched r1")

	rollOut(onlyFor("label=big", deletion(db)), "db:pool=1")
	r.endRollout(scope, "promote")
	wantReloads(t, "a promotion", clients, "", "db:pool=1", "")
	r.awaitAllFetched(scope, 3)
}

func TestAnApolloOverrideInAClusterShadowsTheDefaultForItsClientsAlone(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const scope, east, db = "shop/prod", "shop/east/prod", "db.properties"
	r.publish(scope, file(application, "n=1"), file(db, "pool=1"))
	r.publish(east, item("unused", "1"))
	clients := []*follower{
		newFollower(r, "east", "10.0.0.1", "10.0.0.1", "canary", "db"),
		newFollower(r, "east", "10.0.0.2", "10.0.0.2", "", "db"),
	}
	r.publish(east, onlyFor("label=canary", file(db, "pool=2")))
	wantReloads(t, "an override", clients, "db:pool=2", "")

	// The first fetches nothing from the default cluster, and is up to date there by its poll.
	r.publish(scope, setKey(db, "pool", "3"))
	equal(t, "the first's reloads", clients[0].take(clients[0].hold()), "")
	clients[0].hold()
	r.awaitStates(scope, "10.0.0.1/canary fetched r2", "10.0.0.2 pending r1")
	equal(t, "the second's reloads", clients[1].reloads(), "db:pool=3")

	broken := onlyFor("label=canary", file(db, `pool=\ue9`))
	broken.Format = "text"
	r.publish(east, broken)
	r.publish(scope, setKey(db, "pool", "4"))
	wantReloads(t, "an override that does not parse", clients, "", "db:pool=4")
	r.publish(east, onlyFor("label=canary", deletion(db)))
	wantReloads(t, "dropping it", clients, "db:pool=4", "")
}
