package e2e

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

func pullURL(t *testing.T, server *rig.Server, cursor wire.Cursor) string {
	return server.URL + wire.ScopePath(rig.Path(t, shop).Scope()) + wire.PullRoute + "?" + cursor.Query()
}

func TestReplicasWorkTogetherWithZooKeeperUpDownAndWiped(t *testing.T) {
	t.Parallel()
	site, zookeeper := rig.Postgres(t), testenv.StartZooKeeper(t)
	site.ZooKeeper, site.Prefix = zookeeper.Addr, "/disconf"
	a, b := site.StartServer(), site.StartServer()
	site.Publish(shop, limits, "pool.max=1")
	onA := site.StartAgent(shop, "--instance", "on-a", "--server", a.URL)
	onB := site.StartAgent(shop, "--instance", "on-b", "--server", b.URL)
	set := func(through *rig.Server, value string) {
		t.Helper()
		site.Run("set", shop, limits, "pool.max", value, "--wait", "--server", through.URL).Want(0, "2 of 2 applied")
		equal(t, "the agents' files", onA.File(limits)+" "+onB.File(limits), "pool.max="+value+" pool.max="+value)
	}
	awaitWatch(site, "zookeeper", 2)
	set(a, "2")
	openTree(t, site).awaitRevision(limits, 2)

	zookeeper.Stop()
	set(b, "3")
	awaitWatch(site, "stream", 2)
	a.Stop()
	a.Start()
	set(a, "4")

	zookeeper.Wipe()
	znodes := openTree(t, site)
	znodes.awaitRevision(limits, 4)
	znodes.awaitInstances("on-a", "on-b")
	awaitWatch(site, "zookeeper", 2)
	set(b, "5")
	znodes.awaitRevision(limits, 5)
}

func TestAReplicaRepairsTheZnodeThatAnotherDiedBeforeWriting(t *testing.T) {
	site := rig.Production(t)
	// The test leads the replicas' election, so that neither a new leader nor its regular repair can mend the znode.
	conn := zkconn.Open(zkconn.Options{
		Servers: []string{site.ZooKeeper}, SessionTimeout: time.Minute, Logger: slog.New(slog.DiscardHandler),
	})
	t.Cleanup(conn.Close)
	elections := recipe.Tree{Conn: conn, Root: site.Prefix + "-coordination"}
	term, err := elections.Campaign(t.Context(), "rollcall-repair"+site.Prefix, "the test")
	must(t, err)
	defer term.Release()
	site.Flags = []string{"--zookeeper-root", elections.Root}

	link := testenv.NewRelay(t, site.ZooKeeper)
	a := site.StartServer("--zookeeper", link.Addr, "--zookeeper-advertise", site.ZooKeeper)
	b := site.StartServer()
	site.Publish(shop, limits, "pool.max=1")
	agent, znodes := site.StartAgent(shop, "--server", b.URL), openTree(t, site)
	awaitWatch(site, "zookeeper", 1)
	znodes.awaitRevision(limits, 1)
	testenv.Eventually(t, "both replicas to queue behind the test", func() bool {
		survey, err := elections.Survey(t.Context())
		return err == nil && len(survey.Leaders) == 1 && survey.Leaders[0].Waiting == 2
	})

	link.Silence()
	site.Must("set", shop, limits, "pool.max", "2", "--server", a.URL)
	a.Kill()
	znodes.awaitRevision(limits, 2)
	must(t, context.Cause(term.Context()))
	agent.AwaitFile(limits, "pool.max=2")
}

func TestAClientThatHeardOfAReleaseDoesNotSettleForAStaleReplica(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	link, throughLink := relayTo(t, site.Database)
	a, stale := site.StartServer(), site.StartServer("--database", throughLink)
	site.Publish(shop, limits, "pool.max=1")
	both, alone := site.StartAgent(shop, "--server", stale.URL+","+a.URL), site.StartAgent(shop, "--server", stale.URL)
	awaitWatch(site, "zookeeper", 2)
	znodes := openTree(t, site)

	link.Cut()
	site.Must("set", shop, limits, "pool.max", "2")
	both.AwaitFile(limits, "pool.max=2")
	znodes.awaitRevision(limits, 2)
	var heard int64
	testenv.Eventually(t, "the scope's znode to change", func() bool {
		data, _, _ := znodes.conn.Get(t.Context(), znodes.node(""))
		heard, _ = strconv.ParseInt(string(data), 10, 64)
		return heard > 1
	})
	equal(t, "the stale replica's answer", rig.Get(pullURL(t, stale, wire.Cursor{Heard: heard}), site.ClientToken()).Status, http.StatusServiceUnavailable)

	link.Restore()
	alone.AwaitFile(limits, "pool.max=2")
}

func TestLosingTheDatabaseStopsOnlyWrites(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	link, throughLink := relayTo(t, site.Database)
	site.Database = throughLink
	server := site.StartServer()
	site.Publish(shop, limits, "pool.max=5")
	agent := site.StartAgent(shop)
	site.AwaitApplied(shop, 1, 1)

	link.Cut()
	site.Run("set", shop, limits, "pool.max", "6").Want(1, "database")
	equal(t, "/healthz", rig.Get(server.URL+"/healthz", "").Status, http.StatusOK)
	testenv.Eventually(t, "the server to say that it cannot write", func() bool {
		return rig.Get(server.URL+"/readyz?writes", "").Status == http.StatusServiceUnavailable
	})
	equal(t, "/readyz", rig.Get(server.URL+"/readyz", "").Status, http.StatusOK)
	service := site.StartService(shop)
	equal(t, "the value of a service that starts now", service.MaxConns(), 5)
	if status := rig.Get(pullURL(t, server, wire.Cursor{}), "a-token-that-was-never-checked").Status; status != http.StatusUnauthorized && status != http.StatusServiceUnavailable {
		t.Errorf("an unknown token got %d", status)
	}

	link.Restore()
	site.AwaitApplied(shop, 1, 2)
	site.Run("set", shop, limits, "pool.max", "7", "--wait").Want(0, "r2", "2 of 2 applied")
	equal(t, "the agent's file", agent.File(limits), "pool.max=7")
}
