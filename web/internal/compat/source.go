// Package compat holds what the protocols of disconf, Apollo and Spring Cloud Config share: finding a scope
// by a name in any letter case, reading it as the database has it now, and admitting callers.
package compat

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// recheckTimeout keeps a request that waits for two checks within the 5 s that Java clients allow.
const recheckTimeout = 2 * time.Second

// Source knows the name of every scope, so that one that is missing needs no database either.
type Source struct {
	store      *store.Store
	hub        *delivery.Hub
	databaseUp func() bool
	wake       loop.Signal
	doubted    atomic.Bool
	recheck    *loop.Coalescer
	// seen is what the names were read at. Only read touches it.
	seen store.Counters

	mu sync.RWMutex
	// apps are by their names in lower case.
	apps map[string]*app
	// appAdded closes when an app gets its first scope.
	appAdded chan struct{}
}

type app struct {
	// scopes are by their names in lower case.
	scopes  map[wire.Scope]wire.Scope
	changed chan struct{}
}

// NewSource reads the scopes' names.
func NewSource(ctx context.Context, st *store.Store, hub *delivery.Hub, databaseUp func() bool) (*Source, error) {
	s := &Source{store: st, hub: hub, databaseUp: databaseUp, wake: loop.NewSignal(), apps: map[string]*app{}, appAdded: make(chan struct{})}
	s.recheck = loop.NewCoalescer(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, recheckTimeout)
		defer cancel()
		return s.read(ctx)
	})
	return s, s.read(ctx)
}

// Notice says that some scope has changed.
func (s *Source) Notice() { s.wake.Send() }

// Doubt has all names read again, as the database may have been restored.
func (s *Source) Doubt() {
	s.doubted.Store(true)
	s.wake.Send()
}

// Run reads the changes that it is told of, until ctx ends.
func (s *Source) Run(ctx context.Context, logger *slog.Logger) {
	loop.Loop{Name: "reading the names of scopes", Every: 5 * time.Second, Wake: s.wake, Timeout: time.Minute, Logger: logger}.Run(ctx, func(ctx context.Context) error {
		if err := s.recheck.Do(ctx); !store.Unreachable(err) { // others log an outage
			return err
		}
		return nil
	})
}

// Recheck brings this replica up to the database, if it can be reached. These clients hear of a change
// from elsewhere and name no generation, so a replica that was behind would leave them on the old content.
func (s *Source) Recheck(ctx context.Context) {
	if s.databaseUp() {
		_ = s.recheck.Do(ctx) // what is held is better than no answer
	}
}

func (s *Source) read(ctx context.Context) error {
	q := s.store.With(ctx)
	counters, err := q.Counters()
	if err != nil {
		return err
	}
	since := s.seen.Changes
	if s.doubted.Swap(false) || counters.Epoch != s.seen.Epoch || counters.Changes < since {
		since = -1
	}
	if since == counters.Changes {
		return nil
	}
	scopes, err := q.ScopesChangedSince(since)
	if err != nil {
		s.seen.Changes = since
		return err
	}
	s.hub.Notice(scopes)
	s.list(scopes, since < 0)
	s.seen = counters
	return nil
}

func (s *Source) list(scopes []store.Scope, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if whole {
		for _, a := range s.apps {
			close(a.changed)
		}
		clear(s.apps)
	}
	for _, scope := range scopes {
		name := fold(scope.Name())
		a := s.apps[name.App]
		if a == nil {
			a = &app{map[wire.Scope]wire.Scope{}, s.appAdded}
			s.apps[name.App], s.appAdded = a, make(chan struct{})
		}
		if a.scopes[name] = scope.Name(); scope.Archived {
			delete(a.scopes, name)
		}
		close(a.changed)
		a.changed = make(chan struct{})
	}
}

func fold(name wire.Scope) wire.Scope {
	return wire.Scope{App: strings.ToLower(name.App), Version: strings.ToLower(name.Version), Env: strings.ToLower(name.Env)}
}

// Changed closes when a scope of the app next changes, and sometimes sooner.
func (s *Source) Changed(appName string) <-chan struct{} {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if a := s.apps[strings.ToLower(appName)]; a != nil {
		return a.changed
	}
	return s.appAdded
}

// Spell finds the scope, not archived, that has a name in any letter case. If there is none it returns the name.
func (s *Source) Spell(name wire.Scope) (wire.Scope, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	folded := fold(name)
	if a := s.apps[folded.App]; a != nil {
		if spelled, found := a.scopes[folded]; found {
			return spelled, true
		}
	}
	return name, false
}

// Scopes lists an app's scopes, or with no app all, in no order.
func (s *Source) Scopes(appName string) (names []wire.Scope) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	apps := s.apps
	if appName != "" {
		apps = map[string]*app{"": s.apps[strings.ToLower(appName)]}
	}
	for _, a := range apps {
		if a != nil {
			for _, name := range a.scopes {
				names = append(names, name)
			}
		}
	}
	return names
}

// Held returns a scope by its name in any letter case, or nil. It checks no right.
func (s *Source) Held(ctx context.Context, name wire.Scope) (*delivery.Held, error) {
	if name, found := s.Spell(name); found {
		return s.hub.Held(ctx, name)
	}
	return nil, nil
}
