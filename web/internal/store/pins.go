package store

import "database/sql"

// LastResolvedFrom is a scope's newest revision that was resolved from a revision of an ancestor, or 0.
func (q Queries) LastResolvedFrom(scopeID, ancestorID, ancestorRevision int64) (int64, error) {
	var revision sql.NullInt64
	err := q.db.Model(&releaseAncestor{}).Select("max(revision)").
		Where("scope_id = ? AND ancestor_id = ? AND ancestor_revision = ?", scopeID, ancestorID, ancestorRevision).
		Scan(&revision).Error
	return revision.Int64, err
}

// FurthestTaken is the newest revision of an ancestor that any release of a scope was resolved from, or 0.
func (q Queries) FurthestTaken(scopeID, ancestorID int64) (int64, error) {
	var revision sql.NullInt64
	err := q.db.Model(&releaseAncestor{}).Select("max(ancestor_revision)").
		Where("scope_id = ? AND ancestor_id = ?", scopeID, ancestorID).Scan(&revision).Error
	return revision.Int64, err
}
