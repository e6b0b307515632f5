package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// maxIdling keeps a replica that freezes in a transaction from holding its locks for ever. For the write lock,
// see writeLease.
const maxIdling = time.Minute

// connector makes connections to PostgreSQL that keep nothing in the session. Behind a pooler each transaction may
// get another session, which is shared with other programs.
type connector struct {
	driver.Connector
	health *health
	// pooled says whether the last connection that was made goes through a pooler.
	pooled atomic.Bool
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	made, err := c.Connector.Connect(ctx)
	c.health.noteLogin(err)
	if err != nil {
		return nil, err
	}
	conn := &connection{Conn: made.(*stdlib.Conn), health: c.health}
	// A pooler greets its clients with a process id of its own making, by which it routes their cancellations.
	var backend uint32
	err = conn.pgx().QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&backend)
	if err != nil {
		_ = conn.Close() // it may be closed already
		return nil, err
	}
	conn.pooled = backend != conn.pgx().PgConn().PID()
	c.pooled.Store(conn.pooled)
	return conn, nil
}

type connection struct {
	*stdlib.Conn
	health *health
	pooled bool
	queued queue
}

func (c *connection) pgx() *pgx.Conn { return c.Conn.Conn() }

func (c *connection) inTransaction() bool { return c.pgx().PgConn().TxStatus() != 'I' }

// BeginTx sets the transaction's limits in the round trip that begins it.
// Within a transaction, as under the lock of migrations, it sets a savepoint.
func (c *connection) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if c.pgx().IsClosed() {
		return nil, driver.ErrBadConn
	}
	if err := c.flush(ctx); err != nil {
		return nil, err
	}
	queries := pgx.TxOptions{BeginQuery: "SAVEPOINT nested", CommitQuery: "RELEASE nested"}
	if !c.inTransaction() {
		begin := "BEGIN"
		if level := sql.IsolationLevel(options.Isolation); level != sql.LevelDefault {
			begin += " ISOLATION LEVEL " + level.String()
		}
		if options.ReadOnly {
			begin += " READ ONLY"
		}
		queries = pgx.TxOptions{BeginQuery: begin + limits(c.health.lockPatience), CommitQuery: "COMMIT"}
	}
	tx, err := c.pgx().BeginTx(ctx, queries)
	if err != nil {
		return nil, err
	}
	return transaction{ctx, c, tx, queries.CommitQuery}, nil
}

// limits is what follows a BEGIN.
func limits(lockPatience time.Duration) string {
	return fmt.Sprintf("; SET LOCAL idle_in_transaction_session_timeout = %d; SET LOCAL lock_timeout = %d",
		maxIdling.Milliseconds(), lockPatience.Milliseconds())
}

type transaction struct {
	ctx  context.Context
	conn *connection
	tx   pgx.Tx
	// commit is the statement that ends it well.
	commit string
}

func (t transaction) Commit() error {
	if t.conn.queued.batch.Len() == 0 {
		return t.tx.Commit(t.ctx)
	}
	t.conn.queued.add(t.commit, nil)
	err := t.conn.flush(t.ctx)
	if err != nil {
		_ = t.tx.Rollback(t.ctx) // if this fails too, it closes the connection
	}
	return err
}

func (t transaction) Rollback() error {
	t.conn.queued = queue{}
	return t.tx.Rollback(t.ctx)
}

func (c *connection) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if c.mayQueue(ctx) {
		c.queued.add(query, args)
		if c.queued.bytes < maxQueuedBytes {
			return driver.ResultNoRows, nil
		}
		return driver.ResultNoRows, c.flush(ctx)
	}
	if err := c.flush(ctx); err != nil {
		return nil, err
	}
	result, err := c.Conn.ExecContext(ctx, query, c.withMode(args))
	c.endIfReadOnly(err)
	return result, err
}

func (c *connection) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.flush(ctx); err != nil {
		return nil, err
	}
	rows, err := c.Conn.QueryContext(ctx, query, c.withMode(args))
	c.endIfReadOnly(err)
	return rows, err
}

// withMode has a pooled connection send each statement whole, still in one round trip and with bytes as they are.
// A direct one keeps its prepared statements, which spare the database parsing and planning each time.
func (c *connection) withMode(args []driver.NamedValue) []driver.NamedValue {
	if !c.pooled {
		return args
	}
	return append([]driver.NamedValue{{Value: pgx.QueryExecModeCacheDescribe}}, args...)
}

// endIfReadOnly gives up a session that may stay read-only after the database has stopped being so.
// A pooler too closes a session that is left in the middle of a transaction.
func (c *connection) endIfReadOnly(err error) {
	if err != nil && StateOf(err) == ReadOnly && c.inTransaction() {
		_ = c.Close() // the statement's error is the one that counts
	}
}
