package release

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const maxMatchLength = 300

// Match is a place in an entry. A secret matches by its name alone.
type Match struct {
	KeyRef
	Line   int
	Value  string
	Secret bool
}

// Search finds text, in any letter case, in an entry's name, keys and values, or in the lines of a file
// without keys. It stops at limit, and never looks at the content of a secret.
func Search(entry Entry, text string, limit int) []Match {
	wanted := strings.ToLower(text)
	holds := func(s string) bool { return strings.Contains(strings.ToLower(s), wanted) }
	var matches []Match
	add := func(key string, line int, value string) {
		if len(matches) < limit {
			matches = append(matches, Match{KeyRef: KeyRef{Ref: entry.Ref, Key: key}, Line: line, Value: excerpt(value), Secret: entry.Secret})
		}
	}
	if entry.Secret {
		if holds(entry.Name) {
			add("", 0, Masked)
		}
		return matches
	}
	content, _ := entry.Readable()
	if entry.Kind == wire.Item {
		if holds(entry.Name) || holds(content) {
			add("", 0, content)
		}
		return matches
	}
	if holds(entry.Name) {
		add("", 0, "")
	}
	if !mayHold(content, wanted) {
		return matches
	}
	if document := entry.Document(); document != nil {
		for _, key := range document.Keys {
			if holds(key.Name) || holds(key.Value) {
				add(key.Name, key.Line, key.Value)
			}
		}
		return matches
	}
	number := 0
	for line := range strings.Lines(content) {
		if number++; holds(line) {
			add("", number, strings.TrimSpace(line))
		}
	}
	return matches
}

// mayHold spares most files their parse: without an escape, every word of a key or a value stands in the text.
func mayHold(content, wanted string) bool {
	if strings.Contains(content, `\`) {
		return true
	}
	content = strings.ToLower(content)
	words := strings.FieldsFunc(wanted, func(r rune) bool { return !unicode.IsLetter(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(content, word) })
}

func excerpt(value string) string {
	if len(value) <= maxMatchLength {
		return value
	}
	return strings.ToValidUTF8(value[:maxMatchLength], "") + "…"
}
