package selector

import (
	"maps"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// MaxLength bounds the selector of an override, in bytes.
const MaxLength = 200

// ForOverride is [Parse] for an override, whose selector becomes part of names.
func ForOverride(text string) (Selector, error) {
	s, err := Parse(text)
	isOdd := func(r rune) bool { return r < ' ' || r >= 0x7f && r <= 0x9f || strings.ContainsRune("{},\uFFFD", r) }
	hasPrefix := func(term string) bool {
		return strings.HasPrefix(term, idPrefix) || strings.HasPrefix(term, addressPrefix)
	}
	isNegated := func(l label) bool { return strings.HasSuffix(l.key, "!") }
	switch {
	case slices.ContainsFunc(terms(text)[1:], hasPrefix), slices.ContainsFunc(s.ids, Looks):
		return s, problem.Errorf("a selector has only one kind of term: write zone=a+tier=web, id:web1+web2 " +
			"or addr:10.1.0.0/16+10.2.0.7")
	case err != nil:
		return s, err
	case len(s.text) > MaxLength:
		return s, problem.Errorf("an override's selector is at most %d bytes long", MaxLength)
	case strings.ContainsFunc(s.text, isOdd):
		return s, problem.Errorf("an override's selector is one line with no comma and no brace: join its terms by '+'")
	case slices.ContainsFunc(s.labels, isNegated):
		return s, problem.Errorf("a selector has no '!=': set the value for everyone, and override it for the exceptions")
	}
	return s, nil
}

// All describes the instances that match each of some selectors. With none it describes any instance.
type All []Selector

// Implies says whether s matches every such instance.
func (all All) Implies(s Selector) bool {
	if s.kind == ByLabels {
		return !slices.ContainsFunc(s.labels, func(wanted label) bool {
			return !slices.ContainsFunc(all, func(known Selector) bool { return slices.Contains(known.labels, wanted) })
		})
	}
	ids, ranges := all.common()
	if s.kind == ByID {
		return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !s.Matches(Who{ID: id}) })
	}
	return len(ranges) > 0 && !slices.ContainsFunc(ranges, func(prefix netip.Prefix) bool { return !s.covers(prefix) })
}

func (s Selector) covers(inner netip.Prefix) bool {
	return slices.ContainsFunc(s.ranges, func(outer netip.Prefix) bool { return holds(outer, inner) })
}

// common lists the ids, and the ranges, that every selector of that kind matches.
func (all All) common() (ids []string, ranges []netip.Prefix) {
	for _, s := range all {
		for _, id := range s.ids {
			excludes := func(other Selector) bool { return other.kind == ByID && !other.Matches(Who{ID: id}) }
			if !slices.ContainsFunc(all, excludes) {
				ids = append(ids, id)
			}
		}
		for _, prefix := range s.ranges {
			if !slices.ContainsFunc(all, func(other Selector) bool { return other.kind == ByAddress && !other.covers(prefix) }) {
				ranges = append(ranges, prefix)
			}
		}
	}
	return ids, ranges
}

// Possible says whether one instance could match them all.
func (all All) Possible() bool {
	ids, ranges := all.common()
	for i, s := range all {
		if s.kind == ByID && len(ids) == 0 || s.kind == ByAddress && len(ranges) == 0 {
			return false
		}
		if slices.ContainsFunc(all[:i], s.contradicts) {
			return false
		}
	}
	return true
}

func (s Selector) contradicts(other Selector) bool {
	return slices.ContainsFunc(s.labels, func(a label) bool {
		return slices.ContainsFunc(other.labels, func(b label) bool { return a.key == b.key && a.value != b.value })
	})
}

// Minimal leaves out each that another implies, and keeps the order. No selector may be there twice.
func (all All) Minimal() All {
	return slices.DeleteFunc(slices.Clone(all), func(s Selector) bool {
		return slices.ContainsFunc(all, func(other Selector) bool { return other.text != s.text && All{other}.Implies(s) })
	})
}

// Strings spells them out.
func (all All) Strings() []string {
	var texts []string
	for _, s := range all {
		texts = append(texts, s.text)
	}
	return texts
}

// Combinations lists each choice among the selectors that one instance could match while it matches no other,
// as [All.Minimal] gives it. Each selector alone is among them, and the empty choice is not. The selectors must be
// distinct, and in the order of [Selector.Compare]. It stops, and returns false, once there are more than limit.
func Combinations(selectors []Selector, limit int) ([]All, bool) {
	combined := []All{nil}
	for _, kind := range []Kind{ByLabels, ByAddress, ByID} {
		ofKind := slices.DeleteFunc(slices.Clone(selectors), func(s Selector) bool { return s.kind != kind })
		choices := choicesAmong(ofKind, limit)
		if len(combined)*(len(choices)+1)-1 > limit {
			return nil, false
		}
		for _, earlier := range slices.Clone(combined) {
			for _, choice := range choices {
				combined = append(combined, slices.Concat(earlier, choice))
			}
		}
	}
	return combined[1:], true
}

// choicesAmong is Combinations for selectors of one kind. Past the limit it may leave some out.
func choicesAmong(selectors []Selector, limit int) (choices []All) {
	seen := map[string]bool{}
	add := func(matches func(Selector) bool) {
		var matched All
		for _, s := range selectors {
			if matches(s) {
				matched = append(matched, s)
			}
		}
		matched = matched.Minimal()
		if name := strings.Join(matched.Strings(), ","); !seen[name] {
			seen[name], choices = true, append(choices, matched)
		}
	}
	ids := map[string]bool{}
	for _, s := range selectors {
		add(All{s}.Implies)
		for _, id := range s.ids {
			ids[id] = true
		}
		for _, prefix := range s.ranges { // ranges are nested or apart, so each stands for its addresses in no smaller one
			add(func(other Selector) bool { return other.covers(prefix) })
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		add(func(s Selector) bool { return s.Matches(Who{ID: id}) })
	}
	for at := 0; at < len(choices) && len(choices) <= limit; at++ {
		for _, s := range selectors {
			if s.kind == ByLabels && !slices.ContainsFunc(choices[at], s.contradicts) {
				add(append(slices.Clone(choices[at]), s).Implies)
			}
		}
	}
	return choices
}

// Variant names which of the selectors match an instance. It is empty if none does.
func (all All) Variant(who Who) string {
	var matched big.Int
	for i := range all {
		if all[i].Matches(who) {
			matched.SetBit(&matched, i, 1)
		}
	}
	switch {
	case matched.Sign() == 0:
		return ""
	case matched.IsUint64(): // the same text, several times sooner
		return strconv.FormatUint(matched.Uint64(), variantBase)
	}
	return matched.Text(variantBase)
}

const variantBase = 36

// In is the inverse of [All.Variant]. It returns false for a text which that cannot have given.
func (all All) In(variant string) (matched All, sound bool) {
	if variant == "" {
		return nil, true
	}
	if len(variant) > len(all) {
		return nil, false
	}
	bits, isNumber := new(big.Int).SetString(variant, variantBase)
	if !isNumber || bits.Sign() <= 0 || bits.BitLen() > len(all) || bits.Text(variantBase) != variant {
		return nil, false
	}
	for i, s := range all {
		if bits.Bit(i) == 1 {
			matched = append(matched, s)
		}
	}
	return matched, true
}

// Has says whether s is one of them.
func (all All) Has(s Selector) bool {
	return slices.ContainsFunc(all, func(other Selector) bool { return other.text == s.text })
}

// Uses says whether any is of a kind.
func (all All) Uses(kind Kind) bool {
	return slices.ContainsFunc(all, func(s Selector) bool { return s.kind == kind })
}

// ParseAll reads selectors, and refuses one that no override can have.
func ParseAll(texts []string) (all All, err error) {
	for _, text := range texts {
		s, err := ForOverride(text)
		if err != nil {
			return nil, problem.Errorf("the selector %.200q: %v", text, err)
		}
		all = append(all, s)
	}
	return all, nil
}
