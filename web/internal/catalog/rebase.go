package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// How many releases, and how many bytes of an entry's versions, are searched for the causes of a conflict.
const (
	maxAuthorScan  = 200
	maxAuthorBytes = 4 << 20
)

// Conflict is where an unpublished change meets what has been published since its base.
type Conflict struct {
	release.Clash
	Base int64
	// Published is the entry's name in the current release, which is another if the change renames it.
	Published wire.Ref
}

// Rebase merges unpublished changes with what has been published since their bases. One that is merged gets
// current's revision for its base. One that conflicts stays as it is. Each keeps its place, but follows the renames
// that have been published. After them come the files whose references must follow an item that they rename.
func Rebase(q store.Queries, scopeID int64, current release.Snapshot, changes []store.Held,
) ([]store.Held, []Conflict, error) {
	byBase := map[int64][]int{}
	for i, held := range changes {
		byBase[held.Base] = append(byBase[held.Base], i)
	}
	var conflicts []Conflict
	rebased := slices.Clone(changes)
	for revision, places := range byBase {
		if revision == current.Revision {
			continue
		}
		aligned, err := Align(q, scopeID, current, changes, revision)
		if err != nil {
			return nil, nil, err
		}
		merged, clashes := aligned.merge(places)
		for _, clash := range clashes {
			conflicts = append(conflicts, Conflict{clash, revision, aligned.Published(clash.Ref)})
			delete(merged, clash.Ref)
		}
		for _, i := range places {
			rebased[i] = aligned.Changes[i]
			if next, found := merged[rebased[i].Ref]; found {
				next.Stamp = changes[i].Stamp
				rebased[i] = next
			}
		}
	}
	slices.SortFunc(conflicts, func(a, b Conflict) int { return a.Compare(b.Ref) })
	return followReferences(current, rebased), conflicts, nil
}

// LayBlind lays what [Rebase] has made of changes over current's own entries. Whoever wrote them, a secret among them
// counts as a change, unless it has been merged with one that was published since, or is only renamed.
func LayBlind(q store.Queries, current release.Snapshot, changes, rebased []store.Held) (release.Set, error) {
	own := store.Overlay(current.Own, rebased)
	named, sources := current.Named(own), release.RenamesBetween(current.Own, own).Inverse()
	if !slices.ContainsFunc(rebased, func(held store.Held) bool { return named.Resolved.At(held.Ref).Sensitive() }) {
		return own, nil
	}
	layers, err := q.Layers(current.Ancestors, named.Own)
	if err != nil {
		return nil, err
	}
	for i, held := range changes {
		ref := rebased[i].Ref
		_, renamed := sources[ref]
		onlyRenamed := renamed && !release.Differs(named.Own, own, ref)
		if rebased[i].Base == held.Base && !onlyRenamed {
			layers.MarkBlind(named.Resolved, own, ref)
		}
	}
	return own, nil
}

// Causes lists the releases since a conflict's base that have a part in it, the oldest first.
// It leaves out those whose part cannot be told, since they or the ones before them have been pruned.
func Causes(q store.Queries, scope store.Scope, conflict Conflict) ([]store.Release, error) {
	headers, err := q.History(scope.ID, scope.Stable+1, int(min(max(scope.Stable-conflict.Base, 1), maxAuthorScan)))
	if err != nil {
		return nil, err
	}
	var causes []store.Release
	stable, parsed, clash := scope.Stable, 0, conflict.Clash
	clash.Ref = conflict.Published
	for _, header := range headers {
		if header.Revision != stable { // it was turned back
			continue
		}
		stable = header.Previous
		if header.Cause != "" || !header.MayHaveChanged(clash.Ref) {
			continue
		}
		renames := header.Renamed.Renames()
		var after release.Set
		before, err := q.OwnEntries(scope.ID, header.Previous)
		if err == nil {
			after, err = q.OwnEntries(scope.ID, header.Revision)
		}
		if store.IsPruned(err) {
			clash.Ref = renames.Inverse().Of(clash.Ref)
			continue
		}
		if err != nil {
			return nil, err
		}
		if clash.InKeys { // in which a rename has no part
			before = renames.Move(before)
		}
		if clash.Concerns(before, after) {
			causes = append(causes, header)
		}
		if parsed += len(after[clash.Ref].Content); parsed > maxAuthorBytes {
			break
		}
		clash.Ref = renames.Inverse().Of(clash.Ref)
	}
	if len(causes) == 0 && len(conflict.Keys) > 0 { // they meet a change elsewhere, such as the move of their anchor
		conflict.Keys = nil
		return Causes(q, scope, conflict)
	}
	slices.Reverse(causes)
	return causes, nil
}
