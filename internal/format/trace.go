package format

import (
	"regexp"
	"slices"
	"strings"
)

// Tracer finds the keys of one version of a file in another, where a wrong answer would give a key another's value.
// It takes from a [Document.Follower] only what rests on more than a position or a likeness.
// It is not safe for concurrent use.
type Tracer struct {
	forth, back *tracing
	// strays are the other version's keys that are not surely a certain key's, by their shapes.
	strays map[string][]Key
}

// Tracer leads from d to another version. Neither may be nil.
func (d *Document) Tracer(other *Document) *Tracer {
	return &Tracer{forth: newTracing(d, other), back: newTracing(other, d), strays: map[string][]Key{}}
}

// Sure gives the name of a key's place in the other version, which need not have a value there.
// It fails unless the key's document, and each list item around it, is known again.
func (t *Tracer) Sure(name string) (string, bool) { return t.forth.sure(name) }

// Suspects lists the other version's keys that may be the one for which Sure has failed: those with that name
// in any document and at any index, unless they are surely another's. The caller must not modify the list.
func (t *Tracer) Suspects(name string) []Key {
	shape := shapeOfName(name)
	suspects, known := t.strays[shape]
	if known {
		return suspects
	}
	for _, key := range t.back.from.Keys {
		if shapeOfName(key.Name) != shape {
			continue
		}
		if _, placed := t.back.sure(key.Name); !placed {
			suspects = append(suspects, key)
		}
	}
	t.strays[shape] = suspects
	return suspects
}

var positionInName = regexp.MustCompile(`^#\d+\.?|\[\d+\]`)

func shapeOfName(name string) string { return positionInName.ReplaceAllLiteralString(name, "") }

// tracing is one direction of a [Tracer].
type tracing struct {
	from   *Document
	follow func(string) (string, bool)
	// paired has the positions of from's documents whose partners are beyond doubt.
	paired       map[int]bool
	ours, theirs itemIndex
}

func newTracing(from, to *Document) *tracing {
	t := &tracing{from: from, follow: from.Follower(to), paired: map[int]bool{}}
	t.ours.document, t.theirs.document = from, to
	parts := from.parts()
	partners := pair(parts, to.parts(), true).partners
	for _, our := range parts {
		their := partners[our]
		t.paired[our.document] = their != nil && !differ(our.name, their.name) && !differ(our.namespace, their.namespace)
	}
	return t
}

func (t *tracing) sure(name string) (string, bool) {
	i, listed := t.from.index()[name]
	if !listed || !t.paired[t.from.places[i].document()] {
		return "", false
	}
	followed, found := t.follow(name)
	if !found {
		return "", false
	}
	return followed, slices.EqualFunc(t.ours.around(name), t.theirs.around(followed), areOneItem)
}

// itemIndex has a document's keys by their lists and items, each gathered at the first need.
type itemIndex struct {
	document *Document
	lists    map[string][]Key
	items    map[string]map[string][]Key
}

// surrounding is a list item, with the name that one key has in it.
type surrounding struct {
	keys []Key
	name string
}

func (x *itemIndex) around(name string) (items []surrounding) {
	for list, rest := range listsAround(name) {
		if rest == "" {
			break
		}
		if x.lists == nil {
			x.lists, x.items = keysByList(x.document), map[string]map[string][]Key{}
		}
		if x.items[list] == nil {
			x.items[list] = splitItems(list, x.lists[list])
		}
		end := strings.IndexByte(rest, ']') + 1
		items = append(items, surrounding{x.items[list][rest[:end]], rest[end:]})
	}
	return items
}

// areOneItem goes by a name or an id. Without those, one item must have all that the other has beside the key.
func areOneItem(a, b surrounding) bool {
	for _, label := range []string{".name", ".id"} {
		ours, theirs := valuesOf(a.keys, label), valuesOf(b.keys, label)
		if len(ours) > 0 && len(theirs) > 0 {
			return slices.Equal(ours, theirs)
		}
	}
	if len(a.keys) > len(b.keys) {
		a, b = b, a
	}
	values := make(map[string]string, len(b.keys))
	for _, key := range b.keys {
		values[key.Name] = key.Value
	}
	return !slices.ContainsFunc(a.keys, func(key Key) bool {
		value, shared := values[key.Name]
		return key.Name != a.name && (!shared || value != key.Value)
	})
}
