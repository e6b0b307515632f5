package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/cli"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// locker is one run of `rollcall lock`.
type locker struct {
	servers, root  string
	sessionTimeout time.Duration
	security       zkconn.Security

	owner    string
	scope    string
	try      bool
	timeout  time.Duration
	heldCode uint8
}

// lockCommand sets exitCode where that is to be none of the program's own.
func lockCommand(exitCode *int) *cobra.Command {
	var l locker
	connection := l.connectionFlags()
	command := &cobra.Command{
		Use:   "lock NAME [flags] -- COMMAND...",
		Short: "Run a command under a lock in ZooKeeper",
		Long: `Waits for the lock NAME, runs COMMAND, and exits with its code. It needs ZooKeeper, and no Rollcall server.
COMMAND gets the fencing number in ROLLCALL_FENCE, and the signals that this program gets. If the
lock is lost, COMMAND is stopped before another can take the lock, and the exit code is 1.

Each --zookeeper flag is also a variable: --zookeeper-root is ROLLCALL_ZOOKEEPER_ROOT. Digest
credentials are USER:PASSWORD in ROLLCALL_ZOOKEEPER_AUTH, or in the file ROLLCALL_ZOOKEEPER_AUTH_FILE.`,
		Example: `  rollcall lock migrations --zookeeper zk1:2181,zk2:2181,zk3:2181 -- ./migrate up
  rollcall lock nightly-report --try --held-exit-code 0 -- ./report`,
		Args: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("the form is 'lock NAME -- COMMAND...'")
			}
			return recipe.CheckName(args[0])
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			options, err := l.options(connection)
			if err != nil {
				return cli.Usage(err)
			}
			scope, err := recipe.ScopeOr(l.scope)
			if err != nil {
				return cli.Usage(err)
			}
			options.Logger = slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
			*exitCode, err = l.run(command, options, scope, args[0], args[1:])
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&l.try, "try", false, "do not wait for another holder")
	flags.DurationVar(&l.timeout, "timeout", 0, "longest `TIME` to wait for another holder (default: no limit)")
	flags.Uint8Var(&l.heldCode, "held-exit-code", 1, "exit `CODE` if --try or --timeout finds the lock held")
	flags.StringVar(&l.owner, "owner", "", "`TEXT` that others see as the holder (default: the host's name and the process id)")
	flags.StringVar(&l.scope, "scope", "",
		"show the lock to those who may see `SCOPE` (default: ROLLCALL_SCOPE, or else to admins alone)")
	flags.AddFlagSet(connection)
	command.MarkFlagsMutuallyExclusive("try", "timeout")
	return command
}

// connectionFlags alone have variables: ROLLCALL_OWNER and ROLLCALL_TIMEOUT mean something else to the agent.
func (l *locker) connectionFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&l.servers, "zookeeper", "", "ZooKeeper `SERVERS`, as HOST:PORT,...")
	flags.StringVar(&l.root, "zookeeper-root", recipe.DefaultRoot, "`PATH` of the znode below which locks are kept")
	flags.DurationVar(&l.sessionTimeout, "zookeeper-timeout", 10*time.Second, "`TIME` for which the lock outlasts a holder that has fallen silent")
	l.security.AddFlags(flags)
	return flags
}

func (l *locker) options(connection *pflag.FlagSet) (options zkconn.Options, err error) {
	if err := settings.FromEnvironment(connection); err != nil {
		return options, err
	}
	switch {
	case l.servers == "":
		return options, errors.New("a lock needs ZooKeeper: give --zookeeper HOST:PORT, or set ROLLCALL_ZOOKEEPER")
	case l.timeout < 0:
		return options, errors.New("--timeout cannot be negative")
	}
	if options, err = l.security.Options(); err != nil {
		return options, err
	}
	l.owner, options.SessionTimeout = cmp.Or(l.owner, recipe.DefaultOwner()), l.sessionTimeout
	options.Servers, err = zkconn.ParseServers(l.servers)
	return options, cmp.Or(err, zkconn.CheckPrefix(l.root), zkconn.CheckSessionTimeout(l.sessionTimeout), recipe.CheckOwner(l.owner))
}

func (l *locker) run(
	command *cobra.Command, options zkconn.Options, scope wire.Scope, name string, argv []string,
) (code int, err error) {
	// A command that cannot be found should not wait in the queue first.
	if _, err := exec.LookPath(argv[0]); err != nil {
		return 0, err
	}
	conn := zkconn.Open(options)
	defer conn.Close()
	claim, err := l.acquire(command, recipe.Tree{Conn: conn, Root: l.root, Scope: scope}, name)
	if errors.Is(err, recipe.ErrHeld) {
		command.PrintErrf("%s: %v\n", name, err)
		return int(l.heldCode), nil
	} else if err != nil {
		return 0, fmt.Errorf("cannot take the lock %s: %w", name, err)
	}
	defer claim.Release()
	return runUnder(command.Context(), claim, argv)
}

// acquire fails if ZooKeeper cannot be reached at first. Once in the queue, it waits through outages.
func (l *locker) acquire(command *cobra.Command, tree recipe.Tree, name string) (*recipe.Claim, error) {
	ctx := command.Context()
	first, cancel := context.WithTimeoutCause(ctx, l.sessionTimeout, fmt.Errorf("gave up after %s", l.sessionTimeout))
	defer cancel()
	if err := tree.Conn.AwaitSession(first); err != nil {
		return nil, err
	}
	// Trying first keeps a --timeout that is shorter than a round trip from calling a free lock held.
	claim, err := tree.TryLock(first, name, l.owner)
	if l.try || !errors.Is(err, recipe.ErrHeld) {
		return claim, err
	}
	command.PrintErrf("waiting for the lock %s\n", name)
	if l.timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, l.timeout, fmt.Errorf("%w after %s", recipe.ErrHeld, l.timeout))
		defer cancel()
	}
	claim, err = tree.Lock(ctx, name, l.owner)
	if errors.Is(err, zkconn.ErrNoSession) && errors.Is(err, recipe.ErrHeld) { // an outage must not pass for a holder
		err = fmt.Errorf("%w after %s", zkconn.ErrNoSession, l.timeout)
	}
	return claim, err
}
