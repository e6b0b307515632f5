package zkconn

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

// maxWatchedSize is the most data that Watch reads. Anyone may write to a node,
// and a reply past MaxReply would drop the connection again and again.
const maxWatchedSize = 4 << 10

// node is what one read learned.
type node struct {
	data    []byte   // nil if the node is missing
	stat    *zk.Stat // nil if the node is missing
	fired   <-chan zk.Event
	session int64
}

// Get returns a node's data and version.
func (c *Conn) Get(ctx context.Context, path string) (data []byte, version int32, err error) {
	n, err := call(ctx, c, func(conn *zk.Conn) (n node, err error) {
		n.data, n.stat, err = conn.Get(path)
		return n, err
	})
	if err != nil {
		return nil, 0, err
	}
	return n.data, n.stat.Version, nil
}

// Set replaces a node's data if it has that version. Version -1 matches any.
func (c *Conn) Set(ctx context.Context, path string, data []byte, version int32) error {
	_, err := call(ctx, c, func(conn *zk.Conn) (*zk.Stat, error) { return conn.Set(path, notNull(data), version) })
	return err
}

// Create makes a persistent node, and any missing parents with empty data.
func (c *Conn) Create(ctx context.Context, path string, data []byte) error {
	return c.create(ctx, path, data, zk.FlagPersistent)
}

// Children returns the names of a node's children, in no order.
func (c *Conn) Children(ctx context.Context, path string) ([]string, error) {
	return call(ctx, c, func(conn *zk.Conn) ([]string, error) {
		names, _, err := conn.Children(path)
		return names, err
	})
}

func (c *Conn) create(ctx context.Context, path string, data []byte, flags int32) error {
	create := func(conn *zk.Conn) (string, error) {
		return conn.Create(path, notNull(data), flags, zk.WorldACL(zk.PermAll))
	}
	_, err := call(ctx, c, create)
	if slash := strings.LastIndex(path, "/"); errors.Is(err, zk.ErrNoNode) && slash > 0 {
		if err = c.Create(ctx, path[:slash], nil); err == nil || errors.Is(err, zk.ErrNodeExists) {
			_, err = call(ctx, c, create)
		}
	}
	return err
}

// notNull avoids null data, on which Java clients fail.
func notNull(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}

// Watch calls notify with the node's data until ctx ends: at first, after each change, and on each
// new or resumed session. The watch is armed before each call, so that no change falls between two.
// The data is nil if the node is missing, and empty if it is larger than 4 KiB.
func (c *Conn) Watch(ctx context.Context, path string, notify func(data []byte)) {
	small := false
	c.maintain(ctx, path, func(newSession bool) (<-chan zk.Event, error) {
		n, err := c.armAndRead(ctx, path, small && !newSession)
		if small = err == nil && n.stat != nil && n.stat.DataLength <= maxWatchedSize; err != nil {
			return nil, err
		}
		switch {
		case n.stat == nil:
			notify(nil)
		case small:
			notify(notNull(n.data))
		default:
			notify([]byte{})
		}
		return n.fired, nil
	})
}

// armAndRead takes one round trip for a node that is likely to be there and small, and else looks before it reads.
func (c *Conn) armAndRead(ctx context.Context, path string, likelySmall bool) (node, error) {
	if likelySmall {
		n, err := call(ctx, c, func(conn *zk.Conn) (n node, err error) {
			n.data, n.stat, n.fired, err = conn.GetW(path)
			return n, err
		})
		if !errors.Is(err, zk.ErrNoNode) { // a missing node has set no watch
			return n, err
		}
	}
	n, err := c.arm(ctx, path)
	if err == nil && n.stat != nil && n.stat.DataLength <= maxWatchedSize {
		if n.data, _, err = c.Get(ctx, path); errors.Is(err, zk.ErrNoNode) {
			n.stat, err = nil, nil
		}
	}
	return n, err
}

// arm watches a node, which may be missing, without reading its data.
func (c *Conn) arm(ctx context.Context, path string) (node, error) {
	return call(ctx, c, func(conn *zk.Conn) (node, error) {
		exists, stat, fired, err := conn.ExistsW(path)
		if !exists {
			stat = nil
		}
		return node{stat: stat, fired: fired, session: conn.SessionID()}, err
	})
}

// Hold keeps an ephemeral node, across sessions and deletions, until ctx ends, and then removes it.
//
// A node of another session is most likely this holder's own from before a restart, and would vanish
// when that session expires. Hold replaces it, but once a session, so that two live holders do not fight.
func (c *Conn) Hold(ctx context.Context, path string, data []byte) {
	var heldIn int64
	c.maintain(ctx, path, func(bool) (<-chan zk.Event, error) {
		n, err := c.arm(ctx, path)
		switch {
		case err != nil:
		case n.stat == nil:
			if err = c.create(ctx, path, data, zk.FlagEphemeral); err == nil {
				heldIn = n.session
			}
		case n.stat.EphemeralOwner == n.session:
			heldIn = n.session
		case heldIn != n.session:
			err = c.remove(ctx, path, n.stat.Version)
		}
		if errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNoNode) {
			err = nil // someone came between, which has fired the watch
		}
		return n.fired, err
	})

	// If this fails, the end of the session removes the node.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if n, err := c.arm(ctx, path); err == nil && n.stat != nil && n.stat.EphemeralOwner == n.session {
		_ = c.remove(ctx, path, n.stat.Version)
	}
}

func (c *Conn) remove(ctx context.Context, path string, version int32) error {
	_, err := call(ctx, c, func(conn *zk.Conn) (struct{}, error) { return struct{}{}, conn.Delete(path, version) })
	return err
}

// maintain repeats step until ctx ends: on each new or resumed session, when the watch
// that it returned fires, and a while after it fails. The library can miss a change during
// a reconnect although the session survives, so a restored watch is never relied on.
func (c *Conn) maintain(ctx context.Context, path string, step func(newSession bool) (<-chan zk.Event, error)) {
	var previous <-chan struct{}
	for failures := 0; ctx.Err() == nil; {
		var fired <-chan zk.Event
		var retry <-chan time.Time
		live, changed := c.Session()
		if live {
			var err error
			if fired, err = step(changed != previous); err == nil {
				failures = 0
			} else {
				// A first failure is mostly the loss of the session, which is logged as such.
				if failures++; failures == 3 {
					c.options.Logger.Warn("cannot use a znode; still trying", "path", path, "error", err)
				}
				fired, retry = nil, time.After(100*time.Millisecond<<min(failures, 8))
			}
			previous = changed
		}
		select {
		case <-fired:
		case <-retry:
		case <-changed:
		case <-ctx.Done():
		}
	}
}
