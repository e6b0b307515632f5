package release

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Facts is what one version of an entry says. It is zero for an entry that is missing.
type Facts struct {
	// Document is nil unless it is judged by its keys.
	Document *format.Document
	// rest counts, in a file without keys, each two lines in a row. Under no lines it has all else of the entry.
	rest map[[2]string]string
}

// FactsOf takes one entry of a set apart. A secret stays whole, so that no key of it is ever named.
func FactsOf(set Set, ref wire.Ref) Facts {
	entry, present := set[ref]
	if !present {
		return Facts{}
	}
	facts := Facts{rest: map[[2]string]string{{}: fmt.Sprintln(entry.Format, entry.Charset, entry.Secret)}}
	if document := entry.Document(); document != nil && !entry.Secret {
		facts.Document = document
		return facts
	}
	text, readable := entry.Readable()
	if !readable || entry.Secret || ref.Kind != wire.File {
		facts.rest[[2]string{}] += string(entry.Content)
		return facts
	}
	counts, previous := map[[2]string]int{}, ""
	for line := range strings.Lines(text) {
		counts[[2]string{previous, line}]++
		previous = line
	}
	if previous != "" {
		counts[[2]string{previous, ""}]++
	}
	for lines, count := range counts {
		facts.rest[lines] = strconv.Itoa(count)
	}
	return facts
}

// Alteration is a change to one entry.
type Alteration struct{ Before, After Facts }

// In is [format.Pieces] for an entry of any kind. What is no key of it is a piece without a name.
func (a Alteration) In(third Facts) []format.Piece {
	pieces := format.Pieces(a.Before.Document, a.After.Document, third.Document)
	if a.After.Document != nil && third.Document == nil && third.rest != nil {
		for i := range pieces { // or a deleted key would seem to be gone from a file that has become text
			pieces[i].Verdict = format.Lacks
		}
	}
	either := map[[2]string]string{}
	maps.Copy(either, a.Before.rest)
	maps.Copy(either, a.After.rest)
	maps.DeleteFunc(either, func(lines [2]string, _ string) bool { return a.Before.rest[lines] == a.After.rest[lines] })
	inOrder := func(x, y [2]string) int { return cmp.Or(strings.Compare(x[0], y[0]), strings.Compare(x[1], y[1])) }
	for _, lines := range slices.SortedFunc(maps.Keys(either), inOrder) {
		piece := format.Piece{Verdict: format.Lacks}
		if third.rest[lines] == a.After.rest[lines] {
			piece.Verdict = format.Has
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// KeysOf names pieces as keys, in order. It is nil if one of them is no key, so that they stand for the whole entry.
func KeysOf(pieces []format.Piece) []string {
	keys := map[string]bool{}
	for _, piece := range pieces {
		if piece.Key == "" {
			return nil
		}
		keys[piece.Key] = true
	}
	return slices.Sorted(maps.Keys(keys))
}
