package fleet

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// TokenNames names the tokens of instances.
func TokenNames(q store.Queries, ids []int64) ([]string, error) {
	known, err := q.TokenNames()
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = access.InstanceTokenName(known, id)
	}
	return names, err
}

func (s standing) differs() []string {
	if !s.able.ListsDifferences || s.state != wire.Pending || s.Reason == "" {
		return nil
	}
	return strings.Split(s.Reason, "\n")
}

// Reports reads the last reports of a scope's instances of one client, but for those that have left.
func Reports(q store.Queries, scopeID int64, client string) ([]store.Instance, error) {
	rows, err := q.Instances(scopeID)
	return slices.DeleteFunc(rows, func(row store.Instance) bool { return row.Client != client || row.Leaving }), err
}

// Repeat is a stored report, to be changed and recorded again.
func Repeat(row store.Instance) (Origin, wire.Report) {
	return Origin{ScopeID: row.ScopeID, TokenID: row.TokenID, Address: row.Address}, wire.Report{
		Instance: row.Name, Run: row.Run, Sequence: row.Sequence, Host: row.Host, Labels: row.Who().Labels,
		Client: row.Client, Watch: row.Watch,
		Release: row.Running, Revision: row.Revision, Offered: row.Offered, State: row.State,
	}
}

// TokensIn gives, by the scopes' ids, those of the tokens that a client's instances use: the live ones, and readers.
func (f *Fleet) TokensIn(q store.Queries, scopeIDs []int64, client string) (map[int64]map[int64]bool, error) {
	now, rows, err := f.readIn(q, scopeIDs, store.WithCrashes)
	tokens := map[int64]map[int64]bool{}
	for i := range rows {
		row := &rows[i]
		if row.Client != client || !isReader(row) && f.presence(row, now) != rollout.Live {
			continue
		}
		if tokens[row.ScopeID] == nil {
			tokens[row.ScopeID] = map[int64]bool{}
		}
		tokens[row.ScopeID][row.TokenID] = true
	}
	return tokens, err
}
