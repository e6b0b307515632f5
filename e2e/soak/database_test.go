//go:build linux

package soak

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// The two ways of restoring that the manual gives.
const restoreBackup, restoreDump = "restore backup", "restore dump"

func (w *world) databaseFaults() []fault {
	const target = "database"
	file := filepath.Join(w.t.TempDir(), "backup")
	// A restore would take back a rotation, and so cut off the clients that have the new secret.
	return []fault{
		{kind: restoreBackup, target: target, alsoTakes: tokenTarget, healsLast: true, inject: func() func() {
			began := time.Now()
			w.run(w.site.HostCommand("backup", file+began.Format("150405.000"), "--database", w.databaseURL("postgres")))
			return func() { w.restoreBackup(began, file+began.Format("150405.000")) }
		}},
		{kind: restoreDump, target: target, alsoTakes: tokenTarget, inject: func() func() {
			began := time.Now()
			w.run(w.postgresCommand("pg_dump", "postgres", "--format=custom", "--compress=0", "--file", file))
			return func() {
				w.execute("CREATE DATABASE restored TEMPLATE template0")
				w.run(w.postgresCommand("pg_restore", "restored", "--single-transaction", file))
				w.replaceDatabase(began)
			}
		}},
		{kind: "read-only setting", target: target, silencesAll: true, inject: func() func() {
			testenv.SetReadOnly(w.t, w.site.Database, true)
			w.database.Pool.Reset()
			return func() { testenv.SetReadOnly(w.t, w.site.Database, false) }
		}},
		// PostgreSQL's shutdown would wait a minute for a connection that arrives through a silent relay.
		{kind: "read-only standby", target: target, turn: third, inject: func() func() {
			w.database.Demote()
			w.startDatabase()
			return func() { w.execute("SELECT pg_promote()") }
		}},
	}
}

func (w *world) startDatabase() {
	w.database.Start()
	w.started("postgres", w.database.Process)
}

func (w *world) databaseURL(name string) string {
	return strings.Replace(w.site.Database, "/postgres?", "/"+name+"?", 1)
}

func (w *world) postgresCommand(program, database string, args ...string) *exec.Cmd {
	args = append([]string{"--dbname", w.databaseURL(database)}, args...)
	return exec.Command(testenv.PostgresProgram(w.t, program), args...)
}

func (w *world) run(cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func (w *world) connected(database string, use func(*pgx.Conn)) {
	conn, err := pgx.Connect(w.t.Context(), w.databaseURL(database))
	must(w.t, err)
	defer conn.Close(w.t.Context())
	use(conn)
}

// execute runs statements from outside the installation's database.
func (w *world) execute(statements ...string) {
	w.connected("template1", func(conn *pgx.Conn) {
		for _, statement := range statements {
			_, err := conn.Exec(w.t.Context(), statement)
			must(w.t, err)
		}
	})
}

// restoreBackup stops the replicas, restores into a new database, and starts them on that.
func (w *world) restoreBackup(began time.Time, file string) {
	var stopped []*replica
	for _, r := range w.replicas {
		if !r.Exited() { // else another fault has killed it, and will start it
			r.Signal(syscall.SIGTERM)
			stopped = append(stopped, r)
		}
	}
	for _, r := range stopped {
		r.Wait().Want(0)
	}
	w.execute("CREATE DATABASE restored TEMPLATE template0")
	w.run(w.site.HostCommand("restore", file, "--database", w.databaseURL("restored")))
	w.replaceDatabase(began)
	for _, r := range stopped {
		w.startReplica(r)
	}
}

// replaceDatabase gives the restored database the name that replicas know, and records what that takes back.
func (w *world) replaceDatabase(backup time.Time) {
	restore := history.Restore{Backup: backup, Head: map[string]int64{}, Stable: map[string]int64{}}
	w.connected("restored", func(conn *pgx.Conn) {
		type heads struct {
			Scope        string
			Head, Stable int64
		}
		rows, err := query[heads](w.t.Context(), conn, "SELECT concat_ws('/', app, version, env), head, stable FROM scopes")
		must(w.t, err)
		for _, row := range rows {
			restore.Head[row.Scope], restore.Stable[row.Scope] = row.Head, row.Stable
		}
	})
	w.execute("ALTER DATABASE postgres ALLOW_CONNECTIONS false")
	testenv.Eventually(w.t, "the replaced database to have no sessions", func() (none bool) {
		w.connected("template1", func(conn *pgx.Conn) {
			const end = "SELECT count(pg_terminate_backend(pid)) = 0 FROM pg_stat_activity WHERE datname = 'postgres'"
			must(w.t, conn.QueryRow(w.t.Context(), end).Scan(&none))
		})
		return none
	})
	restore.At = time.Now()
	w.execute("ALTER DATABASE postgres RENAME TO replaced; ALTER DATABASE restored RENAME TO postgres",
		"ALTER DATABASE replaced ALLOW_CONNECTIONS true")
	w.database.Pool.Reset()
	w.connected("replaced", func(conn *pgx.Conn) {
		for _, scope := range scopes {
			kept := min(restore.Stable[scope]-1, int64(len(w.releases[scope])))
			releases, err := w.releasesAfter(w.t.Context(), conn, scope, restore.Stable[scope]-1)
			must(w.t, err)
			restore.Replaced, w.releases[scope] = append(restore.Replaced, releases...), w.releases[scope][:kept]
		}
	})
	w.record(func(h *history.History) { h.Restores = append(h.Restores, restore) })
	w.afterwards = append(w.afterwards, func() {
		w.record(func(h *history.History) { h.Restores[len(h.Restores)-1].Settled = time.Now() })
		w.execute("DROP DATABASE replaced")
	})
}
