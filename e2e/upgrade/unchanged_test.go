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
	now[0].Phrase = nil // the released server has no codes
	equal(t, "today's warnings", now, before)
	equal(t, "their scope", now[0].Scope, parent)
}

func TestAKeyUnderACommentIsEditedAlike(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) (texts []string) {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "# limits\nmax: 1\nmin: 1\n"))))
		do(t, c, adminapi.Publish, to(child, extending(changing(file(layered, "# limits\nmax: 2\n")), parent)))
		texts = append(texts, textIn(t, c, child))
		for _, edit := range []adminapi.KeyEdit{{Key: "max", Value: "3"}, {Key: "max", Delete: true}} {
			do(t, c, adminapi.Publish, to(parent, editing(edit)))
			texts = append(texts, textIn(t, c, parent))
		}
		return texts
	})
	equal(t, "today's texts", now, before)
	equal(t, "the child's", now[0], "# limits\nmax: 2\nmin: 1\n")
}
