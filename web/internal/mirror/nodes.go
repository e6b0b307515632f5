package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// pipelined is how many requests about one scope's entries are under way at once.
const pipelined = 32

// stepTimeout bounds the work on one scope, since a whole pass may take minutes and a dead connection to the database
// would hold it up for all of them. Nodes that were written stay so, and the next attempt goes on from there.
const stepTimeout = 20 * time.Second

// folders are a scope's, with what those without the servers' credentials may do with each.
var folders = map[string]zkconn.Rights{
	string(wire.File):    zkconn.Read,
	string(wire.Item):    zkconn.Read,
	wire.InstancesFolder: zkconn.ManageChildren,
}

// entryRights let disconf's clients add their ephemeral nodes.
const entryRights = zkconn.AddChildren

// node is a znode as it was read.
type node struct {
	path string
	// others is what those without the servers' credentials may do with it.
	others  zkconn.Rights
	exists  bool
	data    string
	version int32
}

func (m *Mirror) read(ctx context.Context, path string, others zkconn.Rights) (node, error) {
	data, version, err := m.conn.Get(ctx, path)
	if errors.Is(err, zk.ErrNoNode) {
		return node{path: path, others: others}, nil
	}
	return node{path, others, true, string(data), version}, err
}

// write gives a node its number, unless it has it already. It fails if the node has changed since it was read.
func (m *Mirror) write(ctx context.Context, n node, number int64) (err error) {
	if !n.exists {
		err = m.conn.CreateGuarded(ctx, n.path, []byte(decimal(number)), n.others)
	} else if n.data != decimal(number) {
		err = m.conn.Set(ctx, n.path, []byte(decimal(number)), n.version)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", n.path, err)
	}
	return nil
}

// guard closes a node that a client made first, or that is older than the credentials.
func (m *Mirror) guard(ctx context.Context, n node) error {
	if _, err := m.conn.Guard(ctx, n.path, n.others); err != nil {
		return fmt.Errorf("guarding %s: %w", n.path, err)
	}
	return nil
}

// guardScope also makes the scope's folders, which its ACL keeps clients from making.
func (m *Mirror) guardScope(ctx context.Context, scope node) error {
	if !m.Guarded {
		return nil
	}
	for folder, others := range folders {
		n := node{path: scope.path + "/" + folder, others: others}
		err := m.guard(ctx, n)
		if errors.Is(err, zk.ErrNoNode) {
			err = m.conn.CreateGuarded(ctx, n.path, []byte{}, others)
		}
		if err != nil {
			return err
		}
	}
	return m.guard(ctx, scope)
}

// untilSettled starts over when another writer was faster.
func (m *Mirror) untilSettled(ctx context.Context, attempt func(context.Context, store.Queries) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	for range 10 {
		err = attempt(ctx, m.store.With(ctx))
		if !overtaken(err) {
			break
		}
	}
	return err
}

// overtaken says that a node has changed since it was read.
func overtaken(err error) bool {
	return errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNoNode)
}

func (m *Mirror) settleScope(ctx context.Context, scope store.Scope, everyEntry bool) error {
	return m.untilSettled(ctx, func(ctx context.Context, q store.Queries) error {
		return m.syncScope(ctx, q, scope, everyEntry)
	})
}

// readScope makes a missing node with the number 0, or the scope's first entry would make it with no number.
func (m *Mirror) readScope(ctx context.Context, scope store.Scope) (n node, made bool, err error) {
	n, err = m.read(ctx, wire.ScopeNode(m.Prefix, scope.Name()), zkconn.Read)
	if err != nil || n.exists {
		return n, false, err
	}
	if err := m.write(ctx, n, 0); err != nil {
		return n, false, err
	}
	n.exists, n.data = true, decimal(0)
	return n, true, nil
}

func (m *Mirror) entryPath(scope store.Scope, entry store.EntryNode) string {
	return wire.EntryNode(m.Prefix, scope.Name(), wire.Ref{Kind: entry.Kind, Name: entry.Name})
}

// syncScope writes a scope's node last, so that its generation says up to where the entries' nodes are right.
func (m *Mirror) syncScope(ctx context.Context, q store.Queries, scope store.Scope, everyEntry bool) error {
	n, made, err := m.readScope(ctx, scope)
	if err != nil {
		return err
	}
	everyEntry = everyEntry || made
	if everyEntry {
		if err := m.guardScope(ctx, n); err != nil {
			return err
		}
	}
	name := scope.Name()
	scope, err = q.ScopeByID(scope.ID)
	if problem.Is(err, problem.NotFound) { // it has been purged, and its node may just have been made again
		_, err = m.sweep(ctx, q, name)
		return err
	}
	if err != nil {
		return err
	}
	mirrored, err := strconv.ParseInt(n.data, 10, 64)
	if everyEntry || err != nil || mirrored > scope.Generation {
		mirrored = 0
	}
	if mirrored != scope.Generation {
		if err := m.syncEntries(ctx, q, scope, mirrored); err != nil {
			return err
		}
	}
	return m.write(ctx, n, scope.Generation)
}

func (m *Mirror) syncEntries(ctx context.Context, q store.Queries, scope store.Scope, after int64) error {
	revisions := map[string]int64{}
	readDatabase := func() error {
		rows, err := q.EntryNodes(scope.ID, after)
		for _, row := range rows {
			if !row.Ref().IsOverride() {
				revisions[m.entryPath(scope, row)] = row.Revision
			}
		}
		return err
	}
	if err := readDatabase(); err != nil {
		return err
	}
	var nodes []*node
	for path := range revisions {
		nodes = append(nodes, &node{path: path})
	}
	err := loop.Each(nodes, pipelined, func(n *node) (err error) {
		*n, err = m.read(ctx, n.path, entryRights)
		if err != nil || after > 0 || !n.exists {
			return err
		}
		return m.guard(ctx, *n)
	})
	nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n.data == decimal(revisions[n.path]) })
	if err != nil || len(nodes) == 0 {
		return err
	}
	// A node may differ because it is newer than the first reading.
	if err := readDatabase(); err != nil {
		return err
	}
	return loop.Each(nodes, pipelined, func(n *node) error { return m.write(ctx, *n, revisions[n.path]) })
}
