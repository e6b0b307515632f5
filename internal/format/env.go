package format

import (
	"strings"
	"unicode"
)

// envSyntax is the part of the .env dialects on which shells, Compose and the dotenv libraries mostly agree. Nothing is expanded.
type envSyntax struct{}

func (envSyntax) bareType(string) Type { return String }

func (envSyntax) parse(src *source) ([]*node, *Problem) {
	root := &node{typ: EmptyMap, style: block}
	for offset := src.skipFiller(0); offset < len(src.text); {
		if end, ok := bareExport(src, offset); ok {
			offset = src.skipFiller(end)
			continue
		}
		n, problem := parseAssignment(src, offset)
		if problem != nil {
			return nil, problem
		}
		root.children = append(root.children, n)
		offset = src.skipFiller(n.entry.end)
	}
	hideDuplicates(src, root)
	return []*node{root}, nil
}

func isEnvNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.-[]:/@", r)
}

func envNameLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, isEnvNameRune))
}

// afterExport passes the word export, unless it is the name.
func afterExport(src *source, offset int) int {
	const word = "export"
	if strings.HasPrefix(src.text[offset:], word) && isBlank(src.at(offset+len(word))) {
		if name := src.skip(offset+len(word), blanks); src.at(name) != '=' {
			return name
		}
	}
	return offset
}

// bareExport returns the end of a shell's "export NAME", which sets no value.
func bareExport(src *source, offset int) (end int, ok bool) {
	name := afterExport(src, offset)
	end = name + envNameLength(src.text[name:])
	return end, name > offset && end > name && src.endsLine(end)
}

func parseAssignment(src *source, start int) (*node, *Problem) {
	if problem := src.count(start, 1); problem != nil {
		return nil, problem
	}
	name := afterExport(src, start)
	n := &node{typ: String, keyEnd: name + envNameLength(src.text[name:])}
	n.key = src.text[name:n.keyEnd]
	equals := src.skip(n.keyEnd, blanks)
	if n.key == "" || src.at(equals) != '=' {
		return nil, src.problem(equals, "expected NAME=value")
	}
	n.text.start = src.skip(equals+1, blanks)
	if quote := src.at(n.text.start); quote == '"' || quote == '\'' {
		if problem := parseEnvQuoted(src, n, quote); problem != nil {
			return nil, problem
		}
	} else {
		n.text = bareValue(src, equals+1, "#")
		n.value = src.slice(n.text)
	}
	n.entry = span{start, n.text.end}
	return n, nil
}

// bareValue returns the text from offset up to the line's end, or to one of the comment markers after a blank, without outer blanks.
func bareValue(src *source, offset int, markers string) span {
	start, end := src.skip(offset, blanks), src.lineEnd(offset)
	for i := start; i < end; i++ {
		if strings.IndexByte(markers, src.text[i]) >= 0 && isBlank(src.at(i-1)) {
			end = i
		}
	}
	if end <= start {
		return span{offset, offset}
	}
	return span{start, src.skipBack(end, blanks)}
}

// The escapes between double quotes, and what they stand for. Any other backslash is itself.
const envEscapes, envEscaped = "nrt\"\\$`", "\n\r\t\"\\$`"

func parseEnvQuoted(src *source, n *node, quote byte) *Problem {
	if n.style = singleQuoted; quote == '"' {
		n.style = doubleQuoted
	}
	var value strings.Builder
	i := n.text.start + 1
	for ; src.at(i) != quote; i++ {
		switch c, known := src.at(i), strings.IndexByte(envEscapes, src.at(i+1)); {
		case c == 0:
			return src.problem(n.text.start, "the quote is never closed")
		case c == '\\' && quote == '"' && known >= 0:
			value.WriteByte(envEscaped[known])
			i++
		case c != '\r':
			value.WriteByte(c)
		case src.at(i+1) != '\n':
			value.WriteByte('\n')
		}
	}
	if n.value, n.text.end = value.String(), i+1; !src.endsLine(n.text.end) {
		return src.problem(src.skip(n.text.end, blanks), "only a comment may follow the closing quote")
	}
	return nil
}

func (envSyntax) write(w *writer, root *node) {
	w.writeEntries(root, func(old, new *node) string { return envValue(w, old, new) })
	export := ""
	if written := root.written(); len(written) > 0 {
		if last := written[len(written)-1].entry.start; afterExport(w.source, last) > last {
			export = "export "
		}
	}
	var lines []string
	for _, n := range root.added() {
		if n.key == "" || envNameLength(n.key) < len(n.key) {
			w.refuse(n.key, "a name in a .env file has only letters, digits and _ . - [ ] : / @")
		}
		lines = append(lines, export+n.key+"="+envValue(w, &node{}, n.current()))
	}
	w.insertLines(len(w.text), lines...)
}

// envValue keeps old's quoting if it can. A character that a shell would act on,
// such as $, is left open to that only if old has it so.
func envValue(w *writer, old, new *node) string {
	if w.reuses(new) {
		return new.spelling
	}
	open := ""
	if old.style != singleQuoted {
		open = strings.NewReplacer(`\$`, "", "\\`", "").Replace(withoutReferences(w.slice(old.text)))
	}
	text := withoutReferences(new.value)
	expands := strings.Contains(text, "$") && strings.Contains(open, "$")
	switch {
	case old.style == bare && isEnvBare(text, open):
		return new.value
	case !expands && isEnvSingle(new.value) && (old.style == singleQuoted || strings.ContainsAny(text, "$`") || old.style == bare && strings.ContainsAny(text, `"\`)):
		return "'" + new.value + "'"
	}
	return `"` + escapeEnvAround(new.value, expands) + `"`
}

// withoutReferences puts a letter in the place of each reference.
func withoutReferences(text string) string {
	references := findReferences(text, false)
	letters := make(map[string]string, len(references))
	for _, ref := range references {
		letters[ref.key] = "x"
	}
	return substitute(text, references, letters)
}

// isEnvBare reports whether text needs no quotes, taking the characters in open as harmless.
func isEnvBare(text, open string) bool {
	if text != strings.Trim(text, blanks) || strings.IndexAny(text, `"'#`) == 0 || strings.Contains(text, " #") {
		return false
	}
	return !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@,+%=", r) && !strings.ContainsRune(open, r)
	})
}

func isEnvSingle(text string) bool {
	return !strings.ContainsAny(text, "'\r\n") && !strings.HasSuffix(text, `\`) && !strings.Contains(text, `\\`)
}

func escapeEnv(text string, expands bool) string {
	var out strings.Builder
	for i := range len(text) {
		if known := strings.IndexByte(envEscaped, text[i]); known >= 0 && text[i] != '\t' && (text[i] != '$' || !expands) {
			out.WriteString(`\` + envEscapes[known:known+1])
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// escapeEnvAround escapes all but the references in text.
func escapeEnvAround(text string, expands bool) string {
	var out strings.Builder
	done := 0
	for _, ref := range findReferences(text, false) {
		out.WriteString(escapeEnv(text[done:ref.start], expands) + text[ref.start:ref.end])
		done = ref.end
	}
	return out.String() + escapeEnv(text[done:], expands)
}

func (envSyntax) fill(w *writer, n *node, fills []filled) {
	own := withoutReferences(w.slice(n.text))
	expands := n.style == bare && strings.Contains(own, "$")
	inPlace := every(fills, func(f filled) bool {
		switch n.style {
		case bare:
			return isEnvBare(f.value, "") && (f.value != "" || !strings.ContainsAny(own, " \t\"'#"))
		case singleQuoted:
			return isEnvSingle(f.value)
		}
		return w.at(f.start-1) != '\\'
	})
	switch {
	case inPlace:
		for _, f := range fills {
			if n.style == doubleQuoted {
				f.value = escapeEnv(f.value, false)
			}
			w.replace(f.span, f.value)
		}
	case expands: // the file's own $NAME must stay open, and a $ in an item must not
		text, done := []string{`"`}, n.text.start
		for _, f := range fills {
			text, done = append(text, escapeEnv(w.text[done:f.start], true), escapeEnv(f.value, false)), f.end
		}
		w.replace(n.text, strings.Join(append(text, escapeEnv(w.text[done:n.text.end], true), `"`), ""))
	case isEnvSingle(n.value):
		w.replace(n.text, "'"+n.value+"'")
	default:
		w.replace(n.text, `"`+escapeEnv(n.value, false)+`"`)
	}
}
