package release

import "github.com/rollcall-config/rollcall/internal/wire"

// MarkBlind sets [Entry.Blind] on an entry of own that takes the place of a secret, or of a reference to one.
// The layers and the resolved entries are those of the release that it is written over.
func (l Layers) MarkBlind(resolved, own Set, ref wire.Ref) {
	entry, present := own[ref]
	if present && ref.IsOverride() {
		resolved = Set{ref: resolved.At(ref)}
	}
	switch {
	case !present, !entry.Secret && !Differs(l.Own(), own, ref):
		return
	case resolved[ref].Secret:
		entry.Blind = true
	case resolved[ref].HoldsSecret:
		entry.Blind = len(LostReferences(l.Written(ref), l.Under(own).Written(ref))) > 0
	}
	own[ref] = entry
}
