// Package clienttest is an in-memory server of the client protocol, for tests of the client, the SDK and the agent.
package clienttest

import (
	"cmp"
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/testbase"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Server is one replica. Its methods are safe for concurrent use, except Stop and Start.
type Server struct {
	URL, Token string

	*store
	t       testing.TB
	running *httptest.Server
	stopped chan struct{}
	// The store's mu guards the rest.
	hook    Hook
	plain   bool
	dropped chan struct{}
}

// Hook sees each request first. It may answer it, delay it, or pass it on to next.
type Hook func(w http.ResponseWriter, r *http.Request, next http.Handler)

// store is what replicas share.
type store struct {
	mu       sync.Mutex
	epoch    string
	info     wire.Info
	scopes   map[wire.Scope]*scopeState
	releases map[string]*release
}

type scopeState struct {
	generation, revision int64
	stable, canary       *release
	onProbation          bool
	changed              chan struct{}
	reports              []wire.Report
}

type release struct {
	id       string
	revision int64
	entries  []wire.Entry
}

// New starts a server that lasts as long as the test. It has no scopes, and a heartbeat of one second.
func New(t testing.TB) *Server {
	t.Helper()
	return start(t, newToken(), newStore())
}

func newToken() string { return "token-" + rand.Text() }

func newStore() *store {
	return &store{
		epoch: rand.Text(), info: wire.Info{HeartbeatMillis: 1000},
		scopes: map[wire.Scope]*scopeState{}, releases: map[string]*release{},
	}
}

// Replica starts another server on the same store.
func (s *Server) Replica() *Server { return start(s.t, s.Token, s.store) }

func start(t testing.TB, token string, shared *store) *Server {
	port, err := testbase.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{URL: "http://127.0.0.1:" + strconv.Itoa(port), Token: token, store: shared, t: t, dropped: make(chan struct{})}
	s.Start()
	t.Cleanup(s.Stop)
	return s
}

// Start starts a stopped server at the same URL.
func (s *Server) Start() {
	s.t.Helper()
	if s.running != nil {
		return
	}
	listener, err := net.Listen("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		s.t.Fatal(err)
	}
	s.stopped = make(chan struct{})
	s.running = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.handler(s.stopped)}}
	s.running.Start()
}

// Stop closes the port and all connections.
func (s *Server) Stop() {
	if s.running != nil {
		close(s.stopped)
		s.running.Listener.Close()
		s.running.CloseClientConnections()
		s.running.Close()
		s.running = nil
	}
}

// Intercept sets this replica's hook, or removes it if nil. Streams that are open stay so.
func (s *Server) Intercept(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// DropConnections closes all connections, which makes clients ask anew.
func (s *Server) DropConnections() {
	s.running.CloseClientConnections()
	s.endSockets()
}

// SetHeartbeat changes the advertised heartbeat.
func (s *store) SetHeartbeat(heartbeat time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.info.HeartbeatMillis = heartbeat.Milliseconds()
}

// AskForReports asks for each next report within this time, or, with 0, no longer does.
func (s *store) AskForReports(within time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.info.ReportMillis = within.Milliseconds()
}

// Advertise names a ZooKeeper, or none. The test writes the znodes itself.
func (s *store) Advertise(tree *wire.ZooKeeper) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.info.ZooKeeper = tree
}

// File returns an entry for [Server.Publish].
func File(name, content string) wire.Entry {
	return wire.Entry{Ref: wire.Ref{Kind: wire.File, Name: name}, Content: []byte(content)}
}

// Item returns an entry for [Server.Publish].
func Item(key, value string) wire.Entry {
	return wire.Entry{Ref: wire.Ref{Kind: wire.Item, Name: key}, Content: []byte(value)}
}

// Secret marks an entry secret.
func Secret(entry wire.Entry) wire.Entry {
	entry.Secret = true
	return entry
}

// Create makes a scope with no release.
func (s *store) Create(scope wire.Scope) { s.change(scope, func(*scopeState) {}) }

// Publish makes the entries the whole stable release, and returns its revision. It makes a missing
// scope, and fills in digests and any missing formats and charsets. It checks no name.
func (s *store) Publish(scope wire.Scope, entries ...wire.Entry) (revision int64) {
	return s.change(scope, func(state *scopeState) { state.stable, state.canary = s.newRelease(state, entries), nil })
}

// PublishCanary starts a rollout that includes every instance, and returns its revision.
func (s *store) PublishCanary(scope wire.Scope, entries ...wire.Entry) (revision int64) {
	return s.change(scope, func(state *scopeState) { state.canary = s.newRelease(state, entries) })
}

// Promote makes the canary the stable release.
func (s *store) Promote(scope wire.Scope) {
	s.change(scope, func(state *scopeState) { state.stable, state.canary = state.canary, nil })
}

// Abort withdraws the canary.
func (s *store) Abort(scope wire.Scope) {
	s.change(scope, func(state *scopeState) { state.canary = nil })
}

// SetProbation says whether the scope's stable releases are on probation from now on. At first they are not.
// Instances learn it from the answer to their next report.
func (s *store) SetProbation(scope wire.Scope, on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes[scope].onProbation = on
}

// Rewind starts the scope's counters over with one release, as a restore from a dump may. With newEpoch, it renews the epoch too.
func (s *store) Rewind(scope wire.Scope, newEpoch bool, entries ...wire.Entry) {
	s.change(scope, func(state *scopeState) {
		state.generation, state.revision = 0, 0
		state.stable, state.canary = s.newRelease(state, entries), nil
		if newEpoch {
			s.epoch = rand.Text()
		}
	})
}

// Generation is the number that the scope's znode should hold.
func (s *store) Generation(scope wire.Scope) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scopes[scope].generation
}

// Release is the id of the release that instances should run.
func (s *store) Release(scope wire.Scope) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scopes[scope].target().id
}

func (s *scopeState) target() *release { return cmp.Or(s.canary, s.stable, &release{}) }

// Reports returns the scope's reports, in the order of their arrival.
// Like a real server, it ignores one that arrived after a newer one of its run.
func (s *store) Reports(scope wire.Scope) []wire.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	if state := s.scopes[scope]; state != nil {
		return slices.Clone(state.reports)
	}
	return nil
}

// AwaitReport waits until the scope's latest report matches, and returns it.
func (s *Server) AwaitReport(scope wire.Scope, what string, matches func(wire.Report) bool) (last wire.Report) {
	s.t.Helper()
	testbase.Eventually(s.t, "a report: "+what, func() bool {
		reports := s.Reports(scope)
		if len(reports) == 0 {
			return false
		}
		last = reports[len(reports)-1]
		return matches(last)
	})
	return last
}

func (s *store) change(scope wire.Scope, edit func(*scopeState)) (revision int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.scopes[scope]
	if state == nil {
		state = &scopeState{changed: make(chan struct{})}
		s.scopes[scope] = state
	}
	edit(state)
	state.generation++
	close(state.changed)
	state.changed = make(chan struct{})
	return state.revision
}

func (s *store) newRelease(state *scopeState, entries []wire.Entry) *release {
	state.revision++
	r := &release{id: rand.Text(), revision: state.revision, entries: slices.Clone(entries)}
	for i := range r.entries {
		entry := &r.entries[i]
		entry.Digest = wire.Digest(entry.Content)
		if entry.Kind == wire.File {
			implied, _ := format.ByName(entry.Name)
			entry.Format = cmp.Or(entry.Format, string(implied), string(format.Text))
			entry.Charset = cmp.Or(entry.Charset, format.DefaultCharset)
		}
	}
	s.releases[r.id] = r
	return r
}
