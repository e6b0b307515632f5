package schedule

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// nextChance is when to try a revert again that only later temporary changes are in the way of, or else 0.
// Their reverts bring its change back, which would stay for good if it failed now.
func nextChance(q store.Queries, scope store.Scope, row store.Schedule) (store.Millis, error) {
	later, err := catalog.WaitingReverts(q, scope.ID)
	later = slices.DeleteFunc(later, func(other store.Schedule) bool { return other.Terms.Reverts <= row.Terms.Reverts })
	if err != nil || len(later) == 0 {
		return 0, err
	}
	soonest := later[0].Due
	own, err := q.OwnEntries(scope.ID, scope.Stable)
	if err != nil {
		return 0, err
	}
	slices.SortFunc(later, func(a, b store.Schedule) int { return cmp.Compare(b.Terms.Reverts, a.Terms.Reverts) })
	for _, revert := range append(later, row) {
		temporary, err := catalog.ReadTemporary(q, scope, revert.Terms.Reverts)
		if err != nil {
			return 0, err
		}
		reverted, clashes := temporary.Revert(own)
		switch {
		case len(clashes) == 0:
			own = reverted
		case revert.ID == row.ID:
			return 0, nil
		}
	}
	return max(soonest, row.Due) + 1, nil
}

func putOff(tx *store.Tx, scope store.Scope, row store.Schedule, until store.Millis) error {
	row.Due = until
	if err := tx.SaveSchedule(&row); err != nil {
		return err
	}
	const detail = "schedule %d: it waits for the revert of a later temporary change"
	return access.Server.Record(tx.Queries, "schedule.wait", scope.Name().String(), detail, row.ID)
}
