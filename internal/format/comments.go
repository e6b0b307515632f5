package format

import (
	"slices"
	"sort"
	"strings"
)

// remark is the comments that belong to one entry: the lines directly above it, and the one at the end of its line.
type remark struct {
	at       route
	node     *node
	above    []string
	trailing string
}

// commentMarkers are the bytes that open a comment.
func (f Format) commentMarkers() string {
	switch f.Family() {
	case Properties:
		return "#!"
	case INI:
		return iniComments
	case JSON:
		return "/"
	}
	return "#"
}

// remarks returns the comments of d's entries.
func (d *Document) remarks() []remark {
	if d.format == JSON || !strings.ContainsAny(d.src.text, d.format.commentMarkers()) {
		return nil
	}
	r := remarkReader{doc: d, taken: map[int]bool{}}
	for _, root := range d.roots {
		r.findLongValues(root)
	}
	slices.SortFunc(r.longValues, func(a, b span) int { return a.start - b.start })
	for document, root := range d.roots {
		r.visit(root, route{document: document})
	}
	return r.found
}

type remarkReader struct {
	doc        *Document
	longValues []span       // the scalars of several lines, which may look like comments
	taken      map[int]bool // the starts of the comments found, since one line may hold several entries
	found      []remark
}

func (r *remarkReader) findLongValues(n *node) {
	for _, child := range n.written() {
		r.findLongValues(child)
	}
	if !n.isCollection() && n.entry.start < n.entry.end && strings.ContainsAny(r.doc.src.slice(n.entry), "\r\n") {
		r.longValues = append(r.longValues, n.entry)
	}
}

func (r *remarkReader) visit(parent *node, at route) {
	for i, n := range parent.written() {
		if n.hidden {
			continue
		}
		s := keyStep(n.key)
		if parent.isList() {
			s.index = i
		}
		below := route{at.document, append(at.steps, s)}
		if n.style != dotted && n.style != implied {
			found := remark{node: n, above: r.above(n), trailing: r.trailing(n)}
			if len(found.above) > 0 || found.trailing != "" {
				found.at = route{below.document, slices.Clone(below.steps)}
				r.found = append(r.found, found)
			}
		}
		r.visit(n, below)
	}
}

func (r *remarkReader) above(n *node) []string {
	src := r.doc.src
	end := src.lineStart(n.entry.start)
	if r.taken[end] {
		return nil
	}
	r.taken[end] = true
	floor := 0
	if i := sort.Search(len(r.longValues), func(i int) bool { return r.longValues[i].start >= end }); i > 0 {
		floor = r.longValues[i-1].end
	}
	return r.doc.commentsAbove(end, floor)
}

func (r *remarkReader) trailing(n *node) string {
	start := r.doc.afterEntry(n)
	if start < 0 || r.taken[start] {
		return ""
	}
	r.taken[start] = true
	return strings.TrimRight(r.doc.src.text[start:r.doc.src.lineEnd(start)], blanks)
}

// commentsAbove returns, without their indentation, the comment lines that end at a line's start and lie past floor.
func (d *Document) commentsAbove(end, floor int) []string {
	src := d.src
	var lines, pending []string
	for end > floor {
		start := src.lineStart(end - 1)
		line := strings.Trim(src.text[start:end], whitespace)
		if start < floor || d.format == Properties && isPropertiesSeparator(src, start) {
			break
		}
		end, pending = start, append(pending, line)
		switch {
		case d.opensComment(line) && (len(pending) == 1 || strings.HasPrefix(line, "/*")):
			if src.slashComments && !src.endsLine(start) { // an entry follows the comment
				end = floor
			} else {
				lines, pending = append(lines, pending...), nil
			}
		case src.slashComments && len(pending) == 1 && strings.HasSuffix(line, "*/") && !strings.Contains(line, "/*"):
		case len(pending) > 1 && !strings.Contains(line, "/*"): // inside a comment of several lines
		default:
			end = floor
		}
	}
	slices.Reverse(lines)
	return lines
}

func (d *Document) opensComment(line string) bool {
	return line != "" && strings.IndexByte(d.format.commentMarkers(), line[0]) >= 0
}

// afterEntry returns where the comment on an entry's line starts, or the line's end if it has none.
// It returns -1 if something else follows.
func (d *Document) afterEntry(n *node) int {
	src, offset := d.src, n.entry.end
	switch {
	case d.format == Properties || n.style == dotted || n.style == implied:
		return -1
	case d.format == YAML && n.style == block:
		offset = n.props.end
	case d.format == YAML && n.style == multiLiteral:
		offset = src.blockHeader(n.text.start).end
	case n.style == flow && src.line(n.text.start) != src.line(n.text.end):
		offset = n.text.start + 1
	}
	if offset = src.skip(offset, blanks); src.at(offset) == ',' {
		offset = src.skip(offset+1, blanks)
	}
	end := src.lineEnd(offset)
	isWhole := !src.slashComments || src.skipSlashComments(offset, blanks) == end
	if offset == end || d.opensComment(src.text[offset:end]) && isWhole {
		return offset
	}
	return -1
}

// withRemarks adds the comments of another file's entries to the same entries of f, whose documents are in the
// same positions. It leaves out those that f has in that place, and those of which known has every line.
func (f File) withRemarks(from *Document, remarks []remark, known map[string]bool) (File, *Problem) {
	if len(remarks) == 0 || f.Format == JSON {
		return f, nil
	}
	e, problem := newEditor(f)
	if problem != nil {
		return File{}, problem
	}
	w := remarkWriter{writer: newWriter(e.doc.src), doc: e.doc, present: map[int]map[string]bool{}, ended: map[int]bool{}}
	for _, r := range remarks {
		if !slices.ContainsFunc(r.above, func(line string) bool { return !known[line] }) {
			r.above = nil
		}
		way := e.wayTo(from, r)
		if len(way) < 2 {
			continue
		}
		if n := way[len(way)-1]; n != nil && n.isList() && n.style == flow { // a copy of one has its comments above it
			isInside := func(line string) bool { return strings.Contains(e.doc.src.slice(n.text), line) }
			r.above = slices.DeleteFunc(slices.Clone(r.above), isInside)
		}
		w.add(way, r)
	}
	if len(w.splices) == 0 {
		return f, nil
	}
	return f.rewrite(w.writer, e.doc.roots)
}

// wayTo returns the nodes from a root down to the entry that a remark of from belongs to, as far as they are written.
// Where the editor's file has no such map, as with a.b: 1 for a: {b: 1}, that is the map's first key.
func (e *editor) wayTo(from *Document, r remark) []*node {
	at := e.counterpart(from, r.at)
	for n := r.node; e.find(at) == nil; at = e.counterpart(from, r.at) {
		children := slices.Collect(n.parsed())
		if !n.isMap() || len(children) == 0 {
			return nil
		}
		n = children[0]
		r.at.steps = append(r.at.steps, keyStep(n.key))
	}
	way := []*node{e.doc.roots[at.document]}
	for _, s := range at.steps {
		if last := way[len(way)-1]; last.target == nil {
			way = append(way, e.child(last, s))
		}
	}
	return way
}

type remarkWriter struct {
	*writer
	doc     *Document
	present map[int]map[string]bool // the comments above each line that has been looked at
	ended   map[int]bool            // the ends of the lines that have been given a comment
}

func (w remarkWriter) add(way []*node, r remark) {
	if r.trailing != "" && !w.addTrailing(way[len(way)-1], r.trailing) {
		r.above = append(slices.Clone(r.above), r.trailing)
	}
	for len(way) > 1 && !w.opensLine(way[len(way)-1]) {
		way = way[:len(way)-1]
	}
	root, start := way[0], w.lineStart(way[len(way)-1].entry.start)
	indent := w.indent(start)
	if w.present[start] == nil {
		w.present[start] = map[string]bool{}
		for _, line := range w.doc.commentsAbove(start, 0) {
			w.present[start][line] = true
		}
	}
	var lines []string
	for _, line := range r.above {
		isBlock := w.slashComments && !strings.HasPrefix(line, "//") // its lines go together or not at all
		if isBlock || !w.present[start][line] {
			lines = append(lines, strings.TrimRight(indent+line, blanks))
		}
	}
	isNew := slices.ContainsFunc(r.above, func(line string) bool { return !w.present[start][line] })
	if !isNew || !w.codec.holds(strings.Join(lines, "")) {
		return
	}
	// Spring Boot takes a separator that a comment follows for a comment.
	if w.doc.format == Properties && root.entry.start < root.text.start && start == w.lineStart(root.children[0].entry.start) {
		start, lines = root.entry.start, append(lines, "")
	}
	w.insertLines(start, lines...)
}

// opensLine reports whether only indentation and the dashes of list items stand before an entry.
func (w remarkWriter) opensLine(n *node) bool {
	start := w.skipBack(n.entry.start, blanks+"-")
	return start == 0 || isBreak(w.text[start-1])
}

// addTrailing reports whether the entry's line now ends in the comment. Not all readers of flat formats allow that.
func (w remarkWriter) addTrailing(n *node, comment string) bool {
	offset := w.doc.afterEntry(n)
	if offset < 0 {
		return false
	}
	has := strings.TrimRight(w.text[offset:w.lineEnd(offset)], blanks)
	if has != "" || w.doc.format.Flat() || w.ended[offset] || !w.codec.holds(comment) {
		return has == comment
	}
	if !isBlank(w.at(offset - 1)) {
		comment = " " + comment
	}
	w.ended[offset] = true
	w.insert(offset, comment)
	return true
}

// commentLines returns d's lines that look like comments: all of them, or only those at its top.
func (d *Document) commentLines(onlyHeading bool) map[string]bool {
	lines := map[string]bool{}
	for line := range d.src.eachLine() {
		text := strings.Trim(line.text, blanks)
		if d.opensComment(text) {
			lines[text] = true
		} else if onlyHeading && text != "" {
			break
		}
	}
	return lines
}
