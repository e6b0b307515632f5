//go:build linux

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

const (
	// Publishers race for raceScope, each naming its base. stagedScope has rollouts.
	raceScope, stagedScope = "soak/default/race", "soak/default/staged"
	// watchedScope has few releases, so that its clients are well for long enough to have a say in a probation.
	watchedScope = "soak/default/watched"
	prefix       = "/soak"
)

var (
	scopes     = []string{raceScope, stagedScope, watchedScope}
	watchModes = []string{"zookeeper", "stream"}
	// slowTicks keep the ensemble's usual limits in seconds. The soak has no short sessions, which need quick ticks.
	slowTicks = []string{"tickTime=1000", "initLimit=20", "syncLimit=5"}
)

// world is the installation under test, with default settings, and what has been recorded of it.
// Every connection of its programs passes a relay. Those of the soak itself do not.
type world struct {
	t      *testing.T
	random *rand.Rand

	site      *rig.Site
	database  *rig.Database
	ensemble  *testenv.Ensemble
	zookeeper *zkconn.Conn
	replicas  []*replica
	// clientsToZooKeeper has a relay for each node.
	clientsToZooKeeper []*testenv.Relay
	agents             []*agent
	application        *rig.Process
	applicationURL     string
	// runs counts the restarts of the application, which has one only after a crash.
	runs    int
	witness *httptest.Server
	// clients gives each client's scope.
	clients map[string]string
	// deadStreamsUntil is when clients will have given up on all streams that a silence has killed.
	deadStreamsUntil time.Time

	faults    map[string][]fault
	processes map[string][]*rig.Process
	releases  map[string][]history.Release
	published atomic.Int64
	// secrets gives the digest of a secret by its address, since the database has only its ciphertext.
	secrets map[string]string
	// afterwards ends the faults that outlast their episode.
	afterwards []func()
	stalled    []stalled
	paths      paths
	// unsettled counts the last episodes in a row after which something stayed wrong.
	unsettled int
	// violations has a line for each, once the history is checked.
	violations []byte

	mu      sync.Mutex
	history history.History
	// held is each client's first hold of what it holds now.
	held map[string]history.Hold
}

type replica struct {
	*rig.Server
	name              string
	front, toDatabase *testenv.Relay
	toZooKeeper       []*testenv.Relay
	clock             wallClock
}

func (r *replica) address() string { return strings.TrimPrefix(r.URL, "http://") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T, random *rand.Rand, movableClocks bool) *world {
	testenv.PostgresProgram(t, "postgres") // or the test is skipped, with nothing built
	var building sync.WaitGroup
	defer building.Wait()
	building.Go(func() {
		for _, program := range []string{rig.Rollcall, rig.RollcallAgent, applicationPackage} {
			testenv.Build(t, program)
		}
	})
	w := &world{
		t: t, random: random, database: rig.StartDatabase(t), ensemble: testenv.StartEnsemble(t, slowTicks...),
		clients: map[string]string{}, processes: map[string][]*rig.Process{}, releases: map[string][]history.Release{},
		held: map[string]history.Hold{}, secrets: map[string]string{},
	}
	w.site = rig.OnDatabase(t, rig.DatabaseURL(w.database.Addr))
	w.started("postgres", w.database.Process)
	w.site.Prefix = prefix
	if movableClocks {
		w.site.Programs = programsWithMovableClock(t)
	}
	w.zookeeper = w.dialZooKeeper()
	t.Cleanup(func() { w.zookeeper.Close() })
	w.clientsToZooKeeper = w.relaysToZooKeeper()
	for i := range 3 {
		r := &replica{name: fmt.Sprint("replica-", i), toDatabase: testenv.NewRelay(t, w.database.Addr), toZooKeeper: w.relaysToZooKeeper()}
		r.Server = w.site.AddServer("--database", rig.DatabaseURL(r.toDatabase.Addr),
			"--zookeeper", list("", r.toZooKeeper), "--zookeeper-advertise", list("", w.clientsToZooKeeper))
		r.front, r.clock = testenv.NewRelay(t, r.address()), newWallClock(t)
		r.Env = []string{r.clock.variable()}
		w.replicas = append(w.replicas, r)
		w.startReplica(r)
	}
	w.createScopes()
	w.createTokens()
	w.startClients()
	w.faults = w.allFaults(movableClocks)
	return w
}

func (w *world) startReplica(r *replica) {
	r.Start()
	w.started(r.name, r.Process)
}

func (w *world) relaysToZooKeeper() (relays []*testenv.Relay) {
	for _, address := range w.ensemble.Addrs() {
		relays = append(relays, testenv.NewRelay(w.t, address))
	}
	return relays
}

func (w *world) fronts() (relays []*testenv.Relay) {
	for _, r := range w.replicas {
		relays = append(relays, r.front)
	}
	return relays
}

func list(scheme string, relays []*testenv.Relay) string {
	var addresses []string
	for _, relay := range relays {
		addresses = append(addresses, scheme+relay.Addr)
	}
	return strings.Join(addresses, ",")
}

// started keeps a process for its log.
func (w *world) started(name string, process *rig.Process) {
	w.processes[name] = append(w.processes[name], process)
}

func (w *world) record(add func(*history.History)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	add(&w.history)
}

// incident notes a violation, and lets the run go on.
func (w *world) incident(kind history.Kind, format string, args ...any) {
	violation := history.Violation{Kind: kind, Detail: time.Now().Format("at 15:04:05.000 ") + fmt.Sprintf(format, args...)}
	w.t.Log("VIOLATION", violation)
	w.record(func(h *history.History) { h.Incidents = append(h.Incidents, violation) })
}

// recorded completes the history with a fresh reading of every release or, if the database is down, with the last.
func (w *world) recorded() (whole history.History) {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	fresh := map[string][]history.Release{}
	if err := w.readReleases(ctx, w.database.Pool, fresh); err != nil {
		w.t.Errorf("the last reading of the releases failed, so what follows may be for want of it: %v", err)
		fresh = w.releases
	}
	w.record(func(h *history.History) {
		h.Releases = slices.Concat(fresh[raceScope], fresh[stagedScope], fresh[watchedScope])
		h.Clients = w.clients
		whole = *h
	})
	return whole
}
