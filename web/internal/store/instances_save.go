package store

import (
	"fmt"
	"math/rand/v2"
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
	err := q.upsert(instanceArrays(instances), len(instances))
	if err == nil {
		q.store.copies.expect(instances)
	}
	return err
}

// sortInstances gives one order of rows for all replicas, so that their batches cannot deadlock.
func sortInstances(instances []Instance) {
	for i := 1; i < len(instances); i++ { // most come sorted, and are too large to be compared by value for nothing
		if instances[i-1].Key().Compare(instances[i].Key()) > 0 {
			slices.SortFunc(instances, func(a, b Instance) int { return a.Key().Compare(b.Key()) })
			return
		}
	}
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

// upsertSQL is the statement that stores the rows of a source.
func upsertSQL(source string) string {
	var names, updates []string
	for _, column := range instanceArrays(nil) {
		names = append(names, column.name)
		if !slices.Contains([]string{"scope_id", "token_id", "name", "started", "answered"}, column.name) {
			updates = append(updates, column.name+" = excluded."+column.name)
		}
	}
	return fmt.Sprintf("INSERT INTO instances (%s) %s ON CONFLICT (scope_id, token_id, name) DO UPDATE SET %s, %s",
		strings.Join(names, ", "), source, strings.Join(updates, ", "), keepNewest)
}

// upsertArrays takes instanceArrays. unnest fills the short ones up with nulls.
var upsertArrays = func() string {
	var names, cells []string
	columns := instanceArrays(nil)
	for i, column := range columns {
		cell := fmt.Sprintf("coalesce(%s, ($%d::%s[])[1])", column.name, i+1, column.kind)
		if column.name == "signals" { // which can be null
			cell = column.name
		}
		names, cells = append(names, column.name), append(cells, cell)
	}
	table, _ := unnest(columns)
	return upsertSQL(fmt.Sprintf("SELECT %s FROM %s u (%s)", strings.Join(cells, ", "), table, strings.Join(names, ", ")))
}()

func (q Queries) upsert(columns []array, count int) error {
	exec := func(db *gorm.DB, statement string, args []any) error { // gorm would spell each array out
		_, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, statement, args...)
		return err
	}
	if q.store.postgres {
		args := make([]any, len(columns))
		for i, column := range columns {
			args[i] = column.values
		}
		return q.store.noted(exec(q.db, upsertArrays, args))
	}
	const atOnce = 8 // SQLite's driver binds a statement's parameters in quadratic time
	row := ", (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	return q.store.noted(q.db.Transaction(func(tx *gorm.DB) error {
		for from := 0; from < count; from += atOnce {
			size := min(atOnce, count-from)
			var args []any
			for i := range size {
				for _, column := range columns {
					args = append(args, column.at(from+i))
				}
			}
			if err := exec(tx, upsertSQL("VALUES"+strings.Repeat(row, size)[1:]), args); err != nil {
				return err
			}
		}
		return nil
	}))
}

func instanceArrays(rows []Instance) []array {
	return []array{
		shortArrayOf("scope_id", rows, func(i *Instance) int64 { return i.ScopeID }),
		shortArrayOf("token_id", rows, func(i *Instance) int64 { return i.TokenID }),
		arrayOf("name", rows, func(i *Instance) string { return i.Name }),
		shortArrayOf("run", rows, func(i *Instance) string { return i.Run }),
		shortArrayOf("sequence", rows, func(i *Instance) int64 { return i.Sequence }),
		shortArrayOf("host", rows, func(i *Instance) string { return i.Host }),
		shortArrayOf("address", rows, func(i *Instance) string { return i.Address }),
		shortArrayOf("labels", rows, func(i *Instance) string { return i.Labels }),
		shortArrayOf("client", rows, func(i *Instance) string { return i.Client }),
		shortArrayOf("client_version", rows, func(i *Instance) string { return i.ClientVersion }),
		shortArrayOf("watch", rows, func(i *Instance) string { return i.Watch }),
		shortArrayOf("running", rows, func(i *Instance) string { return i.Running }),
		shortArrayOf("revision", rows, func(i *Instance) int64 { return i.Revision }),
		shortArrayOf("from_cache", rows, func(i *Instance) bool { return i.FromCache }),
		shortArrayOf("offered", rows, func(i *Instance) string { return i.Offered }),
		shortArrayOf("state", rows, func(i *Instance) string { return string(i.State) }),
		shortArrayOf("reason", rows, func(i *Instance) string { return i.Reason }),
		shortArrayOf("drift", rows, func(i *Instance) string { return i.Drift }),
		shortArrayOf("unhealthy", rows, func(i *Instance) string { return i.Unhealthy }),
		shortArrayOf("leaving", rows, func(i *Instance) bool { return i.Leaving }),
		shortArrayOf("started", rows, func(i *Instance) int64 { return int64(i.Started) }),
		shortArrayOf("answered", rows, func(i *Instance) int64 { return int64(i.Answered) }),
		shortArrayOf("seen", rows, func(i *Instance) int64 { return int64(i.Seen) }),
		shortArrayOf("heard", rows, func(i *Instance) int64 { return i.Heard }),
		shortArrayOf("knocked", rows, func(i *Instance) int64 { return i.Knocked }),
		shortArrayOf("ended", rows, func(i *Instance) string { return i.Ended }),
		shortArrayOf("dismissed", rows, func(i *Instance) bool { return i.Dismissed }),
		shortArrayOf("secret_number", rows, func(i *Instance) int64 { return i.SecretNumber }),
		shortArrayOf("proof", rows, func(i *Instance) string { return string(i.Proof) }),
		shortArrayOf("has_signals", rows, func(i *Instance) bool { return i.HasSignals }),
		shortArrayOf("no_signals", rows, func(i *Instance) string { return i.NoSignals }),
		shortArrayOf("track", rows, func(i *Instance) string { return i.Track }),
		arrayOf("signals", rows, func(i *Instance) []byte { return i.Signals }),
		shortArrayOf("since", rows, func(i *Instance) int64 { return i.Since }),
		shortArrayOf("unbroken", rows, func(i *Instance) int64 { return i.Unbroken }),
		shortArrayOf("troubled", rows, func(i *Instance) int64 { return i.Troubled }),
		shortArrayOf("crashed", rows, func(i *Instance) int64 { return i.Crashed }),
		shortArrayOf("stamp", rows, func(i *Instance) int64 { return i.Stamp }),
		shortArrayOf("edits", rows, func(i *Instance) int64 { return i.Edits }),
	}
}
