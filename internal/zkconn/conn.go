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
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// ErrNoSession is the result of a call while there is no session. A write
// that was under way when the session went may still have happened.
var ErrNoSession = errors.New("no ZooKeeper session")

// ErrClosed ends what waits while its connection is closed.
var ErrClosed = errors.New("the connection to ZooKeeper is closed")

// Options configure a [Conn].
type Options struct {
	// Servers may be empty, if [Conn.SetServers] is to name them.
	Servers []string
	// Auth is USER:PASSWORD for ZooKeeper's digest scheme, or empty. It is sent first on each connection.
	Auth string
	// TLS is nil for plain TCP.
	TLS *tls.Config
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
	named   chan struct{} // closed once there are servers

	// Tasks end before the session does.
	tasks    sync.WaitGroup
	tasksCtx context.Context
	endTasks context.CancelFunc

	mu      sync.Mutex
	servers []string
	newest  *link
	link    *link // nil without a session
	changed chan struct{}
}

// Open starts connecting in the background.
func Open(options Options) *Conn {
	options.SessionTimeout = cmp.Or(options.SessionTimeout, 10*time.Second)
	options.MaxReply = cmp.Or(options.MaxReply, 32<<20)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	ctx, stop := context.WithCancel(context.Background())
	c := &Conn{options: options, stop: stop, stopped: make(chan struct{}), named: make(chan struct{}), changed: make(chan struct{})}
	c.tasksCtx, c.endTasks = context.WithCancel(context.Background())
	c.SetServers(options.Servers)
	go c.supervise(ctx)
	return c
}

// Close ends the session, which removes its ephemeral nodes, and waits for the connection's goroutines.
func (c *Conn) Close() {
	c.mu.Lock()
	c.endTasks()
	c.mu.Unlock()
	c.tasks.Wait()
	c.stop()
	<-c.stopped
}

// SetServers changes where later connections go. A session that works is kept, and an empty list is ignored.
func (c *Conn) SetServers(servers []string) {
	if len(servers) == 0 {
		return
	}
	servers = zk.FormatServers(servers)
	rand.Shuffle(len(servers), func(i, j int) { servers[i], servers[j] = servers[j], servers[i] })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.servers == nil {
		close(c.named)
	}
	if !slices.Equal(slices.Sorted(slices.Values(servers)), slices.Sorted(slices.Values(c.servers))) {
		c.servers = servers
	}
}

func (c *Conn) serverNames() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.servers
}

// Go runs a task that may outlast its caller. Close ends ctx, and waits for the task before it ends the session.
// After Close, the task gets a ctx that has ended.
func (c *Conn) Go(task func(ctx context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tasksCtx.Err() != nil {
		go task(c.tasksCtx)
		return
	}
	c.tasks.Go(func() { task(c.tasksCtx) })
}

// Logger is that of the options.
func (c *Conn) Logger() *slog.Logger { return c.options.Logger }

// AwaitSession returns once there is a session. If ctx ends first, the error says what failed last.
func (c *Conn) AwaitSession(ctx context.Context) error {
	for {
		live, changed := c.Session()
		if live {
			return nil
		}
		select {
		case <-changed:
		case <-c.tasksCtx.Done():
			return ErrClosed
		case <-ctx.Done():
			return fmt.Errorf("%w (%w): %s", ErrNoSession, context.Cause(ctx), c.lastFailure())
		}
	}
}

// WhyEnded is the error of a wait that ctx has ended. It names an outage, which says more than a deadline.
func (c *Conn) WhyEnded(ctx context.Context) error {
	return cmp.Or(c.AwaitSession(ctx), context.Cause(ctx))
}

func (c *Conn) lastFailure() string {
	c.mu.Lock()
	l, servers := c.newest, c.servers
	c.mu.Unlock()
	switch {
	case servers == nil:
		return "its address is not known"
	case l == nil || l.lastFailure() == "":
		return "no server has answered"
	}
	return l.lastFailure()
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
	select {
	case <-c.named:
	case <-ctx.Done():
	}
	warned := false // of the present outage
	for ctx.Err() == nil {
		log := c.options.Logger.With("zookeeper", c.serverNames())
		l, err := openLink(ctx, c.options, c.serverNames, c.setLive)
		if err != nil {
			log.Error("cannot use ZooKeeper", "error", err)
			return
		}
		c.mu.Lock()
		c.newest = l
		c.mu.Unlock()
		for c.regainSession(ctx, l) {
			if warned {
				log.Info("ZooKeeper is back")
				warned = false
			}
			if live, changed := c.Session(); live {
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}
			if ctx.Err() == nil {
				log.Warn("lost the connection to ZooKeeper", "error", l.lastFailure())
				warned = true
			}
		}
		if !warned && ctx.Err() == nil {
			log.Warn("no ZooKeeper session; still trying", "error", l.lastFailure(),
				"hint", "a server that hangs up may want TLS, or have reached maxClientCnxns for this address")
			warned = true
		}
		l.cancel()
		c.setLive(l, false)
		l.close()
	}
}

// regainSession waits for one session timeout. By then the server has expired any session that there was.
func (c *Conn) regainSession(ctx context.Context, l *link) bool {
	ctx, cancel := context.WithTimeout(ctx, max(c.options.SessionTimeout, l.grantedTimeout()))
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
	ctx, cancel := context.WithTimeout(ctx, c.options.SessionTimeout)
	defer cancel()
	l, changed := c.current()
	return callOn(ctx, l, changed, f)
}

// callToEnd waits for the library's own verdict, which comes at the latest when the link is replaced.
// A request that has failed is then in none of this side's queues, from which it could still be sent.
func callToEnd[T any](ctx context.Context, c *Conn, f func(*zk.Conn) (T, error)) (T, error) {
	l, _ := c.current()
	return callOn(ctx, l, nil, f)
}

func callOn[T any](ctx context.Context, l *link, giveUp <-chan struct{}, f func(*zk.Conn) (T, error)) (T, error) {
	var none T
	if l == nil {
		return none, ErrNoSession
	}
	var (
		value T
		err   error
		done  = make(chan struct{})
	)
	for slots, replaced := l.slots, l.ctx.Done(); ctx.Err() == nil; {
		select {
		case slots <- struct{}{}:
			slots, replaced = nil, nil
			go func() {
				value, err = f(l.conn)
				close(done)
				<-l.slots
			}()
		case <-done:
			return value, err
		case <-replaced:
			return none, ErrNoSession
		case <-giveUp:
			return none, ErrNoSession
		case <-ctx.Done():
		}
	}
	return none, ctx.Err()
}
