package catalog

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// ending is a temporary change, and when it is reverted.
type ending struct {
	Temporary
	at time.Time
}

// readEnds has those of a scope and of its ancestors, the soonest first, by the names that their layers have.
func readEnds(q store.Queries, scope store.Scope, ancestors []release.Ancestor) (map[string][]ending, error) {
	layers := map[int64]string{scope.ID: ""}
	for _, ancestor := range ancestors {
		layers[ancestor.ScopeID] = ancestor.Scope.String()
	}
	ends := map[string][]ending{}
	for id, layer := range layers {
		rows, err := WaitingReverts(q, id)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			owner, err := q.ScopeByID(id)
			if err != nil {
				return nil, err
			}
			temporary, err := ReadTemporary(q, owner, row.Terms.Reverts)
			if err != nil {
				return nil, err
			}
			ends[layer] = append(ends[layer], ending{temporary, row.Due.Time()})
		}
	}
	return ends, nil
}

// noteEnds says when the override, or each of its keys, loses the value that it has.
func noteEnds(described *adminapi.OverrideEntry, override release.WrittenOverride, ends []ending) {
	current := release.Set{override.Ref: override.Entry}
	for _, end := range ends {
		if !release.Differs(end.Before, end.After, override.Ref) {
			continue
		}
		reverted, clashes := end.only(override.Ref).Revert(current)
		if len(clashes) > 0 || !release.Differs(reverted, current, override.Ref) {
			continue
		}
		if len(described.Keys) == 0 {
			described.EndsAt = &end.at
			return
		}
		changed := map[string]bool{}
		for _, change := range format.DiffKeys(reverted[override.Ref].Document(), override.Document()) {
			changed[change.Key] = true
		}
		for i, name := range override.OwnNames {
			if changed[name] && described.Keys[i].EndsAt == nil {
				described.Keys[i].EndsAt = &end.at
			}
		}
	}
}
