package format

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// part is one of a file's documents that has something in it, with what activates and names it.
type part struct {
	document int    // its position in the file
	first    int    // the position of its first key among all the file's keys
	keys     []Key  // named without the document's number
	labels   []int  // the positions, in keys, of those that activate or name it
	when     string // what activates it, in one spelling; empty if it always counts

	kind, name, namespace string
	// isObject marks a Kubernetes object. Its kind and name are what it is, and no settings to override.
	isObject   bool
	objectName string
}

// parts returns the documents that have something in them.
func (d *Document) parts() []*part {
	var parts []*part
	for document, root := range d.roots {
		if !isVoid(root) {
			parts = append(parts, d.part(document))
		}
	}
	return parts
}

func (d *Document) part(document int) *part {
	start := sort.Search(len(d.places), func(i int) bool { return d.places[i].document() >= document })
	end := sort.Search(len(d.places), func(i int) bool { return d.places[i].document() > document })
	p := &part{document: document, first: start, keys: d.Keys[start:end]}
	if document > 0 {
		p.keys = slices.Clone(p.keys)
		for i := range p.keys {
			p.keys[i].Name = localName(p.keys[i].Name, document)
		}
	}
	if d.format.HasDocuments() {
		p.readActivation()
	}
	if d.format == YAML {
		p.readName()
	}
	return p
}

// KeysByDocument returns the keys of each document that has some, named without the document's number.
func (d *Document) KeysByDocument() [][]Key {
	var all [][]Key
	for _, p := range d.parts() {
		all = append(all, p.keys)
	}
	return all
}

// HasDocuments reports whether one file of the format can hold several documents.
func (f Format) HasDocuments() bool { return f == YAML || f == Properties }

// localName takes a document's number off the name of one of its keys.
func localName(name string, document int) string {
	if document == 0 {
		return name
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, documentPrefix(document)), ".")
}

// activationOf says which of Spring Boot's conditions on a document a key states, or returns "".
func activationOf(name string) string {
	const family = "spring."
	if len(name) <= len(family) || !strings.EqualFold(name[:len(family)], family) {
		return ""
	}
	name, _, _ = strings.Cut(name, "[")
	switch foldSpelling(name) {
	case "spring.config.activate.onprofile", "spring.profiles":
		return "profile"
	case "spring.config.activate.oncloudplatform":
		return "platform"
	}
	return ""
}

func (p *part) readActivation() {
	var conditions []string
	for i, key := range p.keys {
		subject := activationOf(key.Name)
		if subject == "" || key.Type == EmptyMap {
			continue
		}
		p.labels = append(p.labels, i)
		if key.Type == Null || key.Type == EmptyList {
			continue
		}
		for choice := range strings.SplitSeq(key.Value, ",") {
			if subject == "platform" {
				choice = strings.ToLower(choice)
			}
			if choice = strings.Join(strings.Fields(choice), ""); choice != "" {
				conditions = append(conditions, subject+" "+choice)
			}
		}
	}
	slices.Sort(conditions)
	p.when = strings.Join(slices.Compact(conditions), ", ")
}

func (p *part) readName() {
	var versioned bool
	var plainName, id string
	var labels []int
	for i, key := range p.keys {
		switch key.Name {
		case "apiVersion":
			versioned = true
		case "kind":
			p.kind = key.Value
		case "metadata.name":
			p.objectName = key.Value
		case "metadata.namespace":
			p.namespace = key.Value
		case "name":
			plainName = key.Value
		case "id":
			id = key.Value
		default:
			continue
		}
		labels = append(labels, i)
	}
	p.labels = append(p.labels, labels...)
	slices.Sort(p.labels)
	p.name = cmp.Or(p.objectName, plainName, id)
	p.isObject = p.kind != "" && (versioned || p.objectName != "")
}

func (p *part) isNamed() bool { return p.kind != "" || p.name != "" }

// described names the document in a message.
func (p *part) described() phrase {
	if about := strings.Join(strings.Fields(p.kind+" "+p.name+" "+p.when), " "); about != "" {
		return say("document %d (%s)", p.document+1, excerpt(about))
	}
	return say("document %d", p.document+1)
}
