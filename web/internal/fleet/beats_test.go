package fleet

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

func (r *rig) number(query string) (number int) {
	r.t.Helper()
	r.check(r.db.QueryRow(query).Scan(&number))
	return number
}

func TestAQuietFleetWritesNoRowOfAnInstance(t *testing.T) {
	const count = 20
	r := newRig(t, count)
	_, err := r.db.Exec(`CREATE TABLE writes (name TEXT);
		CREATE TRIGGER counted AFTER UPDATE ON instances BEGIN INSERT INTO writes VALUES (new.name); END`)
	r.check(err)
	round := func(number int64, from int) {
		for i := from; i < count; i++ {
			report := wire.Report{Instance: fmt.Sprint(i), Sequence: number, State: wire.Pending}
			if i == count-1 {
				report.Signals = &wire.Signals{Millis: number * heartbeat.Milliseconds(), Requests: number}
			}
			// A slow test may be told that the database is out of reach, and the report counts all the same.
			_ = r.Record(Origin{ScopeID: r.scope.ID}, report)
		}
		r.pass(heartbeat - 5*time.Second)
	}
	for number := range int64(9) {
		round(number, min(int(number), 1))
	}
	if rows := r.number("SELECT count(*) FROM writes"); rows != 1 {
		t.Errorf("%d rows were written, and only the one with signals was due", rows)
	}
	if rows := r.number("SELECT count(*) FROM heartbeats"); rows > 8 {
		t.Errorf("8 heartbeats of the fleet took %d rows", rows)
	}
	if size := r.number("SELECT max(length(beats)) FROM heartbeats"); size > 20*count {
		t.Errorf("a heartbeat of the fleet took %d bytes", size)
	}
	if live, err := r.LiveByToken(r.queries()); err != nil || live[0][0] != count-1 {
		t.Errorf("live: %v, %v", live, err)
	}
}

// twin is one of two installations that get the same reports, each on two replicas.
type twin struct {
	*rig
	path     string
	replicas [2]*Fleet
}

func newTwin(t *testing.T) *twin {
	w := &twin{rig: &rig{t: t}, path: filepath.Join(t.TempDir(), "db")}
	w.start(0)
	w.start(1)
	return w
}

// start also stands for a kill, since nothing is handed over.
func (w *twin) start(replica int) {
	st, err := store.OpenSQLite(w.t.Context(), w.path, store.LatestSchema())
	w.check(err)
	w.t.Cleanup(func() { st.Close() })
	w.replicas[replica], err = New(w.t.Context(), st, Settings{Heartbeat: heartbeat}, nil)
	w.check(err)
}

func (w *twin) on(replica int) store.Queries { return w.replicas[replica].store.With(w.t.Context()) }

func (w *twin) take(replica int, a track.Arrival, withBeats bool) {
	row, err := newRow(Origin{ScopeID: 1}, a.Report)
	w.check(err)
	row.Heard = a.At.Milliseconds()
	row.Started, row.Answered, row.Seen = store.Millis(row.Heard), store.Millis(row.Heard), store.Millis(row.Heard)
	f, who := w.replicas[replica], identity{1, 0, a.Instance}
	if f.lastHeard[who] = (hearing{}); !withBeats {
		clear(f.pasts)
	}
	w.check(f.write(w.on(replica), []identity{who}, map[identity]*waiting{who: {row, []track.Arrival{a}}}))
}

// view is all that readers can learn, from the copies and from the rows.
func (w *twin) view(replica int) string {
	rows, err := w.on(replica).InstancesIn([]int64{1}, store.WithTracks)
	w.check(err)
	slices.SortFunc(rows, byName)
	var keys []store.InstanceKey
	for i := range rows {
		keys = append(keys, rows[i].Key())
	}
	whole, err := w.on(replica).InstancesAt(keys)
	w.check(err)
	var all []any
	for _, row := range rows {
		past := row.Past()
		row.Track, row.Stamp, row.Signals = "", 0, whole[row.Key()].Signals
		all = append(all, row, past)
	}
	text, err := json.Marshal(all)
	w.check(err)
	return string(text)
}

func TestBeatsComeToTheSameAsWritingEachReport(t *testing.T) {
	t.Parallel()
	beating, plain := newTwin(t), newTwin(t)
	both := func(do func(w *twin)) { do(beating); do(plain) }
	random, now := rand.New(rand.NewPCG(1, 2)), time.Second
	reports, homes := make([]wire.Report, 3), make([]int, 3)
	for i := range reports {
		reports[i] = wire.Report{Instance: fmt.Sprint(i), Run: "first", Release: "u", Offered: "u", State: wire.Applied}
	}
	for step := range 150 {
		now += time.Duration(1+random.IntN(20_000_000)) * time.Microsecond
		i, anyReplica := random.IntN(len(reports)), random.IntN(2)
		report, replica := &reports[i], homes[i]
		report.Sequence++
		if i == 0 {
			report.Signals = &wire.Signals{Millis: now.Milliseconds(), Requests: int64(step), Latency: []int64{0, int64(step)}}
		}
		sent := *report
		switch random.IntN(36) {
		case 0:
			homes[i] = 1 - homes[i]
		case 1:
			report.Revision, report.Release = int64(step), fmt.Sprint("u", step)
		case 2:
			report.Run = fmt.Sprint("run", step)
		case 3:
			report.Restarts++
		case 4:
			sent.Drift = "for once"
		case 5: // overtaken, on its way through the other replica
			sent.Sequence, sent.Unhealthy, replica = sent.Sequence-3, "then", 1-replica
		case 6: // the goodbye of a run that this one has overlapped
			sent.Run, sent.Leaving, replica = "overlapped", true, 1-replica
		case 7:
			both(func(w *twin) { w.start(anyReplica) })
		case 8:
			now += 9 * heartbeat
		case 9: // after a report that was refused
			report.Sequence++
			sent.Sequence++
			set := store.InstanceSet{ScopeID: 1, Names: []string{sent.Instance}}
			both(func(w *twin) { w.check(w.on(anyReplica).NoteKnock(set, store.Knock{Ended: "revoked"}, 0, now)) })
		case 10, 11, 12:
			beating.check(beating.on(anyReplica).FoldBeats(now - time.Duration(random.IntN(3))*heartbeat))
		}
		arrival := track.Arrival{Report: sent, At: now, Replica: fmt.Sprint(replica)}
		both(func(w *twin) { w.take(replica, arrival, w == beating) })
		if got, want := beating.view(random.IntN(2)), plain.view(0); got != want {
			t.Fatalf("step %d:\n got %s\nwant %s", step, got, want)
		}
	}
}
