// Package cli holds the admin commands of the rollcall program.
//
// Data goes to stdout and everything else to stderr. Apart from the exact bytes of
// `get` and `export`, all output passes through a printer, which escapes control characters.
package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/version"
)

// Help lists commands in the order in which they are added, the most used first.
func init() { cobra.EnableCommandSorting = false }

// Root returns the rollcall command with all admin commands below it.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "rollcall",
		Short: "A configuration center that tells you who applied each change",
		Long: `Rollcall is a configuration center that tells you who applied each change.

The admin commands read ROLLCALL_SERVER (one URL, or several with commas) and
ROLLCALL_TOKEN or ROLLCALL_TOKEN_FILE, or else use your login. A SCOPE is
app/version/env, or app/env for the version "default".
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 drift (apply --check).`,
		Example: `  rollcall demo
  rollcall login
  rollcall publish shop/prod app.properties --create
  rollcall set shop/prod app.properties pool.max 20 --stages 1,10%,100% --wait`,
		Version: version.String(),
	}
	var p program
	// Local to the root, so that they may come before an admin command, yet `serve` does not inherit them.
	root.Flags().AddFlagSet(p.flags())
	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Change config:", []*cobra.Command{
			p.publish(), p.set(), p.rename(), p.makeSecret(), p.rollback(), p.keep(), p.draft(), p.check(), p.schema(),
			p.overrides(), p.purge(),
		}},
		{"Read config:", []*cobra.Command{p.scopes(), p.entries(), p.get(), p.history(), p.blame(), p.recent(), p.diff(), p.search()}},
		{"Work across scopes:", []*cobra.Command{p.compare(), p.envs(), p.promote(), p.specific(), p.export(), p.importScope(), p.apply()}},
		{"Follow instances and rollouts:", []*cobra.Command{p.status(), p.wait(), p.dismiss(), p.overview(), p.rollout(), p.plans(), p.schedules()}},
		{"Review changes:", []*cobra.Command{p.review(), p.protection()}},
		{"Manage access:", []*cobra.Command{p.login(), p.logout(), p.whoami(), p.password(), p.token(), p.user(), p.userGroup(), p.grant(), p.audit()}},
		{"Watch the installation:", []*cobra.Command{p.health(), p.znodes(), p.services(), p.target(), p.notification()}},
		{"Serve Nacos's clients:", []*cobra.Command{p.nacos()}},
		{"Bound the history:", []*cobra.Command{p.retention()}},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, command := range section.commands {
			command.GroupID = section.title
			command.PersistentFlags().AddFlagSet(root.Flags())
			root.AddCommand(command)
		}
	}
	return root
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks err as wrong usage, for which [Execute] returns 2.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

// A runError comes from a command's own code. Any other is cobra's verdict on the command line.
type runError struct{ error }

func (e runError) Unwrap() error { return e.error }

// Execute runs root, prints its error and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(explainFlag)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	prepare(root)
	root.SetArgs(protectNegativeValue(root, append([]string{}, args...)))
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	log := printer{root.ErrOrStderr()}
	log.failure(err)
	if _, drifted := errors.AsType[driftError](err); drifted {
		return 3
	}
	_, ran := errors.AsType[runError](err)
	if _, wrong := errors.AsType[usageError](err); ran && !wrong {
		return 1
	}
	log.line("See '%s --help'.", command.CommandPath())
	return 2
}

// prepare makes every kind of wrong usage an error, where cobra would print help and succeed.
func prepare(command *cobra.Command) {
	switch {
	case command.Name() == "help":
		command.Args = func(help *cobra.Command, args []string) error {
			topic, rest, err := help.Root().Find(args)
			if err != nil || !topic.HasSubCommands() {
				return err
			}
			return noUnknownCommand(topic, rest)
		}
	case command.HasSubCommands() && !command.Runnable():
		command.Args = noUnknownCommand
		command.RunE = func(*cobra.Command, []string) error {
			command.PrintErrln(command.UsageString())
			return usagef("name a command")
		}
	}
	for _, hook := range []*func(*cobra.Command, []string) error{&command.PersistentPreRunE, &command.PreRunE, &command.RunE} {
		if run := *hook; run != nil {
			*hook = func(command *cobra.Command, args []string) error {
				if err := run(command, args); err != nil {
					return runError{err}
				}
				return nil
			}
		}
	}
	for _, child := range command.Commands() {
		prepare(child)
	}
}

func noUnknownCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	command.SuggestionsMinimumDistance = 2
	if near := command.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

var negativeNumber = regexp.MustCompile(`^-\.?[0-9]`)

// protectNegativeValue lets `set SCOPE FILE KEY -1` work without "--".
func protectNegativeValue(root *cobra.Command, args []string) []string {
	command, _, err := root.Find(args)
	if err != nil || !strings.HasSuffix(command.Use, " VALUE") || slices.Contains(args, "--") {
		return args
	}
	for i := 1; i < len(args); i++ {
		if negativeNumber.MatchString(args[i]) && !takesValue(command, args[i-1]) {
			return slices.Concat(args[:i], args[i+1:], []string{"--", args[i]})
		}
	}
	return args
}

func takesValue(command *cobra.Command, arg string) bool {
	if name, long := strings.CutPrefix(arg, "--"); long {
		flag := command.Flag(name)
		return flag != nil && flag.NoOptDefVal == ""
	}
	return arg == "-m"
}
