package coord_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// claim is a lock or a term.
type claim interface {
	Context() context.Context
	Fence() int64
}

// referee checks each new holder of one lock or election against the one before.
type referee struct {
	s    *site
	name string
	// keeper is the last holder that has decided to keep its claim.
	keeper atomic.Pointer[peer]

	mu     sync.Mutex
	last   claim
	holder *peer
	grants int
}

func (r *referee) granted(p *peer, c claim) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.Context().Err() != nil { // it was lost before it could be used
		return
	}
	if r.last != nil && r.last.Context().Err() == nil {
		r.s.Errorf("%s: fences %d and %d are both held", r.name, r.last.Fence(), c.Fence())
	}
	if r.last != nil && c.Fence() <= r.last.Fence() {
		r.s.Errorf("%s: fence %d follows %d", r.name, c.Fence(), r.last.Fence())
	}
	r.last, r.holder = c, p
	r.grants++
}

// state has no holder if nobody believes to be it.
func (r *referee) state() (holder *peer, grants int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last != nil && r.last.Context().Err() == nil {
		holder = r.holder
	}
	return holder, r.grants
}

// contest is peers that keep asking for one lock and one leadership.
type contest struct {
	*site
	lock, election *referee
	// keep makes holders keep what they have, and losing makes the relays lose replies.
	keep, losing atomic.Bool
	lostCreates  atomic.Int32
}

func (c *contest) compete(ctx context.Context, p *peer, r *referee, take func() (claim, func(), error)) {
	for ctx.Err() == nil {
		held, release, err := take()
		if err != nil {
			if ctx.Err() == nil {
				c.Errorf("%s: %v", r.name, err)
			}
			return
		}
		r.granted(p, held)
		work := func() { time.Sleep(5 * time.Millisecond) }
		for work(); c.keep.Load() && held.Context().Err() == nil && ctx.Err() == nil; work() {
			r.keeper.Store(p)
		}
		release()
	}
}

func (c *contest) lossyNetwork(seed uint64) testenv.Tap {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(data []byte, reply bool) bool {
		mu.Lock()
		defer mu.Unlock()
		if !reply || !c.losing.Load() {
			return true
		}
		if isCreateReply(packets(data)[0]) && random.IntN(2) == 0 {
			c.lostCreates.Add(1)
			return false
		}
		return random.IntN(20) > 0
	}
}

func (c *contest) awaitProgress(after string) {
	c.Helper()
	c.keep.Store(false)
	for _, r := range []*referee{c.lock, c.election} {
		_, before := r.state()
		c.await(r.name+" to change hands after "+after, func() bool { _, grants := r.state(); return grants >= before+8 })
	}
}

// holders makes the holders keep what they have, and returns them.
func (c *contest) holders() (holders [2]*peer) {
	for i, r := range []*referee{c.lock, c.election} {
		r.keeper.Store(nil)
		c.keep.Store(true)
		c.await("a steady holder of "+r.name, func() bool {
			holders[i], _ = r.state()
			return holders[i] != nil && holders[i] == r.keeper.Load()
		})
	}
	return holders
}

func neverTwoHolders(s *site) {
	c := &contest{site: s, lock: &referee{s: s, name: "the lock"}, election: &referee{s: s, name: "the leadership"}}
	ctx, stop := context.WithCancel(s.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	for i := range 4 {
		s.scope = []string{"shop/prod", ""}[i%2]
		p := s.peer(fmt.Sprint(i), shortSession, c.lossyNetwork(uint64(i)))
		work.Go(func() {
			c.compete(ctx, p, c.lock, func() (claim, func(), error) {
				lock, err := p.Lock(ctx, "job")
				return lock, lock.Unlock, err
			})
		})
		work.Go(func() {
			c.compete(ctx, p, c.election, func() (claim, func(), error) {
				term, err := p.Campaign(ctx, "boss")
				return term, term.Resign, err
			})
		})
	}
	c.awaitProgress("the start")

	// The others can take over only when the holders' sessions have expired.
	for name, fail := range map[string]func(*testenv.Relay){"a cut": (*testenv.Relay).Cut, "a silence": (*testenv.Relay).Silence} {
		holders := c.holders()
		for _, p := range holders {
			p.network(fail)
		}
		s.await("others to take over in "+name, func() bool {
			lock, _ := c.lock.state()
			leader, _ := c.election.state()
			return lock != nil && lock != holders[0] && leader != nil && leader != holders[1]
		})
		for _, p := range holders {
			p.network((*testenv.Relay).Restore)
		}
		c.awaitProgress(name)
	}

	c.losing.Store(true)
	s.await("replies to creates to be lost", func() bool { return c.lostCreates.Load() >= 10 })
	c.awaitProgress("replies began to be lost")
	c.losing.Store(false)

	s.ensemble.Leader().Stop()
	c.awaitProgress("the kill of ZooKeeper's leader")

	c.holders()
	s.ensemble.Leader().Stop()
	s.await("the holders to give up without a quorum", func() bool {
		lock, _ := c.lock.state()
		leader, _ := c.election.state()
		return lock == nil && leader == nil
	})
	s.ensemble.Start()
	c.awaitProgress("the loss of the quorum")

	// The clients stay open, so an orphan would stay too.
	stop()
	work.Wait()
	s.awaitNodes(".locks/job", 0)
	s.awaitNodes(".elections/boss", 0)
}
