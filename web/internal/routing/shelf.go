package routing

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// shelf holds what some scopes serve, by their names in lower case. It lacks those that are missing or archived.
type shelf map[wire.Scope]shelved

type shelved struct {
	name wire.Scope
	store.ServedFiles
}

// fold gives all spellings of a name one, as clients find a scope in any letter case.
func fold(name wire.Scope) wire.Scope {
	return wire.Scope{App: strings.ToLower(name.App), Version: name.Version, Env: strings.ToLower(name.Env)}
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
		read[fold(scope.Name())] = shelved{scope.Name(), files[scope.ID]}
	}
	return read, err
}
