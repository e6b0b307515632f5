package web

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/cli"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Commands returns the commands that run on the server's host.
func Commands() []*cobra.Command {
	return []*cobra.Command{serveCommand(), doctorCommand(), backupCommand(), restoreCommand(), keyCommand(), adminCommand()}
}

func serveCommand() *cobra.Command {
	var s serverFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server and its console",
		Long: `Runs one replica. Without --database it keeps everything in SQLite, in the data folder.
The first start prints a random password for the user admin, once.

Each flag is also a variable: --zookeeper-prefix is ROLLCALL_ZOOKEEPER_PREFIX. These are
secret, so each can also be read from the file that ROLLCALL_..._FILE names:

    ROLLCALL_ADMIN_PASSWORD      sets the password of the user admin, of 12 characters or more
    ROLLCALL_ADMIN_TOKEN         an admin's token for automation, of 24 characters or more
    ROLLCALL_MASTER_KEY          32 bytes in base64, under which secrets are encrypted
    ROLLCALL_DATABASE            as --database
    ROLLCALL_DATABASE_PASSWORD   replaces the password in that URL
    ROLLCALL_ZOOKEEPER_AUTH      USER:PASSWORD, with which only servers can change the mirror
    ROLLCALL_OIDC_CLIENT_SECRET  the secret of --oidc-client-id
    ROLLCALL_SMTP_PASSWORD       the password of the user in --smtp`,
		Example: `  rollcall serve
  ROLLCALL_MASTER_KEY_FILE=/etc/rollcall/master.key rollcall serve --listen :8080 \
    --database postgres://rollcall@db/rollcall --zookeeper zk1:2181,zk2:2181,zk3:2181`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := s.read(command); err != nil {
				return err
			}
			s.Notices = command.ErrOrStderr()
			if s.Logger = slog.New(slog.NewTextHandler(s.Notices, nil)); s.jsonLog {
				s.Logger = slog.New(slog.NewJSONHandler(s.Notices, nil))
			}
			server, err := New(command.Context(), s.Settings)
			if err != nil && command.Context().Err() != nil {
				s.Logger.Info("stopping before it has started")
				return nil
			}
			if err != nil {
				return err
			}
			defer server.Close()
			go tightenHeap(command.Context())
			return server.Run(command.Context())
		},
	}
	s.add(command.Flags())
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
			if err := rotateKey(command.Context(), s, next); err != nil {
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

func adminCommand() *cobra.Command {
	var s Settings
	recovery := &cobra.Command{
		Use:   "recover",
		Short: "Enable the user admin, and print a new password for it",
		Long: `Run it with the server's --data or --database; replicas may be running. It ends admin's sessions
and lifts the limit on its wrong passwords. ROLLCALL_ADMIN_PASSWORD, if set, wins at the next start.`,
		Example: "  rollcall admin recover --data rollcall-data",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := readSettings(command, &s); err != nil {
				return err
			}
			if err := checkStoreExists(command.Context(), s); err != nil {
				return err
			}
			st, err := openLocked(command.Context(), s, store.LatestSchema())
			if err != nil {
				return err
			}
			defer st.Close()
			password, err := access.NewDirectory(st, "").RecoverAdmin(command.Context())
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), password)
			}
			return err
		},
	}
	storageFlags(recovery.Flags(), &s)
	command := &cobra.Command{Use: "admin", Short: "Recover the user admin, on the server's host", Example: recovery.Example}
	command.AddCommand(recovery)
	return command
}
