package format

import (
	"slices"
	"strings"
)

// placement says where the documents of a source go in a target, by their positions.
type placement struct {
	into   map[int]int // the target's document that takes its keys
	before map[int]int // of the others, the target's document above which it goes, or one past the last
}

// place finds a place for each of a source's documents. One with no partner keeps its order with those that have one.
func (p pairing) place(source []*part, target *Document, targetParts []*part) placement {
	at := placement{into: map[int]int{}, before: map[int]int{}}
	next := len(target.roots)
	for _, part := range slices.Backward(source) {
		switch partner := p.partners[part]; {
		case partner != nil:
			at.into[part.document], next = partner.document, partner.document
		case part.when != "" && len(targetParts) > 0: // later documents win, and the first one's keys keep their names
			at.before[part.document] = max(next, targetParts[0].document+1)
		default:
			at.before[part.document] = next
		}
	}
	if len(source) == 0 || p.partners[source[0]] != nil {
		return at
	}
	first := source[0]
	isMain := first.when == "" && !slices.ContainsFunc(targetParts, func(t *part) bool { return t.when == "" })
	switch {
	case len(targetParts) == 0, isMain && isVoid(target.roots[0]):
		delete(at.before, first.document)
		at.into[first.document] = 0
	case isMain:
		at.before[first.document] = 0
	}
	return at
}

// addition is a document of another file, which goes in as it is written there.
type addition struct {
	from     *Document
	document int
	before   int
}

// asAddition returns f's one document.
func (f File) asAddition(before int) (addition, *Problem) {
	doc, problem := f.parse()
	return addition{from: doc, before: before}, problem
}

// rearrange adds and removes whole documents, and proves that the others read as before.
func (f File) rearrange(additions []addition, removed map[int]bool) (File, *Problem) {
	if len(additions) == 0 && len(removed) == 0 {
		return f, nil
	}
	doc, problem := f.parse()
	if problem != nil {
		return File{}, problem
	}
	slices.SortStableFunc(additions, func(a, b addition) int { return a.before - b.before })
	w := newWriter(doc.src)
	var want []*node
	end := len(w.text)
	for document, root := range doc.roots {
		if isVoid(root) {
			continue
		}
		extent := doc.extent(document)
		end = extent.end
		if removed[document] {
			w.remove(extent)
			continue
		}
		for ; len(additions) > 0 && additions[0].before <= document; additions = additions[1:] {
			doc.insertBefore(w, document, additions[0].lines())
			want = append(want, additions[0].root())
		}
		want = append(want, root)
	}
	for _, a := range additions {
		doc.insertAt(w, end, a.lines())
		want = append(want, a.root())
	}
	if len(additions) > 0 && end == len(w.text) && !isBreak(w.at(end-1)) {
		w.insertLines(end, "")
		yamlWriter{writer: w}.keepLastBlockScalar(doc.roots[len(doc.roots)-1])
	}
	return f.rewriteDocuments(w, want)
}

func (a addition) root() *node { return a.from.roots[a.document] }

// lines returns the document's text, without a separator that says nothing else.
func (a addition) lines() []string {
	src, extent := a.from.src, a.from.extent(a.document)
	text := src.slice(extent)
	if extent.end == len(src.text) && !isBreak(src.at(extent.end-1)) { // a line end must not join its last value
		w := newWriter(src)
		w.insertLines(extent.end, "")
		yamlWriter{writer: w}.keepLastBlockScalar(a.root())
		text = w.result()[extent.start:]
	}
	var lines []string
	for line := range newSource(text, src.codec).eachLine() {
		if line.start < len(text) {
			lines = append(lines, line.text)
		}
	}
	if a.from.format == Properties && a.document > 0 || strings.TrimRight(lines[0], blanks) == yamlSeparator {
		return lines[1:]
	}
	return lines
}

const yamlSeparator = "---"

func opensWith(line, marker string) bool {
	rest, found := strings.CutPrefix(line, marker)
	return found && (rest == "" || rest[0] <= ' ')
}

// extent returns the whole lines of a document that has something in it, with the separator above it.
func (d *Document) extent(document int) span {
	root, src := d.roots[document], d.src
	if d.format == Properties {
		return span{root.entry.start, root.text.end}
	}
	// YAML allows these markers at the start of a line nowhere but between documents.
	start := src.lineStart(root.entry.start)
	for start > 0 && !opensWith(src.text[start:], yamlSeparator) {
		above := src.lineStart(start - 1)
		if opensWith(src.text[above:], "...") {
			break
		}
		start = above
	}
	end := src.nextLine(root.entry.start)
	for end < len(src.text) && !opensWith(src.text[end:], yamlSeparator) && !opensWith(src.text[end:], "...") {
		end = src.nextLine(end)
	}
	return span{start, end}
}

// insertBefore writes a document above one of d's.
func (d *Document) insertBefore(w *writer, document int, lines []string) {
	start := d.extent(document).start
	switch {
	case d.format == Properties && document == 0: // a comment below a separator would cancel it
		first := w.lineStart(d.roots[0].children[0].entry.start)
		w.insertLines(first, append(apartFromSeparator(lines), propertiesSeparator)...)
	case d.format == YAML && !opensWith(w.text[start:], yamlSeparator):
		w.insertLines(start, append(lines, yamlSeparator)...)
	default:
		d.insertAt(w, start, lines)
	}
}

// insertAt writes a separator and a document where one of d's documents ends.
func (d *Document) insertAt(w *writer, offset int, lines []string) {
	if d.format == YAML {
		if !opensWith(lines[0], yamlSeparator) {
			w.insertLines(offset, yamlSeparator)
		}
		w.insertLines(offset, lines...)
		return
	}
	first := slices.IndexFunc(lines, func(line string) bool {
		return strings.Trim(line, propertiesBlanks) != "" && !isPropertiesComment(line)
	})
	heading := lines[:first:first]
	if len(heading) > 0 {
		heading = apartFromSeparator(heading)
	} else if offset > 0 && isPropertiesComment(w.text[w.lineStart(offset-1):offset]) {
		heading = []string{""}
	}
	body := lines[first:]
	if offset < len(w.text) {
		body = apartFromSeparator(body)
	}
	w.insertLines(offset, slices.Concat(heading, []string{propertiesSeparator}, body)...)
}

func isPropertiesComment(line string) bool {
	line = strings.TrimLeft(line, propertiesBlanks)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!")
}

// apartFromSeparator ends lines in a blank one if they end in a comment, which would cancel a separator below it.
func apartFromSeparator(lines []string) []string {
	if isPropertiesComment(lines[len(lines)-1]) {
		return append(lines, "")
	}
	return lines
}
