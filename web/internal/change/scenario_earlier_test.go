package change_test

import (
	"crypto/rand"

	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/scenario"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// earlier-version SCOPE stores a release as a server with other rules would have: unchecked, and of unknown origin.
// The block "own" has the changes to its own entries, and "resolved" those to what instances get.
func (w *world) storeAsEarlierVersion(s *scenario.Step) error {
	q, scope := w.store.With(s.Context()), w.scope(s, s.Words[0])
	previous, err := q.Release(scope.ID, scope.Stable)
	s.Must(err)
	next, err := q.Snapshot(scope.ID, scope.Stable)
	s.Must(err)
	sides := map[string]*release.Set{"own": &next.Own, "resolved": &next.Resolved}
	for _, block := range s.Blocks() {
		*sides[block.Name], _, err = release.Layers{{Entries: *sides[block.Name]}}.Apply(nil, block.Changes())
		s.Must(err)
	}
	packed, err := q.NewPacker().Pack(scope.ID, previous, next.Own, next.Resolved)
	s.Must(err)
	scope.Head++
	scope.Stable = scope.Head
	header := store.Release{
		ScopeID: scope.ID, Revision: scope.Head, UID: rand.Text(), Previous: previous.Revision, Changed: []string{},
	}
	return w.store.Write(s.Context(), func(tx *store.Tx) error {
		s.Must(tx.InsertReleases(store.NewRelease{Header: header, Ancestors: next.Ancestors, Content: packed}))
		return tx.Announce(&scope)
	})
}
