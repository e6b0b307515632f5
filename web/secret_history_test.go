package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func makeSecret(file, key string) adminapi.PublishRequest {
	return adminapi.PublishRequest{MakeSecret: []adminapi.SecretKey{{File: file, Key: key}}}
}

// past is all that a viewer can learn of a scope's releases, and of one key.
func (r *replica) past(scope, file, key string) string {
	blame := adminapi.KeyHistoryQuery{Kind: string(wire.File), Name: file, Key: key}
	blame.ScopePath, blame.Limit = at(scope), 20
	answers := []any{r.history(scope), call(r, adminapi.ListKeyChanges, blame)}
	for _, release := range r.history(scope) {
		for _, own := range []bool{false, true} {
			view := adminapi.View{Revision: release.Revision, Own: own}
			diff := adminapi.DiffQuery{ScopePath: at(scope), To: view.Revision, Own: own}
			answers = append(answers, call(r, adminapi.GetDiff, diff))
			listed := call(r, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: at(scope), View: view})
			for _, entry := range listed.Entries {
				query := adminapi.EntryQuery{ScopePath: at(scope), View: view, Name: entry.Name}
				answers = append(answers, entry, call(r, adminapi.GetEntry, query))
			}
		}
	}
	return asJSON(answers)
}

func (r *replica) revealed(scope, name string, revision int64) string {
	query := adminapi.EntryQuery{ScopePath: at(scope), View: adminapi.View{Revision: revision}, Name: name}
	return string(call(r, adminapi.RevealEntry, query).Content)
}

func TestAKeyMadeSecretLeavesNoTrace(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		text := func(password string, pool int) string {
			return fmt.Sprintf("db:\n  password: %q # rotate\n  pool: %d\n", password, pool)
		}
		// Enough entries for a manifest of several parts.
		first := []adminapi.Change{file("app.yaml", "db:\n  secret: first-value\n")}
		for i := range 40 {
			first = append(first, item(fmt.Sprint("filler", i), "x"))
		}
		r.publish(base, first...)
		r.extend(shop, base, file("app.yaml", "name: shop\n"))
		r.publish(base, file("app.yaml", text("first-value", 1)))
		contains(t, asJSON(r.publish(base, file("app.yaml", text("second-value", 2))).Warnings), "make-secret")
		ann := r.newUser("ann", "publisher */*/*")
		draft := adminapi.DraftRequest{Changes: []adminapi.Change{setKey("app.yaml", "db.pool", "3")}}
		call(ann, adminapi.SaveDraft, to(base, draft))
		request := call(ann, adminapi.Publish, to(base, forReview(setKey("app.yaml", "db.pool", "4")))).Review
		later := changes(setKey("app.yaml", "db.pool", "5"))
		later.At = new(time.Now().Add(time.Hour))
		call(r, adminapi.Publish, to(base, later))
		rotation := adminapi.DraftRequest{Changes: []adminapi.Change{setKey("app.yaml", "db.password", "third-value")}}
		call(r, adminapi.SaveDraft, to(base, rotation))
		inChild := r.delivered(shop)["app.yaml"]

		call(ann, adminapi.Publish, to(base, makeSecret("app.yaml", "db.password")))
		equal(t, "delivered", r.delivered(base)["app.yaml"], text("second-value", 2))
		equal(t, "delivered to the child", r.delivered(shop)["app.yaml"], inChild)
		equal(t, "an earlier release", r.revealed(base, "app.yaml", 2), text("first-value", 1))
		equal(t, "the child's", r.revealed(shop, "app.yaml", 3), inChild)
		contains(t, ann.past(base, "app.yaml", "db.pool"), `"old":"1","new":"2"`, "${rollcall:db.password}")

		seen := ann.past(base, "app.yaml", "db.password") + ann.past(shop, "app.yaml", "db.password") + asJSON([]any{
			call(ann, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(base), Draft: true}), ann.review(request),
			call(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(base), Draft: true}),
			call(ann, adminapi.Search, adminapi.SearchQuery{Text: "password"}),
			call(r, adminapi.ListAudit, adminapi.AuditQuery{}),
		})
		hidden := traces("first-value", "second-value", "third-value",
			text("first-value", 1), text("second-value", 2), inChild)
		lacks(t, seen, hidden...)
		contains(t, seen, "secret.hide")

		// What was under way still says what its author meant, and so does the past.
		for _, author := range []*replica{ann, r} {
			stamp := call(author, adminapi.GetDraft, at(base)).Stamp
			call(author, adminapi.Publish, to(base, adminapi.PublishRequest{Draft: stamp}))
		}
		equal(t, "after both drafts", r.delivered(base)["app.yaml"], text("third-value", 3))
		call(r, adminapi.Rollback, to(base, adminapi.RollbackRequest{Revision: 2, WithSecrets: true}))
		equal(t, "rolled back", r.delivered(base)["app.yaml"], text("first-value", 1))
		lacks(t, r.dump()+r.log.String(), hidden...)
	})
}

func TestADeletedEntrysHistoryBecomesSecretByReview(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(base, file("old.properties", "k=file-value"), item("pw", "item-value"), item("n", "1"))
		r.extend(shop, base, file("uses.txt", "${rollcall:pw}"))
		r.publish(shop, deletion("uses.txt"))
		r.publish(base, deletion("old.properties"), deletion("pw"))
		call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: base}))
		ann := r.newUser("ann", "publisher */*/*")

		mark := func(name string) adminapi.Change { return secret(adminapi.Change{Name: name}) }
		id := ann.publish(base, mark("old.properties"), mark("pw")).Review
		contains(t, asJSON(r.review(id)), "its history becomes secret")
		contains(t, ann.past(base, "old.properties", "k"), "file-value")
		r.act(id, "approve")
		ann.act(id, "publish")

		hidden := traces("file-value", "k=file-value", "item-value")
		lacks(t, ann.past(base, "old.properties", "k")+ann.past(shop, "old.properties", "k"), hidden...)
		equal(t, "revealed", r.revealed(shop, "uses.txt", 1), "item-value")
		equal(t, "delivered", r.delivered(shop), map[string]string{"n": "1"})
		lacks(t, r.dump(), hidden...)
	})
}

func TestADraftKeepsSecretsSecret(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const key = "-----BEGIN PRIVATE KEY-----\nbm90IGEga2V5\n"
		plain := file("old.key", key)
		plain.Secret = new(false)
		r.publish(shop, secret(item("pw", "opensesame")), file("db.properties", "pw=${rollcall:pw}"), plain)
		editor := r.newUser("eve", "editor */*/*")
		save := func(change adminapi.Change) adminapi.ScopeBody[adminapi.DraftRequest] {
			return to(shop, adminapi.DraftRequest{Changes: []adminapi.Change{change}})
		}
		var answers []string
		for _, text := range []string{"pw=opensesame", "pw=wrongguess"} {
			refusal := refused(editor, adminapi.SaveDraft, save(file("db.properties", text)), adminapi.Invalid, "--own")
			typed := adminapi.CheckRequest{Name: "db.properties", Text: text}
			checked := call(editor, adminapi.CheckFile, to(shop, typed))
			equal(t, "what a check finds", asJSON(checked.Findings), asJSON(refusal.Findings))
			answers = append(answers, asJSON([]any{refusal.Detail, refusal.Findings, checked.Findings}))
		}
		equal(t, "the answer to a right guess", answers[0], answers[1])
		leaked := adminapi.CheckRequest{Name: "other.txt", Text: "opensesame"}
		contains(t, asJSON(call(r, adminapi.CheckFile, to(shop, leaked)).Findings), "holds the value of the secret")
		equal(t, "findings for who may not reveal", len(call(editor, adminapi.CheckFile, to(shop, leaked)).Findings), 0)

		// Once it is said to be meant, the draft can be edited further.
		meant := file("db.properties", "pw=other")
		meant.Literal = true
		call(editor, adminapi.SaveDraft, save(meant))
		call(editor, adminapi.SaveDraft, save(file("db.properties", "pw=other\nn=1")))

		call(editor, adminapi.SaveDraft, save(file("new.key", "")))
		call(editor, adminapi.SaveDraft, save(file("new.key", key)))
		marks := map[string]string{}
		listed := adminapi.EntriesQuery{ScopePath: at(shop), View: adminapi.View{Draft: true}}
		for _, entry := range call(editor, adminapi.ListEntries, listed).Entries {
			marks[entry.Name] = fmt.Sprint(entry.Secret, ",", entry.Exposed)
		}
		equal(t, "the keys", []string{marks["new.key"], marks["old.key"]}, []string{"true,", "false,private key"})
	})
}
