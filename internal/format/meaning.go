package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// meaning is what a file says at one place, without its layout. nil stands for a key that it lacks.
// That of a whole file is a map of its documents.
type meaning struct {
	// typ is EmptyMap or EmptyList for any collection, as in a node.
	typ   Type
	value string
	// mark is what else a reader makes of the text: a tag, an alias, or quotes that matter.
	mark     string
	steps    []step // in the file's order
	children map[step]*meaning
	// document is the position of a document's root.
	document int
	// optional marks a map that a merge has emptied, which its text may keep or drop.
	optional bool
	// node is what it was read from, if it is one node.
	node *node
	// origin is where its value is written, if that comes through a YAML alias or merge key.
	origin string
}

// meaningOf takes the names of the documents, by their positions, which say what they pair with in another version.
func meaningOf(d *Document, names map[int]string) *meaning {
	file := &meaning{typ: EmptyMap}
	for document, root := range d.roots {
		if !isVoid(root) {
			file.put(keyStep(names[document]), meaningAt(d.format, root))
			file.child(keyStep(names[document])).document = document
		}
	}
	if d.hasAliases() {
		noteOrigins(file)
	}
	return file
}

func meaningAt(f Format, n *node) *meaning {
	value := n.original()
	m := &meaning{typ: value.typ, value: value.value, mark: markOf(f, n), node: n}
	for child := range value.parsed() {
		switch below := meaningAt(f, child); {
		case value.isList():
			m.put(step{index: len(m.steps)}, below)
		case f.Flat():
			m.putFlat(child.key, below)
		default:
			m.put(keyStep(child.key), below)
		}
	}
	return m
}

func markOf(f Format, n *node) string {
	value := n.original()
	quotesMatter := f == YAML && value.typ == String && yamlDoubt(value.value) != ""
	mark := value.tag
	if value.exported {
		mark = "export"
	}
	switch {
	case n.target != nil:
		return "*" + mark
	case value.ini != nil:
		return iniTypeOf(value) + mark
	case f == Env:
		return envTypeOf(value) + mark
	case quotesMatter:
		mark = strconv.Itoa(int(value.style)) + mark
	}
	return mark
}

func (m *meaning) put(s step, child *meaning) {
	if m.children == nil {
		m.children = map[step]*meaning{}
	}
	if m.children[s] == nil {
		m.steps = append(m.steps, s)
	}
	m.children[s] = child
}

// putFlat gathers a.b[0].c and its like into the list a.b, which keeps the value of a key that has its very name.
func (m *meaning) putFlat(name string, leaf *meaning) {
	listName, isItem := listOf(name)
	item, rest, wellFormed := step{}, "", false
	if isItem {
		item, rest, wellFormed = cutStep(name[len(listName):])
	}
	if !wellFormed {
		if list := m.child(keyStep(name)); list != nil {
			list.value = leaf.value
		} else {
			m.put(keyStep(name), leaf)
		}
		return
	}
	list := m.open(keyStep(listName))
	list.typ = EmptyList
	if rest != "" {
		list.open(item).putFlat(strings.TrimPrefix(rest, "."), leaf)
	} else if members := list.child(item); members != nil {
		members.value = leaf.value
	} else {
		list.put(item, leaf)
	}
}

func (m *meaning) open(s step) *meaning {
	if m.child(s) == nil {
		m.put(s, &meaning{typ: EmptyMap})
	}
	return m.child(s)
}

func (m *meaning) child(s step) *meaning {
	if m == nil {
		return nil
	}
	return m.children[s]
}

func (m *meaning) isMap() bool { return m != nil && m.typ == EmptyMap }

func (m *meaning) isList() bool { return m != nil && m.typ == EmptyList }

// isOneKey reports whether at most one value lies at or below m.
func (m *meaning) isOneKey() bool {
	return len(m.steps) == 0 || len(m.steps) == 1 && m.children[m.steps[0]].isOneKey()
}

// own spells what m says itself, apart from its children.
func (m *meaning) own() string {
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%s %q %q", m.typ, m.mark, m.value)
}

func (m *meaning) ownEquals(other *meaning) bool {
	return m != nil && other != nil && m.typ == other.typ && m.value == other.value && m.mark == other.mark
}

func (m *meaning) equals(other *meaning) bool {
	if m == nil || other == nil {
		return m == other
	}
	return m.ownEquals(other) && len(m.steps) == len(other.steps) &&
		!slices.ContainsFunc(m.steps, func(s step) bool { return !m.children[s].equals(other.children[s]) })
}

// stepsOf lists the steps that any of them has, each once.
func stepsOf(all ...*meaning) []step {
	var steps []step
	for i, m := range all {
		if m == nil {
			continue
		}
		for _, s := range m.steps {
			if !slices.ContainsFunc(all[:i], func(earlier *meaning) bool { return earlier.child(s) != nil }) {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

// eachDifference visits each place at which the two say something else themselves. A map that has
// members says nothing by being there, so the differences are the same whoever has added it first.
func eachDifference(a, b *meaning, path []step, visit func(path []step, a, b *meaning)) {
	implied := func(m, other *meaning) bool {
		return other == nil && m.isMap() && m.mark == "" && (len(m.steps) > 0 || m.optional || len(path) == 1)
	}
	if !a.ownEquals(b) && !implied(a, b) && !implied(b, a) {
		visit(path, a, b)
	}
	for _, s := range stepsOf(a, b) {
		eachDifference(a.child(s), b.child(s), append(path, s), visit)
	}
}

// flatName is the name of a path, which starts with a document, in the first of the files that has that.
func flatName(path []step, files ...*meaning) string {
	for _, file := range files {
		if root := file.child(path[0]); root != nil {
			return route{document: root.document, steps: path[1:]}.name(false)
		}
	}
	return ""
}

// Gist lists what a change does to a structured file's keys and comments, in no particular words. It is the same
// on whichever other keys the change is made. The files have one format.
func Gist(old, new *Document) []string {
	var lines []string
	before, after := meaningOf(old, old.labels()), meaningOf(new, new.labels())
	eachDifference(before, after, nil, func(path []step, was, is *meaning) {
		name := route{steps: path}.name(true)
		lines = append(lines, fmt.Sprintf("%q: %s > %s", name, was.own(), is.own()))
	})
	counts := commentsOf(new)
	for comment, count := range commentsOf(old) {
		counts[comment] -= count
	}
	for comment, count := range counts {
		if count != 0 {
			lines = append(lines, fmt.Sprintf("%+d %q", count, comment))
		}
	}
	slices.Sort(lines)
	return lines
}

// labels names each document by what activates it and, among those that the same activates, by what names it.
func (d *Document) labels() map[int]string {
	labels, seen := map[int]string{}, map[string]int{}
	for when, group := range byActivation(d.parts()) {
		for _, p := range group {
			label := when
			if len(group) > 1 {
				label = fmt.Sprintf("%q", []string{when, p.kind, p.name, p.namespace})
			}
			labels[p.document] = fmt.Sprint(label, seen[label])
			seen[label]++
		}
	}
	return labels
}
