package format

import (
	"iter"
	"strings"
)

// The searches of flat formats pass over each line that plainly belongs to another key.
// The parser reads every other entry, and so says where the next one starts.

// textLine is a line without its line end.
type textLine struct {
	text        string
	start, next int // the offsets of this line and of the following one
}

func (s *source) eachLine() iter.Seq[textLine] {
	return func(yield func(textLine) bool) {
		for i, start := range s.lineStarts {
			next := len(s.text)
			if i+1 < len(s.lineStarts) {
				next = s.lineStarts[i+1]
			}
			end := next
			for end > start && isBreak(s.text[end-1]) {
				end--
			}
			if !yield(textLine{s.text[start:end], start, next}) {
				return
			}
		}
	}
}

// override notes an entry of the key in a format in which the last one wins.
func (s *keySearch) override(value string) { s.matches, s.value = 1, value }

func (s *keySearch) inProperties(src *source) bool {
	if mayHavePropertiesSeparator(src.text) {
		return false // it may have several documents
	}
	done := 0
	continued := false // the line continues an entry of another key
	for line := range src.eachLine() {
		if line.start < done {
			continue
		}
		text := src.text[src.skip(line.start, propertiesBlanks) : line.start+len(line.text)]
		if continued || !mayOpenProperty(text, s.key) {
			isComment := !continued && (strings.HasPrefix(text, "#") || strings.HasPrefix(text, "!"))
			continued = !isComment && endsInEscape(text)
			continue
		}
		var logical logicalLine
		done = logical.read(src, line.start)
		if len(logical.pieces) == 0 {
			continue
		}
		n, problem := logical.entry(src)
		if problem != nil {
			return false
		}
		s.parsed += len(logical.text)
		if n.key == s.key {
			s.override(n.value)
		}
	}
	return true
}

// mayOpenProperty reports whether text starts with the key, or agrees with it up to an escape.
func mayOpenProperty(text, key string) bool {
	literal, _, escaped := strings.Cut(text, `\`)
	return strings.HasPrefix(literal, key) || escaped && strings.HasPrefix(key, literal)
}

func (s *keySearch) inEnv(src *source) bool {
	done := 0
	for line := range src.eachLine() {
		if line.start < done {
			continue
		}
		name, value, assigns := strings.Cut(line.text, "=")
		if !assigns || !strings.Contains(name, s.key) && envValueEndsOnLine(value) {
			continue
		}
		start := src.skip(line.start, blanks)
		_, onlyExports := bareExport(src, start)
		if onlyExports || src.at(start) == '#' {
			continue
		}
		n, problem := parseAssignment(src, start)
		if problem != nil {
			return false
		}
		done = n.entry.end
		s.parsed += done - start
		if n.key == s.key {
			s.override(n.value)
		}
	}
	return true
}

// envValueEndsOnLine reports whether the rest of a line after '=' certainly leaves no quote open.
func envValueEndsOnLine(value string) bool {
	value = strings.TrimLeft(value, blanks)
	if value == "" || value[0] != '"' && value[0] != '\'' {
		return true
	}
	last := strings.LastIndexByte(value, value[0])
	return last > 0 && value[last-1] != '\\'
}

func (s *keySearch) inINI(src *source) bool {
	if strings.HasSuffix(s.key, "]") { // the names of a list's items depend on its other lines
		return false
	}
	section, owner := "", ""    // the owner is the first section to have the key; others get brackets
	own, mayHold := s.key, true // the key without the section's name, and whether it starts with that name
	done := 0
	for line := range src.eachLine() {
		start := src.skip(line.start, blanks)
		indent := start - line.start
		text := line.text[indent:]
		if line.start < done || text == "" || strings.IndexByte(iniComments, text[0]) >= 0 {
			continue
		}
		if text[0] == '[' {
			var problem *Problem
			section, problem = plainINI{}.header(src, start)
			if problem != nil {
				return false
			}
			own, mayHold = strings.CutPrefix(s.key, section+".")
			continue
		}
		if !mayHold || (plainINI{}).isDirective(text) { // no value runs on past a header
			continue
		}
		mayContinue := src.skip(line.next, blanks)-line.next > indent
		if !mayContinue && !strings.HasPrefix(text, own) {
			continue
		}
		n, problem := plainINI{}.entry(src, start)
		if problem != nil {
			return false
		}
		done = n.entry.end
		s.parsed += done - start
		if n.key == own && (s.matches == 0 || section == owner) {
			owner, s.value = section, n.value
			s.matches++
		}
	}
	return true
}
