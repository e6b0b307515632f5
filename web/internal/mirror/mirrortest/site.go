// Package mirrortest sets up many scopes on real servers, and counts what the jobs that walk them ask.
package mirrortest

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Revision is the generation of each scope that [Site.AddScopes] makes, and the revision of its item.
const Revision = "7"

const addScopes = `
WITH added AS (
	INSERT INTO scopes (id, app, version, env, folded_node,
		generation, head, stable, candidate, archived, specific, last_change, updated)
	SELECT n, 'app' || n, '1', 'prod', 'app' || n || '_1_prod', 7, 7, 7, 0, false, '[]', 0, 0
	FROM generate_series($1::bigint, $2) n RETURNING id
)
INSERT INTO entry_nodes (scope_id, kind, name, revision, generation) SELECT id, 'item', 'rate', 7, 7 FROM added`

// Link is a replica's connections.
type Link struct {
	Store *store.Store
	Conn  *zkconn.Conn
}

// Site is a PostgreSQL database and a place in ZooKeeper, which last as long as the test.
type Site struct {
	Prefix string
	// Counted passes relays, which [Site.Count] reads. Direct does not.
	Counted, Direct Link
	// ZooKeeper is the relay of Counted. A test that taps it ends the counting.
	ZooKeeper *testenv.Relay

	t                 testing.TB
	database          *pgx.Conn
	scopes            int
	requests, queries atomic.Int64
}

// New makes a site with no scopes. Its links have ZooKeeper credentials if it is guarded.
func New(t testing.TB, guarded bool) *Site {
	s := &Site{t: t}
	database := testenv.Postgres(t)
	zookeeper, prefix := testenv.SharedZooKeeper(t)
	s.Prefix = prefix
	s.Direct = s.link(database, zookeeper, guarded)

	relayed := testenv.CountQueries(t, database, &s.queries)
	s.ZooKeeper = testenv.NewRelay(t, zookeeper)
	s.ZooKeeper.SetTap(s.countRequests)
	s.Counted = s.link(relayed, s.ZooKeeper.Addr, guarded)

	var err error
	s.database, err = pgx.Connect(t.Context(), database)
	s.Must(err)
	t.Cleanup(func() { s.database.Close(t.Context()) })
	return s
}

func (s *Site) link(database, zookeeper string, guarded bool) Link {
	st, err := store.OpenPostgres(s.t.Context(), database, "", store.LatestSchema())
	s.Must(err)
	s.t.Cleanup(func() { st.Close() })
	options := zkconn.Options{Servers: []string{zookeeper}, Logger: slog.New(slog.DiscardHandler)}
	if guarded {
		options.Auth = "rollcall:secret"
	}
	conn := zkconn.Open(options)
	s.t.Cleanup(conn.Close)
	testenv.Eventually(s.t, "a ZooKeeper session", func() bool {
		live, _ := conn.Session()
		return live
	})
	return Link{st, conn}
}

// Must ends the test on an error.
func (s *Site) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Exec changes the database and tells nobody.
func (s *Site) Exec(statement string, args ...any) {
	s.t.Helper()
	_, err := s.database.Exec(s.t.Context(), statement, args...)
	s.Must(err)
}

// AddScopes inserts scopes with one item each. Their ids count from 1.
func (s *Site) AddScopes(count int) {
	s.t.Helper()
	s.Exec(addScopes, s.scopes+1, s.scopes+count)
	s.Exec("ANALYZE scopes, entry_nodes")
	s.scopes += count
}

// Scope is the name of the scope with an id.
func Scope(id int) wire.Scope {
	return wire.Scope{App: fmt.Sprint("app", id), Version: "1", Env: "prod"}
}

// ScopeNode is the path of a scope's node.
func (s *Site) ScopeNode(id int) string { return wire.ScopeNode(s.Prefix, Scope(id)) }

// ItemNode is the path of the node of a scope's item.
func (s *Site) ItemNode(id int) string {
	return wire.EntryNode(s.Prefix, Scope(id), wire.Ref{Kind: wire.Item, Name: "rate"})
}

// Cost is what a job has asked of ZooKeeper and of the database.
type Cost struct{ Requests, Queries int64 }

// Count runs a job that uses the counted link.
func (s *Site) Count(job func() error) Cost {
	s.t.Helper()
	s.requests.Store(0)
	s.queries.Store(0)
	s.Must(job())
	return Cost{s.requests.Load(), s.queries.Load()}
}

// countRequests leaves out pings. A request is its length, its number and the rest.
func (s *Site) countRequests(data []byte, reply bool) bool {
	const ping = -2
	for !reply && len(data) >= 8 {
		if int32(binary.BigEndian.Uint32(data[4:])) != ping {
			s.requests.Add(1)
		}
		data = data[min(len(data), 4+int(binary.BigEndian.Uint32(data))):]
	}
	return true
}

// Measure reports a job's cost on the counted link, and this process's CPU time for it on the direct one.
func (s *Site) Measure(b *testing.B, counted, direct func() error) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	cost := s.Count(counted)
	before := cpu()
	for b.Loop() {
		if err := direct(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((cpu()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(cost.Requests), "requests/op")
	b.ReportMetric(float64(cost.Queries), "queries/op")
}
