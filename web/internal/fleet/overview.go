package fleet

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Overview is the standing check: what is under way and what is wrong, in all the scopes that the caller sees.
func (f *Fleet) Overview(q store.Queries, caller *access.Principal) (adminapi.Overview, error) {
	var overview adminapi.Overview
	// Scopes are read last, so that every row read before has its scope among them.
	recent, err := q.RecentReleases(caller.Reach(access.View), 0, catalog.MaxNamed)
	if err != nil {
		return overview, err
	}
	rollouts, err := q.RolloutsUnderWay()
	if err != nil {
		return overview, err
	}
	schedules, err := q.OpenSchedules(0)
	if err != nil {
		return overview, err
	}
	probations, err := noteworthy(q)
	if err != nil {
		return overview, err
	}
	now, rows, err := f.read(q, 0)
	if err != nil {
		return overview, err
	}
	scopes, err := catalog.Seen(q, caller, "")
	if err != nil {
		return overview, err
	}
	offers, err := offer.LoadAll(q, scopes)
	if err != nil {
		return overview, err
	}
	unlisted, err := f.unlistedIn(q, 0)
	if err != nil {
		return overview, err
	}
	missed, known := map[int64][]standing{}, labelSets{}
	byScope := map[int64]*adminapi.Counts{}
	for id := range offers {
		byScope[id] = &adminapi.Counts{Unlisted: len(unlisted[id])}
		overview.Counts.Unlisted += len(unlisted[id])
	}
	for i := range rows {
		if o, seen := offers[rows[i].ScopeID]; seen {
			s := f.stand(&o, &rows[i], now, known)
			count(&overview.Counts, s)
			count(byScope[s.ScopeID], s)
			if s.missed() {
				missed[s.ScopeID] = append(missed[s.ScopeID], s)
			}
		}
	}
	for _, scope := range scopes {
		if c := byScope[scope.ID]; c != nil && c.CutOff+c.Unlisted+c.Rejected+c.Lagging+c.Drifted+c.Unhealthy+c.Crashed > 0 {
			flags := adminapi.ScopeFlags{Scope: scope.Name().String(), Counts: *c, CutOffs: f.cutOffs(missed[scope.ID])}
			overview.Flagged = append(overview.Flagged, flags)
		}
	}
	slices.SortStableFunc(overview.Flagged, func(a, b adminapi.ScopeFlags) int {
		return min(b.Counts.CutOff, 1) - min(a.Counts.CutOff, 1)
	})
	names := catalog.Names(scopes)
	for _, row := range rollouts {
		if name, seen := names[row.ScopeID]; seen {
			overview.Rollouts = append(overview.Rollouts, catalog.DescribeRollout(name, row, now))
		}
	}
	for _, row := range probations {
		if name, seen := names[row.ScopeID]; seen && byScope[row.ScopeID] != nil && len(overview.Probations) < maxProbations {
			overview.Probations = append(overview.Probations, catalog.DescribeProbation(name, row, now))
		}
	}
	for _, row := range schedules {
		if name, seen := names[row.ScopeID]; seen {
			overview.Schedules = append(overview.Schedules, catalog.DescribeScheduleTo(caller, name, row))
		}
	}
	overview.TokenWarnings, err = f.tokenWarnings(q, caller, func(id int64) bool { return byScope[id] != nil })
	if err != nil {
		return overview, err
	}
	overview.Recent, err = catalog.DescribeReleases(q, recent, scopes...)
	return overview, err
}

const maxProbations = 100

// noteworthy lists the open alarms, the releases undone within a day, and then those that are watched.
func noteworthy(q store.Queries) ([]store.Probation, error) {
	open, err := q.OpenProbations(0)
	if err != nil {
		return nil, err
	}
	var alarms, watched []store.Probation
	for _, row := range open {
		if row.State == probation.Alarm {
			alarms = append(alarms, row)
		} else if row.Exempt == "" {
			watched = append(watched, row)
		}
	}
	undone, err := q.RecentlyUndone(store.Now().Add(-24 * time.Hour))
	return slices.Concat(alarms, undone, watched), err
}
