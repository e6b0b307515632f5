package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (p *program) draft() *cobra.Command {
	list := p.command(spec{
		use: "show SCOPE", short: "List the changes in your draft", examples: []string{"draft show shop/prod"},
	}, func(c *invocation) error {
		return show(c, adminapi.GetDraft, c.scope, c.printDraft)
	})
	var only forFlag
	discard := p.command(spec{
		use: "discard SCOPE [NAME]", short: "Discard one change of your draft, or all",
		examples: []string{"draft discard shop/prod app.properties", "draft discard shop/prod"},
	}, func(c *invocation) error {
		query := adminapi.DiscardQuery{ScopePath: c.scope}
		if len(c.args) == 0 && only.given() {
			return c.discardOverrides(only)
		}
		if len(c.args) > 0 {
			ref, err := only.ref(c.args[0])
			if err != nil {
				return err
			}
			if query.Kind, query.Name = string(ref.Kind), ref.Name; ref.Name == "" {
				return usagef("NAME is empty: leave it out to discard the whole draft")
			}
		}
		return show(c, adminapi.DiscardDraft, query, c.printDraft)
	})
	settle := p.command(spec{
		use: "settle SCOPE NAME mine|theirs", short: "Give an entry's conflicting keys one side's values, and merge the rest",
		examples: []string{"draft settle shop/prod app.properties mine"},
	}, func(c *invocation) error {
		ref, err := only.ref(c.args[0])
		if err != nil {
			return err
		}
		keep := c.args[1]
		if keep != adminapi.KeepMine && keep != adminapi.KeepTheirs {
			return usagef("keep mine or theirs, not %q", keep)
		}
		request := adminapi.SettleRequest{Kind: ref.Kind, Name: ref.Name, Keep: keep}
		return show(c, adminapi.SettleDraft, scopeBody(c.scope, request), c.printDraft)
	})
	only.addAs(p, discard, "discard the change to NAME's override for `SELECTOR`, or with no NAME to all for it")
	only.addAs(p, settle, "settle the entry's override for `SELECTOR`")
	return group("draft", "Collect changes, and publish them together",
		"A draft is yours alone. Read it with --draft on get, entries and diff, and add one\nkey to it with 'set --draft'.",
		p.draftSave(), list, p.draftPublish(), settle, discard)
}

// discardOverrides discards the draft's changes for one selector, and leaves its others.
func (c *invocation) discardOverrides(only forFlag) error {
	selector, err := only.selector()
	if err != nil {
		return err
	}
	draft, err := call(c, adminapi.GetDraft, c.scope)
	if err != nil {
		return err
	}
	isOther := func(change adminapi.DraftChange) bool { return change.Ref != change.For(selector) }
	changes := slices.DeleteFunc(draft.Changes, isOther)
	if len(changes) == 0 {
		return fmt.Errorf("your draft changes no override for %s", selector)
	}
	for _, change := range changes {
		query := adminapi.DiscardQuery{ScopePath: c.scope, Kind: string(change.Kind), Name: change.Name}
		if draft, err = call(c, adminapi.DiscardDraft, query); err != nil {
			return err
		}
	}
	return c.print(draft, func() { c.printDraft(draft) })
}

func (p *program) draftSave() *cobra.Command {
	var (
		changes changeFlags
		base    revisionFlag
	)
	command := p.command(spec{
		use: "save SCOPE [PATH...]", short: "Add files and items to your draft",
		examples: []string{"draft save shop/prod app.properties --item rate=0.2", "draft save shop/prod app.properties --base r8"},
	}, func(c *invocation) error {
		edit, err := changes.edit(c, c.args)
		if err != nil {
			return err
		}
		if len(edit.Changes) == 0 {
			return usagef("there is nothing to save: name a PATH, or use --item, --secret or --delete")
		}
		if edit.Extends != nil {
			c.log.line("warning: a draft holds entries only, so the folder's list of parents is left out")
		}
		return c.saveDraft(edit.Changes, base)
	})
	changes.add(p, command)
	command.Flags().Var(&base, "base", "the revision that these changes start from; the stable one settles a conflict")
	return command
}

func (c *invocation) saveDraft(changes []adminapi.Change, base revisionFlag) error {
	return show(c, adminapi.SaveDraft, scopeBody(c.scope, adminapi.DraftRequest{Changes: changes, Base: base.value}), c.printDraft)
}

func (p *program) draftPublish() *cobra.Command {
	var flags draftFlags
	command := p.command(spec{
		use: "publish SCOPE", short: "Publish your draft",
		long: `A draft that was taken from a schedule keeps its message, stages, probation, time and
revert, each unless a flag says otherwise. One from a change request keeps none of them.`,
		examples: []string{"draft publish shop/prod -m 'Larger pools' --wait", "draft publish shop/prod --dry-run"},
	}, func(c *invocation) error {
		draft, err := call(c, adminapi.GetDraft, c.scope)
		if err != nil {
			return err
		}
		if draft.Stamp == "" {
			return fmt.Errorf("you have no draft in %s", c.scope.Scope())
		}
		if err := flags.resume(c, draft.Source); err != nil {
			return err
		}
		for _, change := range draft.Changes {
			if change.Change != "deleted" {
				flags.drafted = append(flags.drafted, change.Name)
			}
		}
		return flags.publish(c, adminapi.PublishRequest{Draft: draft.Stamp})
	})
	flags.add(command)
	return command
}

func (c *invocation) printDraft(draft adminapi.Draft) {
	for _, warning := range draft.Warnings {
		c.log.line("warning: %s", warning)
	}
	for _, ref := range draft.Followed {
		c.log.line("A change went to %s: its entry has been renamed since.", ref)
	}
	var rows [][]string
	for _, change := range draft.Changes {
		note := joinSome("; ", when(change.Conflict, "%s", spellConflict(change)),
			when(change.Inherits != "", "instances get the one of %s", change.Inherits))
		rows = append(rows, []string{change.Change, spellRenamed(change.Ref, change.From), revisionName(change.Base), note})
	}
	c.table("Your draft is empty.", "CHANGE\tENTRY\tBASE\tNOTE", rows)
	if source := draft.Source; source != nil {
		flags := termsOf(*source).flags()
		c.out.line("Taken from %s%s", spellSources(*source), when(flags != "", ", with %s", flags))
	}
	if slices.ContainsFunc(draft.Changes, func(change adminapi.DraftChange) bool { return change.Conflict }) {
		c.log.line("To settle a conflict: rollcall draft settle %s NAME mine|theirs. "+
			"If you wrote your text after seeing theirs, choose mine.", c.scope.Scope())
	}
}

func spellConflict(change adminapi.DraftChange) string {
	where := when(len(change.Keys) > 0, " in %s", strings.Join(change.Keys, ", "))
	return fmt.Sprintf("conflict%s: published by %s since", where, cmp.Or(strings.Join(change.Authors, " and "), "someone"))
}
