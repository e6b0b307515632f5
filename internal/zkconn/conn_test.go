package zkconn

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"go.uber.org/goleak"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestMain(m *testing.M) {
	net.DefaultResolver = fakeResolver()
	testenv.Main(m)
}

const shortSession = 2 * time.Second

func dial(t *testing.T, timeout time.Duration, servers ...string) *Conn {
	c := Open(Options{Servers: servers, SessionTimeout: timeout, MaxReply: 16 << 10, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(c.Close)
	return c
}

func connect(t *testing.T, timeout time.Duration, servers ...string) *Conn {
	t.Helper()
	c := dial(t, timeout, servers...)
	awaitLive(t, c, true)
	return c
}

func awaitLive(t *testing.T, c *Conn, want bool) {
	t.Helper()
	testenv.Eventually(t, "a change of session", func() bool { live, _ := c.Session(); return live == want })
}

func put(t *testing.T, c *Conn, path, data string) {
	t.Helper()
	testenv.Eventually(t, "a write to "+path, func() bool {
		return c.Set(t.Context(), path, []byte(data), -1) == nil || c.Create(t.Context(), path, []byte(data)) == nil
	})
}

// background runs f until the returned function or the end of the test stops it.
func background(t *testing.T, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var work sync.WaitGroup
	work.Go(func() { f(ctx) })
	stop = func() { cancel(); work.Wait() }
	t.Cleanup(stop)
	return stop
}

// watch returns a function that waits for the latest notification to be want.
func watch(t *testing.T, c *Conn, path string) (await func(want string)) {
	var latest atomic.Value
	background(t, func(ctx context.Context) {
		c.Watch(ctx, path, func(data []byte) {
			if data == nil {
				data = []byte("missing")
			}
			latest.Store(string(data))
		})
	})
	return func(want string) {
		t.Helper()
		testenv.Eventually(t, "the watch to see "+want, func() bool { return latest.Load() == want })
	}
}

// owner is the session that holds an ephemeral node, or 0.
func owner(t *testing.T, c *Conn, path string) int64 {
	if n, err := c.arm(t.Context(), path); err == nil && n.stat != nil {
		return n.stat.EphemeralOwner
	}
	return 0
}

func TestCreateMakesParentsAndSetHonoursVersions(t *testing.T) {
	t.Parallel()
	addr, prefix := testenv.SharedZooKeeper(t)
	c, ctx := connect(t, 0, addr), t.Context()
	if err := c.Create(ctx, prefix+"/a/b", []byte("1")); err != nil {
		t.Fatal(err)
	}
	if data, _, err := c.Get(ctx, prefix+"/a"); err != nil || data == nil || len(data) != 0 {
		t.Errorf("the parent holds %#v, %v; want empty, not null", data, err)
	}
	if names, err := c.Children(ctx, prefix+"/a"); err != nil || !slices.Equal(names, []string{"b"}) {
		t.Errorf("children = %v, %v", names, err)
	}
	if err := c.Set(ctx, prefix+"/a/b", []byte("2"), 7); !errors.Is(err, zk.ErrBadVersion) {
		t.Errorf("Set with a wrong version: %v", err)
	}
	if err := c.Set(ctx, prefix+"/a/b", make([]byte, 2<<20), -1); err == nil {
		t.Error("an oversized write succeeded")
	}
	if data, version, err := c.Get(ctx, prefix+"/a/b"); err != nil || string(data) != "1" || version != 0 {
		t.Errorf("after refused writes: %q, version %d, %v", data, version, err)
	}
}

func TestWatchFollowsANodeThroughDeletionAndOversizedData(t *testing.T) {
	t.Parallel()
	addr, path := testenv.SharedZooKeeper(t)
	writer := connect(t, 0, addr)
	await := watch(t, connect(t, 0, addr), path)
	await("missing")
	for _, step := range [][2]string{{"1", "1"}, {"2", "2"}, {strings.Repeat("x", 100<<10), ""}, {"3", "3"}} {
		put(t, writer, path, step[0])
		await(step[1])
	}
	if err := writer.Delete(t.Context(), path, -1); err != nil {
		t.Fatal(err)
	}
	await("missing")
	put(t, writer, path, "4")
	await("4")
}

func TestRecoversAfterTheServerLosesItsData(t *testing.T) {
	t.Parallel()
	server := testenv.StartZooKeeper(t)
	c := connect(t, shortSession, server.Addr)
	await := watch(t, c, "/scope")
	background(t, func(ctx context.Context) { c.Hold(ctx, "/instances/me", nil, nil) })
	for range 50 { // far more transactions than the new server will have seen
		put(t, c, "/scope", "old")
	}
	await("old")

	server.Wipe()
	await("missing")
	writer := connect(t, 0, server.Addr)
	put(t, writer, "/scope", "new")
	await("new")
	testenv.Eventually(t, "the ephemeral node", func() bool { return owner(t, writer, "/instances/me") != 0 })
}

func TestRebuildsWatchesAndNodesAfterAnOutage(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*testenv.Relay){"cut": (*testenv.Relay).Cut, "silent": (*testenv.Relay).Silence} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr, path := testenv.SharedZooKeeper(t)
			relay := testenv.NewRelay(t, addr)
			writer, c := connect(t, 0, addr), connect(t, shortSession, relay.Addr)
			put(t, writer, path, "1")
			await := watch(t, c, path)
			background(t, func(ctx context.Context) { c.Hold(ctx, path+"/me", nil, nil) })
			testenv.Eventually(t, "the node", func() bool { return owner(t, writer, path+"/me") != 0 })

			fail(relay)
			if _, _, err := c.Get(t.Context(), path); err == nil {
				t.Error("a call succeeded during the outage")
			}
			testenv.Eventually(t, "expiry", func() bool { return owner(t, writer, path+"/me") == 0 })
			awaitLive(t, c, false)
			if _, _, err := c.Get(t.Context(), path); !errors.Is(err, ErrNoSession) {
				t.Errorf("a call without a session: %v", err)
			}
			put(t, writer, path, "2")
			relay.Restore()
			await("2")
			put(t, writer, path, "3")
			await("3")
			testenv.Eventually(t, "the node again", func() bool { return owner(t, writer, path+"/me") != 0 })
		})
	}
}

func TestShortOutageKeepsTheSession(t *testing.T) {
	t.Parallel()
	addr, path := testenv.SharedZooKeeper(t)
	relay := testenv.NewRelay(t, addr)
	c := connect(t, 30*time.Second, relay.Addr)
	before, _ := c.arm(t.Context(), path)
	relay.Cut()
	awaitLive(t, c, false)
	relay.Restore()
	awaitLive(t, c, true)
	if after, err := c.arm(t.Context(), path); err != nil || after.session != before.session {
		t.Errorf("session %x became %x, %v", before.session, after.session, err)
	}
}

func TestPassesOverPeersThatAreNotZooKeeper(t *testing.T) {
	t.Parallel()
	addr, _ := testenv.SharedZooKeeper(t)
	silent := testenv.NewRelay(t, addr)
	silent.Silence()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	// Each connection tries the servers in an order of its own.
	conns := make([]*Conn, 6)
	for i := range conns {
		conns[i] = dial(t, 4*time.Second, silent.Addr, web.Listener.Addr().String(), addr)
	}
	for _, c := range conns {
		awaitLive(t, c, true)
	}
}

func TestHoldTakesOverTheNodeOfAnEarlierSession(t *testing.T) {
	t.Parallel()
	addr, prefix := testenv.SharedZooKeeper(t)
	path := prefix + "/instances/me"
	earlier, c, observer := connect(t, 0, addr), connect(t, 0, addr), connect(t, 0, addr)
	put(t, earlier, prefix+"/instances", "")
	if err := earlier.createEphemeral(t.Context(), path, nil, zk.FlagEphemeral); err != nil {
		t.Fatal(err)
	}
	self, _ := c.arm(t.Context(), prefix)
	held := func() bool { return owner(t, observer, path) == self.session }
	stop := background(t, func(ctx context.Context) { c.Hold(ctx, path, nil, nil) })
	testenv.Eventually(t, "the takeover", held)
	if earlier.Close(); !held() {
		t.Error("the node went with the earlier session")
	}
	if err := observer.Delete(t.Context(), path, -1); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the node after its deletion", held)
	if stop(); held() {
		t.Error("the node outlasted Hold")
	}
}

func TestFollowsANameToANewAddress(t *testing.T) {
	addr, path := testenv.SharedZooKeeper(t)
	first := testenv.NewRelay(t, addr)
	_, port, _ := net.SplitHostPort(first.Addr)
	if probe, err := net.Listen("tcp", "127.0.0.2:"+port); err != nil {
		t.Skipf("this system has no second loopback address: %v", err)
	} else {
		probe.Close()
	}
	testenv.NewRelayAt(t, "127.0.0.2:"+port, addr)
	resolvedHost.Store(1)

	c := connect(t, 30*time.Second, "zookeeper.test.:"+port)
	await := watch(t, c, path)
	await("missing")
	resolvedHost.Store(2)
	first.Cut()
	put(t, connect(t, 0, addr), path, "moved")
	await("moved")
}

var resolvedHost atomic.Uint32

// fakeResolver resolves every name to 127.0.0.resolvedHost, within the process.
func fakeResolver() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			query := make([]byte, 512)
			if _, err := far.Read(query); err != nil {
				return
			}
			const header = 2 + 12 // with the length that precedes a message on a stream
			end := header + slices.Index(query[header:], 0) + 5
			reply := append([]byte{0, 0, query[2], query[3], 0x81, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[header:end]...)
			if typeA := query[end-3] == 1; typeA {
				reply[9] = 1
				reply = append(reply, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, byte(resolvedHost.Load()))
			}
			reply[1] = byte(len(reply) - 2)
			_, _ = far.Write(reply)
		}()
		return near, nil
	}}
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	addr, _ := testenv.SharedZooKeeper(t)
	silent, cut := testenv.NewRelay(t, addr), testenv.NewRelay(t, addr)
	silent.Silence()
	cut.Cut()
	before := goleak.IgnoreCurrent()
	conns := []*Conn{dial(t, 0, silent.Addr), dial(t, 0, cut.Addr), connect(t, 0, addr)}
	for _, c := range conns {
		c.Close()
		if live, _ := c.Session(); live {
			t.Error("a closed connection has a session")
		}
	}
	silent.Cut()
	goleak.VerifyNone(t, before)
}

func TestAddressesAndPrefixes(t *testing.T) {
	if got, err := ParseServers(" a:1, b ,[::1],"); err != nil || !slices.Equal(got, []string{"a:1", "b:2181", "[::1]:2181"}) {
		t.Errorf("ParseServers = %v, %v", got, err)
	}
	for list, want := range map[string]string{"": "no ZooKeeper", "a:1,b:2/app": "chroot", "zk://a:1": "URL", "a:x": "HOST:PORT", ":1": "HOST:PORT", "a:70000": "HOST:PORT"} {
		if _, err := ParseServers(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseServers(%q) = %v, want %q", list, err, want)
		}
	}
	for prefix, good := range map[string]bool{"/disconf": true, "/a/配置": true, "": false, "/": false, "a": false, "/a/": false, "/a/..": false, "/😀": false, "/zookeeper": false} {
		if err := CheckPrefix(prefix); (err == nil) != good {
			t.Errorf("CheckPrefix(%q) = %v", prefix, err)
		}
	}
}
