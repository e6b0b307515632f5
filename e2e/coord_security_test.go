package e2e

import (
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

func TestClientsUseAZooKeeperThatWantsTLSAndCredentials(t *testing.T) {
	t.Parallel()
	const root = "/private"
	ctx, z := t.Context(), testenv.StartSecureZooKeeper(t)
	owner := zkconn.Open(zkconn.Options{Servers: []string{z.Addr}, Auth: "fleet:hunter2", Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(owner.Close)
	must(t, owner.AwaitSession(ctx))
	scope := wire.Scope{App: "shop", Version: "1.0", Env: "prod"}
	for _, path := range []string{root + "/.locks", root + "/.elections", wire.InstancesNode(root, scope)} {
		must(t, owner.Create(ctx, path, nil))
		must(t, owner.SetACL(ctx, path, zk.DigestACL(zk.PermAll, "fleet", "hunter2")))
	}
	server := clienttest.New(t)
	server.Advertise(&wire.ZooKeeper{Servers: []string{z.TLSAddr}, Prefix: root})
	server.Publish(scope, clienttest.File(limits, "pool.max=5"))

	encrypted := []string{
		"ROLLCALL_SERVER=" + server.URL, "ROLLCALL_TOKEN=" + server.Token, "ROLLCALL_ZOOKEEPER_ROOT=" + root,
		"ROLLCALL_ZOOKEEPER_CA_FILE=" + z.CAFile, "ROLLCALL_ZOOKEEPER_CERT_FILE=" + z.CertFile, "ROLLCALL_ZOOKEEPER_KEY_FILE=" + z.KeyFile,
	}
	authFile := filepath.Join(rig.Folder(t, files{"auth": "fleet:hunter2\r\n"}), "auth")
	trusted := append(slices.Clip(encrypted), "ROLLCALL_ZOOKEEPER_AUTH_FILE="+authFile)
	start := func(pkg string, env []string, args ...string) *rig.Process {
		return rig.Start(t, rig.Command(t, testenv.Build(t, pkg), env, args...))
	}

	start(rig.Rollcall, encrypted, "lock", "job", "--zookeeper", z.TLSAddr, "--", "true").Wait().Want(1, "not authenticated")
	start(rig.Rollcall, trusted, "lock", "job", "--zookeeper", z.TLSAddr, "--", "true").Wait().Want(0)
	agent := start(rig.RollcallAgent, trusted, "--scope", shop, "--dir", "config", "--instance", "agent", "--election", "boss")
	service := start(rig.ExampleService, trusted, "--scope", shop, "--listen", "127.0.0.1:0", "--instance", "sdk")
	agent.AwaitLog("is now master")
	awaitBothInstances := func(prefix string) {
		testenv.Eventually(t, "the nodes of both instances in "+prefix, func() bool {
			names, err := owner.Children(ctx, wire.InstancesNode(prefix, scope))
			return err == nil && len(names) == 2
		})
	}
	awaitBothInstances(root)
	lacks(t, "the logs", agent.Log()+service.Log(), "hunter2")

	// A real server guards its mirror with credentials of its own, and clients without any still watch it and add their nodes.
	site, address := rig.Embedded(t), unusedAddress(t)
	site.ZooKeeper, site.Prefix = z.TLSAddr, "/guarded"
	serve := site.HostCommand("serve", "--listen", address, "--zookeeper-ca-file", z.CAFile, "--zookeeper-cert-file", z.BothFile)
	serve.Env = append(serve.Env, "ROLLCALL_ZOOKEEPER_AUTH=server:secret")
	rig.Start(t, serve).AwaitLog("listening")
	anonymous := append(slices.Clip(encrypted), "ROLLCALL_SERVER=http://"+address, "ROLLCALL_TOKEN="+site.AdminToken)
	start(rig.Rollcall, anonymous, "publish", shop, rig.Folder(t, files{limits: "pool.max=5"}), "--create").Wait().Want(0)
	testenv.Eventually(t, "the server to make the parent of the instances", func() bool {
		_, err := owner.Stat(ctx, wire.InstancesNode(site.Prefix, scope))
		return err == nil
	})
	if err := owner.Set(ctx, wire.ScopeNode(site.Prefix, scope), nil, -1); !errors.Is(err, zk.ErrNoAuth) {
		t.Errorf("a client's write to the mirror: %v", err)
	}
	start(rig.RollcallAgent, anonymous, "--scope", shop, "--dir", "config")
	start(rig.ExampleService, anonymous, "--scope", shop, "--listen", "127.0.0.1:0")
	awaitBothInstances(site.Prefix)
}
