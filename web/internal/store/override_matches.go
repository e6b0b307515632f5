package store

import (
	"maps"
	"slices"

	"gorm.io/gorm/clause"
)

// OverrideMatch says how lately a selector of a scope's stable release has matched one of its instances.
type OverrideMatch struct {
	ScopeID  int64  `gorm:"primaryKey"`
	Selector string `gorm:"primaryKey"`
	// Since is when the selector was first found there. Matched is 0 if it has matched nobody since.
	Since, Matched Millis
}

// StableWithSelectors lists the stable releases that have variants.
func (q Queries) StableWithSelectors() ([]Release, error) {
	return all[Release](q.stableReleases().Where("releases.selectors IS NOT NULL"))
}

// OverrideMatches reads those of some scopes, or with nil of all.
func (q Queries) OverrideMatches(scopeIDs []int64) (matches []OverrideMatch, err error) {
	if scopeIDs == nil {
		return all[OverrideMatch](q.db)
	}
	for chunk := range slices.Chunk(scopeIDs, batchSize) {
		rows, err := all[OverrideMatch](q.db.Where("scope_id IN ?", chunk))
		if err != nil {
			return nil, err
		}
		matches = append(matches, rows...)
	}
	return matches, nil
}

// SaveOverrideMatches stores some, and deletes others. Any replica may, with no lock: a lost write is made again.
func (q Queries) SaveOverrideMatches(changed, gone []OverrideMatch) error {
	byScope := map[int64][]string{}
	for _, row := range gone {
		byScope[row.ScopeID] = append(byScope[row.ScopeID], row.Selector)
	}
	for _, id := range slices.Sorted(maps.Keys(byScope)) {
		if err := q.db.Where("scope_id = ? AND selector IN ?", id, byScope[id]).Delete(&OverrideMatch{}).Error; err != nil {
			return err
		}
	}
	return insert(q.db.Clauses(clause.OnConflict{UpdateAll: true}), changed)
}
