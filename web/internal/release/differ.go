package release

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// TextBudget is how many bytes of whole texts one answer carries. It fits both sides of the largest file that has them.
const TextBudget = 2 * maxSideBySide

// NamesOnly is a focus that no entry has.
const NamesOnly = "-"

// Differ makes the diffs of one answer. It works each distinct one out once, and keeps whole texts within [TextBudget].
type Differ struct {
	digest func([]byte) string
	// focus is empty, or the [Place] of the one entry to describe. All others are then only named.
	focus string

	spent  int
	byPair map[pair]EntryDiff
	byLook map[Look]EntryDiff
}

// Look identifies all that a diff shows apart from its whole texts. It is zero for one that shows no content.
type Look [sha256.Size]byte

// pair is all that an entry's diff depends on.
type pair struct {
	ref, from               wire.Ref
	change                  string
	before, after           side
	shownBefore, shownAfter side
}

type side struct {
	present, secret, holdsSecret, blind bool
	format                              format.Format
	charset, digest                     string
}

// NewDiffer identifies content by digest, which should remember what it has hashed.
func NewDiffer(digest func([]byte) string, focus string) *Differ {
	return &Differ{digest: digest, focus: focus, byPair: map[pair]EntryDiff{}, byLook: map[Look]EntryDiff{}}
}

// Place names one entry of one scope in an answer.
func Place(scope string, ref wire.Ref) string { return scope + " " + ref.String() }

// Diff describes each of a scope's entries that differs, with secrets masked.
func (d *Differ) Diff(scope string, before, after Visible) []EntryDiff {
	var diffs []EntryDiff
	c := compared(before, after)
	for _, ref := range c.changed() {
		if d.focus == "" || d.focus == Place(scope, ref) {
			diff := d.entry(c, ref)
			diff.UsedBy = c.usedBy(ref)
			diffs = append(diffs, diff)
		} else {
			diffs = append(diffs, c.outline(ref))
		}
	}
	return diffs
}

// Size is about how many bytes the diffs so far hold between them.
func (d *Differ) Size() int {
	size := d.spent
	for _, diff := range d.byLook {
		size += 3 * len(diff.Unified) // its keys repeat the changed lines, with their names in full
	}
	return size
}

func (d *Differ) entry(c comparison, ref wire.Ref) EntryDiff {
	key := pair{
		ref, c.sources[ref], ChangeKind(c.before.Exact, c.after.Exact, ref),
		d.side(c.before.Exact, ref), d.side(c.after.Exact, ref), d.side(c.before.Shown, ref), d.side(c.after.Shown, ref),
	}
	if diff, known := d.byPair[key]; known {
		return diff
	}
	diff := c.entry(ref)
	diff.Look = lookOf(diff)
	twin, repeated := d.byLook[diff.Look]
	if repeated {
		diff.Unified, diff.Keys = twin.Unified, twin.Keys
	}
	if diff.OldText != nil {
		size := len(*diff.OldText) + len(*diff.NewText)
		if repeated || d.spent+size > TextBudget {
			diff.OldText, diff.NewText, diff.TextsWithheld = nil, nil, true
		} else {
			d.spent += size
		}
	}
	if !repeated && diff.Look != (Look{}) {
		d.byLook[diff.Look] = diff
	}
	d.byPair[key] = diff
	return diff
}

func (d *Differ) side(set Set, ref wire.Ref) side {
	return sideIn(set, ref, d.digest)
}

func sideIn(set Set, ref wire.Ref, digestOf func([]byte) string) side {
	entry, present := set[ref]
	digest := digestOf(entry.Content)
	return side{present, entry.Secret, entry.HoldsSecret, entry.Blind, entry.Format, entry.Charset, digest}
}

func lookOf(diff EntryDiff) (look Look) {
	if diff.Unified == "" && len(diff.Keys) == 0 && diff.OldText == nil {
		return look
	}
	diff.OldText, diff.NewText = nil, nil
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(diff) // strings always encode, and a hash takes all
	hash.Sum(look[:0])
	return look
}
