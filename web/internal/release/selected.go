package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// An override for a selector is one more layer, just above its scope's. So a nearer scope's own value hides it,
// as it hides whatever else that ancestor has. Between overrides the stronger wins, whichever scopes have them.

// override is one layer's entry for a selector.
type override struct {
	Entry
	selector selector.Selector
	// depth is the place of its layer.
	depth int
}

// selected is layers with their overrides found.
type selected struct {
	layers Layers
	// byBase has each entry's overrides from the farthest layer on, and within a layer from the weakest on.
	byBase map[wire.Ref][]override
	// used holds the items that a file or any of its overrides refers to, once that has been asked.
	used     map[wire.Ref][]wire.Ref
	overlays overlays
}

func (l Layers) selected() selected { return l.selectedFrom("") }

// selectedFrom finds only the overrides whose names start so.
func (l Layers) selectedFrom(prefix string) selected {
	s := selected{layers: l, byBase: map[wire.Ref][]override{}, used: map[wire.Ref][]wire.Ref{}, overlays: overlays{}}
	for depth, layer := range l {
		for ref, entry := range layer.Entries {
			if !strings.HasPrefix(ref.Name, prefix) {
				continue
			}
			for _, chosen := range SelectorsOf(ref) {
				s.byBase[ref.Base()] = append(s.byBase[ref.Base()], override{entry, chosen, depth})
			}
		}
	}
	for _, overrides := range s.byBase {
		slices.SortFunc(overrides, func(a, b override) int { return cmp.Or(a.depth-b.depth, a.selector.Compare(b.selector)) })
	}
	return s
}

// sources lists the layers that an entry is made of for some instances. Each has that entry alone, under its
// plain name. An item's own Ref still says which override it is.
func (s selected) sources(base wire.Ref, matches Matcher) (sources Layers) {
	var matched []override
	for _, o := range s.byBase[base] {
		if matches(o.selector) {
			matched = append(matched, o)
		}
	}
	for depth, layer := range s.layers {
		if entry, found := layer.Entries[base]; found {
			sources = append(sources, Layer{Scope: layer.Scope, Entries: Set{base: entry}})
		}
		for _, o := range matched {
			if o.depth == depth {
				sources = append(sources, s.layerOf(o))
			}
		}
	}
	slices.SortStableFunc(matched, func(a, b override) int { return a.selector.Rank(b.selector) })
	for _, o := range matched {
		if layer, needed := s.reasserted(o, matched); needed {
			sources = append(sources, layer)
		}
	}
	return sources
}

func (s selected) layerOf(o override) Layer {
	base := o.Base()
	if o.Kind == wire.File {
		o.Ref = base
	}
	return Layer{Scope: s.layers[o.depth].Scope, For: o.selector.String(), Entries: Set{base: o.Entry}}
}

// reasserted is a layer with the keys that an ancestor's override would lose to weaker ones of nearer scopes.
func (s selected) reasserted(o override, matched []override) (layer Layer, needed bool) {
	lost := keySet{}
	for _, other := range matched {
		if other.depth > o.depth && other.selector.Rank(o.selector) < 0 {
			maps.Copy(lost, replacedKeys(o.Entry, other.Entry))
		}
	}
	if len(lost) == 0 {
		return layer, false
	}
	lost.remove(s.hiddenKeys(o))
	for _, other := range matched {
		if other.depth > o.depth && other.selector.Rank(o.selector) >= 0 {
			lost.remove(replacedKeys(o.Entry, other.Entry))
		}
	}
	var err error
	if len(lost) > 0 && !lost[wholeEntry] {
		empty := format.File{Format: o.Format, Charset: o.Charset}
		o.File, err = format.Transfer(o.File, empty, slices.Sorted(maps.Keys(lost)))
	}
	layer = s.layerOf(o)
	layer.fault = err
	return layer, len(lost) > 0
}

// hiddenKeys are those of an ancestor's override that a nearer scope sets for everyone.
func (s selected) hiddenKeys(o override) keySet {
	hidden := keySet{}
	for _, layer := range s.layers[o.depth+1:] {
		if nearer, found := layer.Entries[o.Base()]; found {
			maps.Copy(hidden, replacedKeys(o.Entry, nearer))
		}
	}
	return hidden
}

// reaching lists an entry's overrides without those that a nearer scope hides whole.
func (s selected) reaching(base wire.Ref) []override {
	return slices.DeleteFunc(slices.Clone(s.byBase[base]), func(o override) bool {
		hidden := s.hiddenKeys(o)
		if len(hidden) == 0 {
			return false
		}
		keys := ownKeys(o.Entry)
		maps.DeleteFunc(keys, func(key string, _ bool) bool { return hidden[key] })
		return hidden[wholeEntry] || len(keys) == 0 && !o.Secret // that would tell of a secret's keys
	})
}

// itemsOf lists the items that a file refers to, in any layer or override.
func (s selected) itemsOf(file wire.Ref) []wire.Ref {
	if items, known := s.used[file]; known {
		return items
	}
	var items []wire.Ref
	note := func(entry Entry) {
		references, _ := entry.References() // resolving says what is wrong with them
		for _, reference := range references {
			items = append(items, wire.Ref{Kind: wire.Item, Name: reference.Key})
		}
	}
	for _, layer := range s.layers.having(file) {
		note(layer.Entries[file])
	}
	for _, o := range s.byBase[file] {
		note(o.Entry)
	}
	slices.SortFunc(items, wire.Ref.Compare)
	s.used[file] = slices.Compact(items)
	return s.used[file]
}

// view is ordinary layers, with one file and its items as the instances of a variant have them, under plain names.
func (s selected) view(variant wire.Ref) Layers {
	base, matches := variant.Base(), SelectorsOf(variant).Implies
	view := s.sources(base, matches)
	for _, item := range s.itemsOf(base) {
		if sources := s.sources(item, matches); len(sources) > 0 {
			view = append(view, sources[len(sources)-1])
		}
	}
	return view
}

// having is [Layers.Having] for a name with selectors.
func (s selected) having(ref wire.Ref) Layers {
	sources := s.sources(ref.Base(), SelectorsOf(ref).Implies)
	for i, layer := range sources {
		entry := layer.Entries[ref.Base()]
		entry.Ref = ref
		sources[i].Entries = Set{ref: entry}
	}
	return sources
}

// keySet names keys of one file as that has them. wholeEntry stands for all of an entry.
type keySet map[string]bool

// wholeEntry is no key's name, not even that of a file which is one bare value.
const wholeEntry = "\x00"

func (k keySet) remove(other keySet) {
	maps.DeleteFunc(k, func(key string, _ bool) bool { return other[key] || other[wholeEntry] })
}

// ownKeys leaves out the keys that only say which document is meant.
func ownKeys(entry Entry) keySet {
	keys, document := keySet{}, entry.Document()
	if document == nil {
		return keys
	}
	labels := document.Labels()
	for _, key := range document.Keys {
		if !labels[key.Name] && !isBareRoot(key) {
			keys[key.Name] = true
		}
	}
	return keys
}

// replacedKeys finds what one entry loses where another is laid over it.
func replacedKeys(lower, upper Entry) keySet {
	below, above := lower.Document(), upper.Document()
	if below == nil || above == nil || !laysOver(upper.Format, lower.Format) {
		return keySet{wholeEntry: true}
	}
	laid := lower
	var err error
	if laid.File, err = format.Overlay(lower.File, upper.File); err != nil { // resolving says why
		return nil
	}
	result, aligned := laid.Document(), []*format.Document{below, above}
	if result != nil && lower.Format.HasDocuments() {
		aligned = format.AlignLayers(result, below, above)
	}
	replaced, labels, lists := keySet{}, below.Labels(), listsOf(aligned[1])
	for i, key := range aligned[0].Keys {
		list, inList := format.ListAround(key.Name)
		isReplaced := has(aligned[1], key.Name) || !has(result, key.Name) || inList && lists[list]
		if name := below.Keys[i].Name; isReplaced && !labels[name] && !isBareRoot(key) {
			replaced[name] = true
		}
	}
	return replaced
}
