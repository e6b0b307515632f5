package release

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxSideBySide is the largest text that a diff carries whole.
const maxSideBySide = 1 << 20

// EntryDiff is an entry that differs.
type EntryDiff struct {
	wire.Ref
	// Change is what [ChangeKind] says, or [Renamed].
	Change, Format string
	// From is the old name of a renamed entry. Edited says that more than its name changes,
	// and UsedBy names the files whose references follow an item.
	From   string
	Edited bool
	UsedBy []string
	// For has the selectors of a variant. It is empty for an override as it is written.
	For []string
	// Secret marks a secret on either side, of which no text is shown.
	Secret bool
	// Purged marks a purged content on either side, so that there is no text to compare.
	Purged bool
	// Emptied marks a text that had content, and is left with only white space.
	Emptied bool
	Notes   []problem.Phrase
	Unified string
	Keys    []format.KeyChange
	// OldText and NewText are nil for secrets, binary files and large ones, and where TextsWithheld is set.
	OldText, NewText *string

	// A [Differ] sets the rest.

	TextsWithheld bool
	Look          Look
}

// Visible is a set of entries with the form in which people may see it.
type Visible struct {
	Exact, Shown Set
	// resolved says that names with selectors are variants, and not overrides as they are written.
	resolved bool
}

// Delivered is the Visible of resolved entries.
func Delivered(exact, shown Set) Visible { return Visible{exact, shown, true} }

// Plain is the Visible of a scope's own entries.
func Plain(set Set) Visible { return Visible{Exact: set, Shown: set} }

// ChangeKind says "added", "changed" or "deleted".
func ChangeKind(before, after Set, ref wire.Ref) string {
	if entry, existed := before[ref]; !existed || entry.standsIn {
		return "added"
	}
	if entry, exists := after[ref]; !exists || entry.standsIn {
		return "deleted"
	}
	return "changed"
}

// Summary is a diff of resolved entries with no content in it. listed is what [Delta.WithoutRepeats] has left of
// the changed ones, which spares finding that again unless entries are renamed.
func Summary(before, after Set, listed []wire.Ref) []EntryDiff {
	var diffs []EntryDiff
	c := compared(Delivered(before, before), Delivered(after, after))
	if len(c.sources) > 0 {
		listed = c.changed()
	}
	for _, ref := range listed {
		diffs = append(diffs, c.outline(ref))
	}
	return diffs
}

// Renamed is the change of an entry that has a new name, whatever else happens to it.
const Renamed = "renamed"

// comparison is two sets of entries, of which before has been given the names of after.
type comparison struct {
	before, after Visible
	// sources are the old names, by the new.
	sources Renames
}

func compared(before, after Visible) comparison {
	renames := RenamesBetween(before.Exact, after.Exact)
	before.Exact, before.Shown = renames.Move(before.Exact), renames.Move(before.Shown)
	if after.resolved {
		exact, shown := Delta{before.Exact, after.Exact}.Filled(), Delta{before.Shown, after.Shown}.Filled()
		before, after = Delivered(exact.Before, shown.Before), Delivered(exact.After, shown.After)
	}
	return comparison{before, after, renames.Inverse()}
}

func (c comparison) changed() []wire.Ref {
	refs := append(Changed(c.before.Exact, c.after.Exact), c.sources.Old()...)
	if c.after.resolved {
		for ref, entry := range c.after.Exact {
			if entry.standsIn != c.before.Exact[ref].standsIn { // an override comes or goes, be it with no effect
				refs = append(refs, ref)
			}
		}
	}
	slices.SortFunc(refs, wire.Ref.Compare)
	if refs = slices.Compact(refs); c.after.resolved {
		return Delta{c.before.Shown, c.after.Shown}.WithoutRepeats(refs)
	}
	return refs
}

func (c comparison) outline(ref wire.Ref) EntryDiff {
	before, after := c.before.Exact, c.after.Exact
	diff := EntryDiff{Ref: ref, Change: ChangeKind(before, after, ref), Secret: before[ref].Secret || after[ref].Secret}
	if c.after.resolved {
		diff.For = ref.Selectors()
	}
	diff.Purged = c.before.Shown[ref].Purged || c.after.Shown[ref].Purged
	if from, renamed := c.sources[ref]; renamed {
		diff.Change, diff.From = Renamed, from.Name
		diff.Edited = Differs(before, after, ref) || Differs(c.before.Shown, c.after.Shown, ref)
	}
	return diff
}

// usedBy names the files that refer to a renamed item.
func (c comparison) usedBy(item wire.Ref) (files []string) {
	if _, renamed := c.sources[item]; !renamed || item.Kind != wire.Item {
		return nil
	}
	for _, entry := range c.after.Exact {
		if slices.Contains(entry.Uses, item.Name) {
			files = append(files, entry.Name)
		}
	}
	slices.Sort(files)
	return files[:min(len(files), maxListed)]
}

// DiffEntry describes one entry that differs. One that is renamed is found by its new name.
func DiffEntry(before, after Visible, ref wire.Ref) EntryDiff {
	return compared(before, after).entry(ref)
}

func (c comparison) entry(ref wire.Ref) EntryDiff {
	before, after := c.before, c.after
	old, existed := before.Shown[ref]
	next, exists := after.Shown[ref]
	diff := c.outline(ref)
	diff.Format, diff.Secret = string(next.Format), old.Secret || next.Secret
	if !exists {
		diff.Format = string(old.Format)
	}
	if diff.Purged {
		diff.Notes = []problem.Phrase{purgedNote(old, next)}
		return diff
	}
	if existed && exists {
		differs := next.Blind || !bytes.Equal(before.Exact[ref].Content, after.Exact[ref].Content)
		diff.Notes = notes(old, next, differs)
		if ref.IsOverride() && !old.Sensitive() && !next.Sensitive() && old.same(next) && diff.Change != Renamed {
			diff.Notes = append(diff.Notes, problem.Say("its instances get the same as before"))
		}
	}
	if diff.Secret || diff.Change == Renamed && !diff.Edited {
		return diff
	}
	oldText, oldReadable := old.Readable()
	newText, newReadable := next.Readable()
	if existed && !oldReadable || exists && !newReadable {
		diff.Notes = append(diff.Notes, problem.Say("not text: %d bytes, was %d", len(next.Content), len(old.Content)))
		return diff
	}
	if existed && exists && oldText == newText && old.Charset == next.Charset && !bytes.Equal(old.Content, next.Content) {
		diff.Notes = append(diff.Notes, problem.Say("only the BOM differs"))
	}
	diff.Emptied = exists && strings.TrimSpace(newText) == "" && strings.TrimSpace(oldText) != ""
	if max(len(oldText), len(newText)) <= maxSideBySide {
		diff.OldText, diff.NewText = new(oldText), new(newText)
	}
	if ref.Kind == wire.Item {
		oldText, newText = asLine(oldText, existed), asLine(newText, exists)
	}
	diff.Unified = format.UnifiedDiff("a/"+cmp.Or(diff.From, ref.Name), "b/"+ref.Name, oldText, newText)
	if oldKeys, newKeys := old.Document(), next.Document(); (oldKeys != nil) == existed && (newKeys != nil) == exists {
		diff.Keys = shownChanges(oldKeys, newKeys)
		diff.noteKeys("through a YAML anchor, these change too", format.Followers(diff.Keys, oldKeys, newKeys))
		if existed && exists && (old.HoldsSecret || next.HoldsSecret) && !next.Blind {
			diff.noteHiddenChanges(before.Exact[ref], after.Exact[ref], newKeys)
		}
	}
	return diff
}

// shownChanges pairs documents, except the only ones of two versions, which people read as one that was edited.
func shownChanges(old, next *format.Document) []format.KeyChange {
	if old != nil && next != nil && len(old.KeysByDocument()) == 1 && len(next.KeysByDocument()) == 1 {
		return format.DiffNames(old, next)
	}
	return format.DiffKeys(old, next)
}

const secretChanges = "a secret in it changes"

// noteHiddenChanges tells of what changes for instances, though not in the form that people see. That form is
// made from the layers anew, so it hides not only a new secret, but also that they once gave another result.
func (d *EntryDiff) noteHiddenChanges(old, next Entry, shown *format.Document) {
	listed := map[string]bool{}
	for _, change := range d.Keys {
		listed[change.Key] = true
	}
	var relaid []string
	secretChanged := false
	for _, change := range shownChanges(old.Document(), next.Document()) {
		key, _ := shown.Lookup(change.Key)
		switch {
		case listed[change.Key]:
		case change.Old != nil && strings.Contains(key.Value, referenceStart):
			secretChanged = true
		default:
			relaid = append(relaid, change.Key)
		}
	}
	ofSecret := func(note problem.Phrase) bool { return note.Text == secretChanges }
	if i := slices.IndexFunc(d.Notes, ofSecret); i >= 0 && !secretChanged {
		d.Notes[i] = problem.Say("the same layers now give another text")
	}
	d.noteKeys("these change for instances too", relaid)
}

// maxListed bounds the keys that one note names.
const maxListed = 200

func (d *EntryDiff) noteKeys(heading string, keys []string) {
	if len(keys) == 0 {
		return
	}
	note := problem.Say("%s: %s", problem.Fixed(heading), strings.Join(keys[:min(len(keys), maxListed)], ", "))
	if len(keys) > maxListed {
		note = problem.Say("%s and %d more", note, len(keys)-maxListed)
	}
	d.Notes = append(d.Notes, note)
}

func asLine(value string, present bool) string {
	if present {
		return value + "\n"
	}
	return ""
}

func notes(old, next Entry, contentDiffers bool) []problem.Phrase {
	var notes []problem.Phrase
	if old.Format != next.Format {
		notes = append(notes, problem.Say("the format changes from %s to %s", old.Format, next.Format))
	}
	if old.Charset != next.Charset {
		notes = append(notes, problem.Say("the charset changes from %s to %s", old.Charset, next.Charset))
	}
	switch {
	case next.Secret && !old.Secret:
		notes = append(notes, problem.Say("it becomes secret"))
	case old.Secret && !next.Secret:
		notes = append(notes, problem.Say("it stops being secret"))
	case !next.Secret && contentDiffers && bytes.Equal(old.Content, next.Content):
		notes = append(notes, problem.Say(secretChanges))
	case !next.Secret && next.HoldsSecret && !old.HoldsSecret:
		notes = append(notes, problem.Say("it now holds a secret"))
	}
	return notes
}
