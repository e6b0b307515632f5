package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// Stirs lists the scopes in which something may fail a release that is on probation.
func (f *Fleet) Stirs(q store.Queries, now time.Duration) ([]store.Stir, error) {
	return q.Stirs(now, f.settings.times())
}

// Assess finds those of a scope's open probations that have failed, oldest first.
func (f *Fleet) Assess(q store.Queries, scope store.Scope, open []store.Probation) ([]probation.Finding, error) {
	line, partial, err := lineOf(q, scope, open)
	if len(line) == 0 {
		return nil, err
	}
	now, rows, err := f.readIn(q, []int64{scope.ID}, store.WithTracks)
	if err != nil {
		return nil, err
	}
	failed, err := q.FailedRevisions([]int64{scope.ID})
	if err != nil {
		return nil, err
	}
	facts := probation.Facts{Now: now, Heartbeat: f.settings.Heartbeat, Line: line, Failed: failed[scope.ID]}
	rows = slices.DeleteFunc(rows, func(row store.Instance) bool { return !offer.AbilitiesOf(row.Client).Tracked })
	slices.SortFunc(rows, byName)
	for i := range rows {
		if rows[i].LostWith != nil { // the release may have taken both down, which is worth an alarm
			rows[i].Ended, rows[i].LostWith = "", nil
		}
		facts.Instances = append(facts.Instances, probation.Instance{Instance: f.instance(&rows[i], now, "")})
	}
	if err := f.explainSilence(q, scope, &facts, rows); err != nil {
		return nil, err
	}
	signals := slices.ContainsFunc(rows, func(row store.Instance) bool { return row.HasSignals })
	newest := line[len(line)-1]
	sample := track.Trial{Revision: newest.Revision, Published: max(newest.Published, line[0].Published)}
	if signals {
		if facts.Sources, err = sources(q, scope.ID, sample, true, nil); err != nil {
			return nil, err
		}
	}
	for i := range line {
		judged := &line[i]
		reached, err := reachedIn(q, scope.ID, judged.Revision, partial[judged.Revision])
		if err != nil {
			return nil, err
		}
		if reached == nil {
			continue
		}
		judged.Spared = sparedAmong(rows, reached)
		if signals && judged.Watched { // a sample of all may have none of the few that it reaches
			if judged.Sources, err = sources(q, scope.ID, sample, true, reached); err != nil {
				return nil, err
			}
		}
	}
	return probation.Assess(facts), nil
}

func sparedAmong(rows []store.Instance, reached store.Reached) map[rollout.Key]bool {
	spared := map[rollout.Key]bool{}
	for i := range rows {
		if !reached(&rows[i]) {
			spared[key(&rows[i])] = true
		}
	}
	return spared
}

// lineOf lists the releases from the oldest that is on probation to the stable one, and which revisions are partial.
func lineOf(q store.Queries, scope store.Scope, open []store.Probation,
) (line []probation.Release, partial map[int64]bool, err error) {
	partial = map[int64]bool{}
	headers, err := q.History(scope.ID, scope.Stable+1, probation.MaxBehind+1)
	wanted := scope.Stable
	for _, header := range headers {
		if header.Revision != wanted {
			continue // it was turned back
		}
		wanted, partial[header.Revision] = header.Previous, header.Partial
		release := probation.Release{
			UID: header.UID, Revision: header.Revision, Previous: header.Previous,
			Idle: header.ChangedCount == 0, IsUndo: len(header.Undoes) > 0,
		}
		if at := slices.IndexFunc(open, func(row store.Probation) bool { return row.Revision == header.Revision }); at >= 0 {
			row := open[at]
			release.Watched, release.Exempt = true, row.Exempt
			release.Published, release.Everyone = millis(row.Published), millis(row.Ends-row.Length)
		}
		line = append(line, release)
	}
	slices.Reverse(line)
	first := slices.IndexFunc(line, func(release probation.Release) bool { return release.Watched })
	if first < 0 {
		return nil, nil, err
	}
	return line[first:], partial, err
}

// explainSilence finds out whether those that have died could have been heard. rows are in the order of the facts' instances.
func (f *Fleet) explainSilence(q store.Queries, scope store.Scope, facts *probation.Facts, rows []store.Instance) (err error) {
	if !slices.ContainsFunc(facts.Instances, func(instance probation.Instance) bool { return instance.Presence == rollout.Died }) {
		return nil
	}
	if facts.HeardSince, err = q.HeardSince(facts.Now - f.settings.Heartbeat*3/2); err != nil {
		return err
	}
	replicas, err := q.Replicas()
	if err != nil {
		return err
	}
	mayFetch := f.settings.Fetchers(scope.Name())
	for i := range facts.Instances {
		instance := &facts.Instances[i]
		if instance.Presence != rollout.Died {
			continue
		}
		var replica store.Replica
		if at := slices.IndexFunc(replicas, func(r store.Replica) bool { return r.Name == instance.Track.Replica }); at >= 0 {
			replica = replicas[at]
		}
		switch lastSeen := rows[i].Seen; {
		case !mayFetch[instance.TokenID] || rows[i].Ended != "":
			instance.CutOff = "the silent instances' token is no longer good"
		case !replica.Live() || replica.Steady > lastSeen:
			instance.CutOff = "the replica that heard the silent instances last has been down since"
		case replica.Seen.Time().Sub(lastSeen.Time()) < f.settings.Heartbeat:
			instance.Presence = rollout.Silent // until that replica shows whether it has outlived the instance
		}
	}
	return nil
}

func byName(a, b store.Instance) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.TokenID, b.TokenID))
}
