package scenario

import (
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Changes reads the input as changes to entries, one in each block:
//
//	file NAME, item NAME    gives it the block's input: as bytes or, with --text, as text to encode
//	set FILE KEY = VALUE    sets a key
//	unset FILE KEY          deletes a key
//	delete ENTRY            deletes an entry, which may be spelt file:NAME or item:NAME
//	rename ENTRY NAME       gives an entry another name
//	mark ENTRY              changes only what the options say
//
// Each takes --format, --charset, --literal, and --secret or --plain. To reach a limit, --repeat=N repeats the input,
// and --copies=N makes that many entries, with a number after each name.
func (s *Step) Changes() []release.Change {
	var changes []release.Change
	for _, block := range s.Blocks() {
		change := block.change()
		if !block.Has("copies") {
			changes = append(changes, change)
		}
		for i := range block.Number("copies") {
			numbered := change
			numbered.Name += strconv.FormatInt(i, 10)
			changes = append(changes, numbered)
		}
	}
	return changes
}

func (s *Step) change() release.Change {
	ref := parseRef(s.Words[0])
	change := release.Change{Kind: ref.Kind, Name: ref.Name, Format: s.Text("format"), Charset: s.Text("charset")}
	change.Literal = s.Has("literal")
	if s.Has("secret") || s.Has("plain") {
		change.Secret = new(s.Has("secret"))
	}
	switch s.Name {
	case "file", "item":
		change.Kind = wire.Kind(s.Name)
		content := strings.Repeat(s.Input, max(1, int(s.Number("repeat"))))
		if s.Has("text") {
			change.Text = &content
		} else {
			change.Content = new([]byte(content))
		}
	case "set", "unset":
		change.Edits = []format.Edit{{Key: s.Words[1], Value: s.Input, Delete: s.Name == "unset"}}
	case "delete":
		change.Delete = true
	case "rename":
		change.RenameTo = &s.Words[1]
	case "mark":
	default:
		s.Fatalf("%q is no kind of change", s.Name)
	}
	return change
}

func parseRef(word string) wire.Ref {
	if kind, name, hasKind := strings.Cut(word, ":"); hasKind && !strings.Contains(kind, "@{") {
		return wire.Ref{Kind: wire.Kind(kind), Name: name}
	}
	return wire.Ref{Name: word}
}

// ParseKeys reads words such as item:rate, file:app.yaml and file:app.yaml#pool.max.
func ParseKeys(words []string) []release.KeyRef {
	var keys []release.KeyRef
	for _, word := range words {
		entry, key, _ := strings.Cut(word, "#")
		keys = append(keys, release.KeyRef{Ref: parseRef(entry), Key: key})
	}
	return keys
}

// SpellKey is the inverse of [ParseKeys] for one key.
func SpellKey(key release.KeyRef) string {
	return strings.TrimSuffix(key.String()+"#"+key.Key, "#")
}

// ParseSpecific is [ParseKeys] for a scope's marks.
func ParseSpecific(words []string) release.Specific {
	specific := release.Specific{}
	for _, key := range ParseKeys(words) {
		specific[key] = true
	}
	return specific
}
