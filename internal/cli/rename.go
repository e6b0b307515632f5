package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) rename() *cobra.Command {
	var (
		flags  publishFlags
		format string
		draft  bool
	)
	command := p.command(spec{
		use: "rename SCOPE OLD NEW", short: "Give a file or an item another name",
		long: `Keeps its content, format, charset and secrecy, and updates the references to an item
in the scope's own files. Instances lose the old name, so change whatever reads it.
If a file and an item are both called OLD, say file:OLD or item:OLD.`,
		examples: []string{
			"rename shop/prod app.yml conf/app.yaml --wait",
			"rename shop/prod item:db.pass db.password --dry-run",
		},
	}, func(c *invocation) error {
		from, to := parseRef(c.args[0]), parseRef(c.args[1])
		if from.Kind != "" && to.Kind != "" && from.Kind != to.Kind {
			return usagef("a rename makes no item of a file, and no file of an item")
		}
		changes := []adminapi.Change{{Kind: cmp.Or(from.Kind, to.Kind), Name: from.Name, RenameTo: &to.Name, Format: format}}
		if draft {
			return flags.saveDraft(c, changes)
		}
		return flags.publish(c, adminapi.PublishRequest{Edit: adminapi.Edit{Changes: changes}})
	})
	command.Flags().StringVar(&format, "format", "",
		"read the file in this `FORMAT`; needed if NEW implies another than it has")
	command.Flags().BoolVar(&draft, "draft", false, "add the rename to your draft instead of publishing it")
	flags.add(command)
	return command
}

// spellRenamed reads "file:OLD to NEW", or with no old name "file:NAME".
func spellRenamed(ref wire.Ref, from string) string {
	if from == "" {
		return ref.String()
	}
	return wire.Ref{Kind: ref.Kind, Name: from}.String() + " to " + ref.Name
}
