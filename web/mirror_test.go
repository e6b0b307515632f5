package web_test

import (
	"log/slog"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web"
)

type tree struct {
	t      *testing.T
	conn   *zkconn.Conn
	prefix string
}

func openTree(t *testing.T, address, prefix string) tree {
	conn := zkconn.Open(zkconn.Options{Servers: []string{address}, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(conn.Close)
	return tree{t, conn, prefix + "/shop_1.0_prod"}
}

// holds waits for a node's data, and returns its version.
func (z tree) holds(path, want string) (version int32) {
	z.t.Helper()
	testenv.Eventually(z.t, z.prefix+path+" holds "+want, func() bool {
		var data []byte
		data, version, _ = z.conn.Get(z.t.Context(), z.prefix+path)
		return string(data) == want
	})
	return version
}

func TestReplicasTouchOnlyTheNodesThatChangeAndEachOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		settings.ZooKeeper, settings.ZooKeeperPrefix = testenv.SharedZooKeeper(t)
		z := openTree(t, settings.ZooKeeper, settings.ZooKeeperPrefix)
		a, b := start(t, settings), start(t, settings)
		a.publish(shop, file("conf/a.txt", "1"), item("rate", "1"), item("old", "1"))
		z.holds("", "1")
		b.publish(shop, item("rate", "2"), deletion("old"))
		z.holds("", "2")
		equal(t, "versions", []int32{z.holds("/file/conf%2Fa.txt", "1"), z.holds("/item/rate", "2"), z.holds("/item/old", "2")}, []int32{0, 1, 1})

		// A replica starts with a repair.
		equal(t, "overwriting", z.conn.Set(t.Context(), z.prefix+"/item/rate", []byte("rubbish"), -1), nil)
		equal(t, "overwriting", z.conn.Set(t.Context(), z.prefix, []byte("999"), -1), nil)
		start(t, settings)
		z.holds("", "2")
		equal(t, "versions", []int32{z.holds("/file/conf%2Fa.txt", "1"), z.holds("/item/rate", "2")}, []int32{0, 3})
	})
}

func TestTheTreeCatchesUpAfterAMissedWriteAnOutageAndAWipe(t *testing.T) {
	t.Parallel()
	zookeeper := testenv.StartZooKeeper(t)
	settings := postgres(t)
	// To the tree, a replica without ZooKeeper is one that dies after each commit.
	dying := start(t, settings)
	settings.ZooKeeper = zookeeper.Addr
	r := start(t, settings)
	z := openTree(t, zookeeper.Addr, "/disconf")
	r.publish(shop, item("rate", "1"))
	z.holds("", "1")
	dying.publish(shop, item("rate", "2"))
	z.holds("/item/rate", "2")

	zookeeper.Stop()
	r.publish(shop, item("rate", "3"))
	zookeeper.Start()
	z.holds("/item/rate", "3")

	zookeeper.Wipe()
	z = openTree(t, zookeeper.Addr, "/disconf")
	z.holds("", "3")
	z.holds("/item/rate", "3")
}
