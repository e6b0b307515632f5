package format

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// jsoncNames are the files, in lower case, whose readers take comments although their names do not say so.
var jsoncNames = []string{
	"appsettings*.json", "launchsettings.json", "ocelot*.json",
	"tsconfig*.json", "jsconfig*.json", "deno.json", "turbo.json", "typedoc.json", "tslint.json", "api-extractor.json",
	"devcontainer.json", ".devcontainer.json", "devcontainer-feature.json", "*.code-workspace", "*.code-snippets",
	".eslintrc.json", ".babelrc", ".babelrc.json", "babel.config.json", ".jshintrc", ".swcrc",
	"*.jsonc",
}

func isJSONCName(fileName string) bool {
	lower := strings.ToLower(wire.BaseName(fileName))
	inVSCode := path.Base(path.Dir(lower)) == ".vscode" && path.Ext(lower) == ".json"
	return inVSCode || matchesAny(jsoncNames, path.Base(lower))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well-formed
		return matches
	})
}

// FormatAs is the format that f has under a name, where nobody has asked for one. That is its own, except that
// a JSON file becomes JSONC if its name allows comments and its content needs them.
func (f File) FormatAs(fileName string) Format {
	if f.Format != JSON || !isJSONCName(fileName) {
		return f.Format
	}
	if _, problem := f.parse(); problem != nil && strings.Contains(problem.Safe, AdviceOnJSONC) {
		return JSONC
	}
	return JSON
}

// PlainestFormat is the format by which the most clients can read f: JSON for a JSONC file that has no
// comments and no trailing commas, and INI for a file in a dialect whose keys read the same that way.
// A client takes a format that it does not know for one without keys.
func (f File) PlainestFormat() Format {
	if f.Format != INI && f.Format.Family() == INI && f.readsAsPlainINI() {
		return INI
	}
	if f.Format != JSONC {
		return f.Format
	}
	if text, _, problem := f.text(); problem == nil && json.Valid([]byte(text)) {
		return JSON
	}
	return JSONC
}

// slashCommentEnd returns the end of the comment that starts at offset. Where none does, or one is never closed,
// it returns offset. A // comment ends before its line does.
func (s *source) slashCommentEnd(offset int) int {
	if !s.slashComments || s.at(offset) != '/' {
		return offset
	}
	switch s.at(offset + 1) {
	case '/':
		return s.lineEnd(offset)
	case '*':
		if length := strings.Index(s.text[offset+len("/*"):], "*/"); length >= 0 {
			return offset + len("/*") + length + len("*/")
		}
	}
	return offset
}

// skipSlashComments passes the bytes in set and, if the text can have them, comments.
func (s *source) skipSlashComments(offset int, set string) int {
	for {
		offset = s.skip(offset, set)
		end := s.slashCommentEnd(offset)
		if end == offset {
			return offset
		}
		offset = end
	}
}

// hasSlashComments reports whether a collection in brackets has a comment outside its items.
func (s *source) hasSlashComments(brackets span, items []flowItem) bool {
	if !s.slashComments {
		return false
	}
	from := brackets.start
	for _, item := range items {
		if strings.Contains(s.text[from:item.start], "/") {
			return true
		}
		from = item.end
	}
	return strings.Contains(s.text[from:brackets.end], "/")
}

// fillCommented gives its first entries to a collection that holds only comments, after those.
func (j jsonWriter) fillCommented(n *node, added []*node) {
	closer := n.text.end - 1
	if !j.startsLine(closer) {
		j.insert(j.skipBack(closer, blanks), " "+strings.Join(j.entries(n, added, "", false), j.comma))
		return
	}
	indent := j.indent(closer) + j.unit
	entries := j.entries(n, added, indent, j.unit != "")
	j.insertLines(j.lineStart(closer), indent+strings.Join(entries, ","+j.eol+indent))
}
