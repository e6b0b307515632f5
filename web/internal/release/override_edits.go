package release

import (
	"maps"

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

// checkNoReferenceToOverride refuses what looks like a reference, but would reach instances as it is written.
func checkNoReferenceToOverride(file Entry) []problem.Finding {
	for _, item := range itemsIn(file.text()) {
		if base := wire.BaseName(item + "}"); base != item+"}" {
			const text = "a reference cannot name an override: write ${rollcall:%s}, which gives each instance its own value"
			return []problem.Finding{Fault(file.Name, text, base)}
		}
	}
	return nil
}
