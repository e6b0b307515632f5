package fleet

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// ForRollouts reads what the next steps of rollouts rest on, by their scopes' ids. The number of queries grows
// only with the scopes that give signals or have overrides. A rollout with no UID is one that has not begun.
func (f *Fleet) ForRollouts(q store.Queries, all ...store.Staged) (map[int64]rollout.Facts, error) {
	scopeIDs, tracks := make([]int64, len(all)), store.WithCrashes
	for i, staged := range all {
		if scopeIDs[i] = staged.Rollout.ScopeID; staged.UID != "" {
			tracks = store.WithTracks
		}
	}
	now, rows, err := f.readIn(q, scopeIDs, tracks)
	if err != nil {
		return nil, err
	}
	byScope := map[int64][]*store.Instance{}
	for i := range rows {
		byScope[rows[i].ScopeID] = append(byScope[rows[i].ScopeID], &rows[i])
	}
	var failed map[int64]map[int64]bool
	if len(rows) > 0 && tracks == store.WithTracks {
		if failed, err = q.FailedRevisions(scopeIDs); err != nil {
			return nil, err
		}
	}
	facts := make(map[int64]rollout.Facts, len(all))
	for _, staged := range all {
		row := staged.Rollout
		trial := track.Trial{
			UID: staged.UID, Revision: row.Revision, Published: millis(row.Published),
			Now: now, Heartbeat: f.settings.Heartbeat, Failed: failed[row.ScopeID],
		}
		reached, err := reachedIn(q, row.ScopeID, row.Revision, staged.Partial)
		if err != nil {
			return nil, err
		}
		if facts[row.ScopeID], err = f.factsOf(q, trial, byScope[row.ScopeID], reached); err != nil {
			return nil, err
		}
	}
	return facts, nil
}

// presentFacts is what the rows of one scope say of a release. Only those that it reaches have a say.
func (f *Fleet) presentFacts(now time.Duration, uid string, rows []*store.Instance, reached store.Reached,
) rollout.Facts {
	facts := rollout.Facts{Deserted: true}
	answers, readers, othersLast := false, false, false
	for _, row := range rows {
		able := offer.AbilitiesOf(row.Client)
		if !reached.Has(row) {
			if f.presence(row, now) == rollout.Live {
				facts.Spared = append(facts.Spared, f.instance(row, now, uid))
			}
			othersLast = othersLast || lasted(row, now)
			continue
		}
		if lasted(row, now) {
			facts.Deserted = false
			answers = answers || able.Staged && able.Confirms
		}
		if able.Staged && !isReader(row) {
			instance := f.instance(row, now, uid)
			if row.Ended != "" && instance.Presence != rollout.CutOff { // its silence says nothing of the release
				instance.Presence = rollout.Left
			}
			facts.Instances = append(facts.Instances, instance)
		}
		readers = readers || isReader(row)
	}
	facts.OnlyFetched, facts.AllSpared = (!facts.Deserted || readers) && !answers, facts.Deserted && othersLast
	return facts
}

// factsOf takes the rows of one scope.
func (f *Fleet) factsOf(q store.Queries, trial track.Trial, rows []*store.Instance, reached store.Reached,
) (rollout.Facts, error) {
	facts := f.presentFacts(trial.Now, trial.UID, rows, reached)
	facts.Trial = trial
	signals := slices.ContainsFunc(rows, func(row *store.Instance) bool { return row.HasSignals })
	if trial.UID != "" {
		if err := f.excuseBlackout(q, &facts, rows); err != nil {
			return facts, err
		}
	}
	if !signals || trial.UID == "" {
		return facts, nil
	}
	found, err := sources(q, rows[0].ScopeID, trial, false, reached)
	facts.Verdict = rollout.VerdictOn(trial, found)
	return facts, err
}

// instance is a row with its answer to one release.
func (f *Fleet) instance(row *store.Instance, now time.Duration, uid string) rollout.Instance {
	who := row.Who()
	return rollout.Instance{
		Key: key(row), Host: row.Host, Address: who.Address, Labels: who.Labels,
		Passive:  !offer.AbilitiesOf(row.Client).Confirms,
		Presence: f.presence(row, now), Heard: millis(row.Heard),
		Answer: answer(row, uid), Reason: row.Reason, Unhealthy: row.Unhealthy, Track: row.Past(),
	}
}

// Audience is the instances that a scope's next release would reach, and those that it would miss.
type Audience struct {
	Live    int
	CutOffs []adminapi.CutOff
}

// AudienceIn is by the scopes' ids.
func (f *Fleet) AudienceIn(q store.Queries, scopeIDs []int64) (map[int64]Audience, error) {
	now, rows, err := f.readIn(q, scopeIDs, store.WithCrashes)
	live, missed := map[int64]int{}, map[int64][]standing{}
	for i := range rows {
		switch row := &rows[i]; f.presence(row, now) {
		case rollout.Live:
			live[row.ScopeID]++
		case rollout.CutOff:
			missed[row.ScopeID] = append(missed[row.ScopeID], standing{Instance: row, state: wire.CutOff})
		default:
		}
	}
	audiences := make(map[int64]Audience, len(scopeIDs))
	for _, id := range scopeIDs {
		audiences[id] = Audience{live[id], f.cutOffs(missed[id])}
	}
	return audiences, err
}

// Deserted finds those of the scopes that have had no lasting instance, of any kind, for an hour of uptime.
func (f *Fleet) Deserted(q store.Queries, scopeIDs []int64) (map[int64]bool, error) {
	now, rows, err := f.readIn(q, scopeIDs, store.WithCrashes)
	deserted := map[int64]bool{}
	for _, id := range scopeIDs {
		deserted[id] = true
	}
	for i := range rows {
		if lasted(&rows[i], now) {
			delete(deserted, rows[i].ScopeID)
		}
	}
	return deserted, err
}

// lasted says whether an instance that was more than a single run has reported or knocked within the last hour.
func lasted(row *store.Instance, now time.Duration) bool {
	return row.Watch != wire.WatchOnce && now-millis(max(row.Heard, row.Knocked)) < keepGone
}

// readIn takes the time first, so that a slow query makes no instance look silent.
func (f *Fleet) readIn(q store.Queries, scopeIDs []int64, tracks store.Tracks) (time.Duration, []store.Instance, error) {
	now, err := q.Uptime()
	if err != nil {
		return 0, nil, err
	}
	rows, err := q.InstancesIn(scopeIDs, tracks)
	if err == nil {
		rows, err = f.settle(q, rows, now)
	}
	return now, rows, err
}
