package coord_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/sdk/coord"
)

func oneWaiterWakes(s *site) {
	const waiters, notification = 100, -1
	type turn struct {
		waiter int
		lock   *coord.Lock
	}
	held, turns := s.lock(s.peer("first", longSession), "job"), make(chan turn, waiters)
	var woken [waiters]atomic.Int32
	for i := range waiters {
		p := s.peer(fmt.Sprint(i), longSession, func(data []byte, reply bool) bool {
			for _, packet := range packets(data) {
				if reply && int32At(packet, 0) == notification {
					woken[i].Add(1)
				}
			}
			return true
		})
		go func() {
			if lock, err := p.Lock(s.Context(), "job"); err == nil {
				turns <- turn{i, lock}
			}
		}()
		s.awaitNodes(".locks/job", i+2)
	}
	for i := range waiters {
		held.Unlock()
		next := receive(s, turns)
		if next.waiter != i || next.lock.Fence() <= held.Fence() {
			s.Fatalf("turn %d went to waiter %d, with fence %d after %d", i, next.waiter, next.lock.Fence(), held.Fence())
		}
		for j := i; j < waiters; j++ {
			if got := woken[j].Load(); j == i && got != 1 || j > i && got != 0 {
				s.Fatalf("after release %d, waiter %d has been woken %d times", i, j, got)
			}
		}
		held = next.lock
	}
	held.Unlock()
	s.awaitNodes(".locks/job", 0)
}

func tryLockAndCancel(s *site) {
	a, b := s.peer("a", longSession), s.peer("b", longSession)
	s.must(s.raw.Create(s.patient(), s.root+"/.locks/a%2Fb/stranger", nil))
	const name, dir = "a/b", ".locks/a%2Fb"
	held, err := a.TryLock(s.patient(), name)
	s.must(err)
	for _, p := range []*peer{a, b} {
		_, err = p.TryLock(s.patient(), name)
		s.wantError(err, coord.ErrHeld)
	}
	s.awaitNodes(dir, 2)

	// The one behind a waiter that gives up moves on to wait for the holder.
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	gaveUp, last := make(chan error, 1), make(chan error, 1)
	go func() { _, err := b.Lock(ctx, name); gaveUp <- err }()
	s.awaitNodes(dir, 3)
	go func() {
		_, err := b.Lock(s.Context(), name)
		if held.Context().Err() == nil {
			err = errors.New("the lock was given to a second holder")
		}
		last <- err
	}()
	s.awaitNodes(dir, 4)
	cancel()
	s.wantError(receive(s, gaveUp), context.Canceled)
	s.awaitNodes(dir, 3)
	held.Unlock()
	held.Unlock()
	s.must(receive(s, last))
}

// isCreateReply knows the reply to the create of a place in a queue by its header and the whole path that follows.
func isCreateReply(packet []byte) bool {
	const header = 16
	return int32At(packet, 0) > 0 && int(int32At(packet, header)) == len(packet)-header-4 && bytes.Contains(packet, []byte("-00000"))
}

func lostCreateReply(s *site) {
	for _, givesUp := range []bool{false, true} {
		name := fmt.Sprint("job-", givesUp)
		ctx, cancel := context.WithCancel(s.patient())
		defer cancel()
		var lost atomic.Bool
		p := s.peer("p", longSession, func(data []byte, reply bool) bool {
			if !reply || !isCreateReply(packets(data)[0]) || lost.Swap(true) {
				return true
			}
			if givesUp {
				cancel()
			}
			return false
		})
		lock, err := p.Lock(ctx, name)
		if !lost.Load() {
			s.Fatal("no reply was lost")
		}
		if givesUp {
			s.wantError(err, context.Canceled)
		} else {
			s.must(err)
			if nodes := s.nodes(".locks/" + name); len(nodes) != 1 {
				s.Fatalf("the holder has the nodes %q", nodes)
			}
			lock.Unlock()
		}
		s.awaitNodes(".locks/"+name, 0)
	}
}

func grantedTimeoutCounts(s *site) {
	const timeoutInHandshake = 16
	p := s.peer("p", longSession, func(data []byte, reply bool) bool {
		if !reply && int32At(data, 4) == 0 && int32At(data, timeoutInHandshake) == int32(longSession.Milliseconds()) {
			binary.BigEndian.PutUint32(data[timeoutInHandshake:], uint32(shortSession.Milliseconds()))
		}
		return true
	})
	first := s.lock(p, "job")
	p.network((*testenv.Relay).Silence)
	s.lock(s.peer("next", longSession), "job")
	s.wantError(context.Cause(first.Context()), coord.ErrLost)
	p.network((*testenv.Relay).Cut)
}

func deletionAndCloseEndTheLock(s *site) {
	p := s.peer("p", longSession)
	held := s.lock(p, "job")
	s.must(s.raw.Delete(s.patient(), s.root+"/.locks/job/"+s.nodes(".locks/job")[0], -1))
	receive(s, held.Context().Done())
	s.wantError(context.Cause(held.Context()), coord.ErrLost)
	held.Unlock()

	held = s.lock(p, "job")
	waiter := make(chan error, 1)
	go func() { _, err := p.Lock(s.Context(), "job"); waiter <- err }()
	s.awaitNodes(".locks/job", 2)
	p.Close()
	s.wantError(context.Cause(held.Context()), coord.ErrClosed)
	s.wantError(receive(s, waiter), coord.ErrClosed)
	s.awaitNodes(".locks/job", 0)
	_, err := p.Lock(s.patient(), "job")
	s.wantError(err, coord.ErrClosed)
	_, err = p.Provide(s.patient(), "shop", "http://a")
	s.wantError(err, coord.ErrClosed)
	_, err = p.Providers(s.patient(), "shop")
	s.wantError(err, coord.ErrClosed)
}

func observerFollows(s *site) {
	observer := s.peer("observer", longSession)
	leaders, err := observer.Observe(s.Context(), "boss")
	s.must(err)
	expect := func(want coord.Leader) {
		s.Helper()
		if got := receive(s, leaders); got != want {
			s.Fatalf("the observer saw %+v, want %+v", got, want)
		}
	}
	expect(coord.Leader{})
	first, err := s.peer("a", longSession).Campaign(s.patient(), "boss")
	s.must(err)
	expect(coord.Leader{Owner: "a", Fence: first.Fence()})

	b, terms := s.peer("b", longSession), make(chan *coord.Term, 1)
	go func() { term, _ := b.Campaign(s.Context(), "boss"); terms <- term }()
	s.awaitNodes(".elections/boss", 2)
	first.Resign()
	second := receive(s, terms)
	expect(coord.Leader{Owner: "b", Fence: second.Fence()})
	observer.network((*testenv.Relay).Cut)
	expect(coord.Leader{Owner: "b", Fence: second.Fence(), Stale: true})
	second.Resign()
	s.awaitNodes(".elections/boss", 0)
	observer.network((*testenv.Relay).Restore)
	expect(coord.Leader{})

	observer.Close()
	select {
	case <-leaders:
	case <-time.After(time.Minute):
		s.Fatal("Close left the channel open")
	}
}
