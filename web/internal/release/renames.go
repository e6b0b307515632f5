package release

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Identity is what an entry keeps when it is renamed.
func (e Entry) Identity() wire.Ref { return wire.Ref{Kind: e.Kind, Name: cmp.Or(e.FirstName, e.Name)} }

// HasRenamed says whether any entry has ever been renamed.
func (s Set) HasRenamed() bool {
	for _, entry := range s {
		if entry.FirstName != "" {
			return true
		}
	}
	return false
}

// identify settles the identities of entries that are added to own. One that a draft has deleted and adds again is
// still the published one. Any other must not be taken for an entry that was renamed from its name.
func (s Set) identify(added []wire.Ref, own, resolved Set) {
	holders := map[wire.Ref]wire.Ref{}
	for _, set := range []Set{resolved, own} {
		for ref, entry := range set {
			if entry.FirstName != "" {
				holders[entry.Identity()] = ref
			}
		}
	}
	for _, ref := range added {
		entry := s[ref]
		if published := resolved[ref]; len(published.Inherited) == 0 {
			entry.FirstName = published.FirstName
		}
		for n := 2; cmp.Or(holders[entry.Identity()], ref) != ref; n++ {
			entry.FirstName = ref.Name + "\n" + strconv.Itoa(n) // no name has a line feed
		}
		s[ref] = entry
	}
}

// Renames gives the new name of each renamed entry, by its old one.
type Renames map[wire.Ref]wire.Ref

// RenamesBetween pairs the entries that are one under two names. The sets may be any number of releases apart.
// An entry that takes the place of another is a change to that one, and no rename.
func RenamesBetween(before, after Set) Renames {
	renames := namesChanged(before, after)
	sources := renames.Inverse()
	for to := range sources {
		_, occupied := before[to]
		if _, vacated := renames[to]; !occupied || vacated {
			continue
		}
		// Its source stays where it is, and so is in the way of the next.
		for from, found := sources[to]; found; from, found = sources[from] {
			delete(renames, from)
		}
	}
	return renames
}

// namesChanged is [RenamesBetween] with the entries that take the place of another.
func namesChanged(before, after Set) Renames {
	if !before.HasRenamed() && !after.HasRenamed() {
		return nil
	}
	left, arrived := before.lacking(after), after.lacking(before)
	renames := Renames{}
	for identity, from := range left {
		if to := arrived[identity]; len(from) == 1 && len(to) == 1 {
			renames[from[0]] = to[0]
		}
	}
	return renames
}

// lacking lists, by identity, the entries that other does not have under the same name.
func (s Set) lacking(other Set) map[wire.Ref][]wire.Ref {
	refs := map[wire.Ref][]wire.Ref{}
	for ref, entry := range s {
		if identity := entry.Identity(); other[ref].Identity() != identity {
			refs[identity] = append(refs[identity], ref)
		}
	}
	return refs
}

// Old lists the old names, in order.
func (r Renames) Old() []wire.Ref { return slices.SortedFunc(maps.Keys(r), wire.Ref.Compare) }

// Inverse gives the old names by the new ones.
func (r Renames) Inverse() Renames {
	inverse := make(Renames, len(r))
	for from, to := range r {
		inverse[to] = from
	}
	return inverse
}

// Of is an entry's name after the renames. An override for a selector follows its entry.
func (r Renames) Of(ref wire.Ref) wire.Ref {
	if to, renamed := r[ref]; renamed {
		return to
	}
	if to, renamed := r[ref.Base()]; renamed {
		return to.For(ref.Selectors()...)
	}
	return ref
}

// Touched lists the old names and the new, and those of the resolved files that refer to a renamed item.
func (r Renames) Touched(resolved Set) []wire.Ref {
	sources := r.Inverse()
	refs := append(r.Old(), sources.Old()...)
	isRenamed := func(key string) bool { return sources[wire.Ref{Kind: wire.Item, Name: key}] != wire.Ref{} }
	for ref, entry := range resolved {
		if slices.ContainsFunc(entry.Uses, isRenamed) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Move gives the entries their new names, and leaves all content as it is. The result may be set itself.
func (r Renames) Move(set Set) Set {
	if len(r) == 0 {
		return set
	}
	moved := make(Set, len(set))
	for ref, entry := range set {
		if r.Of(ref) == ref {
			moved[ref] = r.move(entry)
		}
	}
	for from, entry := range set {
		if to := r.Of(from); to != from {
			moved[to] = r.move(entry)
		}
	}
	return moved
}

func (r Renames) move(entry Entry) Entry {
	if to := r.Of(entry.Ref); to != entry.Ref {
		entry.FirstName, entry.Ref = entry.Identity().Name, to
	}
	entry.Uses = slices.Clone(entry.Uses)
	for i, key := range entry.Uses {
		entry.Uses[i] = r.Of(wire.Ref{Kind: wire.Item, Name: key}).Name
	}
	slices.Sort(entry.Uses)
	return entry
}

// Follow is Move for entries as they are written: their references follow the items. A file in which they cannot
// stays as it is, and fails when it is resolved.
func (r Renames) Follow(set Set) Set {
	followed, keys := r.Move(set), r.items()
	if len(keys) == 0 {
		return followed
	}
	for ref, entry := range followed {
		if ref.Kind != wire.File {
			continue
		}
		if file, err := entry.RenameReferences(keys); err == nil {
			entry.File = file
			followed[ref] = entry
		}
	}
	return followed
}

func (r Renames) items() map[string]string {
	keys := map[string]string{}
	for from, to := range r {
		if from.Kind == wire.Item && !from.IsOverride() {
			keys[from.Name] = to.Name
		}
	}
	return keys
}

// Named is the snapshot as it would be if its own entries had the names that they have in own.
func (s Snapshot) Named(own Set) Snapshot {
	renames := RenamesBetween(s.Own, own)
	s.Own, s.Resolved = renames.Follow(s.Own), renames.Move(s.Resolved)
	return s
}

// aligned is the delta without its renames, and with the same variants on both sides.
func (d Delta) aligned() Delta {
	return Delta{RenamesBetween(d.Before, d.After).Move(d.Before), d.After}.Filled()
}

// Crossing is the renames of two changes that start from the same entries.
type Crossing struct {
	// Mine and Theirs are those that one side alone makes, and that the other can follow. Both has all that hold.
	Mine, Theirs, Both Renames
	// Clashes are the renames that the other side stands in the way of, under their new names.
	Clashes []Clash
}

// Cross works out which renames each side must follow, for the three sets to call every entry the same.
func Cross(base, mine, theirs Set) Crossing {
	c := Crossing{Mine: RenamesBetween(base, mine), Theirs: RenamesBetween(base, theirs), Both: Renames{}}
	ours, others := maps.Clone(c.Mine), maps.Clone(c.Theirs)
	for _, from := range ours.Old() {
		to := ours[from]
		other, renamed := others[from]
		_, kept := theirs[from]
		_, taken := theirs[to]
		_, vacated := ours[to]
		switch {
		case renamed && other != to:
			const text = "one renames %s to %s, and the other to %s"
			c.Clashes = append(c.Clashes, clashOf(to, text, from.Name, other.Name, to.Name))
		case renamed:
			c.Both[from] = to
		case !kept:
			c.Clashes = append(c.Clashes, DeletedAndRenamed(to, from))
		case taken && !vacated:
			c.Clashes = append(c.Clashes, addedAndRenamed(to, from))
		default:
			continue
		}
		delete(c.Mine, from)
		delete(c.Theirs, from)
	}
	for from, to := range c.Theirs {
		_, vacated := others[to]
		if added, taken := mine[to]; taken && !vacated && added.Identity() != theirs[to].Identity() {
			delete(c.Theirs, from)
			c.Clashes = append(c.Clashes, addedAndRenamed(to, from))
		}
	}
	maps.Copy(c.Both, c.Mine)
	maps.Copy(c.Both, c.Theirs)
	return c
}

// DeletedAndRenamed is the clash of a rename with a deletion.
func DeletedAndRenamed(to, from wire.Ref) Clash {
	return clashOf(to, "one deletes %s, and the other renames it", from.Name)
}

func addedAndRenamed(to, from wire.Ref) Clash {
	return clashOf(to, "one adds it, and the other renames %s to it", from.Name)
}

// RenamedSince is the clash of a change that is made to an entry's old name.
func RenamedSince(from, to wire.Ref) Clash {
	return clashOf(from, "it has been renamed to %s", to.Name)
}

func clashOf(ref wire.Ref, cause string, args ...any) Clash {
	said := problem.Say(cause, args...)
	return Clash{Ref: ref, Conflict: format.Conflict{Cause: said.Text}, said: said}
}
