package delivery

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// shedAfter is how long an outage is sat out.
	shedAfter = 3 * time.Second
	shedTick  = 250 * time.Millisecond
)

// Shedder sends instances away from a replica that cannot read the database, since another may have releases that
// this one will not hear of. It cannot know whether one has. So it refuses nobody, and only ends streams and
// connections, ever more rarely: an instance that finds no better replica is served again.
type Shedder struct {
	Hub *Hub
	// Outage is for how long the database has not been read, or 0.
	Outage    func() time.Duration
	Heartbeat time.Duration
}

func (s *Shedder) sheds() bool { return s.Outage() >= shedAfter }

// round is the time over which all streams are ended once.
func (s *Shedder) round() time.Duration {
	return min(max(s.Outage()/2, s.Heartbeat/2), 6*s.Heartbeat)
}

// Run ends streams during each outage, until ctx ends.
func (s *Shedder) Run(ctx context.Context) {
	for rest(ctx, shedTick) {
		if s.sheds() {
			s.endStreams(ctx)
		}
	}
}

// endStreams ends those that are open now, evenly over one round, and stops when the outage does.
func (s *Shedder) endStreams(ctx context.Context) {
	streams, began, round := s.Hub.allStreams(), time.Now(), s.round()
	rand.Shuffle(len(streams), func(i, j int) { streams[i], streams[j] = streams[j], streams[i] })
	for ended := 0; ended < len(streams) || ended > 0 && time.Since(began) < round; {
		if !rest(ctx, shedTick) || !s.sheds() {
			return
		}
		due := min(1+int(float64(len(streams))*time.Since(began).Seconds()/round.Seconds()), len(streams))
		for ; ended < due; ended++ {
			streams[ended].shed.Store(true)
			go streams[ended].serve()
		}
	}
}

// endsConnection says whether a refusal should close its connection, which a load balancer may have tied to this
// replica. At first every second one does.
func (s *Shedder) endsConnection() bool { return s.Picks(s.Heartbeat / 4) }

// Picks is for a protocol that holds streams of its own. It says whether one that has waited so long should end now.
func (s *Shedder) Picks(waited time.Duration) bool { return s.sheds() && rand.N(s.round()) < waited }

func (h *Hub) allStreams() (streams []*stream) {
	h.mu.Lock()
	channels := slices.Collect(maps.Values(h.channels))
	h.mu.Unlock()
	for _, c := range channels {
		c.audience.mu.Lock()
		streams = slices.AppendSeq(streams, maps.Keys(c.audience.streams))
		c.audience.mu.Unlock()
	}
	return streams
}

// rest returns false if ctx has ended.
func rest(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
