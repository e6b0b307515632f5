package format

import (
	"slices"
	"strings"
)

// RenameReferences makes each reference to a key of names one to that key's new name, and changes no other byte.
// What stands in a comment is no reference, and stays. The error is a *Problem.
func (f File) RenameReferences(names map[string]string) (File, error) {
	return outcome(f.renameReferences(names))
}

func (f File) renameReferences(names map[string]string) (File, *Problem) {
	if f.Format == Binary || len(names) == 0 {
		return f, nil
	}
	text, _, problem := f.text()
	if problem != nil {
		return File{}, problem
	}
	isRenamed := func(ref found) bool { return names[ref.key] != "" }
	if !slices.ContainsFunc(findReferences(text, f.Format == Properties), isRenamed) { // which spares most a parse
		return f, nil
	}
	r, problem := f.findHolders()
	if problem != nil {
		return File{}, problem
	}
	w := newWriter(r.doc.src)
	var want []string
	for _, h := range r.holders {
		for _, ref := range h.references {
			key := ref.key
			if isRenamed(ref) {
				key = names[ref.key]
				colon, closingBrace := ref.start+strings.IndexByte(text[ref.start:], ':'), ref.end-1
				w.replace(span{colon + 1, closingBrace}, key)
			}
			want = append(want, key)
		}
	}
	renamed, problem := f.withText(w.result())
	if problem != nil {
		return File{}, problem
	}
	if !renamed.refersTo(want) {
		return File{}, refusal("the new name would not be read as part of a reference here")
	}
	return renamed, nil
}

// refersTo says whether the file is sound, and has references to these keys alone, in this order.
func (f File) refersTo(keys []string) bool {
	r, problem := f.findHolders()
	if problem != nil {
		return false
	}
	var written []string
	for _, h := range r.holders {
		sameKey := func(a, b found) bool { return a.key == b.key }
		if h.scalar != nil && !slices.EqualFunc(findReferences(h.scalar.value, false), h.references, sameKey) {
			return false
		}
		for _, ref := range h.references {
			written = append(written, ref.key)
		}
	}
	return slices.Equal(written, keys)
}
