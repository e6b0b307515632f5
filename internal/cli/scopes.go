package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (p *program) scopes() *cobra.Command {
	command := p.listScopes(spec{
		use: "scopes", short: "List, create, copy and archive scopes",
		examples: []string{"scopes --app shop", "scopes create shop/prod", "scopes copy shop/1.0/prod shop/2.0/prod"},
	})
	command.Aliases = []string{"scope"}
	command.AddCommand(
		p.listScopes(spec{use: "list", short: "List scopes", examples: []string{"scopes list --archived"}}),
		p.command(spec{
			use: "show SCOPE", short: "Describe a scope, with its parents and children", examples: []string{"scopes show shop/prod"},
		}, func(c *invocation) error {
			return show(c, adminapi.GetScope, c.scope, c.printScope)
		}),
		p.command(spec{
			use: "create SCOPE", short: "Create an empty scope", examples: []string{"scopes create shop/1.0/prod"},
		}, func(c *invocation) error {
			return c.createScope(adminapi.ScopeRequest{Name: c.scope.Scope().String()})
		}),
		p.command(spec{
			use: "copy SCOPE NEW-SCOPE", short: "Create a scope with another's own entries, parents and specific keys",
			examples: []string{"scopes copy shop/1.0/prod shop/2.0/prod"},
		}, func(c *invocation) error {
			target, err := parseScope(c.args[0])
			if err != nil {
				return err
			}
			return c.createScope(adminapi.ScopeRequest{Name: target.Scope().String(), CopyFrom: c.scope.Scope().String()})
		}),
		p.command(spec{
			use: "archive SCOPE", short: "Stop publishing and delivery, and keep the history", examples: []string{"scopes archive shop/1.0/prod"},
		}, func(c *invocation) error {
			return show(c, adminapi.ArchiveScope, c.scope, func(scope adminapi.ScopeDetail) { c.out.line("%s: archived", scope.Name) })
		}),
		p.command(spec{
			use: "unarchive SCOPE", short: "Bring an archived scope back", examples: []string{"scopes unarchive shop/1.0/prod"},
		}, func(c *invocation) error {
			return show(c, adminapi.UnarchiveScope, c.scope, func(scope adminapi.ScopeDetail) { c.out.line("%s: unarchived", scope.Name) })
		}))
	return command
}

func (p *program) listScopes(s spec) *cobra.Command {
	var query adminapi.ScopeQuery
	command := p.command(s, func(c *invocation) error {
		return show(c, adminapi.ListScopes, query, func(list adminapi.ScopeList) {
			var rows [][]string
			for _, scope := range list.Scopes {
				rows = append(rows, []string{scope.Name, revisionName(scope.Revision), clock(scope.UpdatedAt), scopeNote(scope)})
			}
			none := "There are no scopes" + when(query.App != "", " of the app %q", query.App) + ". 'rollcall publish SCOPE PATH --create' makes one."
			c.table(none, "SCOPE\tREVISION\tUPDATED\tNOTE", rows)
		})
	})
	command.Flags().StringVar(&query.App, "app", "", "list only the scopes of this `APP`")
	command.Flags().BoolVar(&query.Archived, "archived", false, "include archived scopes")
	completeFlag(command, "app", p.complete("APP"))
	return command
}

func scopeNote(scope adminapi.Scope) string {
	return joinSome(", ", when(scope.Archived, "archived"), when(scope.Protected, "protected"), when(scope.Candidate > 0, "rolling out r%d", scope.Candidate))
}

func (c *invocation) createScope(request adminapi.ScopeRequest) error {
	return show(c, adminapi.CreateScope, withBody(request), func(scope adminapi.NewScope) {
		if scope.Review != 0 {
			c.out.line("%s: created empty; the copy is change request %d", scope.Name, scope.Review)
			return
		}
		c.out.line("%s: created%s", scope.Name, when(request.CopyFrom != "", " from %s", request.CopyFrom))
	})
}

func (c *invocation) printScope(scope adminapi.ScopeDetail) {
	c.out.line("%s: %s%s", scope.Name, cmp.Or(revisionName(scope.Revision), "no release"), aside(scopeNote(scope.Scope)))
	for _, parent := range scope.Parents {
		c.out.line("extends %s%s", joinSome(" ", parent.Scope, revisionName(parent.Revision)),
			aside(when(parent.Behind, "behind: 'publish --catch-up' takes its newer release")))
	}
	if len(scope.Children)+scope.HiddenChildren > 0 {
		c.out.line("extended by %s", joinSome(", and ", strings.Join(scope.Children, ", "), when(scope.HiddenChildren > 0, "%d that you may not read", scope.HiddenChildren)))
	}
	if scope.DefaultPlan != nil {
		c.out.line("default plan %s", describePlan(*scope.DefaultPlan))
	}
}
