package web_test

import (
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (r *replica) rejected() (ids []int64) {
	r.t.Helper()
	for _, review := range call(r, adminapi.GetOverview, adminapi.None{}).Rejected {
		ids = append(ids, review.ID)
	}
	return ids
}

func TestARejectionWaitsForItsAuthor(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		const app = "app.properties"
		emergency := func(by *replica, change adminapi.Change) {
			request := changes(change)
			request.Emergency = "it cannot wait"
			call(by, adminapi.Publish, to(shop, request))
		}
		emergency(r, file(app, "a=1\nb=1\nc=1\n"))
		first := ann.publish(shop, setKey(app, "a", "2")).Review
		bob.act(first, "reject")
		listed := call(ann, adminapi.ListReviews, adminapi.ReviewQuery{}).Rejected[0]
		equal(t, "who and why", []any{listed.Rejection.Author, listed.Rejection.Text, listed.BackWithCaller},
			[]any{"bob", "so be it", true})
		equal(t, "what waits for bob", bob.rejected(), nil)
		refused(bob, adminapi.ActOnReview, bob.step(first, "dismiss"), adminapi.Forbidden)

		unrelated := ann.publish(shop, setKey(app, "b", "2")).Review
		bob.publish(shop, setKey(app, "a", "9"))
		equal(t, "what waits after other requests", ann.rejected(), []int64{first})
		equal(t, "what the other key's request follows", ann.review(unrelated).Previous, 0)

		second := ann.publish(shop, setKey(app, "a", "3")).Review
		equal(t, "the links", []int64{bob.review(first).Next, bob.review(second).Previous}, []int64{second, first})
		equal(t, "the reason that it shows", bob.review(second).PreviousRejection.Text, "so be it")
		equal(t, "what waits after the next attempt", ann.rejected(), nil)

		bob.act(second, "reject")
		ann.act(second, "draft")
		equal(t, "what waits after a copy", ann.rejected(), []int64{second})
		ann.act(second, "dismiss")
		equal(t, "what waits after a dismissal", ann.rejected(), nil)
		ann.saveInDraft(file(app, "a=1\nb=1\nc=2\n"))
		third := ann.sendDraft(adminapi.PublishRequest{}).Review
		equal(t, "what the edited copy follows", ann.review(third).Previous, second)

		bob.act(r.publish(shop, item("pool", "6")).Review, "reject")
		equal(t, "how many wait for the owner", len(r.rejected()), 1)
		emergency(r, item("pool", "7"))
		equal(t, "what waits after a publish with no review", r.rejected(), nil)
	})
}

func TestAListSaysWhichRequestsCannotBePublished(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		// standing reads a request from a list alone, since showing it would bring its state up to date.
		standing := func(id int64) []any {
			for _, review := range call(ann, adminapi.GetOverview, adminapi.None{}).Reviews {
				if review.ID == id && review.Blocked != nil {
					return []any{review.Blocked.Code, review.WaitsForCaller, review.BackWithCaller}
				} else if review.ID == id {
					return []any{review.State, review.WaitsForCaller, review.BackWithCaller}
				}
			}
			return nil
		}
		approved := func(request adminapi.ScopeBody[adminapi.PublishRequest]) int64 {
			id := call(ann, adminapi.Publish, request).Review
			bob.act(id, "approve")
			return id
		}
		clashing, other := approved(to(shop, changes(item("pool", "6")))), approved(to(shop, changes(item("a", "1"))))
		equal(t, "at first", standing(clashing), []any{"approved", true, false})
		ann.act(approved(to(shop, changes(item("pool", "7")))), "publish")
		equal(t, "after a conflict", standing(clashing), []any{adminapi.Conflict, false, true})
		equal(t, "the other", standing(other), []any{"approved", true, false})

		r.grant("user:bob", "viewer shop/*/*")
		equal(t, "without its approver's right", standing(other), []any{"open", false, false})
		r.grant("user:bob", "publisher shop/*/*")
		equal(t, "with it", standing(other), []any{"approved", true, false})
		call(r, adminapi.SetPlan, adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: "prod"}, Body: canaryFirst})
		equal(t, "under another plan", standing(other), []any{"open", false, false})

		staged := changes(item("b", "1"))
		staged.Plan = &canaryFirst
		ann.act(approved(to(shop, staged)), "publish")
		equal(t, "in a rollout", standing(other), []any{adminapi.InRollout, false, false})
		call(r, adminapi.SteerRollout, steer("abort"))
		equal(t, "after it", standing(other), []any{"open", false, false})
		call(r, adminapi.ArchiveScope, at(shop))
		equal(t, "in an archived scope", standing(other), []any{adminapi.Archived, false, true})
	})
}

func TestAListChecksNoPlanAgainWhileNothingChangesButSeesATimePass(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	r := start(t, settings)
	r.publish(shop, item("pool", "5"))
	request := forReview(item("pool", "6"))
	request.At = new(time.Date(2099, 1, 31, 22, 0, 0, 0, time.UTC))
	call(r, adminapi.Publish, to(shop, request))
	list := func() adminapi.Review { return call(r, adminapi.ListReviews, adminapi.ReviewQuery{}).Reviews[0] }
	first := list()
	equal(t, "whether it is blocked or unchecked", first.Blocked != nil || first.Unchecked, false)

	// Making a plan reads the schedules, and so does checking that one stands.
	database := goBackstage(t, settings.Database)
	database.exec("ALTER TABLE schedules RENAME TO hidden")
	equal(t, "the second time", list(), first)
	database.exec("ALTER TABLE hidden RENAME TO schedules")

	database.exec("UPDATE reviews SET terms = replace(terms, '2099-01-31', '2001-01-31')")
	contains(t, asJSON(list().Blocked), "which has passed")
}
