package format

import (
	"slices"
	"strings"
)

type tomlWriter struct {
	*writer
	equals string
}

func (tomlSyntax) write(w *writer, root *node) {
	dropEmptied(root)
	t := tomlWriter{writer: w, equals: " = "}
	// The file's first statement shows how it spaces the sign.
	for n := root; len(n.written()) > 0 && !isStatement(n); {
		if n = n.written()[0]; isStatement(n) {
			t.equals = w.separator([]*node{n}, t.equals)
		}
	}
	if root.replacement != nil {
		w.refuse("", "a TOML file is always a table")
		return
	}
	t.table(root, "", "")
}

// isStatement reports whether n is written as key = value, and is not a table laid out in lines.
func isStatement(n *node) bool { return n.style != block && n.style != dotted && n.style != implied }

// dropEmptied removes the tables and arrays that exist only through what is in them, once that is gone.
func dropEmptied(n *node) {
	for _, child := range n.written() {
		if !child.touched || child.removed || child.replacement != nil {
			continue
		}
		dropEmptied(child)
		hasHeader := child.style == block && child.isMap()
		child.removed = !isStatement(child) && !hasHeader && child.isEmpty()
	}
}

// extent returns the end of the last line of text that belongs to n.
func extent(n *node) int {
	end := n.text.end
	if !isStatement(n) {
		for child := range n.parsed() {
			end = max(end, extent(child))
		}
	}
	return end
}

// table writes the changes of a table that is not inline. Its whole path is for
// headers, and prefix is for statements in the section that holds its own.
func (t tomlWriter) table(n *node, path, prefix string) {
	isRoot := path == ""
	pending := n.added()
	indent := ""
	for _, child := range n.written() {
		if isStatement(child) || child.style == dotted {
			indent = t.indent(child.entry.start)
		}
		switch {
		case !child.touched:
		case child.removed:
			t.removeAll(child)
		case isStatement(child):
			t.value(child)
		case child.replacement != nil:
			t.removeAll(child)
			pending = append(pending, child)
		case child.isList():
			t.tableArray(child, t.join(path, child.key))
		case child.style == dotted:
			t.table(child, t.join(path, child.key), t.join(prefix, child.key))
		default:
			t.table(child, t.join(path, child.key), "")
		}
	}
	var statements, sections []string
	for _, child := range pending {
		switch value := child.current(); {
		case n.style != dotted && isTableArray(value):
			for item := range value.live() {
				sections = append(sections, t.section("[["+t.join(path, child.key)+"]]", item.current())...)
			}
		case isRoot && value.isMap() && !value.isEmpty():
			sections = append(sections, t.section("["+t.join(path, child.key)+"]", value)...)
		default:
			statements = t.appendStatements(statements, indent, t.join(prefix, child.key), value)
		}
	}
	t.place(n, path, statements, sections)
}

// place inserts a table's new statements after its own, and its new sections after all that is in it.
func (t tomlWriter) place(n *node, path string, statements, sections []string) {
	switch {
	case len(statements) == 0:
	case n.style == implied:
		sections = slices.Concat([]string{"", "[" + path + "]"}, statements, sections)
	case n.text.end > 0:
		t.insertLines(t.nextLine(n.text.end), statements...)
	case t.skipFiller(0) < len(t.text): // the root has no statements yet, and a header follows
		t.insertLines(t.aboveComments(t.skipFiller(0), "#"), append(statements, "")...)
	default:
		t.insertLines(len(t.text), statements...)
	}
	switch {
	case len(sections) == 0:
	case path != "":
		t.insertLines(t.nextLine(extent(n)), sections...)
	case t.text == "" && len(statements) == 0:
		t.insertLines(0, sections[1:]...)
	default:
		t.insertLines(len(t.text), sections...)
	}
}

func isTableArray(n *node) bool {
	for item := range n.live() {
		if !item.current().isMap() {
			return false
		}
	}
	return n.isList() && !n.isEmpty()
}

func (t tomlWriter) tableArray(n *node, path string) {
	end := t.nextLine(extent(n))
	for _, item := range n.children {
		isNew := !item.removed && (item.fresh || item.replacement != nil)
		at := end
		if !item.fresh && (item.removed || isNew) {
			at = t.nextLine(extent(item))
			t.removeAll(item)
		}
		switch {
		case isNew && !item.current().isMap():
			t.refuse(path, "an array of tables can hold only tables")
		case isNew:
			t.insertLines(at, t.section("[["+path+"]]", item.current())...)
		case item.touched && !item.removed:
			t.table(item, path, "")
		}
	}
}

// removeAll removes every statement and header of n. Comments on lines of their own stay.
func (t tomlWriter) removeAll(n *node) {
	if isStatement(n) || n.style == block && n.isMap() {
		t.remove(t.lines(n.entry))
	}
	if !isStatement(n) {
		for child := range n.parsed() {
			t.removeAll(child)
		}
	}
}

// section returns a blank line, a header and a new table's statements.
func (t tomlWriter) section(header string, table *node) []string {
	lines := []string{"", header}
	for child := range table.live() {
		lines = t.appendStatements(lines, "", t.join("", child.key), child.current())
	}
	return lines
}

// appendStatements writes a value, and a map as one dotted statement for each of its keys.
func (t tomlWriter) appendStatements(lines []string, indent, key string, value *node) []string {
	if !value.isMap() || value.isEmpty() {
		return append(lines, indent+key+t.equals+t.inline(value))
	}
	for child := range value.live() {
		lines = t.appendStatements(lines, indent, t.join(key, child.key), child.current())
	}
	return lines
}

// value writes the changes of a statement's value or of an array's item.
func (t tomlWriter) value(n *node) {
	if n.replacement != nil {
		t.replace(n.text, t.inline(n.replacement))
		return
	}
	var items []flowItem
	var added []string
	t.gather(n, "", false, &items, &added)
	slices.SortFunc(items, func(a, b flowItem) int { return a.start - b.start })
	t.writeFlow(n.text, items, added, ", ")
}

// gather lists the old and new entries of an array or inline table, through its dotted keys.
func (t tomlWriter) gather(n *node, prefix string, gone bool, items *[]flowItem, added *[]string) {
	pending := n.added()
	for _, child := range n.written() {
		removed := gone || child.removed
		if child.style != dotted {
			if *items = append(*items, flowItem{child.entry, removed}); child.touched && !removed {
				t.value(child)
			}
			continue
		}
		t.gather(child, t.join(prefix, child.key), removed || child.replacement != nil, items, added)
		if !removed && child.replacement != nil {
			pending = append(pending, child)
		}
	}
	if !gone {
		*added = append(*added, t.entries(n, prefix, pending)...)
	}
}

func (t tomlWriter) entries(parent *node, prefix string, children []*node) []string {
	entries := make([]string, len(children))
	for i, child := range children {
		if entries[i] = t.inline(child.current()); parent.isMap() {
			entries[i] = t.join(prefix, child.key) + t.equals + entries[i]
		}
	}
	return entries
}

// join adds a key to a dotted one, in quotes if it needs them.
func (t tomlWriter) join(prefix, key string) string {
	const bareKeyCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if key == "" || strings.Trim(key, bareKeyCharacters) != "" {
		key = `"` + t.codec.escapeQuoted(key, escapeWide) + `"`
	}
	if prefix == "" {
		return key
	}
	return prefix + "." + key
}

func (t tomlWriter) inline(n *node) string {
	switch {
	case n.isCollection():
		brackets := leafValue(n)
		return brackets[:1] + strings.Join(t.entries(n, "", slices.Collect(n.live())), ", ") + brackets[1:]
	case t.reuses(n):
		return n.spelling
	case n.typ != String || n.style == bare && isReference(n.value):
		return n.value
	case n.style == singleQuoted && t.isLiteralString(n.value, "\t"):
		return "'" + n.value + "'"
	case n.style == multiLiteral && t.codec.isLiteral(n.value, "\t\n") && !strings.Contains(n.value+"'", "''"):
		return t.multiLine("'''", strings.Split(n.value, "\n"))
	case n.style == multiLiteral || n.style == multiBasic:
		lines := strings.Split(n.value, "\n")
		for i, line := range lines {
			lines[i] = t.codec.escapeQuoted(line, escapeWide)
		}
		return t.multiLine(`"""`, lines)
	}
	return `"` + t.codec.escapeQuoted(n.value, escapeWide) + `"`
}

func (t tomlWriter) isLiteralString(text, allowed string) bool {
	return t.codec.isLiteral(text, allowed) && !strings.Contains(text, "'")
}

func (t tomlWriter) multiLine(quotes string, lines []string) string {
	if len(lines) > 1 { // a line end directly after the quotes is not part of the value
		return quotes + t.eol + strings.Join(lines, t.eol) + quotes
	}
	return quotes + lines[0] + quotes
}

func (tomlSyntax) fill(w *writer, n *node, fills []filled) {
	t := tomlWriter{writer: w}
	isBasic := n.style == doubleQuoted || n.style == multiBasic
	// In a multi-line string, an empty value or a leading space could meet a line end or backslash that swallows it.
	inPlace := n.style != bare && every(fills, func(f filled) bool {
		return (isBasic || t.isLiteralString(f.value, "")) && (n.style == singleQuoted || n.style == doubleQuoted || f.value != "" && f.value[0] != ' ')
	})
	if !inPlace {
		if n.style == bare {
			n.style = doubleQuoted
		}
		w.replace(n.text, t.inline(n))
		return
	}
	for _, f := range fills {
		if isBasic {
			f.value = w.codec.escapeQuoted(f.value, escapeWide)
		}
		w.replace(f.span, f.value)
	}
}
