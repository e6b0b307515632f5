package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// SetTrack stores a track in the row, with the parts of it that queries select by.
func (i *Instance) SetTrack(past track.Track) {
	if past.Since == 0 {
		return
	}
	encoded, _ := json.Marshal(&past) // strings and numbers always encode
	i.Track, i.past, i.beatAt = string(encoded), &past, 0
	i.Since, i.Unbroken = past.Since.Milliseconds(), past.Unbroken.Milliseconds()
	i.Troubled, i.Crashed = past.Troubled().Milliseconds(), past.Tally.At.Milliseconds()
}

// Past is the inverse of SetTrack. It is zero if the track was not read. Its lists are shared, and must not be changed.
func (i *Instance) Past() track.Track {
	if i.Track == "" && i.past == nil {
		return track.Track{}
	}
	past := i.past
	if past == nil {
		past = &track.Track{}
		_ = json.Unmarshal([]byte(i.Track), past) // SetTrack wrote it
	}
	if i.beatAt != 0 {
		return past.Repeated(i.Sequence, i.beatAt)
	}
	return *past
}

// MaxSources is how many instances on a release, and how many off it, a verdict rests on.
const MaxSources = 100

// Sources reads, with their signals, a sample of the instances that have given some since a release was published.
// With knownOnly, it is of the tokens that had instances in the scope before that. It is of the reached ones alone.
func (q Queries) Sources(scopeID, revision int64, published time.Duration, knownOnly bool, reached Reached,
) ([]*Instance, error) {
	type source struct {
		InstanceKey
		run     string
		leaving int
		on      bool
	}
	var sources []source
	known := map[int64]bool{}
	err := q.eachInstance([]int64{scopeID}, func(i *Instance) {
		if i.Since > 0 && i.Since < published.Milliseconds() {
			known[i.TokenID] = true
		}
		if i.HasSignals && i.Heard >= published.Milliseconds() && reached.Has(i) {
			s := source{InstanceKey: i.Key(), run: i.Run, on: i.Revision >= revision}
			if i.Leaving {
				s.leaving = 1
			}
			sources = append(sources, s)
		}
	})
	if err != nil {
		return nil, err
	}
	// Runs have random names, so this order favours no host.
	slices.SortFunc(sources, func(a, b source) int {
		return cmp.Or(a.leaving-b.leaving, strings.Compare(a.run, b.run), strings.Compare(a.Name, b.Name))
	})
	sides := map[bool][]InstanceKey{}
	for _, s := range sources {
		if len(sides[s.on]) < MaxSources && (known[s.TokenID] || !knownOnly) {
			sides[s.on] = append(sides[s.on], s.InstanceKey)
		}
	}
	keys := append(sides[true], sides[false]...)
	found, err := q.InstancesAt(keys)
	var rows []*Instance
	for _, key := range keys {
		if row := found[key]; row != nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// HeardSince is the start of the longest unbroken series of reports that reaches past a time, in any scope. It is 0 with none.
func (q Queries) HeardSince(reach time.Duration) (time.Duration, error) {
	var millis int64
	err := q.eachInstance(nil, func(i *Instance) {
		if i.Unbroken > 0 && !i.Leaving && i.Heard >= reach.Milliseconds() {
			millis = min(cmp.Or(millis, i.Unbroken), i.Unbroken)
		}
	})
	return time.Duration(millis) * time.Millisecond, err
}

// Stir says what there is to look at in a scope that has a release on probation.
type Stir struct {
	ScopeID int64
	// Troubled is 0 if its instances only give signals. Ending counts its probations whose time is over.
	Troubled, Ending int
}

const watchedSQL = `
SELECT scope_id, min(published) AS published,
	count(CASE WHEN state = @alarm THEN 1 END) AS alarms, count(CASE WHEN ends <= @now THEN 1 END) AS ending
FROM probations WHERE ended = 0 AND (state = @watching OR state = @alarm AND ends > @now)
	AND EXISTS (SELECT 1 FROM instances WHERE scope_id = probations.scope_id)
GROUP BY scope_id`

// Stirs lists the scopes with a release on probation in which, since its publish, some instance has given signals, had trouble or died.
func (q Queries) Stirs(now time.Duration, times track.Times) ([]Stir, error) {
	type watched struct {
		ScopeID, Published int64
		Alarms, Ending     int
	}
	var scopes []watched
	err := q.db.Raw(watchedSQL, map[string]any{
		"now": now.Milliseconds(), "watching": probation.Watching, "alarm": probation.Alarm,
	}).Scan(&scopes).Error
	if err != nil || len(scopes) == 0 {
		return nil, err
	}
	byID := make(map[int64]watched, len(scopes))
	for _, scope := range scopes {
		byID[scope.ScopeID] = scope
	}
	stirs, dead := map[int64]Stir{}, (now - times.Death).Milliseconds()
	err = q.eachInstance(slices.Collect(maps.Keys(byID)), func(i *Instance) {
		scope := byID[i.ScopeID]
		from := scope.Published - times.Heartbeat.Milliseconds()
		died := i.Since > 0 && !i.Leaving && i.Heard < dead
		// All instances of a scope with an alarm count as troubled, since that may have to be cleared.
		troubled := scope.Alarms > 0 || i.Troubled >= max(from, 1) || died
		if i.Heard < from || !troubled && !i.HasSignals {
			return
		}
		stir := Stir{ScopeID: i.ScopeID, Troubled: stirs[i.ScopeID].Troubled, Ending: scope.Ending}
		if troubled {
			stir.Troubled++
		}
		stirs[i.ScopeID] = stir
	})
	return slices.Collect(maps.Values(stirs)), err
}

// FailedRevisions finds, by their scopes' ids, the revisions that have been undone, raised an alarm or turned back within a day.
func (q Queries) FailedRevisions(scopeIDs []int64) (map[int64]map[int64]bool, error) {
	failed := map[int64]map[int64]bool{}
	for chunk := range slices.Chunk(scopeIDs, batchSize) {
		var rows []struct{ ScopeID, Revision int64 }
		err := q.db.Raw(`
			SELECT scope_id, revision FROM probations WHERE scope_id IN @scopes AND state IN @states AND (ended = 0 OR ended > @since)
			UNION ALL
			SELECT scope_id, revision FROM rollout_states WHERE scope_id IN @scopes AND phase = @aborted AND ended > @since`,
			map[string]any{
				"scopes": chunk, "states": []probation.State{probation.Undone, probation.Alarm},
				"aborted": rollout.Aborted, "since": Now().Add(-24 * time.Hour),
			}).Scan(&rows).Error
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if failed[row.ScopeID] == nil {
				failed[row.ScopeID] = map[int64]bool{}
			}
			failed[row.ScopeID][row.Revision] = true
		}
	}
	return failed, nil
}
