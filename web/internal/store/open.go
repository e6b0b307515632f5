package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/glebarez/sqlite"
	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sys/unix"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rollcall-config/rollcall/migrations"
)

const (
	connectTimeout         = 5 * time.Second
	maxConnections         = 16
	pingAfter, pingTimeout = time.Second, time.Second
)

// AsItIs, in place of a schema's version, opens a store without migrating it.
const AsItIs = 0

// LatestSchema is the version of the last migration. They count from 1.
func LatestSchema() int64 {
	files, _ := fs.ReadDir(migrations.Files, "postgres") // it is embedded
	return int64(len(files))
}

// OpenPostgres connects to the database at address, and migrates it up to a version.
// A password that is not empty replaces the one in the address.
func OpenPostgres(ctx context.Context, address, password string, schema int64) (*Store, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's message can quote the password.
		return nil, errors.New("the database setting is not a URL of the form postgres://USER:PASSWORD@HOST:PORT/NAME (percent-encode the password)")
	}
	config.Password = cmp.Or(password, config.Password)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	// The driver pings a connection that has been idle, but waits as long as the caller would. After a
	// silent failure of the network, each dead connection in the pool would cost some job its whole time.
	pingBriefly := stdlib.OptionShouldPing(func(ctx context.Context, idle stdlib.ShouldPingParams) bool {
		if idle.IdleDuration > pingAfter {
			ctx, cancel := context.WithTimeout(ctx, pingTimeout)
			defer cancel()
			if idle.Conn.Ping(ctx) != nil {
				_ = idle.Conn.Close(ctx)
				return true // and so the driver finds it closed, and takes another
			}
		}
		return false
	})
	s := newStore()
	s.postgres = true
	s.connector = &connector{Connector: stdlib.GetConnector(*config, pingBriefly), health: s.health}
	s.pool = sql.OpenDB(s.connector)
	// A pooler lets a client in while the database is down, and then keeps it waiting.
	greeting, cancel := context.WithTimeout(ctx, config.ConnectTimeout*time.Duration(1+len(config.Fallbacks)))
	defer cancel()
	if err := tryTransaction(greeting, s.pool); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use PostgreSQL at %s:%d: %w", config.Host, config.Port, err), s.Close())
	}
	return s.open(ctx, postgres.New(postgres.Config{Conn: s.pool}), schema)
}

// ErrStatementPooling says that a pooler stands in the way of transactions.
var ErrStatementPooling = errors.New("its pooler is in statement mode, which allows no transaction")

func tryTransaction(ctx context.Context, pool *sql.DB) error {
	tx, err := pool.BeginTx(ctx, nil)
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && mentions(refused, "statement pooling mode") {
		return ErrStatementPooling
	}
	if err != nil {
		return err
	}
	return tx.Rollback()
}

// OpenSQLite opens or makes the database in a file, and migrates it up to a version.
func OpenSQLite(ctx context.Context, path string, schema int64) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	starting := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := starting.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer starting.Close()
	// SQLite gives its journal the mode of the database. An existing file is not opened
	// here, since closing it would drop the locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	settings := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", lockPatience.Milliseconds()),
			"journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)", "secure_delete(1)",
		},
	}
	s := newStore()
	s.path = path
	s.pool, err = sql.Open(sqlite.DriverName, (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, err
	}
	if _, err := s.open(ctx, &sqlite.Dialector{Conn: s.pool}, schema); err != nil {
		if denied := unix.Access(filepath.Dir(path), unix.W_OK); denied != nil && s.Schema == 0 {
			err = trouble{ReadOnly, fmt.Errorf("%w: even a read needs a journal, and the folder takes none: %w", err, denied)}
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func newStore() *Store {
	s := &Store{
		health: newHealth(), writers: make(chan struct{}, 1), lease: writeLease,
		contents: newCache[[]byte](maxCachedContent), parts: newCache[part](maxCachedParts),
	}
	s.heartbeats.Store(newHeartbeats())
	return s
}

// open makes a store that has its pool ready for use, or closes it.
func (s *Store) open(ctx context.Context, dialector gorm.Dialector, schema int64) (_ *Store, err error) {
	s.pool.SetMaxOpenConns(maxConnections)
	s.pool.SetMaxIdleConns(maxConnections)
	s.pool.SetConnMaxIdleTime(5 * time.Minute)
	// gorm's logger would print the values in a failed statement, and its ping would not end with ctx.
	s.db, err = gorm.Open(dialector,
		&gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true})
	if err == nil {
		err = s.noteFailures()
	}
	if err == nil {
		err = s.migrate(ctx, schema)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
