package web_test

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func folderOf(scope string, changes ...adminapi.Change) adminapi.ScopeEdit {
	return adminapi.ScopeEdit{Scope: scope, Edit: adminapi.Edit{Changes: changes}}
}

func TestAViewerSeesDriftAndCannotGuessSecrets(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		tree := []adminapi.ScopeEdit{folderOf(base, item("pool", "5")), folderOf(shop, item("n", "1"))}
		tree[1].Extends = &[]string{base}
		viewer := r.newToken("drift", "viewer", "*/*/*")
		check := func() adminapi.Drift {
			return call(viewer, adminapi.CheckDrift, with(adminapi.DriftRequest{Scopes: tree, Prune: true}))
		}
		equal(t, "missing", []bool{check().Drifted, check().Scopes[1].Missing}, []bool{true, true})
		call(r, adminapi.Apply, with(adminapi.ApplyRequest{Scopes: tree}))
		r.publish(shop, secret(item("pw", "opensesame")))
		equal(t, "drift after the apply, with a secret that it does not manage", check().Drifted, false)

		tree[1].Changes = append(tree[1].Changes, item("pw", "opensesame"))
		right := asJSON(check())
		tree[1].Changes[1] = item("pw", "wrong")
		equal(t, "the answer to a wrong guess", asJSON(check()), right)
		contains(t, right, `"secrets":["item:pw"]`)
		tree[1].Changes = tree[1].Changes[:1]

		// A rollout of what the folder has is no drift, until it is turned back.
		tree[1].Changes[0] = item("n", "2")
		staged := adminapi.ApplyRequest{Scopes: tree, Plan: &adminapi.Plan{Stages: []string{"1"}, Manual: true}}
		call(r, adminapi.Apply, with(staged))
		equal(t, "drift in the rollout", check().Drifted, false)
		call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{}))
		contains(t, asJSON(check()), `"drifted":true`, "as in r3, which was turned back")
		withheld := []adminapi.Withheld{{Scope: shop, Kind: "item", Name: "n", Revision: 3}}
		equal(t, "withheld", call(r, adminapi.Apply, with(staged)).Withheld, withheld)

		tree[0].Changes[0], tree[1].Changes[0] = item("pool", "500"), item("n", "1")
		call(r, adminapi.Apply, with(adminapi.ApplyRequest{Scopes: tree}))
		call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 2}))
		equal(t, "delivered", r.delivered(shop)["pool"], "5")
		equal(t, "behind", check().Scopes[1].Behind, []string{base})

		stranger := r.newToken("other", "viewer", "other/*/*")
		refused(stranger, adminapi.CheckDrift, with(adminapi.DriftRequest{Scopes: tree}), adminapi.Forbidden)
	})
}
