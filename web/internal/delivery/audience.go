package delivery

import "sync"

// audience is the streams of one scope.
type audience struct {
	mu      sync.Mutex
	outlets map[outlet]bool
	// emptied closes when the last stream leaves.
	emptied chan struct{}
}

// Streams counts the streams that this replica holds.
func (h *Hub) Streams() int64 { return h.streams.Load() }

// attend has a stream woken at each change to its scope or to who may read it, and at closing, until leave is called.
func (r *Routes) attend(c *channel, out outlet) (leave func()) {
	a := &c.audience
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.outlets) == 0 {
		a.outlets, a.emptied = map[outlet]bool{}, make(chan struct{})
		go r.rouse(c, a.emptied)
	}
	a.outlets[out] = true
	r.Hub.streams.Add(1)
	return func() {
		r.Hub.streams.Add(-1)
		a.mu.Lock()
		defer a.mu.Unlock()
		if delete(a.outlets, out); len(a.outlets) == 0 {
			close(a.emptied)
		}
	}
}

// rouse wakes the streams after it has chosen what to wait for next, so that no change falls between two rounds.
func (r *Routes) rouse(c *channel, emptied <-chan struct{}) {
	for closing := r.Closing; ; {
		replaced, accessChanged := c.view.Load().replaced, r.Directory.Changed()
		c.audience.mu.Lock()
		for out := range c.audience.outlets {
			out.wake()
		}
		c.audience.mu.Unlock()
		select {
		case <-replaced:
		case <-accessChanged:
		case <-closing:
			closing = nil
		case <-emptied:
			return
		}
	}
}
