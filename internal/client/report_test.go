package client

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestReportsSoonerThanTheHeartbeatWhenAsked(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.SetHeartbeat(time.Hour)
	in := running(t, server)
	requests := record(server)
	testenv.Eventually(t, "a report", func() bool { return len(server.Reports(shop)) > 0 })
	server.AskForReports(50 * time.Millisecond)
	in.awaitRevision(server.PublishCanary(shop, value("2")))
	first := server.AwaitReport(shop, "applied", func(r wire.Report) bool { return r.Revision == 2 })
	server.AwaitReport(shop, "ten more", func(r wire.Report) bool { return r.Sequence > first.Sequence+10 })
	if streams := requests.count(wire.SocketRoute); streams > 1 {
		t.Errorf("opened %d streams", streams)
	}
}

func TestReportDelayFollowsTheServerWithinBounds(t *testing.T) {
	for asked, want := range map[int64][2]time.Duration{-1 << 62: {30, 150}, 0: {30, 150}, 150: {150, 300}, 400: {400, 1300}, 1 << 62: {1000, 3700}} {
		for range 100 {
			if got := reportDelay(&wire.Info{HeartbeatMillis: 10_000, ReportDelayMillis: asked}, nil, false); got < want[0]*time.Millisecond || got > want[1]*time.Millisecond {
				t.Fatalf("asked for %d ms: %s", asked, got)
			}
		}
	}
	for range 100 {
		if got := reportDelay(&wire.Info{HeartbeatMillis: 10_000, ReportDelayMillis: 1000}, nil, true); got < time.Second || got > 1700*time.Millisecond {
			t.Fatalf("on a socket: %s", got)
		}
	}
}

func TestReportDelayGrowsWithTheUpdate(t *testing.T) {
	for received, want := range map[int]time.Duration{1 << 10: 150, 100 << 10: 600, wire.MaxReleaseSize: 1000} {
		if got := spreadTime(&wire.Info{HeartbeatMillis: 10_000, ReportDelayMillis: 150}, &Release{received: received}); got != want*time.Millisecond {
			t.Errorf("after %d bytes: %s, want %d ms", received, got, want)
		}
	}
}

func TestFailedReportsSpareAServerThatIsDownOrOverloaded(t *testing.T) {
	refused := errors.New("503")
	for _, c := range []struct {
		watch           string
		connected, slow bool
		err             error
	}{
		{WatchStream, true, false, refused},
		{WatchStream, true, true, errSilent},
		{WatchStream, false, true, refused},
		{WatchZooKeeper, false, false, errSilent}, // only its reports tell it that a server is back
	} {
		client := &Client{watch: c.watch, connected: c.connected}
		pause := client.retryPause(client.newRotation(), c.err)
		if pause > 5*time.Second || (pause >= 2500*time.Millisecond) != c.slow {
			t.Errorf("%+v: %s", c, pause)
		}
	}
}

func TestReportIntervalIsBounded(t *testing.T) {
	for asked, want := range map[int64]time.Duration{
		-1: 10 * time.Second, 0: 10 * time.Second, 1: 50 * time.Millisecond, 500: 500 * time.Millisecond, 1 << 62: 10 * time.Second,
	} {
		if got := reportInterval(&wire.Info{HeartbeatMillis: 10_000, ReportMillis: asked}); got != want {
			t.Errorf("asked for %d ms: %s, want %s", asked, got, want)
		}
	}
}

func TestRefusedReportsCostNeitherTheStreamNorTheLog(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1").RefuseUpgrades()
	server.SetHeartbeat(time.Hour)
	replica := server.Replica().RefuseUpgrades()
	var streams, refused atomic.Int64
	var down atomic.Bool
	hook := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == wire.ScopePath(shop)+wire.StreamRoute {
			streams.Add(1)
		}
		if r.Method == http.MethodPost && down.Load() {
			refused.Add(1)
			clienttest.Refuse(w, http.StatusServiceUnavailable, "unavailable", "the database cannot be reached")
			return
		}
		next.ServeHTTP(w, r)
	}
	server.Intercept(hook)
	replica.Intercept(hook)
	in := running(t, server, servers(server.URL, replica.URL))
	testenv.Eventually(t, "a stream", func() bool { return streams.Load() > 0 })

	down.Store(true)
	in.awaitRevision(server.Publish(shop, value("2")))
	testenv.Eventually(t, "four rounds of reports", func() bool { return refused.Load() >= 8 })
	if status := in.Status(); !status.Connected || status.LastError != nil || streams.Load() != 1 || in.out.count("cannot report") != 1 {
		t.Errorf("status %+v, %d streams, log %q", status, streams.Load(), in.out.all())
	}

	replica.Intercept(nil)
	server.AwaitReport(shop, "revision 2, through the replica that is well", func(r wire.Report) bool { return r.Revision == 2 })
}

// illFor starts an instance that is reported ill under revision 1, and whose checks fail until the test says otherwise.
func illFor(t *testing.T, recovery time.Duration) (server *clienttest.Server, in *instance, ill *atomic.Bool, checks *atomic.Int64) {
	server, ill, checks = serverWith(t, "1"), &atomic.Bool{}, &atomic.Int64{}
	server.SetHeartbeat(100 * time.Millisecond)
	ill.Store(true)
	in = newInstance(t, server, func(o *Options) {
		o.Health = func(context.Context) error {
			defer checks.Add(1)
			if ill.Load() {
				return errors.New("no database")
			}
			return nil
		}
	})
	in.timing.recovery = recovery
	in.start().ready()
	server.AwaitReport(shop, "ill health", func(r wire.Report) bool { return r.Unhealthy != "" })
	return server, in, ill, checks
}

func TestCureIsNotBlamedForTheIllnessBeforeIt(t *testing.T) {
	t.Parallel()
	server, in, ill, checks := illFor(t, time.Hour)
	awaitChecks := func() {
		before := checks.Load()
		testenv.Eventually(t, "more health checks", func() bool { return checks.Load() > before+2 })
	}
	in.awaitRevision(server.PublishCanary(shop, value("2")))
	awaitChecks()
	server.AwaitReport(shop, "applied", func(r wire.Report) bool { return r.Revision == 2 })
	ill.Store(false)
	awaitChecks()
	for _, r := range server.Reports(shop) {
		if r.Revision == 2 && r.Unhealthy != "" {
			t.Fatalf("report = %+v", r)
		}
	}
	ill.Store(true)
	server.AwaitReport(shop, "a relapse", func(r wire.Report) bool { return r.Revision == 2 && r.Unhealthy != "" })
}

func TestIllnessThatOutlastsTheRecoveryIsReported(t *testing.T) {
	t.Parallel()
	server, _, _, _ := illFor(t, 300*time.Millisecond)
	server.PublishCanary(shop, value("2"))
	server.AwaitReport(shop, "ill health", func(r wire.Report) bool { return r.Revision == 2 && r.Unhealthy != "" })
}
