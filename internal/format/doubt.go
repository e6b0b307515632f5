package format

import "strings"

// Doubts returns what Resolve would write although the usual readers of the format would not all read it back.
// Each names the file's key, and holds nothing that lookup returned. An edit with such a value is refused.
// Resolve goes on, so that a value which has been delivered stands in the way of no other change.
func (f File) Doubts(lookup func(key string) (string, bool)) []Problem {
	if f.Format != Env && f.Format != INI {
		return nil
	}
	r, problem := f.findHolders()
	if problem != nil || len(r.holders) == 0 {
		return nil
	}
	values, problem := r.lookUp(lookup)
	if problem != nil {
		return nil
	}
	var doubts []Problem
	w := newWriter(r.doc.src)
	w.lenient = true
	for _, h := range r.holders {
		w.doubted = ""
		if h.fill(w, f.Format, values) == nil && w.doubted != "" && !h.scalar.hidden {
			first := h.references[0]
			cause := say("with %s filled in, %s", w.slice(first.span), fixed(w.doubted))
			doubts = append(doubts, *w.problem(first.start, "%s", cause).about(h.scalar.key))
		}
	}
	return doubts
}

// DoubtsAsText is [File.Doubts] for a file in a dialect of INI that is stored as text, and so gets values unescaped.
func (f File) DoubtsAsText(lookup func(key string) (string, bool)) []Problem {
	r, problem := f.findHolders()
	if problem != nil || len(r.holders) == 0 {
		return nil
	}
	values, problem := r.lookUp(lookup)
	if problem != nil {
		return nil
	}
	var doubts []Problem
	w := iniWriter{newWriter(r.doc.src), f.Format.syntax().(iniSyntax)}
	for _, h := range r.holders {
		n, first := h.scalar, h.references[0]
		var fills []filled
		for _, ref := range h.references {
			fills = append(fills, filled{ref.span, values[ref.key]})
		}
		text := w.withFills(n.text, fills, func(f filled) string { return f.value })
		isPlain := every(fills, func(item filled) bool { return !actsOn(f.Format, n, item.value) })
		if !isPlain || !w.readsBack(n, text, w.after(n), substitute(n.value, findReferences(n.value, false), values)) {
			cause := say("the file is stored as text, so %s goes in unescaped and is not read back: "+
				"give it the format %s (publish --declare FILE --format %[2]s)", w.slice(first.span), f.Format)
			doubts = append(doubts, *w.problem(first.start, "%s", cause).about(n.key))
		}
	}
	return doubts
}

// actsOn reports whether a reader would work something out of a value in n that this package lists as written.
func actsOn(f Format, n *node, value string) bool {
	switch {
	case f == PHPINI && n.style == bare:
		return strings.ContainsAny(value, "|&^~!()=$") && !isErrorMask(n.ini.key, value)
	case f == PHPINI:
		return n.style == doubleQuoted && strings.Contains(value, "${")
	}
	return f == PythonINI && strings.Contains(value, "%")
}

// doubt notes that the format's readers would not all read back the value that is being written.
func (w *writer) doubt(key, cause string) {
	if w.doubted = cause; !w.lenient {
		w.refuse(key, "%s", fixed(cause))
	}
}

// withFills returns the text of sp with each reference in it replaced.
func (w *writer) withFills(sp span, fills []filled, spell func(filled) string) string {
	var text strings.Builder
	for _, f := range fills {
		text.WriteString(w.text[sp.start:f.start])
		text.WriteString(spell(f))
		sp.start = f.end
	}
	return text.String() + w.slice(sp)
}

func withLineEnds(text, eol string) string {
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return strings.NewReplacer("\r\n", eol, "\r", eol, "\n", eol).Replace(text)
}
