package catalog

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/phrasebook"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// MaxNamed is how many of a long list's names an answer spells out.
const MaxNamed = 20

// Spell lists the first of total names.
func Spell(names []string, total int) string { return Listed(names, total).Text }

// Names finds scopes' names by id.
func Names(scopes []store.Scope) map[int64]wire.Scope {
	names := make(map[int64]wire.Scope, len(scopes))
	for _, scope := range scopes {
		names[scope.ID] = scope.Name()
	}
	return names
}

// DescribeReleases describes releases of the given scopes, each with its rollout.
func DescribeReleases(q store.Queries, headers []store.Release, scopes ...store.Scope) ([]adminapi.Release, error) {
	rows, err := q.Rollouts(headers)
	if err != nil {
		return nil, err
	}
	watched, err := q.Probations(headers)
	if err != nil {
		return nil, err
	}
	now, err := q.Uptime()
	if err != nil {
		return nil, err
	}
	names := Names(scopes)
	rollouts := map[[2]int64]*adminapi.Rollout{}
	for _, row := range rows {
		rollouts[[2]int64{row.ScopeID, row.Revision}] = new(DescribeRollout(names[row.ScopeID], row, now))
	}
	probations := map[[2]int64]*adminapi.Probation{}
	for _, row := range watched {
		probations[[2]int64{row.ScopeID, row.Revision}] = new(DescribeProbation(names[row.ScopeID], row, now))
	}
	var releases []adminapi.Release
	for _, h := range headers {
		releases = append(releases, adminapi.Release{
			Scope: names[h.ScopeID].String(), Revision: h.Revision, Author: h.Author, Message: h.Message, CreatedAt: h.Created.Time(),
			RollbackOf: h.RollbackOf, Cause: h.Cause, Review: h.Review, Publisher: h.Publisher, Emergency: h.Emergency,
			Changed: h.Changed, ChangedAll: h.ChangedCount, Rollout: rollouts[[2]int64{h.ScopeID, h.Revision}],
			Probation: probations[[2]int64{h.ScopeID, h.Revision}], Undoes: h.Undoes, Purged: h.Purged, Pruned: h.Pruned,
		})
	}
	return releases, nil
}

// DescribeRollout describes a rollout at a reading of the uptime clock.
func DescribeRollout(scope wire.Scope, row store.Rollout, now time.Duration) adminapi.Rollout {
	described := adminapi.Rollout{
		Scope: scope.String(), Revision: row.Revision, Plan: *translate.Plan(row.Plan.Spec()), State: string(row.Phase), Stage: row.Stage,
		Members: row.Members, Reason: row.Reason, StartedAt: row.Started.Time(), EndedAt: row.Ended.Optional(),
		ReasonPhrase: phrasebook.Coded(row.Why()),
		Expired:      HasExpired(row),
	}
	if end := row.State().BakeEnd; end != 0 && row.Ended == 0 && !row.Passed {
		described.BakeUntil = new(store.Now().Time().Add(end - now).UTC().Round(100 * time.Millisecond))
	}
	described.Failures = describeFailures(row.Failures)
	return described
}

// HasExpired says whether a rollout has ended only because its temporary change ran out.
func HasExpired(row store.Rollout) bool {
	return row.Reason == "aborted by "+access.Server.Actor()+": "+rollout.RanOut
}

func describeFailures(failures []rollout.Failure) (described []adminapi.Failure) {
	for _, failure := range failures[:min(len(failures), MaxNamed)] {
		described = append(described, adminapi.Failure{
			Instance: failure.ID, Kind: failure.Kind, Reason: failure.Reason,
			ReasonPhrase: phrasebook.Coded(failure.Phrased()),
		})
	}
	return described
}

// DescribeProbation describes a probation that has begun, at a reading of the uptime clock.
func DescribeProbation(scope wire.Scope, row store.Probation, now time.Duration) adminapi.Probation {
	described := adminapi.Probation{
		Scope: scope.String(), Revision: row.Revision, State: string(row.State), Exempt: string(row.Exempt),
		Reason: row.Reason, Held: row.Held, Open: row.State == probation.Alarm && row.Ended == 0,
		ReasonPhrase: phrasebook.Coded(row.ReasonSaid.For(row.Reason)),
		HeldPhrase:   phrasebook.Coded(row.HeldSaid.For(row.Held)),
		Failures:     describeFailures(row.Failures), Tokens: row.Tokens,
		UndoneBy: row.UndoneBy, KeptBy: row.KeptBy, EndedAt: row.Ended.Optional(),
	}
	if described.Open {
		described.RollbackTo, described.Command = row.RollbackTo, probation.RollbackCommand(described.Scope, row.RollbackTo, row.WithSecrets)
	}
	if row.State == probation.Watching {
		left := time.Duration(row.Ends)*time.Millisecond - now
		described.Until = new(store.Now().Time().Add(left).UTC().Round(time.Second))
	}
	return described
}

// DescribeSchedule describes a schedule.
func DescribeSchedule(scope wire.Scope, row store.Schedule) adminapi.Schedule {
	return adminapi.Schedule{
		ID: row.ID, Scope: scope.String(), Kind: row.Kind, State: row.State, At: row.Due.Time(), Author: row.Author,
		Message: row.Terms.Delivery.Message, Entries: row.Entries, Revision: row.Revision, Error: row.Error,
		ProbationSeconds: row.Terms.Delivery.ProbationSeconds,
		Plan:             translate.Plan(row.Terms.Delivery.Plan.Spec()), AtOnce: row.Terms.Delivery.AtOnce,
		RevertAfterSeconds: row.Terms.RevertAfterSeconds, Reverts: row.Terms.Reverts,
		Review: row.Terms.Review, HandedTo: row.Terms.HandedTo, CancelledBy: row.Terms.CancelledBy,
		ErrorPhrase: phrasebook.Coded(row.Terms.Said.For(row.Error)), Publisher: row.Publisher,
	}
}

// DescribeScheduleTo also says whether the schedule is back with the caller.
func DescribeScheduleTo(caller *access.Principal, scope wire.Scope, row store.Schedule) adminapi.Schedule {
	described := DescribeSchedule(scope, row)
	isOwn := row.Terms.User == caller.User && caller.Can(access.Draft, scope)
	described.BackWithCaller = isOwn && row.State == store.ScheduleFailed
	return described
}

// Schedules lists a scope's schedules.
func Schedules(q store.Queries, caller *access.Principal, scope store.Scope) (adminapi.ScheduleList, error) {
	var list adminapi.ScheduleList
	open, err := q.OpenSchedules(scope.ID)
	if err != nil {
		return list, err
	}
	past, err := q.PastSchedules(scope.ID, MaxNamed)
	for _, row := range append(open, past...) {
		list.Schedules = append(list.Schedules, DescribeScheduleTo(caller, scope.Name(), row))
	}
	return list, err
}

// Plans lists the default plans of the envs of which the caller may read some part.
func Plans(q store.Queries, caller *access.Principal) (adminapi.PlanList, error) {
	rows, err := q.DefaultPlans()
	var list adminapi.PlanList
	for _, row := range rows {
		if caller.CanWithin(access.View, access.Pattern{App: "*", Version: "*", Env: row.Env}) {
			list.Plans = append(list.Plans, adminapi.EnvPlan{Env: row.Env, Plan: *translate.Plan(row.Plan.Spec())})
		}
	}
	return list, err
}
