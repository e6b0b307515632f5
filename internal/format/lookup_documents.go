package format

import (
	"strings"
	"sync"
)

// NewKeyReaderOf returns a reader of the key that has the given name in one version of a file.
// In other versions it finds that key's document wherever it stands.
func NewKeyReaderOf(key string, named File) *KeyReader {
	parse := func() *Document {
		doc, _ := named.parse() // without one, names are taken as they are
		return doc
	}
	return &KeyReader{key: key, named: sync.OnceValue(parse), severalNamed: named.mayHaveSeveralDocuments()}
}

// mayHaveSeveralDocuments looks for a separator below the first line.
func (f File) mayHaveSeveralDocuments() bool {
	if !f.Format.HasDocuments() {
		return false
	}
	text, _, _ := f.text()
	if f.Format == Properties {
		return mayHavePropertiesSeparator(text)
	}
	return strings.Contains(text, "\n"+yamlSeparator) || strings.Contains(text, "\r"+yamlSeparator)
}

// valueByDocument is Value for files that may have several documents.
func (r *KeyReader) valueByDocument(f File) (value string, found bool) {
	doc, problem := f.parse()
	if problem != nil {
		return "", false
	}
	if named := r.named(); named != nil && max(len(named.roots), len(doc.roots)) > 1 {
		doc = Align(named, doc)[1]
	}
	key, found := doc.Lookup(r.key)
	return key.Value, found
}
