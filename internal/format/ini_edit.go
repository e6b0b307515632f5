package format

import (
	"slices"
	"strings"
)

// linesOf returns the entries in the text by their list. A key that is written once is a list of one.
func linesOf(root *node) map[string][]*node {
	lists := make(map[string][]*node, len(root.children))
	for n := range root.parsed() {
		lists[n.ini.list] = append(lists[n.ini.list], n)
	}
	return lists
}

// iniLists is linesOf for a document, made at the first use.
func (d *Document) iniLists() map[string][]*node {
	layout := d.src.ini
	layout.listsOnce.Do(func() { layout.lists = linesOf(d.roots[0]) })
	return layout.lists
}

func flatRoute(name string) route { return route{steps: []step{keyStep(name)}} }

// Effective is Lookup for a reader that wants one value. Of an INI key that is repeated, that is the last.
func (d *Document) Effective(name string) (Key, bool) {
	key, found := d.Lookup(name)
	if found || d.format.Family() != INI {
		return key, found
	}
	if lines := d.iniLists()[name]; len(lines) > 0 && lines[len(lines)-1].ini.repeated {
		return d.Lookup(lines[len(lines)-1].key)
	}
	return Key{}, false
}

// Directives returns the lines of an INI file that are orders to its reader, such as !includedir /etc/mysql/conf.d.
// They are no keys, but [Transfer] takes one in the place of a key's name.
func (d *Document) Directives() []string {
	var lines []string
	if d.format.Family() == INI {
		for _, n := range d.src.ini.directives {
			lines = append(lines, n.key)
		}
	}
	return lines
}

func (e *editor) applyINI(edit Edit, from inherited) *Problem {
	name, sectionTag := edit.Key, ""
	if _, listed := e.doc.index()[name]; !listed && e.doc.iniLists()[name] == nil {
		name, sectionTag = plainININame(name)
	}
	n := e.find(flatRoute(name))
	if list, index, isItem := cutIndex(name); n == nil && isItem && index == 0 && e.find(flatRoute(list)) != nil {
		name, n = list, e.find(flatRoute(list))
	}
	var items []*node
	if n == nil {
		items = slices.DeleteFunc(slices.Clone(e.doc.iniLists()[name]), func(n *node) bool { return n.removed })
	}
	switch {
	case n != nil && sectionTag != "" && !n.fresh && n.tag != sectionTag:
		return refusal("a key of another section has the same flat name: edit the text instead")
	case len(items) > 0 && edit.Delete:
		return e.removeAll(items)
	case len(items) > 0:
		const cause = "it is a list of %d lines: set one, as [0] to [%d], or delete it first"
		return refusal(cause, len(items), len(items)-1)
	case edit.Delete && n == nil:
		return refusal("there is no such key")
	case edit.Delete:
		return e.remove(flatRoute(name))
	case n != nil && n.current().value == edit.Value:
		return nil
	}
	value := &node{typ: String, value: edit.Value, tag: sectionTag, fresh: true}
	if n == nil {
		value.inherit(from.value)
	}
	if like := value.overridden; like != nil && like.ini != nil && !from.isRival {
		value.ini = &iniLine{section: like.ini.section, key: like.ini.key, list: like.ini.list}
	} else if sectionTag == "" && from.layout != nil {
		if section, _ := from.layout.split(name); section != "" {
			value.tag = "[" + section + "]"
		}
	}
	return e.put(flatRoute(name), value)
}

// Target returns the key that setting name would change or, from a child's file, take the place of.
// In INI that may be listed under another name, as PHP's session.name is under Session.session.name.
func (d *Document) Target(name string) (Key, bool) {
	if key, found := d.Effective(name); found || d.format.Family() != INI {
		return key, found
	}
	name, _ = plainININame(name)
	if list, index, isItem := cutIndex(name); isItem && index == 0 && len(d.iniLists()[list]) == 1 {
		return d.Lookup(d.iniLists()[list][0].key)
	}
	if key, found := d.Effective(name); found {
		return key, true
	}
	line := &iniLine{list: name}
	if line.section, line.key = d.src.ini.split(name); line.section == "" {
		line.section, line.key = d.format.iniDialect().split(name)
	}
	if lists := d.iniRivals().of(&node{ini: line}); len(lists) > 0 {
		return d.Effective(lists[len(lists)-1])
	}
	return Key{}, false
}

// iniRivals is newINIRivals for a document, made at the first use.
func (d *Document) iniRivals() iniRivals {
	layout := d.src.ini
	layout.rivalsOnce.Do(func() { layout.rivals = newINIRivals(d.format, slices.Collect(d.roots[0].parsed())) })
	return layout.rivals
}

func (e *editor) removeAll(entries []*node) *Problem {
	for _, n := range entries {
		if !n.removed {
			if problem := e.remove(flatRoute(n.key)); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// makeWayForINI removes the parent's lines that a child's replace without having their names: the rest of a list,
// and a key that the reader takes for one of the child's.
func (e *editor) makeWayForINI(child *Document) *Problem {
	root := e.doc.roots[0]
	rivals := e.doc.iniRivals()
	replaced := map[string]bool{}
	for list, lines := range child.iniLists() {
		replaced[list] = true
		for _, rival := range rivals.of(lines[0]) {
			replaced[rival] = true
		}
	}
	return e.removeAll(slices.DeleteFunc(slices.Collect(root.parsed()), func(n *node) bool {
		_, kept := child.Lookup(n.key)
		return kept || !replaced[n.ini.list]
	}))
}

// addDirectives marks those of from's directives that are wanted and that the editor's file lacks.
func (e *editor) addDirectives(from *Document, wanted func(line string) bool) {
	has := indexByKey(e.doc.src.ini.directives)
	root, keys := e.doc.roots[0], from.roots[0].children
	for _, n := range from.src.ini.directives {
		if has[n.key] != nil || !wanted(n.key) {
			continue
		}
		line := *n.ini
		next, _ := slices.BinarySearchFunc(keys, n.entry.start, func(k *node, at int) int { return k.entry.start - at })
		inSection := func(i int) bool { return i >= 0 && i < len(keys) && keys[i].ini.section == line.section }
		switch {
		case next == len(keys) && line.key[0] == '!': // MySQL's belong to no section
			line.follows = followsAll
		case inSection(next) && !inSection(next-1):
			line.follows = followsHeader
		}
		root.touched = true
		root.children = append(root.children, &node{key: n.key, hidden: true, fresh: true, ini: &line})
	}
}

// withDirectives gives f those of the named directives that from has, and removes the others.
func (f File) withDirectives(from *Document, names []string) (File, *Problem) {
	e, problem := newEditor(f)
	if problem != nil {
		return File{}, problem
	}
	named := setOf(names)
	e.addDirectives(from, func(line string) bool { return named[line] })
	kept, root := indexByKey(from.src.ini.directives), e.doc.roots[0]
	for _, n := range e.doc.src.ini.directives {
		if named[n.key] && kept[n.key] == nil {
			n.removed, root.touched = true, true
			root.children = append(root.children, n)
		}
	}
	return e.finish()
}

// iniRivals finds the keys that a dialect's reader takes for the same setting as one with another name.
type iniRivals struct {
	format Format
	// Both have one entry of each list. For PHP, general has those that are in the main section.
	all, general map[string][]*node
}

func newINIRivals(f Format, entries []*node) iniRivals {
	r := iniRivals{format: f, all: map[string][]*node{}, general: map[string][]*node{}}
	seen := map[string]bool{}
	for _, n := range entries {
		key := r.identity(n.ini)
		if key == "" || seen[n.ini.list] {
			continue
		}
		seen[n.ini.list] = true
		r.all[key] = append(r.all[key], n)
		if isPHPMain(n.ini.section) {
			r.general[key] = append(r.general[key], n)
		}
	}
	return r
}

func (r iniRivals) identity(line *iniLine) string {
	switch r.format {
	case PHPINI:
		if !isPHPScoped(line.section) && !(phpINI{}).repeats(line.key) && !strings.HasSuffix(line.key, "[]") {
			return line.key
		}
	case PythonINI, RawINI:
		return exactININame(line.section, strings.ToLower(line.key))
	}
	return ""
}

// of returns the names of the lists that rival n's.
func (r iniRivals) of(n *node) (lists []string) {
	candidates := r.all
	if r.format == PHPINI && !isPHPMain(n.ini.section) { // two named sections may be pools, or an application's own
		candidates = r.general
	}
	for _, other := range candidates[r.identity(n.ini)] {
		if other.ini.list != n.ini.list {
			lists = append(lists, other.ini.list)
		}
	}
	return lists
}

// sameLine reports whether a copied value is written as the line that it would replace is. In .env and INI files,
// readers differ in what they make of quotes and escapes, so equal values are not enough.
func (e *editor) sameLine(old, value *node) bool {
	switch e.doc.format.Family() {
	case INI:
		if old.ini.key != value.ini.key && old.ini.section == value.ini.section {
			return false
		}
	case Env:
		if value.exported && !old.exported {
			return false
		}
	default:
		return true
	}
	return withLineEnds(e.doc.src.slice(old.text), "\n") == withLineEnds(value.spelling, "\n")
}
