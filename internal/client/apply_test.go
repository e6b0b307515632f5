package client

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestReportsWhatItRunsAndThatItLeaves(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	in := running(t, server, func(o *Options) { o.Instance, o.Labels = "h1", map[string]string{"zone": "east"} })
	r := server.AwaitReport(shop, "applied", inState(wire.Applied))
	if r.Instance != "h1" || r.Labels["zone"] != "east" || r.Revision != 1 || r.Release != r.Offered || r.Watch != "stream" || r.Client != "sdk" || r.Host == "" {
		t.Errorf("report = %+v", r)
	}
	in.SetDrift("edited by hand")
	server.AwaitReport(shop, "drift", func(r wire.Report) bool { return r.Drift == "edited by hand" })
	in.stop()
	server.AwaitReport(shop, "leaving", func(last wire.Report) bool { return last.Leaving && last.Run == r.Run && last.Sequence > r.Sequence })
}

func TestRejectedReleaseIsReportedMaskedAndNotOfferedAgain(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	in := running(t, server)
	server.PublishCanary(shop, clienttest.Secret(value("bad-hunter2")))
	r := server.AwaitReport(shop, "rejected", inState(wire.Rejected))
	if r.Revision != 1 || r.Offered == r.Release || r.Reason != "cannot use ***" {
		t.Errorf("report = %+v", r)
	}
	if err := in.Status().LastError; !errors.Is(err, ErrRejected) || strings.Contains(err.Error(), "hunter2") || in.out.count("hunter2") > 0 {
		t.Errorf("last error %v, log %q", err, in.out.all())
	}
	requests := record(server)
	server.DropConnections()
	testenv.Eventually(t, "a new stream", func() bool { return requests.count(wire.SocketRoute) > 0 })
	server.Abort(shop)
	server.AwaitReport(shop, "applied again", inState(wire.Applied))
	in.awaitRevision(server.Publish(shop, value("3")))
	in.wantOffers("1", "bad-hunter2", "3")
}

func TestPromotionAppliesNothingAndAbortGoesBack(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "5")
	in := running(t, server)
	in.awaitRevision(server.PublishCanary(shop, value("9")))
	server.Abort(shop)
	in.awaitRevision(1)
	in.awaitRevision(server.PublishCanary(shop, value("6")))
	server.Promote(shop)
	in.await("the promotion", func(s Status) bool { return !s.Canary })
	in.wantOffers("5", "9", "5", "6")
}

func TestQuickReleasesAreWholeInOrderAndEndOnTheLast(t *testing.T) {
	t.Parallel()
	server := clienttest.New(t)
	publish := func(n int) int64 {
		return server.Publish(shop, clienttest.File("a", strconv.Itoa(n)), clienttest.File("b", strconv.Itoa(n)), value("same"))
	}
	publish(1)
	var last int64
	in := running(t, server, func(o *Options) {
		o.Apply = func(_ context.Context, r *Release) error {
			if want := fmt.Sprint(r.Revision); len(r.Entries) != 3 || string(r.Entries[0].Content) != want || string(r.Entries[1].Content) != want || r.Revision <= last {
				t.Errorf("after revision %d came %+v", last, r)
			}
			last = r.Revision
			return nil
		}
	})
	for n := 2; n <= 200; n++ {
		if revision := publish(n); n%10 == 0 {
			in.awaitRevision(revision)
		}
	}
}

func TestFileDeletedAndCreatedAgainEndsOnTheNewContent(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "old")
	in := running(t, server)
	in.awaitRevision(server.Publish(shop))
	in.awaitRevision(server.Publish(shop, value("old")))
	server.Publish(shop)
	in.awaitRevision(server.Publish(shop, value("new")))
	if got := in.offers.all(); got[1] != "" || got[2] != "old" || got[len(got)-1] != "new" {
		t.Errorf("Apply got %q", got)
	}
}

func TestSlowApplyDelaysNeitherReceivingNorHeartbeats(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.SetHeartbeat(300 * time.Millisecond)
	proceed := make(chan struct{})
	in := running(t, server, func(o *Options) {
		o.Apply = func(ctx context.Context, r *Release) error {
			if r.Revision == 2 {
				select {
				case <-proceed:
				case <-ctx.Done():
				}
			}
			return nil
		}
	})
	server.Publish(shop, value("2"))
	testenv.Eventually(t, "the slow Apply", func() bool { return in.offers.count("2") > 0 })
	server.Publish(shop, value("3"))
	server.Publish(shop, value("4"))
	in.await("revision 4 to be received", func(s Status) bool { return s.Offered == 4 })
	first := server.AwaitReport(shop, "pending", inState(wire.Pending))
	server.AwaitReport(shop, "heartbeats", func(r wire.Report) bool {
		return r.Sequence > first.Sequence+2 && r.State == wire.Pending && r.Revision == 1
	})
	close(proceed)
	in.awaitRevision(4)
	in.wantOffers("1", "2", "4")
}

func TestBurstsMergeButNotForEver(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	in := running(t, server, func(o *Options) { o.Quiet, o.MaxDelay = time.Hour, time.Second })
	for n := 2; n <= 30; n++ {
		server.Publish(shop, value(strconv.Itoa(n)))
	}
	in.awaitRevision(30)
	if got := in.offers.all(); len(got) > 3 {
		t.Errorf("Apply got %q", got)
	}
}

func TestApplyIsTriedAgainWhenItAsks(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	var full atomic.Bool
	in := running(t, server, func(o *Options) {
		o.Apply = func(context.Context, *Release) error {
			if full.Load() {
				return fmt.Errorf("the disk is full; %w", ErrRetry)
			}
			return nil
		}
	})
	full.Store(true)
	server.Publish(shop, value("2"))
	server.AwaitReport(shop, "rejected", inState(wire.Rejected))
	full.Store(false)
	in.awaitRevision(2)
}

func TestIllHealthIsReportedUntilItEnds(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.SetHeartbeat(time.Hour)
	var ill atomic.Bool
	in := running(t, server, func(o *Options) {
		o.Health = func(context.Context) error {
			if ill.Load() {
				return errors.New("cannot log in with hunter2")
			}
			return nil
		}
	})
	in.awaitRevision(server.PublishCanary(shop, clienttest.Secret(value("hunter2"))))
	ill.Store(true)
	server.AwaitReport(shop, "ill health", func(r wire.Report) bool { return r.Unhealthy == "cannot log in with ***" && r.State == wire.Applied })
	ill.Store(false)
	server.AwaitReport(shop, "health", func(r wire.Report) bool { return r.Unhealthy == "" })
}

func TestStartFailsAtOnceWhenAPersonMustAct(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit func(*Options)
		is   error
		text string
	}{
		"wrong token":   {func(o *Options) { o.Token = "wrong-token" }, ErrRefused, "401 Unauthorized: the token is not known"},
		"unknown scope": {func(o *Options) { o.Scope.Env = "prdo" }, ErrRefused, "there is no scope shop/1.0/prdo"},
		"bad release":   {func(*Options) {}, ErrRejected, "revision 1 rejected: cannot use bad"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serverWith(t, "bad")
			for _, err := range []error{newInstance(t, server, c.edit).start().waitReady(), newInstance(t, server, c.edit).Once(t.Context())} {
				if !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.text) || errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("error = %v", err)
				}
			}
		})
	}
}

func TestStartWaitsForAServerAndAFirstRelease(t *testing.T) {
	t.Parallel()
	server := clienttest.New(t)
	server.Create(shop)
	server.Stop()
	in := newInstance(t, server).start()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	awaitCause := func(cause string) {
		testenv.Eventually(t, cause, func() bool { return strings.Contains(in.WaitReady(ended).Error(), cause) })
	}
	awaitCause("connection refused")
	server.Start()
	awaitCause("no release yet")
	server.Publish(shop, value("1"))
	in.ready().wantOffers("1")
}

func TestOnceReportsOnceAndFetchNever(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	dir := t.TempDir()
	if release, err := newInstance(t, server, cachedIn(dir)).Fetch(t.Context()); err != nil || release.Revision != 1 || len(cacheFiles(t, dir)) > 0 {
		t.Fatalf("Fetch = %+v, %v", release, err)
	}
	if err := newInstance(t, server).Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	if r := server.Reports(shop); len(r) != 1 || !r[0].Leaving || r[0].Watch != "once" || r[0].State != wire.Applied {
		t.Errorf("reports = %+v", r)
	}
}

func TestLongReasonKeepsBothEnds(t *testing.T) {
	got := shorten("check failed: " + strings.Repeat("北", 5000) + "line 7")
	if len(got) > wire.MaxReasonLength || !utf8.ValidString(got) || !strings.HasPrefix(got, "check failed") || !strings.HasSuffix(got, "line 7") {
		t.Errorf("%d bytes: %q", len(got), got)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, edit := range map[string]func(*Options){
		"ROLLCALL_SERVER":  servers(),
		"ROLLCALL_TOKEN":   func(o *Options) { o.Token = " \n" },
		"line break":       func(o *Options) { o.Token = "hunter2\nb" },
		"URL 2 of 2":       servers("http://a", "localhost:8080"),
		"has a user":       servers("http://me:hunter2@a"),
		"none of auto":     func(o *Options) { o.Watch = "poll" },
		"holds '='":        func(o *Options) { o.Labels = map[string]string{"a=b": ""} },
		"1 to 64 letters":  func(o *Options) { o.Scope.App = ".." },
		"control characte": func(o *Options) { o.Instance = "a\tb" },
	} {
		options := Options{Servers: []string{"http://a"}, Token: "t", Scope: shop}
		edit(&options)
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
