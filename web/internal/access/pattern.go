package access

import (
	"path"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Pattern is a scope's name in whose parts '*' stands for any text.
type Pattern wire.Scope

// Everywhere matches every scope.
var Everywhere = Pattern{App: "*", Version: "*", Env: "*"}

// ParsePattern reads "shop/*/prod", or a scope's name. It refuses two parts with a '*', such as "shop/*":
// that reads as every version, while two parts mean the default one.
func ParsePattern(text string) (Pattern, error) {
	scope, err := wire.ParseScope(strings.ReplaceAll(text, "*", "x"))
	switch {
	case err != nil:
		return Pattern{}, noPattern(text)
	case !strings.Contains(text, "*"):
		return Pattern(scope), nil
	case strings.Count(text, "/") == 1:
		app, env, _ := strings.Cut(text, "/")
		return Pattern{}, problem.Refuse(problem.Invalid,
			"%q does not say which versions: write %s for all of them, or %s for the default one alone",
			text, Pattern{app, "*", env}, Pattern{app, wire.DefaultVersion, env})
	}
	return Pattern(Split(text)), nil
}

func noPattern(text string) error {
	return problem.Refuse(problem.Invalid,
		"%.200q is no scope pattern: write app/version/env, where * stands for any text, as in shop/*/prod", text)
}

// SpellPatterns checks patterns, and writes each out in full.
func SpellPatterns(texts []string) ([]string, error) {
	var spelled []string
	for _, text := range texts {
		pattern, err := ParsePattern(text)
		if err != nil {
			return nil, err
		}
		spelled = append(spelled, pattern.String())
	}
	return spelled, nil
}

// Split reads a name or a pattern that was checked and written out in full before it was stored.
func Split(stored string) wire.Scope {
	app, rest, _ := strings.Cut(stored, "/")
	version, env, _ := strings.Cut(rest, "/")
	return wire.Scope{App: app, Version: version, Env: env}
}

// Matches says whether the pattern covers the scope. Given a pattern for a scope, it says whether it
// covers all that the other does, since only a '*' matches a '*'.
func (p Pattern) Matches(scope wire.Scope) bool {
	return matches(p.App, scope.App) && matches(p.Version, scope.Version) && matches(p.Env, scope.Env)
}

// meets says whether, in each part, one of the patterns covers the other.
func (p Pattern) meets(other Pattern) bool {
	either := func(a, b string) bool { return matches(a, b) || matches(b, a) }
	return either(p.App, other.App) && either(p.Version, other.Version) && either(p.Env, other.Env)
}

func (p Pattern) String() string { return wire.Scope(p).String() }

func matches(pattern, name string) bool {
	if pattern == "*" || pattern == name {
		return true
	}
	matched, _ := path.Match(pattern, name) // a checked pattern has no special character but '*'
	return matched
}
