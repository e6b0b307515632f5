package cli

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) rollout() *cobra.Command {
	status := p.command(spec{
		use: "status SCOPE [REV]", short: "Say how far the newest release, or another, has spread", examples: []string{"rollout status shop/prod"},
	}, func(c *invocation) error {
		revision, err := c.optionalRevision()
		if err != nil {
			return err
		}
		return show(c, adminapi.GetProgress, adminapi.ProgressQuery{ScopePath: c.scope, Revision: revision}, func(progress adminapi.Progress) {
			c.out.line("%s r%d: %s", progress.Release.Scope, progress.Release.Revision, describeProgress(progress))
			if rollout := progress.Release.Rollout; rollout != nil {
				c.out.line("  stages %s", describePlan(rollout.Plan))
			}
			for _, line := range details(progress) {
				c.out.line("  %s", line)
			}
		})
	})
	return group("rollout", "Follow and steer a staged delivery", "'publish --stages' starts one, as does any publish to an env that has a default plan.",
		status, p.preview(),
		p.steer("pause", "Offer the release to no further instance"),
		p.steer("resume", "Go on with a paused rollout, or take a waiting one to its next stage"),
		p.steer("promote", "Send the release to every instance now"),
		p.steer("abort", "Return the instances that took the release to the stable one"))
}

func (p *program) preview() *cobra.Command {
	var flags planFlags
	command := p.command(spec{
		use: "preview SCOPE", short: "Say who would be in each stage of --stages, or of the env's default plan",
		examples: []string{"rollout preview shop/prod --stages 1,zone=a,50%"},
	}, func(c *invocation) error {
		plan, err := flags.plan(c, c.scope.Env)
		if err != nil {
			return err
		}
		return show(c, adminapi.PreviewPlan, scopeBody(c.scope, plan), func(preview adminapi.PlanPreview) {
			var rows [][]string
			for _, stage := range preview.Stages {
				who := namesAdded(stage)
				rows = append(rows, []string{stage.Stage, strconv.Itoa(stage.Adds), strconv.Itoa(stage.Total), who})
			}
			c.table("The plan has no stages.", "STAGE\tADDS\tTOTAL\tINSTANCES", rows)
		})
	})
	flags.addStages(command.Flags())
	return command
}

func namesAdded(stage adminapi.StagePreview) string {
	return cmp.Or(when(stage.Empty, "none: the rollout would wait here"), sample(stage.Instances, stage.Adds, 10))
}

func (p *program) steer(action, short string) *cobra.Command {
	var (
		request  = adminapi.SteerRequest{Action: action}
		revision revisionFlag
		stage    int
		waiting  waitFlags
	)
	command := p.command(spec{
		use: action + " SCOPE", short: short, examples: []string{"rollout " + action + " shop/prod"},
	}, func(c *invocation) error {
		request.Revision = revision.orZero()
		if c.flags.Changed("stage") {
			if stage < 1 {
				return usagef("stages start at 1")
			}
			request.Stage = new(stage - 1)
		}
		rollout, err := call(c, adminapi.SteerRollout, scopeBody(c.scope, request))
		if err != nil {
			return err
		}
		err = c.print(rollout, func() { c.out.line("%s r%d: %s", rollout.Scope, rollout.Revision, describeRollout(rollout)) })
		if err == nil && waiting.waits() {
			_, err = waiting.follow(c, []release{{rollout.Scope, rollout.Revision}})
		}
		return err
	})
	command.Flags().StringVarP(&request.Reason, "message", "m", "", "say why, in `TEXT`")
	command.Flags().Var(&revision, "revision", "refuse unless the rollout is of this revision")
	command.Flags().IntVar(&stage, "stage", 0, "refuse unless the rollout is at stage `N`, counted from 1")
	if action == "resume" || action == "promote" {
		waiting.add(command)
	}
	return command
}

func (p *program) plans() *cobra.Command {
	var flags planFlags
	inEnv := func(run func(*invocation, adminapi.EnvPath) error) func(*invocation) error {
		return func(c *invocation) error {
			if err := wire.CheckScopePart(c.args[0]); err != nil {
				return usagef("a default plan belongs to an env, not to a scope: ENV %w", err)
			}
			return run(c, adminapi.EnvPath{Env: c.args[0]})
		}
	}
	set := p.command(spec{
		use: "set ENV", short: "Set an env's default plan, or without --stages amend it", examples: []string{"plan set prod --stages 1,10%,100% --bake 1m"},
	}, inEnv(func(c *invocation, env adminapi.EnvPath) error {
		if !planGiven(c.flags) && !c.flags.Changed("probation") {
			return usagef("describe the plan, for example with --stages 1,10%%,100%%")
		}
		plan, err := flags.plan(c, env.Env)
		if err != nil {
			return err
		}
		if _, err := call(c, adminapi.SetPlan, adminapi.PlanBody{EnvPath: env, Body: plan}); err != nil {
			return err
		}
		return c.print(adminapi.EnvPlan{Env: env.Env, Plan: plan}, func() { c.out.line("%s: default plan %s", env.Env, describePlan(plan)) })
	}))
	flags.add(set.Flags())
	list := p.command(spec{use: "list", short: "List the default plans", examples: []string{"plan list"}}, func(c *invocation) error {
		return show(c, adminapi.ListPlans, adminapi.None{}, func(list adminapi.PlanList) {
			var rows [][]string
			for _, plan := range list.Plans {
				rows = append(rows, []string{plan.Env, describePlan(plan.Plan)})
			}
			c.table("No env has a default plan.", "ENV\tSTAGES", rows)
		})
	})
	remove := p.command(spec{
		use: "delete ENV", short: "Remove an env's default plan", examples: []string{"plan delete prod"},
	}, inEnv(func(c *invocation, env adminapi.EnvPath) error {
		return show(c, adminapi.DeletePlan, env, func(adminapi.None) { c.out.line("%s: no default plan", env.Env) })
	}))
	return group("plan", "Manage the envs' default plans", "A publish to an env, in any app, follows its default plan unless it has --stages or --at-once.", set, list, remove)
}
