package textfind_test

import (
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/textfind"
)

func TestWhatIsPastedIsFoundInAnyLetterCase(t *testing.T) {
	for typed, text := range map[string]string{
		"db.internal ": "DB.internal", "\u200b\u00a0db\u3000\n": "db", "ÉCOLE": "l'école", "οδος": "ΟΔΟΣΑ",
		"istanbul": "İSTANBUL", "МОСКВА": "москва", " ": "a b",
	} {
		if !textfind.Typed(typed).In(text) {
			t.Errorf("%q is not found in %q", typed, text)
		}
	}
	if textfind.Typed(" ").In("ab") || textfind.Typed("a b").In("ab") {
		t.Error("a space that is meant was dropped")
	}
}

func TestAnExcerptHoldsTheMatchWhole(t *testing.T) {
	pad := strings.Repeat("-", 20)
	for _, c := range []struct{ typed, text, want string }{
		{"host", "a host", "a host"},
		{"host", "a host" + pad, "a host------…"},
		{"none", pad, "------------…"},
		{"host", pad + "HOST" + pad, "…----HOST----…"},
		{"host", pad + "host", "…--------host"},
		{"a-rather-long-name", pad + "a-rather-long-name" + pad, "…----a-rather-long-name…"},
		{"host", strings.Repeat("İ", 20) + "host北京北京", "…İİhost北…"},
	} {
		if got := textfind.Typed(c.typed).Excerpt(c.text, 12); got != c.want {
			t.Errorf("%q in %q gives %q, want %q", c.typed, c.text, got, c.want)
		}
	}
}
