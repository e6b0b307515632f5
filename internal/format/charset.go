package format

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// DefaultCharset is the charset of a file that declares none.
const DefaultCharset = "utf-8"

// ParseCharset returns the lower-case IANA name of a supported charset. "" is DefaultCharset.
func ParseCharset(name string) (string, error) {
	c, err := codecNamed(name)
	return c.name, err
}

// codec converts between text and a file's bytes.
type codec struct {
	name     string
	encoding encoding.Encoding // nil for UTF-8
	bom      string
}

func codecNamed(name string) (codec, error) {
	label := strings.ToLower(strings.TrimSpace(name))
	switch label {
	case "", "utf8", DefaultCharset:
		return codec{name: DefaultCharset}, nil
	case "utf-16", "utf16", "utf-16be": // without a BOM, UTF-16 is big-endian
		return codec{name: "utf-16be", encoding: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, nil
	case "utf-16le":
		return codec{name: label, encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, nil
	case "ascii":
		label = "us-ascii"
	case "latin-1", "iso8859-1", "iso8859_1":
		label = "iso-8859-1"
	case "gb2312":
		label = "gbk"
	case "sjis", "shift-jis", "cp932", "windows-31j":
		label = "shift_jis"
	}
	if strings.HasPrefix(label, "cp125") {
		label = "windows-" + label[len("cp"):]
	}
	unknown := problem.Errorf("unknown charset %q: use a name such as utf-8, utf-16le, iso-8859-1, "+
		"windows-1252, gbk, gb18030, big5, shift_jis or euc-kr", name)
	found, err := ianaindex.MIME.Encoding(label)
	if err != nil || found == nil {
		return codec{}, unknown
	}
	canonical, err := ianaindex.MIME.Name(found)
	if err != nil {
		return codec{}, unknown
	}
	switch canonical = strings.ToLower(canonical); {
	case canonical == "iso-2022-jp" || canonical == "hz-gb-2312":
		return codec{}, problem.Errorf("charset %q has shift states, so it cannot be edited in place: "+
			"convert the file, or use --format binary", name)
	case strings.HasPrefix(canonical, "utf-") && canonical != label:
		return codecNamed(canonical)
	}
	return codec{name: canonical, encoding: found}, nil
}

// codec returns the codec that the file's BOM names, or else the declared one.
func (f File) codec() (codec, error) {
	for _, mark := range [...]struct{ bom, name string }{
		{"\xef\xbb\xbf", DefaultCharset}, {"\xff\xfe", "utf-16le"}, {"\xfe\xff", "utf-16be"},
	} {
		if bytes.HasPrefix(f.Content, []byte(mark.bom)) {
			c, err := codecNamed(mark.name)
			c.bom = mark.bom
			return c, err
		}
	}
	return codecNamed(f.Charset)
}

// Text returns the decoded content without its BOM. Line ends stay as they are.
func (f File) Text() (string, error) {
	text, _, problem := f.text()
	if problem != nil {
		return "", problem
	}
	return text, nil
}

func (f File) decode() (*source, *Problem) {
	text, c, problem := f.text()
	if problem != nil {
		return nil, problem
	}
	return newSource(text, c), nil
}

func (f File) text() (string, codec, *Problem) {
	if f.Format == Binary {
		return "", codec{}, refusal("a binary file has no text")
	}
	c, err := f.codec()
	if err != nil {
		return "", c, refusal("%v", err)
	}
	text, bad := c.decode(f.Content[len(c.bom):])
	var cause phrase
	if bad >= 0 {
		cause = say("the bytes here are not %s text", c.name)
	} else if bad = strings.IndexByte(text, 0); bad >= 0 {
		cause = say("a zero byte, as in UTF-16 or binary data, is not %s text", c.name)
	} else {
		return text, c, nil
	}
	return "", c, newSource(text[:bad], c).problem(bad, "%s: %s", cause, f.adviceOnCharset(c))
}

// decode also returns the offset in the text of the first bytes that do not decode, or -1.
func (c codec) decode(raw []byte) (string, int) {
	if c.encoding == nil {
		text := string(raw)
		if !utf8.Valid(raw) {
			for i, r := range text {
				if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
					return text, i
				}
			}
		}
		return text, -1
	}
	text, err := c.encoding.NewDecoder().String(string(raw))
	if err != nil {
		return text, len(text)
	}
	// Decoders put U+FFFD for bad bytes. It is genuine only if it encodes back to what was there.
	bad := strings.Index(text, "\uFFFD")
	if bad >= 0 {
		if again, ok := c.encode(text); ok && again == string(raw) {
			bad = -1
		}
	}
	return text, bad
}

func (c codec) encode(text string) (string, bool) {
	if c.encoding == nil {
		return text, true
	}
	raw, err := c.encoding.NewEncoder().String(text)
	return raw, err == nil
}

// holds reports whether text can be written in the charset and read back.
func (c codec) holds(text string) bool {
	if c.encoding == nil || isASCII(text) {
		return true
	}
	raw, ok := c.encode(text)
	back, bad := c.decode([]byte(raw))
	return ok && bad < 0 && back == text
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// WithText returns the file with new text, in the same charset and with the same BOM.
// A properties file in [ASCII] gets other characters as escapes. The error is a *Problem.
func (f File) WithText(text string) (File, error) {
	return outcome(f.withText(text))
}

func (f File) withText(text string) (File, *Problem) {
	if f.Format == Binary {
		return File{}, refusal("a binary file has no text")
	}
	c, err := f.codec()
	if err != nil {
		return File{}, refusal("%v", err)
	}
	if !utf8.ValidString(text) {
		return File{}, refusal("the new text is not valid Unicode")
	}
	if c.bom != "" {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	if f.Format == Properties && c.name == ASCII {
		text = escapeBeyondASCII(strings.TrimPrefix(text, "\uFEFF"))
	}
	raw, bad := c.encodeLike(text, f.Content[len(c.bom):])
	if bad >= 0 {
		problem := newSource(text, c).problem(bad, "the charset %s lacks this character", c.name)
		r, _ := utf8.DecodeRuneInString(text[bad:])
		return File{}, problem.saying("the charset %s lacks the character %q", c.name, r)
	}
	f.Content = append([]byte(c.bom), raw...)
	return f, nil
}

// encodeLike encodes text, spelling it as old does where the charset has two
// spellings of a character. It also returns the offset of the first character
// that the charset lacks, or -1.
func (c codec) encodeLike(text string, old []byte) (string, int) {
	if c.encoding == nil {
		return text, -1
	}
	oldText, bad := c.decode(old)
	if again, _ := c.encode(oldText); bad >= 0 || again == string(old) {
		if c.holds(text) {
			raw, _ := c.encode(text)
			return raw, -1
		}
		old = nil
	}
	lines, characters := c.spellings(old)
	var out strings.Builder
	offset := 0
	for line := range strings.Lines(text) {
		if known := lines[line]; len(known) > 0 {
			out.WriteString(known[0])
			lines[line] = known[1:]
		} else {
			for i, r := range line {
				if _, known := characters[r]; !known {
					if !c.holds(string(r)) {
						return "", offset + i
					}
					characters[r], _ = c.encode(string(r))
				}
				out.WriteString(characters[r])
			}
		}
		offset += len(line)
	}
	return out.String(), -1
}

// spellings returns the bytes that raw has for each of its lines and characters.
func (c codec) spellings(raw []byte) (map[string][]string, map[rune]string) {
	lines, characters := map[string][]string{}, map[rune]string{}
	decoder := c.encoding.NewDecoder()
	var decoded [4 * utf8.UTFMax]byte
	for line := range bytes.Lines(raw) {
		text, _ := c.decode(line)
		lines[text] = append(lines[text], string(line))
		for size := 1; size <= len(line); size++ {
			// The decoder takes nothing until it has a whole character.
			if written, read, _ := decoder.Transform(decoded[:], line[:size], false); read > 0 {
				if r, width := utf8.DecodeRune(decoded[:written]); width == written {
					characters[r] = string(line[:read])
				}
				line, size = line[read:], 0
			}
		}
	}
	return lines, characters
}
