package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// program holds the flags that all admin commands share. Its methods make the commands.
type program struct {
	Connection
	json bool
}

func (p *program) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	p.AddFlags(flags)
	flags.BoolVar(&p.json, "json", false, "print data as JSON")
	return flags
}

// An invocation is one run of a command.
type invocation struct {
	ctx    context.Context
	client *adminapi.Client
	flags  *pflag.FlagSet
	// scope is the first argument, if the command's is SCOPE, and args are the others.
	scope adminapi.ScopePath
	args  []string

	in       io.Reader
	inUsed   bool
	unread   string
	out, log printer
	json     bool
}

// A spec describes a command. Its use line also decides how many arguments it takes and how they complete.
type spec struct {
	use, short, long string
	examples         []string
	// optional counts the last arguments that may be missing although the use line has no brackets around them.
	optional int
}

func (p *program) command(s spec, run func(*invocation) error) *cobra.Command {
	words := strings.Fields(s.use)[1:]
	command := &cobra.Command{Use: s.use, Short: s.short, ValidArgsFunction: p.completeArguments(words)}
	if s.long != "" {
		command.Long = s.short + ".\n\n" + s.long
	}
	command.Example = "  rollcall " + strings.Join(s.examples, "\n  rollcall ")
	command.Flags().SortFlags = false
	command.Args = func(_ *cobra.Command, args []string) error {
		// As a rule an empty argument is a variable that a script forgot to set.
		for i, arg := range args[:min(len(args), len(words))] {
			if arg == "" && words[i] != "KEY" && words[i] != "VALUE" {
				return fmt.Errorf("%s is empty", strings.Trim(words[i], "[]."))
			}
		}
		switch {
		case len(args) < len(words)-s.optional && !strings.HasPrefix(words[len(args)], "["):
			return fmt.Errorf("%s is missing: the form is '%s'", strings.TrimSuffix(words[len(args)], "..."), s.use)
		case len(args) <= len(words) || strings.Contains(s.use, "..."):
			return nil
		case command.HasSubCommands():
			return noUnknownCommand(command, args)
		}
		return fmt.Errorf("too many arguments: the form is '%s'", s.use)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		c, err := p.invoke(command, words, args)
		if err != nil {
			return err
		}
		defer c.client.HTTP.CloseIdleConnections()
		return run(c)
	}
	return command
}

func (p *program) invoke(command *cobra.Command, words, args []string) (c *invocation, err error) {
	c = &invocation{
		ctx: command.Context(), flags: command.Flags(), args: args, json: p.json,
		in: command.InOrStdin(), out: printer{command.OutOrStdout()}, log: printer{command.ErrOrStderr()},
	}
	if len(args) > 0 && words[0] == "SCOPE" {
		if c.scope, err = parseScope(args[0]); err != nil {
			return nil, err
		}
		c.args = args[1:]
	}
	c.client, err = p.connect()
	return c, err
}

// group makes a command that only holds others.
func group(use, short, long string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Aliases: []string{use + "s"}}
	if long != "" {
		command.Long = short + ".\n\n" + long
	}
	for _, child := range children {
		first, _, _ := strings.Cut(child.Example, "\n")
		command.Example += first + "\n"
	}
	command.Example = strings.TrimSuffix(command.Example, "\n")
	command.AddCommand(children...)
	return command
}

// call performs an operation, and adds to its error what the user can do about it.
func call[In, Out any](c *invocation, operation adminapi.Operation[In, Out], in In) (Out, error) {
	out, err := operation.Call(c.ctx, c.client, in)
	return out, c.explain(operation.Route, err)
}

// download performs an operation whose answer is a file.
func download[In any](c *invocation, operation adminapi.Operation[In, adminapi.Download], in In, w io.Writer) error {
	body, err := operation.Download(c.ctx, c.client, in)
	if err != nil {
		return c.explain(operation.Route, err)
	}
	defer body.Close()
	if _, err := io.Copy(w, body); err != nil {
		return fmt.Errorf("the download is not complete: %w", err)
	}
	return nil
}

func (c *invocation) explain(operation adminapi.Route, err error) error {
	if problem, ok := errors.AsType[*adminapi.Problem](err); ok && problem.Code == adminapi.Unauthorized && c.client.Token == "" && operation.Access != adminapi.Anyone {
		return errors.New("no token is set: run 'rollcall login', or put one in ROLLCALL_TOKEN")
	}
	if problem, ok := errors.AsType[*adminapi.Problem](err); ok && len(problem.Fields) > 0 {
		return explainFields(problem, c.flags)
	}
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	cause := failed.Err
	if c.ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w: if a private CA signed it, name that with --ca-file or ROLLCALL_CA_FILE", cause)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return fmt.Errorf("cannot reach the server (%w): is it running, and does --server or ROLLCALL_SERVER name it?", cause)
	}
	if operation.Method == http.MethodGet {
		return fmt.Errorf("the server did not answer: %w", cause)
	}
	return fmt.Errorf("the server did not answer (%w), so the change may or may not have been made: look before you repeat it", cause)
}

// show performs an operation and prints its answer, as JSON or with text.
func show[In, Out any](c *invocation, operation adminapi.Operation[In, Out], in In, text func(Out)) error {
	out, err := call(c, operation, in)
	if err != nil {
		return err
	}
	return c.print(out, func() { text(out) })
}

func (c *invocation) print(data any, text func()) error {
	if c.json {
		return c.out.json(data)
	}
	text()
	return nil
}

// table prints rows, or says on stderr that there are none.
func (c *invocation) table(none, header string, rows [][]string) {
	if len(rows) == 0 {
		c.log.line("%s", none)
		return
	}
	c.out.table(strings.Split(header, "\t"), rows)
}

func scopeBody[T any](scope adminapi.ScopePath, body T) adminapi.ScopeBody[T] {
	return adminapi.ScopeBody[T]{ScopePath: scope, Body: body}
}

func withBody[T any](body T) adminapi.WithBody[T] { return adminapi.WithBody[T]{Body: body} }

func nameBody[T any](name string, body T) adminapi.NameBody[T] {
	return adminapi.NameBody[T]{NamePath: adminapi.NamePath{Name: name}, Body: body}
}

// confirm performs an operation that has nothing to say, and says that it is done.
func confirm[In any](c *invocation, operation adminapi.Operation[In, adminapi.None], in In, format string, args ...any) error {
	return show(c, operation, in, func(adminapi.None) { c.out.line(format, args...) })
}

// rowsOf makes a table's rows.
func rowsOf[T any](items []T, row func(T) []string) (rows [][]string) {
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return rows
}
