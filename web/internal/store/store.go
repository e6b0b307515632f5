// Package store keeps Rollcall's state in PostgreSQL or SQLite. It is the only package that knows gorm.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/rollcall-config/rollcall/web/internal/vault"
)

// batchSize keeps the widest statement within both databases' limits on parameters.
const batchSize = 500

// Millis is a time in milliseconds since 1970, which both databases store and order alike. Zero is "never".
type Millis int64

// At converts a time.
func At(t time.Time) Millis { return Millis(t.UnixMilli()) }

// MaxYearsAhead bounds the times that callers set, far below the year 10000, which JSON cannot hold.
const MaxYearsAhead = 100

// TooFar says whether a time is past that bound.
func TooFar(t time.Time) bool { return t.After(Now().Time().AddDate(MaxYearsAhead, 0, 0)) }

// Time converts back.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)).UTC() }

// Optional is nil for "never".
func (m Millis) Optional() *time.Time {
	if m == 0 {
		return nil
	}
	return new(m.Time())
}

// Store is an open database. It is safe for concurrent use.
type Store struct {
	// Schema is the version of its schema, which is 0 before the first migration.
	Schema int64

	db       *gorm.DB
	pool     *sql.DB
	postgres bool
	// connector is nil for SQLite, and path is empty for PostgreSQL.
	connector *connector
	path      string
	health    *health
	prober    prober
	// writers queues this process's writes of config, so that they hold one connection between them.
	writers  chan struct{}
	writing  atomic.Pointer[turn]
	lease    time.Duration
	contents *cache[[]byte]
	parts    *cache[part]
	key      *vault.DataKey
	keyID    int64

	heartbeats atomic.Pointer[heartbeats]
	copies     copies
}

// Close closes the connections.
func (s *Store) Close() error { return s.pool.Close() }

// Kind is "postgres" or "sqlite".
func (s *Store) Kind() string { return s.db.Name() }

// Pooled says whether PostgreSQL is behind a pooler, such as PgBouncer.
func (s *Store) Pooled() bool { return s.postgres && s.connector.pooled.Load() }

// Queries reads and writes the store, within a transaction or not.
type Queries struct {
	db    *gorm.DB
	store *Store
	// digests is set within [Store.Read].
	digests digests
	passing bool
}

// With returns queries of which each is a transaction of its own.
func (s *Store) With(ctx context.Context) Queries {
	return Queries{db: s.db.WithContext(ctx), store: s}
}

// Tx is a transaction that holds the store's write lock.
type Tx struct {
	Queries
	announced map[int64]Scope
	counters  Counters
}

// Counters tell replicas what to read again.
type Counters struct {
	Epoch string
	// Changes rises with a scope's generation, a purge or a change of Nacos routes, and AccessChanges with a change
	// of a user, a grant or a token.
	Changes       int64
	AccessChanges int64
}

// TableName names the table for gorm.
func (Counters) TableName() string { return "store" }

// Counters reads the counters.
func (q Queries) Counters() (Counters, error) {
	var counters Counters
	err := q.db.Take(&counters).Error
	return counters, err
}

// Locked is the counters as they stand in the transaction, without a query.
func (tx *Tx) Locked() Counters { return tx.counters }

// Write runs work under the one lock that all replicas take to change config. Config changes rarely, and one
// lock rules out deadlocks between parents and children, cycles made by two writers, and counters out of order.
func (s *Store) Write(ctx context.Context, work func(*Tx) error) error {
	endTurn, err := s.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer endTurn()
	return s.locked(ctx, func(db *gorm.DB, before Counters) error {
		tx := &Tx{Queries: Queries{db: db, store: s}, announced: map[int64]Scope{}, counters: before}
		if err := tx.checkWriter(); err != nil {
			return err
		}
		if err := work(tx); err != nil || tx.counters == before {
			return err
		}
		return pipelined(db).Exec("UPDATE store SET changes = ?, access_changes = ?",
			tx.counters.Changes, tx.counters.AccessChanges).Error
	})
}

// first runs a query for one row, and says whether there is one.
func first[Row any](query *gorm.DB) (Row, bool, error) {
	var row Row
	result := query.Limit(1).Find(&row)
	return row, result.RowsAffected > 0, result.Error
}

// all runs a query for many rows.
func all[Row any](query *gorm.DB) ([]Row, error) {
	var rows []Row
	err := query.Find(&rows).Error
	return rows, err
}

// deleted says whether a deletion found a row.
func deleted(result *gorm.DB) (bool, error) { return result.RowsAffected > 0, result.Error }

// insert writes any number of rows.
func insert[Row any](db *gorm.DB, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	return db.CreateInBatches(rows, rowsAtOnce(db)).Error
}

func rowsAtOnce(db *gorm.DB) int {
	if db.Name() == "sqlite" {
		return 25 // its driver binds a statement's parameters in quadratic time
	}
	return batchSize
}

// CheckWritable says why the database's user could not migrate it, without trying.
func (q Queries) CheckWritable() error {
	if !q.store.postgres {
		return nil
	}
	var may bool
	err := q.db.Raw("SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)").Scan(&may).Error
	if err == nil && !may {
		return errors.New("the database's user cannot create tables")
	}
	return err
}
