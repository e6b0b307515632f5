package publish

import (
	"cmp"
	"context"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// PreviewPlan says who would be in each stage of a plan.
func (p *Publisher) PreviewPlan(q store.Queries, scope store.Scope, given adminapi.Plan) (adminapi.PlanPreview, error) {
	plan, err := rollout.ParsePlan(given)
	if err != nil {
		return adminapi.PlanPreview{}, err
	}
	_, instances, err := p.fleet.ForRollout(q, scope, "")
	return plan.Preview(instances), err
}

// SetPlan sets the plan that publishes to an env follow unless they name another.
func (p *Publisher) SetPlan(ctx context.Context, caller *access.Principal, env string, given adminapi.Plan) error {
	if err := wire.CheckScopePart(env); err != nil {
		return adminapi.Refuse(adminapi.Invalid, "the env's name %v", err)
	}
	plan, err := rollout.ParsePlan(given)
	if err != nil {
		return err
	}
	return p.write(ctx, func(tx *store.Tx) error {
		return cmp.Or(tx.SaveDefaultPlan(store.DefaultPlan{Env: env, Plan: plan.Plan}), caller.Record(tx.Queries, "plan.set", "*/*/"+env, "%s", strings.Join(plan.Stages, ",")))
	})
}

// DeletePlan removes an env's default plan.
func (p *Publisher) DeletePlan(ctx context.Context, caller *access.Principal, env string) error {
	return p.write(ctx, func(tx *store.Tx) error {
		found, err := tx.DeleteDefaultPlan(env)
		if err == nil && !found {
			return adminapi.Refuse(adminapi.NotFound, "the env %.80q has no default plan", env)
		}
		return cmp.Or(err, caller.Record(tx.Queries, "plan.delete", "*/*/"+env, ""))
	})
}
