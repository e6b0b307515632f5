// Package mirror keeps the znode tree equal to the database.
//
// Every replica mirrors the changes that it learns of, and checks the whole tree when it has cause to. An elected
// one also checks a share of it regularly. Nothing rests on there being just one: a writer reads a znode, then the
// database, and then sets the znode only if its version has not moved. So an older value never replaces
// a newer one, and a node that is already right is never touched.
package mirror

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// These are the pauses between regular passes: on the leader, and on the others in case none can be elected.
const (
	leaderRepairsEvery = 30 * time.Second
	anyRepairsEvery    = 10 * time.Minute
)

// Settings say where the tree is, and whether the connection has credentials with which to guard it.
type Settings struct {
	Prefix  string
	Guarded bool
}

// Mirror is one replica's part in keeping the tree.
type Mirror struct {
	Settings
	store  *store.Store
	conn   *zkconn.Conn
	logger *slog.Logger

	announce, repair loop.Signal
	leading          atomic.Bool
	// doubted makes the next pass a full one.
	doubted atomic.Bool

	// Only passes use these, and they run one at a time.
	shareSize int
	nextShare int64
	// shares is how many the last full pass read.
	shares int
	// checked is the root's history when the last full pass that succeeded began.
	checked history
	// lingering says that running clients have kept nodes of purged scopes from being deleted.
	lingering bool

	mu      sync.Mutex
	changed map[int64]store.Scope
	// behindSince is when the oldest change that is not mirrored was noticed. If dropped is set, only a repair brings it.
	behindSince time.Time
	dropped     bool
}

// New makes a Mirror.
func New(st *store.Store, conn *zkconn.Conn, settings Settings, logger *slog.Logger) *Mirror {
	return &Mirror{
		Settings: settings, store: st, conn: conn, logger: logger,
		announce: loop.NewSignal(), repair: loop.NewSignal(),
		shareSize: shareSize, changed: map[int64]store.Scope{},
	}
}

// Notice asks for the nodes of scopes that have changed to be brought up to date. It never waits for ZooKeeper.
func (m *Mirror) Notice(scopes []store.Scope) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, scope := range scopes {
		m.changed[scope.ID] = scope
	}
	if m.behindSince.IsZero() {
		m.behindSince = time.Now()
	}
	m.announce.Send()
}

// Lag is how long the oldest change that is not mirrored yet has waited.
func (m *Mirror) Lag() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.behindSince.IsZero() {
		return 0
	}
	return time.Since(m.behindSince)
}

// Lead has the whole tree checked now, and then a share of it regularly, until the term ends.
func (m *Mirror) Lead(term context.Context) {
	m.leading.Store(true)
	defer m.leading.Store(false)
	m.doubted.Store(true) // how far the last leader had come is not known
	loop.Loop{Every: leaderRepairsEvery, Timeout: time.Second}.Run(term, func(context.Context) error {
		m.repair.Send()
		return nil
	})
}

// Leading says whether a term is under way.
func (m *Mirror) Leading() bool { return m.leading.Load() }

// Repair asks for every node to be checked.
func (m *Mirror) Repair() {
	m.doubted.Store(true)
	m.repair.Send()
}

// Run keeps the tree until ctx ends. It sends hint whenever the tree says that the database may have changed.
func (m *Mirror) Run(ctx context.Context, hint loop.Signal) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() {
		loop.Loop{Name: "mirroring changes into ZooKeeper", Every: time.Second, Wake: m.announce, Timeout: 5 * time.Minute, Logger: m.logger}.Run(ctx, m.syncChanged)
	})
	jobs.Go(func() {
		loop.Loop{
			Name: "repairing the znode tree", Every: anyRepairsEvery, Wake: m.repair,
			Timeout: 30 * time.Minute, Gentle: true, LongestRest: m.longestRest, Logger: m.logger,
		}.Run(ctx, m.pass)
	})
	jobs.Go(func() {
		m.conn.Watch(ctx, m.Prefix, func(data []byte) {
			if hint.Send(); len(data) == 0 { // wiped, and perhaps made again by an instance
				m.Repair()
			}
		})
	})
	for {
		live, changed := m.conn.Session()
		if live {
			m.Repair()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Mirror) syncChanged(ctx context.Context) error {
	m.mu.Lock()
	began, scopes := time.Now(), slices.Collect(maps.Values(m.changed))
	clear(m.changed)
	// Without a session there is nothing to keep: the next one starts with a repair.
	live, _ := m.conn.Session()
	m.dropped = m.dropped || !live && len(scopes) > 0
	m.mu.Unlock()
	var err error
	if live && len(scopes) > 0 {
		err = m.sync(ctx, scopes)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case err != nil:
		for _, scope := range scopes {
			m.changed[scope.ID] = scope
		}
	case m.dropped:
	case len(m.changed) == 0:
		m.behindSince = time.Time{}
	default:
		m.behindSince = began
	}
	return ignoreOutage(err)
}

// ignoreOutage leaves the loss of a session to the connection, which logs it.
func ignoreOutage(err error) error {
	if errors.Is(err, zkconn.ErrNoSession) {
		return nil
	}
	return err
}

// sync writes the root first, since other replicas' streams wait for it.
func (m *Mirror) sync(ctx context.Context, scopes []store.Scope) error {
	rootErr := m.syncRoot(ctx, false)
	return errors.Join(rootErr, loop.Each(scopes, 4, func(scope store.Scope) error {
		return m.settleScope(ctx, scope, false)
	}))
}

func (m *Mirror) syncRoot(ctx context.Context, guard bool) error {
	return m.untilSettled(ctx, func(ctx context.Context, q store.Queries) error {
		root, err := m.read(ctx, m.Prefix, zkconn.Read)
		if err != nil {
			return err
		}
		counters, err := q.Counters()
		if err != nil {
			return err
		}
		if err := m.write(ctx, root, counters.Changes); err != nil || !guard {
			return err
		}
		return m.guard(ctx, root)
	})
}

func decimal(number int64) string { return strconv.FormatInt(number, 10) }
