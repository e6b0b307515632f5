package format

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// span is a half-open range of byte offsets in decoded text.
type span struct{ start, end int }

// source is decoded text, with what a parser gathers on its way through it.
type source struct {
	text       string
	codec      codec
	lineStarts []int
	warnings   []Problem
	warned     map[*node]int // the warnings that will get their node's flat name
	values     int
	// keySpellings says how to write certain new YAML keys.
	keySpellings map[string]string
	ini          *iniLayout
	// slashComments says that the text is JSON with // and /* */ comments.
	slashComments bool
}

func newSource(text string, c codec) *source {
	s := &source{text: text, codec: c, lineStarts: make([]int, 1, strings.Count(text, "\n")+1), warned: map[*node]int{}}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && s.at(i+1) != '\n' {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

// at returns the byte at offset, or 0 outside the text, which itself holds no 0.
func (s *source) at(offset int) byte {
	if offset < 0 || offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

func (s *source) slice(sp span) string { return s.text[sp.start:sp.end] }

func (s *source) line(offset int) int { return sort.SearchInts(s.lineStarts, offset+1) }

func (s *source) lineStart(offset int) int { return s.lineStarts[s.line(offset)-1] }

// nextLine returns the start of the line after the one that holds offset, or the end of the text.
func (s *source) nextLine(offset int) int {
	if line := s.line(offset); line < len(s.lineStarts) {
		return s.lineStarts[line]
	}
	return len(s.text)
}

// lineEnd returns the offset of the line's terminator, or the end of the text.
func (s *source) lineEnd(offset int) int {
	end := s.nextLine(offset)
	for end > offset && isBreak(s.text[end-1]) {
		end--
	}
	return end
}

// lines widens sp to whole lines.
func (s *source) lines(sp span) span { return span{s.lineStart(sp.start), s.nextLine(sp.end)} }

// skip returns the first offset from the given one whose byte is not in set.
func (s *source) skip(offset int, set string) int {
	for offset < len(s.text) && strings.IndexByte(set, s.text[offset]) >= 0 {
		offset++
	}
	return offset
}

// skipBack returns the start of the run of bytes in set that ends at offset.
func (s *source) skipBack(offset int, set string) int {
	for offset > 0 && strings.IndexByte(set, s.text[offset-1]) >= 0 {
		offset--
	}
	return offset
}

// skipFiller passes white space, line ends and comments.
func (s *source) skipFiller(offset int) int {
	for {
		if offset = s.skipSlashComments(offset, whitespace); s.at(offset) != '#' {
			return offset
		}
		offset = s.nextLine(offset)
	}
}

// nextEntry passes what stands between two entries.
func (s *source) nextEntry(offset int) int {
	if offset = s.skipFiller(offset); s.at(offset) == ',' {
		return s.skipFiller(offset + 1)
	}
	return offset
}

// startsLine reports whether only blanks stand before offset on its line.
func (s *source) startsLine(offset int) bool {
	start := s.skipBack(offset, blanks)
	return start == 0 || isBreak(s.text[start-1])
}

// endsLine reports whether only blanks and comments follow offset on its line.
func (s *source) endsLine(offset int) bool {
	c := s.at(s.skipSlashComments(offset, blanks))
	return c == 0 || c == '#' || isBreak(c)
}

// indent returns the blanks that open the line which holds offset.
func (s *source) indent(offset int) string {
	start := s.lineStart(offset)
	return s.text[start:s.skip(start, blanks)]
}

// aboveComments returns the start of the comment lines that stand directly above the line of offset.
func (s *source) aboveComments(offset int, markers string) int {
	start := s.lineStart(offset)
	for start > 0 {
		above := s.lineStart(start - 1)
		if strings.IndexByte(markers, s.at(s.skip(above, blanks))) < 0 {
			break
		}
		start = above
	}
	return start
}

// problem places a cause that holds no text of the file.
func (s *source) problem(offset int, format string, args ...any) *Problem {
	offset = min(offset, len(s.text))
	p := refusal(format, args...)
	p.Line = s.line(offset)
	p.Column = utf8.RuneCountInString(s.text[s.lineStart(offset):offset]) + 1
	return p
}

func (s *source) warn(offset int, key, format string, args ...any) {
	if len(s.warnings) < maxWarnings {
		s.warnings = append(s.warnings, *s.problem(offset, format, args...).about(key))
	}
}

// warnOf is warn for a node whose flat name is not yet known.
func (s *source) warnOf(n *node, offset int, subject, format string, args ...any) {
	if len(s.warnings) < maxWarnings {
		s.warned[n] = len(s.warnings)
		s.warn(offset, subject, format, args...)
	}
}

// count notes one more value, at the given depth, against the limits.
func (s *source) count(offset, depth int) *Problem {
	if depth > maxDepth {
		return s.problem(offset, tooDeep)
	}
	if s.values++; s.values > maxValues {
		return s.problem(offset, tooManyValues)
	}
	return nil
}

const (
	blanks     = " \t"
	whitespace = " \t\r\n"
)

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
