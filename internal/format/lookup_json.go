package format

import "slices"

// jsonSearch enters the collections that lead to the key, and passes over all other values.
type jsonSearch struct {
	jsonParser
	search *keySearch
}

func (s *keySearch) inJSON(src *source, commented bool) bool {
	src.slashComments = commented
	j := jsonSearch{jsonParser{source: src}, s}
	return j.find(s.root(0))
}

// find searches the next value, and reports whether it is sure of what it saw.
func (j *jsonSearch) find(t trail) bool {
	opener := j.peek()
	switch {
	case !t.leads:
		j.passValue()
		return true
	case opener == '{':
		return j.findAmong(t, EmptyMap, '}')
	case opener == '[':
		return j.findAmong(t, EmptyList, ']')
	}
	var scalar node
	if j.value(&scalar, 0) != nil {
		return false
	}
	j.search.parsed += scalar.text.end - scalar.text.start
	j.search.leaf(t, scalar.value)
	return true
}

// findAmong searches the entries of the collection that opens at the offset.
func (j *jsonSearch) findAmong(t trail, typ Type, closer byte) bool {
	j.offset++
	if j.peek() == closer {
		j.offset++
		j.search.leaf(t, leafValue(&node{typ: typ}))
		return true
	}
	var followed []step
	for index := 0; ; index++ {
		next := step{index: index}
		if typ == EmptyMap {
			var entry node
			if j.key(&entry) != nil {
				return false
			}
			next = keyStep(entry.key)
		}
		below := j.search.follow(t, next)
		if below.leads {
			if slices.Contains(followed, next) { // a duplicate, which hides what was found in the first
				return false
			}
			followed = append(followed, next)
		}
		if !j.find(below) {
			return false
		}
		separator := j.peek()
		j.offset++
		if separator != ',' {
			return separator == closer
		}
		if j.endsAfterComma(closer) {
			j.offset++
			return true
		}
	}
}

// passValue moves to the comma or bracket after the next value.
func (j *jsonSearch) passValue() {
	depth := 0
	for j.offset < len(j.text) {
		next := j.offset + 1
		switch j.text[j.offset] {
		case '"':
			next = j.quotedEnd(j.offset, '"', '\\')
		case '/':
			next = max(next, j.slashCommentEnd(j.offset))
		case '$':
			next = max(next, j.offset+referenceLength(j.text[j.offset:]))
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return
			}
			depth--
		case ',':
			if depth == 0 {
				return
			}
		}
		j.offset = next
	}
}
