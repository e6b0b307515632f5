package format

import (
	"iter"
)

// style is how a node is written.
type style uint8

const (
	bare         style = iota // a scalar without quotes
	singleQuoted              // 'x'
	doubleQuoted              // "x"
	multiLiteral              // YAML | and >, TOML '''x'''
	multiBasic                // TOML """x"""
	flow                      // a collection in brackets
	block                     // a collection laid out in lines
	dotted                    // a TOML table made by dotted keys
	implied                   // a TOML table named only on the way to another's header
)

// node is one value of a parsed file, with its key if it is in a map.
type node struct {
	key      string
	typ      Type // of a collection: EmptyMap or EmptyList, whatever it holds
	value    string
	tag      string // in YAML the tag; in INI the section, in brackets
	children []*node
	target   *node // what a YAML alias or merged key stands for
	ini      *iniLine

	entry  span // from the key, or a list item's start, to the end of the value
	text   span // the value alone, with its quotes or brackets
	keyEnd int
	props  span  // YAML: the anchor and tag; without them, the empty span after ':' or '-'
	indent int32 // YAML: of a block's entries or lines

	style  style
	inFlow bool // stands between brackets
	hidden bool // a duplicate that lost, or a YAML merge key
	merged bool // brought in by a YAML merge key, so not in this map's text

	exported bool // in a .env file, it has the word export
	// spelling is a fresh scalar's text in the file that it comes from. In .env and INI, parsed ones have theirs too.
	spelling string

	// The marks of a change.
	touched     bool // it or something below it is marked
	removed     bool
	fresh       bool // not in the text yet
	replacement *node
	overridden  *node // in .env and INI, a copy of the parent's value, whose way of writing a new key takes
}

func (n *node) isMap() bool        { return n.typ == EmptyMap }
func (n *node) isList() bool       { return n.typ == EmptyList }
func (n *node) isCollection() bool { return n.isMap() || n.isList() }

// original returns the value that n has in the text, through any alias.
func (n *node) original() *node {
	for n.target != nil {
		n = n.target
	}
	return n
}

// current returns the value that n has after the marked changes.
func (n *node) current() *node {
	if n.replacement != nil {
		return n.replacement
	}
	return n.original()
}

// parsed yields the children that the text gives n.
func (n *node) parsed() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, child := range n.children {
			if !child.hidden && !child.fresh && !yield(child) {
				return
			}
		}
	}
}

// live yields the children that n has after the marked changes.
func (n *node) live() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, child := range n.children {
			if !child.hidden && !child.removed && !yield(child) {
				return
			}
		}
	}
}

// blankFor returns what a new key's value is written in the place of: the inherited value, or nothing.
func blankFor(n *node) *node {
	blank := &node{key: n.key}
	if parent := n.current().overridden; parent != nil {
		blank.style, blank.value, blank.spelling = parent.style, parent.value, parent.spelling
	}
	return blank
}

func (n *node) isEmpty() bool {
	for range n.live() {
		return false
	}
	return true
}

// added returns the children that need a new entry in n's text.
func (n *node) added() []*node {
	var added []*node
	for child := range n.live() {
		if child.fresh || child.merged && child.replacement != nil {
			added = append(added, child)
		}
	}
	return added
}

// written returns the children that have an entry in n's text.
func (n *node) written() []*node {
	written := make([]*node, 0, len(n.children))
	for _, child := range n.children {
		if !child.fresh && !child.merged {
			written = append(written, child)
		}
	}
	return written
}

// hideDuplicates lets the last of a map's entries with one key win, and warns of the others.
func hideDuplicates(src *source, n *node) {
	if len(n.children) < 2 {
		return
	}
	seen := make(map[string]*node, len(n.children))
	for _, child := range n.children {
		if earlier := seen[child.key]; earlier != nil {
			earlier.hidden = true
			src.warnOf(child, child.entry.start, child.key,
				"duplicate key, which overrides the one on line %d", src.line(earlier.entry.start))
		}
		seen[child.key] = child
	}
}

// duplicate is the refusal of a second definition, in the formats that forbid one.
func duplicate(src *source, offset int, first *node) *Problem {
	return src.problem(offset, "duplicate key, already defined on line %d", src.line(first.entry.start)).about(first.key)
}
