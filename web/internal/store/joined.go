package store

import (
	"time"

	"github.com/rollcall-config/rollcall/web/internal/release"
)

// The queries here each do the work of several, for the way that every publish takes. Their constants are in
// their text, since PostgreSQL plans a statement anew each time if a parameter might change the plan.

// Overview is what a plan starts from, and what its recheck reads again.
type Overview struct {
	Counters Counters
	Rules    Rules
	// Scopes are by their folded nodes.
	Scopes map[string]Scope
	// Outset is zero unless it was asked for.
	Outset Outset
}

// Outset is what storing a plan reads before its first write, so that its writes can travel together.
type Outset struct {
	Uptime time.Duration
	// HasTargets is false if [Queries.Targets] would find nothing, and HasUnanswered if
	// [Queries.UnansweredReviews] would, for the user.
	HasTargets, HasUnanswered bool
}

// Overview reads the counters, the rules and the scopes that have these folded nodes.
func (q Queries) Overview(nodes []string) (Overview, error) { return q.overview(nodes, "") }

// OverviewAtOutset is Overview with the outset of a user's write.
func (tx *Tx) OverviewAtOutset(nodes []string, user string) (Overview, error) {
	_, reading := tx.uptimeSQL()
	return tx.overview(nodes, `, (SELECT `+reading+` FROM uptime) * 1000000 AS uptime,
		EXISTS (SELECT 1 FROM notification_targets) AS has_targets,
		EXISTS (SELECT 1 FROM reviews WHERE author = ? AND state = '`+ReviewRejected+`' AND unanswered) AS has_unanswered`,
		user)
}

func (q Queries) overview(nodes []string, outsetColumns string, outsetArgs ...any) (Overview, error) {
	type row struct {
		Counters Counters `gorm:"embedded"`
		Rule     ruleRow  `gorm:"embedded"`
		Scope    Scope    `gorm:"embedded"`
		Outset   Outset   `gorm:"embedded"`
	}
	joined := min(len(nodes), batchSize)
	var rows []row
	// The scopes hang on the one row of the rules that is always there.
	err := q.db.Raw(`SELECT store.epoch, store.changes, store.access_changes, rules.*, s.*`+outsetColumns+`
		FROM store CROSS JOIN (`+rulesSQL+`) rules
		LEFT JOIN (SELECT * FROM scopes WHERE folded_node IN ?) s ON rules.kind = 'schemas'`,
		append(outsetArgs, nodes[:joined])...).Scan(&rows).Error
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{Rules: Rules{map[rule]string{}}}
	if overview.Scopes, err = q.ScopesAt(nodes[joined:]...); err != nil {
		return Overview{}, err
	}
	for _, r := range rows {
		overview.Counters, overview.Outset = r.Counters, r.Outset
		overview.Rules.add(r.Rule)
		if r.Scope.ID != 0 {
			overview.Scopes[r.Scope.FoldedNode] = r.Scope
		}
	}
	return overview, nil
}

// Lacks says which of the queries about a scope would find nothing. Its zero value rules none out.
type Lacks struct {
	// NoChildren is for [Queries.ChildrenOf], NoSchedules for [Queries.WaitingChanges], NoUndos for [Queries.Undos],
	// and NoReviews for [Queries.PendingReviews].
	NoChildren, NoSchedules, NoUndos, NoReviews bool
}

// Opened is a scope's stable release, with all its content. It is empty before the first.
type Opened struct {
	Header   Release
	Snapshot release.Snapshot
	Lacks    Lacks
}

const openSQL = `SELECT r.*,
	NOT EXISTS (SELECT 1 FROM release_ancestors WHERE scope_id = r.scope_id AND revision = r.revision) AS no_ancestors,
	NOT EXISTS (SELECT 1 FROM release_ancestors WHERE ancestor_id = r.scope_id) AS no_children,
	NOT EXISTS (SELECT 1 FROM schedules WHERE scope_id = r.scope_id AND state = '` + ScheduleWaiting + `') AS no_schedules,
	NOT EXISTS (SELECT 1 FROM releases WHERE scope_id = r.scope_id AND undoes IS NOT NULL) AS no_undos,
	NOT EXISTS (SELECT 1 FROM reviews WHERE state IN ('` + ReviewOpen + `', '` + ReviewApproved + `')) AS no_reviews
	FROM releases r WHERE r.scope_id = ? AND r.revision = ? AND NOT r.pruned`

// OpenStable reads what a plan needs of a scope. It is for use within [Store.Read].
func (q Queries) OpenStable(scope Scope) (opened Opened, err error) {
	var row struct {
		Header      Release `gorm:"embedded"`
		Lacks       Lacks   `gorm:"embedded"`
		NoAncestors bool
	}
	if scope.Stable != 0 {
		if err := q.db.Raw(openSQL, scope.ID, scope.Stable).Scan(&row).Error; err != nil {
			return Opened{}, err
		}
		if row.Header.Revision == 0 {
			return Opened{}, q.absent(scope.ID, scope.Stable)
		}
	}
	opened.Header, opened.Lacks = row.Header, row.Lacks
	if row.NoAncestors {
		opened.Snapshot, err = q.bothSidesOf(row.Header)
	} else {
		opened.Snapshot, err = q.SnapshotOf(row.Header)
	}
	return opened, err
}
