package disconf

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// A scope is read twice in a heartbeat, and every eagerEvery until eagerFor after a fetch or a change.
	eagerEvery = 250 * time.Millisecond
	eagerFor   = 5 * time.Second
	// searchEvery is how often the leader looks for clients that have fetched from no running replica.
	searchEvery = 30 * time.Second
	// searchShare is how many scopes and entries, counted together, one search looks at.
	searchShare = 1000
	// pipelined is how many requests to ZooKeeper about one scope are under way at once.
	pipelined = 32
)

// Survey reads the ephemeral nodes of disconf's clients into the roll call, and has those that missed a change reload.
// A replica reads the scopes that it has served to such clients, for as long as they have any.
type Survey struct {
	Source *compat.Source
	Store  *store.Store
	Fleet  *fleet.Fleet
	Conn   *zkconn.Conn
	Prefix string
	// Leading says whether this replica is the elected one.
	Leading   func() bool
	Heartbeat time.Duration
	Logger    *slog.Logger

	// nextShare is where the next search starts.
	nextShare int64

	mu     sync.Mutex
	scopes map[wire.Scope]*surveyed
}

// surveyed is a scope that has clients, or is about to.
type surveyed struct {
	// The survey's lock guards these.
	eagerUntil, due time.Time
	// rested is when it may be read again at the soonest, so that a large fleet does not take over a core.
	rested time.Time

	name wire.Scope
	// changed closes when the release that was last compared with may no longer be the stable one.
	changed  <-chan struct{}
	touching map[wire.Ref]*touching
}

// Expect says that a client is about to write its nodes. A nil Survey ignores it.
func (s *Survey) Expect(name wire.Scope) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scopes == nil {
		s.scopes = map[wire.Scope]*surveyed{}
	}
	if s.scopes[name] == nil {
		s.scopes[name] = &surveyed{name: name, touching: map[wire.Ref]*touching{}}
	}
	s.scopes[name].eagerUntil = time.Now().Add(eagerFor)
}

// Run surveys until ctx ends.
func (s *Survey) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	var searched time.Time
	jobs.Go(func() {
		loop.Loop{Name: "looking for disconf clients", Every: time.Second, Timeout: 30 * time.Minute, Logger: s.Logger}.Run(ctx, func(ctx context.Context) error {
			if !s.Leading() || time.Since(searched) < min(searchEvery, 3*s.Heartbeat) {
				return nil
			}
			defer func() { searched = time.Now() }()
			return ignoreOutage(s.search(ctx))
		})
	})
	loop.Loop{Name: "reading the nodes of disconf clients", Every: min(eagerEvery, s.Heartbeat/2), Timeout: time.Minute, Logger: s.Logger}.Run(ctx, func(ctx context.Context) error {
		return ignoreOutage(loop.Each(s.due(), 4, func(scope *surveyed) error { return s.visit(ctx, scope) }))
	})
}

// ignoreOutage leaves the loss of ZooKeeper or the database to those who log it.
func ignoreOutage(err error) error {
	if errors.Is(err, zkconn.ErrNoSession) || store.Unreachable(err) {
		return nil
	}
	return err
}

// search takes up the scopes whose clients are in the roll call, since the replica that read them may be gone.
// For clients that only ZooKeeper knows of, it looks at the next share of all scopes.
func (s *Survey) search(ctx context.Context) error {
	q := s.Store.With(ctx)
	listed, err := q.ScopesWithClient(offer.Disconf)
	if err != nil {
		return err
	}
	for _, scope := range listed {
		if !s.knows(scope.Name()) {
			s.Expect(scope.Name())
		}
	}
	share, err := q.Share(s.nextShare, searchShare)
	if err != nil {
		return err
	}
	for _, scope := range share.Scopes {
		if scope.Archived || s.knows(scope.Name()) {
			continue
		}
		found, err := s.hasClients(ctx, scope)
		if err != nil {
			return err
		}
		if found {
			s.Expect(scope.Name())
		}
	}
	s.nextShare = share.Next
	return nil
}

func (s *Survey) knows(name wire.Scope) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scopes[name] != nil
}

// hasClients asks about one node at a time, so that it takes little from delivery.
func (s *Survey) hasClients(ctx context.Context, scope store.ScopeNodes) (bool, error) {
	for _, row := range scope.Entries {
		stat, err := s.Conn.Stat(ctx, wire.EntryNode(s.Prefix, scope.Name(), wire.Ref{Kind: row.Kind, Name: row.Name}))
		if err != nil && !unreadable(err) {
			return false, err
		}
		if err == nil && stat.NumChildren > 0 {
			return true, nil
		}
	}
	return false, nil
}

// unreadable says that a node is gone, or that someone has closed it.
func unreadable(err error) bool { return errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) }

func (s *Survey) due() (due []*surveyed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, scope := range s.scopes {
		select {
		case <-scope.changed:
			scope.eagerUntil = now.Add(eagerFor)
		default:
		}
		if now.Before(scope.eagerUntil) && now.After(scope.rested) || now.After(scope.due) {
			due = append(due, scope)
		}
	}
	return due
}

func (s *Survey) visit(ctx context.Context, scope *surveyed) error {
	began := time.Now()
	scope.changed = s.Source.Changed(scope.name.App)
	held, err := s.Source.Held(ctx, scope.name)
	var found census
	if held != nil {
		found, err = s.call(ctx, scope, held)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	scope.rested = began.Add(4 * time.Since(began))
	if scope.due = began.Add(s.Heartbeat / 2); found.toTouch && scope.rested.Before(scope.due) {
		scope.due = scope.rested
	}
	if err == nil && found.instances == 0 && began.After(scope.eagerUntil) {
		delete(s.scopes, scope.name)
	}
	return err
}
