package format

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Align numbers the documents of several versions of a file alike, so that one name means one key in all of them.
// The first version keeps its numbers, and a document that no earlier version has keeps its own if that is free.
// A version may be nil. Each result has the keys of its version, and is only for reading.
func Align(versions ...*Document) []*Document {
	aligned := slices.Clone(versions)
	var n numbering
	for i, version := range versions {
		if version != nil {
			aligned[i] = version.renumbered(n.add(version.parts(), true))
		}
	}
	return aligned
}

// AlignLayers numbers the documents of files as they are in the result of laying those over each other.
// Any of them may be nil.
func AlignLayers(result *Document, layers ...*Document) []*Document {
	aligned := slices.Clone(layers)
	for i, layer := range layers {
		if result != nil && layer != nil {
			var n numbering
			n.add(result.parts(), false)
			aligned[i] = layer.renumbered(n.add(layer.parts(), false))
		}
	}
	return aligned
}

// numbering gives a number to each distinct document of the versions that it has seen.
type numbering struct {
	known   []*part
	numbers map[*part]int
	taken   map[int]bool
	next    int // past the highest
}

// add returns the number of each of a version's documents, by its position.
func (n *numbering) add(parts []*part, siblings bool) map[int]int {
	if n.numbers == nil {
		n.numbers, n.taken = map[*part]int{}, map[int]bool{}
	}
	p := pair(n.known, parts, siblings)
	p.guess()
	numbers := make(map[int]int, len(parts))
	var displaced []*part
	for _, part := range parts {
		switch partner := p.partners[part]; {
		case partner != nil:
			numbers[part.document] = n.numbers[partner]
		case n.taken[part.document]:
			displaced = append(displaced, part)
		default:
			numbers[part.document] = n.give(part, part.document)
		}
	}
	for _, part := range displaced {
		numbers[part.document] = n.give(part, n.next)
	}
	return numbers
}

func (n *numbering) give(p *part, number int) int {
	n.known, n.numbers[p], n.taken[number], n.next = append(n.known, p), number, true, max(n.next, number+1)
	return number
}

// guess settles doubts by the documents' order. That is good enough to show a difference, but not to move a key.
func (p *pairing) guess() {
	for _, d := range p.doubts {
		if free := p.unpaired(d.candidates); len(free) > 0 {
			p.join(free[0], d.part)
		}
	}
}

// renumbered returns d with its documents at the positions that numbers gives them, and without those that it lacks.
func (d *Document) renumbered(numbers map[int]int) *Document {
	moves, count := false, 1
	for document, root := range d.roots {
		number, kept := numbers[document]
		moves = moves || kept && number != document || !kept && !isVoid(root)
		count = max(count, number+1)
	}
	if !moves {
		return d
	}
	roots := slices.Repeat([]*node{{typ: EmptyMap}}, count)
	for document, number := range numbers {
		roots[number] = d.roots[document]
	}
	return d.withRoots(roots)
}

// withRoots returns another view of d's nodes.
func (d *Document) withRoots(roots []*node) *Document {
	src := *d.src // the copy takes any warnings, since others may be reading d
	src.warnings, src.warned = nil, nil
	view := &Document{format: d.format, src: &src, roots: roots}
	_ = view.flattenWithin(math.MaxInt) // only a limit can fail it, and d has passed that
	return view
}

// Renamer returns a function that turns a name in d into the name that the same place has in another view of the
// same file, as [Align] gives. The name need not be a key's. It fails where the file has no such document.
func (d *Document) Renamer(view *Document) func(name string) (string, bool) {
	if d == nil {
		return func(name string) (string, bool) { return name, false }
	}
	positions := map[*node]int{}
	for position, root := range view.roots {
		positions[root] = position
	}
	roots := d.roots
	return func(name string) (string, bool) {
		document := documentOf(name)
		if i, listed := d.index()[name]; listed {
			document = d.places[i].document()
		}
		if document >= len(roots) || isVoid(roots[document]) {
			return name, false
		}
		position, kept := positions[roots[document]]
		if !kept || position == document {
			return name, kept
		}
		return view.nameIn(position, localName(name, document)), true
	}
}

// documentOf returns the position of the document whose number opens a name, or 0.
func documentOf(name string) int {
	first, _, _ := cutStep(asRest(name))
	digits, numbered := strings.CutPrefix(first.key, "#")
	number, err := strconv.Atoi(digits)
	if !numbered || err != nil || number < 2 {
		return 0
	}
	return number - 1
}
