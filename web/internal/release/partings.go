package release

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Parting is a rename in one layer that something else does not follow.
type Parting struct {
	// Source is the scope of the layer with the rename. It is empty for the own entries.
	Source   string
	From, To wire.Ref
	// Fault refuses the rename to whoever asks for it.
	Fault problem.Finding
	// Why tells a descendant what keeps it from a rename that has been made, and what must come before a catch-up.
	Why problem.Phrase
}

// HasRenamed says whether an entry of any layer has ever been renamed.
func (l Layers) HasRenamed() bool {
	return slices.ContainsFunc(l, func(layer Layer) bool { return layer.Entries.HasRenamed() })
}

// Partings lists each rename in one layer since earlier that another layer does not follow: one that would
// part an override from its entry, make an override of another entry, or leave a reference behind.
// A rename that several layers make together counts once.
func (l Layers) Partings(earlier Layers) (partings []Parting) {
	type pairing struct {
		from, to wire.Ref
		other    string
	}
	seen := map[pairing]bool{}
	for _, source := range l {
		renames := namesChanged(earlier.Of(source.Scope), source.Entries)
		for _, from := range slices.DeleteFunc(renames.Old(), wire.Ref.IsOverride) {
			rename := Parting{Source: source.Scope, From: from, To: renames[from]}
			for _, other := range l {
				pair := pairing{from, rename.To, other.Scope}
				if other.Scope != source.Scope && !seen[pair] {
					seen[pair] = true
					partings = append(partings, other.partings(earlier.Of(other.Scope), source, rename)...)
				}
			}
		}
	}
	return partings
}

// partings is Partings for one rename of source, and for a layer that had these entries before.
func (l Layer) partings(had Set, source Layer, rename Parting) (partings []Parting) {
	from, to := rename.From, rename.To
	stays := func(ref wire.Ref) bool {
		for other, entry := range l.Entries {
			isFor := other == ref || other.IsOverride() && other.Base() == ref
			if isFor && had[other].Kind != "" && entry.Identity() == had[other].Identity() {
				return true
			}
		}
		return false
	}
	add := func(fault problem.Finding, why problem.Phrase) {
		rename.Fault, rename.Why = fault, why
		if l.Scope != "" && !stays(to) {
			const text = "%s has renamed %s to %s, and %s has not followed: first catch up there, or change its %s"
			rename.Why = problem.Say(text, source.spell(), from.Name, to.Name, l.spell(), fault.Name)
		}
		partings = append(partings, rename)
	}
	if stays(from) && !stays(to) {
		const text = "is also an entry of %s, and the rename to %s would part the two: " +
			"delete the override first, or add the new entry and delete the old one"
		const why = "%s has renamed %s to %s, and the override here takes the new name only in a catch-up"
		add(Fault(from.Name, text, l.spell(), to.Name), problem.Say(why, source.spell(), from.Name, to.Name))
	}
	if stays(to) {
		const text = "is an entry of %s already, and the rename of %s would make one override the other: " +
			"choose another name"
		const why = "%s has renamed %s to %s, which is an entry of %s already: first rename or delete that one"
		add(Fault(to.Name, text, l.spell(), from.Name), problem.Say(why, source.spell(), from.Name, to.Name, l.spell()))
	}
	if from.Kind != wire.Item || len(partings) > 0 {
		return partings
	}
	_, reused := source.Entries[from]
	for _, ref := range Refs(l.Entries) {
		meansAnother := reused && Differs(had, l.Entries, ref)
		if !meansAnother && l.Entries[ref].usesItem(from.Name) {
			const text = "refers to ${rollcall:%s} in %s, which the rename to %s cannot edit: " +
				"add the new item, refer to it there, and then delete the old one"
			const why = "%s has renamed %s to %s, and the reference in %s follows only in a catch-up"
			add(Fault(ref.Name, text, from.Name, l.spell(), to.Name),
				problem.Say(why, source.spell(), from.Name, to.Name, ref.Name))
		}
	}
	return partings
}

// Rejoined returns the own entries with each override that earlier had under the name that the overridden entry has
// now, and with the references to the ancestors' renamed items following. It also returns what it has renamed.
//
// References stay in a file that has been edited since, and so does an edited override unless evenEdited is set.
// What cannot follow is left for [Layers.Partings] to find.
func (l Layers) Rejoined(earlier Layers, evenEdited bool) (Set, Renames) {
	had, own := earlier.Own(), l.Own()
	ownRenames, moves, items := namesChanged(had, own), Renames{}, Renames{}
	for _, source := range l[:len(l)-1] {
		before := earlier.Of(source.Scope)
		renames := namesChanged(before, source.Entries)
		maps.Copy(items, renames)
		for ref, override := range had {
			is, wanted := ownRenames.Of(ref), renames.Of(ref)
			was := before[ref.Base()]
			overrode := was.Kind != "" && source.Entries[wanted.Base()].Identity() == was.Identity()
			mayMove := own[is].Identity() == override.Identity() && (evenEdited || !Differs(had, own, ref))
			if overrode && mayMove && is != wanted {
				moves[is] = wanted
			}
		}
	}
	moves.dropBlocked(own)
	rejoined, keys := moves.Move(own).Clone(), items.items()
	for ref, entry := range own {
		if ref.Kind != wire.File || len(keys) == 0 || Differs(had, own, ref) {
			continue
		}
		if file, err := entry.RenameReferences(keys); err == nil {
			entry = rejoined[moves.Of(ref)]
			entry.File = file
			rejoined[entry.Ref] = entry
		}
	}
	return rejoined, moves
}

// dropBlocked leaves out the renames that would put one entry of the set in the place of another.
func (r Renames) dropBlocked(set Set) {
	for before := -1; before != len(r); {
		before = len(r)
		claimed := map[wire.Ref]bool{}
		for _, from := range r.Old() {
			to := r[from]
			_, occupied := set[to]
			if _, vacated := r[to]; claimed[to] || occupied && !vacated {
				delete(r, from)
			}
			claimed[to] = true
		}
	}
}
