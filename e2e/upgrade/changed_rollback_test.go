package upgrade

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestARollbackRestoresWhatInstancesHeld(t *testing.T) {
	t.Parallel()
	type effect struct{ TakesInheritedBack, PartsASecret bool }
	before, now := onBothVersions(t, func(c *adminapi.Client) (e effect) {
		do(t, c, adminapi.Publish, to(parent, changing(item("rate", "1"), secret(item("key", "old")))))
		do(t, c, adminapi.Publish, to(child, extending(changing(), parent)))
		do(t, c, adminapi.Publish, to(parent, changing(item("rate", "2"))))
		e.TakesInheritedBack = do(t, c, adminapi.Rollback, to(child, adminapi.RollbackRequest{Revision: 1})).Scopes[0].Changed
		do(t, c, adminapi.Publish, to(parent, changing(item("rate", "3"), item("key", "new"))))
		e.PartsASecret = !ask(t, c, adminapi.Rollback, to(parent, adminapi.RollbackRequest{Revision: 2})).refused()
		return e
	})
	equal(t, "on the released server", before, effect{PartsASecret: true})
	equal(t, "on today's", now, effect{TakesInheritedBack: true})
}

func TestAnApplyLeavesHotfixesAndSecrets(t *testing.T) {
	t.Parallel()
	type effect struct{ Prunes, Overwrites bool }
	before, now := onBothVersions(t, func(c *adminapi.Client) (e effect) {
		folder := adminapi.ScopeEdit{Scope: child, Edit: changing(item("rate", "1")).Edit}
		tree := with(adminapi.ApplyRequest{Scopes: []adminapi.ScopeEdit{folder}, Prune: true})
		do(t, c, adminapi.Apply, tree)
		do(t, c, adminapi.Publish, to(child, changing(secret(item("key", "opensesame")))))
		e.Prunes = do(t, c, adminapi.Apply, tree).Scopes[0].Changed
		do(t, c, adminapi.Publish, to(child, changing(item("rate", "2"))))
		e.Overwrites = !ask(t, c, adminapi.Apply, tree).refused()
		return e
	})
	equal(t, "on the released server", before, effect{true, true})
	equal(t, "on today's", now, effect{})
}
