package recipe

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// scopeNote follows a claim's id in the name of the node that holds its scope. The place cannot hold it:
// clients of every version take all of a place's data for the owner, and skip the nodes that are no places.
const scopeNote = ".scope-"

// ScopeOr reads the given scope, or else takes the one in ROLLCALL_SCOPE. With neither it returns the zero value.
// So it does if the variable names no scope, since a program may use that for something else.
func ScopeOr(given string) (wire.Scope, error) {
	if given != "" {
		return wire.ParseScope(given)
	}
	scope, _ := wire.ParseScope(os.Getenv("ROLLCALL_SCOPE"))
	return scope, nil
}

// For is the tree as an instance of that scope uses it.
func (t Tree) For(scope wire.Scope) Tree {
	t.Scope = scope
	return t
}

// scopeData is what a node holds to record the tree's scope. It is nil if there is none.
func (t Tree) scopeData() []byte {
	if t.Scope == (wire.Scope{}) {
		return nil
	}
	return []byte(t.Scope.String())
}

// scopeIn reads the scope that a node records, in full. Anyone may have written the node, and Dubbo writes
// an address there: whatever is no scope counts as none.
func (t Tree) scopeIn(ctx context.Context, path string) (string, error) {
	data, _, err := t.Conn.Get(ctx, path)
	if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if scope, err := wire.ParseScope(string(data)); err != nil || scope.String() != string(data) {
		return "", nil
	}
	return string(data), nil
}

// scopeOfPlace reads the scope that is noted beside a place, among the nodes of its queue.
func (t Tree) scopeOfPlace(ctx context.Context, dir, place string, nodes []string) (string, error) {
	id, _, _ := strings.Cut(place, "-")
	at := slices.IndexFunc(nodes, func(node string) bool { return strings.HasPrefix(node, id+scopeNote) })
	if at < 0 {
		return "", nil
	}
	return t.scopeIn(ctx, dir+"/"+nodes[at])
}
