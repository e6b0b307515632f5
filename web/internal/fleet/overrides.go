package fleet

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Why an instance may lack overrides that are meant for it.
const (
	missesByClient  = "client"
	missesByLabels  = "labels"
	missesByAddress = "address"
)

// missesOverrides is empty if the instance is sure to have been offered all that match it.
// due is the variant that those make.
func missesOverrides(row *store.Instance, able offer.Abilities, target offer.Release, who selector.Who, due string,
) string {
	all := target.Selectors
	lacksLabels := able.LeavesOpen(all, who.Labels)
	lacksAddress := !who.Address.IsValid() && all.Uses(selector.ByAddress)
	switch {
	case !able.Overridden && (lacksLabels || lacksAddress || due != ""):
		return missesByClient
	case lacksLabels:
		return missesByLabels
	case lacksAddress:
		return missesByAddress
	}
	uid, variant := wire.SplitID(row.Offered)
	if uid != target.UID || !able.Tracked || variant == due {
		return ""
	}
	had, _ := all.In(variant)
	switch lacking := slices.DeleteFunc(matching(all, who), had.Has); {
	case lacking.Uses(selector.ByLabels):
		return missesByLabels
	case len(lacking) > 0:
		return missesByAddress
	}
	return ""
}

// labelSets has the labels that rows have been found to hold, by their stored form. Nobody modifies one.
type labelSets map[string]map[string]string

// who is [store.Instance.Who] with no decoding for labels that have been seen.
func (known labelSets) who(row *store.Instance) selector.Who {
	held, seen := known[row.Labels]
	if !seen {
		held = store.DecodeLabels(row.Labels)
		known[row.Labels] = held
	}
	return selector.WhoAt(row.Name, row.Address, held)
}

func matching(all selector.All, who selector.Who) selector.All {
	return slices.DeleteFunc(slices.Clone(all), func(s selector.Selector) bool { return !s.Matches(who) })
}

// reachedBy turns a release's reach, which may be nil, into a test of rows for one goroutine.
func reachedBy(reach *release.Reach) store.Reached {
	if reach == nil {
		return nil
	}
	test := reach.Test()
	return func(row *store.Instance) bool { return test(offer.AbilitiesOf(row.Client).Who(row)) }
}

// reachedIn is reachedBy for a stored release. partial is as in its header.
func reachedIn(q store.Queries, scopeID, revision int64, partial bool) (store.Reached, error) {
	if !partial {
		return nil, nil
	}
	reach, err := q.Reach(scopeID, revision)
	return reachedBy(reach), err
}

// Foresee counts a scope's live instances that a planned release would reach.
// With a plan, it also says whom its stages would take.
func (f *Fleet) Foresee(q store.Queries, scopeID int64, reach *release.Reach, spec *rollout.Spec,
) (affected int, stages []rollout.StagePreview, err error) {
	now, rows, err := f.readIn(q, []int64{scopeID}, store.WithCrashes)
	if err != nil {
		return 0, nil, err
	}
	reached, all := reachedBy(reach), make([]*store.Instance, len(rows))
	for i := range rows {
		if all[i] = &rows[i]; f.presence(all[i], now) == rollout.Live && reached.Has(all[i]) {
			affected++
		}
	}
	if spec == nil {
		return affected, nil, nil
	}
	plan, err := rollout.ParsePlan(*spec)
	if err != nil {
		return 0, nil, err
	}
	facts := f.presentFacts(now, "", all, reached)
	return affected, plan.Preview(facts.Instances, facts.Spared...), nil
}
