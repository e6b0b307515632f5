package web_test

import (
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestWritingOverASecretConfirmsNoGuess(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const refers = "pw=${rollcall:pw}\npin=${rollcall:pin}\n"
		r.publish(base, secret(item("pw", "earlier")))
		r.publish(base, secret(item("pw", "right")), secret(item("pin", "1")),
			file("db.properties", refers), secret(file("all.properties", "pw=right\n")))
		r.extend(shop, base)
		editor := r.newUser("eve", "editor */*/*")

		answerTo := func(scope string, change adminapi.Change) string {
			tried := changes(change)
			tried.DryRun = true
			answers := []any{call(editor, adminapi.Publish, to(scope, tried))}
			saved := call(editor, adminapi.SaveDraft, to(scope, adminapi.DraftRequest{Changes: tried.Changes}))
			equal(t, "changes in the draft", len(saved.Changes), 1)
			settle := adminapi.SettleRequest{Name: change.Name, Keep: adminapi.KeepMine}
			tried.Changes, tried.Draft = nil, call(editor, adminapi.SettleDraft, to(scope, settle)).Stamp
			answers = append(answers, call(editor, adminapi.Publish, to(scope, tried)),
				call(editor, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(scope), Draft: true}))
			call(editor, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(scope)})

			id := call(editor, adminapi.Publish, to(scope, forReview(change))).Review
			answers = append(answers, editor.review(id).Scopes)
			editor.act(id, "withdraw")
			return strings.NewReplacer("right", "guess", "wrong", "guess").Replace(asJSON(answers))
		}
		for _, scope := range []string{base, shop} {
			for _, write := range []func(string) adminapi.Change{
				func(guess string) adminapi.Change { return secret(item("pw", guess)) },
				func(guess string) adminapi.Change { return setKey("all.properties", "pw", guess) },
				func(guess string) adminapi.Change { return setKey("db.properties", "pw", guess) },
			} {
				equal(t, "the answer to a right guess", answerTo(scope, write("right")), answerTo(scope, write("wrong")))
			}
		}
		same := secret(item("pw", "right"))
		stale := adminapi.DraftRequest{Changes: []adminapi.Change{same}, Base: new(int64(1))}
		refused(editor, adminapi.SaveDraft, to(base, stale), adminapi.Conflict, "has changed since r1")

		// A job that publishes the same secret again makes no release, and who may reveal it is told so beforehand.
		equal(t, "published again", r.newUser("ann", "publisher */*/*").publish(base, same).Scopes[0].Changed, false)
		tried := changes(same)
		tried.DryRun = true
		equal(t, "tried out", call(r, adminapi.Publish, to(base, tried)).Scopes[0].Changed, false)
	})
}

func TestAPlainFileOverASecretOneShowsOnlyItself(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(base, file("app.yaml", "hiddenKey: hidden-value\npool: 1\n"))
		r.extend(shop, base, file("app.yaml", "pool: own-value\n"))
		r.publish(base, secret(adminapi.Change{Name: "app.yaml"}))
		editor := r.newUser("eve", "editor */*/*")
		typed := adminapi.CheckRequest{Name: "app.yaml", Text: "hidden-key: 1\n"}
		seen := editor.past(shop, "app.yaml", "pool") + asJSON([]any{
			call(editor, adminapi.Search, adminapi.SearchQuery{Text: "value"}),
			call(editor, adminapi.CheckFile, to(shop, typed)),
		})
		contains(t, seen, "own-value")
		lacks(t, seen, traces("hiddenKey", "hidden-value")...)
	})
}
