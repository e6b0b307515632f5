package format

import (
	"slices"
	"strings"
)

// writer gathers the splices that turn a source's text into the changed one.
type writer struct {
	*source
	eol     string // the file's line end
	splices []splice
	size    int // of all new text
	refused *Problem
	// lenient writes a value although it is doubted, and leaves the cause in doubted.
	lenient bool
	doubted string
}

type splice struct {
	span
	text    string
	asLines bool
}

func newWriter(src *source) *writer {
	w := &writer{source: src, eol: "\n"}
	if len(src.lineStarts) > 1 {
		w.eol = src.text[src.lineEnd(0):src.lineStarts[1]]
	}
	return w
}

func (w *writer) replace(sp span, text string) {
	w.size += len(text)
	w.splices = append(w.splices, splice{span: sp, text: text})
}

func (w *writer) remove(sp span) { w.replace(sp, "") }

func (w *writer) insert(offset int, text string) { w.replace(span{offset, offset}, text) }

// insertLines adds whole lines at the start of a line or at the end of the text.
func (w *writer) insertLines(offset int, lines ...string) {
	if len(lines) > 0 {
		w.insert(offset, strings.Join(lines, w.eol))
		w.splices[len(w.splices)-1].asLines = true
	}
}

// refuse notes why the change to a key cannot be written. The first cause is kept.
func (w *writer) refuse(key, format string, args ...any) {
	if w.refused == nil {
		w.refused = refusal(format, args...).about(key)
	}
}

// result applies the splices. Removals may overlap, and insertions at one offset keep their order.
func (w *writer) result() string {
	slices.SortStableFunc(w.splices, func(a, b splice) int { return a.start - b.start })
	out := make([]byte, 0, len(w.text)+w.size)
	done := 0
	for _, s := range w.splices {
		if s.start > done {
			out = append(out, w.text[done:s.start]...)
		}
		done = max(done, s.end)
		switch {
		case !s.asLines:
			out = append(out, s.text...)
		case len(out) > 0 && !isBreak(out[len(out)-1]): // a file with no final line end stays so
			out = append(append(out, w.eol...), s.text...)
		default:
			out = append(append(out, s.text...), w.eol...)
		}
	}
	return string(append(out, w.text[done:]...))
}

// writeEntries writes the removals and replacements of a flat format, whose entries are whole lines.
func (w *writer) writeEntries(root *node, value func(old, new *node) string) {
	for _, n := range root.written() {
		switch {
		case n.removed:
			w.remove(w.lines(n.entry))
		case n.replacement != nil:
			w.replace(n.text, value(n, n.replacement))
		}
	}
}

// separator returns what stands between key and value in the last of the entries that shows it, or fallback.
func (w *writer) separator(entries []*node, fallback string) string {
	for _, n := range slices.Backward(entries) {
		if n.keyEnd <= n.entry.start || n.text.start <= n.keyEnd || n.text.start == n.text.end {
			continue
		}
		between := w.text[n.keyEnd:n.text.start]
		if sign := strings.Trim(between, " "); len(between) <= len(" = ") && (sign == "=" || sign == ":") {
			return between
		}
	}
	return fallback
}

// reuses reports whether a fresh scalar can be written as it was in the file that it comes from.
func (w *writer) reuses(n *node) bool {
	return n.spelling != "" && !strings.ContainsAny(n.spelling, "\r\n") && w.codec.holds(n.spelling)
}
