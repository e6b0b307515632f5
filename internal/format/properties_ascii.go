package format

import (
	"strings"
	"unicode"
)

// ASCII is the charset of a properties file that spells all other characters as \uXXXX. Only such a file reads
// the same as ISO-8859-1, which is Java's default, and as UTF-8.
const ASCII = "us-ascii"

// escapesToASCII reports whether the file is one of properties that is declared to be in [ASCII].
func (f File) escapesToASCII() bool {
	if f.Format != Properties {
		return false
	}
	charset, err := ParseCharset(f.Charset)
	return err == nil && charset == ASCII
}

// Escaped takes content in UTF-8, or with a BOM, into a properties file that is declared to be in [ASCII].
// Any other file, and content that does not decode, is returned as it is.
func (f File) Escaped() File {
	if !f.escapesToASCII() {
		return f
	}
	given := File{Format: f.Format, Content: f.Content}
	if escaped, problem := given.inASCII(); problem == nil {
		return escaped
	}
	return f
}

// inASCII is a properties file with the same keys and values, in [ASCII] and with no BOM.
func (f File) inASCII() (File, *Problem) {
	text, _, problem := f.text()
	if problem != nil {
		return File{}, problem
	}
	return File{Format: f.Format, Charset: ASCII, Content: []byte(escapeBeyondASCII(text))}, nil
}

// escapeBeyondASCII keeps the meaning of the text of a properties file.
func escapeBeyondASCII(text string) string {
	if isASCII(text) {
		return text
	}
	var out strings.Builder
	afterBackslash := false
	for _, r := range text {
		switch {
		case r <= unicode.MaxASCII:
			out.WriteRune(r)
		case afterBackslash: // which stands for nothing, and so can start the escape
			var escape strings.Builder
			escapeUTF16(&escape, r)
			out.WriteString(escape.String()[len(`\`):])
		default:
			escapeUTF16(&out, r)
		}
		afterBackslash = r == '\\' && !afterBackslash
	}
	return out.String()
}
