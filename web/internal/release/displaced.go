package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Displaced is what some edits meet in a file, own or inherited. The values are as they are written.
type Displaced struct {
	// Replaced are the keys that the edits set, or that change or go along with those.
	Replaced []format.Key
	// Alike are the keys that stay, and of which an edit adds another spelling.
	Alike []format.Key
}

// Displaced holds a file against the form that edits have given it in the own entries next.
// It leaves out an inherited file that is secret.
func (l Layers) Displaced(next Set, ref wire.Ref, edits []format.Edit) Displaced {
	before, after := l.Written(ref), l.Under(next).Written(ref)
	if parent, overrides := l.beneath(next[ref]); overrides && parent.Secret {
		before, after = l.Own()[ref], next[ref]
	}
	was := before.Document()
	if was == nil {
		return Displaced{}
	}
	replaced, alike := map[string]bool{}, map[string]bool{}
	for _, change := range shownChanges(was, after.Document()) {
		replaced[change.Key] = change.Old != nil
	}
	for _, edit := range edits[:min(len(edits), maxAdditions)] {
		if key, found := was.Target(edit.Key); found {
			replaced[key.Name] = true
			continue
		}
		for _, key := range was.Respellings(edit.Key) {
			alike[key.Name] = true
		}
	}
	pick := func(wanted func(name string) bool) []format.Key {
		keys := slices.DeleteFunc(slices.Clone(was.Keys), func(key format.Key) bool { return !wanted(key.Name) })
		return keys[:min(len(keys), maxListed)]
	}
	return Displaced{
		Replaced: pick(func(name string) bool { return replaced[name] }),
		Alike:    pick(func(name string) bool { return alike[name] && !replaced[name] }),
	}
}
