package access_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/web/internal/access"
)

func TestAFilterStandsForEachReadingOfItsSpelling(t *testing.T) {
	const all = "shop/default/prod shop/default/test shop/2.0/prod cart/2.0/prod"
	for text, want := range map[string]string{
		"":               all,
		"*":              all,
		" shop ":         "shop/default/prod shop/default/test shop/2.0/prod",
		"shop/":          "shop/default/prod shop/default/test shop/2.0/prod",
		"shop/*":         "shop/default/prod shop/default/test shop/2.0/prod",
		"2.0":            "shop/2.0/prod cart/2.0/prod",
		"test":           "shop/default/test",
		"test/":          "",
		"shop/default":   "shop/default/prod shop/default/test",
		"shop/2.0":       "shop/2.0/prod",
		"shop/2.0/":      "shop/2.0/prod",
		"shop/prod":      "shop/default/prod",
		"*/prod":         "shop/default/prod shop/2.0/prod cart/2.0/prod",
		"shop/default/*": "shop/default/prod shop/default/test",
	} {
		filter, err := access.ParseFilter(text)
		passed := slices.DeleteFunc(strings.Fields(all), func(name string) bool { return !filter.Matches(access.Split(name)) })
		if got := strings.Join(passed, " "); err != nil || got != want {
			t.Errorf("%q lets through %q (%v), want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"/", "shop//prod", "a/b/c/d", "shop/[0-9]", "sh op"} {
		if _, err := access.ParseFilter(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}
