package format

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// needsEscape reports whether r is invisible, ends a line for some parser, or is missing from the charset.
func (c codec) needsEscape(r rune) bool {
	switch r {
	case '\u2028', '\u2029', '\uFEFF', '\uFFFE', '\uFFFF':
		return true
	}
	return unicode.IsControl(r) || r > unicode.MaxASCII && !c.holds(string(r))
}

// isLiteral reports whether text can be written with no escapes, given that the characters in allowed can.
func (c codec) isLiteral(text, allowed string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return c.needsEscape(r) && !strings.ContainsRune(allowed, r) })
}

// escapeWide writes r as YAML and TOML do.
func escapeWide(out *strings.Builder, r rune) {
	if r > 0xFFFF {
		fmt.Fprintf(out, `\U%08X`, r)
	} else {
		fmt.Fprintf(out, `\u%04X`, r)
	}
}

// escapeUTF16 writes r as JSON and Java do.
func escapeUTF16(out *strings.Builder, r rune) {
	for _, unit := range utf16.AppendRune(nil, r) {
		fmt.Fprintf(out, `\u%04X`, unit)
	}
}

// escapeQuoted returns text as it stands between double quotes in JSON, YAML and TOML.
func (c codec) escapeQuoted(text string, escape func(*strings.Builder, rune)) string {
	var out strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			out.WriteByte('\\')
			out.WriteByte(`"\nrt`[i])
		case c.needsEscape(r):
			escape(&out, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// halfPair is the warning for an escape that no Unicode string can hold.
const halfPair = `a \u escape is half of a surrogate pair, so it is shown as written`

// unescapeUTF16 reads the \uXXXX, or surrogate pair of them, that text opens with,
// and returns its size, which is 0 if it is malformed. Half a pair is kept as written.
func unescapeUTF16(out *strings.Builder, text string) (size int, whole bool) {
	const width = len(`\u0000`)
	unit := func(text string) (rune, bool) {
		if len(text) < width || text[:2] != `\u` {
			return 0, false
		}
		n, err := strconv.ParseUint(text[2:width], 16, 16)
		return rune(n), err == nil
	}
	first, ok := unit(text)
	if !ok {
		return 0, false
	}
	if !utf16.IsSurrogate(first) {
		out.WriteRune(first)
		return width, true
	}
	second, _ := unit(text[width:])
	if r := utf16.DecodeRune(first, second); r != unicode.ReplacementChar {
		out.WriteRune(r)
		return 2 * width, true
	}
	fmt.Fprintf(out, `\u%04X`, first)
	return width, false
}
