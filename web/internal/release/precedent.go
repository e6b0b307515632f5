package release

import (
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Precedent is a stored release with the layers that it was resolved from. An earlier version of the server may have
// resolved it, by other rules than today's.
type Precedent struct {
	Layers   Layers
	Resolved Set
}

// Unchanged picks the precedent's resolved files that l makes of the same layers and the same items.
func (l Layers) Unchanged(precedent Precedent) Set {
	items, thenItems := l.items(), precedent.Layers.items()
	itemDiffers := func(key string) bool { return Differs(items, thenItems, wire.Ref{Kind: wire.Item, Name: key}) }
	now, then := sync.OnceValue(l.selected), sync.OnceValue(precedent.Layers.selected)
	unchanged := Set{}
	for ref, entry := range precedent.Resolved {
		if ref.Kind != wire.File || entry.Purged || slices.ContainsFunc(entry.Uses, itemDiffers) {
			continue
		}
		base := ref.Base()
		sameLayer := func(a, b Layer) bool { return a.Scope == b.Scope && !Differs(a.Entries, b.Entries, base) }
		same := slices.EqualFunc(l.having(base), precedent.Layers.having(base), sameLayer)
		if same && (ref == base || slices.EqualFunc(now().view(ref), then().view(ref), Layer.sameAs)) {
			unchanged[ref] = entry
		}
	}
	return unchanged
}

// sameAs compares two layers of views.
func (l Layer) sameAs(other Layer) bool {
	return l.Scope == other.Scope && l.For == other.For && len(Changed(l.Entries, other.Entries)) == 0
}

// Having lists the layers that have an entry. For a name with selectors those are the layers of the entry and of
// each override that its instances get, and each has its own under that name.
func (l Layers) Having(ref wire.Ref) Layers {
	if ref.IsOverride() {
		return l.selectedFrom(ref.Base().Name).having(ref)
	}
	return l.having(ref)
}

func (l Layers) having(ref wire.Ref) Layers {
	return slices.DeleteFunc(slices.Clone(l), func(layer Layer) bool {
		_, found := layer.Entries[ref]
		return !found
	})
}
