package fleet

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// knocksEvery is the longest that a knock waits to be stored. A refused client knocks more often than it would report.
const knocksEvery = 2 * time.Second

// Knocker is who a call says that it is from. A client that gives no id is known by one of its row's Address and Host.
type Knocker struct {
	Scope                   wire.Scope
	Instance, Address, Host string
}

// Knock is a call that was refused because its token has ended.
type Knock struct {
	Knocker
	// Reports says that the call was a report, and Leaving that it was the last of a run.
	Reports, Leaving bool
}

// knocking is the knock of an instance that is still to be stored.
type knocking struct {
	at               store.Millis
	reports, leaving bool
}

// Knocked notes a knock, with no query. It comes to nothing unless its instance has reported with that very secret.
// A goodbye is stored before it returns, since none follows it.
func (f *Fleet) Knocked(ctx context.Context, with access.Credential, knock Knock) {
	id := cmp.Or(knock.Instance, knock.Address, knock.Host)
	if _, err := wire.ParseScope(knock.Scope.String()); err != nil || wire.CheckIdentity(id, nil) != nil {
		return
	}
	f.mu.Lock()
	waiting := f.knocks[with]
	if waiting == nil {
		waiting = map[Knocker]knocking{}
		f.knocks[with] = waiting
	}
	// A pull may arrive after its run's goodbye, so only a report takes the place of another knock.
	if _, known := waiting[knock.Knocker]; known && knock.Reports || !known && len(waiting) < f.settings.MaxPerToken {
		waiting[knock.Knocker] = knocking{store.Now(), knock.Reports, knock.Leaving}
	}
	f.mu.Unlock()
	if knock.Leaving {
		f.tryStoreRefusals(ctx)
	}
}

// tryStoreRefusals stores the knocks that wait and the instances that have found no room, unless that takes long.
func (f *Fleet) tryStoreRefusals(ctx context.Context) {
	_ = f.refusals.DoWithin(ctx, flushPatience) // the loop that stores them logs a failure
}

func (f *Fleet) storeRefusals(ctx context.Context) error {
	return errors.Join(f.storeUnlisted(ctx), f.storeKnocks(ctx))
}

// knockBatch is the rows that one statement marks.
type knockBatch struct {
	group
	store.Knock
}

// storeKnocks writes a row twice in a heartbeat at most. It does not try again: the instances do.
func (f *Fleet) storeKnocks(ctx context.Context) error {
	f.mu.Lock()
	knocks := f.knocks
	f.knocks = map[access.Credential]map[Knocker]knocking{}
	f.mu.Unlock()

	if len(knocks) == 0 {
		return nil
	}
	f.TryFlush(ctx) // a report from before a knock may be what makes its row, and stored after it would clear its mark
	q, now := f.store.With(ctx), f.Uptime()
	if err := f.listKnockers(q, knocks); err != nil {
		return err
	}
	due := max(now-f.settings.Heartbeat/2, time.Millisecond) // a row that was never marked is always due
	knockedBefore := due
	var tokenIDs []int64
	for with, waiting := range knocks {
		tokenIDs = append(tokenIDs, with.TokenID)
		if slices.ContainsFunc(slices.Collect(maps.Values(waiting)), func(k knocking) bool { return k.leaving }) {
			knockedBefore = now + time.Hour
		}
	}
	rows, err := q.ListedUnder(tokenIDs, knockedBefore)
	if err != nil {
		return err
	}
	names, earliest := map[knockBatch][]string{}, map[knockBatch]store.Millis{}
	for i := range rows {
		row := &rows[i]
		row.Ended = f.ending(&row.Instance).Cause // it may be good again by now
		knock, found := f.knockOf(row, knocks[credential(&row.Instance)], now)
		if !found || row.Ended == "" || knock.leaving == row.Leaving && millis(row.Knocked) >= due {
			continue
		}
		batch := knockBatch{
			group{row.ScopeID, row.TokenID},
			store.Knock{SecretNumber: row.SecretNumber, Ended: row.Ended, Leaving: knock.leaving},
		}
		names[batch] = append(names[batch], row.Name)
		earliest[batch] = min(cmp.Or(earliest[batch], knock.at), knock.at)
	}
	for batch, ids := range names {
		set := store.InstanceSet{ScopeID: batch.scopeID, TokenID: batch.tokenID, Names: ids}
		if err := q.NoteKnock(set, batch.Knock, earliest[batch], max(now, time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

// knockOf finds a row's knock among those that came with its secret.
func (f *Fleet) knockOf(row *store.Listed, waiting map[Knocker]knocking, now time.Duration) (knocking, bool) {
	if isReader(&row.Instance) { // its row keeps the time of its last fetch
		return knocking{}, false
	}
	if knock, found := waiting[Knocker{Scope: row.Scope, Instance: row.Name}]; found {
		// One that has left is back only by a later report: it has been started again.
		return knock, !row.Leaving || knock.reports && knock.at >= row.Seen
	}
	// Several may share an address, so such a knock keeps up those that are there, and brings none back.
	knock, found := waiting[Knocker{Scope: row.Scope, Address: row.Address}]
	if !found {
		knock, found = waiting[Knocker{Scope: row.Scope, Host: row.Host}]
	}
	return knock, found && f.cutOff(&row.Instance, now)
}
