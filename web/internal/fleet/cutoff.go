package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func credential(row *store.Instance) access.Credential {
	return access.Credential{TokenID: row.TokenID, SecretNumber: row.SecretNumber}
}

func (f *Fleet) ending(row *store.Instance) access.Ending { return f.settings.Ending(credential(row)) }

// patience is how long after its last stored knock an instance is taken to have stopped.
func (f *Fleet) patience(client string) time.Duration {
	return max(2*f.settings.Heartbeat, offer.AbilitiesOf(client).RefusedPause)
}

func (f *Fleet) longestPatience() time.Duration {
	return max(2*f.settings.Heartbeat, offer.LongestRefusedPause)
}

// cutOff says whether an instance whose token has ended is still there, dismissed or not.
// One that was live at the end is so at once: its first knock may be a heartbeat away.
// Of one that was lost with its replica nothing is known, so it is taken to be there for as long as it is listed.
func (f *Fleet) cutOff(row *store.Instance, now time.Duration) bool {
	if row.Ended == "" || row.Leaving || isReader(row) {
		return false
	}
	if row.LostWith != nil {
		return now-millis(row.Heard) < keepGone
	}
	if row.Knocked == 0 {
		return now-millis(row.Heard) <= 2*f.settings.Heartbeat
	}
	return now-millis(row.Knocked) <= f.patience(row.Client)
}

// settle brings Ended up to date in rows that were just read, and drops those whose instances have moved to another
// token. A row keeps the cause of its last knock until a report is taken, even if its token works again.
func (f *Fleet) settle(q store.Queries, rows []store.Instance, now time.Duration) ([]store.Instance, error) {
	oneToken, cause := true, ""
	for i := range rows {
		row := &rows[i]
		if row.Knocked < row.Heard { // a replica of an earlier version has taken a report, and cleared nothing
			row.Knocked, row.Ended = 0, ""
		}
		if i == 0 || credential(row) != credential(&rows[i-1]) {
			cause = f.ending(row).Cause
		}
		row.Ended = cmp.Or(cause, row.Ended)
		oneToken = oneToken && row.TokenID == rows[0].TokenID
	}
	if err := f.markLost(q, rows, now); err != nil || oneToken {
		return rows, err
	}
	type place struct {
		scopeID int64
		id      string
	}
	newest := make(map[place]*store.Instance, len(rows))
	for i := range rows {
		at := place{rows[i].ScopeID, rows[i].Name}
		if other := newest[at]; other == nil || heardAfter(&rows[i], other) {
			newest[at] = &rows[i]
		}
	}
	if len(newest) == len(rows) {
		return rows, nil
	}
	kept := make([]store.Instance, 0, len(rows))
	for i := range rows {
		if twin := newest[place{rows[i].ScopeID, rows[i].Name}]; twin == &rows[i] || !f.replaces(twin, &rows[i], now) {
			kept = append(kept, rows[i])
		}
	}
	return kept, nil
}

func heardAfter(a, b *store.Instance) bool {
	return cmp.Or(cmp.Compare(a.Heard, b.Heard), cmp.Compare(a.TokenID, b.TokenID)) > 0
}

// replaces says whether a row and a later one of the same id are of one instance.
// Two tokens may also each have their own.
func (f *Fleet) replaces(later, row *store.Instance, now time.Duration) bool {
	switch {
	case row.Run != "" && row.Run == later.Run && offer.AbilitiesOf(row.Client).Tracked:
		return true // it has read a new token without stopping
	case row.Ended == "":
		return false
	case f.cutOff(row, now):
		return later.Started >= row.Seen && later.Watch != wire.WatchOnce
	}
	return true
}

// cutOffs groups those that are cut off and not dismissed by their token and the cause.
func (f *Fleet) cutOffs(standings []standing) (groups []adminapi.CutOff) {
	type reason struct {
		tokenID int64
		cause   string
		replica *store.Replica
	}
	places := map[reason]int{}
	for _, s := range standings {
		if !s.missed() {
			continue
		}
		why := reason{s.TokenID, s.Ended, s.LostWith}
		at, known := places[why]
		if !known {
			at = len(groups)
			places[why] = at
			e := f.ending(s.Instance)
			group := adminapi.CutOff{
				Token: e.Token, Cause: s.Ended, CreatedBy: e.Creator, Since: e.At.Optional(), Awaited: e.Cause == "",
			}
			if lost := s.LostWith; lost != nil {
				group.Replica, group.Since = lost.Name, silentSince(*lost).Optional()
			}
			groups = append(groups, group)
		}
		groups[at].Count++
		groups[at].Instances = append(groups[at].Instances, s.Name)
	}
	for i := range groups {
		groups[i].Instances = firstNames(groups[i].Instances)
	}
	slices.SortFunc(groups, func(a, b adminapi.CutOff) int {
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Token, b.Token), strings.Compare(a.Cause, b.Cause),
			strings.Compare(a.Replica, b.Replica))
	})
	return groups
}

// CutOffByToken counts the instances of all scopes that their token has cut off, dismissed or not, by its id.
func (f *Fleet) CutOffByToken(q store.Queries) (map[int64]int, error) {
	now, rows, err := f.read(q, 0)
	counts := map[int64]int{}
	for i := range rows {
		if f.cutOff(&rows[i], now) && rows[i].LostWith == nil {
			counts[rows[i].TokenID]++
		}
	}
	return counts, err
}

// Knocking lists, by the ending of a secret, the scopes in which instances have knocked with it lately.
func (f *Fleet) Knocking(q store.Queries) (map[access.Ending][]store.Knocker, error) {
	rows, err := q.Knockers(f.Uptime() - f.patience(""))
	byEnding := map[access.Ending][]store.Knocker{}
	for _, row := range rows {
		with := access.Credential{TokenID: row.TokenID, SecretNumber: row.SecretNumber}
		if ending := f.settings.Ending(with); ending.Cause != "" {
			byEnding[ending] = append(byEnding[ending], row)
		}
	}
	return byEnding, err
}

// CutOffBy names the instances that an ending has cut off, and that are not dismissed.
func (f *Fleet) CutOffBy(q store.Queries, ending access.Ending) (map[wire.Scope][]string, error) {
	rows, err := f.missedIn(q, 0)
	if err != nil {
		return nil, err
	}
	byScopeID := map[int64][]string{}
	for _, row := range rows {
		if row.TokenID == ending.TokenID && row.Ended == ending.Cause {
			byScopeID[row.ScopeID] = append(byScopeID[row.ScopeID], row.Name)
		}
	}
	scopes, err := q.Scopes("")
	ids := map[wire.Scope][]string{}
	for _, scope := range scopes {
		if byScopeID[scope.ID] != nil && !scope.Archived {
			ids[scope.Name()] = byScopeID[scope.ID]
		}
	}
	return ids, err
}

// missedIn reads a scope's instances, or with id 0 those of all scopes, that are cut off and not dismissed.
func (f *Fleet) missedIn(q store.Queries, scopeID int64) ([]store.Instance, error) {
	now, rows, err := f.read(q, scopeID)
	return slices.DeleteFunc(rows, func(row store.Instance) bool { return row.Dismissed || !f.cutOff(&row, now) }), err
}
