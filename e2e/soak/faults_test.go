//go:build linux

package soak

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// spared is how many of the agents are never killed, so that a leak in them can add up. One replica is spared too.
const spared = 2

type fault struct {
	// Faults that overlap have different targets.
	kind, target string
	// alsoTakes is a second target, for a fault that two others must keep clear of.
	alsoTakes string
	// detail says which part of the target it strikes.
	detail string
	inject func() (heal func())
	// lingers says that it leaves connections that are dead for good, which only a timeout can tell.
	lingers bool
	// healsLast says that its healing needs the rest to work: a replica does not start without its database.
	healsLast bool
	// silencesAll says that no report is stored while it lasts.
	silencesAll bool
	turn        turn
}

// turn orders the faults of an episode. Those that need the installation to work are injected early.
type turn int

const (
	first turn = iota - 3
	second
	third
)

func (f fault) clashes(other fault) bool {
	return f.target == other.target || f.alsoTakes == other.target || f.target == other.alsoTakes
}

// outlasting is the healing of a fault that is no outage: it stays until clients have converged in spite of it.
func (w *world) outlasting(end func()) (heal func()) {
	return func() { w.afterwards = append(w.afterwards, end) }
}

func (w *world) allFaults(movableClocks bool) map[string][]fault {
	byKind := map[string][]fault{}
	faults := slices.Concat(w.processFaults(), w.zooKeeperFaults(), w.networkFaults(),
		w.databaseFaults(), w.proxyFaults(), w.tokenFaults())
	if movableClocks {
		faults = append(faults, w.clockFaults()...)
	}
	for _, f := range faults {
		byKind[f.kind] = append(byKind[f.kind], f)
	}
	return byKind
}

func pause(what, target string, signal func(syscall.Signal)) fault {
	return fault{kind: "pause " + what, target: target, inject: func() func() {
		signal(syscall.SIGSTOP)
		return func() { signal(syscall.SIGCONT) }
	}}
}

// striking records when a fault keeps these clients from working, which is a cause for an undo.
func (w *world) striking(how history.How, f fault, clients ...string) fault {
	inject := f.inject
	f.inject = func() func() {
		start, heal := time.Now(), inject()
		return func() {
			heal()
			w.record(func(h *history.History) {
				h.Strikes = append(h.Strikes, history.Strike{How: how, Clients: clients, Start: start, End: time.Now()})
			})
		}
	}
	return f
}

func (w *world) processFaults() []fault {
	var inApplication []string
	for _, client := range sdkClients() {
		inApplication = append(inApplication, client.name)
	}
	faults := []fault{
		pause("PostgreSQL", "database", w.database.Signal),
		w.striking(history.Paused,
			pause("application", "application", func(s syscall.Signal) { w.application.Signal(s) }), inApplication...),
		{kind: "kill PostgreSQL", target: "database", silencesAll: true, inject: func() func() {
			w.database.Kill()
			return w.startDatabase
		}},
	}
	for i, r := range w.replicas {
		faults = append(faults,
			pause("replica", r.name, func(s syscall.Signal) { r.Signal(s) }),
			fault{kind: "stop reading", target: r.name, inject: func() func() { return w.stopReading(r) }})
		if i > 0 {
			faults = append(faults, fault{kind: "kill replica", target: r.name, healsLast: true, inject: func() func() {
				r.Kill()
				return func() { w.startReplica(r) }
			}})
		}
	}
	for i, a := range w.agents {
		ofAgent := map[history.How]fault{
			history.Paused: pause("agent", a.name, func(s syscall.Signal) { a.Signal(s) }),
			// The small files fit, and the text and the last good copy do not.
			history.FullDisk: {kind: "full disk", target: a.name, inject: func() func() { return a.LimitFileSize(textSize / 2) }},
		}
		if i >= spared {
			ofAgent[history.Killed] = fault{kind: "kill agent", target: a.name, inject: func() func() {
				a.Kill()
				return func() { w.restart(a) }
			}}
		}
		for how, f := range ofAgent {
			faults = append(faults, w.striking(how, f, a.name))
		}
	}
	return faults
}

// stopReading opens WebSockets and event streams, and never reads them. They ask for no patches, and their buffers are
// as small as on a real network, so a few releases fill them.
func (w *world) stopReading(r *replica) (heal func()) {
	dialer := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 2<<10)
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 536)
		})
	}}
	for i, name := range slices.Repeat([]string{raceScope, stagedScope}, 6) {
		conn, err := dialer.Dial("tcp", r.address())
		if err != nil {
			w.t.Fatal(err)
		}
		scope, _ := wire.ParseScope(name)
		route, upgrade := wire.StreamRoute, ""
		if i%4 < 2 {
			route, upgrade = wire.SocketRoute, upgradeHeaders
		}
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: soak\r\nAuthorization: Bearer %s\r\n%s\r\n",
			wire.ScopePath(scope)+route, w.site.ClientToken(), upgrade)
		w.stalled = append(w.stalled, stalled{conn, time.Now()})
	}
	return func() {}
}

const (
	upgradeHeaders = "Connection: Upgrade\r\nUpgrade: websocket\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c3RhbGxlZCBieSBzb2FrIQ==\r\n"
	// stallFor spans several episodes, so that a socket fills up and the replica's patience with it runs out.
	stallFor = time.Minute
)

// stalled is a stream that nobody reads.
type stalled struct {
	net.Conn
	opened time.Time
}

func (w *world) closeStalled(olderThan time.Duration) {
	for len(w.stalled) > 0 && time.Since(w.stalled[0].opened) > olderThan {
		w.stalled[0].Close()
		w.stalled = w.stalled[1:]
	}
}

func (w *world) zooKeeperFaults() []fault {
	const target = "ensemble"
	var paused *testenv.ZooKeeper
	return []fault{
		pause("ZooKeeper leader", target, func(s syscall.Signal) {
			if s == syscall.SIGSTOP {
				paused = w.ensemble.Leader()
			}
			if paused.Signal(s); s == syscall.SIGCONT {
				w.ensemble.Start()
			}
		}),
		{kind: "kill ZooKeeper leader", target: target, inject: func() func() {
			w.ensemble.Leader().Stop()
			return w.ensemble.Start
		}},
		{kind: "kill ZooKeeper quorum", target: target, inject: func() func() {
			for _, node := range shuffled(w.random, w.ensemble.Nodes)[1:] {
				node.Stop()
			}
			return w.ensemble.Start
		}},
		{kind: "wipe ZooKeeper", target: target, inject: func() func() {
			w.ensemble.Stop()
			return func() {
				w.ensemble.Wipe()
				w.zookeeper.Close() // the soak's own look at the tree must not wait for its session to time out
				w.zookeeper = w.dialZooKeeper()
			}
		}},
	}
}

func (w *world) dialZooKeeper() *zkconn.Conn {
	return zkconn.Open(zkconn.Options{Servers: w.ensemble.Addrs(), Logger: slog.New(slog.DiscardHandler)})
}

// networkFaults strike each kind of link for one replica or node, or for all at once.
func (w *world) networkFaults() (faults []fault) {
	add := func(link string, groups ...[]*testenv.Relay) {
		for i, relays := range append(groups, slices.Concat(groups...)) {
			which := fmt.Sprint(i)
			if i == len(groups) {
				which = "all"
			}
			each := func(do func(*testenv.Relay)) {
				for _, relay := range relays {
					do(relay)
				}
			}
			for how, strike := range map[string]func(*testenv.Relay){"cut": (*testenv.Relay).Cut, "silent": (*testenv.Relay).Silence, "slow": slowDown} {
				faults = append(faults, fault{
					kind: how + " " + link, target: link, detail: which, lingers: how == "silent",
					silencesAll: which == "all" && how != "slow" && !strings.Contains(link, "ZooKeeper"),
					inject: func() func() {
						each(strike)
						return func() { each(restore) }
					},
				})
			}
		}
	}
	var toDatabase, toZooKeeper [][]*testenv.Relay
	for _, r := range w.replicas {
		toDatabase, toZooKeeper = append(toDatabase, []*testenv.Relay{r.toDatabase}), append(toZooKeeper, r.toZooKeeper)
	}
	add("client-replica", slices.Collect(slices.Chunk(w.fronts(), 1))...)
	add("client-ZooKeeper", slices.Collect(slices.Chunk(w.clientsToZooKeeper, 1))...)
	add("replica-database", toDatabase...)
	add("replica-ZooKeeper", toZooKeeper...)
	return faults
}

func slowDown(relay *testenv.Relay) {
	relay.SetTap(func([]byte, bool) bool {
		time.Sleep(rand.N(600 * time.Millisecond))
		return true
	})
}

func restore(relay *testenv.Relay) {
	relay.SetTap(func([]byte, bool) bool { return true })
	relay.Restore()
}
