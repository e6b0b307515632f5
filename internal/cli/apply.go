package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
)

func (p *program) apply() *cobra.Command {
	var (
		flags   deliveryFlags
		request adminapi.ApplyRequest
		check   bool
	)
	command := p.command(spec{
		use: "apply DIR", short: "Publish a tree of app/version/env folders, together or not at all",
		long: `For config kept in git; DIR may also be a zip. Missing scopes are created, scopes
without a folder are never touched, and applying the same tree again changes
nothing. It refuses to overwrite what a person has changed since the last apply,
and skips what was turned back or undone. Without --stages each scope follows its
env's default plan.`,
		examples: []string{
			"apply config/ --prune --dry-run",
			`apply config/ --prune -m "$(git log -1 --format='%h %s')" --wait`,
			"apply config/ --stages 1,10%,100% --wait",
			"apply config/ --prune --check",
		},
	}, func(c *invocation) error {
		tree, err := readBundle(c, c.args[0], bundle.ReadTreeDir, bundle.ReadTreeZip)
		if err != nil {
			return err
		}
		request.Scopes = adminapi.EditsOf(tree)
		if check {
			return c.checkDrift(adminapi.DriftRequest{Scopes: request.Scopes, Prune: request.Prune})
		}
		env, shared := sharedEnv(tree)
		if !shared && planGiven(c.flags) && !c.flags.Changed("stages") {
			return usagef("the tree has several envs, each with its own default plan: give --stages too")
		}
		delivery, err := flags.delivery(c, env)
		if err != nil {
			return err
		}
		request.Passage, request.Message, request.DryRun = delivery.Passage, delivery.Message, delivery.DryRun
		request.Plan, request.AtOnce, request.ProbationSeconds = delivery.Plan, delivery.AtOnce, delivery.ProbationSeconds
		outcome, err := call(c, adminapi.Apply, withBody(request))
		if err != nil {
			return err
		}
		if !flags.dryRun {
			c.warnOfUnmatchedInTree(outcome, request.Scopes)
		}
		return flags.report(c, outcome)
	})
	command.Flags().BoolVar(&request.Prune, "prune", false,
		"delete the own entries that the folders do not name; of secrets, only those that a folder once named")
	command.Flags().BoolVar(&check, "check", false,
		"only compare, as a viewer may, and exit 3 if a scope has drifted from its folder")
	command.Flags().BoolVar(&request.Overwrite, "overwrite", false,
		"overwrite what people have changed since the last apply")
	command.Flags().BoolVar(&request.Retry, "retry", false, "send again what was turned back or undone")
	flags.addWithoutBase(command)
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"check", "prune"}, flag.Name) {
			command.MarkFlagsMutuallyExclusive("check", flag.Name)
		}
	})
	return command
}

// sharedEnv is the env of a tree's first scope, and says whether all have it.
func sharedEnv(tree []bundle.NamedScope) (env string, shared bool) {
	envOf := func(scope bundle.NamedScope) string { return scope.Name[strings.LastIndex(scope.Name, "/")+1:] }
	env = envOf(tree[0])
	differs := func(scope bundle.NamedScope) bool { return !strings.EqualFold(envOf(scope), env) }
	return env, !slices.ContainsFunc(tree, differs)
}

// driftError says that a comparison has found a difference, for which [Execute] returns 3.
type driftError struct{ error }

func (c *invocation) checkDrift(request adminapi.DriftRequest) error {
	drift, err := call(c, adminapi.CheckDrift, withBody(request))
	if err != nil {
		return err
	}
	drifted := 0
	for _, scope := range drift.Scopes {
		if len(scope.Secrets) > 0 {
			c.log.line("%s: secrets are not compared: %s", scope.Scope, strings.Join(scope.Secrets, ", "))
		}
		if scope.Drifted {
			drifted++
		}
	}
	err = c.print(drift, func() {
		for _, scope := range drift.Scopes {
			c.printDrift(scope)
		}
	})
	if err == nil && drifted > 0 {
		err = driftError{fmt.Errorf("drift in %d of %s", drifted, count(len(drift.Scopes), "scope"))}
	}
	return err
}

func (c *invocation) printDrift(scope adminapi.ScopeDrift) {
	switch {
	case scope.Missing:
		c.out.line("%s: does not exist", scope.Scope)
		return
	case !scope.Drifted:
		c.out.line("%s: r%d is as its folder", scope.Scope, scope.Revision)
		return
	}
	notes := []string{when(len(scope.Behind) > 0, "it is behind %s", strings.Join(scope.Behind, ", "))}
	if scope.Extends != nil {
		notes = append(notes, "the folder extends "+cmp.Or(strings.Join(*scope.Extends, ", "), "nothing"))
	}
	c.out.line("%s: r%d has drifted%s", scope.Scope, scope.Revision, aside(notes...))
	c.out.diff(scope.Diff, false)
}
