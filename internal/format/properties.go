package format

import (
	"sort"
	"strings"
	"unicode"
)

// propertiesSyntax follows java.util.Properties.load, and Spring Boot where a file has several documents.
type propertiesSyntax struct{}

const propertiesBlanks = " \t\f"

func (propertiesSyntax) bareType(string) Type { return String }

// parse gives each root the text below its separator, and an entry that starts at that separator.
func (propertiesSyntax) parse(src *source) ([]*node, *Problem) {
	root := &node{typ: EmptyMap, style: block}
	stretches := []*node{root}
	for offset := 0; offset < len(src.text); {
		var line logicalLine
		start := offset
		if offset = line.read(src, offset); len(line.pieces) == 0 {
			if isPropertiesSeparator(src, start) {
				if problem := src.count(start, 0); problem != nil {
					return nil, problem
				}
				root.text.end = start
				root = &node{typ: EmptyMap, style: block, entry: span{start, start}, text: span{start: offset}}
				stretches = append(stretches, root)
			}
			continue
		}
		n, problem := line.entry(src)
		if problem != nil {
			return nil, problem
		}
		root.children = append(root.children, n)
	}
	root.text.end = len(src.text)
	roots := joinUnconditional(stretches)
	for _, root := range roots {
		hideDuplicates(src, root)
	}
	return roots, nil
}

// logicalLine is one entry, with its continuation lines joined.
type logicalLine struct {
	text   string
	pieces []piece
	whole  span
}

// piece says where a part of a logical line starts, in that line and in the file.
type piece struct{ logical, physical int }

// read takes the logical line at offset, which has no pieces if it is blank or a comment, and returns the next one's offset.
func (l *logicalLine) read(src *source, offset int) int {
	var joined strings.Builder
	l.whole.start = src.skip(offset, propertiesBlanks)
	for {
		start := src.skip(offset, propertiesBlanks)
		end, next := src.lineEnd(start), src.nextLine(start)
		// After a line that holds only a backslash, the JDK is still at the start of an entry.
		if joined.Len() == 0 && (start == end || src.text[start] == '#' || src.text[start] == '!') {
			l.pieces = nil
			return next
		}
		l.pieces = append(l.pieces, piece{joined.Len(), start})
		l.whole.end = end
		if !endsInEscape(src.text[start:end]) {
			if l.text = src.text[start:end]; joined.Len() > 0 {
				l.text = joined.String() + l.text
			}
			return next
		}
		joined.WriteString(src.text[start : end-1])
		// The JDK sees the end of the file at once after LF or CR, but not after CRLF.
		if next == len(src.text) && (joined.Len() > 0 || next-end < len("\r\n")) {
			l.text = joined.String()
			return next
		}
		offset = next
	}
}

func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// physical returns the file offset of an offset in the logical line.
func (l *logicalLine) physical(offset int) int {
	p := l.pieces[sort.Search(len(l.pieces), func(i int) bool { return l.pieces[i].logical > offset })-1]
	return p.physical + offset - p.logical
}

func (l *logicalLine) entry(src *source) (*node, *Problem) {
	if problem := src.count(l.whole.start, 1); problem != nil {
		return nil, problem
	}
	keyEnd := 0
	for keyEnd < len(l.text) && strings.IndexByte("=:"+propertiesBlanks, l.text[keyEnd]) < 0 {
		if l.text[keyEnd] == '\\' {
			keyEnd++
		}
		keyEnd++
	}
	rest := strings.TrimLeft(l.text[keyEnd:], propertiesBlanks)
	if rest != "" && (rest[0] == '=' || rest[0] == ':') {
		rest = strings.TrimLeft(rest[1:], propertiesBlanks)
	}
	valueStart := len(l.text) - len(rest)
	n := &node{typ: String, entry: l.whole, keyEnd: l.physical(keyEnd), text: span{l.physical(valueStart), l.whole.end}}
	var problem *Problem
	if n.key, problem = l.unescape(src, span{0, keyEnd}, l.text[:keyEnd]); problem == nil {
		n.value, problem = l.unescape(src, span{valueStart, len(l.text)}, n.key)
	}
	return n, problem
}

func (l *logicalLine) unescape(src *source, part span, key string) (string, *Problem) {
	text := l.text[part.start:part.end]
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && text[i+1] == 'u' {
			size, whole := unescapeUTF16(&out, text[i:])
			if size == 0 {
				return "", src.problem(l.physical(part.start+i), `\u must be followed by four hex digits; write a backslash as \\`)
			}
			if !whole {
				src.warn(l.physical(part.start+i), key, halfPair)
			}
			i += size - 1
			continue
		}
		if c == '\\' {
			i++
			c = text[i]
			if known := strings.IndexByte("tnrf", c); known >= 0 {
				c = "\t\n\r\f"[known]
			}
		}
		out.WriteByte(c)
	}
	return out.String(), nil
}

func (propertiesSyntax) write(w *writer, root *node) {
	w.writeEntries(root, func(old, new *node) string {
		// A value that spells other scripts in escapes is probably read as ISO-8859-1.
		raw := w.slice(old.text)
		text := propertiesValue(w, new, isASCII(raw) && !isASCII(old.value))
		if old.text.start == old.keyEnd {
			return "=" + text
		}
		return protectValueStart(w, old, text)
	})
	written := root.written()
	separator := w.separator(written, "=")
	var lines []string
	for _, n := range root.added() {
		lines = append(lines, escapeProperties(w.codec, n.key, " =:#!", false)+separator+propertiesValue(w, n.current(), false))
	}
	end := root.text.end
	if end < len(w.text) && len(written) > 0 { // what stands above a separator is about the next document
		end = w.nextLine(written[len(written)-1].entry.end)
	}
	// A backslash that dangles at the end of the file would join a new line to it, so new lines go above that entry.
	if len(written) > 0 && end == len(w.text) {
		if last := written[len(written)-1]; !last.touched && endsInEscape(w.slice(last.entry)) {
			end = w.lineStart(last.entry.start)
		}
	}
	keepSeparatorAbove(w, root, end)
	w.insertLines(end, lines...)
	keepSeparatorBelow(w, root)
}

func (propertiesSyntax) fill(w *writer, n *node, fills []filled) {
	atStart := true
	for i, f := range fills {
		text := escapeProperties(w.codec, f.value, "", false)
		from := n.text.start
		if i > 0 {
			from = fills[i-1].end
		}
		// Blanks are dropped from the start of a value and of a continuation line.
		atStart = atStart && from == f.start || w.startsLine(f.start)
		if atStart {
			if text == "" && f.end < n.text.end && strings.IndexByte("=:"+propertiesBlanks, w.at(f.end)) >= 0 {
				text = `\`
			} else {
				text = protectValueStart(w, n, text)
			}
		}
		atStart = atStart && text == ""
		w.replace(f.span, text)
	}
}

func propertiesValue(w *writer, n *node, asciiOnly bool) string {
	text := n.spelling
	if !w.reuses(n) || endsInEscape(text) {
		text = escapeProperties(w.codec, n.value, "", asciiOnly)
	}
	if strings.HasPrefix(text, " ") {
		return `\` + text
	}
	return text
}

// protectValueStart escapes a first character that would be taken for part of n's separator.
func protectValueStart(w *writer, n *node, text string) string {
	if text != "" && (text[0] == ' ' || (text[0] == '=' || text[0] == ':') && !strings.ContainsAny(w.text[n.keyEnd:n.text.start], "=:")) {
		return `\` + text
	}
	return text
}

// escapeProperties escapes what no key or value can hold, and the characters in special.
func escapeProperties(c codec, text, special string, asciiOnly bool) string {
	var out strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\\\t\n\r\f", r); {
		case i >= 0:
			out.WriteByte('\\')
			out.WriteByte(`\tnrf`[i])
		case strings.ContainsRune(special, r):
			out.WriteByte('\\')
			out.WriteRune(r)
		case c.needsEscape(r) || asciiOnly && r > unicode.MaxASCII:
			escapeUTF16(&out, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
