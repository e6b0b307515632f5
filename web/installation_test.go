package web_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestOneReplicaLeadsTheRepairAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	settings.ZooKeeper, settings.ZooKeeperPrefix = testenv.SharedZooKeeper(t)
	settings.ZooKeeperRoot = settings.ZooKeeperPrefix + "-services"
	replicas := map[string]*replica{}
	for range 2 {
		r := start(t, settings)
		replicas[r.url] = r
	}
	leads := func(r *replica, count int) (leader string) {
		testenv.Eventually(t, "the database and ZooKeeper name the same leader", func() bool {
			status, found := call(r, adminapi.GetStatus, adminapi.None{}), call(r, adminapi.ListServices, adminapi.ServicesQuery{})
			at := slices.IndexFunc(status.Replicas, func(r adminapi.Replica) bool { return r.Leader })
			if len(status.Replicas) != count || at < 0 || len(found.Leaders) != 1 || len(found.Services) != 1 || len(found.Services[0].Providers) != count {
				return false
			}
			leader = status.Replicas[at].Name
			return leader == found.Leaders[0].Owner
		})
		return leader
	}
	first := leads(slices.Collect(maps.Values(replicas))[0], 2)
	replicas[first].publish(shop, item("rate", "1"))
	z := openTree(t, settings.ZooKeeper, settings.ZooKeeperPrefix)
	z.holds("", "1")
	equal(t, "overwriting", z.conn.Set(t.Context(), z.prefix+"/item/rate", []byte("a Java client's value"), -1), nil)
	replicas[first].stop()
	delete(replicas, first)
	for name, r := range replicas {
		equal(t, "the next leader", leads(r, 1), name)
		z.holds("/item/rate", "1")
	}
}

func TestTheStatusShowsTheMirrorsLagAndItsTreeButNoValue(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	address, prefix := testenv.SharedZooKeeper(t)
	link := testenv.NewRelay(t, address)
	settings.ZooKeeper, settings.ZooKeeperPrefix = link.Addr, prefix
	r, z := start(t, settings), openTree(t, address, prefix)
	await := func(what string, holds func(adminapi.ZooKeeperStatus) bool) {
		testenv.Eventually(t, what, func() bool { return holds(*call(r, adminapi.GetStatus, adminapi.None{}).ZooKeeper) })
	}
	link.Cut()
	await("ZooKeeper is away", func(s adminapi.ZooKeeperStatus) bool { return !s.Up })
	r.publish(shop, item("rate", "1"))
	await("the mirror lags", func(s adminapi.ZooKeeperStatus) bool { return s.LagMillis > 100 })
	refused(r, adminapi.ListZnodes, adminapi.ZnodeQuery{}, adminapi.Unavailable)
	link.Restore()
	await("the mirror has caught up", func(s adminapi.ZooKeeperStatus) bool { return s.Up && s.LagMillis == 0 })

	equal(t, "adding", z.conn.Create(t.Context(), z.prefix+"/item/rate/host", []byte("opensesame")), nil)
	tree := call(r, adminapi.ListZnodes, adminapi.ZnodeQuery{Path: z.prefix + "/item/rate"})
	equal(t, "the nodes", []any{*tree.Node.Number, tree.Children[0].Size, tree.Children[0].Number == nil}, []any{int64(1), 10, true})
	refused(r, adminapi.ListZnodes, adminapi.ZnodeQuery{Path: prefix + "/../zookeeper"}, adminapi.Invalid)

	r.send("BREW", "/some-token/x", "")
	metrics := r.send(http.MethodGet, "/metrics", "").body
	contains(t, metrics, "rollcall_mirror_lag_seconds 0", `rollcall_http_requests_total{method="POST",route="/api/v1/scopes/:app/:version/:env/releases",status="200"} 1`)
	lacks(t, metrics, "BREW", "some-token")
}

func TestWithCredentialsOnlyServersChangeTheMirror(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	settings.ZooKeeper, settings.ZooKeeperPrefix = testenv.SharedZooKeeper(t)
	z := openTree(t, settings.ZooKeeper, settings.ZooKeeperPrefix)
	open := start(t, settings)
	open.publish(shop, item("old", "1"))
	z.holds("", "1")
	open.stop()

	settings.ZooKeeperAuth = "rollcall:a-password"
	r := start(t, settings)
	r.publish(shop, file("new", "1"))
	z.holds("", "2")
	for _, path := range []string{"", "/item", "/item/old", "/file", "/file/new", "/instances"} {
		testenv.Eventually(t, path+" is guarded", func() bool {
			return errors.Is(z.conn.Set(t.Context(), z.prefix+path, nil, 1<<20), zk.ErrNoAuth)
		})
	}
	equal(t, "deleting", errors.Is(z.conn.Delete(t.Context(), z.prefix+"/item/old", -1), zk.ErrNoAuth), true)
	for _, path := range []string{"/instances/h1", "/file/new/h1"} {
		equal(t, "a client's own node", z.conn.Create(t.Context(), z.prefix+path, []byte{}), nil)
	}
	output, err := hostCommand(t, "doctor", "--data", settings.DataDir, "--listen", "127.0.0.1:0", "--zookeeper", settings.ZooKeeper, "--zookeeper-prefix", settings.ZooKeeperPrefix)
	contains(t, fmt.Sprint(output, err), "guarded by other credentials", "1 of the checks failed")
}

func TestTheDoctorSaysWhatToFixAndChangesNothing(t *testing.T) {
	t.Parallel()
	examine := func(fails bool, flags []string, words ...string) {
		t.Helper()
		output, err := hostCommand(t, append([]string{"doctor", "--listen", "127.0.0.1:0"}, flags...)...)
		contains(t, output, words...)
		lacks(t, output, "opensesame")
		equal(t, "whether it fails", err != nil, fails)
	}
	settings, database := embedded(t), postgres(t)
	examine(false, storeFlags(settings), "has no store yet")
	left, _ := os.ReadDir(settings.DataDir)
	equal(t, "the files in the folder", len(left), 0)
	for range 2 {
		examine(false, storeFlags(database), "it is empty", "secrets cannot be stored")
	}
	start(t, settings)
	start(t, database)
	examine(false, storeFlags(settings), "sqlite, with schema", "the master key fits")
	examine(true, storeFlags(database), "FAIL  key", "ROLLCALL_MASTER_KEY_FILE")
	equal(t, "writing", os.WriteFile(filepath.Join(settings.DataDir, "master.key"), []byte(otherKey), 0o600), nil)
	examine(true, storeFlags(settings), "FAIL  key", "not the one")

	examine(true, []string{"--data", filepath.Join(settings.DataDir, "master.key", "below")}, "FAIL  database", "cannot write in")

	closed := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	examine(true, []string{
		"--database", "postgres://u:opensesame@" + closed + "/x", "--smtp", "smtp://u:opensesame@" + closed, "--mail-from", "a@example.com",
		"--oidc-issuer", "http://" + closed, "--oidc-client-id", "x", "--public-url", "https://example.com", "--tls-cert-file", "missing", "--tls-key-file", "missing",
	}, "FAIL  database", "FAIL  mail", "FAIL  sso", "FAIL  tls")
	for _, wrong := range [][]string{{"--public-url", "example.com"}, {"--public-url", "https://example.com/api"}, {"--trusted-proxies", "nginx"}, {"--oidc-issuer", "x"}, {"--smtp", "mail:25"}} {
		examine(true, wrong, "FAIL  settings", wrong[0])
	}
}
