package recipe

import (
	"fmt"
	"slices"
	"strings"
)

// Query names the providers that a caller wants, as a Dubbo consumer does: "*" is any version or group, Group may be
// a list with commas, and an empty one takes those that have none. For a query with neither, see [chooser].
type Query struct{ Service, Version, Group string }

func (q Query) String() string {
	if q.Version == "" && q.Group == "" {
		return q.Service
	}
	return fmt.Sprintf("%s (version %q, group %q)", q.Service, q.Version, q.Group)
}

func (q Query) takes(v variant) bool {
	groups := strings.FieldsFunc(q.Group, func(r rune) bool { return r == ',' || r == ' ' })
	takesGroup := q.Group == anyValue || q.Group == v.group || slices.Contains(groups, v.group)
	return takesGroup && (q.Version == anyValue || q.Version == v.version)
}

// chooser answers one query over time. If that names no version and no group, it takes all providers that are not
// Dubbo's, for which those parameters may mean anything, and one variant of Dubbo's: the one with neither as soon
// as that is seen, and until then the first that is found alone. So a variant that appears beside it gets no
// requests, and neither does one that outlives it.
type chooser struct {
	Query
	// settled is nil until a variant has been chosen.
	settled *variant
}

// choose also says whether Dubbo's providers are left out for want of a way to choose among them.
func (c *chooser) choose(members []Member) (chosen []Member, undecided bool) {
	if c.Version != "" || c.Group != "" {
		return slices.DeleteFunc(members, func(m Member) bool { return !c.takes(m.parameters().variant()) }), false
	}
	variants, present := map[string]variant{}, map[variant]bool{}
	for _, m := range members {
		if p := m.parameters(); isDubbos(m, p) {
			variants[m.URL], present[p.variant()] = p.variant(), true
		}
	}
	for v := range present {
		if v == (variant{}) || c.settled == nil && len(present) == 1 {
			c.settled = &v
		}
	}
	chosen = slices.DeleteFunc(members, func(m Member) bool {
		v, ofDubbo := variants[m.URL]
		return ofDubbo && (c.settled == nil || v != *c.settled)
	})
	return chosen, c.settled == nil && len(present) > 0
}

func isDubbos(m Member, p parameters) bool {
	return m.Scheme == "dubbo" || m.Scheme == "tri" || p.get("dubbo") != "" || p.get("interface") != ""
}
