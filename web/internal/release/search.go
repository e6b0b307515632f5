package release

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/textfind"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const maxMatchLength = 300

// Match is a place in an entry. A secret matches by its name alone.
type Match struct {
	KeyRef
	Line int
	// Value is cut around the match.
	Value           string
	Secret, Comment bool
	// From names the ancestor in which an inherited match is written.
	From string
}

// Search finds text in an entry's name, keys, values and comments, or else in its lines.
// It stops at limit, and never looks at the content of a secret.
func Search(entry Entry, text string, limit int) []Match {
	s := searcher{entry: entry, wanted: textfind.Typed(text), limit: limit}
	named := s.wanted.In(entry.Name)
	if entry.Secret {
		if named {
			s.add(Match{Value: Masked, Secret: true})
		}
		return s.matches
	}
	content, _ := entry.Readable()
	if entry.Kind == wire.Item {
		if named || s.wanted.In(content) {
			s.add(Match{Value: content})
		}
		return s.matches
	}
	if named {
		s.add(Match{})
	}
	if !mayHold(content, s.wanted) {
		return s.matches
	}
	// The lines of a file with keys hold what spans a key and its value, as a pasted "port=80" does.
	if document := entry.Document(); document == nil || !s.inDocument(document) {
		s.inLines(content)
	}
	return s.matches
}

type searcher struct {
	entry   Entry
	wanted  textfind.Wanted
	limit   int
	matches []Match
}

func (s *searcher) add(match Match) {
	if len(s.matches) < s.limit {
		match.Ref, match.Value = s.entry.Ref, s.wanted.Excerpt(match.Value, maxMatchLength)
		s.matches = append(s.matches, match)
	}
}

func (s *searcher) inDocument(document *format.Document) (found bool) {
	for _, key := range document.Keys {
		if s.wanted.In(key.Name) || s.wanted.In(key.Value) {
			found = true
			s.add(Match{KeyRef: KeyRef{Key: key.Name}, Line: key.Line, Value: key.Value})
		}
	}
	for _, comment := range document.Comments() {
		if s.wanted.In(comment.Text) {
			found = true
			s.add(Match{Line: comment.Line, Value: comment.Text, Comment: true})
		}
	}
	return found
}

func (s *searcher) inLines(content string) {
	number := 0
	for line := range strings.Lines(content) {
		if number++; s.wanted.In(line) {
			s.add(Match{Line: number, Value: strings.TrimSpace(line)})
		}
	}
}

// mayHold spares most files their parse: without an escape, every word of a key or a value stands in the text.
func mayHold(content string, wanted textfind.Wanted) bool {
	if strings.Contains(content, `\`) {
		return true
	}
	content = textfind.Fold(content)
	words := strings.FieldsFunc(string(wanted), func(r rune) bool { return !unicode.IsLetter(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(content, word) })
}

// SearchInherited finds text in what a scope gets of one entry from its ancestors, and says whether that is secret.
// It looks at the layers as they lie over each other, so what the scope overrides or keeps secret never matches.
func (l Layers) SearchInherited(ref wire.Ref, text string) (matches []Match, secret bool) {
	if ref.IsOverride() {
		return l.searchInheritedOverride(ref, text)
	}
	stack := l.stack(ref)
	if len(stack) == 0 || stack[0].Scope == "" {
		return nil, false
	}
	entry, nearest := l.Written(ref), stack[len(stack)-1].Scope
	matches = Search(entry, text, math.MaxInt)
	writers := map[[2]string]string{} // of each key with its value, and of each line
	if len(stack) > 1 && len(matches) > 0 && !entry.Secret {
		for _, layer := range stack {
			for _, match := range Search(layer.Entries[ref], text, math.MaxInt) {
				writers[[2]string{match.Key, match.Value}] = layer.Scope
			}
		}
	}
	// Only a key that the layering has renumbered or changed needs these, which cost another overlay.
	origins := sync.OnceValue(func() map[string]KeyOrigin { return l.KeyOrigins(ref) })
	for i, match := range matches {
		writer, asWritten := writers[[2]string{match.Key, match.Value}]
		switch {
		case len(stack) == 1 || match.Line == 0 && match.Key == "":
			matches[i].From = nearest
		case asWritten || match.Key == "":
			matches[i].From = writer
		default:
			matches[i].From = origins()[match.Key].WrittenIn
		}
	}
	return slices.DeleteFunc(matches, func(match Match) bool { return match.From == "" }), entry.Secret
}

// searchInheritedOverride finds text in as much of the ancestors' overrides of one name as reaches the scope.
func (l Layers) searchInheritedOverride(ref wire.Ref, text string) (matches []Match, secret bool) {
	named := l.selectedFrom(ref.Name).reaching(ref.Base())
	if len(named) == 0 {
		return nil, false
	}
	// Keys are known by their lines here, so their documents need no numbers.
	for _, written := range l.selectedFrom(ref.Base().Name).describeAll(named, false) {
		if written.Ref != ref || written.Scope == "" {
			continue
		}
		secret = secret || written.Secret
		for _, match := range Search(written.Entry, text, math.MaxInt) {
			isIt := func(key format.Key) bool { return key.Line == match.Line }
			if !written.Format.Structured() || match.Line == 0 || slices.ContainsFunc(written.Keys, isIt) {
				match.From = written.Scope
				matches = append(matches, match)
			}
		}
	}
	return matches, secret
}
