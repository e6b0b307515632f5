package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func addComparisonFlags(flags *pflag.FlagSet, own, all *bool) {
	flags.BoolVar(own, "own", false, "compare the scopes' own text, which is what promotion moves, instead of what instances get")
	flags.BoolVar(all, "all", false, "include keys that are equal")
}

func (p *program) compare() *cobra.Command {
	var query adminapi.CompareQuery
	command := p.command(spec{
		use: "compare SCOPE OTHER", short: "Compare two scopes by key", examples: []string{"compare shop/staging shop/prod"},
	}, func(c *invocation) error {
		other, err := parseScope(c.args[0])
		if err != nil {
			return err
		}
		query.ScopePath, query.With = c.scope, other.Scope().String()
		return show(c, adminapi.Compare, query, c.printComparison)
	})
	addComparisonFlags(command.Flags(), &query.Own, &query.All)
	return command
}

func (p *program) envs() *cobra.Command {
	var query adminapi.EnvsQuery
	command := p.command(spec{
		use: "envs APP [VERSION]", short: "Show all of an app's envs side by side, by key", examples: []string{"envs shop", "envs shop 1.0 --all"},
	}, func(c *invocation) error {
		app, version, _ := strings.Cut(strings.Join(c.args, "/"), "/")
		query.App, query.Version = app, cmp.Or(version, wire.DefaultVersion)
		if err := cmp.Or(wire.CheckScopePart(query.App), wire.CheckScopePart(query.Version)); err != nil {
			return Usage(err)
		}
		if version == "" {
			var err error
			if query.Version, err = c.evidentVersion(app); err != nil {
				return err
			}
		}
		return show(c, adminapi.CompareEnvs, query, c.printComparison)
	})
	addComparisonFlags(command.Flags(), &query.Own, &query.All)
	return command
}

// evidentVersion is the default version, unless the app has only others.
func (c *invocation) evidentVersion(app string) (string, error) {
	list, err := call(c, adminapi.ListScopes, adminapi.ScopeQuery{App: app})
	var versions []string
	for _, scope := range list.Scopes {
		versions = append(versions, scope.Version)
	}
	slices.Sort(versions)
	switch versions = slices.Compact(versions); {
	case len(versions) == 0 || slices.Contains(versions, wire.DefaultVersion):
		return wire.DefaultVersion, err
	case len(versions) > 1:
		return "", usagef("name one of the versions of %s: %s", app, strings.Join(versions, ", "))
	}
	return versions[0], nil
}

func (c *invocation) printComparison(comparison adminapi.Comparison) {
	header := "KEY"
	for _, scope := range comparison.Scopes {
		header += "\t" + joinSome(" ", OneLine(scope.Name), revisionName(scope.Revision))
	}
	var rows [][]string
	for _, row := range comparison.Rows {
		cells := []string{keyName(row.KeyRef)}
		for _, cell := range row.Cells {
			notes := aside(cell.Type, when(cell.Present && cell.Key != "", "as %s", OneLine(cell.Key)), when(cell.Specific, "specific"),
				when(cell.From != "", "from %s", cell.From), when(cell.Overrides != "", "over %s", cell.Overrides))
			cells = append(cells, cmp.Or(when(cell.Present, "%s", shorten(cell.Value)), "-")+notes)
		}
		rows = append(rows, cells)
	}
	c.table("There is no difference.", header, rows)
}

func (p *program) promote() *cobra.Command {
	var (
		flags    publishFlags
		revision revisionFlag
		only     forFlag
	)
	command := p.command(spec{
		use: "promote SCOPE TARGET [NAME...]", short: "Take keys from one scope to another, as one release",
		long: `Each NAME is an entry or FILE#KEY; one that SCOPE lacks is deleted from TARGET. With
none it takes all that SCOPE has, apart from secrets and overrides. Keys that are specific
to TARGET stay as they are. With --at it publishes the values that SCOPE has now.`,
		examples: []string{
			"promote shop/staging shop/prod --dry-run",
			"promote shop/staging shop/prod app.yaml#pool.max item:rate --wait",
			"promote shop/staging shop/prod --for zone=east",
		},
	}, func(c *invocation) error {
		target, err := parseScope(c.args[0])
		if err != nil {
			return err
		}
		request := adminapi.PromoteRequest{From: c.scope.Scope().String(), FromRevision: revision.orZero(), Base: flags.base.value}
		if request.At, request.RevertAfterSeconds, err = flags.timing(c); err != nil {
			return err
		}
		if request.Delivery, err = flags.delivery(c, target.Env); err != nil {
			return err
		}
		if err := c.choosePromoted(&request, target, c.args[1:], only); err != nil {
			return err
		}
		outcome, err := call(c, adminapi.Promote, scopeBody(target, request))
		if err != nil {
			return err
		}
		if !flags.dryRun {
			var names []string
			for _, key := range request.Keys {
				names = append(names, key.Name)
			}
			c.warnOfUnmatched(outcome, target, names)
		}
		return flags.report(c, outcome)
	})
	command.Flags().Var(&revision, "revision", "take from this revision of SCOPE instead of the stable one")
	only.addAs(p, command,
		"take each NAME's override for `SELECTOR`, or with no NAME all of SCOPE's for it. "+claimsCaveat)
	flags.add(command)
	return command
}

func (p *program) specific() *cobra.Command {
	mark := func(specific bool) func(*invocation) error {
		return func(c *invocation) error {
			keys, err := c.resolveKeys(c.args, c.scope)
			if err != nil {
				return err
			}
			return show(c, adminapi.MarkSpecific, scopeBody(c.scope, adminapi.SpecificRequest{Keys: keys, Specific: specific}), c.printSpecific)
		}
	}
	return group("specific", "Mark keys that promotion into a scope leaves alone", "Each NAME is an entry or FILE#KEY.",
		p.command(spec{
			use: "mark SCOPE NAME...", short: "Mark keys or whole entries as specific to a scope",
			examples: []string{"specific mark shop/prod app.yaml#db.host item:region"},
		}, mark(true)),
		p.command(spec{
			use: "unmark SCOPE NAME...", short: "Remove such marks", examples: []string{"specific unmark shop/prod app.yaml#db.host"},
		}, mark(false)),
		p.command(spec{
			use: "list SCOPE", short: "List a scope's specific keys", examples: []string{"specific list shop/prod"},
		}, func(c *invocation) error { return show(c, adminapi.ListSpecific, c.scope, c.printSpecific) }))
}

func (c *invocation) printSpecific(list adminapi.SpecificList) {
	for _, key := range list.Keys {
		c.out.line("%s", keyName(key))
	}
	if len(list.Keys) == 0 {
		c.log.line("No key is specific to %s.", c.scope.Scope())
	}
}
