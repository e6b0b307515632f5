package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (p *program) audit() *cobra.Command {
	var (
		query        adminapi.AuditQuery
		since, until pastFlag
		export       string
	)
	command := p.command(spec{
		use: "audit", short: "Read or export the audit log, newest first", long: "Admins see all records, and owners those of their scopes.",
		examples: []string{"audit --scope 'shop/*/prod' --since 24h", "audit --action secret.reveal", "audit --since 2030-01-01 --export csv > audit.csv"},
	}, func(c *invocation) error {
		switch query.Since, query.Until = since.orZero(), until.orZero(); export {
		case "":
		case "jsonl", "csv":
			return download(c, adminapi.ExportAudit, adminapi.AuditExportQuery{AuditFilter: query.AuditFilter, Format: export}, c.out.raw)
		default:
			return usagef("--export is jsonl or csv")
		}
		return show(c, adminapi.ListAudit, query, func(list adminapi.AuditList) {
			c.table("No record matches.", "TIME\tWHO\tADDRESS\tACTION\tSCOPE\tDETAIL", rowsOf(list.Records, func(r adminapi.AuditRecord) []string {
				who := r.Actor + aside(when(r.ActorNow != "", "now %s", r.ActorNow), when(r.Token != "", "token %s", r.Token))
				return []string{clock(r.At), who, r.Address, r.Action, r.Scope, r.Detail}
			}))
			c.noteMore(list.More)
			if list.PrunedBefore != nil {
				c.log.line("The records before %s have been pruned.", clock(*list.PrunedBefore))
			}
		})
	})
	flags := command.Flags()
	flags.StringVar(&query.Actor, "actor", "", "only what this `USER` and their tokens did")
	flags.StringVar(&query.Action, "action", "", "only these `ACTIONS`, such as release.publish or just release")
	flags.StringVar(&query.Scope, "scope", "", "only the scopes that match `PATTERN`")
	flags.StringVar(&query.Text, "text", "", "only records whose action, scope, detail, user, token or address holds `TEXT`")
	flags.Var(&since, "since", "from this time on, or from so long ago")
	flags.Var(&until, "until", "before this time, or before so long ago")
	flags.IntVar(&query.Limit, "limit", 100, "list at most `N`")
	flags.StringVar(&export, "export", "", "write every record that matches to stdout, in the `FORMAT` jsonl or csv")
	return command
}

func (c *invocation) noteMore(more bool) {
	if more {
		c.log.line("There are more: raise --limit.")
	}
}

// credit names a release's author, and its publisher if that is someone else.
func credit(r adminapi.Release) string { return bothNames(r.Author, r.Publisher) }

func bothNames(author, publisher string) string {
	return author + when(publisher != "" && publisher != author, ", published by %s", publisher)
}

const recentHeader = "SCOPE\tREVISION\tTIME\tAUTHOR\tMESSAGE\tNOTE"

func recentRow(r adminapi.Release) []string {
	return []string{r.Scope, revisionName(r.Revision), clock(r.CreatedAt), credit(r), r.Message, releaseNote(r)}
}

func (p *program) recent() *cobra.Command {
	var (
		query adminapi.RecentQuery
		since pastFlag
	)
	command := p.command(spec{use: "recent", short: "List the newest releases of all scopes", examples: []string{"recent --since 1h --scope '*/*/prod'"}}, func(c *invocation) error {
		query.Since = since.orZero()
		return show(c, adminapi.ListRecent, query, func(list adminapi.RecentReleases) {
			c.table("Nothing was published.", recentHeader, rowsOf(list.Releases, recentRow))
			c.noteMore(list.More)
		})
	})
	command.Flags().Var(&since, "since", "from this time on, or from so long ago")
	command.Flags().StringVar(&query.Scope, "scope", "", "only the scopes that match `PATTERN`")
	command.Flags().IntVar(&query.Limit, "limit", 50, "list at most `N`")
	return command
}

func (p *program) blame() *cobra.Command {
	var (
		limit int
		who   whoFlag
	)
	command := p.command(spec{
		use: "blame SCOPE NAME", short: "Say who changed an entry or a FILE#KEY, and why",
		examples: []string{"blame shop/prod app.yaml#pool.max", "blame shop/prod app.yaml#pool.max --for zone=east"},
	}, func(c *invocation) error {
		refs, err := c.resolveKeys(c.args, c.scope)
		if err != nil {
			return err
		}
		ref := refs[0]
		query := adminapi.KeyHistoryQuery{Kind: string(ref.Kind), Name: ref.Base().Name, Key: ref.Key}
		query.ScopePath, query.Limit = c.scope, limit
		if query.For, err = who.with(ref.Name); err != nil {
			return err
		}
		return show(c, adminapi.ListKeyChanges, query, func(history adminapi.KeyHistory) {
			none := "No release has changed it" + when(history.PrunedAt != 0, " since r%d", history.PrunedAt) + "."
			c.table(none, "REVISION\tTIME\tAUTHOR\tCHANGE\tVALUE\tMESSAGE", rowsOf(history.Changes, func(k adminapi.KeyChange) []string {
				value := ""
				if k.New != nil {
					value = shorten(*k.New)
				}
				if k.NewPurged {
					value = purgedValue
				}
				r, change := k.Release, k.Change+aside(when(k.From != "", "%s to %s", k.From, cmp.Or(k.Name, query.Name)))
				message := r.Message + aside(releaseNote(r))
				return []string{revisionName(r.Revision), clock(r.CreatedAt), credit(r), change, value, message}
			}))
			if history.Before != 0 {
				c.log.line("Revisions below r%d were not looked at.", history.Before)
			}
			if history.PrunedAt != 0 {
				c.log.line("What r%d and earlier releases changed is not known: that history has been pruned.", history.PrunedAt)
			}
			if query.For == "" {
				c.hintAtOverrides(ref)
			}
		})
	})
	who.add(p, command)
	command.Flags().IntVar(&limit, "limit", 20, "list at most `N`")
	return command
}
