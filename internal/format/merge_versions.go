package format

import (
	"maps"
	"slices"
	"strconv"
)

// version is one text of a file that is merged. Its File is in UTF-8, so that any key fits into it.
type version struct {
	File
	// codec is the charset and the BOM that it came with.
	codec   [2]string
	doc     *Document
	meaning *meaning
}

// versionOf leaves the meaning out, which depends on the other versions.
func versionOf(f File) (version, bool) {
	doc, problem := f.parseOrEmpty()
	if problem != nil {
		return version{}, false
	}
	plain := File{Format: f.Format, Content: []byte(doc.src.text)}
	return version{File: plain, codec: [2]string{doc.src.codec.name, doc.src.codec.bom}, doc: doc}, true
}

func (v version) duplicates() (count int) {
	eachWritten(v.doc.roots, func(n *node) {
		if n.hidden {
			count++
		}
	})
	return count
}

// merger holds the three versions, with their documents paired.
type merger struct {
	base, mine, theirs version
	documents          numbering
	want               *meaning
}

func newMerger(base, mine, theirs File) (*merger, *Conflict) {
	format, agreed := newer(base.Format, mine.Format, theirs.Format)
	if !agreed || format.Family() != base.Format.Family() {
		return nil, &Conflict{Cause: otherFormat}
	}
	if !format.Structured() {
		return nil, &Conflict{Cause: noKeys}
	}
	m := &merger{}
	for _, side := range []struct {
		file File
		into *version
	}{{base, &m.base}, {theirs, &m.theirs}, {mine, &m.mine}} {
		if side.file.Format != format && !readsAlikeAs(format, side.file) {
			return nil, &Conflict{Cause: otherFormat}
		}
		side.file.Format = format
		v, parses := versionOf(side.file)
		if !parses {
			return nil, &Conflict{Cause: doesNotParse}
		}
		v.meaning = meaningAmong(&m.documents, v.doc)
		*side.into = v
	}
	if isInDoubt(m.base.doc, m.mine.doc) || isInDoubt(m.base.doc, m.theirs.doc) {
		return nil, &Conflict{Cause: unclearDocuments}
	}
	return m, nil
}

// newer is the value of the side that has changed it, unless they have changed it in different ways.
func newer[T comparable](base, mine, theirs T) (value T, agreed bool) {
	if mine == base {
		return theirs, true
	}
	return mine, theirs == base || theirs == mine
}

// readsAlikeAs reports whether another dialect finds the same keys and values in a file.
func readsAlikeAs(dialect Format, f File) bool {
	own, parses := versionOf(f)
	f.Format = dialect
	other, alsoParses := versionOf(f)
	return parses && alsoParses && len(DiffKeys(own.doc, other.doc)) == 0
}

// meaningAmong names d's documents like those of the earlier versions that they pair with.
func meaningAmong(earlier *numbering, d *Document) *meaning {
	names := map[int]string{}
	for document, number := range earlier.add(d.parts(), true) {
		names[document] = strconv.Itoa(number)
	}
	file := meaningOf(d, names)
	if len(names) == 0 { // the keys are deleted, and not their document
		file.put(keyStep("0"), &meaning{typ: EmptyMap})
	}
	return file
}

// meaningOfProposal leaves the merger's documents as they are.
func (m *merger) meaningOfProposal(d *Document) *meaning {
	documents := m.documents
	documents.known = slices.Clone(documents.known)
	documents.numbers, documents.taken = maps.Clone(documents.numbers), maps.Clone(documents.taken)
	return meaningAmong(&documents, d)
}

// isInDoubt reports whether documents have come or gone among some that only their order tells apart.
func isInDoubt(base, changed *Document) bool {
	was, is := base.parts(), changed.parts()
	return len(was) != len(is) && len(pair(was, is, true).doubts) > 0
}
