package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// purgedValue stands where a content would be shown.
const purgedValue = "(purged)"

func (p *program) purge() *cobra.Command {
	var (
		flags purgeFlags
		only  forFlag
	)
	entry := p.command(spec{
		use: "entry SCOPE NAME", short: "Delete an entry's past contents for good, such as a leaked password",
		long: `Publish a new content or delete the entry first: what instances get now never changes.
It exits with 1 if a past content is known to remain, as in a copy of the scope.
If a file and an item have both had the name, say file:NAME or item:NAME.`,
		examples: []string{
			"purge entry shop/prod db.properties",
			"purge entry shop/prod item:db.password --confirm db.password",
			"purge entry shop/prod deploy.sh --leaked-file leaked.txt",
		},
	}, func(c *invocation) error {
		ref, err := only.ref(c.args[0])
		if err != nil {
			return err
		}
		return flags.run(c, ref.Name, func(confirmed adminapi.PurgeRequest) (adminapi.Purge, error) {
			request := adminapi.EntryPurgeRequest{Kind: ref.Kind, Name: ref.Name, PurgeRequest: confirmed}
			return call(c, adminapi.PurgeEntry, scopeBody(c.scope, request))
		})
	})
	only.addAs(p, entry, "purge the entry's override for `SELECTOR`, whose name is NAME@{SELECTOR}")
	scope := p.command(spec{
		use: "scope SCOPE", short: "Delete an archived scope with its history, for good",
		long:     "Its records in the audit log stay, with its passwords masked, and its name can be used again.",
		examples: []string{"purge scope shop/1.0/prod", "purge scope shop/1.0/prod --confirm shop/1.0/prod"},
	}, func(c *invocation) error {
		return flags.run(c, c.scope.Scope().String(), func(confirmed adminapi.PurgeRequest) (adminapi.Purge, error) {
			return call(c, adminapi.PurgeScope, scopeBody(c.scope, confirmed))
		})
	})
	for _, command := range []*cobra.Command{entry, scope} {
		command.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only show what would go and what would stay")
		command.Flags().StringVar(&flags.confirm, "confirm", "",
			"the `NAME` of what is purged, typed out; a terminal asks for it")
		command.Flags().StringVar(&flags.leakedFile, "leaked-file", "",
			"a `FILE` with the text that has leaked, to mask and look for it too; - is the standard input")
		command.MarkFlagsMutuallyExclusive("dry-run", "confirm")
	}
	return group("purge", "Delete an archived scope or an entry's past contents, for good",
		"Each first shows what would go and what would stay, and needs the name typed out.", entry, scope)
}

type purgeFlags struct {
	dryRun     bool
	confirm    string
	leakedFile string
}

// leaked reads the supplied text, if there is one.
func (f *purgeFlags) leaked(c *invocation) (string, error) {
	if f.leakedFile == "" {
		return "", nil
	}
	content, err := c.read(f.leakedFile, wire.MaxItemSize, "a leaked text")
	if errors.Is(err, os.ErrNotExist) { // its name may be the very password
		return "", usagef("--leaked-file names no file: it takes a file with the text, or - for the standard input")
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if err == nil && text == "" {
		err = usagef("--leaked-file has no text")
	}
	return text, err
}

// run previews a purge, and makes it once it is confirmed.
func (f *purgeFlags) run(c *invocation, name string, purge func(adminapi.PurgeRequest) (adminapi.Purge, error)) error {
	leaked, err := f.leaked(c)
	if err != nil {
		return err
	}
	preview, err := purge(adminapi.PurgeRequest{Leaked: leaked, DryRun: true})
	if err != nil {
		return err
	}
	asks := f.confirm == "" && !f.dryRun
	if f.dryRun || len(preview.Obstacles) > 0 {
		err := c.print(preview, func() { c.out.purgePreview(preview) })
		if err == nil && len(preview.Obstacles) > 0 {
			err = errors.New("nothing was purged: see what stands in the way")
		}
		return err
	}
	if c.json {
		c.log.purgePreview(preview)
	} else {
		c.out.purgePreview(preview)
	}
	request := adminapi.PurgeRequest{Confirm: f.confirm, Stamp: preview.Stamp, Leaked: leaked}
	if asks {
		if request.Confirm, err = c.askToType(name); err != nil {
			return err
		}
	}
	done, err := purge(request)
	if err != nil {
		return err
	}
	if err := c.print(done, func() { c.out.purged(done) }); err != nil || done.Complete {
		return err
	}
	return errors.New("the purge is made, but is not complete: see what remains")
}

func (c *invocation) askToType(name string) (string, error) {
	terminal, isFile := c.in.(*os.File)
	if !isFile || !term.IsTerminal(int(terminal.Fd())) {
		return "", usagef("nothing was purged: there is no terminal to ask on, so give the name with --confirm")
	}
	fmt.Fprintf(c.log.raw, "This cannot be undone. To go on, type %s: ", OneLine(name))
	line, err := interruptible(c, func() ([]byte, error) { return bufio.NewReader(terminal).ReadBytes('\n') })
	if errors.Is(err, io.EOF) {
		err = errors.New("nothing was purged")
	}
	return strings.TrimRight(string(line), "\r\n"), err
}

func (p printer) purgePreview(preview adminapi.Purge) {
	p.phrases("Goes for good:", preview.Goes)
	p.phrases("Stays:", preview.Stays)
	p.phrases("Would remain:", preview.Remains)
	p.phrases("Stands in the way:", preview.Obstacles)
}

func (p printer) purged(done adminapi.Purge) {
	if done.Entry == nil {
		p.line("%s: purged", done.Scope)
	} else {
		p.line("%s: purged the past contents of %s", done.Scope, done.Entry)
	}
	p.phrases("Remains:", done.Remains)
}

func (p printer) phrases(heading string, phrases []adminapi.Phrase) {
	if len(phrases) > 0 {
		p.line("%s", heading)
	}
	for _, phrase := range phrases {
		p.line("  %s.", phrase.Text)
	}
}
