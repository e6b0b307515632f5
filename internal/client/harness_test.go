package client

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var shop = wire.Scope{App: "shop", Version: "1.0", Env: "prod"}

// value is the one item of most releases here. An instance rejects one that starts with "bad".
func value(text string) wire.Entry { return clienttest.Item("value", text) }

func serverWith(t *testing.T, text string) *clienttest.Server {
	server := clienttest.New(t)
	server.Publish(shop, value(text))
	return server
}

// lines is a list that goroutines share.
type lines struct {
	mu   sync.Mutex
	list []string
}

func (l *lines) Write(p []byte) (int, error) { l.add(string(p)); return len(p), nil }

func (l *lines) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(l.list, line)
}

func (l *lines) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.list)
}

func (l *lines) count(text string) int {
	return len(slices.DeleteFunc(l.all(), func(line string) bool { return !strings.Contains(line, text) }))
}

// instance is a client that records what it is offered and what it logs.
type instance struct {
	*Client
	t           *testing.T
	offers, out lines
	stop        func()
}

func newInstance(t *testing.T, server *clienttest.Server, edits ...func(*Options)) *instance {
	t.Helper()
	in := &instance{t: t}
	options := Options{Servers: []string{server.URL}, Token: server.Token, Scope: shop, Kind: "sdk", Logger: slog.New(slog.NewTextHandler(&in.out, nil))}
	for _, edit := range edits {
		edit(&options)
	}
	custom := options.Apply
	options.Apply = func(ctx context.Context, r *Release) error {
		entry, _ := r.Entry(value("").Ref)
		in.offers.add(string(entry.Content))
		if strings.HasPrefix(string(entry.Content), "bad") {
			return errors.New("cannot use " + string(entry.Content))
		}
		if custom != nil {
			return custom(ctx, r)
		}
		return nil
	}
	var err error
	if in.Client, err = New(options); err != nil {
		t.Fatal(err)
	}
	in.timing.session, in.timing.backstop = 2*time.Second, time.Hour
	return in
}

func (in *instance) start() *instance {
	ctx, cancel := context.WithCancel(in.t.Context())
	var work sync.WaitGroup
	work.Go(func() { _ = in.Run(ctx) })
	in.stop = func() { cancel(); work.Wait() }
	in.t.Cleanup(in.stop)
	return in
}

func (in *instance) ready() *instance {
	in.t.Helper()
	if err := in.waitReady(); err != nil {
		in.t.Fatal(err)
	}
	return in
}

func (in *instance) waitReady() error {
	ctx, cancel := context.WithTimeout(in.t.Context(), time.Minute)
	defer cancel()
	return in.WaitReady(ctx)
}

func running(t *testing.T, server *clienttest.Server, edits ...func(*Options)) *instance {
	t.Helper()
	return newInstance(t, server, edits...).start().ready()
}

func (in *instance) await(what string, condition func(Status) bool) {
	in.t.Helper()
	testenv.Eventually(in.t, what, func() bool { return condition(in.Status()) })
}

func (in *instance) awaitRevision(revision int64) {
	in.t.Helper()
	in.await("a revision", func(s Status) bool { return s.Revision == revision && s.State == wire.Applied && !s.FromCache })
}

func (in *instance) awaitLog(text string) {
	in.t.Helper()
	testenv.Eventually(in.t, "a log line with "+text, func() bool { return in.out.count(text) > 0 })
}

func (in *instance) wantOffers(want ...string) {
	in.t.Helper()
	if got := in.offers.all(); !slices.Equal(got, want) {
		in.t.Errorf("Apply got %q, want %q", got, want)
	}
}

func cachedIn(dir string) func(*Options) { return func(o *Options) { o.CacheDir = dir } }

func servers(urls ...string) func(*Options) { return func(o *Options) { o.Servers = urls } }

func inState(state wire.State) func(wire.Report) bool {
	return func(r wire.Report) bool { return r.State == state }
}

// only applies a hook to one route.
func only(route string, hook clienttest.Hook) clienttest.Hook {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, route) {
			hook(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

// record notes the URL of each request.
func record(server *clienttest.Server) *lines {
	requests := &lines{}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.add(r.URL.String())
		next.ServeHTTP(w, r)
	})
	return requests
}
