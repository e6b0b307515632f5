package delivery

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// audience is the streams of one scope.
type audience struct {
	mu      sync.Mutex
	streams map[*stream]bool
	// emptied closes when the last stream leaves.
	emptied chan struct{}
}

// Streams counts the streams that this replica holds.
func (h *Hub) Streams() int64 { return h.streams.Load() }

// attend has a stream served at each change to its scope or to who may read it, and at closing, until leave is called.
func (r *Routes) attend(s *stream) (leave func()) {
	a := &s.channel.audience
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.streams) == 0 {
		a.streams, a.emptied = map[*stream]bool{}, make(chan struct{})
		go r.rouse(s.channel, a.emptied)
	}
	a.streams[s] = true
	r.Hub.streams.Add(1)
	return func() {
		r.Hub.streams.Add(-1)
		a.mu.Lock()
		defer a.mu.Unlock()
		if delete(a.streams, s); len(a.streams) == 0 {
			close(a.emptied)
		}
	}
}

// rouse serves the streams after it has chosen what to wait for next, so that no change falls between two rounds.
func (r *Routes) rouse(c *channel, emptied <-chan struct{}) {
	for closing := r.Closing; ; {
		replaced, accessChanged := c.view.Load().replaced, r.Directory.Changed()
		c.audience.mu.Lock()
		streams := slices.Collect(maps.Keys(c.audience.streams))
		c.audience.mu.Unlock()
		serveAll(streams)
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

// serveAll has each stream served, and waits for none. Each goroutine starts the next before it writes. So a full
// socket holds nobody up, and yet there are only as many goroutines at a time as there are cores and full sockets.
func serveAll(streams []*stream) {
	var taken atomic.Int64
	var next func()
	next = func() {
		if at := int(taken.Add(1)) - 1; at < len(streams) {
			go next()
			streams[at].serve()
		}
	}
	for range runtime.GOMAXPROCS(0) {
		go next()
	}
}
