package routing

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// shelf holds what some scopes serve, by their names in lower case. It lacks those that are missing or archived.
type shelf map[wire.Scope]shelved

type storedScope struct {
	id   int64
	name wire.Scope
}

type shelved struct {
	storedScope
	store.ServedFiles
}

func readShelf(q store.Queries, names []wire.Scope) (shelf, error) {
	nodes := map[string]bool{}
	for _, name := range names {
		nodes[store.FoldedNode(name)] = true
	}
	found, err := q.ScopesAt(slices.Collect(maps.Keys(nodes))...)
	if err != nil {
		return nil, err
	}
	scopes := slices.DeleteFunc(slices.Collect(maps.Values(found)), func(s store.Scope) bool { return s.Archived })
	files, err := q.ServedFiles(scopes)
	read := shelf{}
	for _, scope := range scopes {
		read[nacosroute.Fold(scope.Name())] = shelved{storedScope{scope.ID, scope.Name()}, files[scope.ID]}
	}
	return read, err
}
