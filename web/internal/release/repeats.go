package release

import (
	"bytes"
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
	common := map[wire.Ref]*keyChanges{}
	for _, ref := range changed {
		if !ref.IsOverride() {
			common[ref] = &keyChanges{}
		}
	}
	return slices.DeleteFunc(WithoutCombinations(changed), func(ref wire.Ref) bool {
		if !ref.IsOverride() || common[ref.Base()] == nil {
			return false
		}
		if d.changesAlike(ref, ref.Base()) {
			return true
		}
		shared := common[ref.Base()]
		if shared.changes == nil {
			*shared = d.keyChanges(ref.Base())
		}
		return shared.byKeys && shared.holds(d.keyChanges(ref))
	})
}

// WithoutCombinations leaves out the variants for several selectors of each entry that is also named with fewer.
func WithoutCombinations(refs []wire.Ref) []wire.Ref {
	told := map[wire.Ref]bool{}
	for _, ref := range refs {
		told[ref.Base()] = told[ref.Base()] || len(ref.Selectors()) < 2
	}
	isTold := func(ref wire.Ref) bool { return len(ref.Selectors()) > 1 && told[ref.Base()] }
	return slices.DeleteFunc(slices.Clone(refs), isTold)
}

// changesAlike says, with no parsing, that the same lines change at the same place in two files with keys.
func (d Delta) changesAlike(a, b wire.Ref) bool {
	first, isKnown := d.hunk(a)
	second, isKnownToo := d.hunk(b)
	return isKnown && isKnownToo && bytes.Equal(first.old, second.old) && bytes.Equal(first.next, second.next) &&
		(bytes.Equal(first.above, second.above) || bytes.Equal(first.below, second.below))
}

// hunk is the lines from the first to the last that change, with those around them.
type hunk struct{ above, old, next, below []byte }

func (d Delta) hunk(ref wire.Ref) (hunk, bool) {
	before, after := d.Before[ref], d.After[ref]
	isOpen := func(e Entry) bool { return e.Format.Structured() && !e.Secret && !e.Purged && !e.standsIn }
	if !isOpen(before) || !isOpen(after) || before.Format != after.Format || before.Charset != after.Charset {
		return hunk{}, false
	}
	old, next := before.Content, after.Content
	start, end := 0, 0
	for start < min(len(old), len(next)) && old[start] == next[start] {
		start++
	}
	start = bytes.LastIndexByte(old[:start], '\n') + 1
	for start+end < min(len(old), len(next)) && old[len(old)-1-end] == next[len(next)-1-end] {
		end++
	}
	_, below, _ := bytes.Cut(old[len(old)-end:], []byte("\n"))
	return hunk{old[:start], old[start : len(old)-len(below)], next[start : len(next)-len(below)], below}, true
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
