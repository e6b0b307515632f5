package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxHistorySize keeps an import, in base64, within the server's limit on a request.
const maxHistorySize = 32 << 20

// event is a change to one config.
type event struct {
	config  *config
	at      time.Time
	editID  int64
	author  string
	value   []byte
	deleted bool
}

// parseTime returns otherwise for a time that is unset, or earlier than that.
func (r disconfReading) parseTime(text string, otherwise time.Time) time.Time {
	at, err := time.ParseInLocation("20060102150405", text, r.Zone)
	if err != nil || at.Year() == 9999 || at.Before(otherwise) {
		return otherwise
	}
	return at
}

// events adds the creation and the deletion where the table lacks them, as it does for all before the end of 2015.
func (r disconfReading) events(c *config) (events []event) {
	at := r.parseTime(c.created, time.Unix(0, 0))
	if c.edits == nil {
		events = append(events, event{config: c, at: at, value: c.value})
	} else if len(c.first) > 0 {
		events = append(events, event{config: c, at: at, value: c.first})
	}
	for i, e := range c.edits {
		at = r.parseTime(e.time, at)
		deleted := !c.live && i == len(c.edits)-1 && len(e.value) == 0
		events = append(events, event{c, at, e.id, r.users[e.userID], e.value, deleted})
	}
	if last := events[len(events)-1]; !c.live && !last.deleted {
		events = append(events, event{config: c, at: r.parseTime(c.updated, at), editID: last.editID, deleted: true})
	}
	return events
}

// history orders the changes of a scope's configs. Those past the limits become one.
func (r disconfReading) history(place string, configs []*config) (history []adminapi.PastChange) {
	var events []event
	for _, c := range configs {
		events = append(events, r.events(c)...)
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.editID, b.editID)) })
	events = served(events)

	folded, size := len(events), 0
	for folded > 0 && len(events)-folded < r.History-1 && size+len(events[folded-1].value) <= maxHistorySize {
		folded, size = folded-1, size+len(events[folded-1].value)
	}
	if folded > 1 {
		history = append(history, fold(events[:folded]))
		r.Note(Skipped, place, "", "the oldest %d of %d changes in its history become one release: see --history", folded, len(events))
		events = events[folded:]
	}
	for _, e := range events {
		past := adminapi.PastChange{Author: fmt.Sprintf("%.100s", e.author), At: e.at, Message: e.config.ref().String(), Changes: []adminapi.Change{e.change()}}
		if e.deleted {
			past.Message += " deleted"
		}
		history = append(history, past)
	}
	return history
}

// served keeps the events that changed what clients got. Of rows with one name that were live together, that was the oldest's value.
func served(events []event) (kept []event) {
	live := map[wire.Ref]map[int64]event{}
	for _, e := range events {
		ref := e.config.ref()
		if live[ref] == nil {
			live[ref] = map[int64]event{}
		}
		rows := live[ref]
		if _, wasLive := rows[e.config.id]; !e.deleted {
			rows[e.config.id] = e
		} else if delete(rows, e.config.id); !wasLive {
			continue
		}
		if len(rows) > 0 {
			oldest := slices.Min(slices.Collect(maps.Keys(rows)))
			if oldest < e.config.id {
				continue
			}
			e.value, e.deleted = rows[oldest].value, false
		}
		kept = append(kept, e)
	}
	return kept
}

func (e event) change() adminapi.Change {
	ref := e.config.ref()
	if e.deleted {
		return adminapi.Change{Kind: ref.Kind, Name: ref.Name, Delete: true}
	}
	change, _ := asDisconfWrites(ref, e.value)
	return change
}

// fold is the state that the events lead to from nothing.
func fold(events []event) adminapi.PastChange {
	last := map[wire.Ref]event{}
	for _, e := range events {
		last[e.config.ref()] = e
	}
	past := adminapi.PastChange{At: events[len(events)-1].at, Message: fmt.Sprintf("the first %d changes", len(events)), Changes: []adminapi.Change{}}
	for _, ref := range slices.SortedFunc(maps.Keys(last), wire.Ref.Compare) {
		if !last[ref].deleted {
			past.Changes = append(past.Changes, last[ref].change())
		}
	}
	return past
}
