package wire

import (
	"net/url"
	"strings"
	"testing"
)

// These values are the protocol: clients in other languages compute them too.
func TestNamesNodesAndDigestsAreAsDocumented(t *testing.T) {
	scope, err := ParseScope("shop/prod")
	if err != nil {
		t.Fatal(err)
	}
	entries := []Entry{{Ref: Ref{Item, "a"}, Digest: "2"}, {Ref: Ref{File, "b"}, Digest: "1"}}
	for got, want := range map[string]string{
		ScopePath(scope): "/client/v1/scopes/shop/default/prod",
		EntryNode("/disconf", scope, Ref{File, "conf/北京 5%😀.txt"}): "/disconf/shop_default_prod/file/conf%2F北京 5%25%F0%9F%98%80.txt",
		EntryNode("/disconf", scope, Ref{Item, ".."}):              "/disconf/shop_default_prod/item/%2E%2E",
		ReleaseDigest(entries):                                     Digest([]byte("1 file:b\n2 item:a\n")),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	for _, text := range []string{"", "shop", "a/b/c/d", "a//c", "a/.b", "a/b c", "商店/prod", "a/b\n", "a/" + strings.Repeat("x", 65)} {
		if _, err := ParseScope(text); err == nil {
			t.Errorf("%q passed as a scope", text)
		}
	}
	for _, name := range []string{"", "/a", "a/", "a//b", "./a", "a/../b", `a\b`, "a\x00", "\xff", " a", "..data", "x/.Rollcall-state", strings.Repeat("x", 201)} {
		if (Ref{File, name}).Check() == nil {
			t.Errorf("%q passed as a file", name)
		}
	}
}

func TestACursorSurvivesItsQuery(t *testing.T) {
	sent := Cursor{Instance: "h 1&x=/é", Epoch: "e", Generation: 3, Release: "r", Heard: 4}
	query, _ := url.ParseQuery(sent.Query())
	if got, err := ParseCursor(query); got != sent || err != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
}
