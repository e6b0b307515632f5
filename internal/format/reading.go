package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Keys list the values of .env and INI files as written, so two that are listed alike may still be read differently.
// Their type says what the reader does beyond taking the text: "expanded", "unquoted", "escaped", or several of those.

// flatTypeAt is TypeAt for the flat formats.
func (d *Document) flatTypeAt(position int) string {
	switch n := d.places[position].node; {
	case d.format == Env:
		return envTypeOf(n)
	case d.format == Properties, d.format == INI && n.value != "": // its reader may be any dialect's
		return ""
	default:
		return iniTypeOf(n)
	}
}

var (
	// envExpansion matches an escape, or else the start of what a shell expands.
	envExpansion = regexp.MustCompile("\\\\[\\\\$`]|\\$[\\w{(@*#?$!-]|`")
	// envEnclosed matches the expansions inside which nothing needs quotes.
	envEnclosed = regexp.MustCompile("\\$\\{[^}]*\\}|\\$\\([^)]*\\)|`[^`]*`")
	// envNeedsQuotes matches what a shell or dotenv acts on only outside quotes.
	envNeedsQuotes = regexp.MustCompile(`[ \t"'\\#;&|<>()]|(^|:)~`)
	// phpExpansion matches an escape, or else the start of a variable.
	phpExpansion = regexp.MustCompile(`\\[\\$]|\$\{`)
	// phpComputed matches an operator, or a word that is spelled like a constant.
	phpComputed = regexp.MustCompile(`[|&^~!()]|(^|\s)[A-Z_][A-Z0-9_]+(\s|$)`)
	// continuedComment matches a comment among the further lines of a value.
	continuedComment = regexp.MustCompile(`[\r\n][ \t]*[;#][^\r\n]*`)
)

func envTypeOf(n *node) string {
	if n.style == singleQuoted || !strings.ContainsAny(n.spelling, "$`\\~#;&|<>() \t\"'") {
		return string(String)
	}
	text := withoutReferences(n.spelling)
	var e expansions
	for _, token := range envExpansion.FindAllString(text, -1) {
		e.note(token)
	}
	switch {
	case n.style == bare && envNeedsQuotes.MatchString(envEnclosed.ReplaceAllString(text, "x")):
		return e.typeWith("unquoted")
	case n.style == doubleQuoted && withLineEnds(n.spelling, "\n") != `"`+n.value+`"`: // readers share no escape
		return e.typeWith("escaped")
	}
	return e.typeWith("")
}

// iniTypeOf also tells a key alone from an empty value.
func iniTypeOf(n *node) string {
	switch {
	case n.typ == String && n.ini.format == PHPINI:
		return phpTypeOf(n)
	case n.typ == String && n.ini.format == PythonINI && strings.Contains(n.value, "%"):
		return pythonTypeOf(n)
	}
	return string(n.typ)
}

func phpTypeOf(n *node) string {
	pieces, _, _ := phpPieces(&source{text: n.spelling, lineStarts: []int{0}}, 0) // it has been parsed
	mayBeMask := strings.Contains(n.ini.key, "error_reporting") && isReference(n.value)
	var e expansions
	how := ""
	for _, piece := range pieces {
		text := withoutReferences(n.spelling[piece.start:piece.end])
		if piece.style == singleQuoted {
			text = strings.NewReplacer(`\`, "", "$", `\$`).Replace(text)
		}
		for _, token := range phpExpansion.FindAllString(text, -1) {
			e.note(token)
		}
		text = phpVariable.ReplaceAllString(text, "x")
		if piece.style == bare && (mayBeMask || phpKeyword.MatchString(n.value) || phpComputed.MatchString(text)) {
			how = "unquoted"
		}
	}
	return e.typeWith(how)
}

func pythonTypeOf(n *node) string {
	text := continuedComment.ReplaceAllString(n.spelling, "")
	if hasLonePercent(text) {
		return "raw"
	}
	var e expansions
	for _, token := range percent.FindAllString(text, -1) {
		e = append(e, token != "%%")
	}
	return e.typeWith("")
}

// expansions has, for each sign in a value that may start an expansion, whether it does.
type expansions []bool

func (e *expansions) note(token string) {
	if token != `\\` {
		*e = append(*e, token[0] != '\\')
	}
}

// typeWith numbers the open signs where only some are open. It holds nothing of the value.
func (e expansions) typeWith(how string) string {
	var words []string
	if slices.Contains(e, true) {
		word := "expanded"
		if slices.Contains(e, false) {
			word += " at sign"
			for i, isOpen := range e {
				if isOpen {
					word += " " + strconv.Itoa(i+1)
				}
			}
		}
		words = append(words, word)
	}
	if how != "" {
		words = append(words, how)
	}
	if len(words) == 0 {
		return string(String)
	}
	return strings.Join(words, ", ")
}
