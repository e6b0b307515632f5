package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// search lists the matches as "SCOPE NAME#KEY=VALUE", with the ancestor after a "<".
func (r *replica) search(text, scope string) (lines []string) {
	r.t.Helper()
	for _, m := range call(r, adminapi.Search, adminapi.SearchQuery{Text: text, Scope: scope}).Matches {
		line := fmt.Sprintf("%s %s#%s=%s", m.Scope, m.Name, m.Key, m.Value)
		if m.InheritedFrom != "" {
			line += fmt.Sprintf(" <%s +%d", m.InheritedFrom, m.AlsoIn)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestSearchFindsWhatAChildInheritsAndNothingThatItHides(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const base, a, b = "base/1/prod", "shop/1/a", "shop/1/b"
		r.publish(base,
			file("app.yaml", "# ask dba.corp\ndb: db.corp\ncache: cache.corp\n"), file("hosts.txt", "mail.corp\n"),
			file("keys.properties", "vault=vault.corp\n"), item("queue", "queue.corp"), secret(item("pw", "pw.corp")))
		r.extend(a, base,
			file("app.yaml", "cache: own.corp\n"), item("queue", "none"), file("hosts.txt", "none\n"),
			secret(file("keys.properties", "other=1\n")))
		r.extend(b, base)
		ofA, ofB := r.newToken("a", "viewer", a), r.newToken("b", "viewer", b)

		equal(t, "for the child that overrides", ofA.search(".CORP ", ""), []string{
			a + " app.yaml#cache=own.corp",
			a + " app.yaml#db=db.corp <base/1/prod +0",
			a + " app.yaml#=# ask dba.corp <base/1/prod +0",
		})
		for text, want := range map[string]string{
			"mail.corp": "hosts.txt#=mail.corp", "queue.": "queue#=queue.corp", "db: db": "app.yaml#=db: db.corp",
		} {
			equal(t, "for the other child", ofB.search(text, ""), []string{b + " " + want + " <base/1/prod +0"})
		}
		equal(t, "in the hidden parent", ofB.search("corp", "base"), nil)
		right, wrong := adminapi.SearchQuery{Text: "pw.corp"}, adminapi.SearchQuery{Text: "pw.wrong"}
		equal(t, "a right guess", call(ofB, adminapi.Search, right), call(ofB, adminapi.Search, wrong))
		equal(t, "secrets skipped", call(ofB, adminapi.Search, right).SecretsSkipped, true)

		equal(t, "for both children", r.newToken("both", "viewer", "shop/*/*").search("db.corp", ""), []string{
			a + " app.yaml#db=db.corp <base/1/prod +0", b + " app.yaml#db=db.corp <base/1/prod +0",
		})
		equal(t, "with the parent", r.search("db.corp", ""), []string{base + " app.yaml#db=db.corp"})
		equal(t, "with a filter", r.search("db.corp", "shop/*"), []string{a + " app.yaml#db=db.corp <base/1/prod +1"})
		first := call(ofA, adminapi.Search, adminapi.SearchQuery{Text: "corp", Limit: 2})
		equal(t, "the limit", []any{len(first.Matches), first.More}, []any{2, true})

		// A child that is behind its parent still delivers the earlier value.
		r.publish(base, setKey("app.yaml", "db", "next.corp"))
		call(r, adminapi.Rollback, to(b, adminapi.RollbackRequest{Revision: 1}))
		equal(t, "what stayed behind", r.search("db.corp", ""), []string{b + " app.yaml#db=db.corp <base/1/prod +0"})
		equal(t, "what did not change", r.search("dba", ""), []string{base + " app.yaml#=# ask dba.corp"})

		r.publish(base, adminapi.Change{Kind: "file", Name: "app.yaml", Secret: new(true)})
		equal(t, "an earlier value of what has become secret", r.search("db.corp", ""), nil)
		equal(t, "the same for the child", ofB.search("db.corp", ""), nil)

		r.publish("top/prod", file("twice.txt", "same\nsame\n"))
		r.extend("twice/a", "top/prod")
		r.extend("twice/b", "top/prod")
		const twice = "twice/default/a twice.txt#=same <top/default/prod "
		equal(t, "a line that stands twice", r.search("same", "twice"), []string{twice + "+1", twice + "+0"})

		const dev = "spring.config.activate.on-profile: dev\n"
		r.publish("docs/prod", file("application.yaml", "a: 1\n---\n"+dev+"db: dev.corp\n"))
		r.extend("docs/child", "docs/prod", file("application.yaml", dev+"own: dev.corp\n"))
		equal(t, "in a file of several documents", r.search("dev.corp", "docs/child"), []string{
			"docs/default/child application.yaml##2.own=dev.corp",
			"docs/default/child application.yaml##2.db=dev.corp <docs/default/prod +0",
		})

		r.publish("long/prod", item("list", strings.Repeat("x", 400)+"Zürich"+strings.Repeat("y", 400)))
		long := call(r, adminapi.Search, adminapi.SearchQuery{Text: "ZÜRICH", Scope: "long"})
		contains(t, long.Matches[0].Value, "…x", "xZürichy", "y…")
		equal(t, "secrets skipped where there are none", long.SecretsSkipped, false)
	})
}

func TestAuditSearchFindsActionsAndScopesAsPeopleSpellThem(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		request := changes(item("pool", "5"))
		request.Message = "École à Zürich (50%) [x]"
		call(r, adminapi.Publish, to("shop/prod", request))
		r.publish("shop/2.0/test", item("pool", "5"))
		r.publish("pay/prod", item("pool", "5"))
		const prod, test, pay = "shop/default/prod", "shop/2.0/test", "pay/default/prod"
		for filter, want := range map[adminapi.AuditFilter][]string{
			{Scope: "shop/default"}:                            {prod},
			{Scope: "shop/prod"}:                               {prod},
			{Scope: "shop/2.0 "}:                               {test},
			{Scope: "shop/*"}:                                  {test, prod},
			{Scope: "prod"}:                                    {pay, prod},
			{Text: "shop/default"}:                             {prod},
			{Text: "shop/prod"}:                                {prod},
			{Text: "2.0"}:                                      {test},
			{Text: " Release.Publish "}:                        {pay, test, prod},
			{Text: "éCOLE À zÜrich (50%) [x]"}:                 {prod},
			{Text: "学校", TextAlso: "ÉCOLE"}:                    {prod},
			{Text: "2.0", TextAlso: "école"}:                   {test, prod},
			{Text: "é.ole"}:                                    nil,
			{Text: "é*"}:                                       nil,
			{Text: "发布", TextActions: "release.publish,x"}:     {pay, test, prod},
			{Text: "发布", TextActions: "release", Scope: "pay"}: {pay},
		} {
			filter.Action = "release"
			var scopes []string
			for _, record := range call(r, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: filter}).Records {
				scopes = append(scopes, record.Scope)
			}
			equal(t, fmt.Sprintf("%+v", filter), scopes, want)
		}
		owner := r.newToken("owner", "owner", "pay/*/*")
		wide := adminapi.AuditFilter{Text: "shop/prod", TextActions: "release,scope"}
		lacks(t, asJSON(call(owner, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: wide})), "shop")
	})
}
