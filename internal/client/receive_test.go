package client

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func answerWith(contentType, body string, headers ...string) clienttest.Hook {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", contentType)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		_, _ = io.WriteString(w, body)
	}
}

// tamper changes the updates that pulls return.
func tamper(edit func(*wire.Update)) clienttest.Hook {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery = ""
		honest := httptest.NewRecorder()
		next.ServeHTTP(honest, r)
		var update wire.Update
		_ = json.Unmarshal(honest.Body.Bytes(), &update)
		edit(&update)
		body, _ := json.Marshal(update)
		answerWith("application/json", string(body))(w, r, nil)
	}
}

func TestBadAnswerChangesNothingAndIsLoggedOnce(t *testing.T) {
	t.Parallel()
	for cause, hook := range map[string]clienttest.Hook{
		"403 Forbidden: not with ***": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			clienttest.Refuse(w, http.StatusForbidden, "forbidden", "not with "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		},
		"is text/html":              answerWith("text/html", "<html>Please log in</html>"),
		"not in Rollcall's":         answerWith("application/json", "<html>"),
		"names no epoch":            answerWith("application/json", "{}"),
		"cut short":                 answerWith("application/json", `{"epoch":`, "Content-Length", "500"),
		"larger than the limit":     answerWith("application/json", `{`, "Content-Length", "9000000000"),
		"does not match its digest": tamper(func(u *wire.Update) { u.Entries[0].Content = []byte("evil") }),
		"do not match the digest":   tamper(func(u *wire.Update) { u.Entries = nil }),
		"twice":                     tamper(func(u *wire.Update) { u.Entries = append(u.Entries, u.Entries...) }),
		"the server is behind":      tamper(func(u *wire.Update) { u.Generation, u.Release = 0, "older" }),
		"leaves the scope's folder": tamper(func(u *wire.Update) {
			u.Entries[0].Ref = wire.Ref{Kind: wire.File, Name: "../x"}
			u.Digest = wire.ReleaseDigest(u.Entries)
		}),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			server, dir := serverWith(t, "1").RefuseUpgrades(), t.TempDir()
			in := running(t, server, cachedIn(dir))
			before := cacheFiles(t, dir)
			var pulls atomic.Int64
			server.Intercept(only(wire.PullRoute, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				pulls.Add(1)
				hook(w, r, next)
			}))
			testenv.Eventually(t, "a bad answer", func() bool { server.DropConnections(); return pulls.Load() > 0 })
			testenv.Eventually(t, "more of them", func() bool { return pulls.Load() > 2 })
			in.awaitLog(cause)
			if in.out.count(cause) > 2 || in.out.count(server.Token) > 0 || !maps.Equal(before, cacheFiles(t, dir)) {
				t.Errorf("log %q, cache %q", in.out.all(), cacheFiles(t, dir))
			}
			server.Intercept(nil)
			in.awaitRevision(server.Publish(shop, value("2")))
			in.wantOffers("1", "2")
		})
	}
}

func TestDeltaThatDoesNotFitLeadsToOneWholePull(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1").RefuseUpgrades()
	var whole atomic.Int64
	var sent atomic.Bool
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cursor, _ := wire.ParseCursor(r.URL.Query())
		if strings.HasSuffix(r.URL.Path, wire.PullRoute) && cursor.Release == "" && cursor.Epoch != "" {
			whole.Add(1)
		}
		if strings.HasSuffix(r.URL.Path, wire.StreamRoute) && !sent.Swap(true) {
			server.Publish(shop, value("2"))
			answerWith("text/event-stream", fmt.Sprintf("event: update\ndata: {\"epoch\":%q,\"generation\":2,\"release\":\"x\",\"base\":\"unknown\"}\n\n", cursor.Epoch))(w, r, nil)
			return
		}
		next.ServeHTTP(w, r)
	})
	in := running(t, server)
	in.awaitRevision(2)
	in.awaitRevision(server.Publish(shop, value("3")))
	if whole.Load() != 1 {
		t.Errorf("%d whole pulls", whole.Load())
	}
}

func TestFollowsARestoreToALowerGeneration(t *testing.T) {
	t.Parallel()
	for _, newEpoch := range []bool{false, true} {
		server := serverWith(t, "1")
		server.Publish(shop, value("2"))
		in := running(t, server)
		server.Rewind(shop, newEpoch, value("restored"))
		in.awaitRevision(1)
		in.wantOffers("2", "restored")
	}
}

func TestLeavesASilentServerForAnother(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.SetHeartbeat(200 * time.Millisecond)
	relay := testenv.NewRelay(t, strings.TrimPrefix(server.URL, "http://"))
	in := newInstance(t, server, servers("http://"+relay.Addr, server.Replica().URL))
	in.first = 0
	in.start().ready()
	server.AwaitReport(shop, "applied", inState(wire.Applied))
	relay.Silence()
	in.awaitRevision(server.Publish(shop, value("2")))
	in.awaitLog("silent for 400ms")
	server.AwaitReport(shop, "revision 2", func(r wire.Report) bool { return r.Revision == 2 })
}

func TestFailsOverBetweenServersBehindAPathPrefix(t *testing.T) {
	t.Parallel()
	a := serverWith(t, "1")
	a.SetHeartbeat(time.Hour)
	b := a.Replica()
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		http.StripPrefix("/config", next).ServeHTTP(w, r)
	})
	in := running(t, a, servers(SplitServers(a.URL+", "+b.URL+"/config/")...))
	for _, replica := range []*clienttest.Server{a, b, a} {
		replica.Stop()
		revision := a.Publish(shop, value("next"))
		a.AwaitReport(shop, "the revision", func(r wire.Report) bool { return r.Revision == revision })
		replica.Start()
	}
	in.wantOffers("1", "next", "next", "next")
}

func TestEachNewStreamIsFollowedByAReport(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1")
	server.SetHeartbeat(time.Hour)
	running(t, server)
	first := server.AwaitReport(shop, "applied", inState(wire.Applied))
	server.Stop()
	server.Start()
	server.AwaitReport(shop, "another", func(r wire.Report) bool { return r.Sequence > first.Sequence })
}

func TestPollsWhereStreamsCannotPass(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1").RefuseUpgrades()
	server.Intercept(only(wire.StreamRoute, answerWith("text/html", "no streams here")))
	in := running(t, server)
	in.awaitRevision(server.Publish(shop, value("2")))
}

func TestTokenNeverFollowsARedirect(t *testing.T) {
	t.Parallel()
	server, elsewhere := serverWith(t, "1"), clienttest.New(t)
	requests := record(elsewhere)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	_, err := newInstance(t, server, func(o *Options) { o.HTTPClient = &http.Client{} }).Fetch(t.Context())
	if err == nil || !strings.Contains(err.Error(), "307 Temporary Redirect to "+elsewhere.URL) || len(requests.all()) > 0 {
		t.Errorf("error %v, requests %q", err, requests.all())
	}
}
