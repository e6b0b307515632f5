package release

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// WrittenOverride is one layer's override, as far as it reaches the scope.
type WrittenOverride struct {
	Entry
	// Scope is empty for the scope's own.
	Scope string
	// Keys is nil for a secret. They are named as instances have them, and OwnNames as the override has.
	Keys     []format.Key
	OwnNames []string
}

// WrittenOverrides lists the overrides by their entries, and then from the farthest layer on.
// What a nearer scope hides is left out, since a viewer of this one may have no right to that.
func (l Layers) WrittenOverrides() (written []WrittenOverride) {
	s := l.selected()
	for _, base := range slices.SortedFunc(maps.Keys(s.byBase), wire.Ref.Compare) {
		written = append(written, s.describeAll(s.reaching(base), s.hasSeveralDocuments(base))...)
	}
	return written
}

// describeAll takes overrides of one entry, in their order.
func (s selected) describeAll(overrides []override, renumber bool) (written []WrittenOverride) {
	for i, o := range overrides {
		hidden := s.hiddenKeys(o)
		for _, nearer := range overrides[i+1:] {
			if nearer.Ref == o.Ref {
				maps.Copy(hidden, replacedKeys(o.Entry, nearer.Entry))
			}
		}
		if !hidden[wholeEntry] {
			written = append(written, s.describe(o, hidden, renumber))
		}
	}
	return written
}

// hasSeveralDocuments says whether the documents of a file's variants may be numbered otherwise than an override's.
func (s selected) hasSeveralDocuments(base wire.Ref) bool {
	mayNumber := func(entry Entry) bool {
		if !entry.Format.HasDocuments() {
			return false
		}
		document := entry.Document()
		return document != nil && (len(document.KeysByDocument()) > 1 || len(document.Labels()) > 0)
	}
	return slices.ContainsFunc(s.layers, func(layer Layer) bool { return mayNumber(layer.Entries[base]) }) ||
		slices.ContainsFunc(s.byBase[base], func(o override) bool { return mayNumber(o.Entry) })
}

func (s selected) describe(o override, hidden keySet, renumber bool) WrittenOverride {
	described := WrittenOverride{Entry: o.Entry, Scope: s.layers[o.depth].Scope}
	sources := s.having(o.Ref)
	isSecret := func(layer Layer) bool { return layer.Entries[o.Ref].Secret }
	overSecret := o.Kind == wire.File && slices.ContainsFunc(sources.stackAsIs(o.Ref), isSecret)
	if described.Secret = o.Secret || described.Scope != "" && overSecret; described.Secret {
		return described
	}
	document := o.Document()
	named := document
	if renumber && !overSecret {
		named = NumberedAs(sources.written(o.Ref), document)
	}
	own := ownKeys(o.Entry)
	for i, key := range keysOf(document) {
		if own[key.Name] && !hidden[key.Name] {
			described.Keys, described.OwnNames = append(described.Keys, named.Keys[i]), append(described.OwnNames, key.Name)
		}
	}
	return described
}
