package format

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

const referenceStart = "${rollcall"

// Reference is one ${rollcall:KEY} in a file.
type Reference struct {
	Key          string
	Line, Column int
}

// found is a reference in text.
type found struct {
	span
	key string
}

// filled is a reference and the value that takes its place.
type filled struct {
	span
	value string
}

// cutReference returns the key and length of the reference that text opens with, or a length of 0.
// With escapedColon it also takes what Java's Properties.store writes: `\:`, and \uXXXX for what is not ASCII.
func cutReference(text string, escapedColon bool) (string, int) {
	rest, ok := strings.CutPrefix(text, referenceStart)
	if escapedColon {
		rest = strings.TrimPrefix(rest, `\`)
	}
	if !ok || !strings.HasPrefix(rest, ":") {
		return "", 0
	}
	var key strings.Builder
	for rest = rest[1:]; ; {
		end := strings.IndexAny(rest, "{}\"'\\\r\n\t")
		if end < 0 {
			return "", 0
		}
		key.WriteString(rest[:end])
		rest = rest[end:]
		if rest[0] == '}' && key.Len() > 0 {
			return key.String(), len(text) - len(rest) + 1
		}
		escapesOtherScript := strings.HasPrefix(rest, `\u`) && rest >= `\u0080`
		if !escapedColon || !escapesOtherScript {
			return "", 0
		}
		size, whole := unescapeUTF16(&key, rest)
		if size == 0 || !whole {
			return "", 0
		}
		rest = rest[size:]
	}
}

func referenceLength(text string) int {
	_, length := cutReference(text, false)
	return length
}

func isReference(text string) bool { return text != "" && referenceLength(text) == len(text) }

// findReferences returns the references in text, stopping at one past the limit.
func findReferences(text string, escapedColon bool) []found {
	var all []found
	for offset := 0; len(all) <= maxReferences; {
		i := strings.Index(text[offset:], referenceStart)
		if i < 0 {
			break
		}
		offset += i
		key, length := cutReference(text[offset:], escapedColon)
		if length > 0 {
			all = append(all, found{span{offset, offset + length}, key})
		}
		offset += max(length, 1)
	}
	return all
}

const (
	tooManyReferences = "the file has more than the limit of 100,000 references"
	misplaced         = "a ${rollcall:KEY} reference can stand only in a value"
)

// holder is a stretch of a file that has references in it.
type holder struct {
	references []found
	scalar     *node // in structured formats
	cdata      bool  // in XML
}

// referenced is a file with its references, by the values that hold them.
type referenced struct {
	doc     *Document
	holders []holder
}

func (f File) findHolders() (referenced, *Problem) {
	if f.Format == Binary {
		return referenced{}, nil
	}
	text, c, problem := f.text()
	if problem != nil {
		return referenced{}, problem
	}
	all := findReferences(text, f.Format == Properties)
	if len(all) == 0 {
		return referenced{}, nil
	}
	if len(all) > maxReferences {
		return referenced{}, refusal(tooManyReferences)
	}
	var r referenced
	src := newSource(text, c)
	switch f.Format {
	case Text:
		r.doc, r.holders = &Document{src: src}, []holder{{references: all}}
	case XML:
		r.doc = &Document{src: src}
		r.holders, problem = xmlHolders(src, all)
	default:
		if r.doc, problem = parseSource(f.Format, src); problem == nil {
			r.holders, problem = scalarHolders(r.doc, all)
		}
	}
	return r, problem
}

// within returns the references that start in sp.
func within(all []found, sp span) []found {
	from := sort.Search(len(all), func(i int) bool { return all[i].start >= sp.start })
	to := sort.Search(len(all), func(i int) bool { return all[i].start >= sp.end })
	return all[from:max(from, to)]
}

// scalarHolders assigns references to scalars. Those in keys are refused, and the rest are in comments.
func scalarHolders(doc *Document, all []found) ([]holder, *Problem) {
	var holders []holder
	pending := slices.Clone(doc.roots)
	if doc.src.ini != nil {
		pending = append(pending, doc.src.ini.directives...)
	}
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = append(pending[:len(pending)-1], n.written()...)
		if inKey := within(all, span{n.entry.start, n.keyEnd}); len(inKey) > 0 {
			return nil, doc.src.problem(inKey[0].start, misplaced)
		}
		if strings.Contains(n.key, referenceStart+":") && n.ini != nil { // in its section's name
			return nil, doc.src.problem(n.entry.start, misplaced)
		}
		if n.isCollection() || n.target != nil {
			continue
		}
		body := n.text
		if doc.format == YAML && n.style == multiLiteral { // its first line may end in a comment
			body.start = doc.src.nextLine(body.start)
		}
		if inside := within(all, body); len(inside) > 0 {
			if last := inside[len(inside)-1]; last.end > body.end {
				return nil, doc.src.problem(last.start, "the value ends inside this reference: put the value in quotes")
			}
			holders = append(holders, holder{references: inside, scalar: n})
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return a.references[0].start - b.references[0].start })
	return holders, nil
}

// References returns each ${rollcall:KEY} outside comments, in file order.
// A file that has none is not parsed. The error is a *Problem.
func (f File) References() ([]Reference, error) {
	r, problem := f.findHolders()
	if problem != nil {
		return nil, problem
	}
	var references []Reference
	offset, column := 0, 1
	for _, h := range r.holders {
		for _, ref := range h.references {
			src := r.doc.src
			if start := src.lineStart(ref.start); start > offset {
				offset, column = start, 1
			}
			column += utf8.RuneCountInString(src.text[offset:ref.start])
			offset = ref.start
			references = append(references, Reference{Key: ref.key, Line: src.line(offset), Column: column})
		}
	}
	return references, nil
}

// Resolve replaces each reference by the value that lookup gives, escaped so that
// the format's parser reads back exactly that value. A key that lookup lacks is
// left as written, and values are not scanned again. The error is a *Problem,
// and holds nothing that lookup returned. See also [File.Doubts].
func (f File) Resolve(lookup func(key string) (string, bool)) (File, error) {
	return outcome(f.resolve(lookup))
}

func (f File) resolve(lookup func(key string) (string, bool)) (File, *Problem) {
	r, problem := f.findHolders()
	if problem != nil || len(r.holders) == 0 {
		return f, problem
	}
	w := newWriter(r.doc.src)
	w.lenient = true
	values, problem := r.lookUp(lookup)
	if problem != nil || len(values) == 0 {
		return f, problem
	}
	for _, h := range r.holders {
		if problem := h.fill(w, f.Format, values); problem != nil {
			return File{}, problem
		}
		if w.refused != nil {
			return File{}, w.problem(h.references[0].start, "%s", w.refused.SafePhrase).about(h.references[0].key)
		}
		if w.size > maxFileSize {
			return File{}, refusal(tooLarge)
		}
	}
	result, problem := f.rewrite(w, r.doc.roots)
	if problem != nil { // its message may quote a value
		return File{}, refusal("the references cannot be filled in: %s", problem.SafePhrase)
	}
	return result, nil
}

// lookUp fetches each value once, and refuses an oversized result before any of it is built.
func (r referenced) lookUp(lookup func(key string) (string, bool)) (map[string]string, *Problem) {
	values := map[string]string{}
	size := len(r.doc.src.text)
	for _, h := range r.holders {
		for _, ref := range h.references {
			value, ok := values[ref.key]
			if !ok {
				if value, ok = lookup(ref.key); !ok {
					continue
				}
				if !utf8.ValidString(value) {
					return nil, r.doc.src.problem(ref.start, "the item's value is not text").about(ref.key)
				}
				values[ref.key] = value
			}
			size += len(value) - (ref.end - ref.start)
		}
	}
	if size > maxFileSize {
		return nil, refusal(tooLarge)
	}
	return values, nil
}

func (h holder) fill(w *writer, f Format, values map[string]string) *Problem {
	var fills []filled
	for _, ref := range h.references {
		if value, ok := values[ref.key]; ok {
			fills = append(fills, filled{ref.span, value})
		}
	}
	switch {
	case len(fills) == 0:
	case f == Text:
		for _, fill := range fills {
			w.replace(fill.span, fill.value)
		}
	case f == XML:
		fillXML(w, fills, h.cdata)
	default:
		n := h.scalar
		inValue := findReferences(n.value, false)
		if !slices.EqualFunc(inValue, h.references, func(a, b found) bool { return a.key == b.key }) {
			return w.problem(h.references[0].start, "the value has references both with and without escapes in them: write each as ${rollcall:KEY}")
		}
		n.value = substitute(n.value, inValue, values)
		if n.style == bare && n.tag == "" && !f.Flat() {
			n.typ = evidentType(n.value)
		}
		f.syntax().fill(w, n, fills)
	}
	return nil
}

func substitute(text string, references []found, values map[string]string) string {
	var out strings.Builder
	done := 0
	for _, ref := range references {
		if value, ok := values[ref.key]; ok {
			out.WriteString(text[done:ref.start])
			out.WriteString(value)
			done = ref.end
		}
	}
	return out.String() + text[done:]
}
