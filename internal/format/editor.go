package format

import (
	"slices"
	"strconv"
	"strings"
)

// editor marks changes on a document's trees.
type editor struct {
	file File
	doc  *Document
	// unshare lets a change below a YAML alias replace the alias by a copy.
	unshare bool
	// postpone leaves the changes to what comes through a YAML alias to a later pass.
	postpone bool
	// following are the edits that did nothing, because an alias or merge key already gave that value.
	following []Edit
	indexes   map[*node]*mapIndex
	sizes     map[*node]int
}

// mapIndex finds a map's children.
type mapIndex struct {
	byKey    map[string]*node
	hidden   map[string][]*node
	families map[string]bool // what stands before the first dot of its dotted keys
	nests    bool            // whether it holds a map or list
}

// keepsDots reports whether a new name that starts with first is one key here: pool.min beside pool.max,
// and any name in a map of plain values with dotted keys, such as log levels or Kubernetes labels.
func (m *mapIndex) keepsDots(first string) bool {
	return m.families[first] || len(m.families) > 0 && !m.nests
}

func newEditor(f File) (*editor, *Problem) {
	if !f.Format.Structured() {
		return nil, refusal("%s files have no keys", f.Format)
	}
	doc, problem := f.parseOrEmpty()
	if problem != nil {
		return nil, problem
	}
	return editorOf(f, doc), nil
}

func editorOf(f File, doc *Document) *editor {
	return &editor{file: f, doc: doc, indexes: map[*node]*mapIndex{}, sizes: map[*node]int{}}
}

// blank returns an editor of an empty file of the same format, which must be one that has documents.
func (e *editor) blank() *editor {
	f := File{Format: e.file.Format, Charset: e.file.Charset}
	doc, _ := parseSource(f.Format, newSource("", e.doc.src.codec)) // no text, no error
	return editorOf(f, doc)
}

// parseOrEmpty parses a structured file, taking a blank JSON file for one with no keys yet.
func (f File) parseOrEmpty() (*Document, *Problem) {
	src, problem := f.decode()
	if problem != nil {
		return nil, problem
	}
	if f.Format.Family() == JSON && strings.Trim(src.text, whitespace) == "" {
		src = newSource("{}\n", src.codec)
	}
	return parseSource(f.Format, src)
}

// write turns the marked changes into splices.
func (e *editor) write() *writer {
	w := newWriter(e.doc.src)
	for _, root := range e.doc.roots {
		if root.touched {
			e.doc.format.syntax().write(w, root)
		}
	}
	return w
}

// finish writes the marked changes and verifies them.
func (e *editor) finish() (File, *Problem) {
	if !slices.ContainsFunc(e.doc.roots, func(root *node) bool { return root.touched }) {
		return e.file, nil
	}
	return e.file.rewrite(e.write(), e.doc.roots)
}

func (e *editor) index(n *node) *mapIndex {
	if e.indexes[n] == nil {
		index := &mapIndex{byKey: make(map[string]*node, len(n.children)), hidden: map[string][]*node{}, families: map[string]bool{}}
		for _, child := range n.children {
			if child.hidden {
				index.hidden[child.key] = append(index.hidden[child.key], child)
				continue
			}
			index.byKey[child.key] = child
			index.nests = index.nests || child.current().isCollection()
			if family, _, ok := strings.Cut(child.key, "."); ok && !e.doc.format.Flat() {
				index.families[family] = true
			}
		}
		e.indexes[n] = index
	}
	return e.indexes[n]
}

// child returns the node that a step leads to, even if it is marked as removed.
func (e *editor) child(parent *node, s step) *node {
	switch {
	case parent.isMap() && !s.isIndex():
		return e.index(parent).byKey[s.key]
	case parent.isList() && s.isIndex() && s.index < len(parent.children):
		return parent.children[s.index]
	}
	return nil
}

// size counts the children that n has after the marked changes.
func (e *editor) size(n *node) int {
	size, known := e.sizes[n]
	if !known {
		for range n.live() {
			size++
		}
		e.sizes[n] = size
	}
	return size
}

// find returns the node at the end of a route, or nil.
func (e *editor) find(r route) *node {
	n := e.doc.roots[r.document]
	for _, s := range r.steps {
		if n = e.child(n.current(), s); n == nil || n.removed {
			return nil
		}
	}
	return n
}

// locate returns the route that a flat name stands for. As far as the file has
// the name it follows the file; the rest is split like hint, if that fits.
func (e *editor) locate(name string, hint []step) (route, *Problem) {
	if i, ok := e.doc.index()[name]; ok {
		return e.doc.places[i].route(), nil
	}
	if e.doc.format.Flat() {
		return e.locateFlat(name)
	}
	if strings.Count(name, ".")+strings.Count(name, "[") > maxDepth {
		return route{}, refusal(tooDeep)
	}
	r, rest := route{}, asRest(name)
	if s, after, _ := cutStep(rest); e.doc.format == YAML && after != "" && strings.HasPrefix(s.key, "#") && isDigits(s.key[1:]) && e.child(e.doc.roots[0].current(), s) == nil {
		number, _ := strconv.Atoi(s.key[1:])
		if number < 2 || number > len(e.doc.roots) {
			return route{}, refusal(noSuchDocument)
		}
		r.document, rest = number-1, after
	}
	var reached *node
	r.steps, reached, rest = e.follow(e.doc.roots[r.document], rest)
	tail, ok := splitLike(rest, hint)
	if ok {
		r.steps = append(r.steps, tail...)
		return r, nil
	}
	if tail, ok = splitSteps(rest); !ok {
		return route{}, refusal(`the name is malformed: write it like a.b, list[0].c or hosts["a.example"]`)
	}
	if parent := reached.current(); len(tail) > 1 && parent.isMap() && e.index(parent).keepsDots(tail[0].key) && !strings.Contains(rest, "[") {
		tail = []step{keyStep(rest[1:])}
	}
	r.steps = append(r.steps, tail...)
	return r, nil
}

const noSuchDocument = "the file has no such document: add it to the text first"

func (e *editor) locateFlat(name string) (route, *Problem) {
	prefix, rest, dotted := strings.Cut(name, ".")
	if e.doc.format != Properties || !dotted || !strings.HasPrefix(prefix, "#") || !isDigits(prefix[1:]) {
		return route{steps: []step{keyStep(name)}}, nil
	}
	number, _ := strconv.Atoi(prefix[1:])
	if number < 2 || number > len(e.doc.roots) {
		return route{}, refusal(noSuchDocument)
	}
	return route{document: number - 1, steps: []step{keyStep(rest)}}, nil
}

// follow goes down from n as far as the rest of a name leads, trying keys with dots in them too.
func (e *editor) follow(n *node, rest string) (steps []step, reached *node, left string) {
	reached, left = n, rest
	try := func(s step, after string) {
		child := e.child(n.current(), s)
		if child == nil {
			return
		}
		more, end, remainder := e.follow(child, after)
		if len(remainder) < len(left) {
			steps, reached, left = append([]step{s}, more...), end, remainder
		}
	}
	if rest == "" {
		return nil, n, ""
	}
	if rest[0] == '[' {
		if s, after, ok := cutStep(rest); ok {
			try(s, after)
		}
		return steps, reached, left
	}
	for end := 2; end <= len(rest) && left != ""; end++ {
		if end == len(rest) || rest[end] == '.' || rest[end] == '[' {
			try(keyStep(rest[1:end]), rest[end:])
		}
	}
	return steps, reached, left
}

// splitLike returns the last steps of hint, if they spell rest.
func splitLike(rest string, hint []step) ([]step, bool) {
	from := len(hint)
	for rest != "" && from > 0 {
		from--
		var ok bool
		if rest, ok = strings.CutSuffix(rest, string(appendStep(nil, hint[from], false, false))); !ok {
			return nil, false
		}
	}
	return hint[from:], rest == ""
}

// open marks the way along a route, making what is missing, and returns the last node and its parent.
func (e *editor) open(r route) (n, parent *node, problem *Problem) {
	n = e.doc.roots[r.document]
	for i, s := range r.steps {
		n.touched = true
		if parent, problem = e.collectionFor(n, s); problem != nil {
			if above := (route{r.document, r.steps[:i]}).name(false); above != "" {
				problem.setMessage("at %s, %s", excerpt(above), problem.Phrase)
			}
			return nil, nil, problem
		}
		parent.touched = true
		size := e.size(parent)
		switch n = e.child(parent, s); {
		case n == nil && s.isIndex() && s.index > len(parent.children):
			return nil, nil, refusal("a list can have no gaps: its next item is [%d]", len(parent.children))
		case n == nil:
			n = &node{key: s.key, typ: Null, fresh: true}
			if parent.children = append(parent.children, n); parent.isMap() {
				e.index(parent).byKey[s.key] = n
			}
			e.sizes[parent] = size + 1
		case n.removed:
			n.removed, n.replacement = false, &node{typ: Null, fresh: true}
			e.sizes[parent] = size + 1
		}
	}
	n.touched = true
	return n, parent, nil
}

// collectionFor returns n's value as the kind of collection that s can step into. An empty value becomes one.
func (e *editor) collectionFor(n *node, s step) (*node, *Problem) {
	value, want := n.current(), EmptyMap
	if s.isIndex() {
		want = EmptyList
	}
	switch {
	case value.typ == want && n.target != nil && n.replacement == nil:
		if !e.unshare {
			return nil, refusal("the value comes through a YAML alias or merge key: edit the text instead")
		}
		n.replacement = copyOf(e.doc, value)
	case value.typ == want:
	case value.typ == Null || value.isCollection() && e.size(value) == 0:
		n.replacement = &node{typ: want, fresh: true}
	case value.isMap():
		return nil, refusal("the file has a map, not a list")
	case value.isList():
		return nil, refusal("the file has a list, not a map")
	default:
		return nil, refusal("the file has a value, which cannot hold keys too: delete it first")
	}
	return n.current(), nil
}

// put gives the node at the end of a route a new value, which may not take the place of other keys.
func (e *editor) put(r route, value *node) *Problem {
	n, _, problem := e.open(r)
	if problem != nil {
		return problem
	}
	if old := n.current(); old.isCollection() && e.size(old) > 0 {
		return refusal("it holds other keys: set one of those, or delete it first")
	}
	n.replacement = value
	return nil
}

// remove marks the existing node at the end of a route as removed, with the duplicates that it hides.
func (e *editor) remove(r route) *Problem {
	if len(r.steps) == 0 {
		return refusal("it is the whole document, so it cannot be deleted")
	}
	n, parent, problem := e.open(r)
	if problem != nil {
		return problem
	}
	if n.merged {
		return refusal("it comes from a YAML merge key, so it cannot be deleted here: edit the text instead")
	}
	n.removed = true
	e.sizes[parent]--
	if parent.isMap() {
		for _, loser := range e.index(parent).hidden[n.key] {
			loser.removed = true
		}
	}
	return nil
}

// copyOf returns a fresh copy of the value that n has in doc's text, with aliases expanded.
func copyOf(doc *Document, n *node) *node {
	n = n.original()
	c := &node{typ: n.typ, value: n.value, tag: n.tag, style: n.style, ini: n.ini, exported: n.exported, fresh: true}
	if !n.isCollection() && n.style != multiLiteral {
		c.spelling = doc.src.slice(n.text)
	}
	for child := range n.parsed() {
		below := copyOf(doc, child)
		below.key = child.key
		c.children = append(c.children, below)
	}
	return c
}
