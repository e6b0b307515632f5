package testenv

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Relay forwards TCP connections to a target, until a test makes the network fail.
type Relay struct {
	Addr string

	t      testing.TB
	target atomic.Pointer[string]
	silent atomic.Bool
	tap    atomic.Pointer[Tap]
	work   sync.WaitGroup

	mu       sync.Mutex
	listener net.Listener // nil while cut
	conns    map[net.Conn]bool
}

// NewRelay starts a relay to target, a HOST:PORT, that lasts as long as the test.
func NewRelay(t testing.TB, target string) *Relay {
	t.Helper()
	return NewRelayAt(t, loopback(FreePort(t)), target)
}

// NewRelayAt is [NewRelay] on a chosen address.
func NewRelayAt(t testing.TB, addr, target string) *Relay {
	t.Helper()
	r := &Relay{Addr: addr, t: t, conns: map[net.Conn]bool{}}
	r.Redirect(target)
	r.Restore()
	t.Cleanup(r.Cut)
	return r
}

// Cut closes all connections and refuses new ones.
func (r *Relay) Cut() {
	r.mu.Lock()
	if r.listener != nil {
		r.listener.Close()
		r.listener = nil
	}
	r.mu.Unlock()
	r.HangUp()
	r.work.Wait()
}

// HangUp closes the connections that are open.
func (r *Relay) HangUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.conns {
		conn.Close()
	}
}

// Redirect gives new connections another target.
func (r *Relay) Redirect(target string) { r.target.Store(&target) }

// Silence keeps connections open and accepts new ones, but passes nothing on, not even a close.
// A connection that lost bytes stays silent for good, as behind a firewall that has forgotten it.
func (r *Relay) Silence() { r.silent.Store(true) }

// Tap sees each piece of data that the relay has read; reply says that it comes from the target.
// If it returns false, the data is lost and its connection closed. It is called from many goroutines.
type Tap func(data []byte, reply bool) (pass bool)

// SetTap replaces the relay's tap.
func (r *Relay) SetTap(tap Tap) { r.tap.Store(&tap) }

// Restore ends a cut or a silence.
func (r *Relay) Restore() {
	r.t.Helper()
	r.silent.Store(false)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listener != nil {
		return
	}
	listener, err := net.Listen("tcp", r.Addr)
	if err != nil {
		r.t.Fatal(err)
	}
	r.listener = listener
	r.work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			r.work.Go(func() { r.forward(conn) })
		}
	})
}

func (r *Relay) forward(near net.Conn) {
	far, err := net.Dial("tcp", *r.target.Load())
	if err != nil {
		near.Close()
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listener == nil {
		near.Close()
		far.Close()
		return
	}
	r.conns[near], r.conns[far] = true, true
	lost := new(atomic.Bool)
	r.work.Go(func() { r.pipe(far, near, lost, false) })
	r.work.Go(func() { r.pipe(near, far, lost, true) })
}

func (r *Relay) pipe(to, from net.Conn, lost *atomic.Bool, reply bool) {
	passes := func() bool {
		if r.silent.Load() {
			lost.Store(true)
		}
		return !lost.Load()
	}
	_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
		if tap := r.tap.Load(); tap != nil && !(*tap)(data, reply) {
			return 0, net.ErrClosed
		}
		if !passes() {
			return len(data), nil
		}
		return to.Write(data)
	}), from)
	from.Close()
	if passes() {
		to.Close()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.conns, from)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }
