package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) publish() *cobra.Command {
	var (
		changes   changeFlags
		flags     publishFlags
		request   adminapi.PublishRequest
		extends   []string
		noExtends bool
	)
	command := p.command(spec{
		use: "publish SCOPE [PATH...]", short: "Publish files and items as a new release",
		long: `Lays the named entries over the stable release and leaves the others alone. A file
keeps its base name, and a folder's files keep their paths below it. Publishing
the same content again makes no release.`,
		examples: []string{
			"publish shop/prod app.properties conf/ --create -m 'First config'",
			"publish shop/prod --item rate=0.2 --secret db.password=@password.txt",
			"publish shop/prod app.properties --stages 1,10%,100% --bake 30s --wait",
			"publish shop/prod --extends common/prod --dry-run",
			"publish shop/prod --item db.host=db.east.internal --for zone=east",
		},
	}, func(c *invocation) (err error) {
		if changes.only.given() && (noExtends || c.flags.Changed("extends") || request.CatchUp) {
			return usagef("--for excludes --extends, --no-extends and --catch-up: all instances share the parents")
		}
		if request.Edit, err = changes.edit(c, c.args); err != nil {
			return err
		}
		if noExtends || c.flags.Changed("extends") {
			if len(extends) == 0 && !noExtends {
				return usagef("--extends needs a scope: --no-extends removes the parents")
			}
			request.Extends = new(append([]string{}, extends...))
		}
		changesScope := request.Extends != nil || request.Create || request.CatchUp
		if len(request.Changes) == 0 && (!changesScope || changes.only.given()) {
			return usagef("there is nothing to publish: name a PATH, or use --item, --secret or --delete")
		}
		return flags.publish(c, request)
	})
	changes.add(p, command)
	command.Flags().BoolVar(&request.Create, "create", false, "create the scope if it is missing")
	command.Flags().StringSliceVar(&extends, "extends", nil, "replace the scope's parents with these `SCOPES`; later ones win")
	command.Flags().BoolVar(&noExtends, "no-extends", false, "remove the scope's parents")
	command.Flags().BoolVar(&request.CatchUp, "catch-up", false, "take each parent's stable release")
	command.MarkFlagsMutuallyExclusive("extends", "no-extends")
	completeFlag(command, "extends", p.complete("SCOPE"))
	flags.add(command)
	return command
}

func (p *program) set() *cobra.Command {
	var (
		flags                    publishFlags
		deletion, draft, literal bool
		only                     forFlag
	)
	command := p.command(spec{
		use: "set SCOPE FILE KEY VALUE", optional: 1, short: "Publish a change to one key of a file",
		long: "Sets or adds the key, and leaves every other byte of the file as it is. With --delete\nthere is no VALUE. Put -- before a value that looks like a flag.",
		examples: []string{
			"set shop/prod app.properties pool.max 20 --wait",
			"set shop/prod app.yaml log.level debug --revert-after 30m",
			"set shop/prod app.yaml log.level debug --for id:web1 --revert-after 1h",
			"set shop/prod app.yaml 'hosts[1]' --delete",
			"set shop/prod jvm.env OPTIONS -- -Xmx2g",
		},
	}, func(c *invocation) error {
		file, err := only.ref(c.args[0])
		if err != nil {
			return err
		}
		edit := adminapi.KeyEdit{Key: c.args[1], Delete: deletion}
		switch hasValue := len(c.args) > 2; {
		case file.Kind == wire.Item:
			return usagef("an item has no keys: use 'publish --item KEY=VALUE'")
		case hasValue && deletion:
			return usagef("--delete takes no VALUE")
		case hasValue:
			edit.Value = c.args[2]
		case !deletion:
			return usagef("VALUE is missing: write '' for an empty one, or --delete to remove the key")
		}
		if !utf8.ValidString(edit.Key) || !utf8.ValidString(edit.Value) {
			return usagef("the key and the value must be UTF-8, whatever the file's charset")
		}
		changes := []adminapi.Change{{Kind: wire.File, Name: file.Name, Edits: []adminapi.KeyEdit{edit}, Literal: literal}}
		if !draft {
			return flags.publish(c, adminapi.PublishRequest{Edit: adminapi.Edit{Changes: changes}})
		}
		return flags.saveDraft(c, changes)
	})
	command.Flags().BoolVar(&deletion, "delete", false, "delete the key; with --for, take it out of that override")
	only.add(p, command)
	command.Flags().BoolVar(&literal, "literal", false, "take a VALUE that is also that of a secret")
	command.Flags().BoolVar(&draft, "draft", false, "add the change to your draft instead of publishing it")
	flags.add(command)
	return command
}

// saveDraft is publish for a command that was given --draft.
func (f *publishFlags) saveDraft(c *invocation, changes []adminapi.Change) error {
	timed := f.at.value != nil || f.revertAfter > 0
	routed := f.atOnce || f.passage != (adminapi.Passage{}) || planGiven(c.flags)
	if f.dryRun || f.wait || f.message != "" || timed || routed {
		return usagef("--draft publishes nothing: give the flags of a release to 'draft publish'")
	}
	return c.saveDraft(changes, f.base)
}

func (p *program) rollback() *cobra.Command {
	var (
		flags   releaseFlags
		base    revisionFlag
		request adminapi.RollbackRequest
	)
	command := p.command(spec{
		use: "rollback SCOPE [REV]", short: "Publish an earlier revision again, as instances had it",
		long: `The release goes to every instance at once and ends any rollout. It also takes back
what came through a parent, and the scope then stays behind that parent. Secrets
stay current, since the old ones may have been revoked; if they changed together
with what is taken back, you must choose. Without REV it aborts a running rollout,
or else takes the newest earlier release that was not undone, turned back or rolled
back.`,
		examples: []string{"rollback shop/prod --wait", "rollback shop/prod r6 --with-secrets --dry-run"},
	}, func(c *invocation) (err error) {
		if request.Revision, err = c.optionalRevision(); err != nil {
			return err
		}
		if request.Revision == 0 && len(c.args) > 0 {
			return usagef("revisions start at 1")
		}
		request.Base, request.Message, request.DryRun, request.Passage = base.value, flags.message, flags.dryRun, flags.passage
		outcome, err := call(c, adminapi.Rollback, scopeBody(c.scope, request))
		if err != nil {
			return err
		}
		return flags.report(c, outcome)
	})
	command.Flags().BoolVar(&request.WithSecrets, "with-secrets", false, "restore that revision's secrets too")
	command.Flags().BoolVar(&request.KeepSecrets, "keep-secrets", false,
		"keep the current secrets, even if they changed together with what is taken back")
	command.Flags().BoolVar(&request.KeepInherited, "keep-inherited", false,
		"take back only the scope's own entries and list of parents; needs REV")
	command.MarkFlagsMutuallyExclusive("with-secrets", "keep-secrets")
	command.Flags().Var(&base, "base", "refuse if an entry that this touches has changed since this revision")
	flags.add(command)
	return command
}

func (p *program) check() *cobra.Command {
	var (
		reading readingFlags
		name    string
		literal []string
	)
	command := p.command(spec{
		use: "check SCOPE PATH", short: "Check a local file's syntax, schema and references, and store nothing",
		long:     "Prints each error and warning, and exits 1 if there is an error.",
		examples: []string{"check shop/prod app.yaml", "check shop/prod legacy.conf --format properties --charset gbk"},
	}, func(c *invocation) error {
		if err := reading.check(); err != nil {
			return err
		}
		content, err := c.read(c.args[0], wire.MaxFileSize, "a file")
		if err != nil {
			return err
		}
		name = cmp.Or(name, filepath.Base(c.args[0]))
		result, err := c.checkFile(name, content, reading)
		if err != nil {
			return err
		}
		if slices.Contains(literal, name) || slices.Contains(literal, "file:"+name) {
			isMeant := func(finding adminapi.Finding) bool { return finding.Waiver == problem.Literal }
			result.Findings = slices.DeleteFunc(result.Findings, isMeant)
		}
		failures := 0
		var lines []string
		for _, finding := range result.Findings {
			lines = append(lines, OneLine(finding.Severity+": "+finding.String()))
			if finding.Severity == "error" {
				failures++
			}
		}
		err = c.print(result, func() {
			c.out.block(cmp.Or(strings.Join(lines, "\n"), OneLine(name+": valid "+result.Format)))
		})
		if failures > 0 {
			return errors.Join(err, fmt.Errorf("%s has %s", name, count(failures, "error")))
		}
		return err
	})
	command.Flags().StringVar(&name, "name", "", "check it as the file of this `NAME` instead of its base name")
	command.Flags().StringArrayVar(&literal, "literal", nil, literalUsage)
	reading.add(command, "")
	return command
}

// checkFile reads content as a publish would: in the format and charset that the scope remembers for the name, unless told.
func (c *invocation) checkFile(name string, content []byte, reading readingFlags) (adminapi.CheckResult, error) {
	request := adminapi.CheckRequest{Name: name, Format: reading.format}
	list, err := call(c, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: c.scope})
	if err != nil {
		return adminapi.CheckResult{}, err
	}
	var file format.File
	file.Format, _ = format.ByName(wire.BaseName(name))
	for _, entry := range list.Entries {
		if entry.Kind == wire.File && entry.Name == wire.BaseName(name) {
			file.Format, file.Charset = format.Format(entry.Format), entry.Charset
		}
	}
	if reading.format != "" {
		file.Format, _ = format.ParseFormat(reading.format) // the flags have been checked
	}
	if file.Format == format.Binary {
		return adminapi.CheckResult{Format: string(format.Binary), Keys: []adminapi.Key{}, Findings: []adminapi.Finding{}}, nil
	}
	if request.Charset, err = file.CharsetFor(content, reading.charset); err == nil {
		file = format.File{Format: cmp.Or(file.Format, format.Text), Charset: request.Charset, Content: content}
		request.Text, err = file.Escaped().Text()
	}
	if err != nil {
		return adminapi.CheckResult{}, about(name, err)
	}
	return call(c, adminapi.CheckFile, scopeBody(c.scope, request))
}
