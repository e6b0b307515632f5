// Package zkconn is the one supervised connection to ZooKeeper.
//
// The client library can stay dead for good (after the server lost its data), waits for
// minutes on a silent peer, resolves names only once, and restores nothing after a session
// expires. A [Conn] replaces the library's connection when it has had no session for a whole
// session timeout, bounds every call, and rebuilds watches and ephemeral nodes.
package zkconn

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// ErrNoSession is the result of a call while there is no session. A write
// that was under way when the session went may still have happened.
var ErrNoSession = errors.New("no ZooKeeper session")

// Options configure a [Conn].
type Options struct {
	Servers []string
	// SessionTimeout is 10 s if zero. It also bounds each call.
	SessionTimeout time.Duration
	// MaxReply bounds the bytes of one reply, and is 32 MiB if zero. The library holds a buffer of
	// this size, up to 1.5 MiB, so a connection that lists no children does well with 16 KiB.
	MaxReply int
	Logger   *slog.Logger
}

// Conn keeps a session with ZooKeeper for as long as one can be had. It is safe for concurrent use.
type Conn struct {
	options Options
	stop    context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex
	link    *link // nil without a session
	changed chan struct{}
}

// Open starts connecting in the background.
func Open(options Options) *Conn {
	options.SessionTimeout = cmp.Or(options.SessionTimeout, 10*time.Second)
	options.MaxReply = cmp.Or(options.MaxReply, 32<<20)
	options.Logger = cmp.Or(options.Logger, slog.Default()).With("zookeeper", options.Servers)
	ctx, stop := context.WithCancel(context.Background())
	c := &Conn{options: options, stop: stop, stopped: make(chan struct{}), changed: make(chan struct{})}
	go c.supervise(ctx)
	return c
}

// Close ends the session, which removes its ephemeral nodes, and waits for the connection's goroutines.
func (c *Conn) Close() {
	c.stop()
	<-c.stopped
}

// Session says whether there is a session now. The channel closes at its next loss, resumption or replacement.
func (c *Conn) Session() (live bool, changed <-chan struct{}) {
	l, changed := c.current()
	return l != nil, changed
}

func (c *Conn) current() (*link, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link, c.changed
}

// setLive runs on the library's goroutine, and so must not block.
func (c *Conn) setLive(l *link, live bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case live && l.ctx.Err() == nil:
		c.link = l
	case c.link == l:
		c.link = nil
	default:
		return
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Conn) supervise(ctx context.Context) {
	defer close(c.stopped)
	warned := false // of the present outage
	for ctx.Err() == nil {
		l, err := openLink(ctx, c.options, c.setLive)
		if err != nil {
			c.options.Logger.Error("cannot use ZooKeeper", "error", err)
			return
		}
		for c.awaitSession(ctx) {
			if warned {
				c.options.Logger.Info("ZooKeeper is back")
				warned = false
			}
			if live, changed := c.Session(); live {
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}
			if ctx.Err() == nil {
				c.options.Logger.Warn("lost the connection to ZooKeeper", "error", l.lastFailure())
				warned = true
			}
		}
		if !warned && ctx.Err() == nil {
			c.options.Logger.Warn("no ZooKeeper session; still trying", "error", l.lastFailure(),
				"hint", "a server that hangs up may have reached maxClientCnxns for this address")
			warned = true
		}
		l.cancel()
		c.setLive(l, false)
		l.close()
	}
}

// awaitSession waits for one session timeout. By then the server has expired any session that there was.
func (c *Conn) awaitSession(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, c.options.SessionTimeout)
	defer cancel()
	for ctx.Err() == nil {
		live, changed := c.Session()
		if live {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// call runs f, which cannot be interrupted, and stops waiting for it when ctx, the deadline or the session ends.
func call[T any](ctx context.Context, c *Conn, f func(*zk.Conn) (T, error)) (T, error) {
	var none T
	l, changed := c.current()
	if l == nil {
		return none, ErrNoSession
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.SessionTimeout)
	defer cancel()
	var (
		value T
		err   error
		done  = make(chan struct{})
	)
	for slots := l.slots; ctx.Err() == nil; {
		select {
		case slots <- struct{}{}:
			slots = nil
			go func() {
				value, err = f(l.conn)
				close(done)
				<-l.slots
			}()
		case <-done:
			return value, err
		case <-changed:
			return none, ErrNoSession
		case <-ctx.Done():
		}
	}
	return none, ctx.Err()
}
