package format

import (
	"crypto/sha256"
	"fmt"
)

// Landmarks know the documents of one version of a file by what activates and names them, so that a key's name
// can be kept for a later version in which its document has another position.
type Landmarks struct {
	doc       *Document
	ids       map[int]string
	positions map[string][]int
}

// Landmarks returns those of d, which may be nil.
func (d *Document) Landmarks() Landmarks {
	l := Landmarks{doc: d, ids: map[int]string{}, positions: map[string][]int{}}
	if d == nil || !d.format.HasDocuments() {
		return l
	}
	for _, p := range d.parts() {
		id := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{p.when, p.kind, p.name, p.namespace})))
		l.ids[p.document], l.positions[id] = id, append(l.positions[id], p.document)
	}
	return l
}

// Of returns an id of the document that a name leads into, or "" if nothing tells that document from the others.
// Ids are stored, so the way in which they are made stays.
func (l Landmarks) Of(name string) string {
	if id := l.ids[documentOf(name)]; len(l.positions[id]) == 1 {
		return id
	}
	return ""
}

// Find returns what a name, which once led into the document with this id, is now. If in doubt it stays.
func (l Landmarks) Find(name, id string) string {
	if positions := l.positions[id]; len(positions) == 1 {
		return l.doc.nameIn(positions[0], localName(name, documentOf(name)))
	}
	return name
}

// Everywhere returns the keys of a properties file that a reader who knows no documents takes for the named one.
func (l Landmarks) Everywhere(name string) []string {
	var names []string
	if l.doc == nil || l.doc.format != Properties {
		return nil
	}
	for document := range l.doc.roots {
		if key, found := l.doc.Lookup(l.doc.nameIn(document, name)); found {
			names = append(names, key.Name)
		}
	}
	return names
}
