package web_test

import (
	"fmt"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const base = "base/default/prod"

func TestAParentPublishesItsDescendants(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(base, item("port", "5432"), file("db.yaml", "# shared\nhost: db\nport: ${rollcall:port}\nhome: ${HOME}\n"))
		r.extend("team/prod", base, file("db.yaml", "host: team-db\n"))
		r.extend(shop, "team/prod", file("own.json", `{"port": "${rollcall:port}"}`))
		equal(t, "laid over", r.delivered(shop)["db.yaml"], "# shared\nhost: team-db\nport: 5432\nhome: ${HOME}\n")
		keys := call(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), Name: "db.yaml"}).Keys
		equal(t, "origins", []string{keys[0].From, keys[1].From}, []string{"team/default/prod", base})
		contains(t, asJSON(call(r, adminapi.GetUsage, at(base))), `{"item":"port","scope":"shop/1.0/prod","file":"own.json"}`)

		preview := changes(item("port", `6"5`))
		preview.DryRun = true
		affected := call(r, adminapi.Publish, to(base, preview)).Scopes
		equal(t, "affected", fmt.Sprintf("%d %s %t", len(affected), affected[2].Scope, affected[2].Inherited), "3 shop/1.0/prod true")
		contains(t, affected[2].Diff[1].Unified, `+{"port": "6\"5"}`)

		r.publish(base, item("port", "6543"))
		equal(t, "delivered", r.delivered(shop)["own.json"], `{"port": "6543"}`)
		equal(t, "cause", r.history(shop)[0].Cause, base+" r2")
	})
}

func TestPromotionLeavesSpecificKeysAndSecrets(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const staging = "shop/1.0/staging"
		r.publish(staging, file("a.yaml", "url: staging\npool: 9\nbranch: 0072\n"), secret(item("pw", "staging-secret")), item("flag", "on"))
		r.publish(shop, file("a.yaml", "# prod\nurl: prod\npool: 5 # tuned\n"), secret(item("pw", "prod-secret")))
		url := adminapi.KeyRef{Ref: wire.Ref{Kind: wire.File, Name: "a.yaml"}, Key: "url"}
		call(r, adminapi.MarkSpecific, to(shop, adminapi.SpecificRequest{Keys: []adminapi.KeyRef{url}, Specific: true}))
		compared := call(r, adminapi.Compare, adminapi.CompareQuery{ScopePath: at(staging), With: shop})
		equal(t, "rows", len(compared.Rows), 5)
		equal(t, "specific", compared.Rows[0].Cells[1].Specific, true)
		equal(t, "envs", len(call(r, adminapi.CompareEnvs, adminapi.EnvsQuery{AppPath: adminapi.AppPath{App: "shop"}, Version: "1.0"}).Scopes), 2)

		equal(t, "skipped", len(call(r, adminapi.Promote, to(shop, adminapi.PromoteRequest{From: staging})).Skipped), 2)
		want := map[string]string{"a.yaml": "# prod\nurl: prod\npool: 9 # tuned\nbranch: 0072\n", "pw": "prod-secret", "flag": "on"}
		equal(t, "delivered", r.delivered(shop), want)

		call(r, adminapi.CreateScope, with(adminapi.ScopeRequest{Name: "shop/2.0/prod", CopyFrom: shop}))
		equal(t, "copy", r.delivered("shop/2.0/prod"), want)
		equal(t, "copied marks", call(r, adminapi.ListSpecific, at("shop/2.0/prod")).Keys, []adminapi.KeyRef{url})
		found := call(r, adminapi.Search, adminapi.SearchQuery{Text: "POOL", Scope: "shop/*/prod", Limit: 1})
		equal(t, "found", fmt.Sprintf("%s %d %t", found.Matches[0].Scope, found.Matches[0].Line, found.More), "shop/1.0/prod 3 true")
	})
}

func TestAKeyHasOneNameWhereverItsDocumentStands(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		profile := func(name, x string) string {
			return "---\nspring.config.activate.on-profile: " + name + "\nx: " + x + "\n"
		}
		r.publish(base, file("a.yaml", "x: 0\n"+profile("prod", "1")))
		r.extend(shop, base, file("a.yaml", profile("prod", "777")))
		mine := adminapi.KeyRef{Ref: wire.Ref{Kind: wire.File, Name: "a.yaml"}, Key: "#2.x"}
		call(r, adminapi.MarkSpecific, to(shop, adminapi.SpecificRequest{Keys: []adminapi.KeyRef{mine}, Specific: true}))
		r.publish(base, file("a.yaml", "x: 0\n"+profile("dev", "2")+profile("prod", "1")))

		mine.Key = "#3.x"
		equal(t, "marked", call(r, adminapi.ListSpecific, at(shop)).Keys, []adminapi.KeyRef{mine})
		equal(t, "found", call(r, adminapi.Search, adminapi.SearchQuery{Text: "777"}).Matches[0].KeyRef, mine)
		own := adminapi.EntryQuery{ScopePath: at(shop), Name: mine.Name, View: adminapi.View{Own: true}}
		equal(t, "listed", call(r, adminapi.GetEntry, own).Keys[1].Key, mine.Key)
		query := adminapi.KeyHistoryQuery{Kind: "file", Name: mine.Name, Key: mine.Key}
		query.ScopePath, query.Limit = at(shop), 20
		blamed := call(r, adminapi.ListKeyChanges, query).Changes
		equal(t, "blamed", fmt.Sprint(len(blamed), blamed[0].Release.Revision), "1 1")
	})
}

func TestExportThenImportKeepsEveryByte(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(base, item("shared", "1"))
		r.extend(shop, base, file("a.properties", "\ufeff# c\r\n\r\n#ttl=5\r\n"), file("img/x.png", "\x89\x00"), item("n", " 007\n"), secret(item("pw", "hunter2")))
		exported := call(r, adminapi.Export, adminapi.ExportQuery{ScopePath: at(shop)})
		imported := call(r, adminapi.Publish, to("copy/prod", adminapi.PublishRequest{Archive: exported.Zip, Create: true}))
		contains(t, asJSON(imported.Warnings), "item:pw")
		want := r.delivered(shop)
		delete(want, "pw")
		equal(t, "imported", r.delivered("copy/prod"), want)
		equal(t, "a pruning import changes its source", call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Archive: exported.Zip, Prune: true})).Scopes[0].Changed, false)
	})
}

func TestApplyIsIdempotentAndWhole(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("stray", "1"))
		request := adminapi.ApplyRequest{Prune: true, Scopes: []adminapi.ScopeEdit{
			{Scope: shop, Edit: extending([]string{base}, file("a.txt", "${rollcall:k}")).Edit},
			{Scope: base, Edit: changes(item("k", "v"), file("b.json", "{")).Edit},
		}}
		refused(r, adminapi.Apply, with(request), adminapi.Invalid, base, "b.json")
		refused(r, adminapi.GetScope, at(base), adminapi.NotFound)

		request.Scopes[1].Edit = changes(item("k", "v")).Edit
		call(r, adminapi.Apply, with(request))
		equal(t, "delivered", r.delivered(shop), map[string]string{"a.txt": "v", "k": "v"})
		lacks(t, asJSON(call(r, adminapi.Apply, with(request))), `"changed":true`)

		r.answer(shop, "h1", wire.Applied)
		call(r, adminapi.SetPlan, adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: "prod"}, Body: adminapi.Plan{Stages: []string{"1"}}})
		request.Scopes[1].Edit = changes(item("k", "w")).Edit
		call(r, adminapi.Apply, with(request))
		equal(t, "candidate", r.scope(shop).Candidate, 3)
		lacks(t, asJSON(call(r, adminapi.Apply, with(request))), `"changed":true`)
	})
}
