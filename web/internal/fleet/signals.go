package fleet

import (
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// sources reads the instances on whose signals a verdict rests. knownOnly is as for [store.Queries.Sources].
func sources(q store.Queries, scopeID int64, trial track.Trial, knownOnly bool, reached store.Reached,
) ([]rollout.Source, error) {
	rows, err := q.Sources(scopeID, trial.Revision, trial.Published, knownOnly, reached)
	var found []rollout.Source
	for i := range rows {
		if history, err := verdict.DecodeHistory(rows[i].Signals); err == nil {
			found = append(found, rollout.Source{Key: key(rows[i]), Track: rows[i].Past(), History: history})
		}
	}
	return found, err
}

// Verdict is what the signals say of a release by now, or nil if there are none. published is on the uptime clock,
// in milliseconds. On probation, only tokens that had instances before it have a say.
func (f *Fleet) Verdict(q store.Queries, header store.Release, published int64, onProbation bool) (*verdict.Verdict, error) {
	now, err := q.Uptime()
	if err != nil {
		return nil, err
	}
	failed, err := q.FailedRevisions([]int64{header.ScopeID})
	if err != nil {
		return nil, err
	}
	trial := track.Trial{
		UID: header.UID, Revision: header.Revision, Published: millis(published),
		Now: now, Heartbeat: f.settings.Heartbeat, Failed: failed[header.ScopeID],
	}
	reached, err := reachedIn(q, header.ScopeID, header.Revision, header.Partial)
	if err != nil {
		return nil, err
	}
	found, err := sources(q, header.ScopeID, trial, onProbation, reached)
	return rollout.VerdictOn(trial, found), err
}
