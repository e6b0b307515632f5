package delivery

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// outlet is the open end of a stream: a socket, or server-sent events.
type outlet interface {
	// Each fails once the instance has left, or has not read for too long.
	sendUpdate(*parcel) error
	sendHeartbeat() error
	// close does not wait.
	close()
}

// stream pushes each change until the instance leaves or may no longer read. It never answers with a refusal
// once it has begun: the instance learns the cause when it connects again. It has no goroutine of its own.
type stream struct {
	routes *Routes
	out    outlet
	// shed says that the instance is to try another replica.
	shed atomic.Bool
	// awaited says that a call of serve is waiting for mu, and will see all that has changed.
	awaited atomic.Bool

	// mu guards the rest, and is held during each write.
	mu sync.Mutex
	asker
	leave   func()
	ended   bool
	lineDue time.Time
	timer   *time.Timer
	// last is the offer that this stream last brought the instance to.
	last       *loaded
	lastCanary bool
}

// open starts a stream, which may outlast its request. The caller sees to it that end is called.
func (r *Routes) open(from asker, out outlet) *stream {
	s := &stream{routes: r, out: out, asker: from}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cursor.Instance = strings.Clone(s.cursor.Instance) // it is part of the request's whole first line
	s.channel = r.Hub.join(from.channel.name)
	s.leave, s.timer = r.attend(s), time.AfterFunc(0, s.tick)
	return s
}

func (s *stream) heartbeat() time.Duration {
	return time.Duration(s.routes.Info.HeartbeatMillis) * time.Millisecond
}

// serve sends what is due, or ends the stream. Any goroutine may call it at any time.
func (s *stream) serve() {
	if s.awaited.Swap(true) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.awaited.Store(false)
	if !s.mayGoOn() || s.catchUp() != nil {
		s.endLocked()
	}
}

// tick serves the stream at its start, and whenever a heartbeat may be due.
func (s *stream) tick() {
	s.serve()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.timer.Reset(time.Until(s.lineDue))
	}
}

// mayGoOn moves to the current view, and says whether the instance may have it. The caller holds mu.
func (s *stream) mayGoOn() bool {
	s.view = s.channel.view.Load() // before the token is checked, so that a revoked one gets nothing that was published after
	over := s.ended || s.routes.closing() || s.shed.Load()
	return !over && s.routes.Directory.MayFetch(s.token, s.channel.name) && s.view.check() == nil
}

func (s *stream) catchUp() error {
	if err := s.routes.identify(context.Background(), &s.asker); err != nil {
		return err
	}
	v, offered := s.view, s.offered()
	canary := v.isCanary(offered)
	// A rollout's steps are no news to the instances whose offer they leave alone.
	sameOffer := v.candidate != nil && offered == s.last && canary == s.lastCanary
	s.last, s.lastCanary = offered, canary
	if !sameOffer && !v.holds(s.cursor, offered) {
		news := s.routes.Packer.parcel(v, s.cursor, offered)
		s.cursor = wire.Cursor{
			Instance: s.cursor.Instance, Labels: s.cursor.Labels, Packed: s.cursor.Packed,
			Epoch: v.epoch, Generation: v.scope.Generation, Release: offered.uid, Revision: offered.revision,
		}
		return s.sent(s.out.sendUpdate(news))
	}
	if !time.Now().Before(s.lineDue) {
		return s.sent(s.out.sendHeartbeat())
	}
	return nil
}

// sent follows each write, which makes a heartbeat needless for a while. The caller holds mu.
func (s *stream) sent(err error) error {
	s.lineDue = time.Now().Add(s.heartbeat())
	return err
}

// end returns once nothing more will be written.
func (s *stream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLocked()
}

func (s *stream) endLocked() {
	if !s.ended {
		s.ended = true
		s.timer.Stop()
		s.leave()
		s.routes.Hub.leave(s.channel)
		s.out.close()
	}
}

func (r *Routes) closing() bool {
	select {
	case <-r.Closing:
		return true
	default:
		return false
	}
}
