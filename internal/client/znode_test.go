package client

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// mirrored is a server with release "1" that writes its znode. Clients reach ZooKeeper through the relay.
type mirrored struct {
	*clienttest.Server
	t      *testing.T
	conn   *zkconn.Conn
	prefix string
	relay  *testenv.Relay
}

func newMirrored(t *testing.T) *mirrored {
	addr, prefix := testenv.SharedZooKeeper(t)
	return newMirroredAt(t, addr, prefix)
}

func newMirroredAt(t *testing.T, addr, prefix string) *mirrored {
	m := &mirrored{Server: clienttest.New(t), t: t, prefix: prefix, relay: testenv.NewRelay(t, addr)}
	m.conn = zkconn.Open(zkconn.Options{Servers: []string{addr}, SessionTimeout: 2 * time.Second, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(m.conn.Close)
	m.Advertise(&wire.ZooKeeper{Servers: []string{m.relay.Addr}, Prefix: prefix})
	m.publish("1")
	return m
}

func (m *mirrored) publish(text string) int64 {
	revision := m.Publish(shop, value(text))
	m.write(fmt.Sprint(m.Generation(shop)))
	return revision
}

func (m *mirrored) write(data string) {
	ctx, path := m.t.Context(), wire.ScopeNode(m.prefix, shop)
	testenv.Eventually(m.t, "a write to the znode", func() bool {
		return m.conn.Set(ctx, path, []byte(data), -1) == nil || m.conn.Create(ctx, path, []byte(data)) == nil
	})
}

func (m *mirrored) awaitNodes(want ...string) {
	m.t.Helper()
	testenv.Eventually(m.t, fmt.Sprint("the instance nodes ", want), func() bool {
		names, err := m.conn.Children(m.t.Context(), wire.InstancesNode(m.prefix, shop))
		return err == nil && slices.Equal(names, want)
	})
}

func (m *mirrored) awaitWatch(watch string) {
	m.t.Helper()
	m.AwaitReport(shop, "watching by "+watch, func(r wire.Report) bool { return r.Watch == watch })
}

// watching starts an instance that waits as long as it takes for its first session.
func (m *mirrored) watching(edits ...func(*Options)) *instance {
	m.t.Helper()
	in := newInstance(m.t, m.Server, append(edits, func(o *Options) { o.Instance = "rack/h1" })...)
	in.timing.firstSession, in.timing.backstop = time.Hour, time.Hour
	in.start().ready()
	m.awaitNodes("rack%2Fh1")
	return in
}

func TestZnodeLeadsToAPullWhateverItHolds(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	requests := record(m.Server)
	in := m.watching()
	in.awaitRevision(m.publish("2"))
	for _, garbage := range []string{"", "garbage", "-5", "99999999999", "1"} {
		revision := m.Publish(shop, value(garbage))
		m.write(garbage)
		in.awaitRevision(revision)
	}
	if m.awaitWatch("zookeeper"); requests.count(wire.SocketRoute)+requests.count(wire.StreamRoute) > 0 {
		t.Errorf("a stream was opened: %q", requests.all())
	}
	in.stop()
	m.awaitNodes()
}

func TestAReplicaThatIsBehindIsToldWhatWasHeard(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	m.Intercept(only(wire.PullRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("heard") == "2" {
			next.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusNotModified)
		}
	}))
	in.awaitRevision(m.publish("2"))
}

func TestPullsBeforeItArmsTheWatchAgainAndMissesNothing(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	awaitArmed := func() {
		generation := m.Generation(shop)
		testenv.Eventually(t, "the watch to be armed", func() bool { in.mu.Lock(); defer in.mu.Unlock(); return in.heard == generation })
	}
	awaitArmed()
	var toZooKeeper sync.RWMutex
	m.relay.SetTap(func(_ []byte, reply bool) bool {
		if !reply {
			toZooKeeper.RLock()
			defer toZooKeeper.RUnlock()
		}
		return true
	})
	unarmed := func(do func()) {
		toZooKeeper.Lock()
		defer toZooKeeper.Unlock()
		do()
	}

	// A pull of the start may overlap the first round, so it is enough that some round needs no second one.
	requests := record(m.Server)
	testenv.Eventually(t, "a release that takes one pull", func() bool {
		from := m.Generation(shop)
		unarmed(func() { in.awaitRevision(m.publish(fmt.Sprint("after ", from))) })
		awaitArmed()
		return requests.count(fmt.Sprintf("generation=%d&", from)) == 1 && from > 1
	})
	var missed int64
	unarmed(func() {
		in.awaitRevision(m.publish("heard"))
		missed = m.publish("unheard")
	})
	in.awaitRevision(missed)
}

func TestReleasePublishedDuringAPullIsNotMissed(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	held, proceed := make(chan struct{}), make(chan struct{})
	var once sync.Once
	m.Intercept(only(wire.PullRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		late := httptest.NewRecorder()
		if next.ServeHTTP(late, r); late.Code == http.StatusOK {
			once.Do(func() { close(held); <-proceed })
		}
		maps.Copy(w.Header(), late.Header())
		w.WriteHeader(late.Code)
		_, _ = io.Copy(w, late.Body)
	}))
	m.publish("2")
	<-held
	m.publish("3")
	testenv.Eventually(t, "the watch to fire", func() bool { in.mu.Lock(); defer in.mu.Unlock(); return in.heard == 3 })
	close(proceed)
	in.awaitRevision(3)
}

func TestUsesTheStreamWithoutASessionAndGoesBack(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	m.relay.Cut()
	m.awaitWatch("stream")
	m.awaitNodes()
	in.awaitRevision(m.publish("2"))
	m.relay.Restore()
	m.awaitWatch("zookeeper")
	m.awaitNodes("rack%2Fh1")
	in.awaitRevision(m.publish("3"))
}

func TestCatchesUpAfterBeingCutOffPastExpiry(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	m.Stop()
	m.relay.Silence()
	m.awaitNodes()
	missed := m.publish("2")
	m.relay.Restore()
	m.awaitNodes("rack%2Fh1")
	m.Start()
	in.awaitRevision(missed)
	in.awaitRevision(m.publish("3"))
}

func TestWipedZooKeeperChangesNothing(t *testing.T) {
	t.Parallel()
	zooKeeper := testenv.StartZooKeeper(t)
	m := newMirroredAt(t, zooKeeper.Addr, "/disconf")
	in := m.watching()
	zooKeeper.Wipe()
	m.awaitNodes("rack%2Fh1")
	in.awaitLog("lost the connection to ZooKeeper")
	in.awaitRevision(m.publish("2"))
	in.wantOffers("1", "2")
}

func TestBackstopFindsAReleaseThatNoZnodeAnnounced(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := newInstance(t, m.Server)
	in.timing.backstop, in.timing.firstSession = 100*time.Millisecond, time.Hour
	in.start()
	m.awaitNodes(in.options.Instance)
	for range 3 {
		in.awaitRevision(m.Publish(shop, value("unannounced")))
	}
}

func TestFollowsWhatTheServerAdvertises(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching(func(o *Options) { o.Watch = WatchZooKeeper })
	m.Advertise(nil)
	m.awaitWatch("stream")
	m.awaitNodes()
	in.awaitLog("advertises no ZooKeeper")
	m.Advertise(&wire.ZooKeeper{Servers: []string{m.relay.Addr}, Prefix: m.prefix})
	m.awaitNodes("rack%2Fh1")
}

func TestStreamsIfAskedToOrIfZooKeeperIsDownFromTheStart(t *testing.T) {
	t.Parallel()
	for _, watch := range []string{WatchStream, WatchAuto} {
		m := newMirrored(t)
		if watch == WatchAuto {
			m.relay.Cut()
		}
		in := running(t, m.Server, func(o *Options) { o.Watch = watch })
		m.awaitWatch("stream")
		in.awaitRevision(m.Publish(shop, value("2")))
	}
}

func TestRunLeavesNoGoroutine(t *testing.T) {
	m := newMirrored(t)
	before := goleak.IgnoreCurrent()
	in := m.watching()
	m.relay.Cut()
	m.awaitWatch("stream")
	in.stop()
	goleak.VerifyNone(t, before)
}
