package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format/schema"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// reader is a plan's one way to all in the store that can change. It notes what it reads in a basis, reads
// nothing twice that scopes share, and answers with the plan's own earlier steps laid over the snapshot.
type reader struct {
	q         store.Queries
	basis     basis
	protected catalog.Protected

	// planned holds the scopes that the plan makes or moves, as they will be, by their folded nodes.
	planned map[string]store.Scope
	// ownEntries and lines hold the entries and the ancestors of releases that are some scope's ancestor.
	ownEntries map[releaseID]release.Set
	lines      map[releaseID][]release.Ancestor
	schemas    map[string]map[string]*schema.Schema
	// lacks spares the queries that would find nothing about a scope that has been opened, by its id.
	lacks map[int64]store.Lacks
}

type releaseID struct{ scopeID, revision int64 }

// newReader reads the scopes of these names at once.
func newReader(q store.Queries, names []wire.Scope) (*reader, error) {
	b, err := newBasis(q, names)
	return &reader{
		q: q, basis: b, protected: catalog.ProtectedBy(b.rules.Protected()), planned: map[string]store.Scope{},
		ownEntries: map[releaseID]release.Set{}, lines: map[releaseID][]release.Ancestor{},
		schemas: map[string]map[string]*schema.Schema{}, lacks: map[int64]store.Lacks{},
	}, err
}

// read brings scopes into the basis, in one query.
func (r *reader) read(names ...wire.Scope) error {
	var unread []string
	for _, name := range names {
		if _, known := r.basis.scopes[store.FoldedNode(name)]; !known {
			unread = append(unread, store.FoldedNode(name))
		}
	}
	found, err := r.q.ScopesAt(unread...)
	for _, node := range unread {
		r.basis.scopes[node] = found[node]
	}
	return err
}

// occupant is the scope that has a name's znode, in whatever spelling. It is zero if there is none.
func (r *reader) occupant(name wire.Scope) (store.Scope, error) {
	if scope, found := r.planned[store.FoldedNode(name)]; found {
		return scope, nil
	}
	err := r.read(name)
	return r.basis.scopes[store.FoldedNode(name)], err
}

// willBe notes how a scope stands after the steps so far.
func (r *reader) willBe(scope store.Scope) { r.planned[scope.FoldedNode] = scope }

// children lists the scopes that extend each of these now, by the parent's id.
func (r *reader) children(parents []store.Scope) (map[int64][]store.Scope, error) {
	var ids []int64
	for _, parent := range parents {
		if parent.ID > 0 {
			ids = append(ids, parent.ID)
		}
	}
	r.basis.parents = append(r.basis.parents, ids...)
	ids = slices.DeleteFunc(ids, func(id int64) bool { return r.lacks[id].NoChildren })
	byParent, err := r.q.ChildrenOf(ids, 0)
	for _, children := range byParent {
		for _, child := range children {
			r.basis.scopes[child.FoldedNode] = child
		}
	}
	return byParent, err
}

// dependOn brings ancestors into the basis. Their releases are fixed, but making an entry secret rewrites their history.
func (r *reader) dependOn(ancestors []release.Ancestor) error {
	names := make([]wire.Scope, len(ancestors))
	for i, ancestor := range ancestors {
		names[i] = ancestor.Scope
	}
	return r.read(names...)
}

// layers lays own over the ancestors' own entries.
func (r *reader) layers(ancestors []release.Ancestor, own release.Set) (release.Layers, error) {
	if err := r.dependOn(ancestors); err != nil {
		return nil, err
	}
	return release.LayersOf(ancestors, own, func(scopeID, revision int64) (release.Set, error) {
		return remembered(r.ownEntries, releaseID{scopeID, revision}, func() (release.Set, error) {
			return r.q.OwnEntries(scopeID, revision)
		})
	})
}

func (r *reader) ancestors(scopeID, revision int64) ([]release.Ancestor, error) {
	return remembered(r.lines, releaseID{scopeID, revision}, func() ([]release.Ancestor, error) {
		return r.q.Ancestors(scopeID, revision)
	})
}

// deltaBetween is what changes for a scope's instances from one revision to another.
func (r *reader) deltaBetween(scopeID, from, to int64) (delta release.Delta, err error) {
	if delta.Before, err = r.q.ResolvedEntries(scopeID, from); err != nil {
		return delta, err
	}
	delta.After, err = r.q.ResolvedEntries(scopeID, to)
	return delta, err
}

// willHave lets a planned release be an ancestor of those that follow.
func (r *reader) willHave(id releaseID, own release.Set, ancestors []release.Ancestor) {
	r.ownEntries[id], r.lines[id] = own, ancestors
}

func (r *reader) schemasOf(app string) (map[string]*schema.Schema, error) {
	if !r.basis.rules.HasSchemas() {
		return nil, nil
	}
	return remembered(r.schemas, app, func() (map[string]*schema.Schema, error) {
		return catalog.CompiledSchemas(r.q, app)
	})
}

func remembered[Key comparable, Value any](known map[Key]Value, key Key, read func() (Value, error)) (Value, error) {
	if value, found := known[key]; found {
		return value, nil
	}
	value, err := read()
	if err == nil {
		known[key] = value
	}
	return value, err
}
