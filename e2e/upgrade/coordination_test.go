package upgrade

import (
	"slices"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestBothVersionsShareLocksAndReadEachOthersNodes(t *testing.T) {
	t.Parallel()
	old, site := released(t), rig.Production(t)
	root := []string{"--zookeeper-root", site.Prefix + "-coordination"}
	lock := func(programs string, flags ...string) *rig.Process {
		site.Programs = programs
		args := slices.Concat([]string{"lock", "job"}, root, flags, []string{"--", "sh", "-c", "echo inside; exec sleep 600"})
		return rig.Start(t, site.HostCommand(args...))
	}
	services := func() adminapi.Services { return do(t, site.Admin(), adminapi.ListServices, adminapi.ServicesQuery{}) }
	holder := func() []any {
		held := services().Locks[0]
		return []any{held.Owner, held.Scope, held.Waiting}
	}
	site.Programs, site.Flags = old, root
	server := site.StartServer()
	site.Publish(child, limits, poolMax(1))

	first := lock(today, "--owner", "new", "--scope", child)
	first.AwaitOutput("inside")
	site.StartAgent(child, slices.Concat(root, []string{"--health", "true", "--register", "shop=http://10.0.0.5:80"})...)
	second := lock(old, "--owner", "old")
	second.AwaitLog("waiting")
	testenv.Eventually(t, "the released server to list today's provider and the waiter", func() bool {
		found := services()
		return len(found.Services) == 2 && len(found.Services[1].Providers) == 1 && found.Locks[0].Waiting > 0
	})
	equal(t, "today's holder, to the released server", holder(), []any{"new", "", 1})

	first.Signal(syscall.SIGTERM)
	second.AwaitOutput("inside")
	lock(today, "--try", "--scope", child).Wait().Want(1, "held by another")
	server.Stop()
	server.Start()
	testenv.Eventually(t, "today's server to have a session", func() bool {
		return do(t, site.Admin(), adminapi.GetStatus, adminapi.None{}).ZooKeeper.Up
	})
	equal(t, "the released holder, to today's server", holder(), []any{"old", "", 0})
}
