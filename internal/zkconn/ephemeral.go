package zkconn

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"
)

// removalPatience is how long the end of a Hold waits for its node to go. The removal itself goes on.
const removalPatience = time.Second

// ErrOtherSession says that a node belongs to another session than the present one.
var ErrOtherSession = errors.New("the ZooKeeper session has expired")

// Hold keeps an ephemeral node, across sessions and deletions, until ctx ends, and then removes it.
// Unless tried is nil, it is told the outcome of each attempt to have the node in place.
//
// A node of another session is most likely this holder's own from before a restart, and would vanish
// when that session expires. Hold replaces it, but once a session, so that two live holders do not fight.
func (c *Conn) Hold(ctx context.Context, path string, data []byte, tried func(error)) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	removed := make(chan struct{})
	c.Go(func(life context.Context) {
		defer close(removed)
		defer context.AfterFunc(life, stop)()
		var heldIn int64
		c.maintain(ctx, path, func() {}, func(bool) (<-chan zk.Event, error) {
			fired, err := c.place(life, path, data, &heldIn)
			if tried != nil {
				tried(err)
			}
			return fired, err
		})
		_ = c.Persist(life, func() error { return c.removeOwn(life, path) }) // else it goes with the session
		stop()
	})
	<-ctx.Done()
	if live, _ := c.Session(); live {
		select {
		case <-removed:
		case <-time.After(removalPatience):
		}
	}
}

// place makes one attempt for Hold. heldIn is the last session that had the node.
func (c *Conn) place(ctx context.Context, path string, data []byte, heldIn *int64) (<-chan zk.Event, error) {
	n, err := c.arm(ctx, path)
	switch {
	case err != nil:
	case n.stat == nil:
		err = withParents(path,
			func() error { return c.createEphemeral(ctx, path, data, zk.FlagEphemeral) },
			func(parent string) error { return c.Create(ctx, parent, nil) })
	case n.stat.EphemeralOwner != n.session && *heldIn != n.session:
		// In one step, so that those who list the parent never miss it.
		_, err = callToEnd(ctx, c, func(conn *zk.Conn) ([]zk.MultiResponse, error) {
			return conn.Multi(&zk.DeleteRequest{Path: path, Version: n.stat.Version},
				&zk.CreateRequest{Path: path, Data: notNull(data), Acl: open, Flags: zk.FlagEphemeral})
		})
	}
	if err == nil {
		*heldIn = n.session
	}
	if errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNoNode) {
		err = nil // someone came between, which has fired the watch
	}
	return n.fired, err
}

func (c *Conn) removeOwn(ctx context.Context, path string) error {
	_, err := call(ctx, c, func(conn *zk.Conn) (none struct{}, err error) {
		if _, err := conn.Sync(path); err != nil { // a create whose reply was lost may still be on its way
			return none, err
		}
		exists, stat, err := conn.Exists(path)
		if err != nil || !exists || stat.EphemeralOwner != conn.SessionID() {
			return none, err
		}
		return none, conn.Delete(path, stat.Version)
	})
	return err
}

func (c *Conn) createEphemeral(ctx context.Context, path string, data []byte, flags int32) error {
	_, err := callToEnd(ctx, c, func(conn *zk.Conn) (string, error) { return conn.Create(path, notNull(data), flags, open) })
	return err
}

// Queued is an ephemeral node whose name is Prefix and a rising number of ten digits.
type Queued struct {
	Prefix string
	Data   []byte
}

// Enqueue makes all of the nodes in dir, or none. A missing dir is made as a container, which ZooKeeper removes
// when it is empty. If the error is [Transient] the nodes may exist, and then [Conn.Sync] makes them show.
func (c *Conn) Enqueue(ctx context.Context, dir string, nodes ...Queued) error {
	first := dir + "/" + nodes[0].Prefix
	create := func() error {
		if len(nodes) == 1 {
			return c.createEphemeral(ctx, first, nodes[0].Data, zk.FlagEphemeralSequential)
		}
		var requests []any
		for _, n := range nodes {
			requests = append(requests, &zk.CreateRequest{
				Path: dir + "/" + n.Prefix, Data: notNull(n.Data), Acl: open, Flags: zk.FlagEphemeralSequential,
			})
		}
		_, err := callToEnd(ctx, c, func(conn *zk.Conn) ([]zk.MultiResponse, error) { return conn.Multi(requests...) })
		return err
	}
	return withParents(first, create, func(parent string) error {
		return withParents(parent, func() error {
			_, err := call(ctx, c, func(conn *zk.Conn) (string, error) {
				return conn.CreateContainer(parent, []byte{}, zk.FlagContainer, open)
			})
			return err
		}, func(above string) error { return c.Create(ctx, above, nil) })
	})
}

// Sync returns once this connection's server has caught up with the ensemble's leader.
func (c *Conn) Sync(ctx context.Context, path string) error {
	_, err := call(ctx, c, func(conn *zk.Conn) (string, error) { return conn.Sync(path) })
	return err
}

// WatchOnce describes a node, and returns a channel that fires when it changes or goes. A missing node leaves
// no watch behind. The watch is to be trusted only until the channel of [Conn.Session] closes.
func (c *Conn) WatchOnce(ctx context.Context, path string) (stat *zk.Stat, own bool, fired <-chan zk.Event, err error) {
	n, err := call(ctx, c, func(conn *zk.Conn) (n node, err error) {
		_, n.stat, n.fired, err = conn.GetW(path)
		n.session = conn.SessionID()
		return n, err
	})
	return n.stat, err == nil && n.stat.EphemeralOwner == n.session, n.fired, err
}

// Probe proves that a node exists and that the session owner is this connection's and alive.
// It returns the timeout that the server granted to the session.
//
// The probe is a transaction that changes nothing. A read would not do: a server that
// is cut off from its ensemble goes on answering reads while the rest expire the session.
func (c *Conn) Probe(ctx context.Context, path string, owner int64) (granted time.Duration, err error) {
	l, changed := c.current()
	return callOn(ctx, l, changed, func(conn *zk.Conn) (time.Duration, error) {
		_, err := conn.Multi(&zk.CheckVersionRequest{Path: path, Version: -1})
		if conn.SessionID() != owner {
			err = ErrOtherSession
		}
		return l.grantedTimeout(), err
	})
}

// Transient says that err is no verdict on a request, but a failure of the connection.
func Transient(err error) bool {
	for _, verdict := range []error{
		nil, zk.ErrNoNode, zk.ErrNodeExists, zk.ErrNoAuth, zk.ErrBadVersion, zk.ErrNotEmpty, zk.ErrNoChildrenForEphemerals,
		zk.ErrInvalidACL, zk.ErrInvalidPath, zk.ErrBadArguments, zk.ErrShortBuffer, ErrOtherSession,
	} {
		if errors.Is(err, verdict) {
			return false
		}
	}
	return true
}

// Persist repeats step, whenever there is a session, until its outcome is not [Transient] or ctx ends.
func (c *Conn) Persist(ctx context.Context, step func() error) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := c.AwaitSession(ctx); err != nil {
			return err
		}
		if err := step(); !Transient(err) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
