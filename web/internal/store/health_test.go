package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

func at(t *testing.T, address string) opener {
	return func() (*Store, error) { return OpenPostgres(t.Context(), address, "", LatestSchema()) }
}

// backstage is a session of the test's own.
func backstage(t *testing.T, address string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	check(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func run(t *testing.T, conn *pgx.Conn, statements string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), statements)
	check(t, err)
}

func awaitState(t *testing.T, st *Store, state State, cause string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("the state %s, with the cause %q", state, cause), func() bool {
		found := st.Examine(t.Context())
		return found.State == state && strings.Contains(fmt.Sprint(found.Cause), cause)
	})
}

// forget lets the time pass for which a statement's failure sets the state.
func forget(st *Store) {
	st.health.mu.Lock()
	defer st.health.mu.Unlock()
	st.health.metUntil = time.Time{}
}

func audit(t *testing.T, st *Store, detail string) error {
	return st.Write(t.Context(), func(tx *Tx) error { return tx.Record(AuditRecord{Detail: detail}) })
}

func TestErrorsTellTheStateAndWhetherAStartWaits(t *testing.T) {
	config, err := pgconn.ParseConfig("postgres://u@127.0.0.1/x?sslmode=disable")
	check(t, err)
	connecting := func(cause error) error {
		config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, cause }
		_, err := pgconn.ConnectConfig(t.Context(), config)
		return err
	}
	answer := func(code, message string) error { return &pgconn.PgError{Code: code, Message: message} }
	for _, c := range []struct {
		err              error
		state            State
		explained, waits bool
	}{
		{nil, Up, false, false},
		{answer("23505", "duplicate key"), Up, false, false},
		{answer("08P01", "bind message has 4 result formats but query has 5 columns"), Up, false, false},
		{answer("25006", ""), ReadOnly, true, true},
		{answer("53100", ""), Full, true, true},
		{answer("58030", ""), DiskError, true, true},
		{answer("55P03", ""), LockWait, true, true},
		{answer("57014", "canceling statement due to statement timeout"), Down, false, false},
		{answer("08P01", "query_wait_timeout"), Down, true, true},
		{&net.OpError{Op: "read", Err: syscall.ECONNRESET}, Down, false, true},
		{&net.OpError{Op: "listen", Err: syscall.EADDRINUSE}, Down, false, false},
		{&fs.PathError{Err: syscall.EACCES}, Down, false, false},
		{context.DeadlineExceeded, Down, false, true},
		{connecting(&net.OpError{Op: "dial", Err: errors.New("connection refused")}), Down, true, true},
		{connecting(&net.DNSError{IsTemporary: true}), Down, true, true},
		{connecting(&net.DNSError{IsNotFound: true}), Down, true, true},
		{connecting(errors.New("server refused TLS connection")), Down, true, false},
		{connecting(answer("57P03", "the database system is starting up")), Down, true, true},
		{connecting(answer("08P01", "server login has been failing, try again later")), Down, true, true},
		{connecting(answer("53300", "")), TooManyConnections, true, true},
		{connecting(answer("08P01", "no more connections allowed (max_client_conn)")), TooManyConnections, true, true},
		{connecting(answer("28P01", "")), LoginRefused, true, false},
		{connecting(answer("3D000", "")), LoginRefused, true, false},
		{connecting(pgconn.ErrReadOnlyConnection), ReadOnly, true, true},
	} {
		got := []any{StateOf(c.err), Explained(c.err), WorthWaiting(c.err)}
		equal(t, fmt.Sprint(c.err), got, []any{c.state, c.explained, c.waits})
	}
}

func TestALongWaitForTheLockIsNamedAndEnds(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, open opener) {
		holder, st := open.must(t), open.must(t)
		st.health.longWait, st.health.lockPatience = 100*time.Millisecond, 100*time.Millisecond
		st.pool.SetMaxOpenConns(1) // to which a look gives that patience, on SQLite
		check(t, holder.Write(t.Context(), func(*Tx) error {
			found := st.Diagnose(t.Context())
			equal(t, fmt.Sprint("the state, by ", found.Cause), found.State, LockWait)
			equal(t, "a write", StateOf(audit(t, st, "")), LockWait)
			st.writers <- struct{}{}
			equal(t, "a write in this process's queue", StateOf(audit(t, st, "")), LockWait)
			<-st.writers
			_, err := open.must(t).With(t.Context()).Counters()
			return err
		}))
		equal(t, "afterwards", st.Examine(t.Context()).State, Up)
		check(t, audit(t, st, ""))
	})
}

func TestALockOnARowIsNamedByItsHolderOnceAWriteWaits(t *testing.T) {
	t.Parallel()
	address := testenv.Postgres(t)
	st, holder := at(t, address).must(t), backstage(t, address)
	st.health.longWait = 0
	run(t, holder, "BEGIN; SELECT FROM uptime FOR UPDATE")
	equal(t, "while nothing waits", st.Examine(t.Context()).State, Up)
	written := make(chan error)
	go func() { written <- st.With(t.Context()).HoldUptime() }()
	awaitState(t, st, LockWait, fmt.Sprintf("process %d has had a lock that writes wait for", holder.PgConn().PID()))
	run(t, holder, "COMMIT")
	check(t, <-written)
	equal(t, "afterwards", st.Examine(t.Context()).State, Up)
}

func TestSessionsThatStayReadOnlyAreReplaced(t *testing.T) {
	t.Parallel()
	direct := testenv.Postgres(t)
	for _, address := range []string{direct, testenv.Pooled(t, direct, "")} {
		st := at(t, address).must(t)
		testenv.SetReadOnly(t, direct, true)
		awaitState(t, st, ReadOnly, "default_transaction_read_only")
		equal(t, "a write", StateOf(audit(t, st, "")), ReadOnly)
		at(t, address).must(t)
		var nest func(depth int, each func(Queries) error) error
		nest = func(depth int, each func(Queries) error) error {
			return st.Read(t.Context(), func(q Queries) error {
				if err := each(q); err != nil || depth == 1 {
					return err
				}
				return nest(depth-1, each)
			})
		}
		testenv.Eventually(t, "five sessions", func() bool { return nest(5, func(Queries) error { return nil }) == nil })

		testenv.SetReadOnly(t, direct, false)
		awaitState(t, st, Up, "")
		check(t, nest(5, func(q Queries) error {
			var setting string
			err := q.db.Raw("SHOW default_transaction_read_only").Scan(&setting).Error
			equal(t, "a session's setting", setting, "off")
			return err
		}))
		check(t, audit(t, st, ""))
	}
}

func TestSQLiteThatIsFullOrReadOnly(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "db")
	st := opener(func() (*Store, error) { return OpenSQLite(t.Context(), path, LatestSchema()) }).must(t)
	st.pool.SetMaxOpenConns(1) // the pragmas are the connection's
	check(t, st.db.Exec("PRAGMA max_page_count = 1").Error)
	large := strings.Repeat("a value", 50_000)
	equal(t, "a write", StateOf(audit(t, st, large)), Full)
	awaitState(t, st, Full, "full")
	_, err := st.With(t.Context()).Counters()
	check(t, err)
	check(t, st.db.Exec("PRAGMA max_page_count = 1000000").Error)
	forget(st)
	equal(t, "with room", st.Examine(t.Context()).State, Up)

	check(t, st.db.Exec("PRAGMA query_only = 1").Error) // root can write a file of any mode
	equal(t, "with no write", st.Examine(t.Context()).State, ReadOnly)
	equal(t, "on a new connection", st.Examine(t.Context()).State, Up)
	check(t, audit(t, st, large))
}

func TestPostgresThatLimitsItsUser(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(testenv.Postgres(t))
	check(t, err)
	admin, user := backstage(t, address.String()), address.Path[1:]
	run(t, admin, fmt.Sprintf(
		"CREATE ROLE %[1]s LOGIN; ALTER DATABASE %[1]s OWNER TO %[1]s; ALTER ROLE %[1]s SET temp_file_limit = 0", user))
	address.User = url.User(user)
	st := at(t, address.String()).must(t)
	spilled, _ := errors.AsType[*pgconn.PgError](st.findRoomInPostgres(t.Context()))
	equal(t, "the probe for room needs a file", spilled != nil && spilled.Code == "53400", true)
	equal(t, "a limit on such files", st.Examine(t.Context()).State, Up)

	for _, c := range []struct {
		limit, lift string
		state       State
	}{{"NOLOGIN", "LOGIN", LoginRefused}, {"CONNECTION LIMIT 0", "CONNECTION LIMIT -1", TooManyConnections}} {
		st.pool.SetMaxIdleConns(1)
		run(t, admin, "ALTER ROLE "+user+" "+c.limit)
		second := st.Read(t.Context(), func(Queries) error { return audit(t, st, "") })
		equal(t, "a second connection", StateOf(second), c.state)
		equal(t, "while the first still works", st.Examine(t.Context()).State, c.state)
		_, err = at(t, address.String())()
		equal(t, "whether a start waits", WorthWaiting(err), c.state == TooManyConnections)
		run(t, admin, "ALTER ROLE "+user+" "+c.lift)
		forget(st)
		equal(t, "afterwards", st.Examine(t.Context()).State, Up)
	}
}

func TestAPoolerWithOneSessionIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	direct := testenv.Postgres(t)
	address := testenv.Pooled(t, direct, "pool_size=1")

	// Earlier versions take the lock of migrations for their session.
	earlier := backstage(t, direct)
	run(t, earlier, "SELECT pg_advisory_lock(4097083626)")
	started := make(chan error)
	for range 2 {
		go func() {
			st, err := at(t, address)()
			if err == nil {
				err = st.Close()
			}
			started <- err
		}()
	}
	text := func(conn *pgx.Conn, query string) (text string) {
		check(t, conn.QueryRow(t.Context(), query, pgx.QueryExecModeExec).Scan(&text))
		return text
	}
	const locks = `(SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE locktype = 'advisory' AND datname = current_database())`
	testenv.Eventually(t, "a start to wait", func() bool { return text(earlier, "SELECT "+locks+"::text") == "2" })
	run(t, earlier, "SELECT pg_advisory_unlock_all()")
	check(t, errors.Join(<-started, <-started))

	st := at(t, address).must(t)
	equal(t, "pooled", []bool{st.Pooled(), at(t, direct).must(t).Pooled()}, []bool{true, false})
	const settings = "SELECT concat_ws(' ', current_setting('idle_in_transaction_session_timeout'), " +
		"current_setting('lock_timeout'), current_setting('transaction_isolation'), current_setting('work_mem')"
	within := func(want string, q Queries) error {
		var got string
		err := q.db.Raw(settings + ")").Scan(&got).Error
		equal(t, "the settings", got, want)
		return err
	}
	scope := newScope(t, st)
	check(t, st.Read(t.Context(), func(q Queries) error { return within("1min 20s repeatable read 4MB", q) }))
	check(t, st.Write(t.Context(), func(tx *Tx) error { return within("10s 20s read committed 4MB", tx.Queries) }))
	check(t, st.WriteDrafts(t.Context(), scope.ID, func(d Drafts) error {
		return within("10s 20s read committed 4MB", d.Queries)
	}))
	equal(t, "the state", st.Examine(t.Context()).State, Up)
	left := text(backstage(t, address), settings+", (SELECT count(*) FROM pg_prepared_statements), "+locks+")")
	equal(t, "what the pool's next user finds", left, "0 0 read committed 4MB 0 0")

	// A newer replica's migration adds a column to what a statement returns.
	run(t, earlier, "ALTER TABLE contents ADD COLUMN added BIGINT")
	storeRelease(t, st, scope, 1, setOf(binaryFile("a", string(bytes.Repeat([]byte{0, 0xff}, 1000)), false)))
	read := func() error { return st.db.Raw("SELECT * FROM contents").Scan(&[]map[string]any{}).Error }
	check(t, read())
	run(t, earlier, "ALTER TABLE contents ADD COLUMN later BIGINT")
	equal(t, "the state that the first read tells of", StateOf(read()), Up)
	check(t, read())
}

func TestAPoolerThatCannotWorkFailsTheStart(t *testing.T) {
	t.Parallel()
	address := testenv.Pooled(t, testenv.Postgres(t), "pool_mode=statement")
	_, err := at(t, address)()
	equal(t, fmt.Sprint(err), errors.Is(err, ErrStatementPooling) && !WorthWaiting(err), true)
	_, err = OpenPostgres(t.Context(), address, "a wrong password", AsItIs)
	equal(t, fmt.Sprint(err), StateOf(err), LoginRefused)
}

func TestABackupIsRefusedOnceAnotherReplicaHasMigrated(t *testing.T) {
	t.Parallel()
	st, err := OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), 1)
	check(t, err)
	defer st.Close()
	check(t, st.db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (2, true)").Error)
	err = st.Dump(t.Context(), func(Table) error { return nil })
	equal(t, "the error", fmt.Sprint(err), "the database has been migrated from schema 1 to 2 meanwhile")
}
