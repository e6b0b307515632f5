// Package textfind finds what a person has typed or pasted in a text.
package textfind

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Wanted is text to find, in any letter case.
type Wanted string

// Typed drops the spaces and unseen marks that come along with a paste, unless there is nothing else.
func Typed(text string) Wanted {
	unseen := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
	return Wanted(Fold(cmp.Or(strings.TrimFunc(text, unseen), text)))
}

// Fold gives each letter the same one of its cases, and so keeps the count of characters.
// Lower case alone would not do: Greek has two small sigmas.
func Fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return strings.ToLower(strings.ToUpper(text))
		}
	}
	return strings.ToLower(text)
}

// In says whether the text holds it.
func (w Wanted) In(text string) bool { return strings.Contains(Fold(text), string(w)) }

// Excerpt cuts a long text to about size bytes, with the first match whole in it, and marks the cuts.
func (w Wanted) Excerpt(text string, size int) string {
	if len(text) <= size {
		return text
	}
	start, end := 0, size
	if from, to := w.locate(text); to > size {
		start = max(0, min(from-size/3, len(text)-size))
		end = max(to, start+size)
	}
	excerpt := strings.ToValidUTF8(text[start:end], "")
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(text) {
		excerpt += "…"
	}
	return excerpt
}

// locate gives the bytes of the first match, or zeros. Folding can change a letter's length, so it counts characters.
func (w Wanted) locate(text string) (from, to int) {
	before, _, found := strings.Cut(Fold(text), string(w))
	if !found {
		return 0, 0
	}
	from = pastCharactersOf(text, before)
	return from, from + pastCharactersOf(text[from:], string(w))
}

// pastCharactersOf is the offset in text after as many characters as other has.
func pastCharactersOf(text, other string) (offset int) {
	for range other {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}
