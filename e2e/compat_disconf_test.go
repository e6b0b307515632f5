package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func disconfBase(site *rig.Site, server *rig.Server) string {
	return server.URL + "/disconf/" + site.ClientToken()
}

// awaitListed waits until the client is in a state, with just these names as differing.
func (c *javaClient) awaitListed(site *rig.Site, state wire.State, differs ...string) (found adminapi.Instance) {
	c.t.Helper()
	site.AwaitRoll(c.scope.String(), c.id+" to be "+string(state), func(roll adminapi.RollCall) bool {
		at := slices.IndexFunc(roll.Instances, func(i adminapi.Instance) bool { return i.ID == c.id })
		if at >= 0 {
			found = roll.Instances[at]
		}
		return found.State == state && slices.Equal(found.Differs, differs)
	})
	return found
}

// awaitZnode waits until the mirror has caught up with a file.
func awaitZnode(t *testing.T, site *rig.Site, file string, revision int) {
	openTree(t, site).awaitRevision(file, revision)
}

func TestDisconfsJavaClientReloadsWhatChangesAndJoinsTheRollCall(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	// It fetches from one replica, and changes are made on the other.
	site.StartServer()
	server := site.StartServer()
	site.Publish(shop, limits, "pool.max=5\nratio=0.50\nhost=hunter2\n", "--item", "rate= 1 ", "--item", "steady=1")
	awaitZnode(t, site, limits, 1)
	pool, rate, steady, later := fileRef(limits), itemRef("rate"), itemRef("steady"), fileRef("later.xml")
	client := newJavaClient(t, disconfBase(site, server), shop, "web_1").start(pool, later, rate, steady)
	listed := client.awaitListed(site, wire.Applied)
	equal(t, "the instance", []any{listed.Host, listed.Client, listed.Watch, listed.Token, listed.Revision}, []any{"web_1", "disconf", "zookeeper", "(none)", int64(1)})

	site.Run("set", shop, limits, "pool.max", "6", "--wait").Want(0, "1 of 1 applied")
	client.await(pool, "pool.max=6\nratio=0.50\nhost=hunter2\n", 1)
	site.Publish(shop, later.Name, "<a/>")
	client.await(later, "<a/>", 1)
	site.Must("publish", shop, "--delete", "rate")
	client.await(rate, " 1 ", 1)
	site.Must("publish", shop, "--item", "rate=2")
	client.await(rate, "2", 2)

	// It stays on the stable release during a rollout, and is no part of any stage.
	site.StartAgent(shop, "--instance", "sidecar")
	site.AwaitApplied(shop, 5, 2)
	site.Must("publish", shop, "--item", "rate=3", "--stages", "50%", "--bake", "0s", "--manual")
	site.AwaitRoll(shop, "the agent to run the candidate", func(roll adminapi.RollCall) bool {
		return slices.ContainsFunc(roll.Instances, func(i adminapi.Instance) bool { return i.ID == "sidecar" && i.Revision == 6 })
	})
	value, _ := client.value("/api/config/item?version=1.0&app=shop&env=prod&key=rate")
	equal(t, "the value during the rollout", value, "2")
	testenv.Eventually(t, "the stage to pass", func() bool { return strings.Contains(site.Must("overview"), "has passed") })
	site.Must("rollout", "resume", shop)
	client.await(rate, "3", 3)
	site.AwaitApplied(shop, 6, 2)

	// A field keeps the value of a deleted key, and takes a boolean in any letter case.
	const shorter = "pool.max=6\nhost=hunter2\ndebug=FALSE\n"
	site.Publish(shop, limits, shorter)
	site.AwaitApplied(shop, 7, 2)
	client.await(pool, shorter, 2)

	// It reads every file as UTF-8, and gets nothing out of UTF-16.
	site.Publish(shop, limits, "\xff\xfeh\x00=\x001\x00")
	listed = client.awaitListed(site, wire.Pending, limits)
	equal(t, "the last revision that it matched", listed.Revision, 7)
	shown := site.Must("status", shop) + site.Must("znodes", site.Prefix+"/shop_1.0_prod/file/"+limits)
	contains(t, shown, "differs: "+limits)
	lacks(t, "the roll call, the tree and the log", shown+server.Log(), "hunter2", site.ClientToken())
	_, reloads := client.state(steady)
	equal(t, "reloads of the item that never changed", reloads, 0)

	client.conn.Close()
	equal(t, "it is said to have stopped cleanly", client.awaitListed(site, wire.Gone).Left, false)
}

func TestADisconfClientThatMissedAChangeIsToldAgain(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	server := site.StartServer("--heartbeat", "1s")
	site.Publish(shop, limits, "pool.max=5", "--item", "rate=1")
	awaitZnode(t, site, limits, 1)
	client := newJavaClient(t, disconfBase(site, server), shop, "web1")
	client.afterFetch = func() {
		site.Publish(shop, limits, "pool.max=6")
		awaitZnode(t, site, limits, 2)
	}
	client.start(fileRef(limits), itemRef("rate"))
	client.await(fileRef(limits), "pool.max=6", 1)
	client.awaitListed(site, wire.Applied)

	// This one has fetched from no running replica, in a scope of its own, and never reloads.
	const other = "shop/2.0/prod"
	site.Must("publish", other, "--create", "--item", "rate=1")
	node, z := site.Prefix+"/shop_2.0_prod/item/rate", openTree(t, site)
	version := func() int32 {
		if stat, err := z.conn.Stat(t.Context(), node); err == nil {
			return stat.Version
		}
		return -1
	}
	testenv.Eventually(t, "the item's node", func() bool { return version() == 0 })
	stuck := newJavaClient(t, "", other, "stuck")
	z.conn.Go(func(ctx context.Context) { z.conn.Hold(ctx, node+"/"+stuck.id, []byte("0"), nil) })
	stuck.awaitListed(site, wire.Pending, "item:rate")
	testenv.Eventually(t, "a touch", func() bool { return version() > 0 })
	data, _, err := z.conn.Get(t.Context(), node)
	must(t, err)
	equal(t, "the node's data", string(data), "1")
	_, reloads := client.state(itemRef("rate"))
	equal(t, "reloads of the item that it did not miss", reloads, 0)
}

func TestADisconfClientThatHoldsAWholeFileIsToldAgainOfADeletedKey(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	server := site.StartServer("--heartbeat", "1s")
	site.Publish(shop, limits, "name=plain\nold=1\n")
	awaitZnode(t, site, limits, 1)
	z := openTree(t, site)
	hold := func(client *javaClient) (leave func()) {
		ctx, leave := context.WithCancel(t.Context())
		go z.conn.Hold(ctx, z.node("/file/"+limits+"/"+client.id), []byte(`{"name":"plain","old":"1"}`), nil)
		return leave
	}
	client := newJavaClient(t, disconfBase(site, server), shop, "web1")
	client.inXMLMode = true
	client.start(fileRef(limits))
	deaf := newJavaClient(t, "", shop, "deaf")
	leave := hold(deaf)
	deaf.awaitListed(site, wire.Applied)

	site.Publish(shop, limits, "name=plain\n")
	deaf.awaitListed(site, wire.Pending, limits+"#old")
	client.await(fileRef(limits), "name=plain\n", 2)
	leave()
	deaf.awaitListed(site, wire.Gone)

	// The same report from one that has loaded the file since can only be of a field's default.
	fresh := newJavaClient(t, "", shop, "fresh")
	hold(fresh)
	equal(t, "its revision", fresh.awaitListed(site, wire.Applied).Revision, 2)
}

func TestAGuardedTreeServesTheJavaClientButForEntriesThatAreMissing(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	address := unusedAddress(t)
	cmd := site.HostCommand("serve", "--listen", address)
	cmd.Env = append(cmd.Env, "ROLLCALL_ZOOKEEPER_AUTH=rollcall:hunter2", "ROLLCALL_ZOOKEEPER_ROOT="+site.Prefix+"-root")
	rig.Start(t, cmd).AwaitLog("listening")
	publish := func(item string) {
		env := []string{"ROLLCALL_SERVER=http://" + address, "ROLLCALL_TOKEN=" + site.AdminToken}
		rig.Start(t, rig.Command(t, testenv.Build(t, rig.Rollcall), env, "publish", shop, "--create", "--item", item)).Wait().Want(0)
	}
	publish("rate=1")
	z := openTree(t, site)
	testenv.Eventually(t, "the scope's node", func() bool {
		data, _, _ := z.conn.Get(t.Context(), z.node(""))
		return string(data) == "1"
	})
	client := newJavaClient(t, "http://"+address+"/disconf/"+site.AdminToken, shop, "web1").start(itemRef("rate"), itemRef("missing"))
	equal(t, "what it could not create", client.denied, []string{"/shop_1.0_prod/item/missing"})
	publish("rate=2")
	client.await(itemRef("rate"), "2", 1)
	report, _, err := z.conn.Get(t.Context(), z.node("/item/rate/"+client.id))
	must(t, err)
	equal(t, "its own node", string(report), "2")
}
