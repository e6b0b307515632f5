package conductor

import (
	"context"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// PreviewPlan says who would be in each stage of a plan.
func (c *Conductor) PreviewPlan(q store.Queries, scope store.Scope, given adminapi.Plan) (adminapi.PlanPreview, error) {
	plan, err := rollout.ParsePlan(*translate.PlanIn(&given))
	if err != nil {
		return adminapi.PlanPreview{}, err
	}
	facts, err := c.Fleet.ForRollouts(q, store.Staged{Rollout: store.Rollout{ScopeID: scope.ID}})
	return translate.PlanPreview(plan.Preview(facts[scope.ID].Instances)), err
}

func allOf(env string) wire.Scope { return wire.Scope{App: "*", Version: "*", Env: env} }

// SetPlan sets the plan that publishes to an env follow unless they name another.
func (c *Conductor) SetPlan(ctx context.Context, caller *access.Principal, env string, given adminapi.Plan) error {
	if err := caller.Check(access.Own, allOf(env)); err != nil {
		return err
	}
	if err := wire.CheckScopePart(env); err != nil {
		return problem.Refuse(problem.Invalid, "the env's name %v", err).At("env")
	}
	plan, err := rollout.ParsePlan(*translate.PlanIn(&given))
	if err != nil {
		return err
	}
	return c.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.SaveDefaultPlan(store.DefaultPlan{Env: env, Plan: store.Plan(plan.Spec)}); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "plan.set", allOf(env).String(), "%s", strings.Join(plan.Stages, ","))
	})
}

// DeletePlan removes an env's default plan.
func (c *Conductor) DeletePlan(ctx context.Context, caller *access.Principal, env string) error {
	if err := caller.Check(access.Own, allOf(env)); err != nil {
		return err
	}
	return c.Store.Write(ctx, func(tx *store.Tx) error {
		found, err := tx.DeleteDefaultPlan(env)
		if err != nil {
			return err
		}
		if !found {
			return problem.Refuse(problem.NotFound, "the env %.80q has no default plan", env)
		}
		return caller.Record(tx.Queries, "plan.delete", allOf(env).String(), "")
	})
}
