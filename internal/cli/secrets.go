package cli

import (
	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) makeSecret() *cobra.Command {
	var (
		flags deliveryFlags
		item  string
		only  forFlag
	)
	command := p.command(spec{
		use: "make-secret SCOPE FILE KEY...", short: "Move the value of a key into a secret item",
		long: `Leaves a reference in the file, so that instances get the same value. Every value
that the key has had is hidden in the history, here and in descendants.`,
		examples: []string{
			"make-secret shop/prod app.yaml db.password",
			"make-secret shop/prod app.yaml spring.redis.password --item redis.password --dry-run",
		},
	}, func(c *invocation) (err error) {
		file, err := only.ref(c.args[0])
		keys := c.args[1:]
		switch {
		case err != nil:
			return err
		case file.Kind == wire.Item:
			return usagef("an item has no keys: use 'publish --mark-secret NAME'")
		case item != "" && len(keys) > 1:
			return usagef("--item names the item of one KEY")
		}
		request := adminapi.PublishRequest{Base: flags.base.value}
		for _, key := range keys {
			request.MakeSecret = append(request.MakeSecret, adminapi.SecretKey{File: file.Name, Key: key, Item: item})
		}
		if request.Delivery, err = flags.delivery(c, c.scope.Env); err != nil {
			return err
		}
		outcome, err := call(c, adminapi.Publish, scopeBody(c.scope, request))
		if err != nil {
			return err
		}
		err = flags.report(c, outcome)
		for _, diff := range outcome.Scopes[0].Diff {
			if diff.Kind == wire.Item && !flags.dryRun && !outcome.NeedsReview {
				c.log.line("The secret item %s has the value. It has been readable, so give it a new one.", diff.Name)
			}
		}
		return err
	})
	command.Flags().StringVar(&item, "item", "", "give the new item this `NAME`, and not one made of the key's")
	only.addAs(p, command, "take the value from the file's override for `SELECTOR`. "+claimsCaveat)
	flags.add(command)
	return command
}
