package release

import (
	"bytes"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// NumberedAs numbers the documents of a scope's own file as they are in the file that its instances get, so that
// a key has one name in the scope. delivered may be zero, and own nil.
func NumberedAs(delivered Entry, own *format.Document) *format.Document {
	isLaidOver := len(delivered.Inherited) > 0 || delivered.IsOverride()
	if own == nil || !isLaidOver || !delivered.Format.HasDocuments() {
		return own
	}
	return format.AlignLayers(delivered.Document(), own)[0]
}

// beneath is the ancestors' file, as it is written, over which an own entry is laid.
func (l Layers) beneath(own Entry) (Entry, bool) {
	written := l.below(own.Ref).Written(own.Ref)
	return written, written.Kind != "" && laysOver(own.Format, written.Format)
}

// below is the layers without an own entry. An override for a selector lies over the scope's own file too.
func (l Layers) below(ref wire.Ref) Layers {
	if !ref.IsOverride() {
		return l[:len(l)-1]
	}
	own := l.Own().Clone()
	delete(own, ref)
	return l.Under(own)
}

// editKeys edits an own file. Its keys are named, and typed where it lacks them, as in the file that it overrides.
func (l Layers) editKeys(own Entry, edits []format.Edit) (format.File, error) {
	parent, overrides := l.beneath(own)
	if wouldTell := parent.Secret && !own.Secret; overrides && !wouldTell {
		return own.EditOver(parent.File, edits...)
	}
	return own.Edit(edits...)
}

// WithoutIdleOverrides returns the own entries without the files, among those named, that have no key left and
// change nothing in what they are laid over. Those are inherited again.
func (l Layers) WithoutIdleOverrides(refs []wire.Ref) Set {
	own := l.Own().Clone()
	for _, ref := range refs {
		entry, present := own[ref]
		if !present || ref.Kind != wire.File || len(l.stack(ref)) < 2 {
			continue
		}
		if ref.IsOverride() && entry.Document() != nil && len(ownKeys(entry)) == 0 {
			if _, laysOver := l.beneath(entry); laysOver {
				delete(own, ref)
			}
			continue
		}
		if document := entry.Document(); document == nil || len(document.Keys) > 0 {
			continue
		}
		parent, _ := l.beneath(entry)
		laid, err := format.Overlay(parent.File, entry.File)
		if err == nil && bytes.Equal(laid.Content, parent.Content) && (parent.Secret || !entry.Secret) {
			delete(own, ref)
		}
	}
	return own
}

// CheckSpelling refuses a resolved file in which layers spell one name in two ways, unless the file that instances
// had before, which may be zero, did so too.
func (l Layers) CheckSpelling(resolved, before Entry) []problem.Finding {
	stack := l.stack(resolved.Ref)
	if len(stack) < 2 {
		return nil
	}
	sources := func() []*format.Document {
		var documents []*format.Document
		for _, layer := range stack {
			documents = append(documents, layer.Entries[resolved.Ref].Document())
		}
		return append(documents, before.Document())
	}
	parents := slices.DeleteFunc(slices.Clone(resolved.Inherited), func(scope string) bool {
		return scope == stack[len(stack)-1].Scope
	})
	if slices.ContainsFunc(stack, func(layer Layer) bool { return layer.For != "" }) {
		parents = []string{resolved.Base().Name}
	}
	return errorsOf(resolved, format.CheckSpelling(resolved.Document(), problem.Join("%s or %s", parents), sources))
}
