package client

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// traffic counts what a client's connections do.
type traffic struct{ open, received atomic.Int64 }

type countedConn struct {
	net.Conn
	*traffic
	closed atomic.Bool
}

func (c *countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.Conn.Close()
}

func (tr *traffic) count(o *Options) {
	o.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		tr.open.Add(1)
		return &countedConn{Conn: conn, traffic: tr}, nil
	}}}
}

func (in *instance) awaitStream(onSocket bool) {
	in.t.Helper()
	testenv.Eventually(in.t, "a stream", func() bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		return in.held != nil && (in.held.socket != nil) == onSocket
	})
}

func publishAndAwaitReport(server *clienttest.Server, entries ...wire.Entry) {
	revision := server.Publish(shop, entries...)
	server.AwaitReport(shop, "the revision", func(r wire.Report) bool { return r.Revision == revision })
}

func largeFile(changed string) wire.Entry {
	var text bytes.Buffer
	for i := range 3000 {
		fmt.Fprintln(&text, "key", i, "=", i*i)
	}
	return clienttest.File("large.txt", changed+text.String()+changed)
}

// fakeSocket accepts the upgrade, sends the messages, and then only reads.
func fakeSocket(messages ...wire.Message) clienttest.Hook {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer conn.CloseNow() //nolint:errcheck // it has failed already
		for _, message := range messages {
			_ = conn.Write(r.Context(), websocket.MessageBinary, wire.Encode(&message))
		}
		for err == nil {
			_, _, err = conn.Read(r.Context())
		}
	}
}

func TestAnInstanceKeepsOneConnectionAndReturnsWithOneRequest(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.SetHeartbeat(time.Hour)
	var tr traffic
	in := running(t, server, tr.count)
	in.awaitStream(true)
	publishAndAwaitReport(server, value("2"))
	testenv.Eventually(t, "one connection", func() bool { return tr.open.Load() == 1 })

	requests := record(server)
	publishAndAwaitReport(server, value("3"))
	server.DropConnections()
	testenv.Eventually(t, "a new socket", func() bool { return requests.count(wire.SocketRoute) > 0 })
	in.awaitStream(true)
	publishAndAwaitReport(server, value("4"))
	if len(requests.all())-requests.count(wire.ReportRoute) != 1 || requests.count(wire.ReportRoute) > 1 {
		t.Errorf("requests: %q", requests.all())
	}
}

func TestAProxyThatRefusesTheUpgradeCostsNoReleaseAndIsAskedAgain(t *testing.T) {
	t.Parallel()
	for name, refuse := range map[string]clienttest.Hook{
		"by a status": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusForbidden) },
		"as a server without the route": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			clienttest.Refuse(w, http.StatusNotFound, "not_found", "this server has no route")
		},
		"by dropping the headers": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Del("Upgrade")
			next.ServeHTTP(w, r)
		},
		"by a page":           answerWith("text/html", "<html>"),
		"by hanging up":       func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"by never answering":  func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() },
		"by passing no frame": fakeSocket(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serverWith(t, "1")
			server.Intercept(only(wire.SocketRoute, refuse))
			in := newInstance(t, server)
			in.timing.patience, in.timing.upgradeAgain = 300*time.Millisecond, 300*time.Millisecond
			in.start().ready().awaitStream(false)
			publishAndAwaitReport(server, value("2"))
			if status := in.Status(); status.CutOff || in.out.count("using server-sent events") == 0 || in.out.count("level=ERROR")+in.out.count("token refused") > 0 {
				t.Errorf("status %+v, log %q", status, in.out.all())
			}
			server.Intercept(nil)
			in.awaitStream(true)
			in.wantOffers("1", "2")
		})
	}
}

func TestReportsArePostedWhereTheSocketDoesNotGetThemStored(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.Intercept(only(wire.SocketRoute, fakeSocket(wire.Message{})))
	server.SetHeartbeat(time.Hour)
	in := newInstance(t, server)
	in.timing.patience = 200 * time.Millisecond
	in.start().ready().awaitStream(true)
	in.SetDrift("edited")
	in.ReportNow(t.Context())
	in.ReportNow(t.Context())
	server.AwaitReport(shop, "the drift", func(r wire.Report) bool { return r.Drift == "edited" })
}

func TestOnlyWhatChangedIsSentEvenAfterARestart(t *testing.T) {
	t.Parallel()
	for _, onSocket := range []bool{true, false} {
		server, dir := clienttest.New(t), t.TempDir()
		if !onSocket {
			server.RefuseUpgrades()
		}
		server.Publish(shop, value("1"), largeFile("1"))
		first := running(t, server, cachedIn(dir))
		first.stop()

		server.Publish(shop, value("2"), largeFile("2"))
		var tr traffic
		in := running(t, server, cachedIn(dir), tr.count)
		in.awaitStream(onSocket)
		in.awaitRevision(server.Publish(shop, value("3"), largeFile("3")))
		in.wantOffers("2", "3")
		if size := int64(len(largeFile("").Content)); tr.received.Load() > size/5 {
			t.Errorf("%d bytes came for a file of %d", tr.received.Load(), size)
		}
	}
}

func TestABadPatchLeadsToTheWholeFile(t *testing.T) {
	t.Parallel()
	for cause, packing := range map[string]wire.Packing{
		"does not match its digest": {Patch: true},
		"does not fit":              {Patch: true, Splices: []wire.Splice{{At: 1 << 30}}},
		"would expand to more":      {Expanded: wire.MaxFileSize + 1},
	} {
		server := clienttest.New(t)
		server.Publish(shop, value("1"), largeFile("1"))
		var spoiled atomic.Bool
		var requests lines
		server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if requests.add(r.URL.String()); !strings.HasSuffix(r.URL.Path, wire.SocketRoute) || spoiled.Swap(true) {
				next.ServeHTTP(w, r)
				return
			}
			cursor, _ := wire.ParseCursor(r.URL.Query())
			entry := largeFile("2")
			server.Publish(shop, value("2"), entry)
			entry.Content, entry.Packing = nil, &packing
			update := wire.Update{Epoch: cursor.Epoch, Generation: 2, Release: "x", Base: cursor.Release, Entries: []wire.Entry{entry}}
			fakeSocket(wire.Message{Update: &update})(w, r, nil)
		})
		in := running(t, server)
		in.awaitRevision(2)
		if in.out.count(cause) != 1 || in.out.count("cannot get config") > 0 || requests.count("&instance="+in.options.Instance+"&label=&release=&") != 1 {
			t.Errorf("log %q, requests %q", in.out.all(), requests.all())
		}
	}
}
