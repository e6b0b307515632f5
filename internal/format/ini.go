package format

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// iniSyntax reads the INI family as a flat list, in which a key's name is section.key.
// The lines of a repeated key are the items of a list: section.key[0], section.key[1].
type iniSyntax struct {
	format  Format
	dialect iniDialect
}

// An iniDialect is what differs between the readers of INI files.
type iniDialect interface {
	// header returns the name of the section whose header is at start.
	header(src *source, start int) (string, *Problem)
	// isDirective reports whether a line, without its indentation, is an order to the reader rather than a key.
	isDirective(line string) bool
	// entry reads the key at start, with its value. The node's key is as written, without the section.
	entry(src *source, start int) (*node, *Problem)
	// repeats reports whether the reader may use every line of a repeated key. Of other keys a repeat is warned of.
	repeats(key string) bool

	// split takes the section off a new name that fits none of the file's sections.
	split(name string) (section, key string)
	// objectToKey says why the reader cannot have this key in this section, or returns "".
	objectToKey(section, key string) string
	// spell writes a value in the place of old's, so that the reader reads it back.
	spell(w iniWriter, old *node, value string) string
	// fill is the syntax's.
	fill(w iniWriter, n *node, fills []filled)
}

const iniComments = ";#"

// iniLine is what an INI entry has beyond its flat name and its value.
type iniLine struct {
	format  Format // of the file that it was read from
	section string
	key     string // as written; of a directive, the whole line
	list    string // the flat name without an index, which the lines of one list share
	// repeated says that the line has an index only because its key is written more than once.
	repeated  bool
	directive bool

	follows iniAnchor // of a directive that is being added
}

// iniAnchor is what a new directive goes after. An included file overrides the keys above it, so its place matters.
type iniAnchor uint8

const (
	followsSection iniAnchor = iota
	followsHeader
	followsAll
)

// iniLayout is what the parser finds beside the keys.
type iniLayout struct {
	sections   map[string]*iniSection // the keys before any header have the name ""
	directives []*node
	// hasQuotedValue shows that the file's reader may know quotes, as only some do.
	hasQuotedValue bool

	listsOnce sync.Once
	lists     map[string][]*node // read it through iniLists

	rivalsOnce sync.Once
	rivals     iniRivals // read it through iniRivals
}

// iniSection has offsets in the headers of the stretches that have one section's name.
type iniSection struct {
	firstHeader, lastHeader int
	last                    *node // of the last stretch
}

func (iniSyntax) bareType(string) Type { return String }

func (s iniSyntax) parse(src *source) ([]*node, *Problem) {
	root := &node{typ: EmptyMap, style: block}
	section, tag, nameBytes := "", "[]", 0
	layout := &iniLayout{sections: map[string]*iniSection{section: {}}}
	src.ini = layout
	for offset := nextINILine(src, 0); offset < len(src.text); {
		problem := src.count(offset, 1)
		if problem != nil {
			return nil, problem
		}
		line := span{offset, src.skipBack(src.lineEnd(offset), blanks)}
		switch text := src.slice(line); {
		case text[0] == '[':
			if section, problem = s.dialect.header(src, offset); problem != nil {
				return nil, problem
			}
			layout.open(section, offset)
			tag = "[" + section + "]"
		case s.dialect.isDirective(text):
			n := &node{key: text, entry: line, keyEnd: line.end, hidden: true}
			n.ini = &iniLine{section: section, key: text, directive: true}
			layout.directives = append(layout.directives, n)
		default:
			n, problem := s.dialect.entry(src, offset)
			if problem != nil {
				return nil, problem
			}
			if nameBytes += len(section) + len(n.key); nameBytes > maxNameBytes {
				return nil, src.problem(offset, namesTooLong)
			}
			n.tag, n.ini = tag, &iniLine{format: s.format, section: section, key: n.key}
			n.spelling = src.slice(n.text)
			layout.hasQuotedValue = layout.hasQuotedValue || n.style != bare
			root.children, layout.sections[section].last = append(root.children, n), n
			line = n.entry
		}
		offset = nextINILine(src, src.nextLine(line.end))
	}
	nameINIKeys(root.children)
	s.warn(src, root.children)
	hideDuplicates(src, root)
	return []*node{root}, nil
}

func (l *iniLayout) open(name string, header int) {
	if l.sections[name] == nil {
		l.sections[name] = &iniSection{firstHeader: header}
	}
	l.sections[name].lastHeader, l.sections[name].last = header, nil
}

// nameINIKeys gives flat names to all the entries of a file, which are in the order of their lines.
func nameINIKeys(entries []*node) {
	type use struct {
		section string // the first to have the name
		lines   int
	}
	uses := make(map[string]use, len(entries))
	for _, n := range entries {
		n.key = iniName(n.ini.section, n.ini.key)
		if first, taken := uses[n.key]; taken && first.section != n.ini.section {
			n.key = exactININame(n.ini.section, n.ini.key)
		}
		uses[n.key] = use{n.ini.section, uses[n.key].lines + 1}
	}
	next := map[string]int{}
	for _, n := range entries {
		list, appends := strings.CutSuffix(n.key, "[]")
		n.ini.list = list
		n.ini.repeated = uses[n.key].lines > 1 && !strings.HasSuffix(n.key, "]")
		if appends || n.ini.repeated {
			n.key = list + "[" + strconv.Itoa(next[list]) + "]"
			next[list]++
		} else if list, index, ok := cutIndex(n.key); ok {
			n.ini.list, next[list] = list, max(next[list], index+1)
		}
	}
}

// lookLikeComments has, for a dialect, what other readers take for a comment after a value, and its own does not.
var lookLikeComments = map[Format][]string{PHPINI: {" # "}, PythonINI: {" # ", " ; "}, RawINI: {" # ", " ; "}}

func (s iniSyntax) warn(src *source, entries []*node) {
	if src.codec.bom != "" && s.format != INI && s.format != PHPINI {
		src.warn(0, "BOM", "the file's reader does not skip a byte order mark, and may refuse the file: save it without")
	}
	markers := lookLikeComments[s.format]
	for _, n := range entries {
		isIn := func(marker string) bool { return strings.Contains(n.value, marker) }
		if n.style == bare && slices.ContainsFunc(markers, isIn) {
			src.warn(n.text.start, n.key, "what looks like a comment is part of the value for the file's reader")
		}
		if n.ini.section != "" && strings.HasPrefix(n.key, `["`) {
			src.warn(n.entry.start, n.key, sameFlatName)
		}
		if n.ini.repeated && !s.dialect.repeats(n.ini.key) && n.key != n.ini.list+"[0]" {
			src.warn(n.entry.start, n.ini.list, "duplicate key, which the file's reader does not take for a list")
		}
	}
}

func iniName(section, key string) string {
	if section == "" {
		return key
	}
	return section + "." + key
}

func exactININame(section, key string) string { return "[" + strconv.Quote(section) + "]." + key }

// plainININame turns ["section"].key into section.key and that section's tag. It leaves any other name as it is.
func plainININame(name string) (plain, tag string) {
	if strings.HasPrefix(name, `["`) {
		if s, key, ok := cutStep(name); ok && s.key != "" && strings.HasPrefix(key, ".") {
			return s.key + key, "[" + s.key + "]"
		}
	}
	return name, ""
}

// cutIndex takes a.b[1] apart.
func cutIndex(name string) (list string, index int, ok bool) {
	if open := strings.LastIndexByte(name, '['); open > 0 && strings.HasSuffix(name, "]") {
		if s, _, ok := cutStep(name[open:]); ok && s.isIndex() {
			return name[:open], s.index, true
		}
	}
	return name, 0, false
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

// keyAlone is the entry of a line that has a key and no sign.
func keyAlone(src *source, line span) *node {
	return &node{typ: Flag, key: src.slice(line), entry: line, keyEnd: line.end, text: span{line.end, line.end}}
}

// keyBefore starts the entry whose sign is at the given offset.
func keyBefore(src *source, start, sign int) (*node, *Problem) {
	if sign == start {
		return nil, src.problem(start, "expected a key before the sign")
	}
	n := &node{typ: String, entry: span{start, sign + 1}, keyEnd: src.skipBack(sign, blanks)}
	n.key = src.text[start:n.keyEnd]
	return n, nil
}

// valueBetween returns the text between two offsets without outer blanks. An empty value is at its line's end,
// or else directly after the sign, so that a blank stays between a new value and a comment.
func valueBetween(src *source, from, to int) span {
	switch start := src.skip(from, blanks); {
	case start < to:
		return span{start, src.skipBack(to, blanks)}
	case to == src.lineEnd(from):
		return span{to, to}
	}
	return span{from, from}
}

func quoteStyle(quote byte) style {
	if quote == '"' {
		return doubleQuoted
	}
	return singleQuoted
}
