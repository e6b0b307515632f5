// Package selector chooses instances by their labels, ids or addresses, for a rollout's stages and for overrides.
package selector

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
)

const (
	idPrefix      = "id:"
	addressPrefix = "addr:"
)

// Who is what a selector knows of an instance. What is not known is zero, and matches nothing.
type Who struct {
	ID      string
	Address netip.Addr
	Labels  map[string]string
}

// WhoAt describes an instance by what its report has. An address that does not parse is in no range.
func WhoAt(id, address string, labels map[string]string) Who {
	parsed, _ := netip.ParseAddr(address)
	return Who{ID: id, Address: parsed, Labels: labels}
}

// Kind is what a selector looks at.
type Kind int

// The kinds, from the weakest.
const (
	ByLabels Kind = iota
	ByAddress
	ByID
)

// Selector matches the instances that have all of its labels, one of its ids, or an address in one of its ranges.
type Selector struct {
	kind   Kind
	text   string
	labels []label
	ids    []string
	ranges []netip.Prefix
}

type label struct{ key, value string }

// Looks says whether text is written as a selector, be it a sound one or not.
func Looks(text string) bool {
	return strings.HasPrefix(text, idPrefix) || strings.HasPrefix(text, addressPrefix) || strings.Contains(text, "=")
}

// Parse reads "zone=a+tier=web", "id:web1+web2" or "addr:10.1.0.0/16".
func Parse(text string) (Selector, error) {
	text = strings.TrimSpace(text)
	if list, found := strings.CutPrefix(text, idPrefix); found {
		return parseIDs(terms(list))
	}
	if list, found := strings.CutPrefix(text, addressPrefix); found {
		return parseRanges(terms(list))
	}
	if strings.Contains(text, "=") {
		return parseLabels(terms(text))
	}
	return Selector{}, problem.Errorf("write labels (zone=a+tier=web), ids (id:web1+web2) or addresses (addr:10.1.0.0/16)")
}

func terms(list string) []string {
	parts := strings.Split(list, "+")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

func parseIDs(ids []string) (Selector, error) {
	if slices.Contains(ids, "") {
		return Selector{}, problem.Errorf("an id is empty")
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return Selector{kind: ByID, ids: ids, text: idPrefix + strings.Join(ids, "+")}, nil
}

func parseRanges(texts []string) (Selector, error) {
	var given []netip.Prefix
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return Selector{}, problem.Errorf("%.60q is neither an address nor a range", text)
		}
		given = append(given, prefix.Masked())
	}
	// In this order a range comes just before those that it holds.
	slices.SortFunc(given, func(a, b netip.Prefix) int { return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits()) })
	s := Selector{kind: ByAddress}
	var spelt []string
	for _, prefix := range given {
		if len(s.ranges) > 0 && holds(s.ranges[len(s.ranges)-1], prefix) {
			continue
		}
		text := prefix.String()
		if prefix.IsSingleIP() {
			text = prefix.Addr().String()
		}
		s.ranges, spelt = append(s.ranges, prefix), append(spelt, text)
	}
	s.text = addressPrefix + strings.Join(spelt, "+")
	return s, nil
}

func holds(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func parseLabels(pairs []string) (Selector, error) {
	wanted := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		if _, twice := wanted[key]; !found || key == "" || twice {
			return Selector{}, problem.Errorf("labels are KEY=VALUE, joined by '+', with each key once")
		}
		wanted[key] = strings.TrimSpace(value)
	}
	s := Selector{kind: ByLabels}
	var spelt []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		s.labels, spelt = append(s.labels, label{key, wanted[key]}), append(spelt, key+"="+wanted[key])
	}
	s.text = strings.Join(spelt, "+")
	return s, nil
}

// String is the same for all ways to write one selector: its terms are in order, with no spaces around them.
func (s Selector) String() string { return s.text }

// Kind says what it looks at.
func (s Selector) Kind() Kind { return s.kind }

// Matches says whether it chooses an instance.
func (s Selector) Matches(who Who) bool {
	switch s.kind {
	case ByID:
		_, found := slices.BinarySearch(s.ids, who.ID)
		return found
	case ByAddress:
		return slices.ContainsFunc(s.ranges, func(prefix netip.Prefix) bool { return prefix.Contains(who.Address) })
	}
	for _, wanted := range s.labels {
		if held, found := who.Labels[wanted.key]; !found || held != wanted.value {
			return false
		}
	}
	return true
}

// Rank is positive if s beats other, and 0 for a tie.
// Ids beat addresses, those beat labels, and more labels beat fewer.
func (s Selector) Rank(other Selector) int {
	return cmp.Or(cmp.Compare(s.kind, other.kind), cmp.Compare(len(s.labels), len(other.labels)))
}

// Compare orders selectors from the weakest, and those that tie by their text.
func (s Selector) Compare(other Selector) int {
	return cmp.Or(s.Rank(other), strings.Compare(s.text, other.text))
}
