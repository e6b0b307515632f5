package store

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// historyPage is how many releases one round of queries looks at.
const historyPage = 250

// EntryHistory is History for the releases in which an entry's content differs from that in the stable one before.
func (q Queries) EntryHistory(scopeID int64, side Side, ref wire.Ref, before int64, limit int) ([]Release, error) {
	return q.EntryHistoryFrom(scopeID, side, ref, 0, before, limit)
}

// EntryHistoryFrom is EntryHistory that goes no further back than a revision.
func (q Queries) EntryHistoryFrom(scopeID int64, side Side, ref wire.Ref, from, before int64, limit int,
) ([]Release, error) {
	var found []Release
	for len(found) < limit {
		var page []Release
		changed, err := again(func() (_ []Release, err error) {
			if page, err = q.History(scopeID, before, historyPage); err != nil {
				return nil, err
			}
			page = slices.DeleteFunc(page, func(header Release) bool { return header.Revision < from })
			return q.changing(page, side, ref)
		})
		if err != nil {
			return nil, err
		}
		found = append(found, changed...)
		if len(page) < historyPage {
			break
		}
		before = page[len(page)-1].Revision
	}
	return found[:min(len(found), limit)], nil
}

// changing keeps those of one scope's releases that change the entry.
func (q Queries) changing(page []Release, side Side, ref wire.Ref) ([]Release, error) {
	suspects := slices.DeleteFunc(slices.Clone(page), func(header Release) bool {
		namesAll := len(header.Changed) == header.ChangedCount
		return side == Resolved && namesAll && !slices.Contains(header.Changed, ref.String())
	})
	if len(suspects) == 0 {
		return nil, nil
	}
	var revisions []int64
	for _, header := range suspects {
		revisions = append(revisions, header.Previous)
	}
	previous, err := all[Release](q.db.Where("scope_id = ? AND revision IN ?", page[0].ScopeID, revisions))
	if err != nil {
		return nil, err
	}
	compared := slices.Concat(suspects, previous)
	parts, err := q.readPaths(manifestsOf(compared, side), ref)
	if err != nil {
		return nil, err
	}
	addresses := map[int64]string{}
	for _, header := range compared {
		found, _ := parts.find(header.manifest(side), ref)
		addresses[header.Revision] = found.Address
	}
	return slices.DeleteFunc(suspects, func(header Release) bool {
		return addresses[header.Revision] == addresses[header.Previous]
	}), nil
}

// ChangedBetween lists the entries that differ for instances between two revisions. It reads no content.
func (q Queries) ChangedBetween(scopeID, from, to int64) ([]wire.Ref, error) {
	var sets [2]release.Set
	for i, revision := range []int64{from, to} {
		header, err := q.Release(scopeID, revision)
		if err != nil {
			return nil, err
		}
		parts, err := q.readManifests(header.ResolvedManifest)
		if err != nil {
			return nil, err
		}
		sets[i] = release.Set{}
		for _, r := range parts.records(header.ResolvedManifest) {
			entry := r.entry(nil)
			entry.Content, entry.HoldsSecret = []byte(r.Address), r.HoldsSecret // the address stands for the content
			sets[i][entry.Ref] = entry
		}
	}
	return release.Changed(sets[0], sets[1]), nil
}
