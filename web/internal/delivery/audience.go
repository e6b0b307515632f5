package delivery

import (
	"maps"
	"runtime"
	"slices"
	"sync"
)

// minShare is the least number of streams that is worth a goroutine of its own.
const minShare = 256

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
		var round sync.WaitGroup
		for share := range slices.Chunk(streams, max(minShare, len(streams)/runtime.GOMAXPROCS(0)+1)) {
			round.Go(func() { r.serveShare(c, share) })
		}
		round.Wait()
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

// serveShare writes to the sockets itself where it can: waking a goroutine for each would cost as much as the write.
func (r *Routes) serveShare(c *channel, streams []*stream) {
	v, allowed, closing := c.view.Load(), map[string]bool{}, r.closing()
	for _, s := range streams {
		may, known := allowed[s.token]
		if !known {
			may = r.Directory.MayFetch(s.token, c.name)
			allowed[s.token] = may
		}
		if closing || !may || !s.push(v) {
			s.out.wake()
		}
	}
}
