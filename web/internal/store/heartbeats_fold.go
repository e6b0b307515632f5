package store

import (
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"
)

// foldAtOnce bounds the rows that one transaction keeps locked against reports.
const foldAtOnce = 100

// FoldBeats deletes the beats from before a reading of the uptime clock. First it writes into their rows those that no
// later beat makes up for: the last of an instance that has gone silent, and those with signals.
// Any number of replicas may do so at once.
func (q Queries) FoldBeats(before time.Duration) error {
	h, err := q.readBeats()
	if err != nil {
		return err
	}
	due, read := h.dueBefore(before)
	if whole, err := q.fold(h, slices.Collect(maps.Keys(due))); err != nil || !whole {
		return err
	}
	for writer, last := range read {
		const old = "DELETE FROM heartbeats WHERE writer = ? AND number <= ? AND heard < ?"
		if err := q.db.Exec(old, writer, last.number, before.Milliseconds()).Error; err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	// Beats stay in memory for one more round, for the readers that have a row from before this one.
	for stamp, at := range h.folded {
		if h.pulses[stamp].at == at {
			delete(h.pulses, stamp)
		}
	}
	h.folded = due
	maps.DeleteFunc(h.read, func(writer int64, last logPlace) bool {
		return last == read[writer] && last.heard < before.Milliseconds()
	})
	return nil
}

// dueBefore finds the stamps to fold, each with its last beat, and says of which rows of the table that is known.
func (h *heartbeats) dueBefore(before time.Duration) (due map[int64]time.Duration, read map[int64]logPlace) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	due = map[int64]time.Duration{}
	for stamp, p := range h.pulses {
		if expires := p.at < before || len(p.signals) > 0 && p.signals[0].at < before; expires && h.folded[stamp] != p.at {
			due[stamp] = p.at
		}
	}
	return due, maps.Clone(h.read)
}

// fold says whether it has written all the rows that have these stamps. It leaves one that is changed meanwhile.
func (q Queries) fold(h *heartbeats, stamps []int64) (whole bool, err error) {
	if len(stamps) == 0 {
		return true, nil
	}
	found, err := q.queryGiven("SELECT "+instanceColumns+", signals FROM instances WHERE stamp IN (SELECT due FROM given)",
		arrayOf("due", stamps, func(stamp *int64) int64 { return *stamp }))
	if err != nil {
		return false, err
	}
	var rows []Instance
	var signals []byte
	marks := map[int64]int64{}
	err = scanInstances(found, func(stored *Instance) {
		row := *stored
		row.Signals, marks[row.Stamp] = signals, row.Mark()
		if h.applyWithSignals(&row); row.beatAt != 0 {
			row.SetTrack(row.Past())
			rows = append(rows, row)
		}
	}, &signals)
	if err != nil {
		return false, err
	}
	sortInstances(rows)
	whole = true
	for chunk := range slices.Chunk(rows, foldAtOnce) {
		err := q.db.Transaction(func(tx *gorm.DB) error {
			for _, row := range chunk {
				result := tx.Table("instances").
					Where("scope_id = ? AND token_id = ? AND name = ? AND "+markSQL+" = ?",
						row.ScopeID, row.TokenID, row.Name, marks[row.Stamp]).
					Updates(map[string]any{
						"sequence": row.Sequence, "heard": row.Heard, "seen": int64(row.Seen),
						"track": row.Track, "signals": row.Signals,
					})
				if result.Error != nil {
					return result.Error
				}
				whole = whole && result.RowsAffected > 0
			}
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return whole, nil
}
