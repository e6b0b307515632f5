package store

import (
	"context"
	"time"
)

// turn is one write's, among those of this process.
type turn struct{ began time.Time }

// awaitTurn queues among this process's writers. A long queue that moves is no reason to give up.
//
// A write whose connection has died silently keeps its turn until its own deadline, long after PostgreSQL has taken the
// lock from it. So a turn that has outlasted the lease is taken over. The lock itself still keeps writers apart.
func (s *Store) awaitTurn(ctx context.Context) (end func(), err error) {
	mine := new(turn)
	end = func() {
		if s.writing.CompareAndSwap(mine, nil) {
			<-s.writers
		}
	}
	for impatient := time.After(s.health.lockPatience); ; {
		mine.began = time.Now()
		other := s.writing.Load()
		if s.postgres && other != nil && time.Since(other.began) > s.lease && s.writing.CompareAndSwap(other, mine) {
			return end, nil
		}
		select {
		case s.writers <- struct{}{}:
			mine.began = time.Now()
			s.writing.Store(mine)
			return end, nil
		case <-ctx.Done():
			return nil, s.noted(ctx.Err())
		case <-impatient:
			if found := s.Condition(); found.State == LockWait {
				return nil, found.Cause
			}
			impatient = time.After(s.health.longWait)
		case <-s.overdue(other):
		}
	}
}

// overdue fires when the turn, or the one that is just being taken, may be taken over. With SQLite it never does.
func (s *Store) overdue(other *turn) <-chan time.Time {
	switch {
	case !s.postgres:
		return nil
	case other == nil:
		return time.After(s.lease)
	}
	return time.After(time.Until(other.began.Add(s.lease)))
}
