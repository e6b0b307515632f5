// Package delivery serves releases to instances from memory, by pull and by stream, and takes their reports.
package delivery

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// defaultBound is about how many bytes a replica holds of scopes that nobody is asking for.
const defaultBound = 256 << 20

const takePatience = time.Second

// Hub holds the current releases of the scopes that instances ask this replica for.
type Hub struct {
	store   *store.Store
	logger  *slog.Logger
	bound   int64
	wake    loop.Signal
	streams atomic.Int64
	// purges counts the times that the hub has been told of one.
	purges atomic.Int64

	mu       sync.Mutex
	channels map[wire.Scope]*channel
	// behind holds the channels that are yet to read a change.
	behind map[*channel]bool
	size   int64
}

// NewHub makes an empty Hub.
func NewHub(st *store.Store, logger *slog.Logger) *Hub {
	return &Hub{store: st, logger: logger, bound: defaultBound, wake: loop.NewSignal(), channels: map[wire.Scope]*channel{}, behind: map[*channel]bool{}}
}

// channel is one scope's place in the hub.
type channel struct {
	name   wire.Scope
	view   atomic.Pointer[view]
	reread *loop.Coalescer
	// replacing is held by whoever makes the next view.
	replacing sync.Mutex
	// notices counts the changes that the hub has been told of. A view that saw fewer is stale.
	notices  atomic.Int64
	audience audience

	// The hub's lock guards the rest.
	users    int
	lastUsed time.Time
	size     int64
}

// Notice tells the hub how scopes stand in the database. From its return on, no answer is older, unless the database is down.
func (h *Hub) Notice(scopes []store.Scope) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, scope := range scopes {
		if c := h.channels[scope.Name()]; c != nil {
			if v := c.view.Load(); v == nil || v.scope.Generation != scope.Generation {
				h.markBehind(c)
			}
		}
	}
}

// Doubt makes the hub read every scope again, as the database may have been restored.
func (h *Hub) Doubt() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.channels {
		h.markBehind(c)
	}
}

// Forget makes each scope's next view keep nothing of earlier releases, which may hold what has been purged.
func (h *Hub) Forget([]store.Scope) { h.purges.Add(1) }

func (h *Hub) markBehind(c *channel) {
	c.notices.Add(1)
	h.behind[c] = true
	h.wake.Send()
}

// Run reads the changes that the hub is told of, and so feeds the streams, until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	loop.Loop{Name: "reading releases for delivery", Every: time.Second, Wake: h.wake, Timeout: time.Minute, Logger: h.logger}.Run(ctx, func(ctx context.Context) error {
		h.mu.Lock()
		behind := slices.Collect(maps.Keys(h.behind))
		h.mu.Unlock()
		return loop.Each(behind, 4, func(c *channel) error {
			var err error
			if c.stale(c.view.Load()) {
				err = c.reread.Do(ctx)
			}
			h.mu.Lock()
			defer h.mu.Unlock()
			if !c.stale(c.view.Load()) {
				delete(h.behind, c)
			}
			return err
		})
	})
}

func (c *channel) stale(v *view) bool { return v == nil || v.notices != c.notices.Load() }

// join returns a scope's channel, which stays in the hub until leave is called.
func (h *Hub) join(name wire.Scope) *channel {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.channels[name]
	if c == nil {
		c = &channel{name: name}
		c.reread = loop.NewCoalescer(func(ctx context.Context) error { return h.read(ctx, c) })
		h.channels[name] = c
	}
	c.users++
	return c
}

func (h *Hub) leave(c *channel) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c.users--
	c.lastUsed = time.Now()
	// Names that no scope has must take no room.
	if v := c.view.Load(); c.users == 0 && (v == nil || !v.found) {
		h.drop(c)
	}
}

func (h *Hub) drop(c *channel) {
	h.size -= c.size
	delete(h.channels, c.name)
	delete(h.behind, c)
}

// read replaces a channel's view by what the database has now.
func (h *Hub) read(ctx context.Context, c *channel) error {
	c.replacing.Lock()
	defer c.replacing.Unlock()
	q, notices, purges := h.store.With(ctx), c.notices.Load(), h.purges.Load()
	current, err := q.Current(c.name)
	if err != nil {
		return err
	}
	return h.replace(q, c, current, notices, purges)
}

// Take spares the hub the reading back of a release that this replica has just committed, in a transaction that
// started after began. It takes only the next step from a view that is older than that, since a later one may
// know of a restore. Whatever it leaves, the notice that follows brings.
func (h *Hub) Take(ctx context.Context, made store.Current, began time.Time) {
	h.mu.Lock()
	c := h.channels[made.Scope.Name()]
	h.mu.Unlock()
	if c == nil || !c.replacing.TryLock() {
		return
	}
	defer c.replacing.Unlock()
	old := c.view.Load()
	if old == nil || old.epoch != made.Epoch || old.scope.ID != made.Scope.ID {
		return
	}
	if old.scope.Generation+1 == made.Scope.Generation && old.made.Before(began) {
		// Content that is not in the store's cache is read, which must not hold up the announcement for long.
		ctx, cancel := context.WithTimeout(ctx, takePatience)
		defer cancel()
		_ = h.replace(h.store.With(ctx), c, made, old.notices, old.purges) // the notice tries again
	}
}

// replace gives a channel the view of current, which is as new as so many notices and purges.
func (h *Hub) replace(q store.Queries, c *channel, current store.Current, notices, purges int64) error {
	old := c.view.Load()
	kept := old
	if old != nil && old.purges != purges {
		kept = &view{stable: old.stable, candidate: old.candidate}
	}
	next, err := loadView(q, current, kept)
	if err != nil {
		return err
	}
	next.notices, next.purges = notices, purges
	if old != nil && old.sameAs(next) && old.purges == purges {
		// Nobody needs waking, and what has been encoded still holds.
		next.replaced, next.bodies = old.replaced, old.bodies
	} else if old != nil {
		defer close(old.replaced)
	}
	c.view.Store(next)
	h.resize(c, next.size())
	return nil
}

// resize accounts for a channel, and makes room by forgetting those that have been idle longest.
func (h *Hub) resize(c *channel, size int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.channels[c.name] != c {
		return
	}
	h.size, c.size = h.size+size-c.size, size
	if h.size <= h.bound {
		return
	}
	idle := slices.DeleteFunc(slices.Collect(maps.Values(h.channels)), func(c *channel) bool { return c.users > 0 })
	slices.SortFunc(idle, func(a, b *channel) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, oldest := range idle {
		if h.size > h.bound*3/4 {
			h.drop(oldest)
		}
	}
}

// errMissing says that no scope has the channel's name.
var errMissing = errors.New("no such scope")

// current is the view to answer a cursor from. If the caller knows of more than this replica does,
// the database must confirm the view; otherwise one that may be stale is better than none.
func (c *channel) current(ctx context.Context, cursor wire.Cursor) (*view, error) {
	v := c.view.Load()
	needed := v == nil || !v.found || v.behind(cursor)
	if needed || c.stale(v) {
		if err := c.reread.Do(ctx); err != nil && needed {
			return nil, err
		}
		v = c.view.Load()
	}
	return v, v.check()
}

func (v *view) check() error {
	if !v.found {
		return errMissing
	}
	return catalog.CheckActive(v.scope)
}
