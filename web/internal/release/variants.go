package release

import (
	"iter"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// A variant is a resolved entry as the instances get it that some overrides match. It stands among the resolved
// entries, under a name with those overrides' selectors. So whoever delivers a release only picks.

// Matcher says whether a selector matches the instances at hand.
type Matcher func(selector.Selector) bool

// SelectorsOf reads those in a name. It leaves out one that does not parse, which no stored name has.
func SelectorsOf(ref wire.Ref) (all selector.All) {
	for _, text := range ref.Selectors() {
		if parsed, err := selector.Parse(text); err == nil {
			all = append(all, parsed)
		}
	}
	return all
}

// MadeOf says whether an entry as it is written has a part in a resolved one, if it stands in one of its layers.
func MadeOf(resolved, written wire.Ref) bool {
	switch {
	case resolved == written:
		return true
	case resolved.Kind != wire.File || resolved.Base() != written.Base():
		return false
	}
	known := SelectorsOf(resolved)
	return !slices.ContainsFunc(SelectorsOf(written), func(s selector.Selector) bool { return !known.Implies(s) })
}

// Variants knows which of a release's resolved entries have variants. Its zero value has none.
type Variants struct {
	// byBase has the selectors in the names of each entry's variants, the weakest first.
	byBase map[wire.Ref]selector.All
}

// VariantsAmong takes the names of all resolved entries.
func VariantsAmong(refs iter.Seq[wire.Ref]) (v Variants) {
	parsed, listed := map[string]selector.Selector{}, map[wire.Ref]bool{}
	for ref := range refs {
		for _, text := range ref.Selectors() {
			alone := ref.For(text)
			if listed[alone] {
				continue
			}
			if _, known := parsed[text]; !known {
				parsed[text], _ = selector.Parse(text) // a publish has checked it
			}
			if v.byBase == nil {
				v.byBase = map[wire.Ref]selector.All{}
			}
			listed[alone], v.byBase[ref.Base()] = true, append(v.byBase[ref.Base()], parsed[text])
		}
	}
	for _, selectors := range v.byBase {
		slices.SortFunc(selectors, selector.Selector.Compare)
	}
	return v
}

// Variants indexes a set of resolved entries.
func (s Set) Variants() Variants { return VariantsAmong(maps.Keys(s)) }

// HasVariants is for a set of resolved entries.
func (s Set) HasVariants() bool {
	for ref := range s {
		if ref.IsOverride() {
			return true
		}
	}
	return false
}

// Selectors lists all, each once and the weakest first.
func (v Variants) Selectors() selector.All {
	return distinct(slices.Concat(slices.Collect(maps.Values(v.byBase))...))
}

func distinct(selectors selector.All) selector.All {
	slices.SortFunc(selectors, selector.Selector.Compare)
	return slices.CompactFunc(selectors, func(a, b selector.Selector) bool { return a.Compare(b) == 0 })
}

// Bases lists the entries that have variants, in order.
func (v Variants) Bases() []wire.Ref { return slices.SortedFunc(maps.Keys(v.byBase), wire.Ref.Compare) }

// Matching lists the selectors of an entry's variants that match, the weakest first.
func (v Variants) Matching(base wire.Ref, matches Matcher) (matched selector.All) {
	for _, s := range v.byBase[base] {
		if matches(s) {
			matched = append(matched, s)
		}
	}
	return matched
}

// Pick names the resolved entry that some instances get for an entry. If there is none of that name, they get nothing.
func (v Variants) Pick(base wire.Ref, matches Matcher) wire.Ref {
	matched := v.Matching(base, matches)
	switch {
	case len(matched) == 0:
		return base
	case base.Kind == wire.Item: // one value, so the strongest has it alone
		return base.For(matched[len(matched)-1].String())
	}
	return base.For(matched.Minimal().Strings()...)
}

// For is the resolved entries that some instances get, under the names that they get them by.
// Each entry's own Ref still says which variant it is.
func (s Set) For(matches Matcher) Set {
	variants, picked := s.Variants(), s.WithoutOverrides()
	for base := range variants.byBase {
		if entry, present := s[variants.Pick(base, matches)]; present {
			picked[base] = entry
		}
	}
	return picked
}

// WithoutOverrides is a copy without the overrides, or the variants.
func (s Set) WithoutOverrides() Set {
	plain := s.Clone()
	maps.DeleteFunc(plain, func(ref wire.Ref, _ Entry) bool { return ref.IsOverride() })
	return plain
}

// At is the resolved entry of a name or, where there is no such variant, what its instances get all the same.
// It is zero if they get nothing.
func (s Set) At(ref wire.Ref) Entry {
	if entry, present := s[ref]; present || !ref.IsOverride() {
		return entry
	}
	return s.standIn(s.Variants(), ref)
}

func (s Set) standIn(variants Variants, ref wire.Ref) Entry {
	entry, present := s[variants.Pick(ref.Base(), SelectorsOf(ref).Implies)]
	if !present { // the selectors leave open which instance is meant
		entry, present = s[ref.Base()]
	}
	if present {
		entry.Ref, entry.FirstName, entry.standsIn = ref, "", true
	}
	return entry
}

// Filled gives a set of resolved entries the variants that it lacks of these, as [Set.At] does. The result may be s.
// Two releases compare as their instances see them once each is filled with the other's names.
func (s Set) Filled(refs iter.Seq[wire.Ref]) Set {
	var filled Set
	var variants Variants
	for ref := range refs {
		if !ref.IsOverride() || s[ref].Kind != "" {
			continue
		}
		if filled == nil {
			filled, variants = s.Clone(), s.Variants()
		}
		if entry := s.standIn(variants, ref); entry.standsIn {
			filled[ref] = entry
		}
	}
	if filled == nil {
		return s
	}
	return filled
}

// Filled is the delta with each side [Set.Filled] by the other.
func (d Delta) Filled() Delta {
	return Delta{d.Before.Filled(maps.Keys(d.After)), d.After.Filled(maps.Keys(d.Before))}
}
