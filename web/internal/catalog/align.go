package catalog

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Aligned is the three sides of a merge after each has followed the others' renames.
type Aligned struct {
	Base    release.Set
	Current release.Snapshot
	// Changes are in the order given. Only those with this base have followed.
	Changes []store.Held

	// own are the renames among the changes, by their new names, and published those since the base, by the old.
	own, published release.Renames
	clashes        map[wire.Ref]release.Clash
}

// Align prepares the merge of those unpublished changes that started from a revision.
func Align(q store.Queries, scopeID int64, current release.Snapshot, changes []store.Held, revision int64,
) (Aligned, error) {
	base, err := q.OwnEntries(scopeID, revision)
	if err != nil {
		return Aligned{}, err
	}
	mine := store.Overlay(base, changes)
	crossing := release.Cross(base, mine, current.Own)
	a := Aligned{
		Current: current, Changes: slices.Clone(changes), clashes: map[wire.Ref]release.Clash{},
		own: release.RenamesBetween(base, mine).Inverse(), published: release.RenamesBetween(base, current.Own),
	}
	for _, clash := range crossing.Clashes {
		a.clashes[clash.Ref] = clash
	}
	inherited, err := inheritedRenames(q, scopeID, revision, current)
	if err != nil {
		return a, err
	}
	if len(inherited) > 0 {
		maps.Copy(crossing.Both, inherited)
		maps.Copy(inherited, crossing.Theirs)
		crossing.Theirs = inherited
	}
	keepApart(crossing, changes)
	a.Base, a.Current.Own = crossing.Both.Follow(base), crossing.Mine.Follow(current.Own)
	if len(crossing.Theirs) == 0 {
		return a, nil
	}
	followed, sources := crossing.Theirs.Follow(store.Overlay(nil, changes)), crossing.Theirs.Inverse()
	for i, held := range changes {
		if held.Base != revision {
			continue
		}
		ref := crossing.Theirs.Of(held.Ref)
		if !held.Deleted {
			a.Changes[i].Entry = followed[ref]
			continue
		}
		a.Changes[i].Ref = ref
		if from, renamed := sources[ref]; renamed {
			a.clashes[ref] = release.DeletedAndRenamed(ref, from)
		}
	}
	return a, nil
}

// inheritedRenames are those that ancestors have made since a revision. New overrides and references follow them.
func inheritedRenames(q store.Queries, scopeID, revision int64, current release.Snapshot) (release.Renames, error) {
	if len(current.Ancestors) == 0 || !current.Resolved.HasRenamed() {
		return nil, nil
	}
	earlier, err := q.ResolvedEntries(scopeID, revision)
	renames := release.RenamesBetween(earlier, current.Resolved)
	maps.DeleteFunc(renames, func(from, _ wire.Ref) bool { return len(earlier[from].Inherited) == 0 })
	return renames, err
}

// keepApart lets no change follow a rename to the name of another change.
func keepApart(crossing release.Crossing, changes []store.Held) {
	changed := map[wire.Ref]bool{}
	for _, held := range changes {
		changed[held.Ref] = true
	}
	for again := true; again; {
		again = false
		for from, to := range crossing.Theirs {
			if _, vacated := crossing.Theirs[to]; changed[from] && changed[to] && !vacated {
				delete(crossing.Theirs, from)
				delete(crossing.Both, from)
				again = true
			}
		}
	}
}

// Source is the name that the entry of a change had at the base.
func (a Aligned) Source(ref wire.Ref) wire.Ref { return a.own.Of(ref) }

// Published is the name that the entry of a change has in the current release, if that has it.
func (a Aligned) Published(ref wire.Ref) wire.Ref {
	if from, renamed := a.own[ref]; renamed {
		return a.published.Of(from)
	}
	return ref
}

// ClashesIn says whether a rename on either side keeps a change from being merged.
func (a Aligned) ClashesIn(ref wire.Ref) bool {
	_, clashes := a.clashes[ref]
	return clashes
}

// merge is [release.Merge] for the changes at these places, as far as their entries have changed since the base.
func (a Aligned) merge(places []int) (merged map[wire.Ref]store.Held, clashes []release.Clash) {
	mine := store.Overlay(nil, a.Changes)
	var refs []wire.Ref
	for _, i := range places {
		ref := a.Changes[i].Ref
		if clash, clashing := a.clashes[ref]; clashing {
			clashes = append(clashes, clash)
			continue
		}
		if !release.Differs(a.Base, a.Current.Own, ref) {
			continue
		}
		refs = append(refs, ref)
		// What is only renamed takes their content, though it be one value.
		theirs, kept := a.Current.Own[ref]
		if _, renamed := a.own[ref]; renamed && kept && !release.Differs(a.Base, mine, ref) {
			mine[ref] = theirs
		}
	}
	own, unmerged := release.Merge(a.Base, mine, a.Current, refs)
	merged = map[wire.Ref]store.Held{}
	for _, held := range store.Freeze(own, refs, a.Current.Revision) {
		merged[held.Ref] = held
	}
	return merged, append(clashes, unmerged...)
}

// followReferences updates the references to the items that the changes rename, in the files that have gained one
// since. A file that no change names gets one, after the others.
func followReferences(current release.Snapshot, changes []store.Held) []store.Held {
	if !slices.ContainsFunc(changes, func(held store.Held) bool { return held.Deleted && held.Kind == wire.Item }) {
		return changes
	}
	own := store.Overlay(current.Own, changes)
	renames := release.RenamesBetween(current.Own, own)
	for from := range renames {
		if _, replaced := own[from]; replaced {
			delete(renames, from)
		}
	}
	followed := renames.Follow(own)
	for _, ref := range release.Changed(own, followed) {
		if at := slices.IndexFunc(changes, func(held store.Held) bool { return held.Ref == ref }); at >= 0 {
			changes[at].Entry = followed[ref]
		} else {
			changes = append(changes, store.Held{Entry: followed[ref], Base: current.Revision})
		}
	}
	return changes
}
