package store

import (
	"context"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

// maxQueuedBytes is about how much a connection holds back. Beside more, a round trip counts for nothing.
const maxQueuedBytes = 256 << 10

type (
	underLockKey struct{}
	mayWaitKey   struct{}
)

// underLock marks the context of a transaction that holds the write lock.
func underLock(ctx context.Context) context.Context {
	return context.WithValue(ctx, underLockKey{}, true)
}

// pipelined is for writes whose result nobody reads. Under the write lock, a direct connection to PostgreSQL holds
// them back, and sends them in one round trip before the next other statement, or together with the commit.
// That statement or the commit then gives their error. Anywhere else they run at once.
func pipelined(db *gorm.DB) *gorm.DB {
	ctx := db.Statement.Context
	if ctx.Value(underLockKey{}) == nil {
		return db
	}
	return db.WithContext(context.WithValue(ctx, mayWaitKey{}, true))
}

// queue is the writes that a connection holds back, in order.
type queue struct {
	batch pgx.Batch
	bytes int
}

func (q *queue) add(query string, args []driver.NamedValue) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
		switch value := arg.Value.(type) {
		case []byte:
			q.bytes += len(value)
		case string:
			q.bytes += len(value)
		}
	}
	q.bytes += len(query)
	q.batch.Queue(query, values...)
}

// mayQueue is false behind a pooler, since the driver sends a batch only as prepared statements.
func (c *connection) mayQueue(ctx context.Context) bool {
	return ctx.Value(mayWaitKey{}) != nil && !c.pooled
}

// flush sends what has been held back. After an error nothing more of it is run, and the transaction has failed.
func (c *connection) flush(ctx context.Context) error {
	if c.queued.batch.Len() == 0 {
		return nil
	}
	batch := c.queued.batch
	c.queued = queue{}
	err := c.pgx().SendBatch(ctx, &batch).Close()
	c.endIfReadOnly(err)
	return err
}
