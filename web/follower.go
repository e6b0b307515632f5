package web

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/mirror"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// followEvery is how soon a replica learns of another's change when ZooKeeper does not tell it.
const followEvery = 250 * time.Millisecond

// follower keeps what a replica holds in memory, and the znode tree, in step with the database.
type follower struct {
	store     *store.Store
	directory *access.Directory
	hub       *delivery.Hub
	source    *compat.Source
	mirror    *mirror.Mirror // nil without ZooKeeper
	seen      store.Counters
	// up says whether the last look at the database worked.
	up atomic.Bool
}

func newFollower(ctx context.Context, st *store.Store, directory *access.Directory, hub *delivery.Hub) (*follower, error) {
	counters, err := st.With(ctx).Counters()
	if err != nil {
		return nil, err
	}
	f := &follower{store: st, directory: directory, hub: hub, seen: counters}
	f.up.Store(true)
	if f.source, err = compat.NewSource(ctx, st, hub, f.up.Load); err != nil {
		return nil, err
	}
	return f, directory.Follow(ctx, counters)
}

// announce passes on that scopes have changed, here or on another replica.
func (f *follower) announce(scopes []store.Scope) {
	f.source.Notice()
	if f.hub.Notice(scopes); f.mirror != nil {
		f.mirror.Notice(scopes)
	}
}

func (f *follower) run(ctx context.Context, logger *slog.Logger) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	hint := loop.NewSignal()
	jobs.Go(func() { f.source.Run(ctx, logger) })
	if jobs.Go(func() { f.hub.Run(ctx) }); f.mirror != nil {
		jobs.Go(func() { f.mirror.Run(ctx, hint) })
	}
	jobs.Go(func() {
		loop.Loop{Name: "noting the use of tokens", Every: 10 * time.Second, Timeout: time.Minute, Logger: logger}.Run(ctx, f.directory.NoteUses)
	})
	loop.Loop{Name: "reaching the database", Every: followEvery, Wake: hint, Timeout: 5 * time.Second, Logger: logger}.Run(ctx, func(ctx context.Context) error {
		err := f.follow(ctx)
		f.up.Store(err == nil)
		return err
	})
}

func (f *follower) follow(ctx context.Context) error {
	q := f.store.With(ctx)
	counters, err := q.Counters()
	if err != nil {
		return err
	}
	if err := f.directory.Follow(ctx, counters); err != nil {
		return err
	}
	switch {
	// After an outage it may be another database: a standby that was behind, or a restored dump.
	case !f.up.Load() || counters.Epoch != f.seen.Epoch || counters.Changes < f.seen.Changes:
		f.source.Doubt()
		if f.hub.Doubt(); f.mirror != nil {
			f.mirror.Repair()
		}
	case counters.Changes > f.seen.Changes:
		scopes, err := q.ScopesChangedSince(f.seen.Changes)
		if err != nil {
			return err
		}
		f.announce(scopes)
	}
	f.seen = counters
	return nil
}
