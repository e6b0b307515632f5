package format

import (
	"strings"
)

// noBreakSpace comes with text copied from web pages. It looks like a space, and no format takes it for one.
const noBreakSpace = "\u00a0"

// hintAtNoBreakSpace names one on the problem's line or the line above, since parsers may notice a line late.
func (s *source) hintAtNoBreakSpace(p *Problem) *Problem {
	for line := min(p.Line, len(s.lineStarts)); line >= max(p.Line-1, 1); line-- {
		if start := s.lineStarts[line-1]; strings.Contains(s.text[start:s.lineEnd(start)], noBreakSpace) {
			p.hint("line %d has a no-break space (U+00A0), which does not count as a space", line)
			break
		}
	}
	return p
}

func (d *Document) warnOfNoBreakSpaces() {
	if !strings.Contains(d.src.text, noBreakSpace) {
		return
	}
	for i, key := range d.Keys {
		n := d.places[i].node
		if strings.Contains(key.Name, noBreakSpace) || n.style == bare && strings.Trim(key.Value, noBreakSpace) != key.Value {
			d.src.warn(n.entry.start, key.Name, "a no-break space (U+00A0) is part of the key or of its value")
		}
	}
}
