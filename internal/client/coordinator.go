package client

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// ErrNoZooKeeper says that something needs ZooKeeper, and there is none to turn to.
var ErrNoZooKeeper = errors.New("it needs ZooKeeper, and the server advertises none: set ROLLCALL_ZOOKEEPER to HOST:PORT,…")

// Coordinator is the session for elections, locks and naming. It connects at its first use: to the servers of its
// options, or else to those that a Rollcall server advertises. Several clients may share it.
//
// It is not the session that watches a scope, which may be with another ensemble and takes only small replies.
type Coordinator struct {
	root  string
	given bool

	mu      sync.Mutex
	options zkconn.Options
	conn    *zkconn.Conn // nil until the first use
	// none is closed while it is known that there is no ZooKeeper.
	none chan struct{}
}

// NewCoordinator does no I/O. The root has passed [zkconn.CheckPrefix].
func NewCoordinator(options zkconn.Options, root string) *Coordinator {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	return &Coordinator{root: root, given: len(options.Servers) > 0, options: options, none: make(chan struct{})}
}

// Tree may be used before there is a session, and before the servers are known.
func (c *Coordinator) Tree() recipe.Tree {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil {
		c.conn = zkconn.Open(c.options)
	}
	return recipe.Tree{Conn: c.conn, Root: c.root}
}

// Root is that of the tree.
func (c *Coordinator) Root() string { return c.root }

// Close ends the session. It follows the last use.
func (c *Coordinator) Close() {
	c.mu.Lock()
	conn := c.conn
	c.mu.Unlock()
	if conn != nil {
		conn.Close()
	}
}

// IfAny returns a context that ends with [ErrNoZooKeeper] once it is known that there is none.
func (c *Coordinator) IfAny(ctx context.Context) (context.Context, context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Until(ctx, c.none, ErrNoZooKeeper)
}

// Until returns a context that ends, with that cause, when a channel is closed.
func Until(ctx context.Context, closed <-chan struct{}, cause error) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-closed:
			end(cause)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { end(nil) }
}

// follows reports whether it depends on what servers advertise. A nil Coordinator does not.
func (c *Coordinator) follows() bool { return c != nil && !c.given }

// learn keeps the last servers that were advertised: a replica that has none is no reason to give up a lock.
func (c *Coordinator) learn(advertised *wire.ZooKeeper) {
	if !c.follows() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if advertised != nil && len(advertised.Servers) > 0 {
		if c.options.Servers = advertised.Servers; c.conn != nil {
			c.conn.SetServers(advertised.Servers)
		}
	}
	select {
	case <-c.none:
		if len(c.options.Servers) > 0 {
			c.none = make(chan struct{})
		}
	default:
		if len(c.options.Servers) == 0 {
			close(c.none)
		}
	}
}
