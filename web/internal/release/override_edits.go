package release

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// overrideTarget finds the override that a change is about. It may be new, if the change writes to it.
func (l Layers) overrideTarget(ref wire.Ref, change Change) (wire.Ref, error) {
	if own, err := l.Own().Find(ref.Kind, ref.Name); err == nil {
		return own.Ref, nil
	}
	writes := replacesContent(change) || len(change.Edits) > 0
	written := Set{}
	for _, layer := range l {
		maps.Copy(written, layer.Entries)
	}
	other, err := written.Find(ref.Kind, ref.Name)
	switch {
	case err == nil && writes:
		return other.Ref, nil
	case err == nil:
		return ref, problem.Refuse(problem.Invalid, "%s is inherited from %s: change it there", other.Ref, l.Giver(other.Ref))
	case !writes:
		return ref, err
	}
	base, err := written.WithoutOverrides().Find(ref.Kind, ref.Base().Name)
	return base.For(ref.Selectors()...), err
}

// checkOverrideEdits refuses the edits that would not do what they say once an override is laid over its file.
func (l Layers) checkOverrideEdits(entry Entry, edits []format.Edit) error {
	below, laysOver := l.beneath(entry)
	if !laysOver {
		return nil
	}
	mine := NumberedAs(l.Written(entry.Ref), entry.Document())
	if below.Secret {
		return checkEditsOverSecret(entry, mine, problem.Verbatim(entry.Base().Name), edits)
	}
	all := below.Document()
	for _, edit := range edits {
		if _, inList := format.ListAround(edit.Key); edit.Delete && !inList && has(all, edit.Key) && !has(mine, edit.Key) {
			const text = "%s does not set %s, and an override cannot take a key away: give it another value"
			return problem.Refuse(problem.Invalid, text, entry.Name, edit.Key)
		}
	}
	return nil
}

// copiedByOverride is [Layers.Copied] for an override.
func (l Layers) copiedByOverride(next Entry) Copy {
	below, _ := l.beneath(next)
	document, copied := NumberedAs(below, next.Document()), Copy{From: next.Base().Name}
	had, own := l.Own()[next.Ref].Document(), ownKeys(below)
	for _, key := range keysOf(below.Document()) {
		if own[key.Name] && hasValue(document, key) && !hasValue(had, key) {
			copied.Keys++
		}
	}
	return copied
}

// WithSecretOverrides makes the overrides secret of each own entry that has become so. The result may be own.
func WithSecretOverrides(before, own Set) Set {
	marked := Set{}
	for ref, entry := range own {
		if ref.IsOverride() && !entry.Secret && own[ref.Base()].Secret && !before[ref.Base()].Secret {
			entry.Secret = true
			marked[ref] = entry
		}
	}
	if len(marked) == 0 {
		return own
	}
	own = own.Clone()
	maps.Copy(own, marked)
	return own
}

// CheckOrphans tells of the overrides whose entry goes while they stay, so that only their instances keep some of it.
// That is an error where the scope itself deletes the entry, and leaves its own override as it is.
// A new override with no entry gets a warning, since its name may be mistyped.
func (l Layers) CheckOrphans(stable Snapshot, resolved Set) (findings []problem.Finding) {
	own := l.Own()
	for _, ref := range slices.DeleteFunc(Refs(own), func(ref wire.Ref) bool { return !ref.IsOverride() }) {
		base := ref.Base()
		if stable.Own[ref].Kind == "" && resolved[base].Kind == "" {
			const text = "overrides nothing, since the scope has no %s: only the instances that it matches get one"
			findings = append(findings, Warn(ref.Name, text, base))
		}
		if stable.Resolved[base].Kind == "" || resolved[base].Kind != "" || Differs(stable.Own, own, ref) {
			continue
		}
		if stable.Own[base].Kind == "" {
			findings = append(findings, Warn(ref.Name, "overrides %s, which goes: its instances keep only this", base.Name))
		} else {
			findings = append(findings, Fault(ref.Name, "overrides %s, which goes: delete the override too", base.Name))
		}
	}
	return findings
}

// WrittenOverride is one layer's override, as far as it reaches the scope.
type WrittenOverride struct {
	Entry
	// Scope is empty for the scope's own.
	Scope string
	// Keys is nil for a secret.
	Keys []format.Key
}

// WrittenOverrides lists the overrides by their entries, and then from the farthest layer on.
// What a nearer scope hides is left out, since a viewer of this one may have no right to that.
func (l Layers) WrittenOverrides() (written []WrittenOverride) {
	s := l.selected()
	for _, base := range slices.SortedFunc(maps.Keys(s.byBase), wire.Ref.Compare) {
		overrides, hasSeveral := s.reaching(base), s.hasSeveralDocuments(base)
		for i, o := range overrides {
			hidden := s.hiddenKeys(o)
			for _, nearer := range overrides[i+1:] {
				if nearer.Ref == o.Ref {
					maps.Copy(hidden, replacedKeys(o.Entry, nearer.Entry))
				}
			}
			if !hidden[wholeEntry] {
				written = append(written, s.describe(o, hidden, hasSeveral))
			}
		}
	}
	return written
}

// hasSeveralDocuments says whether the documents of a file's variants may be numbered otherwise than an override's.
func (s selected) hasSeveralDocuments(base wire.Ref) bool {
	mayNumber := func(entry Entry) bool {
		if !entry.Format.HasDocuments() {
			return false
		}
		document := entry.Document()
		return document != nil && (len(document.KeysByDocument()) > 1 || len(document.Labels()) > 0)
	}
	return slices.ContainsFunc(s.layers, func(layer Layer) bool { return mayNumber(layer.Entries[base]) }) ||
		slices.ContainsFunc(s.byBase[base], func(o override) bool { return mayNumber(o.Entry) })
}

func (s selected) describe(o override, hidden keySet, renumber bool) WrittenOverride {
	described := WrittenOverride{Entry: o.Entry, Scope: s.layers[o.depth].Scope}
	sources := s.having(o.Ref)
	isSecret := func(layer Layer) bool { return layer.Entries[o.Ref].Secret }
	overSecret := o.Kind == wire.File && slices.ContainsFunc(sources.stackAsIs(o.Ref), isSecret)
	if described.Secret = o.Secret || described.Scope != "" && overSecret; described.Secret {
		return described
	}
	document := o.Document()
	named := document
	if renumber && !overSecret {
		named = NumberedAs(sources.written(o.Ref), document)
	}
	own := ownKeys(o.Entry)
	for i, key := range keysOf(document) {
		if own[key.Name] && !hidden[key.Name] {
			described.Keys = append(described.Keys, named.Keys[i])
		}
	}
	return described
}
