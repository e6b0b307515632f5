package fleet

import (
	"container/list"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxUnlisted is how many instances of one scope and token a replica names when it has no room for them.
const maxUnlisted = 100

// group is the instances of one scope and token.
type group struct{ scopeID, tokenID int64 }

func (who identity) group() group { return group{who.scopeID, who.tokenID} }

// room holds the identities of one token that this replica has heard, in the order of their last reports.
type room struct{ staying, departed list.List }

func (r *room) size() int { return r.staying.Len() + r.departed.Len() }

func (r *room) vacate(place *list.Element) {
	r.staying.Remove(place) // a list ignores an element of another
	r.departed.Remove(place)
}

// seat gives an instance that reports a place in its token's room. It is nil if there is none. The caller holds mu.
func (f *Fleet) seat(who identity, leaving bool, now time.Duration) *list.Element {
	r := f.rooms[who.tokenID]
	if r == nil {
		r = &room{}
	}
	if before, known := f.lastHeard[who]; known {
		r.vacate(before.place)
	} else if r.size() >= f.settings.MaxPerToken {
		oldest, found := f.oldestGone(r, now)
		if !found {
			return nil
		}
		f.forget(oldest)
		delete(f.unwritten, oldest)
		f.evicted[oldest.group()] = append(f.evicted[oldest.group()], oldest.id)
	}
	f.rooms[who.tokenID] = r
	if leaving {
		return r.departed.PushBack(who)
	}
	return r.staying.PushBack(who)
}

// oldestGone finds, of those that have left or gone silent, the one that was heard the longest ago.
func (f *Fleet) oldestGone(r *room, now time.Duration) (oldest identity, found bool) {
	if first := r.departed.Front(); first != nil {
		oldest, found = first.Value.(identity), true
	}
	if first := r.staying.Front(); first != nil {
		who := first.Value.(identity)
		at := f.lastHeard[who].at
		if now-at > 2*f.settings.Heartbeat && (!found || at < f.lastHeard[oldest].at) {
			return who, true
		}
	}
	return oldest, found
}

// forget drops what this replica remembers of an instance. The caller holds mu.
func (f *Fleet) forget(who identity) {
	r := f.rooms[who.tokenID]
	r.vacate(f.lastHeard[who].place)
	if r.size() == 0 {
		delete(f.rooms, who.tokenID)
	}
	delete(f.lastHeard, who)
	delete(f.pasts, who)
	delete(f.rereads, who)
}

// deleteEvicted takes the rows of those that have made room, unless another replica still hears them.
func (f *Fleet) deleteEvicted(q store.Queries, evicted map[group][]string) error {
	now := f.Uptime()
	for g, ids := range evicted {
		set := store.InstanceSet{ScopeID: g.scopeID, TokenID: g.tokenID, Names: ids}
		if err := q.ForgetGone(set, now-2*f.settings.Heartbeat, now-f.longestPatience()); err != nil {
			return err
		}
	}
	return nil
}

// turnedAway is the last report of an instance for which there was no room.
type turnedAway struct {
	at              time.Duration
	secretNumber    int64
	leaving, stored bool
}

// noteUnlisted is called with mu held.
func (f *Fleet) noteUnlisted(who identity, last turnedAway) {
	named := f.unlisted[who.group()]
	if named == nil {
		named = map[string]turnedAway{}
		f.unlisted[who.group()] = named
	}
	if _, known := named[who.id]; known || len(named) < maxUnlisted {
		named[who.id] = last
	}
}

// storeUnlisted does not try again: the instances do.
func (f *Fleet) storeUnlisted(ctx context.Context) error {
	gone := f.Uptime() - 2*f.settings.Heartbeat
	var rows []store.UnlistedInstance
	f.mu.Lock()
	for g, named := range f.unlisted {
		for id, last := range named {
			if last.stored {
				continue
			}
			row := store.UnlistedInstance{ScopeID: g.scopeID, TokenID: g.tokenID, Name: id, SecretNumber: last.secretNumber}
			if !last.leaving {
				row.Heard = last.at.Milliseconds()
			}
			rows, named[id] = append(rows, row), turnedAway{at: last.at, stored: true}
		}
		maps.DeleteFunc(named, func(_ string, last turnedAway) bool { return last.at < gone })
		if len(named) == 0 {
			delete(f.unlisted, g)
		}
	}
	f.mu.Unlock()
	return f.store.With(ctx).SaveUnlisted(rows)
}

// unlistedIn names the instances that find no room now, by their scopes' ids. Scope 0 stands for all.
func (f *Fleet) unlistedIn(q store.Queries, scopeID int64) (map[int64][]string, error) {
	rows, err := f.unlistedRows(q, scopeID)
	names := map[int64][]string{}
	for _, row := range rows {
		names[row.ScopeID] = append(names[row.ScopeID], row.Name)
	}
	return names, err
}

func (f *Fleet) unlistedRows(q store.Queries, scopeID int64) ([]store.UnlistedInstance, error) {
	return q.Unlisted(scopeID, f.Uptime()-2*f.settings.Heartbeat)
}

func (f *Fleet) hasEnded(row store.UnlistedInstance) bool {
	return f.settings.Ending(access.Credential{TokenID: row.TokenID, SecretNumber: row.SecretNumber}).Cause != ""
}

// listKnockers gives a bare row to each unlisted instance that knocks, so that it is cut off like any other.
// They are few, since only those that were named while their secret worked can get one.
func (f *Fleet) listKnockers(q store.Queries, knocks map[access.Credential]map[Knocker]knocking) error {
	unlisted, err := f.unlistedRows(q, 0)
	unlisted = slices.DeleteFunc(unlisted, func(row store.UnlistedInstance) bool { return !f.hasEnded(row) })
	if err != nil || len(unlisted) == 0 {
		return err
	}
	scopes, err := q.Scopes("")
	if err != nil {
		return err
	}
	names := map[int64]wire.Scope{}
	for _, scope := range scopes {
		names[scope.ID] = scope.Name()
	}
	var rows []store.Instance
	for _, u := range unlisted {
		row := store.Instance{
			ScopeID: u.ScopeID, TokenID: u.TokenID, SecretNumber: u.SecretNumber, Name: u.Name, Heard: u.Heard,
			Labels: "{}", State: wire.Pending,
		}
		if knock, found := knocks[credential(&row)][Knocker{Scope: names[u.ScopeID], Instance: u.Name}]; found {
			row.Started, row.Answered, row.Seen = knock.at, knock.at, knock.at
			rows = append(rows, row)
		}
	}
	return q.SaveInstances(rows)
}
