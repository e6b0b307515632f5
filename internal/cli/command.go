package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/settings"
)

const defaultServer = "http://127.0.0.1:8080"

// program holds the flags that all admin commands share. Its methods make the commands.
type program struct {
	serverFlag, tokenFlag string
	json                  bool
}

func (p *program) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&p.serverFlag, "server", "", "`URL` of the server, or of several replicas with commas (default $ROLLCALL_SERVER, or "+defaultServer+")")
	flags.StringVar(&p.tokenFlag, "token", "", "the `TOKEN`; other users of this host can see a flag, so prefer $ROLLCALL_TOKEN")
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

func (p *program) connect() (*adminapi.Client, error) {
	client := &adminapi.Client{Token: p.tokenFlag}
	list := cmp.Or(p.serverFlag, os.Getenv("ROLLCALL_SERVER"))
	for _, server := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if u, err := url.Parse(server); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, usagef("the server must be a URL such as %s, or several with commas", defaultServer)
		}
		client.Servers = append(client.Servers, server)
	}
	if client.Servers == nil {
		client.Servers = []string{defaultServer}
	}
	if client.Token == "" {
		var err error
		if client.Token, err = settings.Secret("TOKEN"); err != nil {
			return nil, Usage(err)
		}
	}
	if client.Token = strings.TrimSpace(client.Token); strings.ContainsFunc(client.Token, unicode.IsControl) {
		return nil, usagef("the token holds a line break or another control character")
	}
	client.HTTP = &http.Client{
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			TLSHandshakeTimeout:   10 * time.Second,
			ResponseHeaderTimeout: 2 * time.Minute,
		},
		// Following a redirect would turn a write into a read that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return client, nil
}

// call performs an operation, and adds to its error what the user can do about it.
func call[In, Out any](c *invocation, operation adminapi.Operation[In, Out], in In) (Out, error) {
	out, err := operation.Call(c.ctx, c.client, in)
	if problem, ok := errors.AsType[*adminapi.Problem](err); ok && problem.Code == adminapi.Unauthorized && c.client.Token == "" && operation.Access != adminapi.Anyone {
		return out, errors.New("no token is set: put one in ROLLCALL_TOKEN, for example with: export ROLLCALL_TOKEN=$(rollcall login)")
	}
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return out, err
	}
	cause := failed.Err
	if c.ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return out, fmt.Errorf("cannot reach the server (%w): is it running, and does --server or ROLLCALL_SERVER name it?", cause)
	}
	if operation.Method == http.MethodGet {
		return out, fmt.Errorf("the server did not answer: %w", cause)
	}
	return out, fmt.Errorf("the server did not answer (%w), so the change may or may not have been made: look before you repeat it", cause)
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
