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

// Create makes a persistent node, and any missing parents with empty data. Anyone may change them.
func (c *Conn) Create(ctx context.Context, path string, data []byte) error {
	return c.create(ctx, path, data, open, open)
}

func (c *Conn) create(ctx context.Context, path string, data []byte, acl, parentsACL []zk.ACL) error {
	return withParents(path, func() error {
		_, err := call(ctx, c, func(conn *zk.Conn) (string, error) { return conn.Create(path, notNull(data), zk.FlagPersistent, acl) })
		return err
	}, func(parent string) error { return c.create(ctx, parent, nil, parentsACL, parentsACL) })
}

// Stat describes a node.
func (c *Conn) Stat(ctx context.Context, path string) (*zk.Stat, error) {
	return call(ctx, c, func(conn *zk.Conn) (*zk.Stat, error) {
		exists, stat, err := conn.Exists(path)
		if err == nil && !exists {
			return nil, zk.ErrNoNode
		}
		return stat, err
	})
}

// Children returns the names of a node's children, in no order.
func (c *Conn) Children(ctx context.Context, path string) ([]string, error) {
	return call(ctx, c, func(conn *zk.Conn) ([]string, error) {
		names, _, err := conn.Children(path)
		return names, err
	})
}

// withParents runs create, and again after makeParent if the parent is missing.
// An empty container can vanish between the two, so it tries a few times.
func withParents(path string, create func() error, makeParent func(path string) error) error {
	err := create()
	slash := strings.LastIndex(path, "/")
	for tries := 0; errors.Is(err, zk.ErrNoNode) && slash > 0 && tries < 3; tries++ {
		if err = makeParent(path[:slash]); err == nil || errors.Is(err, zk.ErrNodeExists) {
			err = create()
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
	c.WatchEarly(ctx, path, func() {}, notify)
}

// WatchEarly is [Conn.Watch] that also calls fired as soon as a small node's watch fires.
// The watch is armed again, and notify called, only once fired has returned.
func (c *Conn) WatchEarly(ctx context.Context, path string, fired func(), notify func(data []byte)) {
	small := false
	c.maintain(ctx, path, func() {}, func(newSession bool) (<-chan zk.Event, error) {
		if small && !newSession {
			fired()
		}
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

// WatchChildren is [Conn.Watch] for the names of a node's children, which come in no order.
// They are nil if the node is missing. stale is called when the session is lost, or they cannot be read.
func (c *Conn) WatchChildren(ctx context.Context, path string, notify func(names []string) error, stale func()) {
	type listing struct {
		names []string
		fired <-chan zk.Event
	}
	c.maintain(ctx, path, stale, func(bool) (<-chan zk.Event, error) {
		for {
			l, err := call(ctx, c, func(conn *zk.Conn) (l listing, err error) {
				l.names, _, l.fired, err = conn.ChildrenW(path)
				return l, err
			})
			if err == nil {
				return l.fired, notify(append([]string{}, l.names...))
			}
			if !errors.Is(err, zk.ErrNoNode) {
				return nil, err
			}
			n, err := c.arm(ctx, path)
			if err != nil {
				return nil, err
			}
			if n.stat == nil {
				return n.fired, notify(nil)
			}
		}
	})
}

// Delete removes a node that has that version, and no children. Version -1 matches any.
func (c *Conn) Delete(ctx context.Context, path string, version int32) error {
	_, err := call(ctx, c, func(conn *zk.Conn) (struct{}, error) { return struct{}{}, conn.Delete(path, version) })
	return err
}

// maintain repeats step until ctx ends: on each new or resumed session, when the watch
// that it returned fires, and a while after it fails. The library can miss a change during
// a reconnect although the session survives, so a restored watch is never relied on.
// stale is called after a failure, and while there is no session.
func (c *Conn) maintain(ctx context.Context, path string, stale func(), step func(newSession bool) (<-chan zk.Event, error)) {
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
		if (!live || failures > 0) && ctx.Err() == nil {
			stale()
		}
		select {
		case <-fired:
		case <-retry:
		case <-changed:
		case <-ctx.Done():
		}
	}
}
