package web_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestEveryWriteIsRecordedAndARefusedOneIsNot(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("pool", "5"), secret(item("key", "opensesame")))
		refused(r, adminapi.Publish, to("pay/prod", changes(file("a.json", "{"))), adminapi.Invalid)
		preview := changes(item("pool", "6"))
		preview.DryRun = true
		call(r, adminapi.Publish, to(shop, preview))
		call(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: preview.Changes}))
		call(r, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop)})
		call(r, adminapi.Publish, staged(canaryFirst, item("pool", "6")))
		call(r, adminapi.SteerRollout, steer("promote"))
		call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1}))
		call(r, adminapi.RevealEntry, adminapi.EntryQuery{ScopePath: at(shop), Name: "key"})
		call(r, adminapi.MarkSpecific, to(shop, adminapi.SpecificRequest{Keys: []adminapi.KeyRef{{Ref: wire.Ref{Kind: wire.Item, Name: "pool"}}}, Specific: true}))
		call(r, adminapi.SetSchema, adminapi.SchemaBody{AppPath: adminapi.AppPath{App: "shop"}, Body: adminapi.SchemaRequest{File: "a.json", Text: "{}"}})
		r.newToken("fleet", "client", shop)
		r.logIn("admin", adminPassword)
		r.tryLogIn("opensesame", "x")
		answer := r.send(http.MethodPost, adminapi.BasePath+"/scopes/"+shop+"/archive", "", "X-Request-Id", "from-the-proxy")
		equal(t, "the id of the answer", answer.header.Get("X-Request-Id"), "from-the-proxy")

		inShop := func(action string) string { return "admin " + action + " " + shop }
		equal(t, "the records", r.audit(""), []string{
			"(server) user.create", inShop("scope.create"), inShop("release.publish"), inShop("draft.discard"), inShop("release.publish"),
			inShop("rollout.promote"), inShop("release.rollback"), inShop("secret.reveal"), inShop("scope.specific"), "admin schema.set shop/*/*",
			inShop("token.create"), "admin session.login", "(unknown) session.refused", inShop("scope.archive"),
		})
		records := call(r, adminapi.ListAudit, adminapi.AuditQuery{}).Records
		equal(t, "the last", []string{records[0].Token, records[0].Address, records[0].RequestID}, []string{"(settings)", "127.0.0.1", "from-the-proxy"})
		contains(t, r.log.String(), "request=from-the-proxy")
		lacks(t, asJSON(records)+r.log.String(), "opensesame")

		for want, filter := range map[int]adminapi.AuditFilter{
			0: {Since: time.Now().Add(time.Hour)}, 1: {Text: "ROLL BACK"}, 3: {Action: "release", Scope: "s*p/*/prod"}, 12: {Actor: "Admin"}, 14: {Until: time.Now().Add(time.Hour)},
		} {
			equal(t, fmt.Sprintf("%+v", filter), len(call(r, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: filter}).Records), want)
		}
	})
}

func TestAnExportHoldsEveryRecordAndNoFormula(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		request := changes(item("pool", "5"))
		request.Message = "北京;=1+1\t@x\n-2, \"q\""
		call(r, adminapi.Publish, to(shop, request))
		r.send(http.MethodDelete, adminapi.BasePath+"/scopes/"+shop+"/draft", "", "X-Request-Id", "-1-1")

		text := r.send(http.MethodGet, adminapi.ExportAudit.Path+"?format=csv", "").body
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
		equal(t, "reading it", err, nil)
		equal(t, "the rows", len(rows), 5)
		equal(t, "the cells", []string{rows[1][5], rows[2][8]}, []string{"'-1-1", "r1 changes item:pool. 北京;'=1+1\t'@x\n'-2, \"q\""})

		var record adminapi.AuditRecord
		equal(t, "reading a line", json.Unmarshal([]byte(r.send(http.MethodGet, adminapi.ExportAudit.Path+"?action=release", "").body), &record), nil)
		equal(t, "its detail", record.Detail, "r1 changes item:pool. "+request.Message)
	})
}

func TestKeyHistoryNamesTheReleasesThatChangedOneKey(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		for _, text := range []string{"a=1", "a=1\nb=1", "a=2\nb=1", "a=2\nb=2", "b=2"} {
			r.publish(shop, file("a.properties", text))
			r.publish(shop, item("noise", text))
		}
		query := adminapi.KeyHistoryQuery{HistoryQuery: adminapi.HistoryQuery{ScopePath: at(shop), Limit: 2}, Name: "a.properties", Key: "a"}
		var found []string
		for more := true; more; more = query.Before != 0 {
			history := call(r, adminapi.ListKeyChanges, query)
			for _, change := range history.Changes {
				found = append(found, fmt.Sprintf("r%d %s %s", change.Release.Revision, change.Change, asJSON(change.New)))
			}
			query.Before = history.Before
		}
		equal(t, "the changes", found, []string{"r9 deleted null", `r5 changed "2"`, `r1 added "1"`})
	})
}
