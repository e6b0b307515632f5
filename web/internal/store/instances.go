package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// Instance is an instance's last report: its row, and the beats that have repeated it since.
type Instance struct {
	ScopeID, TokenID int64
	Name, Run        string
	Sequence         int64
	Host, Address    string
	// Labels is a JSON object. It is left encoded because most readers of a large fleet never look at it.
	Labels                       string
	Client, ClientVersion, Watch string
	// Running and Offered are the UIDs of releases.
	Running                  string
	Revision                 int64
	FromCache                bool
	Offered                  string
	State                    wire.State
	Reason, Drift, Unhealthy string
	Leaving                  bool
	// Started is the time of its run's first report, Answered of the first with this state and offer, Seen of the last.
	Started, Answered, Seen Millis
	// Heard is Seen on the uptime clock, in milliseconds.
	Heard int64

	// Knocked is when it was last refused for an ended token, on the uptime clock in milliseconds, and Ended is the cause.
	// Such a knock moves Seen too. A report that is taken clears both, and Dismissed.
	Knocked   int64
	Ended     string
	Dismissed bool
	// LostWith is not stored. A reader sets it to the replica whose silence explains the instance's.
	LostWith *Replica `gorm:"-"`

	// SecretNumber says which of its token's secrets the report came with.
	SecretNumber int64

	Proof wire.Proof
	// HasSignals says that its last report had some, and NoSignals may say why not.
	HasSignals bool
	NoSignals  string
	// Track and Signals are encoded, and read only where they are asked for. Readers take the track from Past.
	Track   string
	Signals []byte
	// These are parts of Track, on the uptime clock in milliseconds, or 0.
	Since, Unbroken, Troubled, Crashed int64

	// Stamp is random for each write of a report. Edits counts the other changes to the row since.
	Stamp, Edits int64
	// past is Track decoded, or nil. beatAt is the last beat that Track does not have, or 0.
	past   *track.Track
	beatAt time.Duration
}

// InstanceKey identifies an instance.
type InstanceKey struct {
	ScopeID, TokenID int64
	Name             string
}

// Key identifies it.
func (i *Instance) Key() InstanceKey { return InstanceKey{i.ScopeID, i.TokenID, i.Name} }

// Compare gives the order in which rows are written.
func (k InstanceKey) Compare(other InstanceKey) int {
	return cmp.Or(cmp.Compare(k.ScopeID, other.ScopeID), cmp.Compare(k.TokenID, other.TokenID),
		strings.Compare(k.Name, other.Name))
}

// isGiven joins instances to the table of keyArrays.
const isGiven = "scope_id = given_scope AND token_id = given_token AND name = given_name"

func keyArrays[Row any](rows []Row, key func(*Row) InstanceKey) []array {
	return []array{
		arrayOf("given_scope", rows, func(row *Row) int64 { return key(row).ScopeID }),
		arrayOf("given_token", rows, func(row *Row) int64 { return key(row).TokenID }),
		arrayOf("given_name", rows, func(row *Row) string { return key(row).Name }),
	}
}

// Tracks says whose tracks a reader gets.
type Tracks int

// The choices.
const (
	WithTracks Tracks = iota
	// WithCrashes gives those of the instances that have ever crashed.
	WithCrashes
)

// Instances lists a scope's instances, or with id 0 those of all scopes, in no order.
func (q Queries) Instances(scopeID int64) ([]Instance, error) {
	if scopeID == 0 {
		return q.listInstances(nil, nil, WithCrashes)
	}
	return q.AppendInstances(nil, scopeID)
}

// AppendInstances adds a scope's instances to a list, in no order.
func (q Queries) AppendInstances(to []Instance, scopeID int64) ([]Instance, error) {
	return q.listInstances(to, []int64{scopeID}, WithCrashes)
}

// InstancesIn lists the instances of these scopes, in no order.
func (q Queries) InstancesIn(scopeIDs []int64, tracks Tracks) ([]Instance, error) {
	if len(scopeIDs) == 0 {
		return nil, nil
	}
	return q.listInstances(nil, scopeIDs, tracks)
}

func (q Queries) listInstances(instances []Instance, scopeIDs []int64, tracks Tracks) ([]Instance, error) {
	err := q.useInstances(scopeIDs, func(stored []Instance, apply func(*Instance)) {
		instances = slices.Grow(instances, len(stored))
		for i := range stored {
			wanted := tracks == WithTracks || stored[i].Crashed > 0
			if wanted && stored[i].past == nil {
				stored[i].past, stored[i].Track = new(stored[i].Past()), ""
			}
			instances = append(instances, stored[i])
			row := &instances[len(instances)-1]
			if apply(row); !wanted {
				row.Track, row.past = "", nil
			}
		}
	})
	return instances, err
}

// eachInstance visits the instances of some scopes, or with nil of all. visit must neither keep the pointer nor wait.
func (q Queries) eachInstance(scopeIDs []int64, visit func(*Instance)) error {
	var row Instance
	return q.useInstances(scopeIDs, func(stored []Instance, apply func(*Instance)) {
		for i := range stored {
			row = stored[i]
			apply(&row)
			visit(&row)
		}
	})
}

// useInstances is useRows with the function that adds the beats to a copy of a row.
func (q Queries) useInstances(scopeIDs []int64, use func(stored []Instance, apply func(*Instance))) error {
	h, err := q.readBeats()
	if err != nil {
		return err
	}
	return q.useRows(scopeIDs, func(stored []Instance) {
		h.mu.RLock()
		defer h.mu.RUnlock()
		use(stored, h.apply)
	})
}

// InstancesAt reads those of some instances that have a row, with their tracks and signals.
func (q Queries) InstancesAt(keys []InstanceKey) (map[InstanceKey]*Instance, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	h, err := q.readBeats()
	if err != nil {
		return nil, err
	}
	// Each is one look into the index, whatever the planner believes of a table that may just have filled.
	query := "SELECT " + instanceColumns + ", signals FROM given CROSS JOIN instances WHERE " + isGiven
	if q.store.postgres {
		query = "SELECT " + instanceColumns + ", signals FROM given, LATERAL (SELECT * FROM instances WHERE " +
			isGiven + " LIMIT 1) i"
	}
	rows, err := q.queryGiven(query, keyArrays(keys, func(key *InstanceKey) InstanceKey { return *key })...)
	if err != nil {
		return nil, err
	}
	found := make(map[InstanceKey]*Instance, len(keys))
	var signals []byte
	return found, scanInstances(rows, func(stored *Instance) {
		row := *stored
		row.Signals = signals
		h.applyWithSignals(&row)
		found[row.Key()] = &row
	}, &signals)
}

const instanceColumns = `scope_id, token_id, name, run, sequence, host, address, labels, client, client_version, watch,
	running, revision, from_cache, offered, state, reason, drift, unhealthy, leaving, started, answered, seen, heard,
	secret_number, proof, has_signals, no_signals, knocked, ended, dismissed,
	track, since, unbroken, troubled, crashed, stamp, edits`

// scanInstances takes instanceColumns, and then more. It scans by hand: gorm's reflection would be most of the cost.
func scanInstances(rows *sql.Rows, visit func(*Instance), more ...any) error {
	var i Instance
	into := append([]any{
		&i.ScopeID, &i.TokenID, &i.Name, &i.Run, &i.Sequence, &i.Host, &i.Address, &i.Labels, &i.Client, &i.ClientVersion,
		&i.Watch, &i.Running, &i.Revision, &i.FromCache, &i.Offered, (*string)(&i.State), &i.Reason, &i.Drift,
		&i.Unhealthy, &i.Leaving, (*int64)(&i.Started), (*int64)(&i.Answered), (*int64)(&i.Seen), &i.Heard,
		&i.SecretNumber, (*string)(&i.Proof), &i.HasSignals, &i.NoSignals, &i.Knocked, &i.Ended, &i.Dismissed,
		&i.Track, &i.Since, &i.Unbroken, &i.Troubled, &i.Crashed, &i.Stamp, &i.Edits,
	}, more...)
	return eachRow(rows, func() error {
		err := rows.Scan(into...)
		if err == nil {
			visit(&i)
		}
		return err
	})
}

// SweepInstances forgets the instances that have neither reported nor knocked since a reading of the uptime clock,
// apart from members of a rollout. It goes by rows alone, so call [Queries.FoldBeats] first.
// The clients of some kinds are kept since an earlier reading, if they have read once and do not watch.
func (q Queries) SweepInstances(before, readersBefore time.Duration, readers []string) error {
	q.store.copies.dropUnused()
	const sweep = `DELETE FROM instances WHERE heard < @before AND knocked < @before
		AND (watch <> @once OR client NOT IN @readers OR leaving OR heard < @readersBefore) AND ` + noMember
	return q.db.Exec(sweep, map[string]any{
		"before": before.Milliseconds(), "readersBefore": readersBefore.Milliseconds(),
		"once": wire.WatchOnce, "readers": readers,
	}).Error
}

// ScopesWithComplaints lists the ids of the scopes in which some instance's last report was a rejection or told of drift.
func (q Queries) ScopesWithComplaints() (ids []int64, err error) {
	err = q.db.Model(&Instance{}).Distinct().Where("(state = ? OR drift <> '') AND NOT leaving", wire.Rejected).Pluck("scope_id", &ids).Error
	return ids, err
}
