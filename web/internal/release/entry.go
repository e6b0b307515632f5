// Package release holds the rules of content: entries, changes, inheritance,
// checks, diffs and promotion. It does no I/O.
package release

import (
	"bytes"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Entry is a file or an item. Its content is shared, and never modified.
type Entry struct {
	wire.Ref
	format.File
	Secret bool
	// FirstName is the name that it had before its first rename, by which it is known in any two releases.
	// It is empty for most entries, and has no part in whether two are the same.
	FirstName string
	// Blind marks what someone has written over a secret that they may not see, and the files that it goes into.
	// It differs from any stored entry, so that no answer says whether they have guessed right. It is never stored.
	Blind bool
	// Purged says that the content is gone for good, or was made of one that is. Content then only tells it from others.
	Purged bool

	// The rest is set on resolved entries alone.

	// HoldsSecret marks a file into which a secret item is resolved.
	HoldsSecret bool
	// Inherited names the ancestors that the entry comes from or is laid over.
	Inherited []string
	// Uses holds the keys of the items that a file refers to.
	Uses []string
	// standsIn marks a variant that its set lacks, and that [Set.Filled] has put there. It is never stored.
	standsIn bool
}

// Sensitive says whether the content must be encrypted and masked.
func (e Entry) Sensitive() bool { return e.Secret || e.HoldsSecret }

func (e Entry) same(other Entry) bool {
	return e.Format == other.Format && e.Charset == other.Charset && e.Blind == other.Blind &&
		e.Secret == other.Secret && e.HoldsSecret == other.HoldsSecret && bytes.Equal(e.Content, other.Content)
}

// Readable is the content as text. A binary file has none, nor one that does not decode.
func (e Entry) Readable() (string, bool) {
	if e.Purged {
		return "", false
	}
	if e.Kind == wire.Item {
		return string(e.Content), true
	}
	if e.Format == format.Binary {
		return "", false
	}
	text, err := e.Text()
	return text, err == nil
}

// Document is the file's keys, or nil if its format has none or it does not parse.
func (e Entry) Document() *format.Document {
	if e.Kind != wire.File || !e.Format.Structured() || e.Purged {
		return nil
	}
	document, err := e.Parse()
	if err != nil {
		return nil
	}
	return document
}

// Set is a scope's entries.
type Set map[wire.Ref]Entry

// Refs lists the entries of all the sets, each once, in order.
func Refs(sets ...Set) []wire.Ref {
	var refs []wire.Ref
	for _, set := range sets {
		refs = slices.AppendSeq(refs, maps.Keys(set))
	}
	slices.SortFunc(refs, wire.Ref.Compare)
	return slices.Compact(refs)
}

// Clone is a copy that can be modified, even of a nil set.
func (s Set) Clone() Set {
	clone := make(Set, len(s))
	maps.Copy(clone, s)
	return clone
}

// HoldsSecrets says whether any entry is sensitive.
func (s Set) HoldsSecrets() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s)), Entry.Sensitive)
}

// Differs says whether one entry is present in one set only, or is not the same in both.
func Differs(a, b Set, ref wire.Ref) bool {
	first, inA := a[ref]
	second, inB := b[ref]
	return inA != inB || !first.same(second)
}

// Changed lists the entries that differ, in order.
func Changed(a, b Set) []wire.Ref {
	var refs []wire.Ref
	for ref := range a {
		if Differs(a, b, ref) {
			refs = append(refs, ref)
		}
	}
	for ref := range b {
		if _, inA := a[ref]; !inA {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, wire.Ref.Compare)
	return refs
}

// Find looks an entry up. The kind may be empty where the name alone is enough.
func (s Set) Find(kind wire.Kind, name string) (Entry, error) {
	file, isFile := s[wire.Ref{Kind: wire.File, Name: name}]
	item, isItem := s[wire.Ref{Kind: wire.Item, Name: name}]
	switch {
	case kind == "" && isFile && isItem:
		return Entry{}, problem.Refuse(problem.Invalid, "%q is both a file and an item: say file:%s or item:%s", name, name, name)
	case isFile && kind != wire.Item:
		return file, nil
	case isItem && kind != wire.File:
		return item, nil
	}
	var names []string
	for ref := range s {
		if kind == "" || ref.Kind == kind {
			names = append(names, ref.Name)
		}
	}
	if kind == "" {
		kind = "entry"
	}
	return Entry{}, Unknown(string(kind), name, names)
}

// Names spells out at most limit of the refs.
func Names(refs []wire.Ref, limit int) []string {
	names := make([]string, min(len(refs), limit))
	for i := range names {
		names[i] = refs[i].String()
	}
	return names
}
