package store

import "math"

// ScopeNodes is a scope and all its entries' nodes. The entries were read after the scope, and so are no older.
type ScopeNodes struct {
	Scope
	Entries []EntryNode
}

// Share is a run of scopes in the order of their ids, for jobs that walk all scopes a part at a time.
type Share struct {
	Scopes []ScopeNodes
	// Next is where the share after this one starts. After the last it is 0, where the first starts.
	Next int64
}

// nodeOwners lists a scope's id once for its own node and once for each entry's. Both databases answer it by merging
// the two primary keys, and so read no more rows than the offset.
const nodeOwners = `
SELECT id FROM (SELECT id FROM scopes UNION ALL SELECT scope_id FROM entry_nodes) owners
WHERE id >= ? ORDER BY id LIMIT 1 OFFSET ?`

// Share reads whole scopes, from an id on, until they and their entries number size or there are no more.
// It takes at most four queries.
func (q Queries) Share(from int64, size int) (Share, error) {
	var ends, following []int64
	if err := q.db.Raw(nodeOwners, from, size-1).Scan(&ends).Error; err != nil {
		return Share{}, err
	}
	var share Share
	last := int64(math.MaxInt64)
	if len(ends) > 0 {
		last = ends[0]
		err := q.db.Model(&Scope{}).Where("id > ?", last).Order("id").Limit(1).Pluck("id", &following).Error
		if err != nil {
			return Share{}, err
		}
	}
	if len(following) > 0 {
		share.Next = following[0]
	}
	var err error
	share.Scopes, err = q.ScopeNodesBetween(from, last)
	return share, err
}

// ScopeNodesBetween reads the scopes whose ids are from first to last, in that order, with two queries.
func (q Queries) ScopeNodesBetween(first, last int64) ([]ScopeNodes, error) {
	scopes, err := all[Scope](q.db.Where("id BETWEEN ? AND ?", first, last).Order("id"))
	if err != nil {
		return nil, err
	}
	entries, err := all[EntryNode](q.db.Where("scope_id BETWEEN ? AND ?", first, last))
	if err != nil {
		return nil, err
	}
	byScope := map[int64][]EntryNode{}
	for _, entry := range entries {
		if !entry.Ref().IsOverride() { // a [VariantsNode] has no znode
			byScope[entry.ScopeID] = append(byScope[entry.ScopeID], entry)
		}
	}
	nodes := make([]ScopeNodes, len(scopes))
	for i, scope := range scopes {
		nodes[i] = ScopeNodes{scope, byScope[scope.ID]}
	}
	return nodes, nil
}

// ScopesWithClient lists the scopes, not archived, that have an instance of this client which has not left.
func (q Queries) ScopesWithClient(client string) ([]Scope, error) {
	listed := q.db.Model(&Instance{}).Select("scope_id").Where("client = ? AND NOT leaving", client)
	return all[Scope](q.db.Where("id IN (?) AND NOT archived", listed))
}
