package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// maxWaiting is how many of one instance's reports are kept while the database takes none.
const maxWaiting = 8

// waiting is what an instance has reported since it was last stored.
type waiting struct {
	row store.Instance
	// arrivals is empty for a client of another system, which has no track.
	arrivals []track.Arrival
}

// then adds what has been reported later. Nil stands for nothing.
func (w *waiting) then(later *waiting) *waiting {
	if w == nil {
		return later
	}
	if w.row.Run != later.row.Run || w.row.Sequence <= later.row.Sequence {
		w.row = later.row
	}
	w.arrivals = append(w.arrivals, later.arrivals...)
	w.arrivals = w.arrivals[max(0, len(w.arrivals)-maxWaiting):]
	return w
}

// past is what an instance's stored reports add up to.
type past struct {
	track track.Track
	// signals is an encoded [verdict.History].
	signals []byte
	// refused says that it has knocked since.
	refused bool
	// saved is zero unless this replica has written the row.
	saved savedRow
}

// Flush returns once all reports taken before the call are stored. If it fails they go on waiting.
func (f *Fleet) Flush(ctx context.Context) error { return f.flushes.Do(ctx) }

// TryFlush is Flush for work that is better with the last reports, and must go ahead without them.
func (f *Fleet) TryFlush(ctx context.Context) {
	_ = f.flushes.DoWithin(ctx, flushPatience) // the loop that stores reports logs a failure
}

func (f *Fleet) flush(ctx context.Context) (err error) {
	backlog := f.store.Backlog()
	defer func() { backlog.Tried(err) }()
	f.mu.Lock()
	batch, news, evicted := f.unwritten, f.hasNews, f.evicted
	f.unwritten, f.hasNews, f.evicted = map[identity]*waiting{}, false, map[group][]string{}
	f.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	// In parts, so that a database too slow for all of them in one go still catches up.
	for part := range slices.Chunk(slices.SortedFunc(maps.Keys(batch), identity.compare), 1024) {
		if err := backlog.Time(func() error { return f.write(f.store.With(ctx), part, batch) }); err != nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			for who, later := range f.unwritten {
				batch[who] = batch[who].then(later)
			}
			maps.DeleteFunc(batch, func(who identity, _ *waiting) bool { return f.lastHeard[who].place == nil })
			f.unwritten, f.hasNews = batch, f.hasNews || news
			return err
		}
		for _, who := range part {
			delete(batch, who)
		}
	}
	if news {
		f.News.Send()
	}
	return f.deleteEvicted(f.store.With(ctx), evicted) // what a failure leaves, the sweep takes
}

// write stores a part of a batch: as beats the reports that repeat their rows, and the others as rows.
func (f *Fleet) write(q store.Queries, part []identity, batch map[identity]*waiting) error {
	reports := make([]storing, len(part))
	f.mu.Lock()
	for i, who := range part {
		reports[i] = storing{who: who, waiting: batch[who], past: f.pasts[who]}
	}
	f.mu.Unlock()
	if err := f.writeBeats(q, reports); err != nil {
		return err
	}
	if err := recall(q, reports); err != nil {
		return err
	}
	if err := f.writeRows(q, reports); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range reports {
		if _, remembered := f.lastHeard[reports[i].who]; remembered {
			f.pasts[reports[i].who] = reports[i].past
		}
	}
	return nil
}

// storing is what an instance has reported, on its way into the database.
type storing struct {
	who identity
	*waiting
	// past comes to include the reports once they are stored.
	past past
	// done says that they need no row.
	done bool
}

// recall reads an instance's past from the database only if another replica may have added to it.
func recall(q store.Queries, reports []storing) error {
	var unknown []*storing
	var keys []store.InstanceKey
	for i := range reports {
		if r := &reports[i]; !r.done && len(r.arrivals) > 0 && !r.past.track.Follows(r.arrivals[0]) {
			unknown, keys = append(unknown, r), append(keys, r.row.Key())
		}
	}
	found, err := q.InstancesAt(keys)
	for _, r := range unknown {
		r.past = past{}
		if stored := found[r.row.Key()]; stored != nil {
			r.past = past{track: stored.Past(), signals: stored.Signals, refused: stored.Knocked != 0}
			r.done = !r.row.Supersedes(stored) // the write would check that too, but sees no beats
		}
	}
	return err
}

func (f *Fleet) writeRows(q store.Queries, reports []storing) error {
	var written []*storing
	for i := range reports {
		if !reports[i].done {
			written = append(written, &reports[i])
		}
	}
	rows, troubled := make([]store.Instance, len(written)), false
	for i, r := range written {
		rows[i] = r.row
		if len(r.arrivals) > 0 {
			r.past = f.add(r.past, r.arrivals)
			troubled = troubled || r.past.track.Troubled() >= r.arrivals[0].At
			rows[i].SetTrack(r.past.track)
			rows[i].Signals = r.past.signals
		}
	}
	if err := q.SaveInstances(rows); err != nil {
		return err
	}
	for i, r := range written { // which are in the order that SaveInstances gives the rows
		r.past.saved = savedAs(&rows[i])
	}
	if troubled {
		f.Trouble.Send()
	}
	return nil
}

func (f *Fleet) add(p past, arrivals []track.Arrival) past {
	for _, a := range arrivals {
		before := p.track
		a.Readmitted, p.refused = p.refused, false
		p.track = before.Note(a, f.settings.times())
		noted := p.track.Run.ID == a.Run && p.track.Run.Sequence == a.Sequence
		// Two runs under one id would each seem to start anew with every report.
		returned := before.Run.ID != a.Run && p.track.Run.Start != a.At
		if a.Signals == nil || !noted || returned {
			continue
		}
		history, _ := verdict.DecodeHistory(p.signals) // one that cannot be read starts again
		p.signals = history.Note(a.At, a.Run, *a.Signals, before.Run.Revision != a.Revision).Encode()
	}
	return p
}
