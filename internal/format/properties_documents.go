package format

import (
	"slices"
	"strings"
)

// Either of these parts Spring Boot's documents in a properties file. The first is the one that is written.
const propertiesSeparator, otherPropertiesSeparator = "#---", "!---"

func mayHavePropertiesSeparator(text string) bool {
	return strings.Contains(text, propertiesSeparator) || strings.Contains(text, otherPropertiesSeparator)
}

// isPropertiesSeparator reports whether the comment on the line at offset parts two documents.
// Beside another comment of its kind it is only a comment.
func isPropertiesSeparator(src *source, offset int) bool {
	line := strings.TrimRight(src.text[offset:src.lineEnd(offset)], propertiesBlanks)
	if line != propertiesSeparator && line != otherPropertiesSeparator {
		return false
	}
	followsComment := offset > 0 && src.at(src.lineStart(offset-1)) == line[0]
	return !followsComment && src.at(src.nextLine(offset)) != line[0]
}

// SplitProperties cuts the text of a properties file at every separator, as Spring Boot does.
func SplitProperties(text string) []string {
	src, start := newSource(text, codec{}), 0
	var pieces []string
	for line := range src.eachLine() {
		if isPropertiesSeparator(src, line.start) {
			pieces, start = append(pieces, text[start:line.start]), line.next
		}
	}
	return append(pieces, text[start:])
}

// joinUnconditional makes one document of neighbours that nothing activates. Every reader takes those as one,
// and many a file has such lines only as decoration.
func joinUnconditional(stretches []*node) []*node {
	var roots []*node
	lastIsConditional := true
	for _, stretch := range stretches {
		conditional := slices.ContainsFunc(stretch.children, func(n *node) bool { return activationOf(n.key) != "" })
		if conditional || lastIsConditional {
			roots = append(roots, stretch)
		} else {
			last := roots[len(roots)-1]
			last.children, last.text.end = append(last.children, stretch.children...), stretch.text.end
		}
		lastIsConditional = conditional
	}
	return roots
}

// AsOne returns the keys of a properties file as a reader that knows no documents has them: the last of a name counts.
func (d *Document) AsOne() *Document {
	if d.format != Properties || len(d.roots) < 2 {
		return d
	}
	root, last := &node{typ: EmptyMap}, map[string]*node{}
	for _, p := range d.places {
		last[p.node.key] = p.node
	}
	for _, p := range d.places {
		if last[p.node.key] == p.node {
			root.children = append(root.children, p.node)
		}
	}
	return d.withRoots([]*node{root})
}

// keepSeparatorAbove moves a document's separator down to its first entry if changes would leave a comment between
// them, which makes Spring Boot take the separator for a comment too. New entries go in at end.
func keepSeparatorAbove(w *writer, root *node, end int) {
	if root.entry.start == root.text.start || root.isEmpty() {
		return
	}
	written := root.written()
	kept := slices.IndexFunc(written, func(n *node) bool { return !n.removed })
	if kept == 0 {
		return
	}
	if kept > 0 {
		written, end = written[:kept], w.lineStart(written[kept].entry.start)
	}
	commented, from := false, root.text.start
	for _, n := range written {
		commented = commented || w.skip(from, whitespace) < n.entry.start
		from = w.nextLine(n.entry.end)
	}
	if commented || w.skip(from, whitespace) < end {
		w.remove(span{root.entry.start, root.text.start})
		w.insertLines(end, "", propertiesSeparator)
	}
}

// keepSeparatorBelow keeps the separator below a document apart from a comment that removals would bring next to it.
func keepSeparatorBelow(w *writer, root *node) {
	if root.text.end == len(w.text) || len(root.added()) > 0 {
		return
	}
	offset := root.text.end
	for _, n := range slices.Backward(root.written()) {
		if !n.removed || w.nextLine(n.entry.end) != offset {
			break
		}
		offset = w.lineStart(n.entry.start)
	}
	if offset < root.text.end && offset > 0 && w.at(w.lineStart(offset-1)) == w.at(root.text.end) {
		w.insertLines(root.text.end, "")
	}
}
