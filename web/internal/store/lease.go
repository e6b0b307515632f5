package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"gorm.io/gorm"
)

// writeLease is how long PostgreSQL lets a replica that has fallen silent keep the write lock.
// For so long nobody can publish, and no rollout turns back.
const writeLease = 10 * time.Second

// locked runs work in a transaction that holds the write lock, and gives it the counters.
func (s *Store) locked(ctx context.Context, work func(*gorm.DB, Counters) error) error {
	lock := func(db *gorm.DB, query string) error {
		return s.noted(db.Transaction(func(db *gorm.DB) error {
			var counters Counters
			if err := db.Raw(query).Scan(&counters).Error; err != nil {
				return err
			}
			return work(db, counters)
		}))
	}
	if !s.postgres {
		return lock(s.db.WithContext(ctx), "SELECT * FROM store") // SQLite locks at BEGIN IMMEDIATE
	}
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer s.renewLease(conn)()
	db := s.db.WithContext(underLock(ctx))
	db.Statement.ConnPool = conn
	return lock(db, fmt.Sprintf("SELECT *, set_config('idle_in_transaction_session_timeout', '%d', true) FROM store FOR UPDATE", s.lease.Milliseconds()))
}

// renewLease shows that this replica is alive while it takes long between two queries, as it does to check a large release.
func (s *Store) renewLease(conn *sql.Conn) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(s.lease / 10):
			}
			// Raw waits for a call that is under way. A ping that fails closes the connection, and so fails the transaction.
			_ = conn.Raw(func(driver any) error {
				if pg := driver.(*connection).pgx().PgConn(); !pg.IsBusy() {
					ctx, cancel := context.WithTimeout(context.Background(), s.lease)
					defer cancel()
					_ = pg.Ping(ctx)
				}
				return nil
			})
		}
	}()
	return func() { close(stopping); <-stopped }
}
