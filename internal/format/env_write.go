package format

import (
	"regexp"
	"strings"
	"unicode"
)

// A shell and npm's dotenv have no escape in common. So a value is written bare or in quotes that need none,
// with line breaks as they are.
const (
	doubtOfEnvValue = "a shell and dotenv would not both read this value back, as they share no escapes: " +
		"neither kind of quotes can hold ' together with one of \" $ ` \\, a carriage return, or a \\ at the end. " +
		"Choose another value, or write it in the text as your reader needs it"
	doubtOfEnvVariables = "a shell and dotenv would not both read this value back beside the $NAME that the key has: " +
		"give it a key of its own, or write it in the text as your reader needs it"
)

// envVariable matches each $, with the name after it.
var envVariable = regexp.MustCompile(`\$\{?\w*`)

func (envSyntax) write(w *writer, root *node) {
	export := false
	for _, n := range root.written() {
		export = n.exported
	}
	var lines []string
	for _, n := range root.added() {
		if n.key == "" || envNameLength(n.key) < len(n.key) {
			w.refuse(n.key, "a name in a .env file has only letters, digits and _ . - [ ] : / @")
		}
		line := n.key + "=" + envValue(w, blankFor(n), n.current())
		if export || n.current().exported {
			line = "export " + line
		}
		lines = append(lines, line)
	}
	w.writeEntries(root, func(old, new *node) string {
		if new.exported && !old.exported {
			w.insert(old.entry.start, "export ")
		}
		return envValue(w, old, new)
	})
	w.insertLines(len(w.text), lines...)
}

// envValue keeps old's quoting if it can. A $NAME, or another character that a shell would act on, is left open
// to that only if old has it so. A value from another file stays as its author wrote it.
func envValue(w *writer, old, new *node) string {
	if new.spelling != "" && w.codec.holds(new.spelling) {
		return withLineEnds(new.spelling, w.eol)
	}
	open := openEnvText(old)
	known, text := tokens(envVariable, open), withoutReferences(new.value)
	expands, literal := false, false
	for variable := range tokens(envVariable, text) {
		expands, literal = expands || known[variable], literal || !known[variable]
	}
	switch {
	case old.style == bare && !literal && isEnvBare(text, open):
		return new.value
	case !expands:
		return quoteEnv(w, old, new.value)
	case literal || !fitsEnvDouble(strings.ReplaceAll(text, "$", "x")):
		w.doubt(old.key, doubtOfEnvVariables)
	}
	return `"` + withLineEnds(new.value, w.eol) + `"`
}

// openEnvText returns the part of n's text that a shell would act on.
func openEnvText(n *node) string {
	if n.style == singleQuoted {
		return ""
	}
	return strings.NewReplacer(`\\`, "", `\$`, "", "\\`", "").Replace(withoutReferences(n.spelling))
}

// quoteEnv writes a value of which nothing is expanded.
func quoteEnv(w *writer, old *node, value string) string {
	text := withoutReferences(value)
	prefersSingle := old.style == singleQuoted || old.style == bare && strings.Contains(text, `\`)
	switch {
	case fitsEnvSingle(text) && (prefersSingle || !fitsEnvDouble(text)):
		return "'" + withLineEnds(value, w.eol) + "'"
	case fitsEnvDouble(text):
		return `"` + withLineEnds(value, w.eol) + `"`
	}
	w.doubt(old.key, doubtOfEnvValue)
	return `"` + escapeEnv(value, false) + `"`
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

// isEnvBare reports whether text needs no quotes, taking the characters in open as harmless,
// but for those on which readers differ.
func isEnvBare(text, open string) bool {
	if text != strings.TrimSpace(text) || strings.ContainsAny(text, "\"'`#\\") {
		return false
	}
	return !strings.ContainsFunc(text, func(r rune) bool {
		harmless := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:@,+%=", r)
		return unicode.IsControl(r) || !harmless && !strings.ContainsRune(open, r)
	})
}

// fitsEnvSingle minds that dotenv may read on past a \'.
func fitsEnvSingle(text string) bool {
	return !strings.ContainsAny(text, "'\r") && !strings.HasSuffix(text, `\`)
}

// envEscape matches a backslash that some reader takes for an escape between double quotes.
var envEscape = regexp.MustCompile(`\\([nrt\\\n]|$)`)

func fitsEnvDouble(text string) bool {
	return !strings.ContainsAny(text, "\"$`\r") && !envEscape.MatchString(text)
}

// escapeEnv writes text between double quotes as this package reads it.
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

func (envSyntax) fill(w *writer, n *node, fills []filled) {
	own := withoutReferences(w.slice(n.text))
	inPlace := every(fills, func(f filled) bool {
		switch n.style {
		case bare:
			return isEnvBare(f.value, "") && (f.value != "" || !strings.ContainsAny(own, " \t\"'#"))
		case singleQuoted:
			return fitsEnvSingle(f.value) && (f.value != "" || w.at(f.start-1) != '\\')
		}
		return fitsEnvDouble(f.value) && w.at(f.start-1) != '\\'
	})
	expands := strings.ContainsAny(openEnvText(n), "$`")
	if expands && !every(fills, func(f filled) bool { return fitsEnvDouble(f.value) && !extendsVariable(w, f) }) {
		w.doubt(n.key, doubtOfEnvVariables)
	}
	switch {
	case inPlace:
		w.replace(n.text, w.withFills(n.text, fills, func(f filled) string { return withLineEnds(f.value, w.eol) }))
	case expands:
		w.replace(n.text, quoteEnvAround(w, n, fills))
	default:
		w.replace(n.text, quoteEnv(w, n, n.value))
	}
}

// quoteEnvAround fills a value in double quotes, where the file's own $NAME stays open and a $ in an item does not.
func quoteEnvAround(w *writer, n *node, fills []filled) string {
	own := func(sp span) string {
		text := w.slice(sp)
		if n.style != bare || fitsEnvDouble(strings.ReplaceAll(text, "$", "x")) {
			return text
		}
		w.doubt(n.key, doubtOfEnvVariables)
		return escapeEnv(text, true)
	}
	var text strings.Builder
	rest := n.text
	for _, f := range fills {
		text.WriteString(own(span{rest.start, f.start}))
		if rest.start = f.end; fitsEnvDouble(f.value) {
			text.WriteString(withLineEnds(f.value, w.eol))
		} else {
			text.WriteString(escapeEnv(f.value, false))
		}
	}
	if text.WriteString(own(rest)); n.style == bare {
		return `"` + text.String() + `"`
	}
	return text.String()
}

// extendsVariable reports whether an item's value would become part of the $NAME before it.
func extendsVariable(w *writer, f filled) bool {
	const word = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	name := w.skipBack(f.start, word)
	return w.at(name-1) == '$' && (name == f.start || strings.IndexAny(f.value, word) == 0)
}
