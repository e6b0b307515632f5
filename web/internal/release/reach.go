package release

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Reach says which instances get other files or items by a release. Nil stands for all. It holds no content.
type Reach struct {
	before, after reachSide
	// bases are the entries that change for someone, and selectors those of their variants.
	bases     []wire.Ref
	selectors selector.All
}

type reachSide struct {
	variants Variants
	entries  map[wire.Ref]side
}

// ReachOf takes resolved entries, and the names of those that differ. It identifies content by digest.
func ReachOf(delta Delta, changed []wire.Ref, digest func([]byte) string) *Reach {
	bases := map[wire.Ref]bool{}
	for _, ref := range changed {
		bases[ref.Base()] = true
	}
	before, after := delta.Before.Variants(), delta.After.Variants()
	r := &Reach{bases: slices.SortedFunc(maps.Keys(bases), wire.Ref.Compare)}
	for _, base := range r.bases {
		if len(before.byBase[base])+len(after.byBase[base]) == 0 {
			return nil
		}
		r.selectors = slices.Concat(r.selectors, before.byBase[base], after.byBase[base])
		r.selectors = distinct(r.selectors)
	}
	if len(r.bases) == 0 {
		return nil
	}
	sideOf := func(set Set, variants Variants) reachSide {
		entries := map[wire.Ref]side{}
		for ref := range set {
			if bases[ref.Base()] {
				entries[ref] = sideIn(set, ref, digest)
			}
		}
		return reachSide{variants, entries}
	}
	r.before, r.after = sideOf(delta.Before, before), sideOf(delta.After, after)
	return r
}

// Test returns a function that says whether an instance is reached. That function is for one goroutine.
func (r *Reach) Test() func(selector.Who) bool {
	if r == nil {
		return func(selector.Who) bool { return true }
	}
	known := map[string]bool{}
	return func(who selector.Who) bool {
		variant := r.selectors.Variant(who)
		if _, judged := known[variant]; !judged {
			matches := func(s selector.Selector) bool { return s.Matches(who) }
			known[variant] = slices.ContainsFunc(r.bases, func(base wire.Ref) bool {
				before, after := r.before.variants.Pick(base, matches), r.after.variants.Pick(base, matches)
				return r.before.entries[before] != r.after.entries[after]
			})
		}
		return known[variant]
	}
}
