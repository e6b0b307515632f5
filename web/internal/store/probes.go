package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A full disk still takes the writes that fit into pages which the database has, so room is probed for by itself,
	// with a temporary file of roomKiB. While there is room, that is done each roomEvery.
	roomKiB   = 256
	roomEvery = 10 * time.Second
)

// prober is what the probes keep between two looks.
type prober struct {
	mu sync.Mutex
	// holders has, for each transaction that was a holder at the last look, when it was first seen.
	holders map[string]time.Time
	roomAt  time.Time
}

func (p *prober) sawLock() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.holders) > 0
}

// probe returns the worst that is wrong.
func (s *Store) probe(ctx context.Context, before State) error {
	look, findRoom := s.lookAtSQLite, s.findRoomBesideFile
	if s.postgres {
		look, findRoom = s.lookAtPostgres, s.findRoomInPostgres
	}
	p := &s.prober
	holders, err := look(ctx)
	earlier := p.holders
	p.holders = map[string]time.Time{}
	if err != nil {
		return err
	}
	var held error
	for _, holder := range holders {
		since, known := earlier[holder.id]
		if !known {
			since = time.Now()
		}
		p.holders[holder.id] = since
		if held == nil && time.Since(since) >= s.health.longWait {
			held = trouble{LockWait, fmt.Errorf("%s has had %s for over %s", holder.name, holder.lock, s.health.longWait)}
		}
	}
	if before != Up || time.Since(p.roomAt) >= roomEvery {
		p.roomAt = time.Now()
		// Any other failure, such as a limit on temporary files, says nothing of the disk.
		if err := findRoom(ctx); StateOf(err) == Full {
			return err
		}
	}
	return held
}

// holder is a transaction that has a lock which holds up writes, or waits for the write lock.
type holder struct{ id, name, lock string }

const writeLock = "the write lock"

// postgresLook has a row even if there is no holder. It finds three kinds, and those who wait for another come last:
//   - Whoever takes the write lock also locks its table, in a mode that neither a read nor a vacuum does.
//   - A lock on a whole table that reports need shows even if no report waits.
//   - Any other lock, such as a row's, shows by the write that waits for it.
const postgresLook = `WITH locks AS (SELECT * FROM pg_locks),
	ours AS (SELECT locks.*, name FROM locks
		JOIN unnest(ARRAY['store', 'instances', 'heartbeats', 'uptime']) name ON relation = to_regclass(name)
		WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock')),
	holders AS (
		SELECT 1 AS kind, virtualtransaction AS id, pid, '` + writeLock + `' AS lock FROM ours WHERE name = 'store'
		UNION SELECT 2, virtualtransaction, pid, 'a lock on the table ' || name FROM ours
			WHERE name <> 'store' AND granted AND mode NOT IN ('RowShareLock', 'RowExclusiveLock')
		UNION SELECT 3, coalesce((SELECT min(virtualtransaction) FROM locks WHERE pid = blocker), 'prepared'), blocker,
				'a lock that writes wait for'
			FROM ours JOIN locks waits ON waits.pid = ours.pid AND NOT waits.granted,
				unnest(pg_blocking_pids(waits.pid)) blocker)
	SELECT pg_is_in_recovery(), current_setting('transaction_read_only') = 'on', statement_timestamp(),
		coalesce(id, ''), coalesce(pid, 0), coalesce(lock, '')
	FROM (SELECT) one LEFT JOIN holders ON true
	ORDER BY cardinality(pg_blocking_pids(pid)), kind`

func (s *Store) lookAtPostgres(ctx context.Context) (holders []holder, err error) {
	if s.health.loginWasRefused() { // the connections that are open would hide it
		conn, err := s.connector.Connect(ctx)
		if err != nil {
			return nil, err
		}
		_ = conn.Close() // it has shown what it was for
	}
	asked := time.Now()
	rows, err := s.pool.QueryContext(ctx, postgresLook)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var standby, readOnly bool
	var clock time.Time
	for rows.Next() {
		var id, lock string
		var process int64
		if err := rows.Scan(&standby, &readOnly, &clock, &id, &process, &lock); err != nil {
			return nil, err
		}
		if id != "" {
			holders = append(holders, holder{id, fmt.Sprintf("PostgreSQL's process %d", process), lock})
		}
	}
	if !clock.IsZero() {
		wall.learn(clock, asked, time.Now())
	}
	switch {
	case standby:
		return nil, trouble{ReadOnly, errors.New("it is a standby")}
	case readOnly:
		return nil, trouble{ReadOnly, errors.New("default_transaction_read_only is on")}
	}
	return holders, rows.Err()
}

// findRoomInPostgres has a result spill into a file beside the tables. Unlike a write that is rolled back, that
// leaves nothing to vacuum.
func (s *Store) findRoomInPostgres(ctx context.Context) error {
	_, err := s.pool.ExecContext(ctx, fmt.Sprintf(
		`SELECT set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true);
		SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[%d]))`, roomKiB))
	return err
}

// dropIdleSessions is for a database that is read-only. A session stays so if it began under that setting, on a
// file that was so, or on the former primary, and only a new one shows that this is over.
func (s *Store) dropIdleSessions(ctx context.Context) {
	if s.Pooled() {
		if tx, err := s.takeSession(ctx); err == nil {
			_ = tx.Rollback() // it has changed nothing
		}
	}
	if !s.postgres {
		s.mendSideFiles()
	}
	s.pool.SetMaxIdleConns(0)
	s.pool.SetMaxIdleConns(maxConnections)
}

// mendSideFiles gives the journal and its index the mode of the database again. SQLite makes them with the mode
// that the database has at the time, and leaves them behind if that is read-only.
func (s *Store) mendSideFiles() {
	if info, err := os.Stat(s.path); err == nil && unix.Access(s.path, unix.W_OK) == nil {
		for _, path := range s.files()[1:] {
			_ = os.Chmod(path, info.Mode().Perm()) // the next look names a file that is still in the way
		}
	}
}

func (s *Store) files() []string { return []string{s.path, s.path + "-wal", s.path + "-shm"} }

// takeSession begins a transaction and tries a write in it, whose failure ends a pooler's read-only session too.
func (s *Store) takeSession(ctx context.Context) (*sql.Tx, error) {
	tx, err := s.pool.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM uptime WHERE false"); err != nil {
		_ = tx.Rollback() // its connection may be closed
		return nil, err
	}
	return tx, nil
}

// sweepPooler ends the read-only sessions that a pooler still has, now that new ones take writes. It keeps the good
// ones meanwhile, so that the pooler must hand out the others.
func (s *Store) sweepPooler(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for kept := 0; kept < maxConnections/2; {
		tx, err := s.takeSession(ctx)
		if err == nil {
			defer func() { _ = tx.Rollback() }() // it has changed nothing
			kept++
		} else if StateOf(err) != ReadOnly {
			return
		}
	}
}

// lookPatience is how long a look waits for SQLite's lock.
const lookPatience = 300 * time.Millisecond

func (s *Store) lookAtSQLite(ctx context.Context) ([]holder, error) {
	for _, path := range s.files() {
		if err := unix.Access(path, unix.W_OK); errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS) {
			return nil, trouble{ReadOnly, fmt.Errorf("cannot write %s: %w", path, err)}
		}
	}
	if s.Schema == 0 {
		return nil, nil
	}
	conn, err := s.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := setBusyTimeout(conn, lookPatience); err != nil {
		return nil, err
	}
	// This takes the lock, and writes nothing.
	_, err = conn.ExecContext(ctx, "DELETE FROM uptime WHERE false")
	if err := setBusyTimeout(conn, s.health.lockPatience); err != nil {
		return nil, err
	}
	if StateOf(err) == LockWait {
		return []holder{{"any", "another connection to " + s.path, writeLock}}, nil
	}
	return nil, err
}

func setBusyTimeout(conn *sql.Conn, patience time.Duration) error {
	_, err := conn.ExecContext(context.Background(), fmt.Sprintf("PRAGMA busy_timeout = %d", patience.Milliseconds()))
	return err
}

func (s *Store) findRoomBesideFile(context.Context) error {
	file, err := os.CreateTemp(filepath.Dir(s.path), ".room")
	if err == nil {
		defer file.Close()
		if err = os.Remove(file.Name()); err == nil {
			_, err = file.Write(make([]byte, roomKiB<<10))
		}
	}
	for _, lack := range []error{syscall.ENOSPC, syscall.EDQUOT} {
		if errors.Is(err, lack) {
			return trouble{Full, fmt.Errorf("%s: %w", filepath.Dir(s.path), lack)}
		}
	}
	return err
}
