package format

import "strings"

// KeyReader reads one key from many versions of a file. It is safe for concurrent use.
//
// It builds no tree: it passes over what cannot bear on the key and gives the
// rest to the format's parser. Where that leaves any doubt, it parses the whole file.
type KeyReader struct {
	key string
	// named, unless it is nil, gives the version in which the key has that name.
	named        func() *Document
	severalNamed bool
}

// NewKeyReader returns a reader of the key with the given flat name.
func NewKeyReader(key string) *KeyReader { return &KeyReader{key: key} }

// Value is what Parse and Lookup would give, for a file that parses. For any other file it means nothing.
func (r *KeyReader) Value(f File) (value string, found bool) {
	if !f.Format.Structured() {
		return "", false
	}
	if r.named != nil && (r.severalNamed || f.mayHaveSeveralDocuments()) {
		return r.valueByDocument(f)
	}
	search := keySearch{key: r.key}
	if search.run(f) {
		return search.value, search.matches > 0
	}
	doc, problem := f.parse()
	if problem != nil {
		return "", false
	}
	key, found := doc.Lookup(r.key)
	return key.Value, found
}

// keySearch looks for one key in one file.
type keySearch struct {
	key string

	matches int    // the values found whose flat name is the key
	value   string // of the last match
	odd     bool   // the way to the last match has an odd key
	parsed  int    // the bytes of text that were made into nodes

	spelled []byte // a buffer for one step of a name
}

// run reports whether the search settled what the key's value is, or that it has none.
func (s *keySearch) run(f File) bool {
	// Whether a key is listed with brackets depends on the file's other keys, and "" may name a root.
	if s.key == "" || strings.Contains(s.key, `["`) {
		return false
	}
	text, c, problem := f.text()
	if problem != nil {
		return false
	}
	var sure bool
	switch f.Format {
	case Properties:
		sure = s.inProperties(newSource(text, c))
	case Env:
		sure = s.inEnv(newSource(text, c))
	case INI:
		sure = s.inINI(newSource(text, c))
	case JSON, JSONC:
		sure = s.inJSON(newSource(text, c), f.Format == JSONC)
	case TOML:
		sure = s.inTOML(newSource(text, c))
	case YAML:
		sure = s.inYAML(text)
	}
	// Of several paths with one flat name, Document decides which keeps it.
	return sure && s.matches <= 1
}

// trail says how a node's flat name compares with the key. The zero trail leads elsewhere.
type trail struct {
	leads bool   // the key names this node, or could name one below it
	rest  string // the key after the node's name
	first bool   // the node is the first document's root, so no dot comes before the next step
	odd   bool   // the way here has an odd key
}

func (t trail) arrived() bool { return t.leads && t.rest == "" }

// root returns the trail of a document's root.
func (s *keySearch) root(document int) trail {
	rest, leads := strings.CutPrefix(s.key, documentPrefix(document))
	return trail{leads: leads, rest: rest, first: document == 0}
}

// follow returns the trail one step below t.
func (s *keySearch) follow(t trail, next step) trail {
	if !t.leads {
		return trail{}
	}
	s.spelled = appendStep(s.spelled[:0], next, t.first, false)
	length := len(s.spelled)
	if length > len(t.rest) || t.rest[:length] != string(s.spelled) {
		return trail{}
	}
	rest := t.rest[length:]
	endsStep := rest == "" || rest[0] == '.' || rest[0] == '['
	return trail{leads: endsStep, rest: rest, odd: t.odd || next.odd(t.first)}
}

// leaf notes a value with nothing below it, if it is the key's.
func (s *keySearch) leaf(t trail, value string) {
	if t.arrived() {
		s.matches++
		s.value, s.odd = value, t.odd
	}
}

// inTree searches a node that has been parsed.
func (s *keySearch) inTree(n *node, t trail) {
	if !t.leads {
		return
	}
	n = n.original()
	count := 0
	for child := range n.parsed() {
		next := keyStep(child.key)
		if n.isList() {
			next = step{index: count}
		}
		s.inTree(child, s.follow(t, next))
		count++
	}
	if count == 0 {
		s.leaf(t, leafValue(n))
	}
}
