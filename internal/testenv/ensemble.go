package testenv

import (
	"fmt"
	"strings"
	"testing"
)

// ensembleConfig gives followers 20 s to join and 5 s to answer, in ticks of 0.1 s: tests share busy machines.
const ensembleConfig = "initLimit=200\nsyncLimit=50\n"

// Ensemble is three ZooKeeper servers. Each of them can be stopped, started and wiped, from one goroutine at a time.
type Ensemble struct {
	Nodes []*ZooKeeper

	t testing.TB
}

// StartEnsemble returns once all three serve. They last as long as the test. Settings, as NAME=VALUE, replace the usual ones.
func StartEnsemble(t testing.TB, settings ...string) *Ensemble {
	t.Helper()
	needZooKeeper(t)
	const size = 3
	config := ensembleConfig + strings.Join(settings, "\n") + "\n"
	for id := 1; id <= size; id++ {
		config += fmt.Sprintf("server.%d=%s:%d\n", id, loopback(FreePort(t)), FreePort(t))
	}
	e := &Ensemble{t: t}
	for id := 1; id <= size; id++ {
		z, err := newZooKeeper(t.TempDir(), config)
		if err != nil {
			t.Fatal(err)
		}
		z.t, z.member = t, id
		t.Cleanup(z.Stop)
		e.Nodes = append(e.Nodes, z)
	}
	e.Start()
	return e
}

// Addrs lists the servers' addresses.
func (e *Ensemble) Addrs() (addrs []string) {
	for _, z := range e.Nodes {
		addrs = append(addrs, z.Addr)
	}
	return addrs
}

// String is the list for --zookeeper.
func (e *Ensemble) String() string { return strings.Join(e.Addrs(), ",") }

// Leader waits until a server leads, and returns it.
func (e *Ensemble) Leader() (leader *ZooKeeper) {
	e.t.Helper()
	Eventually(e.t, "ZooKeeper to have a leader", func() bool {
		for _, z := range e.Nodes {
			if z.process != nil && z.mode() == "leader" {
				leader = z
			}
		}
		return leader != nil
	})
	return leader
}

// Start starts the servers that are stopped, and waits until all serve.
func (e *Ensemble) Start() {
	e.t.Helper()
	for _, z := range e.Nodes {
		if z.process == nil {
			if err := z.launch(); err != nil {
				e.t.Fatal(err)
			}
		}
	}
	for _, z := range e.Nodes {
		if err := z.process.await(z.serving); err != nil {
			e.t.Fatal(err)
		}
	}
}

// Stop kills all servers. Their data remains.
func (e *Ensemble) Stop() {
	for _, z := range e.Nodes {
		z.Stop()
	}
}

// Wipe restarts the whole ensemble with no data. A single server that is wiped gets its data back from the others.
func (e *Ensemble) Wipe() {
	e.t.Helper()
	for _, z := range e.Nodes {
		z.erase()
	}
	e.Start()
}
