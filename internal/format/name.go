package format

import (
	"strconv"
	"strings"
)

// step is one move down a tree: to a map's key, or to a list's item if index is not negative.
type step struct {
	key   string
	index int
}

func keyStep(key string) step { return step{key: key, index: -1} }

func (s step) isIndex() bool { return s.index >= 0 }

// odd reports whether the step's key could be mistaken for another path in a flat name.
func (s step) odd(first bool) bool {
	return !s.isIndex() && (s.key == "" || strings.ContainsAny(s.key, ".[") || first && s.key[0] == '#')
}

// appendStep extends a flat name. An odd key is quoted if exact is set, and
// always if it looks quoted itself, so that no two paths have one exact name.
func appendStep(name []byte, s step, first, exact bool) []byte {
	switch {
	case s.isIndex():
		return append(strconv.AppendInt(append(name, '['), int64(s.index), 10), ']')
	case exact && s.odd(first) || strings.Contains(s.key, `["`):
		return append(strconv.AppendQuote(append(name, '['), s.key), ']')
	case !first:
		name = append(name, '.')
	}
	return append(name, s.key...)
}

// route leads to a node from the root of one of a file's documents.
type route struct {
	document int
	steps    []step
}

func documentPrefix(document int) string {
	if document == 0 {
		return ""
	}
	return "#" + strconv.Itoa(document+1)
}

// nameIn returns the name of a key in one of d's documents, given its name from that document's root.
func (d *Document) nameIn(document int, name string) string {
	switch {
	case document == 0:
		return name
	case d.format.Flat():
		return documentPrefix(document) + "." + name
	}
	return documentPrefix(document) + asRest(name)
}

func (r route) name(exact bool) string {
	name := []byte(documentPrefix(r.document))
	for i, s := range r.steps {
		name = appendStep(name, s, i == 0 && r.document == 0, exact)
	}
	return string(name)
}

func (r route) odd() bool {
	for i, s := range r.steps {
		if s.odd(i == 0 && r.document == 0) {
			return true
		}
	}
	return false
}

// cutStep takes one step off the rest of a name, which opens with '.' or '['.
func cutStep(rest string) (s step, after string, ok bool) {
	if rest[0] == '.' {
		end := 1
		for end < len(rest) && rest[end] != '.' && rest[end] != '[' {
			end++
		}
		return keyStep(rest[1:end]), rest[end:], end > 1
	}
	if quoted, err := strconv.QuotedPrefix(rest[1:]); err == nil && quoted[0] == '"' {
		key, _ := strconv.Unquote(quoted)
		s = keyStep(key)
		after, ok = strings.CutPrefix(rest[1+len(quoted):], "]")
	} else {
		var digits string
		digits, after, ok = strings.Cut(rest[1:], "]")
		s.index, err = strconv.Atoi(digits)
		ok = ok && err == nil && s.index >= 0 && strconv.Itoa(s.index) == digits
	}
	return s, after, ok && (after == "" || after[0] == '.' || after[0] == '[')
}

// splitSteps takes the rest of a name apart. It fails on a malformed one, and on one past the depth limit.
func splitSteps(rest string) ([]step, bool) {
	var steps []step
	for rest != "" {
		s, after, ok := cutStep(rest)
		if !ok || len(steps) == maxDepth {
			return nil, false
		}
		steps, rest = append(steps, s), after
	}
	return steps, true
}

// asRest gives a whole name the opening '.' or '[' that cutStep wants.
func asRest(name string) string {
	if strings.HasPrefix(name, "[") {
		return name
	}
	return "." + name
}
