package delivery

import (
	"context"
	"errors"
	"sync"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Held is a scope at one generation, for the protocols of other systems. It never changes.
type Held struct {
	Scope store.Scope
	Epoch string
	// Behind says that the scope has changed since, and could not be read again.
	Behind bool
	view   *view
}

// Release is one of a held scope's releases. Its entries are shared, and in the order of their refs.
type Release struct {
	UID      string
	Revision int64
	Entries  []wire.Entry

	// whole is the release before any override.
	whole *loaded
}

// Held returns what the hub has of a scope, or nil if it is missing or archived.
func (h *Hub) Held(ctx context.Context, name wire.Scope) (*Held, error) {
	c := h.join(name)
	defer h.leave(c)
	notices := c.notices.Load()
	v, err := c.current(ctx, wire.Cursor{})
	if errors.Is(err, errMissing) || v != nil && v.scope.Archived {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &Held{Scope: v.scope, Epoch: v.epoch, Behind: v.notices < notices, view: v}, nil
}

// Stable is empty before the first release.
func (h *Held) Stable() Release { return h.view.stable.release() }

// Offer is the release that an instance should run, before any override.
func (h *Held) Offer(who rollout.Key) Release { return h.view.offer(who).release() }

// Candidate is the release in rollout, or else the stable one.
func (h *Held) Candidate() Release {
	if h.view.candidate == nil {
		return h.Stable()
	}
	return h.view.candidate.release()
}

func (r *loaded) release() Release { return Release{r.uid, r.revision, r.entries, r} }

// For is the release with the overrides that match an instance, in place of any that it has.
// Its UID is then the id that the instance's reports must name, and that no other result has.
func (r Release) For(who selector.Who) Release {
	if r.whole == nil {
		return r
	}
	result := r.whole.resultFor(who).release()
	result.whole = r.whole
	return result
}

// Selectors are those of the release's overrides.
func (r Release) Selectors() selector.All { return r.whole.selectors() }

// Find looks an entry up by its exact name.
func (r Release) Find(ref wire.Ref) (wire.Entry, bool) {
	return findIn(r.Entries, ref)
}

type derived[T any] struct {
	mu    sync.Mutex
	value T
	done  bool
}

// Derive keeps what work makes of a held scope for as long as the hub keeps that. A failure is not kept.
// The key's type is the caller's own, and always goes with the same T.
func Derive[T any](h *Held, key any, work func() (T, error)) (T, error) {
	kept, found := h.view.bodies.Load(key)
	if !found {
		kept, _ = h.view.bodies.LoadOrStore(key, new(derived[T]))
	}
	d := kept.(*derived[T])
	d.mu.Lock()
	defer d.mu.Unlock()
	var err error
	if !d.done {
		d.value, err = work()
		d.done = err == nil
	}
	return d.value, err
}
