package format

import (
	"slices"
	"strings"
)

// jsonSyntax follows RFC 8259, and takes a bare reference for a value.
type jsonSyntax struct {
	// commented also takes // and /* */ comments, and a comma after a collection's last item.
	commented bool
}

func (jsonSyntax) bareType(text string) Type {
	switch {
	case text == "true" || text == "false":
		return Bool
	case text == "null":
		return Null
	case isJSONNumber(text):
		return Number
	}
	return String
}

func (s jsonSyntax) parse(src *source) ([]*node, *Problem) {
	src.slashComments = s.commented
	p := jsonParser{source: src}
	if p.peek() == 0 {
		return nil, src.problem(0, "the file is empty, which is not valid JSON: write {}")
	}
	root := &node{}
	root.entry.start = p.offset
	if problem := p.value(root, 0); problem != nil {
		return nil, problem
	}
	if p.peek() != 0 {
		return nil, p.expected("the end of the file")
	}
	return []*node{root}, nil
}

type jsonParser struct {
	*source
	offset int
}

// peek passes white space and comments, and returns the next byte.
func (p *jsonParser) peek() byte {
	if p.offset = p.skip(p.offset, whitespace); p.at(p.offset) == '/' {
		p.offset = p.skipSlashComments(p.offset, whitespace)
	}
	return p.at(p.offset)
}

// endsAfterComma reports whether the comma just passed is a trailing one that the format allows.
func (p *jsonParser) endsAfterComma(closer byte) bool { return p.slashComments && p.peek() == closer }

// AdviceOnJSONC ends the refusal of JSON that would be valid as JSONC.
const AdviceOnJSONC = ": if the file's reader allows that, give it the format jsonc (--format jsonc)"

func (p *jsonParser) expected(format string, args ...any) *Problem {
	cause := say("expected %s", say(format, args...))
	switch c := p.peek(); {
	case c == 0:
		cause = say("%s, but the file ends", cause)
	case p.slashComments && strings.HasPrefix(p.text[p.offset:], "/*"):
		cause = say("the comment is not closed with */")
	case p.slashComments && (c == '/' || c == '#'):
		cause = say("%s; a comment starts with // or /*", cause)
	case c == '#':
		cause = say("%s; JSON has no comments, and those of the format jsonc start with // or /*", cause)
	case c == '/':
		cause = say("%s; JSON has no comments"+AdviceOnJSONC, cause)
	case c == '\'':
		cause = say("%s; JSON strings take double quotes", cause)
	case (c == '}' || c == ']') && !p.slashComments && p.at(p.skipBack(p.offset, whitespace)-1) == ',':
		cause = say("%s; JSON allows no comma after the last item"+AdviceOnJSONC, cause)
	}
	return p.problem(p.offset, "%s", cause)
}

func (p *jsonParser) value(n *node, depth int) *Problem {
	c := p.peek()
	if c == '{' || c == '[' {
		depth++
	}
	problem := p.count(p.offset, depth)
	if problem != nil {
		return problem
	}
	n.text.start = p.offset
	switch c {
	case '{':
		n.typ = EmptyMap
		problem = p.collection(n, '}', depth)
	case '[':
		n.typ = EmptyList
		problem = p.collection(n, ']', depth)
	case '"':
		n.typ, n.style = String, doubleQuoted
		n.value, problem = p.quoted(n.key)
	default:
		problem = p.bare(n)
	}
	n.text.end, n.entry.end = p.offset, p.offset
	return problem
}

func (p *jsonParser) bare(n *node) *Problem {
	end := p.offset + referenceLength(p.text[p.offset:])
	n.typ = String
	if end == p.offset {
		for p.at(end) != 0 && strings.IndexByte(",]}/"+whitespace, p.text[end]) < 0 {
			end++
		}
		if n.typ = (jsonSyntax{}).bareType(p.text[p.offset:end]); n.typ == String {
			return p.expected("a value: a string in double quotes, a number, true, false, null, an object or an array")
		}
	}
	n.value, p.offset = p.text[p.offset:end], end
	return nil
}

func (p *jsonParser) collection(n *node, closer byte, depth int) *Problem {
	n.style = flow
	p.offset++
	for more := p.peek() != closer; more; {
		p.peek()
		child := &node{inFlow: true, entry: span{start: p.offset}}
		if n.isMap() {
			if problem := p.key(child); problem != nil {
				return problem
			}
		}
		if problem := p.value(child, depth); problem != nil {
			return problem
		}
		n.children = append(n.children, child)
		if more = p.peek() == ','; more {
			p.offset++
			more = !p.endsAfterComma(closer)
		} else if p.peek() != closer {
			return p.expected("',' or '%c'", closer)
		}
	}
	p.offset++
	if n.isMap() {
		hideDuplicates(p.source, n)
	}
	return nil
}

func (p *jsonParser) key(n *node) (problem *Problem) {
	if p.peek() != '"' {
		return p.expected("a key in double quotes")
	}
	if n.key, problem = p.quoted(""); problem != nil {
		return problem
	}
	n.keyEnd = p.offset
	if p.peek() != ':' {
		return p.expected("':' after the key")
	}
	p.offset++
	return nil
}

func (p *jsonParser) quoted(key string) (string, *Problem) {
	var out strings.Builder
	start := p.offset + 1
	for i, copied := start, start; ; {
		switch c := p.at(i); {
		case c == '"':
			p.offset = i + 1
			if copied == start {
				return p.text[start:i], nil
			}
			return out.String() + p.text[copied:i], nil
		case c == 0 || isBreak(c):
			return "", p.problem(p.offset, "the string is not closed on its line")
		case c < ' ':
			return "", p.problem(i, "a tab or other control character in a string must be escaped")
		case c != '\\':
			i++
			continue
		}
		out.WriteString(p.text[copied:i])
		size, whole := 2, true
		if known := strings.IndexByte(`"\/bfnrt`, p.at(i+1)); known >= 0 {
			out.WriteByte("\"\\/\b\f\n\r\t"[known])
		} else if size, whole = unescapeUTF16(&out, p.text[i:]); size == 0 {
			return "", p.problem(i, `invalid escape; write a backslash as \\`)
		}
		if !whole {
			p.warn(i, key, halfPair)
		}
		i += size
		copied = i
	}
}

// jsonWriter writes new values in the layout of the file around them.
type jsonWriter struct {
	*writer
	colon, comma string
	unit         string // one level of indentation; empty if the file is on one line
}

func (jsonSyntax) write(w *writer, root *node) {
	j := jsonWriter{writer: w, colon: ": ", comma: ", ", unit: "  "}
	if written := root.written(); len(written) > 0 {
		j.unit = ""
		if first := written[0].entry.start; w.startsLine(first) {
			j.unit = strings.TrimPrefix(w.indent(first), w.indent(root.text.start))
		}
		if j.colon = w.separator(written, j.colon); j.colon == ":" {
			j.comma = ","
		}
	}
	j.update(root, j.unit != "")
}

// update writes the changes at and below n. Spread says whether n is among values that have lines of their own.
func (j jsonWriter) update(n *node, spread bool) {
	if !n.touched {
		return
	}
	written, added := n.written(), n.added()
	getsFirstEntries := len(written) == 0 && len(added) > 0
	if n.replacement == nil && getsFirstEntries && j.hasSlashComments(n.text, nil) {
		j.fillCommented(n, added)
		return
	}
	if n.replacement != nil || getsFirstEntries {
		j.replace(n.text, j.render(n.current(), j.indentIf(spread, n.entry.start), spread))
		return
	}
	items := flowItems(written)
	spread = j.onOwnLines(items)
	for _, child := range written {
		if !child.removed {
			j.update(child, spread)
		}
	}
	if len(written) > 0 {
		j.writeFlow(n.text, items, j.entries(n, added, j.indentIf(spread, items[len(items)-1].start), spread), j.comma)
	}
}

func (j jsonWriter) indentIf(spread bool, offset int) string {
	if !spread {
		return ""
	}
	return j.indent(offset)
}

func (j jsonWriter) entries(parent *node, children []*node, indent string, spread bool) []string {
	entries := make([]string, len(children))
	for i, child := range children {
		if entries[i] = j.render(child.current(), indent, spread); parent.isMap() {
			entries[i] = quoteJSON(j.codec, child.key) + j.colon + entries[i]
		}
	}
	return entries
}

func (j jsonWriter) render(n *node, indent string, spread bool) string {
	if !n.isCollection() {
		return jsonScalar(j.writer, n)
	}
	brackets := leafValue(n)
	entries := j.entries(n, slices.Collect(n.live()), indent+j.unit, spread)
	if !spread || len(entries) == 0 {
		return brackets[:1] + strings.Join(entries, j.comma) + brackets[1:]
	}
	gap := j.eol + indent + j.unit
	return brackets[:1] + gap + strings.Join(entries, ","+gap) + j.eol + indent + brackets[1:]
}

func jsonScalar(w *writer, n *node) string {
	switch {
	case w.reuses(n):
		return n.spelling
	case n.typ != String || n.style == bare && isReference(n.value):
		return n.value
	}
	return quoteJSON(w.codec, n.value)
}

func quoteJSON(c codec, text string) string { return `"` + c.escapeQuoted(text, escapeUTF16) + `"` }

func (jsonSyntax) fill(w *writer, n *node, fills []filled) {
	if n.style == bare {
		n.style = doubleQuoted
		w.replace(n.text, jsonScalar(w, n))
		return
	}
	for _, f := range fills {
		w.replace(f.span, w.codec.escapeQuoted(f.value, escapeUTF16))
	}
}
