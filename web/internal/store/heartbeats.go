package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// heartbeats is what this replica has read of the table heartbeats, to which all replicas append.
// An instance is its row together with the beats that have the row's stamp.
type heartbeats struct {
	mu sync.RWMutex
	// writer and written name this replica's last row.
	writer, written int64
	// read is the last row that has been read of each writer. A writer's rows commit in the order of their numbers.
	read   map[int64]logPlace
	pulses map[int64]pulse
	// folded are the stamps whose beats the last folding has put into their rows, with the last of those.
	folded map[int64]time.Duration
}

type logPlace struct{ number, heard int64 }

// pulse is the beats of one stamp: the last, and the signals of all.
type pulse struct {
	sequence int64
	at       time.Duration
	seen     Millis
	signals  []signalsAt
}

type signalsAt struct {
	at      time.Duration
	encoded []byte
}

func newHeartbeats() *heartbeats {
	return &heartbeats{writer: rand.Int64(), read: map[int64]logPlace{}, pulses: map[int64]pulse{}}
}

// ForgetHeartbeats has them all read again. Call it when the database has gone back in time.
func (s *Store) ForgetHeartbeats() { s.heartbeats.Store(newHeartbeats()) }

// markSQL is [Instance.Mark].
const markSQL = "stamp + heard + knocked + edits"

// Mark changes with each write to a row, also by a replica of an earlier version, which gives no stamp.
func (i *Instance) Mark() int64 { return i.Stamp + i.Heard + i.Knocked + i.Edits }

// Marked is an instance's row as some replica has saved it.
type Marked struct {
	InstanceKey
	Mark int64
}

// Altered finds, by their places, the rows that are no longer so. A beat can stand for a report only of the others.
// It finds all if a replica that reads no beats has been seen within the hour.
func (q Queries) Altered(saved []Marked) (map[int]bool, error) {
	if len(saved) == 0 {
		return nil, nil
	}
	now, _ := q.uptimeSQL()
	earlierReplica := fmt.Sprintf("EXISTS (SELECT 1 FROM replicas WHERE NOT reads_beats AND seen > %s - %d)",
		now, time.Hour.Milliseconds())
	rows, err := q.queryGiven("SELECT place FROM given WHERE mark <> coalesce((SELECT "+markSQL+
		" FROM instances WHERE "+isGiven+"), -1) OR "+earlierReplica,
		append(keyArrays(saved, func(m *Marked) InstanceKey { return m.InstanceKey }),
			arrayOf("mark", saved, func(m *Marked) int64 { return m.Mark }))...)
	if err != nil {
		return nil, err
	}
	altered := map[int]bool{}
	return altered, eachRow(rows, func() error {
		var place int
		err := rows.Scan(&place)
		altered[place] = true
		return err
	})
}

// SaveBeats stores them in one row. Each must be at least a millisecond later than its row and that row's last beat.
// Only one call may be under way.
func (q Queries) SaveBeats(beats []Beat) error {
	if len(beats) == 0 {
		return nil
	}
	var latest time.Duration
	for _, b := range beats {
		latest = max(latest, b.At)
	}
	h := q.store.heartbeats.Load()
	h.written++
	return q.db.Exec("INSERT INTO heartbeats (writer, number, heard, beats) VALUES (?, ?, ?, ?)",
		h.writer, h.written, latest.Milliseconds(), encodeBeats(beats)).Error
}

// readBeats reads those that are new, and gives all.
// It must come before a reading of rows, since a beat is deleted once it is in its row.
func (q Queries) readBeats() (*heartbeats, error) {
	h := q.store.heartbeats.Load()
	var args []any
	h.mu.RLock()
	for writer, last := range h.read {
		args = append(args, writer, last.number)
	}
	h.mu.RUnlock()
	unread := strings.Repeat(" AND (writer <> ? OR number > ?)", len(args)/2)
	rows, err := q.db.Raw("SELECT writer, number, heard, beats FROM heartbeats WHERE true"+unread+
		" ORDER BY number", args...).Rows()
	if err != nil {
		return nil, err
	}
	return h, eachRow(rows, func() error {
		var writer int64
		var place logPlace
		var data []byte
		if err := rows.Scan(&writer, &place.number, &place.heard, &data); err != nil {
			return err
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if last := h.read[writer]; place.number > last.number {
			if err := decodeBeats(data, h.add); err != nil {
				return err
			}
			h.read[writer] = logPlace{place.number, max(place.heard, last.heard)}
		}
		return nil
	})
}

// add needs the lock. A beat comes twice if its writer took a stored row for lost.
func (h *heartbeats) add(b Beat, signals []byte) {
	p := h.pulses[b.Stamp]
	if b.At <= p.at {
		return
	}
	p.sequence, p.at, p.seen = b.Sequence, b.At, b.Seen
	if len(signals) > 0 {
		p.signals = append(p.signals, signalsAt{b.At, signals})
	}
	h.pulses[b.Stamp] = p
}

// apply brings a row up to its last beat, but for its signals. It needs the lock, for reading.
func (h *heartbeats) apply(row *Instance) {
	if p := h.pulses[row.Stamp]; p.at.Milliseconds() > row.Heard {
		row.Sequence, row.Heard, row.Seen, row.beatAt = p.sequence, p.at.Milliseconds(), max(row.Seen, p.seen), p.at
	}
}

// applyWithSignals is for a row whose signals were read. It takes the lock.
func (h *heartbeats) applyWithSignals(row *Instance) {
	stored := row.Heard
	h.mu.RLock()
	signals := h.pulses[row.Stamp].signals
	h.apply(row)
	h.mu.RUnlock()
	if len(signals) == 0 || row.beatAt == 0 {
		return
	}
	history, _ := verdict.DecodeHistory(row.Signals) // one that cannot be read starts again
	for _, s := range signals {
		if counts, ok := decodeSignals(s.encoded); ok && s.at.Milliseconds() > stored {
			history = history.Note(s.at, row.Run, counts, false)
		}
	}
	row.Signals = history.Encode()
}
