package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxSought is how many of the moved keys' values, the newest first, are looked for elsewhere in a file.
const maxSought = 64

// Hiding takes the values of keys that have become secret out of the other versions of their file.
type Hiding struct {
	// File is the version that has the references, and Items are what those name.
	File  Entry
	Items Set
	// Aliases are the other names that the file has had.
	Aliases []wire.Ref

	moves []SecretKey
	// valued is File with the values in place of the references, as the other versions have them.
	valued *format.Document
	// whole says that no version can be given the references.
	whole bool
	// sought are the values that the keys have had, but for those that File still shows.
	sought []Entry
	known  map[version]Hidden
}

// Hidden is a version of a file without those values: with references to Items in their place, or else secret.
// It is zero for a version that has none of them.
type Hidden struct {
	File  Entry
	Items Set
}

type version struct {
	format          format.Format
	charset, digest string
}

func versionOf(file Entry) version {
	return version{file.Format, file.Charset, wire.Digest(file.Content)}
}

// NewHiding works out what becomes of a file's earlier versions, given the newest first.
// With namesClash, a reference to one of the items could give another value in some earlier release.
func NewHiding(own Set, moves []SecretKey, earlier []Entry, namesClash bool) *Hiding {
	h := &Hiding{File: own[moves[0].FileRef()], Items: Set{}, moves: moves, whole: namesClash}
	for _, move := range moves {
		h.Items[move.ItemRef()] = own[move.ItemRef()]
	}
	h.valued = h.withValues().Document()
	referring, seen := make([]Hidden, len(earlier)), map[string]bool{}
	for i, file := range earlier {
		var items Set
		referring[i], items = h.refer(file)
		for _, ref := range Refs(items) {
			if value := string(items[ref].Content); !seen[value] && len(seen) < maxSought {
				seen[value], h.sought = true, append(h.sought, items[ref])
			}
		}
	}
	h.sought = slices.DeleteFunc(h.sought, func(item Entry) bool { return h.File.Shows(item) })
	h.known = make(map[version]Hidden, len(earlier))
	for i, file := range earlier {
		h.known[versionOf(file)] = h.withoutCopies(file, referring[i])
	}
	return h
}

// Hide says what becomes of a plain version of the file. For one that [NewHiding] was given, that costs no parse.
func (h *Hiding) Hide(file Entry) Hidden {
	if hidden, known := h.known[versionOf(file)]; known {
		if hidden.File.Kind != "" { // the same version may have had another name
			hidden.File.Ref, hidden.File.FirstName = file.Ref, file.FirstName
		}
		return hidden
	}
	hidden, _ := h.refer(file)
	return h.withoutCopies(file, hidden)
}

// withValues leaves File as it is if the values do not fit.
func (h *Hiding) withValues() Entry {
	valued := h.File
	file, err := h.File.Resolve(func(name string) (string, bool) {
		item, found := h.Items[wire.Ref{Kind: wire.Item, Name: name}]
		return string(item.Content), found
	})
	if err == nil {
		valued.File = file
	}
	return valued
}

// movesIn names the moved keys as another version does. A reference on the wrong key would give that another's value
// in a rollback, so doubtful says that the version has a value which may, or may not, be one of theirs.
func (h *Hiding) movesIn(document *format.Document) (moves []SecretKey, doubtful bool) {
	tracer := h.valued.Tracer(document)
	for _, move := range h.moves {
		if name, sure := tracer.Sure(move.Key); sure {
			moves = append(moves, SecretKey{move.File, name, move.Item})
		} else if slices.ContainsFunc(tracer.Suspects(move.Key), hasPlainValue) {
			doubtful = true
		}
	}
	return moves, doubtful
}

// refer also returns the values that it has found, as items.
func (h *Hiding) refer(file Entry) (Hidden, Set) {
	document := file.Document()
	if document == nil || h.valued == nil {
		return wholly(file), nil
	}
	moves, doubtful := h.movesIn(document)
	referring, items, exact := refer(file, document, moves)
	switch {
	case doubtful:
		return wholly(file), items
	case exact && len(items) == 0:
		return Hidden{}, nil
	case !exact || h.whole:
		return wholly(file), items
	}
	return Hidden{referring, items}, items
}

// withoutCopies makes a version secret if it has a value elsewhere too, as in a comment or under an earlier name.
func (h *Hiding) withoutCopies(file Entry, hidden Hidden) Hidden {
	shown := hidden.File
	if shown.Kind == "" {
		shown = file
	}
	if shown.Secret || shown.Shows(h.sought...) {
		return wholly(file)
	}
	return hidden
}

func wholly(file Entry) Hidden {
	file.Secret = true
	return Hidden{File: file}
}

// Shows says whether the entry's text has the value of one of these items. A short value is not known again.
func (e Entry) Shows(items ...Entry) bool {
	_, spilled := Spilled(Entry{}, e, items)
	return spilled
}

// Covers says whether an entry is a version of the file: by its name, or under another by its identity.
func (h *Hiding) Covers(entry Entry) bool {
	return entry.Ref == h.File.Ref || entry.Identity() == h.File.Identity()
}
