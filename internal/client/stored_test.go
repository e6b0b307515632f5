package client

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// The copy is as the first release wrote it, and is never written again.
func TestTheFirstReleasesCopyOpensWhole(t *testing.T) {
	scope := wire.Scope{App: "shop", Version: "default", Env: "prod"}
	release, err := newCache(Options{CacheDir: "testdata/stored/1", Scope: scope, Servers: []string{"http://127.0.0.1:18471"}}).load(false)
	if err != nil || release == nil {
		t.Fatalf("got %+v, %v", release, err)
	}
	if release.Revision != 2 || len(release.Entries) != 3 || string(release.Entries[0].Content) != "\x00\xff" {
		t.Errorf("got %+v", release)
	}
}
