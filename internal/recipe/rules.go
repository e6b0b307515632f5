package recipe

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// configurators is the node below a service that holds Dubbo's rules.
	configurators = "configurators"
	anyHost       = "0.0.0.0"
	anyValue      = "*"
)

// rule is an override:// or absent:// URL, which sets parameters of the providers that it matches.
type rule struct {
	parameters
	// ifAbsent has it set only what a provider lacks.
	ifAbsent bool
	host     string
	// port is 0 for any.
	port, priority int
	// forAllVariants says that it names "*" for the interface, and no version or group.
	forAllVariants bool
}

// rules are in the order in which they are applied, so the last one wins.
type rules []rule

// rulesOf skips the nodes that are no rules for the service, and the rules that are switched off.
func rulesOf(service string, nodes []string) (found rules) {
	for _, node := range slices.Sorted(slices.Values(nodes)) {
		text, _ := url.QueryUnescape(node)
		u, err := url.Parse(text)
		if err != nil {
			continue
		}
		if u.Scheme == "empty" { // which clears all
			return nil
		}
		if r, ok := parseRule(service, u); ok {
			found = append(found, r)
		}
	}
	// Dubbo compares the hosts as text, to put 0.0.0.0 first.
	slices.SortStableFunc(found, func(a, b rule) int {
		return cmp.Or(strings.Compare(a.host, b.host), cmp.Compare(a.priority, b.priority))
	})
	return found
}

func parseRule(service string, u *url.URL) (rule, bool) {
	r := rule{parameters: parametersOf(u), ifAbsent: u.Scheme == "absent", host: u.Hostname()}
	r.port, _ = strconv.Atoi(u.Port())
	r.priority, _ = strconv.Atoi(r.get("priority"))
	r.parameters["application"] = cmp.Or(r.get("application"), u.User.Username())
	named := cmp.Or(r.get("interface"), strings.TrimPrefix(u.Path, "/"))
	r.forAllVariants = named == anyValue && r.variant() == variant{}
	isRule := u.Scheme == "override" || r.ifAbsent
	isOn := r.get("enabled") == "" || r.is("enabled", "true")
	return r, isRule && isOn && (named == service || named == anyValue)
}

// weigh gives a provider's weight under the rules.
func (all rules) weigh(m Member) int {
	if len(all) == 0 {
		return m.Weight
	}
	p := m.parameters()
	for _, r := range all {
		if !r.matchesAddress(m) || !r.matchesParameters(p) {
			continue
		}
		if _, ok := r.weight(); ok {
			r.set(p, "weight")
		}
		r.set(p, "disabled")
	}
	return p.effectiveWeight()
}

func (r rule) set(p parameters, name string) {
	if r.get(name) != "" && (!r.ifAbsent || p.get(name) == "") {
		p[name] = r.get(name)
	}
}

func (r rule) matchesAddress(m Member) bool {
	port := strconv.Itoa(m.Port)
	if listed := r.get("providerAddresses"); listed != "" {
		names := []string{m.Address(), m.Host, anyHost, anyHost + ":" + anyValue, anyHost + ":" + port}
		isNamed := func(address string) bool { return slices.Contains(names, address) }
		if !slices.ContainsFunc(strings.Split(listed, ","), isNamed) {
			return false
		}
	}
	namesAConsumer := r.port == 0 && r.is("side", "consumer")
	matchesHost := r.host == anyHost || r.host == m.Host && !namesAConsumer
	return matchesHost && (r.port == 0 || r.port == m.Port)
}

// matchesParameters takes the rules of both sides, since a provider acts on its own. As a consumer, the caller is
// no application that a rule could name.
func (r rule) matchesParameters(p parameters) bool {
	if !r.forAllVariants && r.variant() != p.variant() {
		return false
	}
	if application := r.get("application"); application != "" && application != anyValue {
		if r.is("side", "consumer") || application != p.get("application") {
			return false
		}
	}
	for name, wanted := range r.parameters {
		if condition, ok := strings.CutPrefix(name, "~"); ok && wanted != anyValue && wanted != p.get(condition) {
			return false
		}
	}
	return true
}
