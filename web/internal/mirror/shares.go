package mirror

import (
	"context"
	"errors"
	"sync"

	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// scopesAtOnce is how many scopes of a share are read or written at once.
const scopesAtOnce = 16

// reading is a scope's nodes as they were read.
type reading struct {
	scope node
	// entries has those that exist, by path.
	entries map[string]node
}

// entry is the node at a path, which is missing if it was not read.
func (r reading) entry(path string) node {
	if n, found := r.entries[path]; found {
		return n
	}
	return node{path: path, others: entryRights}
}

func (m *Mirror) readShare(ctx context.Context, from int64) (store.Share, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return m.store.With(ctx).Share(from, m.shareSize)
}

// syncShare checks every node of some scopes, which are in the order of their ids. Unlike syncScope it reads the
// database for all of them together, and only if a node differs. A scope that fails does not stop the others.
func (m *Mirror) syncShare(ctx context.Context, scopes []store.ScopeNodes) error {
	var mu sync.Mutex
	differing := map[int64]reading{}
	readErr := m.eachScope(ctx, scopes, func(ctx context.Context, scope store.ScopeNodes) error {
		found, err := m.readNodes(ctx, scope)
		if err == nil && !m.agrees(found, scope) {
			mu.Lock()
			defer mu.Unlock()
			differing[scope.ID] = found
		}
		return err
	})
	if len(differing) == 0 {
		return readErr
	}

	// A node may differ because it is newer than the first reading of the database.
	bounded, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	scopes, err := m.store.With(bounded).ScopeNodesBetween(scopes[0].ID, scopes[len(scopes)-1].ID)
	if err != nil {
		return err
	}
	writeErr := m.eachScope(ctx, scopes, func(ctx context.Context, scope store.ScopeNodes) error {
		found, differs := differing[scope.ID]
		if !differs {
			return nil
		}
		return m.writeNodes(ctx, found, scope)
	})
	return errors.Join(readErr, writeErr)
}

// eachScope settles on its own any scope in which another writer overtakes the step.
func (m *Mirror) eachScope(
	ctx context.Context, scopes []store.ScopeNodes, step func(context.Context, store.ScopeNodes) error,
) error {
	return loop.Each(scopes, scopesAtOnce, func(scope store.ScopeNodes) error {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		err := step(ctx, scope)
		if overtaken(err) {
			return m.settleScope(ctx, scope.Scope, true)
		}
		return err
	})
}

// readNodes also guards the nodes, and makes those that hold no number from the database.
func (m *Mirror) readNodes(ctx context.Context, scope store.ScopeNodes) (reading, error) {
	n, made, err := m.readScope(ctx, scope.Scope)
	if err != nil {
		return reading{}, err
	}
	found := reading{scope: n, entries: map[string]node{}}
	if err := m.guardScope(ctx, n); err != nil || made { // a new node has no entries to read
		return found, err
	}
	var mu sync.Mutex
	err = loop.Each(scope.Entries, pipelined, func(entry store.EntryNode) error {
		n, err := m.read(ctx, m.entryPath(scope.Scope, entry), entryRights)
		if err != nil || !n.exists {
			return err
		}
		mu.Lock()
		found.entries[n.path] = n
		mu.Unlock()
		return m.guard(ctx, n)
	})
	return found, err
}

func (m *Mirror) agrees(found reading, scope store.ScopeNodes) bool {
	for _, entry := range scope.Entries {
		if found.entry(m.entryPath(scope.Scope, entry)).data != decimal(entry.Revision) {
			return false
		}
	}
	return found.scope.data == decimal(scope.Generation)
}

// writeNodes needs a scope that was read from the database after the nodes were. Like syncScope, it writes the
// scope's node last.
func (m *Mirror) writeNodes(ctx context.Context, found reading, scope store.ScopeNodes) error {
	err := loop.Each(scope.Entries, pipelined, func(entry store.EntryNode) error {
		return m.write(ctx, found.entry(m.entryPath(scope.Scope, entry)), entry.Revision)
	})
	if err != nil {
		return err
	}
	return m.write(ctx, found.scope, scope.Generation)
}
