package store

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// historyPage is how many releases one round of queries looks at.
const historyPage = 250

// EntryPast is the releases in which an entry's content differs from that in the stable one before, newest first.
type EntryPast struct {
	Changes []Release
	// Unknown is 0, or the revision at which the search has met pruned history. That one or any before it may have
	// changed the entry too.
	Unknown int64
}

// EntryHistory is History for the releases that change an entry.
func (q Queries) EntryHistory(scopeID int64, side Side, ref wire.Ref, before int64, limit int) (EntryPast, error) {
	return q.EntryHistoryFrom(scopeID, side, ref, 0, before, limit)
}

// EntryHistoryFrom is EntryHistory that goes no further back than a revision.
func (q Queries) EntryHistoryFrom(scopeID int64, side Side, ref wire.Ref, from, before int64, limit int,
) (past EntryPast, err error) {
	from = max(from, 1)
	for len(past.Changes) < limit && past.Unknown == 0 && before > from {
		var page []Release
		next, err := again(func() (_ EntryPast, err error) {
			if page, err = q.History(scopeID, before, historyPage); err != nil {
				return EntryPast{}, err
			}
			page = slices.DeleteFunc(page, func(header Release) bool { return header.Revision < from })
			return q.changing(page, side, ref)
		})
		if err != nil {
			return past, err
		}
		if len(page) == 0 { // the rows have run out early, unless there have never been any
			scope, err := q.ScopeByID(scopeID)
			past.Unknown = min(before-1, scope.PrunedTo)
			return past, err
		}
		past = EntryPast{append(past.Changes, next.Changes...), next.Unknown}
		before = page[len(page)-1].Revision
	}
	if len(past.Changes) > limit {
		past = EntryPast{Changes: past.Changes[:limit]}
	}
	return past, nil
}

// changing keeps those of one scope's releases that change the entry, up to the first that cannot be compared.
func (q Queries) changing(page []Release, side Side, ref wire.Ref) (past EntryPast, err error) {
	suspects := slices.DeleteFunc(slices.Clone(page), func(header Release) bool {
		if side == Own {
			return header.Cause != ""
		}
		return !header.MayHaveChanged(ref)
	})
	if len(suspects) == 0 {
		return past, nil
	}
	var revisions []int64
	for _, header := range suspects {
		revisions = append(revisions, header.Previous)
	}
	previous, err := all[Release](q.db.Where("scope_id = ? AND revision IN ?", page[0].ScopeID, revisions))
	if err != nil {
		return past, err
	}
	compared := slices.DeleteFunc(slices.Concat(suspects, previous), func(header Release) bool { return header.Pruned })
	parts, err := q.readFor(manifestsOf(compared, side), side, ref)
	if err != nil {
		return past, err
	}
	addresses := map[int64]string{0: ""}
	for _, header := range compared {
		found, _ := parts.findOn(header.manifest(side), side, ref)
		addresses[header.Revision] = found.Address
	}
	for _, header := range suspects {
		after, hasAfter := addresses[header.Revision]
		before, hasBefore := addresses[header.Previous]
		if !hasAfter || !hasBefore {
			past.Unknown = header.Revision
			break
		}
		if before != after {
			past.Changes = append(past.Changes, header)
		}
	}
	return past, nil
}

// ChangedBetween lists the entries that differ for instances between two revisions. It reads no content.
func (q Queries) ChangedBetween(scopeID, from, to int64) ([]wire.Ref, error) {
	return again(func() ([]wire.Ref, error) { return q.changedBetween(scopeID, from, to) })
}

func (q Queries) changedBetween(scopeID, from, to int64) ([]wire.Ref, error) {
	delta, err := q.outlinesBetween(scopeID, from, to)
	return release.Changed(delta.Before, delta.After), err
}

// outlinesBetween has the resolved entries of two revisions, with addresses in place of content.
func (q Queries) outlinesBetween(scopeID, from, to int64) (release.Delta, error) {
	var sets [2]release.Set
	for i, revision := range []int64{from, to} {
		header, err := q.Release(scopeID, revision)
		if err != nil {
			return release.Delta{}, err
		}
		parts, err := q.readManifests(header.ResolvedManifest)
		if err != nil {
			return release.Delta{}, err
		}
		sets[i] = release.Set{}
		for _, r := range parts.records(header.ResolvedManifest) {
			entry := r.entry(nil)
			entry.Content, entry.HoldsSecret = []byte(r.Address), r.HoldsSecret
			sets[i][entry.Ref] = entry
		}
	}
	return release.Delta{Before: sets[0], After: sets[1]}, nil
}
