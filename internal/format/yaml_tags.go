package format

import (
	"slices"
	"strings"
)

// customTag returns a YAML node's tag, unless that only spells out the type which its text has anyway.
func customTag(n *node) string {
	switch n.tag {
	case "!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
		return ""
	}
	return n.tag
}

// tagsOf spells the custom tags of a value and of the maps and lists around it, from the outermost on.
func tagsOf(p *place) string {
	var tags []string
	for ; p.parent != nil; p = p.parent {
		if tag := customTag(p.node.original()); tag != "" {
			tags = append(tags, tag)
		}
	}
	slices.Reverse(tags)
	return strings.Join(tags, " ")
}

// takeTags gives the maps and lists around a key of from the tags that they have there.
// With create it also makes those that are missing.
func (e *editor) takeTags(from *Document, key int, create bool) *Problem {
	if from.format != YAML {
		return nil
	}
	var around []*place
	for p := from.places[key].parent; p != nil && p.parent != nil; p = p.parent {
		around = append(around, p)
	}
	whole := from.places[key].route()
	for depth, p := range slices.Backward(around) {
		want := p.node.original()
		at := route{whole.document, whole.steps[:len(around)-depth]}
		n := e.find(at)
		var tagged *node
		switch {
		case n == nil && create && customTag(want) != "":
			tagged = &node{typ: want.typ, fresh: true}
		case n == nil || n.current().typ != want.typ || customTag(n.current()) == customTag(want):
			continue
		case n.current().fresh:
			tagged = n.current()
		default:
			tagged = copyOf(e.doc, n)
		}
		tagged.tag = want.tag
		if problem := e.replace(at, tagged); problem != nil {
			return problem
		}
	}
	return nil
}

// learnKeySpellings lets new keys that readers may take for something else than text, such as on and 8080,
// be written as they are in from.
func (e *editor) learnKeySpellings(from *Document) {
	if from.format != YAML {
		return
	}
	spellings := map[string]string{}
	eachWritten(from.roots, func(n *node) {
		if n.keyEnd <= n.entry.start || yamlType(n.key) == String && yamlDoubt(n.key) == "" {
			return
		}
		if text := from.src.slice(span{n.entry.start, n.keyEnd}); strings.Trim(text, `"'`) == n.key {
			spellings[n.key] = text
		}
	})
	e.doc.src.keySpellings = spellings
}
