package format

import (
	"regexp"
	"strings"
)

// buildPlaceholder finds what a build or a template engine would fill in, where a key or a value starts without
// quotes: Maven's @x@ and ${x}, Jinja's and Helm's {{ x }} and {% x %}, ERB's <%= x %>, %x% and #{x}#.
var buildPlaceholder = regexp.MustCompile(
	`(?:^|[:=,\[{]|- )[ \t]*(@[\w.-]+@|\$\{[^{}]+\}|\{\{.*\}\}|\{%.*%\}|<%.*%>|%[\w.()-]+%|#\{[\w.-]+\}#)`)

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'`)

// hintAtPlaceholder names the way out if the problem's line has such a placeholder.
func (s *source) hintAtPlaceholder(f Format, p *Problem) *Problem {
	if !f.Structured() || f.Flat() || p.Line < 1 || p.Line > len(s.lineStarts) {
		return p
	}
	start := s.lineStarts[p.Line-1]
	const longest = 4096 // the patterns would take seconds over a whole file on one line
	line := quotedText.ReplaceAllString(s.text[start:min(s.lineEnd(start), start+longest)], `""`)
	for _, match := range buildPlaceholder.FindAllStringSubmatch(line, -1) {
		// In YAML, ${x} is a plain string except between brackets.
		plain := f == YAML && match[1][0] == '$' && !strings.ContainsAny(line[:strings.Index(line, match[1])], "[{")
		if !plain && !isReference(match[1]) {
			p.hint("the line has a placeholder that a build or a template would fill in: " +
				"put it in quotes, publish the built file, or give this one the format text (--format text)")
			break
		}
	}
	return p
}
