package routing

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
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
	// stable and candidate say who gets each file of those releases, by its name.
	stable, candidate map[string][]recipients
}

// recipients are the clients that match each of some selectors. With none, they are all clients.
type recipients selector.All

func (r recipients) within(other recipients) bool {
	return !slices.ContainsFunc(other, func(s selector.Selector) bool { return !selector.All(r).Implies(s) })
}

// recipientsOf takes the names of files and of their variants. The variants count only where there is no plain file.
func recipientsOf(names map[string]bool) map[string][]recipients {
	byFile := make(map[string][]recipients, len(names))
	for name := range names {
		if base := wire.BaseName(name); name == base || !names[base] {
			byFile[base] = append(byFile[base], recipients(release.SelectorsOf(wire.Ref{Name: name})))
		}
	}
	return byFile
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
		stable, candidate := recipientsOf(files[scope.ID].Stable), recipientsOf(files[scope.ID].Candidate)
		read[nacosroute.Fold(scope.Name())] = shelved{storedScope{scope.ID, scope.Name()}, stable, candidate}
	}
	return read, err
}
