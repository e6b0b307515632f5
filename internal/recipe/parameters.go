package recipe

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

// parameters are those of a URL's query, as Dubbo reads them: an empty one is absent.
type parameters map[string]string

func parametersOf(u *url.URL) parameters {
	p := parameters{}
	for name, values := range u.Query() {
		p[name] = values[0]
	}
	return p
}

// get falls back to default.NAME, as which Dubbo before 2.7 registers what is set for all of a provider's services.
func (p parameters) get(name string) string { return cmp.Or(p[name], p["default."+name]) }

func (p parameters) is(name, word string) bool { return strings.EqualFold(p.get(name), word) }

func (p parameters) weight() (int, bool) {
	weight, err := strconv.ParseInt(p.get("weight"), 10, 32)
	return int(min(max(weight, 0), maxWeight)), err == nil
}

// effectiveWeight is 0 for a member that is switched off. Dubbo's registry drops one that is not enabled
// before it looks at "disabled", so "disabled=false" does not bring that back.
func (p parameters) effectiveWeight() int {
	if p.is("enabled", "false") || p.is("disabled", "true") {
		return 0
	}
	if weight, ok := p.weight(); ok {
		return weight
	}
	return defaultWeight
}

// variant tells apart the providers of one interface that cannot stand in for each other.
type variant struct{ version, group string }

func (p parameters) variant() variant { return variant{p.get("version"), p.get("group")} }

// parameters are a copy. The member has been parsed.
func (m Member) parameters() parameters {
	u, _ := url.Parse(m.URL)
	return parametersOf(u)
}
