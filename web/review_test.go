package web_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func forReview(list ...adminapi.Change) adminapi.PublishRequest {
	request := changes(list...)
	request.Review = true
	return request
}

// eachTeam has the shop at pool=5 in a protected env, with two of its publishers.
func eachTeam(t *testing.T, test func(t *testing.T, r, ann, bob *replica)) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("pool", "5"))
		refused(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "*/prod"}), adminapi.Invalid, "which versions")
		call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "prod"}))
		test(t, r, r.newUser("ann", "publisher */*/* reveal"), r.newUser("bob", "publisher shop/*/*"))
	})
}

func (r *replica) review(id int64) adminapi.ReviewDetail {
	r.t.Helper()
	return call(r, adminapi.GetReview, adminapi.ReviewDetailQuery{IDPath: adminapi.IDPath{ID: id}})
}

// step names the stamp that the caller sees now.
func (r *replica) step(id int64, action string) adminapi.ReviewBody {
	r.t.Helper()
	return adminapi.ReviewBody{IDPath: adminapi.IDPath{ID: id}, Body: adminapi.ReviewAction{Action: action, Text: "so be it", Stamp: r.review(id).Stamp}}
}

func (r *replica) act(id int64, action string) adminapi.ReviewDetail {
	r.t.Helper()
	return call(r, adminapi.ActOnReview, r.step(id, action))
}

func TestAProtectedPublishWaitsForSomeoneElse(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		ci := ann.newToken("ci", "publisher", shop)
		id := ci.publish(shop, item("pool", "9"), secret(item("key", "opensesame"))).Review
		equal(t, "what is delivered", r.delivered(shop), map[string]string{"pool": "5"})
		shown := bob.review(id)
		contains(t, asJSON(shown), `-5\n+9`, `"waitsForCaller":true`)
		lacks(t, asJSON(shown), traces("opensesame")...)
		for _, author := range []*replica{ann, ci} {
			refused(author, adminapi.ActOnReview, author.step(id, "approve"), adminapi.Forbidden, "is yours")
			refused(author, adminapi.ActOnReview, author.step(id, "publish"), adminapi.Conflict, "lacks an approval", shop)
		}
		editor := r.newToken("editor", "editor", shop)
		refused(editor, adminapi.ActOnReview, editor.step(id, "approve"), adminapi.Forbidden)
		editor.act(id, "comment")
		equal(t, "the state", bob.act(id, "approve").State, "approved")
		equal(t, "what waits on the home page", call(ann, adminapi.GetOverview, adminapi.None{}).Reviews[0].WaitsForCaller, true)

		equal(t, "the revision", ann.act(id, "publish").Outcome.Scopes[0].Revision, 2)
		equal(t, "what is delivered", r.delivered(shop), map[string]string{"pool": "9", "key": "opensesame"})
		equal(t, "the release", []any{r.history(shop)[0].Author, r.history(shop)[0].Review}, []any{"ann (token ci)", id})
		refused(ann, adminapi.ActOnReview, ann.step(id, "publish"), adminapi.Conflict, "already published")
		equal(t, "the records", r.audit("review,release")[1:], []string{
			"ann review.open " + shop, "admin review.comment " + shop, "bob review.approve " + shop, "ann release.publish " + shop, "ann review.publish " + shop,
		})
		ann.publish(shop, secret(item("key", "hunter2")))
		lacks(t, r.dump(), traces("opensesame", "hunter2")...)
	})
}

func TestNoPathGetsAroundReview(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, _, _ *replica) {
		call(r, adminapi.Unprotect, adminapi.ProtectionQuery{Scope: "*/*/prod"})
		r.publish("common/all", item("region", "eu"))
		r.publish("shop/qa", item("pool", "7"))
		r.extend(shop, "common/all", file("a.properties", "n=1"))
		call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "*/*/prod"}))
		before := r.delivered(shop)
		later, temporary := changes(item("pool", "6")), changes(item("pool", "6"))
		later.At, temporary.RevertAfterSeconds = new(time.Now()), 60
		draft := call(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: []adminapi.Change{item("pool", "6")}}))
		archive := call(r, adminapi.Export, adminapi.ExportQuery{ScopePath: at("shop/qa")}).Zip

		for path, outcome := range map[string]adminapi.Outcome{
			"set":       r.publish(shop, setKey("a.properties", "n", "2")),
			"draft":     call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Draft: draft.Stamp})),
			"import":    call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Archive: archive})),
			"schedule":  call(r, adminapi.Publish, to(shop, later)),
			"temporary": call(r, adminapi.Publish, to(shop, temporary)),
			"extends":   call(r, adminapi.Publish, to(shop, extending([]string{}))),
			"promote":   call(r, adminapi.Promote, to(shop, adminapi.PromoteRequest{From: "shop/qa"})),
			"rollback":  call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1})),
			"parent":    r.publish("common/all", item("region", "us")),
			"copy":      {Review: call(r, adminapi.CreateScope, with(adminapi.ScopeRequest{Name: "shop/2/prod", CopyFrom: shop})).Review},
			"apply": call(r, adminapi.Apply, with(adminapi.ApplyRequest{Scopes: []adminapi.ScopeEdit{
				{Scope: "shop/qa", Edit: changes(item("pool", "8")).Edit}, {Scope: shop, Edit: changes(item("pool", "8")).Edit},
			}})),
		} {
			if outcome.Review == 0 || outcome.Schedule != nil {
				t.Errorf("%s: %+v", path, outcome)
			}
		}
		equal(t, "the shop", r.delivered(shop), before)
		equal(t, "the releases", len(call(r, adminapi.ListRecent, adminapi.RecentQuery{}).Releases), 4)
		equal(t, "the schedules", len(call(r, adminapi.ListSchedules, at(shop)).Schedules), 0)
	})
}

func TestAnApprovalIsVoidOnceTheResolvedDiffThePlanOrTheApproverChanges(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		urgently := func(list ...adminapi.Change) {
			request := changes(list...)
			request.Emergency = "the site is down"
			call(r, adminapi.Publish, to(shop, request))
		}
		id := ann.publish(shop, file("a.txt", "${rollcall:pool}")).Review
		for name, change := range map[string]func(){
			"an item that it refers to": func() { urgently(item("pool", "1"+r.delivered(shop)["pool"])) },
			"the default plan": func() {
				call(r, adminapi.SetPlan, adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: "prod"}, Body: adminapi.Plan{Stages: []string{"100%"}}})
			},
			"an amendment": func() {
				ann.act(id, "draft")
				draft := call(ann, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: []adminapi.Change{item("more", "1")}}))
				request := adminapi.PublishRequest{Draft: draft.Stamp}
				request.Amend = id
				equal(t, "the amended request", call(ann, adminapi.Publish, to(shop, request)).Review, id)
			},
		} {
			read := bob.step(id, "approve")
			call(bob, adminapi.ActOnReview, read)
			change()
			refused(ann, adminapi.ActOnReview, adminapi.ReviewBody{IDPath: read.IDPath, Body: adminapi.ReviewAction{Action: "publish"}}, adminapi.Conflict, "lacks an approval")
			refused(bob, adminapi.ActOnReview, read, adminapi.Conflict, "look at it again")
			if notes := bob.review(id).Notes; slices.ContainsFunc(notes, func(n adminapi.ReviewNote) bool { return n.Kind == "approve" && !n.Void }) {
				t.Fatalf("after %s: %+v", name, notes)
			}
			_, _ = try(r, adminapi.DeletePlan, adminapi.EnvPath{Env: "prod"})
			urgently(item("pool", "2"+r.delivered(shop)["pool"]))
		}
		bob.act(id, "approve")
		r.grant("user:bob", "viewer shop/*/*")
		equal(t, "without the approver's right", ann.review(id).State, "open")
		r.grant("user:bob", "publisher shop/*/*")
		urgently(item("unrelated", "1"))
		ann.act(id, "publish")
		equal(t, "what is delivered", r.delivered(shop)["a.txt"], r.delivered(shop)["pool"])
	})
}

func TestAParentsChangeNeedsAnApprovalForEachProtectedDescendant(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish("common/all", item("region", "eu"))
		r.extend(shop, "common/all")
		r.extend("pay/prod", "common/all")
		call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "*/*/prod"}))
		author, bob := r.newUser("ann", "owner common/*/*"), r.newUser("bob", "publisher shop/*/*")
		urgent := changes(item("region", "us"))
		urgent.Emergency = "now"
		lacks(t, refused(author, adminapi.Publish, to("common/all", urgent), adminapi.Forbidden).Detail, "shop", "pay")
		id := author.publish("common/all", item("region", "us")).Review
		partly := bob.act(id, "approve")
		lacks(t, asJSON(partly), "pay/")
		equal(t, "the state", []any{partly.State, partly.Outcome.Hidden}, []any{"open", 2})
		r.act(id, "approve")
		author.act(id, "publish")
		equal(t, "the descendants", []string{r.delivered(shop)["region"], r.delivered("pay/prod")["region"]}, []string{"us", "us"})
	})
}

func TestEmergenciesStagesAndRejectionsInAProtectedEnv(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		owner, editor := r.newToken("owner", "owner", "shop/*/*"), r.newToken("editor", "editor", "shop/*/*")
		urgent := changes(item("pool", "6"))
		urgent.Emergency = "the site is down"
		refused(owner, adminapi.Unprotect, adminapi.ProtectionQuery{Scope: "*/*/prod"}, adminapi.Forbidden)
		call(owner, adminapi.Publish, to(shop, urgent))
		call(owner, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1, Passage: urgent.Passage}))
		equal(t, "the mark", r.history(shop)[0].Emergency, "the site is down")
		equal(t, "the records", len(r.audit("release.emergency")), 2)

		id := call(ann, adminapi.Publish, staged(canaryFirst, item("pool", "7"))).Review
		bob.act(id, "approve")
		equal(t, "the stages", ann.act(id, "publish").Outcome.Scopes[0].Plan.Stages, []string{"id:h1", "100%"})
		refused(ann, adminapi.SteerRollout, steer("promote"), adminapi.Forbidden, "needs an owner")
		call(ann, adminapi.SteerRollout, steer("abort"))

		id = call(editor, adminapi.Publish, to("shop/qa", forReview(item("pool", "1")))).Review
		equal(t, "the state", bob.act(id, "reject").State, "rejected")
		refused(bob, adminapi.ActOnReview, bob.step(id, "approve"), adminapi.Conflict, "already rejected")
		equal(t, "the revision", r.scope("shop/qa").Revision, 0)
	})
}

func TestAScheduleGoesOutOnlyAsItWasApproved(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		approved := changes(item("pool", "6"))
		approved.At, approved.RevertAfterSeconds = new(time.Now()), 1
		id := call(ann, adminapi.Publish, to(shop, approved)).Review
		bob.act(id, "approve")
		equal(t, "the state", ann.act(id, "publish").State, "scheduled")
		testenv.Eventually(t, "it has gone out, and been undone", func() bool { return r.scope(shop).Revision == 3 })
		equal(t, "the pool", r.delivered(shop)["pool"], "5")

		// This one is set before its scope is protected. A machine too slow for that gets more time.
		early := changes(item("pool", "7"))
		for attempt := 1; ; attempt++ {
			scope := fmt.Sprintf("shop/env%d", attempt)
			early.At = new(time.Now().Add(time.Duration(attempt) * time.Second))
			call(ann, adminapi.Publish, to(scope, early))
			call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: scope}))
			if time.Now().Before(*early.At) {
				contains(t, r.awaitSchedule(scope, "failed").Error, "has become change request")
				equal(t, "the revision", r.scope(scope).Revision, 0)
				equal(t, "its author", call(r, adminapi.ListReviews, adminapi.ReviewQuery{Scope: scope}).Reviews[0].Author, "ann")
				return
			}
		}
	})
}

func TestARepeatedApplyAsksOnceAndOnlyForWhatChanges(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		r.publish("pay/qa", item("x", "1"))
		apply := func(pool, message string) int64 {
			return call(ann, adminapi.Apply, with(adminapi.ApplyRequest{Message: message, Passage: adminapi.Passage{Review: true}, Scopes: []adminapi.ScopeEdit{
				{Scope: "pay/qa", Edit: changes(item("x", "1")).Edit}, {Scope: shop, Edit: changes(item("pool", pool)).Edit},
			}})).Review
		}
		equal(t, "the requests", []int64{apply("8", "first"), apply("8", "again"), apply("9", "first")}, []int64{1, 1, 2})
		equal(t, "after an approval for the shop alone", bob.act(1, "approve").State, "approved")
	})
}

func TestAmendingLosesNothingUnnoticed(t *testing.T) {
	eachTeam(t, func(t *testing.T, _, ann, _ *replica) {
		id := ann.publish(shop, item("pool", "9")).Review
		ann.act(id, "draft")
		ann.act(id, "draft")
		call(ann, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: []adminapi.Change{item("pool", "10")}}))
		refused(ann, adminapi.ActOnReview, ann.step(id, "draft"), adminapi.Conflict, "item:pool")
	})
}

func TestAChangeRequestIsBlockedOnceItWouldNoLongerBeWhatWasAskedFor(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, _ *replica) {
		urgent := changes(item("pool", "6"))
		urgent.Emergency = "now"
		call(r, adminapi.Publish, to(shop, urgent))
		id := call(ann, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1})).Review
		urgent.Changes = []adminapi.Change{item("other", "1")}
		call(r, adminapi.Publish, to(shop, urgent))
		contains(t, ann.review(id).Blocked.Detail, "has changed since r2")

		r.publish("common/all", item("region", "eu"))
		id = ann.extend(shop, "common/all").Review
		contains(t, asJSON(ann.review(id)), "region")
		r.grant("user:ann", "viewer */*/*")
		r.grant("user:ann", "publisher shop/*/*")
		contains(t, ann.review(id).Blocked.Detail, "may no longer reveal")
		lacks(t, asJSON(ann.review(id)), "region")
	})
}
