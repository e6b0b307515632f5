package access

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Filter narrows a list to the scopes that match any of its patterns. It gives no right,
// so a spelling that can be read in several ways stands for all of them.
type Filter []Pattern

// ParseFilter reads a pattern, or less of one. One part is an app, a version or an env.
// Two are an app with a version or with an env. Nothing stands for everything.
func ParseFilter(text string) (Filter, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Filter{Everywhere}, nil
	}
	parts := strings.Split(strings.TrimSuffix(text, "/"), "/")
	malformed := func(part string) bool { return wire.CheckScopePart(strings.ReplaceAll(part, "*", "x")) != nil }
	if len(parts) > 3 || slices.ContainsFunc(parts, malformed) {
		return nil, noPattern(text)
	}
	switch {
	case len(parts) == 3 || strings.HasSuffix(text, "/"):
		parts = append(parts, "*", "*")
		return Filter{{parts[0], parts[1], parts[2]}}, nil
	case len(parts) == 1:
		return Filter{{text, "*", "*"}, {"*", text, "*"}, {"*", "*", text}}, nil
	case strings.Contains(text, "*"):
		return Filter{{parts[0], parts[1], "*"}, {parts[0], "*", parts[1]}}, nil
	}
	return Filter{{parts[0], parts[1], "*"}, {parts[0], wire.DefaultVersion, parts[1]}}, nil
}

// Matches says whether the scope passes.
func (f Filter) Matches(scope wire.Scope) bool {
	return slices.ContainsFunc(f, func(p Pattern) bool { return p.Matches(scope) })
}

// Patterns spells the filter for the store.
func (f Filter) Patterns() (spelled []string) {
	for _, pattern := range f {
		spelled = append(spelled, pattern.String())
	}
	return spelled
}
