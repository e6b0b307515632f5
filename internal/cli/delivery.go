package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// What the server puts in a plan that names none.
const (
	defaultAnswerTimeout = 2 * time.Minute
	defaultBake          = time.Minute
)

// planFlags describe a rollout.
type planFlags struct {
	stages                 []string
	bake, answerTimeout    spanFlag
	probation              probationFlag
	manual, requireVerdict bool
	tolerance, maxApplying uint16
}

func (f *planFlags) addStages(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.stages, "stages", nil, "roll out in `STAGES` with commas, each like 1, 10%, zone=a+tier=web, id:web1+web2 or addr:10.1.0.0/16")
}

func (f *planFlags) add(flags *pflag.FlagSet) {
	f.addStages(flags)
	flags.Var(&f.bake, "bake", "how long a stage must stay well before the next (default 1m with --stages)")
	flags.BoolVar(&f.manual, "manual", false, "wait for 'rollout resume' after each stage but the last")
	flags.Uint16Var(&f.tolerance, "tolerance", 0, "let `N` instances fail before the rollout turns back")
	flags.Var(&f.answerTimeout, "answer-timeout", "how long an instance may take to answer (default 2m)")
	flags.Uint16Var(&f.maxApplying, "max-applying", 0, "let at most `N` instances apply at once")
	flags.BoolVar(&f.requireVerdict, "require-verdict", false, "pass no stage while the application's signals are too little data")
	f.probation.add(flags)
}

// planGiven leaves --probation out, which a publish can have with no rollout.
func planGiven(flags *pflag.FlagSet) bool {
	names := []string{"stages", "bake", "manual", "tolerance", "answer-timeout", "max-applying", "require-verdict"}
	return slices.ContainsFunc(names, flags.Changed)
}

// plan returns the plan that the flags describe. Without --stages they amend the env's default
// plan, so that a flag such as --bake never drops the stages that protect an env.
func (f *planFlags) plan(c *invocation, env string) (adminapi.Plan, error) {
	plan := adminapi.Plan{Stages: []string{"100%"}, BakeSeconds: new(0.0)}
	if c.flags.Changed("stages") {
		plan.BakeSeconds = new(defaultBake.Seconds())
		plan.Stages = strings.Split(strings.Join(f.stages, ","), ",")
		for i, stage := range plan.Stages {
			if plan.Stages[i] = strings.TrimSpace(stage); plan.Stages[i] == "" {
				return plan, usagef("--stages has an empty stage: write it like 1,10%%,100%%")
			}
		}
	} else {
		list, err := call(c, adminapi.ListPlans, adminapi.None{})
		if err != nil {
			return plan, err
		}
		if i := slices.IndexFunc(list.Plans, func(p adminapi.EnvPlan) bool { return strings.EqualFold(p.Env, env) }); i >= 0 {
			plan = list.Plans[i].Plan
		}
	}
	c.flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "bake":
			plan.BakeSeconds = new(f.bake.seconds())
		case "manual":
			plan.Manual = f.manual
		case "tolerance":
			plan.Tolerance = int(f.tolerance)
		case "answer-timeout":
			plan.TimeoutSeconds = f.answerTimeout.seconds()
		case "max-applying":
			plan.MaxApplying = int(f.maxApplying)
		case "require-verdict":
			plan.RequireVerdict = f.requireVerdict
		case "probation":
			plan.ProbationSeconds = f.probation.value()
		}
	})
	return plan, nil
}

func describePlan(plan adminapi.Plan) string {
	bake := *cmp.Or(plan.BakeSeconds, new(0.0))
	return strings.Join(plan.Stages, ",") + aside(
		when(bake > 0, "bake %s", seconds(bake)),
		when(plan.Manual, "manual"),
		when(plan.Tolerance > 0, "tolerance %d", plan.Tolerance),
		when(plan.TimeoutSeconds > 0 && seconds(plan.TimeoutSeconds) != defaultAnswerTimeout, "answer timeout %s", seconds(plan.TimeoutSeconds)),
		when(plan.MaxApplying > 0, "at most %d applying", plan.MaxApplying),
		when(plan.RequireVerdict, "requires a verdict"), describeProbationAsked(plan.ProbationSeconds))
}

// releaseFlags belong to every command that makes a release.
type releaseFlags struct {
	waitFlags
	message string
	dryRun  bool
	passage adminapi.Passage
}

func (f *releaseFlags) add(command *cobra.Command) {
	command.Flags().StringVarP(&f.message, "message", "m", "", "say why, in `TEXT`")
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "check everything and show the diff of each affected scope, but store nothing")
	command.Flags().BoolVar(&f.passage.Review, "review", false, "make it a change request even where nothing is protected, as an editor must")
	command.Flags().Int64Var(&f.passage.Amend, "amend", 0, "replace the content of your change request with this `ID`")
	command.Flags().StringVar(&f.passage.Emergency, "emergency", "", "as an owner, go without review for this `REASON`")
	f.waitFlags.add(command)
}

// deliveryFlags belong to the commands whose release can go out in stages.
type deliveryFlags struct {
	releaseFlags
	planFlags
	base   revisionFlag
	atOnce bool
}

func (f *deliveryFlags) add(command *cobra.Command) {
	command.Flags().Var(&f.base, "base", "merge with what has been published since this revision, and refuse if both change one key")
	f.addWithoutBase(command)
}

func (f *deliveryFlags) addWithoutBase(command *cobra.Command) {
	f.releaseFlags.add(command)
	f.planFlags.add(command.Flags())
	command.Flags().BoolVar(&f.atOnce, "at-once", false, "go to every instance at once, whatever the env's default plan")
}

func (f *deliveryFlags) delivery(c *invocation, env string) (adminapi.Delivery, error) {
	delivery := adminapi.Delivery{Passage: f.passage, Message: f.message, DryRun: f.dryRun, AtOnce: f.atOnce}
	delivery.ProbationSeconds = f.probation.value()
	if !planGiven(c.flags) {
		return delivery, nil
	}
	if f.atOnce {
		return delivery, usagef("--at-once excludes --stages and the other flags of a plan")
	}
	plan, err := f.plan(c, env)
	delivery.Plan = &plan
	return delivery, err
}

// publishFlags belong to the commands that publish to one scope, now or later.
type publishFlags struct {
	deliveryFlags
	at          timeFlag
	revertAfter spanFlag
	// remembered are terms that hold in place of flags.
	remembered terms
	// drafted names the entries that a published draft writes.
	drafted []string
}

func (f *publishFlags) add(command *cobra.Command) {
	f.deliveryFlags.add(command)
	command.Flags().Var(&f.at, "at", "freeze the content now and publish it then: 2030-01-31T22:00:00Z, '2030-01-31 22:00' or 90m")
	command.Flags().Var(&f.revertAfter, "revert-after", "undo these changes after so long")
}

// timing is when the release goes out, or nil for now, and after how many seconds it is undone, or 0 for never.
func (f *publishFlags) timing(c *invocation) (at *time.Time, revertAfterSeconds int64, err error) {
	switch {
	case f.at.value != nil && f.wait:
		return nil, 0, usagef("--wait cannot follow a publish that --at puts off")
	case f.remembered.at != nil && f.wait:
		return nil, 0, usagef("--wait cannot follow a draft that keeps its time: leave it out, or add --now")
	case c.flags.Changed("revert-after") && f.revertAfter == 0:
		return nil, 0, usagef("--revert-after must be more than zero")
	}
	return f.at.value, int64(math.Ceil(f.revertAfter.seconds())), nil
}

func (f *publishFlags) publish(c *invocation, request adminapi.PublishRequest) (err error) {
	if request.At, request.RevertAfterSeconds, err = f.timing(c); err != nil {
		return err
	}
	if request.Delivery, err = f.delivery(c, c.scope.Env); err != nil {
		return err
	}
	f.remembered.fill(&request)
	request.Base = f.base.value
	outcome, err := call(c, adminapi.Publish, scopeBody(c.scope, request))
	if problem, ok := errors.AsType[*adminapi.Problem](err); ok && problem.Code == adminapi.NotFound && !request.Create && c.flags.Lookup("create") != nil {
		if _, missing := call(c, adminapi.GetScope, c.scope); missing != nil {
			return fmt.Errorf("%w (--create makes a new scope)", err)
		}
	}
	if err != nil {
		return err
	}
	if !f.dryRun {
		c.warnOfUnmatched(outcome, c.scope, append(writtenNames(request.Changes), f.drafted...))
	}
	return f.report(c, outcome)
}

// report prints what a publish did and, if asked, follows it to the instances.
func (f *releaseFlags) report(c *invocation, outcome adminapi.Outcome) error {
	for _, warning := range outcome.Warnings {
		c.log.line("warning: %s", warning)
	}
	isDeleted := func(name string) bool { return slices.Contains(outcome.StayDeleted, name) }
	if current := slices.DeleteFunc(slices.Clone(outcome.KeptSecrets), isDeleted); len(current) > 0 {
		c.log.line("These secrets stay current, unless --with-secrets restores them: %s", strings.Join(current, ", "))
	}
	if deleted := outcome.StayDeleted; len(deleted) > 0 {
		c.log.line("These secrets stay deleted, unless --with-secrets restores them: %s", strings.Join(deleted, ", "))
	}
	for _, skipped := range outcome.Skipped {
		unnamed := cmp.Or(when(skipped.IsOverride(), "an override"), "a secret")
		c.log.line("Left alone, as specific to the target or as %s that was not named: %s", unnamed, keyName(skipped))
	}
	if !c.json {
		c.printOutcome(outcome, f.dryRun)
	}
	var releases []release
	for _, scope := range outcome.Scopes {
		// An unchanged scope is followed too, so that repeating a rejected publish does not pass.
		if f.waits() && !f.dryRun && !outcome.NeedsReview && scope.Revision > 0 && (scope.Changed || !scope.Inherited) {
			releases = append(releases, release{scope.Scope, scope.Revision})
		}
	}
	progress, err := f.follow(c, releases)
	if f.waits() && outcome.Review != 0 {
		err = fmt.Errorf("no instance has it: change request %d waits for approval", outcome.Review)
	}
	if c.json {
		return cmp.Or(c.out.json(struct {
			adminapi.Outcome
			Progress []adminapi.Progress `json:"progress,omitempty"`
		}{outcome, progress}), err)
	}
	return err
}

func (c *invocation) printOutcome(outcome adminapi.Outcome, dryRun bool) {
	schedule := outcome.Schedule
	later := schedule != nil && schedule.Kind == "publish"
	diffs := newScopeDiffs(c.out)
	for _, scope := range outcome.Scopes {
		how := describeWay(scope)
		if scope.Aborted != 0 && !later && !outcome.NeedsReview {
			c.out.line("%s: %s the rollout of r%d", scope.Scope, cmp.Or(when(dryRun, "would abort"), "aborted"), scope.Aborted)
		}
		if why := exemptions[scope.Exempt]; why != "" && scope.Changed && !scope.Inherited {
			c.log.line("%s: the server will not undo this release if it fails, since %s.", scope.Scope, why)
		}
		switch {
		case dryRun && (scope.Changed || scope.Created || scope.CatchesUp):
			reach := count(scope.Instances, "live instance")
			if scope.Affected != nil && scope.Instances > 0 {
				reach = fmt.Sprintf("%d of %s", *scope.Affected, reach)
			}
			diffs.print(fmt.Sprintf("%s: would change, for %s%s%s", scope.Scope, reach, how, describeMissed(scope.CutOffs)), scope)
			for _, stage := range scope.Stages {
				c.out.line("%s: stage %s would add %s", scope.Scope, stage.Stage, cmp.Or(namesAdded(stage), "nobody"))
			}
		case later || outcome.NeedsReview || scope.Aborted != 0 && !scope.Changed:
		case scope.CatchesUp:
			c.out.line("%s: is in a rollout, and catches up when that ends", scope.Scope)
		case scope.Changed:
			c.out.line("%s: published r%d%s", scope.Scope, scope.Revision, how)
		case scope.Created:
			c.out.line("%s: created, with no release yet", scope.Scope)
		default:
			c.out.line("%s: no change%s", scope.Scope, when(scope.Revision > 0, ", still r%d", scope.Revision))
		}
	}
	if outcome.Hidden > 0 {
		c.out.line("It also reaches %s that you may not read.", count(outcome.Hidden, "scope"))
	}
	if dryRun {
		if schedule != nil {
			c.out.line("%s: would %s", schedule.Scope, describeDue(*schedule))
		}
		c.log.line("This was a dry run: nothing is stored.%s", when(outcome.NeedsReview, " The publish would become a change request."))
	} else if outcome.Review != 0 {
		c.out.line("change request %d: waits for someone else's 'rollcall review approve %[1]d'; nothing is published yet", outcome.Review)
	} else if schedule != nil {
		c.out.line("%s: will %s (schedule %d)", schedule.Scope, describeDue(*schedule), schedule.ID)
	}
}

func describeDue(s adminapi.Schedule) string {
	lasts := time.Duration(s.RevertAfterSeconds) * time.Second
	return fmt.Sprintf("%s at %s%s", s.Kind, clock(s.At), when(lasts > 0, ", and revert %s later", lasts))
}

func describeWay(scope adminapi.ScopeOutcome) string {
	notes := []string{when(scope.Created, "new scope"), when(scope.Inherited, "through a parent")}
	notes = append(notes, when(scope.RollbackOf != 0, "back to r%d", scope.RollbackOf),
		when(scope.CatchesUp, "when its rollout has ended"),
		when(scope.Deserted, "at once, as it has had no lasting instance for an hour"))
	if scope.Extends != nil {
		notes = append(notes, "extends "+cmp.Or(strings.Join(*scope.Extends, ", "), "nothing"))
	}
	if scope.Plan == nil {
		return aside(notes...)
	}
	return aside(notes...) + ", in stages " + describePlan(*scope.Plan)
}
