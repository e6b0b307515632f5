package format

import (
	"slices"
	"strings"
)

// yamlWriter writes new values in the layout of the document around them.
type yamlWriter struct {
	*writer
	// How far the document indents a map, and a list, below its key.
	mapStep, listStep int
}

func (yamlSyntax) write(w *writer, root *node) {
	y := yamlWriter{writer: w, mapStep: -1, listStep: -1}
	y.learnSteps(root)
	if y.mapStep < 0 {
		y.mapStep = 2
	}
	if y.listStep < 0 {
		y.listStep = y.mapStep
	}
	y.update(root, nil)
	y.keepLastBlockScalar(root)
}

func (y *yamlWriter) learnSteps(n *node) {
	for child := range n.parsed() {
		if child.style != block || y.mapStep >= 0 && y.listStep >= 0 {
			continue
		}
		if step := int(child.indent - n.indent); n.isMap() && child.isMap() && y.mapStep < 0 {
			y.mapStep = step
		} else if n.isMap() && child.isList() && y.listStep < 0 {
			y.listStep = step
		}
		y.learnSteps(child)
	}
}

// keepLastBlockScalar stops a block scalar that ends the file, with no line end, from gaining one through lines added after it.
func (y yamlWriter) keepLastBlockScalar(n *node) {
	for n.style == block && !n.removed && n.replacement == nil {
		written := n.written()
		if len(written) == 0 {
			return
		}
		n = written[len(written)-1]
	}
	appends := slices.ContainsFunc(y.splices, func(s splice) bool { return s.asLines && s.start == len(y.text) })
	if appends && n.style == multiLiteral && !n.touched && n.text.end == len(y.text) && !strings.HasSuffix(n.value, "\n") {
		header := y.blockHeader(n.text.start)
		if old := y.slice(header); !strings.Contains(old, "-") {
			y.replace(header, strings.ReplaceAll(old, "+", "")+"-")
		}
	}
}

// update writes the changes at and below n. A root has no parent.
func (y yamlWriter) update(n, parent *node) {
	if n.replacement != nil {
		y.replaceValue(n, parent)
		return
	}
	written := n.written()
	for _, child := range written {
		if child.touched && !child.removed {
			y.update(child, n)
		}
	}
	switch n.style {
	case flow:
		y.writeFlow(n.text, flowItems(written), y.flowEntries(n, n.added()), ", ")
	case block:
		y.updateBlock(n, parent, written)
	}
}

func (y yamlWriter) updateBlock(n, parent *node, written []*node) {
	added := n.added()
	if len(written) == 0 { // an empty document
		y.insertLines(n.text.start, y.blockLines(n, added, 0)...)
		return
	}
	kept := slices.IndexFunc(written, func(child *node) bool { return !child.removed })
	emptied := kept < 0 && len(added) == 0
	for i, child := range written {
		switch {
		case !child.removed:
		case i == 0 && emptied && !y.startsLine(child.entry.start):
			y.replace(child.entry, leafValue(n))
			emptied = false
		case i == 0 && kept > 0 && !y.startsLine(child.entry.start) && !strings.Contains(y.text[child.entry.end:written[kept].entry.start], "#"):
			y.remove(span{child.entry.start, written[kept].entry.start}) // the next entry moves up behind the dash
		default:
			y.removeBlock(child.entry)
		}
	}
	switch {
	case !emptied:
		y.insertLines(y.nextLine(n.text.end), y.blockLines(n, added, int(n.indent))...)
	case parent != nil:
		y.insert(n.props.end, " "+leafValue(n))
	case n.isList() || n.props.end > n.props.start || y.skipFiller(n.text.end) < len(y.text):
		y.insertLines(y.lineStart(n.text.start), leafValue(n))
	}
}

// removeBlock removes text that runs to the end of a line, and the whole lines unless a dash or key stands before it.
func (y yamlWriter) removeBlock(sp span) {
	if y.startsLine(sp.start) {
		y.remove(y.lines(sp))
	} else {
		y.remove(span{y.skipBack(sp.start, blanks), y.lineEnd(sp.end)})
	}
}

func (y yamlWriter) replaceValue(n, parent *node) {
	value := n.replacement
	y.retag(n, value)
	if !value.isCollection() || value.isEmpty() || n.inFlow || n.style == flow && len(n.children) > 0 {
		y.replaceInline(n, parent, value)
		return
	}
	indent := 0
	switch {
	case n.style == block && n.typ == value.typ:
		indent = int(n.indent)
	case parent != nil:
		indent = int(parent.indent) + y.step(parent, value)
	}
	lines := y.blockLines(value, slices.Collect(value.live()), indent)
	switch {
	case n.style == block && len(n.written()) == 0:
		y.insertLines(n.text.start, lines...)
		return
	case n.style == block || n.style == multiLiteral || y.startsLine(n.text.start):
		y.removeBlock(n.text)
	default:
		y.remove(span{y.skipBack(n.text.start, blanks), n.text.end})
	}
	y.insertLines(y.nextLine(n.text.end), lines...)
}

func (y yamlWriter) step(parent, value *node) int {
	switch {
	case parent.isList():
		return len("- ")
	case value.isList():
		return y.listStep
	}
	return y.mapStep
}

// retag gives n the tag of its new value, and keeps its anchor.
func (y yamlWriter) retag(n, value *node) {
	if n.tag == value.tag {
		return
	}
	if n.tag == "" {
		y.insert(n.props.end, " "+writtenTag(value.tag))
		return
	}
	start := n.props.start + strings.IndexByte(y.slice(n.props), '!')
	if value.tag == "" {
		y.remove(span{y.skipBack(start, blanks), y.tagEnd(start)})
	} else {
		y.replace(span{start, y.tagEnd(start)}, writtenTag(value.tag))
	}
}

func writtenTag(tag string) string {
	if strings.HasPrefix(tag, "!") {
		return tag
	}
	return "!<" + tag + ">"
}

// replaceInline writes a value that fits on the line of its key.
func (y yamlWriter) replaceInline(n, parent, value *node) {
	if n.style == multiLiteral {
		y.replaceBlockScalar(n, value)
		return
	}
	text := y.inline(value, n.inFlow)
	switch {
	case n.style == block && len(n.written()) == 0:
		y.insertLines(n.text.start, text)
	case n.style == block && parent != nil && y.startsLine(n.text.start):
		y.insert(n.props.end, spaced(text))
		y.removeBlock(n.text)
	case n.text.start == n.text.end && n.text.start == n.keyEnd: // as in {a, b}
		y.insert(n.text.start, ": "+text)
	case n.text.start == n.text.end || y.at(n.text.start-1) == ':':
		y.replace(n.text, spaced(text))
	default:
		y.replace(n.text, text)
	}
}

func spaced(text string) string {
	if text == "" {
		return ""
	}
	return " " + text
}

// replaceBlockScalar keeps the comment on the first line, and the block style if it can hold the value.
func (y yamlWriter) replaceBlockScalar(n, value *node) {
	header := y.blockHeader(n.text.start)
	body := span{y.lineEnd(header.end), max(n.text.end, y.lineEnd(header.end))}
	content, endsInBreak := strings.CutSuffix(value.value, "\n")
	opening := strings.TrimLeft(content, "\n")
	if value.typ != String || value.style != multiLiteral || opening == "" || isBlank(opening[0]) ||
		content != strings.TrimRight(content, whitespace) || !y.codec.isLiteral(content, "\n\t") {
		y.replace(header, y.inline(value, false))
		y.remove(body)
		return
	}
	indicators := y.text[header.start : header.start+1]
	if strings.Contains(content, "\n") {
		indicators = "|"
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(content, "\n") {
		if lines.WriteString(y.eol); line != "" {
			lines.WriteString(strings.Repeat(" ", int(n.indent)) + line)
		}
	}
	if !endsInBreak {
		indicators += "-"
	} else if body.end == len(y.text) {
		lines.WriteString(y.eol)
	}
	y.replace(header, indicators)
	y.replace(body, lines.String())
}

// blockLines writes children as entries of the block collection parent.
func (y yamlWriter) blockLines(parent *node, children []*node, indent int) []string {
	var lines []string
	for _, child := range children {
		value, lead := child.current(), strings.Repeat(" ", indent)+"-"
		if parent.isMap() {
			lead = strings.Repeat(" ", indent) + y.key(child.key, false) + ":"
		}
		if value.tag != "" {
			lead += " " + writtenTag(value.tag)
		}
		if !value.isCollection() || value.isEmpty() {
			lines = append(lines, lead+spaced(y.inline(value, false)))
			continue
		}
		below := y.blockLines(value, slices.Collect(value.live()), indent+y.step(parent, value))
		if parent.isList() && value.tag == "" {
			below[0] = lead + below[0][len(lead):]
		} else {
			lines = append(lines, lead)
		}
		lines = append(lines, below...)
	}
	return lines
}

func (y yamlWriter) flowEntries(parent *node, children []*node) []string {
	entries := make([]string, len(children))
	for i, child := range children {
		value := child.current()
		if entries[i] = y.inline(value, true); value.tag != "" {
			entries[i] = writtenTag(value.tag) + " " + entries[i]
		}
		if parent.isMap() {
			entries[i] = y.key(child.key, true) + ": " + entries[i]
		}
	}
	return entries
}

func (y yamlWriter) key(key string, inFlow bool) string {
	if text, known := y.keySpellings[key]; known {
		return text
	}
	// A whole number as a key, such as a port or a status code, is usually written plain.
	if isDigits(key) && evidentType(key) == Number {
		return key
	}
	return y.inline(&node{typ: String, value: key}, inFlow)
}

// inline returns a value's text on one line, without its tag.
func (y yamlWriter) inline(n *node, inFlow bool) string {
	switch {
	case n.isCollection():
		brackets := leafValue(n)
		return brackets[:1] + strings.Join(y.flowEntries(n, slices.Collect(n.live())), ", ") + brackets[1:]
	case y.reuses(n) && (n.style != bare || !inFlow || y.canBePlain(n.value, true)):
		return n.spelling
	case n.typ != String:
		return n.value
	case n.style == bare && y.canBePlain(n.value, inFlow) && yamlType(n.value) == String && yamlDoubt(n.value) == "":
		return n.value
	case n.style == singleQuoted && y.codec.isLiteral(n.value, ""):
		return "'" + strings.ReplaceAll(n.value, "'", "''") + "'"
	}
	return `"` + y.codec.escapeQuoted(n.value, escapeWide) + `"`
}

// canBePlain reports whether text, without quotes, is read as one scalar with that text.
func (y yamlWriter) canBePlain(text string, inFlow bool) bool {
	if isReference(text) {
		return y.codec.isLiteral(text, "")
	}
	switch {
	case text == "" || text == "-" || text == "=" || text == "<<",
		strings.IndexByte(" ?:,[]{}#&*!|>'\"%@`", text[0]) >= 0,
		strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "..."),
		strings.HasSuffix(text, " ") || strings.HasSuffix(text, ":"),
		strings.Contains(text, ": ") || strings.Contains(text, " #"),
		inFlow && strings.ContainsAny(text, ",[]{}?"):
		return false
	}
	return y.codec.isLiteral(text, "")
}

func (yamlSyntax) fill(w *writer, n *node, fills []filled) {
	y := yamlWriter{writer: w}
	if tagged := taggedType(n.tag); tagged != String && isReference(strings.Trim(w.slice(n.text), `"'`)) {
		n.typ = tagged
	}
	fitsInLine := func(f filled) bool {
		return f.value != "" && f.value == strings.Trim(f.value, " ") && w.codec.isLiteral(f.value, "")
	}
	switch {
	case n.style == doubleQuoted && w.line(n.text.start) == w.line(n.text.end):
		for _, f := range fills {
			w.replace(f.span, w.codec.escapeQuoted(f.value, escapeWide))
		}
	case n.style == multiLiteral && every(fills, fitsInLine):
		for _, f := range fills {
			w.replace(f.span, f.value)
		}
	case n.style == multiLiteral:
		y.replaceBlockScalar(n, n)
	default:
		if n.style == bare && fills[0].span == n.text {
			n.style = doubleQuoted
		}
		w.replace(n.text, y.inline(n, n.inFlow))
	}
}

func every(fills []filled, test func(filled) bool) bool {
	return !slices.ContainsFunc(fills, func(f filled) bool { return !test(f) })
}
