// Package outcome describes a plan, and what came of it, to one caller in the admin API's terms.
package outcome

import (
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Of describes a result. Of the scopes that the caller does not see, it only counts those that change.
func Of(result change.Result, caller *access.Principal) adminapi.Outcome {
	return describe(result, caller, nil)
}

// OfPreview is Of, with the number of instances that each scope has now, and whether it would skip its default plan.
func OfPreview(q store.Queries, instances *fleet.Fleet, result change.Result, caller *access.Principal) (adminapi.Outcome, error) {
	var changed, skippable []int64
	for _, step := range result.Plan.Steps {
		if !reaches(step) || !caller.Sees(step.Scope.Name()) {
			continue
		}
		changed = append(changed, step.Scope.ID)
		if step.ByDefault && !step.Stages.Manual {
			skippable = append(skippable, step.Scope.ID)
		}
	}
	live, err := instances.AudienceIn(q, changed)
	if err == nil && len(skippable) > 0 {
		var deserted map[int64]bool
		deserted, err = instances.Deserted(q, skippable)
		result.Deserted = map[wire.Scope]bool{}
		for _, step := range result.Plan.Steps {
			result.Deserted[step.Scope.Name()] = deserted[step.Scope.ID]
		}
	}
	described := describe(result, caller, live)
	if err != nil {
		return described, err
	}
	return described, addAffected(q, instances, result.Plan, described.Scopes)
}

// addAffected says whom each release would reach that overrides keep from some instances.
func addAffected(q store.Queries, instances *fleet.Fleet, plan *change.Plan, scopes []adminapi.ScopeOutcome) error {
	byName := map[string]*adminapi.ScopeOutcome{}
	for i := range scopes {
		byName[scopes[i].Scope] = &scopes[i]
	}
	for _, step := range plan.Steps {
		described := byName[step.Scope.Name().String()]
		if described == nil || step.Reach == nil {
			continue
		}
		affected, stages, err := instances.Foresee(q, step.Scope.ID, step.Reach, step.Stages)
		if err != nil {
			return err
		}
		if described.Affected = &affected; stages != nil && described.Plan != nil {
			described.Stages = translate.PlanPreview(stages).Stages
		}
	}
	return nil
}

// reaches says whether anything becomes of the step's scope, now or later.
func reaches(step change.Step) bool { return step.Changed || step.CatchesUp || step.Aborted != 0 }

func describe(result change.Result, caller *access.Principal, live map[int64]fleet.Audience) adminapi.Outcome {
	plan := result.Plan
	described := adminapi.Outcome{
		NeedsReview: result.Decision == change.ForReview, Review: result.Review,
		Warnings:    translate.Findings(append(plan.Warnings(caller.Sees), result.Warnings...)),
		KeptSecrets: release.Names(plan.KeptSecrets, len(plan.KeptSecrets)), Skipped: translate.Keys(plan.Skipped),
		StayDeleted: release.Names(plan.StayDeleted, len(plan.StayDeleted)),
	}
	for _, part := range plan.Withheld {
		described.Withheld = append(described.Withheld, adminapi.Withheld{
			Scope: part.Scope.String(), Kind: part.Kind, Name: part.Name, Keys: part.Keys, Revision: part.Revision,
		})
	}
	diffs := translate.Diffs{}
	for _, step := range plan.Steps {
		name := step.Scope.Name().String()
		if !caller.Sees(step.Scope.Name()) {
			if reaches(step) {
				described.Hidden++
			}
			continue
		}
		deserted := result.Deserted[step.Scope.Name()]
		if deserted {
			step.Stages = nil
		}
		described.Scopes = append(described.Scopes, adminapi.ScopeOutcome{
			Scope: name, Revision: step.Revision, Changed: step.Changed,
			Created: step.Created, Protected: step.Protected, Inherited: step.Inherited,
			Extends: step.Extends, Plan: translate.Plan(step.Stages),
			Deserted: deserted, Aborted: step.Aborted, CatchesUp: step.CatchesUp, RollbackOf: step.RollbackOf,
			ProbationSeconds: step.Probation.Length.Seconds(), Exempt: string(step.Probation.Exempt),
			Instances: live[step.Scope.ID].Live, CutOffs: live[step.Scope.ID].CutOffs, Diff: diffs.Of(name, step.Diff),
		})
	}
	if result.Schedule != nil {
		described.Schedule = new(catalog.DescribeSchedule(plan.Targets[0].Scope.Name(), *result.Schedule))
	}
	return described
}
