package client

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestAZnodeThatGoesDownMakesTheReplicaAskItsDatabase(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	in.awaitRevision(m.publish("2"))
	testenv.Eventually(t, "the watch to be armed", func() bool { in.mu.Lock(); defer in.mu.Unlock(); return in.heard == 2 })
	// The replica has not noticed a restore, and may know of later generations than the client does.
	m.Intercept(only(wire.PullRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if heard, _ := strconv.ParseInt(r.URL.Query().Get("heard"), 10, 64); heard > 1000 {
			next.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusNotModified)
		}
	}))
	restored := m.Publish(shop, value("restored"))
	m.write("1")
	in.awaitRevision(restored)
}

func TestAZnodeThatStaysBehindWhatWasPulledMakesTheReplicaAskItsDatabase(t *testing.T) {
	t.Parallel()
	m := newMirrored(t)
	in := m.watching()
	testenv.Eventually(t, "the watch to be armed", func() bool { in.mu.Lock(); defer in.mu.Unlock(); return in.heard == 1 })
	var doubted atomic.Bool
	m.Intercept(only(wire.PullRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if heard, _ := strconv.ParseInt(r.URL.Query().Get("heard"), 10, 64); heard > 1000 {
			doubted.Store(true)
		}
		next.ServeHTTP(w, r)
	}))
	// The node has gone up and down again while the client was paused.
	lost := m.Publish(shop, value("lost"))
	m.write("1")
	in.awaitRevision(lost)
	testenv.Eventually(t, "a pull past the replica's cache", doubted.Load)
}
