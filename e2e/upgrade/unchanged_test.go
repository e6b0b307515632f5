package upgrade

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// These tests pin cases that both versions treat alike, and that few histories reach.

func TestAFileThatUsesAnOverrideOfANewSecretStaysPlain(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) bool {
		do(t, c, adminapi.Publish, to(parent, changing(item("password", "hunter2"))))
		own := changing(item("password", "none"), file("db.txt", "${rollcall:password}"))
		do(t, c, adminapi.Publish, to(child, extending(own, parent)))
		do(t, c, adminapi.Publish, to(parent, changing(secret(item("password", "hunter2")))))
		return do(t, c, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(child), Name: "db.txt"}).HoldsSecret
	})
	equal(t, "it holds a secret on the released server", before, false)
	equal(t, "it holds a secret on today's", now, false)
}

func TestAWarningOfAPlainCopyNamesItsScope(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) []adminapi.Finding {
		do(t, c, adminapi.Publish, to(parent, changing(item("password", "hunter2"), item("copy", "hunter2"))))
		do(t, c, adminapi.Publish, to(child, extending(changing(), parent)))
		return do(t, c, adminapi.Publish, to(parent, changing(secret(item("password", "hunter2"))))).Warnings
	})
	equal(t, "today's warnings", now, before)
	equal(t, "their scope", now[0].Scope, parent)
}
