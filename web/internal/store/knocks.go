package store

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// InstanceSet names some instances of one scope and token.
type InstanceSet struct {
	ScopeID, TokenID int64
	Names            []string
}

// oneMoreEdit belongs in each update of an instance's row that stores no report. Replicas' copies go by it.
var oneMoreEdit = gorm.Expr("edits + 1")

// change runs a statement on a set's rows, in the order of [Queries.SaveInstances], so that no two writers deadlock.
func (q Queries) change(set InstanceSet, statement func(rows *gorm.DB) error) error {
	const chosen = "scope_id = ? AND token_id = ? AND name IN "
	for names := range slices.Chunk(slices.Sorted(slices.Values(set.Names)), batchSize) {
		rows := q.db.Table("instances").Where(chosen+"?", set.ScopeID, set.TokenID, names)
		if q.store.postgres {
			const locked = `(SELECT name FROM instances WHERE ` + chosen + `? ORDER BY name COLLATE "C" FOR UPDATE)`
			rows = q.db.Table("instances").
				Where(chosen+locked, set.ScopeID, set.TokenID, set.ScopeID, set.TokenID, names)
		}
		if err := statement(rows); err != nil {
			return err
		}
	}
	return nil
}

// Listed is the part of an instance's row by which a knock is known for its own, with the name of its scope.
type Listed struct {
	Instance
	wire.Scope
}

// ListedUnder reads the instances of some tokens that have left, or whose last knock is before a reading of the
// uptime clock.
func (q Queries) ListedUnder(tokenIDs []int64, knockedBefore time.Duration) ([]Listed, error) {
	h, err := q.readBeats()
	if err != nil {
		return nil, err
	}
	var rows []Listed
	for chunk := range slices.Chunk(tokenIDs, batchSize) {
		found, err := all[Listed](q.db.Table("instances").Joins("JOIN scopes ON scopes.id = scope_id").
			Select(`scope_id, token_id, secret_number, instances.name, host, address, client, watch, leaving, seen,
				heard, knocked, stamp, app, version, env`).
			Where("token_id IN ? AND (leaving OR knocked < ?)", chunk, knockedBefore.Milliseconds()))
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	for i := range rows {
		h.apply(&rows[i].Instance)
	}
	return rows, nil
}

// Knock is all that a call with an ended token leaves in a row.
type Knock struct {
	SecretNumber int64
	// Ended is the cause.
	Ended   string
	Leaving bool
}

// NoteKnock marks those of a set that are listed with the knock's secret.
// seen is on the wall clock, and at on the uptime clock.
func (q Queries) NoteKnock(set InstanceSet, knock Knock, seen Millis, at time.Duration) error {
	return q.change(set, func(rows *gorm.DB) error {
		return rows.Where("secret_number = ?", knock.SecretNumber).Updates(map[string]any{
			"knocked": at.Milliseconds(), "ended": knock.Ended, "leaving": knock.Leaving, "edits": oneMoreEdit,
			"seen": gorm.Expr("CASE WHEN seen < ? THEN ? ELSE seen END", int64(seen), int64(seen)),
		}).Error
	})
}

// Dismiss marks instances until their next report that is taken.
func (tx *Tx) Dismiss(set InstanceSet) error {
	return tx.change(set, func(rows *gorm.DB) error {
		return rows.Updates(map[string]any{"dismissed": true, "edits": oneMoreEdit}).Error
	})
}

// Knocker is a secret of a token with which some instance of a scope has knocked.
type Knocker struct {
	wire.Scope
	TokenID, SecretNumber int64
}

// Knockers lists those since a reading of the uptime clock, but for instances that have left or are dismissed.
func (q Queries) Knockers(since time.Duration) ([]Knocker, error) {
	const columns = "app, version, env, token_id, secret_number"
	return all[Knocker](q.db.Table("instances").Joins("JOIN scopes ON scopes.id = scope_id").
		Select(columns).Group(columns).
		Where("knocked > ? AND NOT leaving AND NOT dismissed AND NOT archived", max(since, 0).Milliseconds()))
}
