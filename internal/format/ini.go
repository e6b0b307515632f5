package format

import (
	"strconv"
	"strings"
)

// iniSyntax reads INI as a flat list, in which a key's name is section.key. It has no escapes.
type iniSyntax struct{}

const iniComments = ";#"

func (iniSyntax) bareType(string) Type { return String }

// iniSection is the last stretch of the file with one section's name. The keys before any header have the name "".
type iniSection struct {
	header span
	last   *node
}

func (iniSyntax) parse(src *source) ([]*node, *Problem) {
	root, _, problem := parseINI(src)
	if problem != nil {
		return nil, problem
	}
	hideDuplicates(src, root)
	return []*node{root}, nil
}

func parseINI(src *source) (*node, map[string]*iniSection, *Problem) {
	root := &node{typ: EmptyMap, style: block}
	name, tag, nameBytes := "", "[]", 0
	sections := map[string]*iniSection{name: {}}
	owners := map[string]string{} // the section that first had each flat name
	for offset := nextINILine(src, 0); offset < len(src.text); {
		problem := src.count(offset, 1)
		if problem != nil {
			return nil, nil, problem
		}
		if src.text[offset] == '[' {
			header := bareValue(src, offset, iniComments)
			if name, problem = parseINIHeader(src, header); problem != nil {
				return nil, nil, problem
			}
			sections[name], tag = &iniSection{header: header}, "["+name+"]"
			offset = nextINILine(src, src.nextLine(offset))
			continue
		}
		n, problem := parseINIEntry(src, offset)
		if problem != nil {
			return nil, nil, problem
		}
		if nameBytes += len(name) + len(n.key); nameBytes > maxNameBytes {
			return nil, nil, src.problem(offset, namesTooLong)
		}
		src.hasQuotedValue = src.hasQuotedValue || n.style != bare
		own := n.key
		if n.tag = tag; name != "" {
			n.key = name + "." + own
		}
		if owner, taken := owners[n.key]; !taken {
			owners[n.key] = name
		} else if owner != name {
			n.key = "[" + strconv.Quote(name) + "]." + own
			src.warn(offset, n.key, sameFlatName)
		}
		root.children, sections[name].last = append(root.children, n), n
		offset = nextINILine(src, src.nextLine(n.entry.end))
	}
	return root, sections, nil
}

// plainININame turns ["section"].key into section.key and that section's tag. It leaves any other name as it is.
func plainININame(name string) (plain, tag string) {
	if strings.HasPrefix(name, `["`) {
		if s, key, ok := cutStep(name); ok && s.key != "" && strings.HasPrefix(key, ".") {
			return s.key + key, "[" + s.key + "]"
		}
	}
	return name, ""
}

// nextINILine returns the first text from the line at offset on that is not a comment.
func nextINILine(src *source, offset int) int {
	for {
		if offset = src.skip(offset, whitespace); strings.IndexByte(iniComments, src.at(offset)) < 0 {
			return offset
		}
		offset = src.nextLine(offset)
	}
}

func parseINIHeader(src *source, header span) (string, *Problem) {
	text := src.slice(header)
	end := strings.LastIndexByte(text, ']')
	if end < 0 {
		return "", src.problem(header.end, "expected ']' after the section's name")
	}
	if end+1 < len(text) && strings.IndexByte(iniComments, text[end+1]) < 0 {
		return "", src.problem(header.start+end+1, "only a comment may follow a section's name")
	}
	name := strings.Trim(text[1:end], blanks)
	if name == "" {
		return "", src.problem(header.start, "the section has no name")
	}
	return name, nil
}

func parseINIEntry(src *source, start int) (*node, *Problem) {
	line := bareValue(src, start, iniComments)
	n := &node{typ: String, entry: line, keyEnd: line.end, text: span{line.end, line.end}}
	separator := strings.IndexAny(src.slice(line), "=:")
	if separator == 0 {
		return nil, src.problem(start, "expected a key before the sign")
	}
	if separator > 0 {
		n.keyEnd = src.skipBack(start+separator, blanks)
		parseINIValue(src, n, start+separator+1)
		if n.style == bare {
			continueINIValue(src, n)
		}
		n.entry.end = n.text.end
	}
	n.key = src.text[start:n.keyEnd]
	return n, nil
}

func parseINIValue(src *source, n *node, offset int) {
	start, end := src.skip(offset, blanks), src.lineEnd(offset)
	if quote := src.at(start); quote == '"' || quote == '\'' {
		for i := start + 1; i < end; i++ {
			if src.text[i] != quote {
				continue
			}
			if next := src.skip(i+1, blanks); next == end || next > i+1 && strings.IndexByte(iniComments, src.text[next]) >= 0 {
				n.style, n.text, n.value = singleQuoted, span{start, i + 1}, src.text[start+1:i]
				if quote == '"' {
					n.style = doubleQuoted
				}
				return
			}
		}
	}
	if n.text = bareValue(src, offset, iniComments); src.at(start) == '#' && src.at(start+1) > ' ' { // a colour, not a comment
		n.text = span{start, bareValue(src, start+1, iniComments).end}
	}
	if n.text.start == n.text.end && start == end {
		n.text = span{end, end}
	}
	n.value = src.slice(n.text)
}

// continueINIValue takes in the deeper-indented lines after a key, as Python's
// configparser does. After a value, a line with '=' is the next key all the same.
func continueINIValue(src *source, n *node) {
	indent := len(src.indent(n.entry.start))
	lines := []string{n.value}
	for line := src.nextLine(n.entry.start); line < len(src.text) && len(src.indent(line)) > indent; line = src.nextLine(line) {
		start := src.skip(line, blanks)
		if strings.IndexByte(iniComments, src.at(start)) >= 0 {
			continue
		}
		more := bareValue(src, start, iniComments)
		if text := src.slice(more); text == "" || text[0] == '[' || n.value != "" && strings.Contains(text, "=") {
			break
		}
		lines, n.text.end = append(lines, src.slice(more)), more.end
	}
	n.value = strings.Join(lines, "\n")
}

func (iniSyntax) write(w *writer, root *node) {
	separator := w.separator(root.written(), " = ")
	w.writeEntries(root, func(old, new *node) string {
		text := iniValue(w, old, new)
		switch {
		case old.text.start == old.keyEnd:
			return separator + text
		case old.text.start == old.text.end && (strings.HasSuffix(separator, " ") || isBlank(w.at(old.keyEnd))) && !isBlank(w.at(old.text.start-1)):
			return spaced(text)
		}
		return text
	})
	if added := root.added(); len(added) > 0 {
		addINIEntries(w, added, separator)
	}
}

func addINIEntries(w *writer, added []*node, separator string) {
	_, sections, _ := parseINI(w.source)
	var order []string
	lines := map[string][]string{}
	for _, n := range added {
		name, key := placeINIKey(n, sections)
		if key == "" || key != strings.TrimSpace(key) || strings.ContainsAny(key, "=:\r\n") || strings.IndexAny(key, "[;#") == 0 {
			w.refuse(n.key, "a key in an INI file cannot be empty, hold = or :, start with [ ; or #, or have spaces at its ends")
		}
		like := &node{key: n.key}
		if section := sections[name]; section != nil && section.last != nil {
			like.entry = section.last.entry
		} else if section != nil {
			like.entry = section.header
		}
		if lines[name] == nil {
			order = append(order, name)
		}
		lines[name] = append(lines[name], strings.TrimRight(w.entryIndent(like)+key+separator+iniValue(w, like, n.current()), " "))
	}
	var fresh []string
	for _, name := range order {
		switch section := sections[name]; {
		case section == nil:
			fresh = append(append(fresh, "", "["+name+"]"), lines[name]...)
		case section.last != nil:
			w.insertLines(w.nextLine(section.last.entry.end), lines[name]...)
		case name != "":
			w.insertLines(w.nextLine(section.header.end), lines[name]...)
		case len(sections) > 1:
			w.insertLines(w.aboveComments(nextINILine(w.source, 0), iniComments), append(lines[name], "")...)
		default:
			w.insertLines(len(w.text), lines[name]...)
		}
	}
	if len(fresh) > 0 && w.text == "" && lines[""] == nil {
		fresh = fresh[1:]
	}
	w.insertLines(len(w.text), fresh...)
}

// entryIndent is the indentation of n's line, if it has one.
func (w *writer) entryIndent(n *node) string {
	if n.entry.end == 0 {
		return ""
	}
	return w.indent(n.entry.start)
}

// placeINIKey splits a new name: at the section that it had in another file, else
// after the longest section that this file has, else at its last dot.
func placeINIKey(n *node, sections map[string]*iniSection) (section, key string) {
	if tag := n.current().tag; tag != "" {
		section = tag[1 : len(tag)-1]
		if key, ok := strings.CutPrefix(n.key, section+"."); ok && section != "" {
			return section, key
		}
		return "", n.key
	}
	last := strings.LastIndexByte(n.key, '.')
	for dot := last; dot > 0; dot = strings.LastIndexByte(n.key[:dot], '.') {
		if sections[n.key[:dot]] != nil {
			return n.key[:dot], n.key[dot+1:]
		}
	}
	if last <= 0 {
		return "", n.key
	}
	return n.key[:last], n.key[last+1:]
}

// iniValue returns the first way of writing the value that reads back, starting with old's.
func iniValue(w *writer, old, new *node) string {
	if w.reuses(new) {
		return new.spelling
	}
	indent := w.entryIndent(old)
	plain := strings.ReplaceAll(new.value, "\n", w.eol+indent+"    ")
	ways := []string{plain, `"` + new.value + `"`, "'" + new.value + "'"}
	if old.style == doubleQuoted || old.style == bare && w.wantsINIQuotes(old, new.value) {
		ways = []string{ways[1], ways[2], plain}
	} else if old.style == singleQuoted {
		ways = []string{ways[2], ways[1], plain}
	}
	after := ""
	if old.text.end > 0 {
		after = w.text[old.text.end:w.lineEnd(old.text.end)]
	}
	for _, text := range ways {
		trial := newSource(indent+"k = "+text+after, w.codec)
		if n, problem := parseINIEntry(trial, len(indent)); problem == nil && n.value == new.value {
			return text
		}
	}
	w.refuse(old.key, "INI has no escapes, and no way to write this value so that it reads back")
	return ""
}

// wantsINIQuotes reports whether value has a comment marker that the file's own value does not, in a file that
// shows that its reader knows quotes. PHP would end the bare a;b at its marker, and MySQL a#b.
func (w *writer) wantsINIQuotes(old *node, value string) bool {
	return w.hasQuotedValue && strings.ContainsAny(withoutReferences(value), iniComments) && !strings.ContainsAny(w.slice(old.text), iniComments)
}

func (iniSyntax) fill(w *writer, n *node, _ []filled) {
	w.replace(n.text, iniValue(w, n, n))
}
