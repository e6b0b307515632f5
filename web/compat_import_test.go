package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func fromDisconf(entries ...adminapi.Change) adminapi.ImportRequest {
	then := time.Date(2016, 7, 1, 0, 0, 0, 0, time.UTC)
	return adminapi.ImportRequest{Source: "disconf", Prune: true, Entries: entries, History: []adminapi.PastChange{
		{Author: "ann", At: then, Message: "item:a", Changes: []adminapi.Change{item("a", "0")}},
		{At: then.AddDate(1000, 0, 0), Changes: []adminapi.Change{item("gone", "0")}},
	}}
}

func TestAnImportIsWholeRepeatableAndKeepsEditsMadeHere(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		request := fromDisconf(item("a", "1"), item("b", "1"), item("c", "1"), item("d", "1"))
		request.DryRun = true
		rehearsed := call(r, adminapi.Import, to(shop, request))
		refused(r, adminapi.Import, to(shop, fromDisconf(item("a", "1"), file("bad.json", "{"))), adminapi.Invalid, "bad.json")
		equal(t, "scopes after a dry run and a refusal", len(call(r, adminapi.ListScopes, adminapi.ScopeQuery{}).Scopes), 0)

		request.DryRun = false
		equal(t, "the outcome", call(r, adminapi.Import, to(shop, request)), rehearsed)
		equal(t, "releases", []int64{rehearsed.Revision, int64(rehearsed.History)}, []int64{3, 2})
		history := r.history(shop)
		equal(t, "the first release", fmt.Sprint(history[2].Author, history[2].Message, history[2].CreatedAt.Year()), "ann (disconf)Import from disconf: item:a2016")
		equal(t, "a time in the future is kept", history[1].CreatedAt.After(time.Now()), false)
		equal(t, "a second run", call(r, adminapi.Import, to(shop, request)), adminapi.ImportOutcome{Revision: 3, Changed: []string{}, Kept: []string{}, Warnings: []adminapi.Finding{}})

		r.publish(shop, item("a", "edited"), deletion("b"), item("mine", "1"))
		for _, value := range []string{"2", "3"} {
			request = fromDisconf(item("a", "1"), item("b", "1"), item("c", value))
			equal(t, "kept", call(r, adminapi.Import, to(shop, request)).Kept, []string{"item:a", "item:b"})
			equal(t, "entries", r.delivered(shop), map[string]string{"a": "edited", "c": value, "mine": "1"})
		}
		lookalike := changes(item("a", "edited again"))
		lookalike.Message = "Import from disconf"
		call(r, adminapi.Publish, to(shop, lookalike))
		equal(t, "kept whatever its message", call(r, adminapi.Import, to(shop, request)).Kept, []string{"item:a", "item:b"})

		request.Overwrite = true
		call(r, adminapi.Import, to(shop, request))
		equal(t, "entries", r.delivered(shop), map[string]string{"a": "1", "b": "1", "c": "3", "mine": "1"})
	})
}

func TestASecondImportDeclaresTheCharsetThatTheFirstDidNot(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const untouched, edited = "a.properties", "b.properties"
	entries := []adminapi.Change{file(untouched, "name=plain\n"), file(edited, "name=plain\n")}
	call(r, adminapi.Import, to(shop, fromDisconf(entries...)))
	r.publish(shop, setKey(edited, "name", "mine"))

	entries[0].Charset, entries[1].Charset = "us-ascii", "us-ascii"
	second := call(r, adminapi.Import, to(shop, fromDisconf(entries...)))
	equal(t, "changed", second.Changed, []string{"file:" + untouched})
	equal(t, "kept", second.Kept, []string{"file:" + edited})
	equal(t, "a third run", call(r, adminapi.Import, to(shop, fromDisconf(entries...))).Changed, []string{})

	r.publish(shop, setKey(untouched, "name", "中"))
	equal(t, "the files", r.delivered(shop), map[string]string{untouched: "name=\\u4E2D\n", edited: "name=mine\n"})
}

func TestANewChildsPropertiesFileFollowsItsParentsASCII(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	inherited := file("a.properties", "a=1\n")
	inherited.Charset = "us-ascii"
	r.publish(shop, inherited)
	r.extend("shop/qa", shop, file("b.properties", "b=中\n"))
	equal(t, "the new file", r.delivered("shop/qa")["b.properties"], "b=\\u4E2D\n")
}

func TestAnImportNeverGetsAroundReview(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "*/*/prod"}))
	ann, eve := r.newUser("ann", "publisher shop/*/*"), r.newUser("eve", "editor shop/*/*")
	request := fromDisconf(item("a", "1"))
	first := call(ann, adminapi.Import, to(shop, request))
	contains(t, first.NoHistory, "change request")
	equal(t, "the second run's change request", call(ann, adminapi.Import, to(shop, request)).Review, first.Review)
	equal(t, "the stable revision", r.scope(shop).Revision, 0)
	r.act(first.Review, "approve")
	ann.act(first.Review, "publish")
	equal(t, "entries", r.delivered(shop), map[string]string{"a": "1"})
	equal(t, "a third run needs a review", call(ann, adminapi.Import, to(shop, request)).NeedsReview, false)
	equal(t, "a change to what it brought", call(ann, adminapi.Import, to(shop, fromDisconf(item("a", "2")))).NeedsReview, true)

	refused(eve, adminapi.Import, to("shop/qa", request), adminapi.Forbidden, "--review")
	request.Review = true
	equal(t, "an editor's import", call(eve, adminapi.Import, to("shop/qa", request)).NeedsReview, true)
	equal(t, "the stable revision", r.scope("shop/qa").Revision, 0)
}

func TestAnImportWithNoEntriesOnlyPrunes(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	empty := adminapi.ImportRequest{Source: "nacos", Entries: []adminapi.Change{}}
	refused(r, adminapi.Import, to(shop, empty), adminapi.Invalid)
	empty.Prune = true
	refused(r, adminapi.Import, to(shop, empty), adminapi.NotFound)

	call(r, adminapi.Import, to(shop, adminapi.ImportRequest{Source: "nacos", Entries: []adminapi.Change{file("a", "1")}}))
	r.publish(shop, item("mine", "1"))
	call(r, adminapi.Import, to(shop, empty))
	equal(t, "what is left", r.delivered(shop), map[string]string{"mine": "1"})
	call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: shop}))
	equal(t, "the change request of a repetition", call(r, adminapi.Import, to(shop, empty)).Review, 0)
}
