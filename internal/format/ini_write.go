package format

import (
	"cmp"
	"slices"
	"strings"
)

type iniWriter struct {
	*writer
	iniSyntax
}

func (s iniSyntax) fill(w *writer, n *node, fills []filled) {
	s.dialect.fill(iniWriter{w, s}, n, fills)
}

// write also gives the marked entries the names that they will be read by, since those of a list depend on its length.
func (s iniSyntax) write(plain *writer, root *node) {
	w := iniWriter{plain, s}
	separator := w.separator(root.written(), " = ")
	lists := linesOf(root)
	for _, n := range root.written() {
		switch {
		case n.removed:
			w.remove(w.lines(n.entry))
		case n.replacement != nil:
			w.change(n, separator)
		}
	}
	w.add(root, lists, separator)
	entries := slices.DeleteFunc(slices.Clone(root.children), func(n *node) bool { return n.removed || n.ini.directive })
	w.checkRivals(entries)
	nameINIKeys(entries)
}

func (w iniWriter) change(old *node, separator string) {
	value := old.replacement
	if from := value.ini; from != nil && from.section == old.ini.section && from.key != old.ini.key { // a[] for a[0]
		old.ini.key = from.key
		w.replace(span{old.entry.start, old.keyEnd}, from.key)
	}
	if value.typ == Flag {
		w.remove(span{old.keyEnd, old.text.end})
		return
	}
	text := w.value(old, value)
	spacesSign := strings.HasSuffix(separator, " ") || isBlank(w.at(old.keyEnd))
	switch {
	case old.typ == Flag:
		text = separator + text
	case old.text.start == old.text.end && spacesSign && !isBlank(w.at(old.text.start-1)):
		text = spaced(text)
	}
	w.replace(old.text, text)
}

// value spells a value in the place of old's. One from a file of the same format stays as its author wrote it.
func (w iniWriter) value(old, new *node) string {
	isNewValue := new.overridden != nil && new.overridden.value != new.value
	written := cmp.Or(new.overridden, new).ini
	if written != nil && written.format == w.format && !isNewValue && w.codec.holds(new.spelling) {
		if text, ok := w.firstToReadBack(old, new.value, w.reindented(old, new.spelling), new.spelling); ok {
			return text
		}
		if w.readsBack(old, new.spelling, "", new.value) { // only the old comment is too close
			return new.spelling + " "
		}
	}
	return w.dialect.spell(w, old, new.value)
}

// continued writes the further lines of a value indented deeper than n's key.
func (w iniWriter) continued(n *node, value string) string {
	lines := strings.Split(value, "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" || i == len(lines)-1 {
			lines[i] = w.entryIndent(n) + "    " + lines[i]
		}
	}
	return strings.Join(lines, w.eol)
}

// reindented is continued for the text of a value in another file.
func (w iniWriter) reindented(n *node, text string) string {
	lines := strings.Split(withLineEnds(text, "\n"), "\n")
	for i := range lines {
		lines[i] = strings.TrimLeft(lines[i], blanks)
	}
	return w.continued(n, strings.Join(lines, "\n"))
}

func (w iniWriter) firstToReadBack(old *node, value string, ways ...string) (string, bool) {
	for _, text := range ways {
		if w.readsBack(old, text, w.after(old), value) {
			return text, true
		}
	}
	return "", false
}

// readsBack reports whether text, in the place of old's value and followed by after, is read as value.
func (w iniWriter) readsBack(old *node, text, after, value string) bool {
	indent := w.entryIndent(old)
	n, problem := w.dialect.entry(newSource(indent+"k = "+text+after, w.codec), len(indent))
	return problem == nil && n.value == value
}

// after is the rest of the line on which n's value ends.
func (w *writer) after(n *node) string {
	if n.text.end == 0 {
		return ""
	}
	return w.text[n.text.end:w.lineEnd(n.text.end)]
}

// entryIndent is the indentation of n's line, if it has one.
func (w *writer) entryIndent(n *node) string {
	if n.entry.end == 0 {
		return ""
	}
	return w.indent(n.entry.start)
}

// iniAdditions gathers new lines by where they go.
type iniAdditions struct {
	sections []string // in the order of their first new line
	lines    map[string][]string
}

func (a *iniAdditions) add(section, line string) {
	if a.lines[section] == nil {
		a.sections = append(a.sections, section)
	}
	a.lines[section] = append(a.lines[section], line)
}

// add writes a new item of a list after the list's last line, and any other key at the end of its section.
func (w iniWriter) add(root *node, lists map[string][]*node, separator string) {
	additions := iniAdditions{lines: map[string][]string{}}
	var last []string
	for _, n := range root.children {
		switch {
		case !n.fresh || n.removed:
		case n.hidden && n.ini.follows == followsAll:
			last = append(last, n.ini.key)
		case n.hidden && n.ini.follows == followsHeader && n.ini.section != "" && w.ini.sections[n.ini.section] != nil:
			w.insertLines(w.nextLine(w.ini.sections[n.ini.section].firstHeader), n.ini.key)
		case n.hidden:
			additions.add(n.ini.section, n.ini.key)
		default:
			n.ini = w.place(n, lists)
			above := w.lastWritten(lists[n.ini.list], n.ini.section)
			lists[n.ini.list] = append(lists[n.ini.list], n)
			if above != nil {
				n.entry = above.entry
				sign := w.separator(lists[n.ini.list][:1], separator)
				w.insertLines(w.nextLine(above.entry.end), w.line(n, above.entry, sign))
			} else {
				additions.add(n.ini.section, w.line(n, w.lastLineOf(n.ini.section), separator))
			}
		}
	}
	w.addToSections(additions)
	w.insertLines(len(w.text), last...)
}

// lastWritten returns a node with the place of the list's last line in the text, or nil.
func (iniWriter) lastWritten(list []*node, section string) *node {
	if len(list) == 0 {
		return nil
	}
	if last := list[len(list)-1]; last.entry.end > 0 && last.ini.section == section {
		return last
	}
	return nil
}

func (w iniWriter) lastLineOf(name string) span {
	switch section := w.ini.sections[name]; {
	case section != nil && section.last != nil:
		return section.last.entry
	case section != nil && name != "":
		return span{section.lastHeader, section.lastHeader + 1}
	}
	return span{}
}

// line spells a new entry, indented like another line.
func (w iniWriter) line(n *node, like span, separator string) string {
	blank := blankFor(n)
	blank.entry, blank.ini = like, n.ini
	if n.current().typ == Flag {
		return w.entryIndent(blank) + n.ini.key
	}
	return strings.TrimRight(w.entryIndent(blank)+n.ini.key+separator+w.value(blank, n.current()), " ")
}

func (w iniWriter) addToSections(a iniAdditions) {
	var fresh []string
	for _, name := range a.sections {
		switch last := w.lastLineOf(name); {
		case w.ini.sections[name] == nil:
			fresh = append(append(fresh, "", "["+name+"]"), a.lines[name]...)
		case last.end > 0:
			w.insertLines(w.nextLine(last.end), a.lines[name]...)
		case len(w.ini.sections) > 1:
			w.insertLines(w.aboveComments(nextINILine(w.source, 0), iniComments), append(a.lines[name], "")...)
		default:
			w.insertLines(len(w.text), a.lines[name]...)
		}
	}
	if len(fresh) > 0 && w.text == "" && a.lines[""] == nil {
		fresh = fresh[1:]
	}
	w.insertLines(len(w.text), fresh...)
}

// place says in which section, and under which key, a new entry is written. One from another file is as it was there.
func (w iniWriter) place(n *node, lists map[string][]*node) *iniLine {
	if from := n.current().ini; from != nil {
		return new(*from)
	}
	line := &iniLine{}
	if tag := n.current().tag; tag != "" {
		line.section = tag[1 : len(tag)-1]
		line.key = strings.TrimPrefix(n.key, line.section+".")
	} else if line.section, line.key = w.ini.split(n.key); line.section == "" {
		line.section, line.key = w.dialect.split(n.key)
	}
	list, index, isItem := cutIndex(strings.TrimSuffix(n.key, "[]"))
	line.list = list
	if key, _, _ := cutIndex(line.key); isItem {
		items, counts := lists[list], false
		if len(items) > 0 {
			last := items[len(items)-1].ini
			_, _, numbered := cutIndex(last.key)
			if counts = !numbered; counts {
				line.section, line.key = last.section, last.key
			}
		} else if counts = w.format != INI && w.dialect.repeats(key); counts {
			line.key = key
		}
		if counts && index != len(items) {
			w.refuse(n.key, "a list can have no gaps: its next item is [%d]", len(items))
		}
	}
	if cause := w.dialect.objectToKey(line.section, line.key); cause != "" {
		w.refuse(n.key, "%s", fixed(cause))
	}
	return line
}

// split cuts a name after the longest of the file's sections that it starts with. The section is "" if there is none.
func (l *iniLayout) split(name string) (section, key string) {
	for dot := strings.LastIndexByte(name, '.'); dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if l.sections[name[:dot]] != nil {
			return name[:dot], name[dot+1:]
		}
	}
	return "", name
}

// checkRivals refuses a new key that the reader would take for another of the file's keys.
func (w iniWriter) checkRivals(entries []*node) {
	if !slices.ContainsFunc(entries, func(n *node) bool { return n.fresh }) {
		return
	}
	written := slices.DeleteFunc(slices.Clone(entries), func(n *node) bool { return n.fresh })
	rivals := newINIRivals(w.format, written)
	for _, n := range entries {
		if !n.fresh {
			continue
		}
		if found := rivals.of(n); len(found) > 0 {
			const cause = "the file's reader takes it for another key that the file has"
			w.refused = cmp.Or(w.refused, refusal(cause).saying(cause+": use %s", excerpt(found[0])).about(n.key))
		}
	}
}
