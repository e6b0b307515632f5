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
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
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
	// A replica that freezes in a transaction must not keep its locks for ever. For the write lock, see writeLease.
	limitIdling := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '60s'")
		return err
	})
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
	pool := stdlib.OpenDB(*config, limitIdling, pingBriefly)
	if err := pool.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use PostgreSQL at %s:%d: %w", config.Host, config.Port, err), pool.Close())
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return open(ctx, pool, schema, postgres.New(postgres.Config{Conn: pool}), goose.DialectPostgres, goose.WithSessionLocker(locker))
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
		"_pragma": {"busy_timeout(30000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)", "secure_delete(1)"},
	}
	pool, err := sql.Open(sqlite.DriverName, (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, err
	}
	store, err := open(ctx, pool, schema, &sqlite.Dialector{Conn: pool}, goose.DialectSQLite3)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return store, nil
}

func open(ctx context.Context, pool *sql.DB, schema int64, dialector gorm.Dialector, dialect goose.Dialect, options ...goose.ProviderOption) (*Store, error) {
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	// gorm's logger would print the values in a failed statement.
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	s := &Store{
		db: db, pool: pool, postgres: dialect == goose.DialectPostgres, writers: make(chan struct{}, 1), lease: writeLease,
		contents: newCache[[]byte](maxCachedContent), parts: newCache[part](maxCachedParts),
	}
	if schema == AsItIs && !db.WithContext(ctx).Migrator().HasTable(goose.DefaultTablename) {
		return s, nil
	}
	if err := s.migrate(ctx, schema, dialect, options); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context, schema int64, dialect goose.Dialect, options []goose.ProviderOption) error {
	files, err := fs.Sub(migrations.Files, s.Kind())
	if err != nil {
		return err
	}
	options = append(options, goose.WithDisableGlobalRegistry(true),
		goose.WithExcludeNames([]string{manifestsSQL}), goose.WithGoMigrations(s.manifestsMigration(files)))
	provider, err := goose.NewProvider(dialect, s.pool, files, options...)
	if err != nil {
		return err
	}
	// Unlike Up, GetDBVersion makes the table of versions under the lock.
	if s.Schema, err = provider.GetDBVersion(ctx); err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if known := LatestSchema(); s.Schema > known {
		return fmt.Errorf("the database has schema version %d, and this program knows only up to %d: run a newer Rollcall", s.Schema, known)
	}
	if s.Schema >= schema {
		return nil
	}
	if _, err := provider.UpTo(ctx, schema); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	s.Schema = schema
	return nil
}
