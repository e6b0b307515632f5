package cli

import (
	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/textfind"
)

func (p *program) search() *cobra.Command {
	var query adminapi.SearchQuery
	command := p.command(spec{
		use: "search TEXT", short: "Find names, keys, values and comments in all stable releases",
		long:     "Letter case and spaces around the text do not matter. A secret is found by its name alone.",
		examples: []string{"search db.internal", "search timeout --scope 'shop/*/prod'"},
	}, func(c *invocation) error {
		query.Text = c.args[0]
		return show(c, adminapi.Search, query, func(result adminapi.SearchResult) {
			c.printMatches(result, textfind.Typed(query.Text))
		})
	})
	command.Flags().StringVar(&query.Scope, "scope", "", "search only the scopes that match `PATTERN`")
	command.Flags().IntVar(&query.Limit, "limit", 200, "list at most `N` matches")
	completeFlag(command, "scope", p.complete("SCOPE"))
	return command
}

func (c *invocation) printMatches(result adminapi.SearchResult, wanted textfind.Wanted) {
	const width = 60
	c.table("Nothing matches.", "SCOPE\tWHERE\tLINE\tVALUE", rowsOf(result.Matches, func(m adminapi.Match) []string {
		origin := aside(when(m.InheritedFrom != "", "from %s", m.InheritedFrom),
			when(m.AlsoIn > 0, "also in %s", count(m.AlsoIn, "other scope")))
		value := wanted.Excerpt(m.Value, width)
		if value == m.Value && value != "" {
			value = shorten(value)
		}
		return []string{m.Scope, keyName(m.KeyRef) + origin, when(m.Line > 0, "%d", m.Line), value}
	}))
	if result.More {
		c.log.line("There are more matches: raise --limit, or narrow the search with --scope.")
	}
	if result.SecretsSkipped {
		c.log.line("Secrets were skipped: only their names are searched.")
	}
}
