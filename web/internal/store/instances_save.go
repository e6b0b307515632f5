package store

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// SaveInstances stores reports, at most one for each instance, unless a newer one is there.
// It sorts them, and gives each its stamp.
func (q Queries) SaveInstances(instances []Instance) error {
	if len(instances) == 0 {
		return nil
	}
	sortInstances(instances)
	for i := range instances {
		instances[i].Stamp, instances[i].Edits = 1+rand.Int64N(1<<61), 0
	}
	err := q.upsert(instanceArrays(instances))
	if err == nil {
		q.store.copies.expect(instances)
	}
	return err
}

// sortInstances gives one order of rows for all replicas, so that their batches cannot deadlock.
func sortInstances(instances []Instance) {
	slices.SortFunc(instances, func(a, b Instance) int { return a.Key().Compare(b.Key()) })
}

// Supersedes says whether a report takes the place of the one that is stored.
func (i *Instance) Supersedes(stored *Instance) bool {
	if i.Run == stored.Run {
		return stored.Sequence <= i.Sequence
	}
	return stored.Seen <= i.Seen
}

// inherit does in memory what keepNewest does to the times that outlast a report.
func (i *Instance) inherit(stored *Instance) {
	if i.Run != stored.Run {
		return
	}
	i.Started = stored.Started
	if i.Offered == stored.Offered && i.State == stored.State {
		i.Answered = stored.Answered
	}
}

const keepNewest = `
	started = CASE WHEN instances.run = excluded.run THEN instances.started ELSE excluded.started END,
	answered = CASE WHEN instances.run = excluded.run AND instances.offered = excluded.offered
		AND instances.state = excluded.state THEN instances.answered ELSE excluded.answered END
	WHERE CASE WHEN instances.run = excluded.run THEN instances.sequence <= excluded.sequence
		ELSE instances.seen <= excluded.seen END`

var insertInstances, onInstanceConflict = func() (insert, onConflict string) {
	var names []string
	onConflict = " ON CONFLICT (scope_id, token_id, name) DO UPDATE SET "
	for _, column := range instanceArrays(nil) {
		names = append(names, column.name)
		if !slices.Contains([]string{"scope_id", "token_id", "name", "started", "answered"}, column.name) {
			onConflict += column.name + " = excluded." + column.name + ", "
		}
	}
	return "INSERT INTO instances (" + strings.Join(names, ", ") + ") ", onConflict + keepNewest
}()

func (q Queries) upsert(columns []array) error {
	exec := func(db *gorm.DB, source string, args []any) error {
		_, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, insertInstances+source+onInstanceConflict, args...)
		return err
	}
	if q.store.postgres {
		table, args := unnest(columns)
		return q.store.noted(exec(q.db, "SELECT * FROM "+table, args))
	}
	const atOnce = 8 // SQLite's driver binds a statement's parameters in quadratic time
	count, row := reflect.ValueOf(columns[0].values).Len(), ", (?"+strings.Repeat(", ?", len(columns)-1)+")"
	return q.store.noted(q.db.Transaction(func(tx *gorm.DB) error {
		for from := 0; from < count; from += atOnce {
			var args []any
			for i := from; i < min(from+atOnce, count); i++ {
				for _, column := range columns {
					args = append(args, reflect.ValueOf(column.values).Index(i).Interface())
				}
			}
			if err := exec(tx, "VALUES"+strings.Repeat(row, len(args)/len(columns))[1:], args); err != nil {
				return err
			}
		}
		return nil
	}))
}

func instanceArrays(rows []Instance) []array {
	return []array{
		arrayOf("scope_id", rows, func(i *Instance) int64 { return i.ScopeID }),
		arrayOf("token_id", rows, func(i *Instance) int64 { return i.TokenID }),
		arrayOf("name", rows, func(i *Instance) string { return i.Name }),
		arrayOf("run", rows, func(i *Instance) string { return i.Run }),
		arrayOf("sequence", rows, func(i *Instance) int64 { return i.Sequence }),
		arrayOf("host", rows, func(i *Instance) string { return i.Host }),
		arrayOf("address", rows, func(i *Instance) string { return i.Address }),
		arrayOf("labels", rows, func(i *Instance) string { return i.Labels }),
		arrayOf("client", rows, func(i *Instance) string { return i.Client }),
		arrayOf("client_version", rows, func(i *Instance) string { return i.ClientVersion }),
		arrayOf("watch", rows, func(i *Instance) string { return i.Watch }),
		arrayOf("running", rows, func(i *Instance) string { return i.Running }),
		arrayOf("revision", rows, func(i *Instance) int64 { return i.Revision }),
		arrayOf("from_cache", rows, func(i *Instance) bool { return i.FromCache }),
		arrayOf("offered", rows, func(i *Instance) string { return i.Offered }),
		arrayOf("state", rows, func(i *Instance) string { return string(i.State) }),
		arrayOf("reason", rows, func(i *Instance) string { return i.Reason }),
		arrayOf("drift", rows, func(i *Instance) string { return i.Drift }),
		arrayOf("unhealthy", rows, func(i *Instance) string { return i.Unhealthy }),
		arrayOf("leaving", rows, func(i *Instance) bool { return i.Leaving }),
		arrayOf("started", rows, func(i *Instance) int64 { return int64(i.Started) }),
		arrayOf("answered", rows, func(i *Instance) int64 { return int64(i.Answered) }),
		arrayOf("seen", rows, func(i *Instance) int64 { return int64(i.Seen) }),
		arrayOf("heard", rows, func(i *Instance) int64 { return i.Heard }),
		arrayOf("knocked", rows, func(i *Instance) int64 { return i.Knocked }),
		arrayOf("ended", rows, func(i *Instance) string { return i.Ended }),
		arrayOf("dismissed", rows, func(i *Instance) bool { return i.Dismissed }),
		arrayOf("secret_number", rows, func(i *Instance) int64 { return i.SecretNumber }),
		arrayOf("proof", rows, func(i *Instance) string { return string(i.Proof) }),
		arrayOf("has_signals", rows, func(i *Instance) bool { return i.HasSignals }),
		arrayOf("no_signals", rows, func(i *Instance) string { return i.NoSignals }),
		arrayOf("track", rows, func(i *Instance) string { return i.Track }),
		arrayOf("signals", rows, func(i *Instance) []byte { return i.Signals }),
		arrayOf("since", rows, func(i *Instance) int64 { return i.Since }),
		arrayOf("unbroken", rows, func(i *Instance) int64 { return i.Unbroken }),
		arrayOf("troubled", rows, func(i *Instance) int64 { return i.Troubled }),
		arrayOf("crashed", rows, func(i *Instance) int64 { return i.Crashed }),
		arrayOf("stamp", rows, func(i *Instance) int64 { return i.Stamp }),
		arrayOf("edits", rows, func(i *Instance) int64 { return i.Edits }),
	}
}
