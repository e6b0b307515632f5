package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// WithoutRepeats leaves out of the changed entries those variants whose change the others show: a key that changes
// for everyone is told once, and so is an override, in however many combinations it has a part.
func (d Delta) WithoutRepeats(changed []wire.Ref) []wire.Ref {
	if !slices.ContainsFunc(changed, wire.Ref.IsOverride) {
		return changed
	}
	// told has each entry that changes for everyone or for one selector, and common the former.
	told, common := map[wire.Ref]bool{}, map[wire.Ref]*keyChanges{}
	for _, ref := range changed {
		selectors := len(ref.Selectors())
		told[ref.Base()] = told[ref.Base()] || selectors < 2
		if selectors == 0 {
			common[ref] = &keyChanges{}
		}
	}
	return slices.DeleteFunc(slices.Clone(changed), func(ref wire.Ref) bool {
		switch selectors := len(ref.Selectors()); {
		case selectors > 1:
			return told[ref.Base()]
		case selectors == 0 || common[ref.Base()] == nil:
			return false
		}
		shared := common[ref.Base()]
		if shared.changes == nil {
			*shared = d.keyChanges(ref.Base())
		}
		return shared.byKeys && shared.holds(d.keyChanges(ref))
	})
}

// keyChanges is what changes in an entry. byKeys says that it has keys that may be looked at, on both sides.
type keyChanges struct {
	byKeys  bool
	changes map[keyChange]bool
}

type keyChange struct {
	key, old, next, oldType, nextType string
	existed, exists                   bool
}

func (d Delta) keyChanges(ref wire.Ref) keyChanges {
	found := keyChanges{changes: map[keyChange]bool{}}
	before, after := d.Before[ref], d.After[ref]
	if before.Secret || after.Secret || before.standsIn || after.standsIn {
		return found
	}
	was, is := before.Document(), after.Document()
	if found.byKeys = was != nil && is != nil; !found.byKeys {
		return found
	}
	for _, change := range format.DiffNames(was, is) {
		c := keyChange{key: change.Key, oldType: change.OldType, nextType: change.NewType}
		if c.existed = change.Old != nil; c.existed {
			c.old = *change.Old
		}
		if c.exists = change.New != nil; c.exists {
			c.next = *change.New
		}
		found.changes[c] = true
	}
	return found
}

func (k keyChanges) holds(other keyChanges) bool {
	for change := range other.changes {
		if !k.changes[change] {
			return false
		}
	}
	return other.byKeys
}
