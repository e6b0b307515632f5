package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Specific is the keys and entries that are marked as specific to a scope.
type Specific map[KeyRef]bool

// Mark is a specific key or entry as it is kept.
type Mark struct {
	KeyRef
	// Document, unless it is empty, identifies the key's document, so that the mark stays with that when it moves.
	Document string
}

// NewSpecific indexes a scope's marks by the names that their keys have in its resolved entries.
func NewSpecific(marks []Mark, resolved Set) Specific {
	specific, files := Specific{}, landmarks{resolved: resolved}
	for _, mark := range marks {
		if mark.Key != "" {
			mark.Key = files.of(mark.Ref).Find(mark.Key, mark.Document)
		}
		specific[mark.KeyRef] = true
		if mark.Key != "" && mark.Document == "" {
			for _, name := range files.of(mark.Ref).Everywhere(mark.Key) {
				specific[KeyRef{Ref: mark.Ref, Key: name}] = true
			}
		}
	}
	return specific
}

// Keys lists what is marked, in order.
func (s Specific) Keys() []KeyRef {
	return slices.SortedFunc(maps.Keys(s), func(a, b KeyRef) int {
		return cmp.Or(a.Compare(b.Ref), strings.Compare(a.Key, b.Key))
	})
}

// Marks is the inverse of [NewSpecific].
func (s Specific) Marks(resolved Set) []Mark {
	marks, files := make([]Mark, 0, len(s)), landmarks{resolved: resolved}
	for _, key := range s.Keys() {
		mark := Mark{KeyRef: key}
		if key.Key != "" {
			mark.Document = files.of(key.Ref).Of(key.Key)
		}
		marks = append(marks, mark)
	}
	return marks
}

// landmarks parses each file once. A secret one has none, since its marks are listed for every viewer.
type landmarks struct {
	resolved Set
	known    map[wire.Ref]format.Landmarks
}

func (l *landmarks) of(ref wire.Ref) format.Landmarks {
	if l.known == nil {
		l.known = map[wire.Ref]format.Landmarks{}
	}
	if _, parsed := l.known[ref]; !parsed {
		var document *format.Document
		if entry := l.resolved[ref]; entry.Format.HasDocuments() && !entry.Secret {
			document = entry.Document()
		}
		l.known[ref] = document.Landmarks()
	}
	return l.known[ref]
}

// covers says whether the key is marked, or lies below a marked key or in a marked entry.
// A mark holds for the entry's overrides too.
func (s Specific) covers(key KeyRef) bool {
	for !s[key] && !s[KeyRef{Ref: key.Base(), Key: key.Key}] {
		if key.Key == "" {
			return false
		}
		key.Key = parentOf(key.Key)
	}
	return true
}

// parentOf returns the name of the map or list that holds a key, or "" at the top.
func parentOf(name string) string { return name[:max(0, strings.LastIndexAny(name, ".["))] }

// inFile is covers for the keys of one file, named as in aligned. The marks name them as the scope's own view does.
func (s Specific) inFile(ref wire.Ref, aligned, own *format.Document) func(key string) bool {
	rename, hasDocument := aligned.Renamer(own), own.Renamer(own)
	return func(key string) bool {
		name, found := rename(key)
		if _, taken := hasDocument(key); !found && taken { // there that number is another document's
			name = ""
		}
		return s.covers(KeyRef{Ref: ref, Key: name})
	}
}
