package release

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Overridden is what an ancestor has in the place of an entry or a key.
type Overridden struct {
	Scope string
	// Key is set where a whole list or map is replaced, or a value by keys below it. It names that.
	Key string
	// Value is as it is written. It is nil for a file, for a secret or purged item, and where there is no single value.
	Value *string
}

// ItemOrigin is an item that goes into a key's value.
type ItemOrigin struct {
	Name string
	// From is empty for the scope's own item.
	From      string
	Overrides *Overridden
	// For is the selector of the override that gives it its value, or empty.
	For string
}

// KeyOrigin says how a key of a resolved file comes by its value. An empty name stands for the scope itself.
type KeyOrigin struct {
	// From is the nearest scope that has a part in the value: by the key, by an item, or by a YAML anchor.
	From string
	// WrittenIn is the nearest scope whose file has the key.
	WrittenIn string
	// For is the selector of that scope's override which has the key, or empty.
	For string
	// Written is the value with its references.
	Written   string
	Items     []ItemOrigin
	Overrides *Overridden
}

// Overrides finds what the nearest layer with an entry hides or is laid over, or returns nil.
func (l Layers) Overrides(ref wire.Ref) *Overridden {
	if ref.IsOverride() {
		l = l.Having(ref)
	}
	covered := false
	for _, layer := range slices.Backward(l) {
		entry, found := layer.Entries[ref]
		if found && covered {
			overridden := &Overridden{Scope: layer.Scope}
			if ref.Kind == wire.Item && !entry.Secret && !entry.Purged {
				overridden.Value = new(string(entry.Content))
			}
			return overridden
		}
		covered = covered || found
	}
	return nil
}

// Giver names the nearest ancestor that has an entry, whether or not the scope overrides it. It is empty if none has.
func (l Layers) Giver(ref wire.Ref) string {
	for _, layer := range slices.Backward(l[:len(l)-1]) {
		if _, found := layer.Entries[ref]; found {
			return layer.Scope
		}
	}
	return ""
}

// KeyOrigins describes each key of a file. It tells of secret layers too, so it is for those who may read the file.
func (l Layers) KeyOrigins(ref wire.Ref) map[string]KeyOrigin {
	stack := l.stack(ref)
	if len(stack) == 0 || slices.ContainsFunc(stack, func(layer Layer) bool { return layer.Entries[ref].Purged }) {
		return nil
	}
	// Each layer's own keys, and then the file as it stands once that layer is laid on.
	documents := make([]*format.Document, 2*len(stack))
	var file format.File
	for i, layer := range stack {
		entry := layer.Entries[ref]
		own := entry.Document()
		documents[2*i], documents[2*i+1] = own, own
		if i > 0 {
			if laid, err := format.Overlay(file, entry.File); err == nil {
				entry.File = laid
				documents[2*i+1] = entry.Document()
			}
		}
		file = entry.File
	}
	result := documents[len(documents)-1]
	if result == nil {
		return nil
	}
	if len(stack) > 1 && file.Format.HasDocuments() {
		documents = format.AlignLayers(result, documents...)
	}
	var origins map[string]KeyOrigin
	labels := result.Labels()
	for i, layer := range stack {
		origins = layOrigins(origins, layer, documents[2*i], documents[2*i+1], labels)
	}
	items := l
	if ref.IsOverride() {
		items = l.selected().view(ref)
	}
	l.creditItems(origins, items)
	return origins
}

// layOrigins goes from the origins beneath a scope's own keys to those of the file that both make.
func layOrigins(beneath map[string]KeyOrigin, layer Layer, own, laid *format.Document, labels map[string]bool,
) map[string]KeyOrigin {
	// The scope that gives each list, and each map or list that has lost a key.
	wholes := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(beneath)) {
		if list, inList := format.ListAround(name); inList {
			wholes[list] = beneath[name].From
		}
		if !has(laid, name) {
			for _, outer := range append(outerNames(name), name) {
				wholes[outer] = beneath[name].From
			}
		}
	}
	origins := make(map[string]KeyOrigin, len(keysOf(laid)))
	for _, key := range keysOf(laid) {
		was, inherited := beneath[key.Name]
		isOwn := has(own, key.Name)
		if inherited && !isOwn && was.Written == key.Value {
			origins[key.Name] = was
			continue
		}
		origin := KeyOrigin{From: layer.Scope, WrittenIn: layer.Scope, For: layer.For, Written: key.Value}
		if inherited && !isOwn {
			origin.WrittenIn, origin.For = was.WrittenIn, was.For
		}
		if !labels[key.Name] {
			origin.Overrides = overriddenKey(key.Name, beneath, wholes)
		}
		origins[key.Name] = origin
	}
	return origins
}

func overriddenKey(name string, beneath map[string]KeyOrigin, wholes map[string]string) *Overridden {
	was, inherited := beneath[name]
	list, inList := format.ListAround(name)
	switch {
	case inherited && inList:
		return &Overridden{Scope: was.From, Key: list, Value: &was.Written}
	case inherited:
		return &Overridden{Scope: was.From, Value: &was.Written}
	case inList:
		name = list
	}
	if scope, replaced := wholes[name]; replaced {
		return &Overridden{Scope: scope, Key: name}
	}
	for _, outer := range outerNames(name) {
		was, isValue := beneath[outer]
		if _, replaced := wholes[outer]; replaced && isValue {
			return &Overridden{Scope: was.From, Key: outer}
		}
	}
	return nil
}

// outerNames gives a and a.b for a.b.c.
func outerNames(name string) []string {
	var outer []string
	for end := strings.LastIndexByte(name, '.'); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		outer = append(outer, name[:end])
	}
	return outer
}

// creditItems notes the items of each value, and credits the value to one that is nearer than its key.
func (l Layers) creditItems(origins map[string]KeyOrigin, view Layers) {
	nearness := map[string]int{}
	for i, layer := range l {
		nearness[layer.Scope] = i
	}
	for name, origin := range origins {
		items := itemsIn(origin.Written)
		slices.Sort(items)
		for _, key := range slices.Compact(items) {
			item, found := view.Item(key)
			if !found {
				continue
			}
			from := strings.Join(item.Inherited, "")
			origin.Items = append(origin.Items, ItemOrigin{
				Name: key, From: from, Overrides: l.Overrides(item.Ref), For: strings.Join(item.Selectors(), ""),
			})
			if nearness[from] > nearness[origin.From] {
				origin.From = from
			}
			origins[name] = origin
		}
	}
}
