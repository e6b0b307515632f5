package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/track"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

func someInstances(count int, heard int64) []Instance {
	rows := make([]Instance, count)
	for i := range rows {
		rows[i] = Instance{ScopeID: 1, Name: fmt.Sprintf("h%02d", i), Run: "r", Heard: heard, Seen: Millis(heard)}
		rows[i].SetTrack(track.Track{Since: time.Second})
	}
	return rows
}

func TestBeatsCountOnEveryReplicaAndOutlastTheirWriter(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		q, other := open.must(t).With(t.Context()), open.must(t).With(t.Context())
		rows := someInstances(3, 1000)
		check(t, q.SaveInstances(rows))
		var history verdict.History
		for second := int64(2); second <= 4; second++ {
			at, counts := time.Duration(second)*time.Second, wire.Signals{Millis: 1000 * second, Requests: second}
			history = history.Note(at, "r", counts, false)
			beats := []Beat{{rows[0].Stamp, second, at, 9, nil}, {rows[1].Stamp, second, at, Millis(second * 1000), &counts}}
			check(t, q.SaveBeats(beats))
			check(t, q.SaveBeats(beats)) // as after an answer that was lost
		}
		whole := func(what string, q Queries) {
			t.Helper()
			found, err := q.InstancesAt([]InstanceKey{rows[1].Key(), {Name: "unknown"}})
			check(t, err)
			got := found[rows[1].Key()]
			equal(t, what, []any{len(found), got.Heard, got.Seen, got.Past().Run.Heard, got.Signals},
				[]any{1, int64(4000), Millis(4000), 4 * time.Second, history.Encode()})
			holders, err := q.Holders(4 * time.Second)
			check(t, err)
			equal(t, what, holders, []Holders{{ScopeID: 1, Count: 2}})
		}
		whole("on another replica", other)

		marks := make([]Marked, len(rows))
		for i := range rows {
			marks[i] = Marked{rows[i].Key(), rows[i].Mark()}
		}
		check(t, other.ForgetGone(InstanceSet{ScopeID: 1, Names: []string{"h00", "h02"}}, 3*time.Second, 0))
		check(t, other.FoldBeats(3*time.Second))
		altered, err := q.Altered(append(marks, slices.Repeat(marks[:1], 40)...))
		check(t, err)
		equal(t, "the one with signals is folded, and the silent one deleted", altered, map[int]bool{1: true, 2: true})
		equal(t, "rows of beats", rowsOf(t, q.store, "heartbeats"), 4)
		whole("when some are folded", q)

		for range 2 {
			check(t, other.FoldBeats(5*time.Second))
		}
		equal(t, "what is left", []int{int(rowsOf(t, q.store, "heartbeats")), len(other.store.heartbeats.Load().pulses)}, []int{0, 0})
		whole("when all are folded", other)

		check(t, q.SaveInstances(rows[2:]))
		for sign, want := range []int{1, 0} {
			check(t, q.SaveReplica(Replica{Name: "a", Seen: Now()}))
			if sign == 0 {
				check(t, q.db.Exec("UPDATE replicas SET reads_beats = false").Error)
			}
			altered, err := q.Altered([]Marked{{rows[2].Key(), rows[2].Mark()}})
			check(t, err)
			equal(t, "rows to write beside a replica of an earlier version, and once it is replaced", len(altered), want)
		}
	})
}

func TestACopyIsReadAgainOnlyWhereItsRowsHaveChanged(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st, other := open.must(t), open.must(t).With(t.Context())
		q := st.With(t.Context())
		check(t, q.SaveInstances(append(someInstances(20, 1000), Instance{ScopeID: 1, Name: "late", Heard: 5000})))
		// No write of the product changes a host alone, so the rows that show a new one have been read.
		hosts := 0
		rowsRead := func(q Queries) (count int) {
			t.Helper()
			hosts++
			check(t, st.db.Exec("UPDATE instances SET host = ?", fmt.Sprint(hosts)).Error)
			rows, err := q.Instances(1)
			check(t, err)
			for _, row := range rows {
				if row.Host == fmt.Sprint(hosts) {
					count++
				}
			}
			return count
		}
		equal(t, "at first", rowsRead(q), 21)
		equal(t, "again", rowsRead(q), 0)
		check(t, q.SaveInstances(someInstances(5, 6000)))
		equal(t, "after its own reports", rowsRead(q), 0)
		check(t, other.SaveInstances(someInstances(2, 7000)))
		equal(t, "after another replica's, which are among the recent ones", rowsRead(q), 5)
		check(t, st.db.Exec("UPDATE instances SET heard = 9000 WHERE name = 'h00'").Error)
		equal(t, "after that of an earlier version", rowsRead(q), 2)
		check(t, st.Write(t.Context(), func(tx *Tx) error { return tx.Dismiss(InstanceSet{1, 0, []string{"h19"}}) }))
		equal(t, "after a change to an old row", rowsRead(q), 21)

		check(t, st.Read(t.Context(), func(snapshot Queries) error {
			_, err := snapshot.Counters()
			check(t, err)
			check(t, q.SaveInstances(someInstances(30, 10000)))
			rows, err := snapshot.Instances(1)
			equal(t, "on an older snapshot", len(rows), 21)
			return err
		}))
	})
}

func TestNothingStirsInAWellFleetHoweverYoungTheInstallation(t *testing.T) {
	st, err := OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), LatestSchema())
	check(t, err)
	defer st.Close()
	check(t, st.Unlock(t.Context(), masterKey))
	q, scope, times := st.With(t.Context()), newScope(t, st), track.Times{Heartbeat: time.Minute, Death: 3 * time.Minute}
	storeRelease(t, st, scope, 1, setOf())
	watched := Probation{ScopeID: scope.ID, Revision: 1, State: probation.Watching, Published: 1000, Ends: 600_000}
	check(t, st.db.Create(&watched).Error)
	rows := someInstances(2, 2000)
	check(t, q.SaveInstances(rows))
	check(t, q.SaveBeats([]Beat{{Stamp: rows[0].Stamp, At: 4 * time.Minute}}))
	for now, want := range map[time.Duration][]Stir{time.Minute: nil, 5 * time.Minute: {{ScopeID: scope.ID, Troubled: 1}}} {
		stirs, err := q.Stirs(now, times)
		check(t, err)
		equal(t, "only the one with no beat dies", stirs, want)
	}
}
