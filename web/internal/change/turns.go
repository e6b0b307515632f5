package change

import (
	"context"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// turns lets a replica's publishes to the same scopes go one after another, in the order of their arrival,
// where they would otherwise void each other's plans. Nothing but wasted work depends on it.
type turns struct {
	mu sync.Mutex
	// last holds, for each scope that is claimed, what closes when its latest claim is over.
	last map[wire.Scope]chan struct{}
}

// take waits for all earlier claims to any of the scopes. Since each waits only for earlier ones, none can deadlock.
func (t *turns) take(ctx context.Context, scopes []wire.Scope) (done func(), err error) {
	over := make(chan struct{})
	earlier := t.enqueue(scopes, over)
	done = func() { t.end(scopes, over) }
	for _, claim := range earlier {
		select {
		case <-claim:
		case <-ctx.Done():
			done()
			return nil, ctx.Err()
		}
	}
	return done, nil
}

func (t *turns) enqueue(scopes []wire.Scope, over chan struct{}) (earlier []chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil {
		t.last = map[wire.Scope]chan struct{}{}
	}
	for _, name := range scopes {
		if claim := t.last[name]; claim != nil && claim != over {
			earlier = append(earlier, claim)
		}
		t.last[name] = over
	}
	return earlier
}

func (t *turns) end(scopes []wire.Scope, over chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range scopes {
		if t.last[name] == over {
			delete(t.last, name)
		}
	}
	close(over)
}
