package store

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// checksumSQL adds up to a number that any write to a scope's instances changes, whoever makes it.
	// The modulus keeps the sum of millions of rows within 63 bits.
	checksumSQL = "CAST(sum((" + markSQL + " + 2 * started + answered) % 1099511627776) AS BIGINT)"
	// storedWithin is how soon most reports are stored after they were heard, in milliseconds.
	storedWithin = 500
	// keepCopy is how long a scope's copy outlasts its last reader.
	keepCopy = 5 * time.Minute
)

func (i *Instance) checksum() int64 {
	return (i.Mark() + 2*int64(i.Started) + int64(i.Answered)) % (1 << 40)
}

// copies holds the instances' rows of the scopes that were read lately, without their signals.
// A copy is used only if its checksum is that of the rows that the reader's own query sees. So it may be
// brought up to date by guesses, and nobody has to tell it of a write.
type copies struct {
	mu     sync.Mutex
	scopes map[int64]*scopeCopy
}

type scopeCopy struct {
	rows     []Instance
	places   map[InstanceKey]int
	checksum int64
	// latest is the last report or knock in rows, and checked what that was when the checksum last matched.
	latest, checked int64
	used            time.Time
}

func (c *scopeCopy) put(row *Instance) {
	at, known := c.places[row.Key()]
	if known {
		c.checksum -= c.rows[at].checksum()
		c.rows[at] = *row
	} else {
		c.places[row.Key()], c.rows = len(c.rows), append(c.rows, *row)
	}
	c.checksum += row.checksum()
	c.latest = max(c.latest, row.Heard, row.Knocked)
}

// expect guesses what this replica's reports have made of their rows.
func (c *copies) expect(saved []Instance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, row := range saved {
		scope := c.scopes[row.ScopeID]
		if scope == nil {
			continue
		}
		if at, known := scope.places[row.Key()]; known {
			if !row.Supersedes(&scope.rows[at]) {
				continue
			}
			row.inherit(&scope.rows[at])
		}
		if row.Signals = nil; row.past != nil {
			row.Track = ""
		}
		scope.put(&row)
	}
}

func (c *copies) dropUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.scopes, func(_ int64, scope *scopeCopy) bool { return time.Since(scope.used) > keepCopy })
}

// useMatching passes on the copies that have the checksums in wanted, and takes those scopes out of it.
// The caller holds mu.
func (c *copies) useMatching(wanted map[int64]int64, use func([]Instance)) {
	for id, checksum := range wanted {
		if scope := c.scopes[id]; scope != nil && scope.checksum == checksum {
			scope.checked, scope.used = scope.latest, time.Now()
			use(scope.rows)
			delete(wanted, id)
		}
	}
}

// useRows passes on the stored rows of each of some scopes, or with nil of all. use must neither keep nor wait.
// It reads no row of a scope that only this replica has written to, else the recent ones, and only then all.
func (q Queries) useRows(scopeIDs []int64, use func([]Instance)) error {
	wanted, err := q.checksums(scopeIDs)
	if err != nil {
		return err
	}
	c := &q.store.copies
	var behind []int64
	var since []int64
	c.mu.Lock()
	c.useMatching(wanted, use)
	for id := range wanted {
		if scope := c.scopes[id]; scope != nil {
			behind, since = append(behind, id), append(since, scope.checked-storedWithin)
		}
	}
	c.mu.Unlock()
	for chunk := range slices.Chunk(behind, batchSize) {
		if err := q.useCaughtUp(chunk, slices.Min(since), wanted, use); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(slices.Collect(maps.Keys(wanted)), batchSize) {
		if err := q.useFresh(chunk, use); err != nil {
			return err
		}
	}
	return nil
}

// checksums leaves out the scopes that have no instance.
func (q Queries) checksums(scopeIDs []int64) (map[int64]int64, error) {
	sums := map[int64]int64{}
	read := func(where string, args ...any) error {
		rows, err := q.db.Raw("SELECT scope_id, "+checksumSQL+" FROM instances "+where+" GROUP BY scope_id", args...).Rows()
		if err != nil {
			return err
		}
		return eachRow(rows, func() error {
			var id, sum int64
			err := rows.Scan(&id, &sum)
			sums[id] = sum
			return err
		})
	}
	if scopeIDs == nil {
		return sums, read("")
	}
	for chunk := range slices.Chunk(scopeIDs, batchSize) {
		if err := read("WHERE scope_id IN ?", chunk); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

// useCaughtUp adds the rows that were heard since a time to the copies, and goes on as useMatching.
// The checksums come with the rows, since reports do not pause between two queries.
func (q Queries) useCaughtUp(scopeIDs []int64, since int64, wanted map[int64]int64, use func([]Instance)) error {
	rows, err := q.db.Raw(`WITH sums AS MATERIALIZED (
			SELECT scope_id, `+checksumSQL+` AS checksum FROM instances WHERE scope_id IN ? GROUP BY scope_id)
		SELECT `+instanceColumns+`, checksum FROM instances JOIN sums USING (scope_id)
		WHERE scope_id IN ? AND (heard >= ? OR knocked >= ?)`, scopeIDs, scopeIDs, since, since).Rows()
	if err != nil {
		return err
	}
	var recent []Instance
	var checksum int64
	err = scanInstances(rows, func(row *Instance) {
		recent, wanted[row.ScopeID] = append(recent, *row), checksum
	}, &checksum)
	if err != nil {
		return err
	}
	c := &q.store.copies
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range recent {
		if scope := c.scopes[recent[i].ScopeID]; scope != nil {
			scope.put(&recent[i])
		}
	}
	c.useMatching(wanted, use)
	return nil
}

// useFresh makes new copies.
func (q Queries) useFresh(scopeIDs []int64, use func([]Instance)) error {
	rows, err := q.db.Raw("SELECT "+instanceColumns+" FROM instances WHERE scope_id IN ?", scopeIDs).Rows()
	if err != nil {
		return err
	}
	fresh := map[int64]*scopeCopy{}
	err = scanInstances(rows, func(row *Instance) {
		if fresh[row.ScopeID] == nil {
			fresh[row.ScopeID] = &scopeCopy{places: map[InstanceKey]int{}, used: time.Now()}
		}
		fresh[row.ScopeID].put(row)
	})
	if err != nil {
		return err
	}
	c := &q.store.copies
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scopes == nil {
		c.scopes = map[int64]*scopeCopy{}
	}
	for id, scope := range fresh {
		scope.checked, c.scopes[id] = scope.latest, scope
		use(scope.rows)
	}
	return nil
}
