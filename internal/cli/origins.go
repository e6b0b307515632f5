package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// entryOrigin reads like "own over base/default/prod (5432)".
func entryOrigin(entry adminapi.Entry) string {
	origin := joinSome(" over ", when(entry.Own, "own"), strings.Join(entry.Inherited, ", "))
	if len(entry.For) > 0 {
		origin += ", overridden for " + strings.Join(entry.For, " and ")
	}
	if entry.Overrides != nil && !slices.Contains(entry.Inherited, entry.Overrides.Scope) {
		origin += over(entry.Overrides)
	}
	if entry.Draft == "deleted" && len(entry.Inherited) > 0 {
		return origin + aside("inherited again in the draft")
	}
	return origin + aside(when(entry.Draft != "", "%s in the draft", entry.Draft))
}

// keyOrigin starts with the scope that the value comes from, and goes on with how it does.
func keyOrigin(key adminapi.Key) string {
	parts := []string{cmp.Or(key.From, "own")}
	if key.WrittenIn != key.From {
		parts = append(parts, "written in "+key.WrittenIn)
	}
	parts[len(parts)-1] += forSelector(key.For)
	if len(key.Items) == 0 {
		parts[0] += over(key.Overrides)
	} else {
		parts[len(parts)-1] += over(key.Overrides)
	}
	for _, item := range key.Items {
		origin := cmp.Or(item.From, "own") + forSelector(item.For) + over(item.Overrides)
		parts = append(parts, "item "+OneLine(item.Name)+": "+origin)
	}
	return strings.Join(parts, "; ")
}

func forSelector(selector string) string { return when(selector != "", " for %s", selector) }

func over(overridden *adminapi.Overridden) string {
	switch {
	case overridden == nil, overridden.Scope == "" && overridden.Value == nil:
		return ""
	case overridden.Scope == "": // an override of what the scope itself has
		return ", instead of " + shorten(*overridden.Value)
	case overridden.Value == nil:
		return " over " + overridden.Scope
	}
	return " over " + overridden.Scope + aside(shorten(*overridden.Value))
}
