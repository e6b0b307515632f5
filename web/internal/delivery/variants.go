package delivery

import (
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// A client chooses its labels, so what is kept for each result is bounded: by these bytes, and by maxResults.
const (
	listsBound   = 32 << 20
	parcelsBound = 256 << 20
	maxResults   = 8192
	entrySize    = 200
)

// overrides is what a release with variants needs to give each instance its own.
type overrides struct {
	selectors selector.All
	variants  release.Variants
	// results holds a func() *loaded for each choice of selectors that has been asked for lately.
	results *lru.Cache[any, any]
}

// setEntries takes all of a release's resolved entries, in order.
func (r *loaded) setEntries(all []wire.Entry, selectors selector.All) {
	r.all, r.entries, r.overrides = all, all, nil
	if len(selectors) == 0 {
		return
	}
	r.entries = slices.DeleteFunc(slices.Clone(all), func(entry wire.Entry) bool { return entry.IsOverride() })
	refs := make([]wire.Ref, len(all))
	for i, entry := range all {
		refs[i] = entry.Ref
	}
	r.overrides = &overrides{selectors: selectors, variants: release.VariantsAmong(slices.Values(refs))}
	room := min(max(listsBound/(entrySize*(len(r.entries)+1)), maxParcels), maxResults)
	r.overrides.results, _ = lru.New[any, any](room) // fails only for no room
}

// selectors is empty for a release with no variants, and for nil.
func (r *loaded) selectors() selector.All {
	if r == nil || r.overrides == nil {
		return nil
	}
	return r.overrides.selectors
}

// resultFor is the release as one instance gets it.
func (r *loaded) resultFor(who selector.Who) *loaded { return r.result(r.selectors().Variant(who)) }

// result is the release under the overrides that an id's variant names, or nil if it names none of this release's.
func (r *loaded) result(variant string) *loaded {
	if variant == "" {
		return r
	}
	if r.overrides == nil {
		return nil
	}
	return onceIn(r.overrides.results, variant, func() *loaded { return r.pick(variant) })
}

func (r *loaded) pick(variant string) *loaded {
	matched, sound := r.overrides.selectors.In(variant)
	if !sound {
		return nil
	}
	result := &loaded{uid: wire.VariantID(r.uid, variant), revision: r.revision, entries: slices.Clone(r.entries)}
	for _, base := range r.overrides.variants.Bases() {
		entry, present := findIn(r.all, r.overrides.variants.Pick(base, matched.Has))
		if !present {
			continue
		}
		entry.Ref = base
		if at, replaces := slices.BinarySearchFunc(result.entries, base, wire.Entry.Compare); replaces {
			result.entries[at] = entry
		} else {
			result.entries = slices.Insert(result.entries, at, entry)
		}
	}
	result.digest = wire.ReleaseDigest(result.entries)
	return result
}

// selects says whether instances can differ in what they get by more than the rollout.
func (v *view) selects() bool { return len(v.stable.selectors())+len(v.candidate.selectors()) > 0 }

// room is how many updates a view keeps. Each result needs a few of its own.
func (v *view) room() int {
	if !v.selects() && !slices.ContainsFunc(v.bases, func(r *loaded) bool { return r.overrides != nil }) {
		return maxParcels
	}
	size := 1
	for _, entry := range v.stable.entries {
		size += entrySize + len(entry.Content)
	}
	return min(max(parcelsBound/size, 4*maxParcels), maxResults)
}

// onceIn makes a value once while its key stays in a cache.
func onceIn[T any](kept *lru.Cache[any, any], key any, work func() T) T {
	once, found := kept.Get(key)
	if !found {
		once = sync.OnceValue(work)
		if other, lost, _ := kept.PeekOrAdd(key, once); lost {
			once = other
		}
	}
	return once.(func() T)()
}
