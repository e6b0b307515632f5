// Package mirror keeps the znode tree equal to the database.
//
// Every replica does so, with no leader. A writer reads a znode, then the database, and then sets the
// znode only if its version has not moved. So an older value never replaces a newer one, and a node
// that is already right is never touched.
package mirror

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// repairEvery bounds how long a node that someone overwrote or deleted stays wrong.
const repairEvery = 30 * time.Second

// Mirror is one replica's part in keeping the tree.
type Mirror struct {
	store  *store.Store
	conn   *zkconn.Conn
	prefix string
	logger *slog.Logger

	announce, repair loop.Signal
	mu               sync.Mutex
	changed          map[int64]store.Scope
}

// New makes a Mirror of the tree at prefix.
func New(st *store.Store, conn *zkconn.Conn, prefix string, logger *slog.Logger) *Mirror {
	return &Mirror{store: st, conn: conn, prefix: prefix, logger: logger, announce: loop.NewSignal(), repair: loop.NewSignal(), changed: map[int64]store.Scope{}}
}

// Notice asks for the nodes of scopes that have changed to be brought up to date. It never waits for ZooKeeper.
func (m *Mirror) Notice(scopes []store.Scope) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, scope := range scopes {
		m.changed[scope.ID] = scope
	}
	m.announce.Send()
}

// Repair asks for every node to be checked.
func (m *Mirror) Repair() { m.repair.Send() }

// Run keeps the tree until ctx ends. It sends hint whenever the tree says that the database may have changed.
func (m *Mirror) Run(ctx context.Context, hint loop.Signal) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() {
		loop.Loop{Name: "mirroring changes into ZooKeeper", Every: time.Second, Wake: m.announce, Timeout: 5 * time.Minute, Logger: m.logger}.Run(ctx, m.syncChanged)
	})
	jobs.Go(func() {
		loop.Loop{Name: "repairing the znode tree", Every: repairEvery, Wake: m.repair, Timeout: 30 * time.Minute, Gentle: true, Logger: m.logger}.Run(ctx, m.syncAll)
	})
	jobs.Go(func() {
		m.conn.Watch(ctx, m.prefix, func(data []byte) {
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
	scopes := slices.Collect(maps.Values(m.changed))
	clear(m.changed)
	m.mu.Unlock()
	// Without a session there is nothing to keep: the next one starts with a repair.
	if live, _ := m.conn.Session(); !live || len(scopes) == 0 {
		return nil
	}
	err := m.sync(ctx, scopes, false)
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, scope := range scopes {
			m.changed[scope.ID] = scope
		}
	}
	return ignoreOutage(err)
}

func (m *Mirror) syncAll(ctx context.Context) error {
	if live, _ := m.conn.Session(); !live {
		return nil
	}
	scopes, err := m.store.With(ctx).Scopes("")
	if err != nil {
		return err
	}
	return ignoreOutage(m.sync(ctx, scopes, true))
}

// ignoreOutage leaves the loss of a session to the connection, which logs it.
func ignoreOutage(err error) error {
	if errors.Is(err, zkconn.ErrNoSession) {
		return nil
	}
	return err
}

// sync writes the root first, since other replicas' streams wait for it.
func (m *Mirror) sync(ctx context.Context, scopes []store.Scope, everyEntry bool) error {
	q := m.store.With(ctx)
	err := untilSettled(func() error {
		root, err := m.read(ctx, m.prefix)
		if err != nil {
			return err
		}
		counters, err := q.Counters()
		if err != nil {
			return err
		}
		return m.write(ctx, root, counters.Changes)
	})
	return errors.Join(err, loop.Each(scopes, 4, func(scope store.Scope) error {
		return untilSettled(func() error { return m.syncScope(ctx, q, scope, everyEntry) })
	}))
}

func decimal(number int64) string { return strconv.FormatInt(number, 10) }
