package web

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/cli"
	"github.com/rollcall-config/rollcall/internal/settings"
)

// Commands returns the commands that run on the server's host.
func Commands() []*cobra.Command { return []*cobra.Command{serveCommand(), keyCommand()} }

func storageFlags(flags *pflag.FlagSet, s *Settings) {
	flags.StringVar(&s.DataDir, "data", Settings{}.withDefaults().DataDir, "`DIR` of the embedded store and its master key, unless --database is given")
	flags.StringVar(&s.Database, "database", "", "PostgreSQL `URL`, as postgres://USER:PASSWORD@HOST:PORT/NAME")
}

// readSettings completes the flags from the environment, where alone the secrets are.
func readSettings(command *cobra.Command, s *Settings) error {
	if err := settings.FromEnvironment(command.LocalFlags()); err != nil {
		return cli.Usage(err)
	}
	for name, secret := range map[string]*string{
		"database": &s.Database, "database-password": &s.DatabasePassword, "master-key": &s.MasterKey,
		"admin-token": &s.AdminToken, "admin-password": &s.AdminPassword,
	} {
		value, err := settings.Secret(name)
		if err != nil {
			return cli.Usage(err)
		}
		*secret = cmp.Or(*secret, value)
	}
	return cli.Usage(s.withDefaults().check())
}

func serveCommand() *cobra.Command {
	var s Settings
	var jsonLog bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server and its console",
		Long: `Runs one replica. Without --database it keeps everything in SQLite, in the data folder.
The first start prints a random password for the user admin, once.

Each flag is also a variable: --zookeeper-prefix is ROLLCALL_ZOOKEEPER_PREFIX. These are
secret, so each can also be read from the file that ROLLCALL_..._FILE names:

  ROLLCALL_ADMIN_PASSWORD      sets the password of the user admin
  ROLLCALL_ADMIN_TOKEN         an admin's token for automation, of 24 characters or more
  ROLLCALL_MASTER_KEY          32 bytes in base64, under which secrets are encrypted
  ROLLCALL_DATABASE            as --database
  ROLLCALL_DATABASE_PASSWORD   replaces the password in that URL`,
		Example: `  rollcall serve
  ROLLCALL_MASTER_KEY_FILE=/etc/rollcall/master.key rollcall serve --listen :8080 \
    --database postgres://rollcall@db/rollcall --zookeeper zk1:2181,zk2:2181,zk3:2181`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := readSettings(command, &s); err != nil {
				return err
			}
			s.Notices = command.ErrOrStderr()
			if s.Logger = slog.New(slog.NewTextHandler(s.Notices, nil)); jsonLog {
				s.Logger = slog.New(slog.NewJSONHandler(s.Notices, nil))
			}
			server, err := New(command.Context(), s)
			if err != nil {
				return err
			}
			defer server.Close()
			return server.Run(command.Context())
		},
	}
	defaults, flags := Settings{}.withDefaults(), command.Flags()
	flags.StringVar(&s.Listen, "listen", defaults.Listen, "`ADDRESS` to serve on")
	storageFlags(flags, &s)
	flags.StringVar(&s.ZooKeeper, "zookeeper", "", "ZooKeeper `SERVERS` to mirror into, as HOST:PORT,...")
	flags.StringVar(&s.ZooKeeperPrefix, "zookeeper-prefix", defaults.ZooKeeperPrefix, "`PATH` of the znode tree's root")
	flags.StringVar(&s.ZooKeeperAdvertise, "zookeeper-advertise", "", "the `SERVERS` as instances reach them, if that differs")
	flags.DurationVar(&s.Heartbeat, "heartbeat", defaults.Heartbeat, "how often instances report; one is gone after two missed")
	flags.DurationVar(&s.Grace, "grace", defaults.Grace, "how much longer an instance must stay silent to have died, in a rollout")
	flags.DurationVar(&s.LagAfter, "lag-after", defaults.LagAfter, "how long an instance may stay pending before it is flagged")
	flags.IntVar(&s.MaxInstances, "max-instances", defaults.MaxInstances, "the most instances of one token on this replica")
	flags.BoolVar(&jsonLog, "log-json", false, "log JSON lines instead of text")
	return command
}

func keyCommand() *cobra.Command {
	var s Settings
	rotate := &cobra.Command{
		Use:   "rotate",
		Short: "Replace the master key",
		Long: `Puts the data key under a new master key. Run it with the server's settings, and the new key in
ROLLCALL_NEW_MASTER_KEY or ROLLCALL_NEW_MASTER_KEY_FILE. Running replicas go on; each needs the
new key at its next start. A key in the data folder is replaced there, by a random one unless given.`,
		Example: `  rollcall key rotate --data rollcall-data
  ROLLCALL_MASTER_KEY_FILE=old.key ROLLCALL_NEW_MASTER_KEY_FILE=new.key rollcall key rotate --database postgres://rollcall@db/rollcall`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := readSettings(command, &s); err != nil {
				return err
			}
			next, err := settings.Secret("new-master-key")
			if err != nil {
				return cli.Usage(err)
			}
			if err := rotateKey(command.Context(), s.withDefaults(), next); err != nil {
				return err
			}
			fmt.Fprintln(command.ErrOrStderr(), "The master key is replaced. The old one now opens only backups made before.")
			return nil
		},
	}
	storageFlags(rotate.Flags(), &s)
	command := &cobra.Command{Use: "key", Short: "Manage the master key, on the server's host", Example: "  rollcall key rotate --data rollcall-data"}
	command.AddCommand(rotate)
	return command
}
