// Package nacosroute says which scope holds the config that a Nacos client asks for. It does no I/O.
package nacosroute

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// What an empty namespace and an empty group mean to Nacos.
const (
	Public       = "public"
	DefaultGroup = "DEFAULT_GROUP"
)

// MaxRoutes is how many routes an installation may have. Each replica holds them all in memory.
const MaxRoutes = 20_000

// Nacos's own limits, in characters.
const (
	maxNamespaceLength = 128
	maxGroupLength     = 128
	maxDataIDLength    = 256
)

const wildcard = "*"

// Address is a config as a Nacos client names it. Namespace is the id, not the display name. Letter case counts.
type Address struct{ Namespace, Group, DataID string }

// Normalized spells out an empty namespace and an empty group.
func (a Address) Normalized() Address {
	return Address{cmp.Or(a.Namespace, Public), cmp.Or(a.Group, DefaultGroup), a.DataID}
}

func (a Address) String() string {
	a = a.Normalized()
	return a.Namespace + "/" + a.Group + "/" + a.DataID
}

// Check says why no Nacos client can ask for the address.
func (a Address) Check() error {
	const rule = "%.80q must be at most %d letters, digits, '_', '-', '.' or ':'"
	switch {
	case !fits(a.Namespace, maxNamespaceLength):
		return problem.Errorf("namespace "+rule, a.Namespace, maxNamespaceLength)
	case !fits(a.Group, maxGroupLength):
		return problem.Errorf("group "+rule, a.Group, maxGroupLength)
	case !fits(a.DataID, maxDataIDLength):
		return problem.Errorf("dataId "+rule, a.DataID, maxDataIDLength)
	}
	return nil
}

func fits(name string, longest int) bool {
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:", r)
	}
	return utf8.RuneCountInString(name) <= longest && !strings.ContainsFunc(name, foreign)
}

// Match is the addresses that a route is for. No two routes have the same, once normalized.
//
// With no group it is a namespace, which the route sends to an env. With a group it is configs, which the route sends
// to an app: those of one namespace or, with none named, of every namespace.
type Match struct {
	Namespace, Group string
	// DataID is a whole dataId, or the start of one and then "*". Empty is the whole group.
	DataID string
}

// IsNamespace says whether its route leads to an env, and not to an app.
func (m Match) IsNamespace() bool { return m.Group == "" }

// Normalized gives all spellings of a match one.
func (m Match) Normalized() Match {
	if m.DataID != "" {
		m.Group = cmp.Or(m.Group, DefaultGroup)
	}
	if m.DataID == wildcard {
		m.DataID = ""
	}
	if m.IsNamespace() {
		m.Namespace = cmp.Or(m.Namespace, Public)
	} else if m.Namespace == wildcard {
		m.Namespace = ""
	}
	return m
}

// Check says why a normalized match can match nothing.
func (m Match) Check() error {
	start := strings.TrimSuffix(m.DataID, wildcard)
	if strings.Contains(start, wildcard) {
		return problem.Errorf("dataId %.80q may have * only at its end", m.DataID)
	}
	return Address{m.Namespace, m.Group, start}.Check()
}

// String is NAMESPACE, or NAMESPACE/GROUP/DATAID with "*" for what is left open.
func (m Match) String() string {
	if m.IsNamespace() {
		return m.Namespace
	}
	return cmp.Or(m.Namespace, wildcard) + "/" + m.Group + "/" + cmp.Or(m.DataID, wildcard)
}

// Compare puts namespaces first, and then orders by the bytes of the namespace, the group and the dataId.
func (m Match) Compare(other Match) int {
	if m.IsNamespace() != other.IsNamespace() {
		return strings.Compare(m.Group, other.Group)
	}
	return cmp.Or(strings.Compare(m.Namespace, other.Namespace), strings.Compare(m.Group, other.Group),
		strings.Compare(m.DataID, other.DataID))
}

// Route sends a namespace to an env, or configs to an app.
type Route struct {
	Match
	// Target is the env or the app.
	Target string
}

// Check says why a normalized route cannot be stored.
func (r Route) Check() error {
	if err := r.Match.Check(); err != nil {
		return err
	}
	return wire.CheckScopePart(r.Target)
}
