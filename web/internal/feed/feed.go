// Package feed is a replica's one follower of the database. It learns which scopes have changed, here or on
// another replica, tells those who hold something of them, and knows every scope's name and every Nacos route.
package feed

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// followEvery is how soon a replica learns of another's change when ZooKeeper does not tell it.
	followEvery   = 250 * time.Millisecond
	followTimeout = 5 * time.Second
	// catchUpPatience keeps a request within the 5 s that Java clients allow.
	catchUpPatience = 2 * time.Second
)

// Listener holds something of scopes. None of its functions may wait, and any may be nil.
type Listener struct {
	// Notice says how some scopes stand now. It may say so more than once.
	Notice func([]store.Scope)
	// Doubt says that any scope may differ, as the database may have been restored.
	Doubt func()
	// Forget says that something has been purged, and which scopes there are. It comes before a Doubt.
	Forget func([]store.Scope)
}

// Feed follows the database.
type Feed struct {
	*Names
	// Hint may be sent whenever the database may have changed.
	Hint loop.Signal

	store     *store.Store
	directory *access.Directory
	listeners []Listener
	looks     *loop.Coalescer
	// up says whether the last look at the database worked.
	up atomic.Bool
	// followed is when the last look that worked ended.
	followed atomic.Pointer[time.Time]
	// seen is the counters at the last look that worked. Only look touches it.
	seen    store.Counters
	routing atomic.Pointer[routing]
}

// New takes the first look, which also fills the directory.
func New(ctx context.Context, st *store.Store, directory *access.Directory) (*Feed, error) {
	f := &Feed{Names: newNames(), Hint: loop.NewSignal(), store: st, directory: directory}
	f.routing.Store(&routing{nacosroute.NewTable(), make(chan struct{})})
	f.looks = loop.NewCoalescer(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, followTimeout)
		defer cancel()
		return f.note(f.look(ctx))
	})
	return f, f.note(f.look(ctx))
}

// note takes the outcome of a look, and returns it.
func (f *Feed) note(err error) error {
	if err == nil {
		f.followed.Store(new(time.Now()))
	}
	f.up.Store(err == nil)
	return err
}

// Outage is for how long this replica has been unable to learn of changes, or 0 if it can. It never waits.
func (f *Feed) Outage() time.Duration {
	if f.Up() {
		return 0
	}
	return time.Since(*f.followed.Load())
}

// Listen adds a listener. It must be called before the feed runs.
func (f *Feed) Listen(listener Listener) { f.listeners = append(f.listeners, listener) }

// Up says whether the database answered the last look. It never waits.
func (f *Feed) Up() bool { return f.up.Load() }

// Announce passes on what this replica has just committed, without waiting for the next look.
func (f *Feed) Announce(scopes []store.Scope) {
	f.notice(scopes)
	f.Hint.Send()
}

// CatchUp brings this replica up to the database, if that can be reached soon. It is for clients that hear of a
// change from elsewhere and name no generation, which a replica that was behind would leave on the old content.
// It says whether that has worked. If not, what is held is mostly better than no answer.
func (f *Feed) CatchUp(ctx context.Context) bool {
	return f.Up() && f.looks.DoWithin(ctx, catchUpPatience) == nil
}

// Refresh takes a look that begins now, even if the last one failed. It is for a write that must be in force here
// when it is answered.
func (f *Feed) Refresh(ctx context.Context) error { return f.looks.DoWithin(ctx, 2*followTimeout) }

// Run follows until ctx ends.
func (f *Feed) Run(ctx context.Context, logger *slog.Logger) {
	following := loop.Loop{Name: "reaching the database", Every: followEvery, Wake: f.Hint, Timeout: 2 * followTimeout, Logger: logger}
	following.Run(ctx, f.Refresh)
}

func (f *Feed) look(ctx context.Context) error {
	q := f.store.With(ctx)
	counters, err := q.Counters()
	if err != nil {
		return err
	}
	if err := f.directory.Follow(ctx, counters); err != nil {
		return err
	}
	// After an outage it may be another database: a standby that was behind, or a restored dump.
	doubtful := !f.Up() || counters.Epoch != f.seen.Epoch || counters.Changes < f.seen.Changes
	var news store.News
	if counters.Changes > f.seen.Changes {
		if news, err = q.NewsSince(f.seen.Changes); err != nil {
			return err
		}
	}
	// Routes are read before the scopes and put in force after them, so that none shows before its scope.
	var routes *nacosroute.Table
	if doubtful || news.Rerouted {
		if routes, err = q.NacosTable(); err != nil {
			return err
		}
	}
	switch {
	case doubtful, news.Purged:
		scopes, err := q.Scopes("")
		if err != nil {
			return err
		}
		if news.Purged {
			f.forget(scopes)
		}
		for _, listener := range f.listeners {
			if listener.Doubt != nil {
				listener.Doubt()
			}
		}
		f.replace(scopes)
	case counters.Changes > f.seen.Changes:
		scopes, err := q.ScopesChangedSince(f.seen.Changes)
		if err != nil {
			return err
		}
		// Listeners first, so that whoever the names wake finds nothing older.
		f.notice(scopes)
		f.update(scopes)
	}
	if routes != nil {
		f.reroute(routes)
	}
	f.seen = counters
	return nil
}

func (f *Feed) notice(scopes []store.Scope) {
	for _, listener := range f.listeners {
		if listener.Notice != nil {
			listener.Notice(scopes)
		}
	}
}

func (f *Feed) forget(scopes []store.Scope) {
	f.store.Forget()
	for _, listener := range f.listeners {
		if listener.Forget != nil {
			listener.Forget(scopes)
		}
	}
}
