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
}

// Rebase merges unpublished changes with what has been published since their bases. One that is merged gets
// current's revision for its base. One that conflicts stays as it is.
func Rebase(q store.Queries, scopeID int64, current release.Snapshot, changes []store.Held,
) ([]store.Held, []Conflict, error) {
	byBase := map[int64][]wire.Ref{}
	for _, held := range changes {
		byBase[held.Base] = append(byBase[held.Base], held.Ref)
	}
	mine := store.Overlay(nil, changes)
	merged, clashing := map[wire.Ref]store.Held{}, map[wire.Ref]release.Clash{}
	for revision, refs := range byBase {
		if revision == current.Revision {
			continue
		}
		base, err := q.OwnEntries(scopeID, revision)
		if err != nil {
			return nil, nil, err
		}
		refs = slices.DeleteFunc(refs, func(ref wire.Ref) bool { return !release.Differs(base, current.Own, ref) })
		own, clashes := release.Merge(base, mine, current, refs)
		for _, held := range store.Freeze(own, refs, current.Revision) {
			merged[held.Ref] = held
		}
		for _, clash := range clashes {
			clashing[clash.Ref] = clash
		}
	}
	var conflicts []Conflict
	rebased := slices.Clone(changes)
	for i, held := range changes {
		if clash, clashes := clashing[held.Ref]; clashes {
			conflicts = append(conflicts, Conflict{clash, held.Base})
		} else if next, found := merged[held.Ref]; found {
			next.Stamp = held.Stamp
			rebased[i] = next
		}
	}
	return rebased, conflicts, nil
}

// LayBlind lays what [Rebase] has made of changes over current's own entries. Whoever wrote them, a secret among them
// counts as a change, unless it has been merged with one that was published since.
func LayBlind(q store.Queries, current release.Snapshot, changes, rebased []store.Held) (release.Set, error) {
	own := store.Overlay(current.Own, rebased)
	if !slices.ContainsFunc(changes, func(held store.Held) bool { return current.Resolved[held.Ref].Sensitive() }) {
		return own, nil
	}
	layers, err := q.Layers(current.Ancestors, current.Own)
	if err != nil {
		return nil, err
	}
	for i, held := range changes {
		if rebased[i].Base == held.Base {
			layers.MarkBlind(current.Resolved, own, held.Ref)
		}
	}
	return own, nil
}

// Causes lists the releases since a conflict's base that have a part in it, the oldest first.
func Causes(q store.Queries, scope store.Scope, conflict Conflict) ([]store.Release, error) {
	headers, err := q.History(scope.ID, scope.Stable+1, int(min(max(scope.Stable-conflict.Base, 1), maxAuthorScan)))
	if err != nil {
		return nil, err
	}
	var causes []store.Release
	stable, parsed := scope.Stable, 0
	for _, header := range headers {
		if header.Revision != stable { // it was turned back
			continue
		}
		stable = header.Previous
		namesAll := len(header.Changed) == header.ChangedCount
		if header.Cause != "" || namesAll && !slices.Contains(header.Changed, conflict.Ref.String()) {
			continue
		}
		before, err := q.OwnEntries(scope.ID, header.Previous)
		if err != nil {
			return nil, err
		}
		after, err := q.OwnEntries(scope.ID, header.Revision)
		if err != nil {
			return nil, err
		}
		if conflict.Concerns(before, after) {
			causes = append(causes, header)
		}
		if parsed += len(after[conflict.Ref].Content); parsed > maxAuthorBytes {
			break
		}
	}
	if len(causes) == 0 && len(conflict.Keys) > 0 { // they meet a change elsewhere, such as the move of their anchor
		conflict.Keys = nil
		return Causes(q, scope, conflict)
	}
	slices.Reverse(causes)
	return causes, nil
}
