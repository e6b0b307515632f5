package fleet

import (
	"hash/maphash"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// rewriteAfter is the longest that beats stand in for a row's write. With keepBeats it stays below keepGone,
	// so that a sweep, also by a replica of an earlier version, can go by rows alone.
	rewriteAfter = 10 * time.Minute
	// signalBeats is that time in heartbeats for a row with signals, of which each beat counts and not only the last.
	signalBeats = 6
)

// keepBeats outlasts the beats that a live instance needs, so that folding writes only the rows of silent ones.
func (s Settings) keepBeats() time.Duration { return min((signalBeats+2)*s.Heartbeat, keepGone/2) }

// savedRow is a row as this replica has written it.
type savedRow struct {
	stamp, mark int64
	// said is a hash of all that a beat cannot change.
	said uint64
	// written is when the row's report was heard. The others are those of its last beat, or its own.
	written, heard, sequence int64
	seen                     store.Millis
}

func savedAs(row *store.Instance) savedRow {
	return savedRow{row.Stamp, row.Mark(), saidIn(row), row.Heard, row.Heard, row.Sequence, row.Seen}
}

func saidIn(row *store.Instance) uint64 {
	type said struct {
		run, host, address, labels, client, clientVersion, watch string
		running, offered, reason, drift, unhealthy, noSignals    string
		state                                                    wire.State
		proof                                                    wire.Proof
		revision, secretNumber                                   int64
		fromCache, leaving, hasSignals                           bool
	}
	return maphash.Comparable(gistSeed, said{
		row.Run, row.Host, row.Address, row.Labels, row.Client, row.ClientVersion, row.Watch,
		row.Running, row.Offered, row.Reason, row.Drift, row.Unhealthy, row.NoSignals,
		row.State, row.Proof, row.Revision, row.SecretNumber, row.FromCache, row.Leaving, row.HasSignals,
	})
}

// asBeat gives a report as a beat, and the history of signals with it, if the beat and the row that this replica
// wrote say all.
func (f *Fleet) asBeat(r *storing) (beat store.Beat, signals []byte, ok bool) {
	row, saved := &r.row, r.past.saved
	longest := rewriteAfter
	if row.HasSignals {
		longest = min(longest, signalBeats*f.settings.Heartbeat)
	}
	switch {
	case saved.stamp == 0, row.Leaving, len(r.arrivals) > 1:
		return beat, nil, false
	case row.Heard <= saved.heard, row.Seen < saved.seen: // a clock has been set back
		return beat, nil, false
	case millis(row.Heard-saved.written) >= longest, saidIn(row) != saved.said:
		return beat, nil, false
	}
	beat = store.Beat{Stamp: saved.stamp, Sequence: row.Sequence, At: millis(row.Heard), Seen: row.Seen}
	if len(r.arrivals) == 0 {
		return beat, nil, row.Sequence == saved.sequence
	}
	beat.At, beat.Signals = r.arrivals[0].At, r.arrivals[0].Signals
	next := f.add(r.past, r.arrivals)
	return beat, next.signals, next.track.Equal(r.past.track.Repeated(beat.Sequence, beat.At))
}

// take adds a beat that is stored.
func (p *past) take(beat store.Beat, signals []byte) {
	p.track, p.signals = p.track.Repeated(beat.Sequence, beat.At), signals
	p.saved.heard, p.saved.sequence, p.saved.seen = beat.At.Milliseconds(), beat.Sequence, beat.Seen
}

// writeBeats stores the reports that say nothing new, and marks them as done.
func (f *Fleet) writeBeats(q store.Queries, reports []storing) error {
	type repeat struct {
		*storing
		beat    store.Beat
		signals []byte
	}
	var repeats []repeat
	var rows []store.Marked
	for i := range reports {
		r := &reports[i]
		if beat, signals, ok := f.asBeat(r); ok {
			repeats = append(repeats, repeat{r, beat, signals})
			rows = append(rows, store.Marked{InstanceKey: r.who.key(), Mark: r.past.saved.mark})
		}
	}
	// Another replica, a knock, a dismissal, a sweep or a restore may have changed a row.
	altered, err := q.Altered(rows)
	if err != nil {
		return err
	}
	beats := make([]store.Beat, 0, len(repeats))
	for i, r := range repeats {
		if altered[i] {
			r.past = past{}
		} else {
			r.past.take(r.beat, r.signals)
			r.done, beats = true, append(beats, r.beat)
		}
	}
	return q.SaveBeats(beats)
}
