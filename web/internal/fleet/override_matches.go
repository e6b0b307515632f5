package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// idleAfter is how long an override may match nobody before it is flagged.
	idleAfter = 7 * 24 * time.Hour
	// noteMatchesEvery is well within keepGone, so that a run of any length is still listed.
	noteMatchesEvery = 10 * time.Minute
)

// Overrides lists a release's overrides, with whom they match in the scope and in the descendants that they reach.
func (f *Fleet) Overrides(q store.Queries, caller *access.Principal, scope store.Scope, query adminapi.OverridesQuery,
) (adminapi.OverrideList, error) {
	list, err := catalog.Overrides(q, caller, scope, query)
	if err != nil || len(list.Overrides) == 0 {
		return list, err
	}
	family, err := reachedFamily(q, scope)
	if err != nil {
		return list, err
	}
	ids := slices.Collect(maps.Keys(family))
	now, rows, err := f.readIn(q, ids, store.WithCrashes)
	if err != nil {
		return list, err
	}
	noted, err := q.OverrideMatches(ids)
	if err != nil {
		return list, err
	}
	whos := make([]selector.Who, len(rows))
	for i := range rows {
		whos[i] = offer.AbilitiesOf(rows[i].Client).Who(&rows[i])
	}
	for i := range list.Overrides {
		override := &list.Overrides[i]
		chosen, _ := selector.Parse(override.For) // it is from a name
		var last, since store.Millis
		for at := range rows {
			row, in := &rows[at], family[rows[at].ScopeID]
			if row.ScopeID != scope.ID && !slices.Contains(in.selectors, override.For) || !chosen.Matches(whos[at]) {
				continue
			}
			last = max(last, row.Seen)
			switch live := f.presence(row, now) == rollout.Live || isReader(row) && !row.Leaving; {
			case live && row.ScopeID == scope.ID:
				override.Instances++
			case live && caller.Sees(in.name):
				override.Below++
			}
		}
		for _, match := range noted {
			if match.Selector != override.For {
				continue
			}
			if last = max(last, match.Matched); match.ScopeID == scope.ID {
				since = match.Since
			}
		}
		override.LastMatched = last.Optional()
		override.Idle = since != 0 && max(last, since).Age() > idleAfter
	}
	return list, nil
}

// relative is a scope, with the selectors of its stable release.
type relative struct {
	name      wire.Scope
	selectors []string
}

// reachedFamily has the scope and its descendants, by their ids.
func reachedFamily(q store.Queries, scope store.Scope) (map[int64]relative, error) {
	family := map[int64]relative{scope.ID: {name: scope.Name()}}
	descendants, err := catalog.Descendants(q, scope)
	if err != nil || len(descendants) == 0 {
		return family, err
	}
	names := catalog.Names(descendants)
	headers, err := q.StableWithSelectors()
	for _, header := range headers {
		if name, descends := names[header.ScopeID]; descends {
			family[header.ScopeID] = relative{name, header.Selectors}
		}
	}
	return family, err
}

// NoteMatches stores when each selector of the stable releases last matched an instance, since rows are soon gone.
func (f *Fleet) NoteMatches(ctx context.Context) error {
	q := f.store.With(ctx)
	stored, err := q.OverrideMatches(nil) // first, so that no row is taken for gone that another replica has just made
	if err != nil {
		return err
	}
	headers, err := q.StableWithSelectors()
	if err != nil {
		return err
	}
	type place struct {
		scopeID  int64
		selector string
	}
	left := map[place]store.OverrideMatch{}
	for _, row := range stored {
		left[place{row.ScopeID, row.Selector}] = row
	}
	var changed, gone []store.OverrideMatch
	for _, header := range headers {
		all := offer.ReleaseOf(header).Selectors
		seen, err := lastSeen(q, header.ScopeID, all)
		if err != nil {
			return err
		}
		for i, text := range all.Strings() {
			row, known := left[place{header.ScopeID, text}]
			delete(left, place{header.ScopeID, text})
			if !known {
				row = store.OverrideMatch{ScopeID: header.ScopeID, Selector: text, Since: store.Now()}
			}
			if !known || seen[i] > row.Matched {
				row.Matched = seen[i]
				changed = append(changed, row)
			}
		}
	}
	for _, row := range left {
		gone = append(gone, row)
	}
	return q.SaveOverrideMatches(changed, gone)
}

// lastSeen gives, for each selector, the last report of a listed instance that it matches, or 0.
func lastSeen(q store.Queries, scopeID int64, all selector.All) ([]store.Millis, error) {
	rows, err := q.Instances(scopeID)
	seen := make([]store.Millis, len(all))
	for i := range rows {
		who := offer.AbilitiesOf(rows[i].Client).Who(&rows[i])
		for at, s := range all {
			if s.Matches(who) {
				seen[at] = max(seen[at], rows[i].Seen)
			}
		}
	}
	return seen, err
}
