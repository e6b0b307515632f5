package web_test

import (
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func scheduleNumber(id int64) adminapi.SchedulePath {
	return adminapi.SchedulePath{ScopePath: at(shop), ID: id}
}

func (r *replica) schedule(id int64) adminapi.ScheduleDetail {
	r.t.Helper()
	return call(r, adminapi.GetSchedule, adminapi.ScheduleQuery{SchedulePath: scheduleNumber(id)})
}

func (r *replica) saveInDraft(list ...adminapi.Change) {
	r.t.Helper()
	call(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: list}))
}

func (r *replica) sendDraft(request adminapi.PublishRequest) adminapi.Outcome {
	r.t.Helper()
	request.Draft = call(r, adminapi.GetDraft, at(shop)).Stamp
	return call(r, adminapi.Publish, to(shop, request))
}

func (r *replica) dropDraft() {
	r.t.Helper()
	call(r, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop)})
}

func TestAScheduleIsShownAndTakenBack(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const app = "app.properties"
		r.publish(shop, file(app, "a=1\nb=1\nc=1\n"))
		ann, editor := r.newUser("ann", "publisher "+shop), r.newUser("ed", "editor "+shop)
		viewer := r.newToken("viewer", "viewer", shop)
		request := in(time.Hour, setKey(app, "a", "2"), secret(item("key", "opensesame")))
		request.Body.Plan, request.Body.RevertAfterSeconds = &canaryFirst, 600
		id := call(r, adminapi.Publish, request).Schedule.ID

		shown := viewer.schedule(id)
		contains(t, asJSON(shown.Outcome), `-a=1\n+a=2`, `"stages"`)
		lacks(t, asJSON(shown), traces("opensesame")...)
		equal(t, "its terms", []any{shown.RevertAfterSeconds, shown.Plan.Stages[0], shown.AsMade, len(shown.Actions)},
			[]any{int64(600), canaryFirst.Stages[0], false, 0})
		refused(editor, adminapi.DraftSchedule, scheduleNumber(id), adminapi.Forbidden)
		refused(editor, adminapi.CancelSchedule, scheduleNumber(id), adminapi.Forbidden)

		// Neither side of a clash is lost, and a right guess of the secret is answered like a wrong one.
		for _, clash := range []adminapi.Change{setKey(app, "a", "3"), secret(item("key", "opensesame"))} {
			ann.saveInDraft(clash)
			refused(ann, adminapi.DraftSchedule, scheduleNumber(id), adminapi.Conflict, "other changes to", clash.Name)
			equal(t, "the state", ann.schedule(id).State, "waiting")
			ann.dropDraft()
		}
		ann.saveInDraft(setKey(app, "b", "2"), item("other", "kept"))
		r.publish(shop, setKey(app, "c", "2"))
		taken := call(ann, adminapi.DraftSchedule, scheduleNumber(id))
		equal(t, "its end", []string{taken.State, taken.CancelledBy}, []string{"cancelled", "ann"})
		inDraft := adminapi.EntryQuery{ScopePath: at(shop), Name: "key", View: adminapi.View{Draft: true}}
		lacks(t, asJSON(call(ann, adminapi.GetEntry, inDraft)), traces("opensesame")...)
		ann.sendDraft(adminapi.PublishRequest{})
		equal(t, "what is delivered", r.delivered(shop),
			map[string]string{app: "a=2\nb=2\nc=2\n", "key": "opensesame", "other": "kept"})
		contains(t, asJSON(viewer.schedule(id)), `-a=1\n+a=2`, `"asMade":true`)
		equal(t, "what an editor may do with a cancelled one", editor.schedule(id).Actions, []string{"draft"})

		doomed := call(ann, adminapi.Publish, in(time.Hour, setKey(app, "a", "4"))).Schedule.ID
		r.publish(shop, setKey(app, "a", "5"))
		contains(t, asJSON(viewer.schedule(doomed)), `-a=2\n+a=4`, `"blocked":`, "has changed")
		call(ann, adminapi.DraftSchedule, scheduleNumber(doomed))
		equal(t, "the draft's conflict", call(ann, adminapi.GetDraft, at(shop)).Changes[0].Keys, []string{"a"})

		ann.dropDraft()
		outrun := call(ann, adminapi.Publish, in(time.Hour, setKey(app, "a", "6"))).Schedule.ID
		r.publish(shop, adminapi.Change{Name: app, RenameTo: new("main.properties")})
		ann.saveInDraft(setKey("main.properties", "b", "6"))
		call(ann, adminapi.DraftSchedule, scheduleNumber(outrun))
		ann.sendDraft(adminapi.PublishRequest{})
		equal(t, "what is delivered after a rename", r.delivered(shop),
			map[string]string{"main.properties": "a=6\nb=6\nc=2\n", "key": "opensesame", "other": "kept"})
	})
}

func TestAScheduleGoesToTheSchedulerOrTheDraftAndNeverToBoth(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, b *replica) {
		for _, value := range []string{"6", "7", "8"} {
			before := a.scope(shop).Revision
			id := call(a, adminapi.Publish, in(0, item("pool", value))).Schedule.ID
			if value == "8" {
				testenv.Eventually(t, "it is done", func() bool { return a.schedule(id).State == "done" })
				refused(b, adminapi.DraftSchedule, scheduleNumber(id), adminapi.Conflict, "carried out already")
				contains(t, asJSON(a.schedule(id).Outcome), `+8`)
			}
			_, err := try(b, adminapi.DraftSchedule, scheduleNumber(id))
			drafted := len(call(a, adminapi.GetDraft, at(shop)).Changes) > 0
			equal(t, "drafted, and published", []bool{drafted, a.scope(shop).Revision > before},
				[]bool{err == nil, err != nil})
			a.dropDraft()
		}
	})
}

func TestTakingBackIsNoWayRoundReview(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		editor := r.newUser("ed", "editor "+shop)
		id := call(editor, adminapi.Publish, in(time.Hour, item("pool", "6"))).Review
		bob.act(id, "approve")
		scheduled := editor.act(id, "publish").Schedule
		equal(t, "what blocks it", editor.schedule(scheduled).Blocked, nil)
		call(editor, adminapi.DraftSchedule, scheduleNumber(scheduled))
		equal(t, "its request", editor.review(id).State, "withdrawn")
		call(bob, adminapi.DraftSchedule, scheduleNumber(scheduled))
		equal(t, "whether the copy needs a review", bob.sendDraft(adminapi.PublishRequest{}).NeedsReview, true)

		id = call(ann, adminapi.Publish, to(shop, forAWhile(3600, item("trace", "on")))).Review
		bob.act(id, "approve")
		revert := ann.act(id, "publish").Outcome.Schedule.ID
		contains(t, asJSON(bob.schedule(revert)), `"change":"deleted"`, `"reverts":2`)
		refused(ann, adminapi.DraftSchedule, scheduleNumber(revert), adminapi.Forbidden, "owner")
		call(r, adminapi.DraftSchedule, scheduleNumber(revert))
		equal(t, "the drafted revert", call(r, adminapi.GetDraft, at(shop)).Changes[0].Change, "deleted")
	})
}

func TestAFailedScheduleIsBackWithItsAuthor(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.publish(shop, item("pool", "5"))
	ann := r.newUser("ann", "publisher "+shop)
	// The right has to go before the schedule is due. A machine too slow for that gets more time.
	var failed adminapi.ScheduleDetail
	for wait := 300 * time.Millisecond; failed.State != "failed"; wait *= 2 {
		r.grant("user:ann", "publisher "+shop)
		id := call(ann, adminapi.Publish, in(wait, item("pool", wait.String()))).Schedule.ID
		r.grant("user:ann", "editor "+shop)
		testenv.Eventually(t, "it is over", func() bool {
			failed = ann.schedule(id)
			return failed.State != "waiting"
		})
	}
	isBack := func(r *replica) bool {
		return call(r, adminapi.GetOverview, adminapi.None{}).Schedules[0].BackWithCaller
	}
	equal(t, "whom it waits for", []bool{isBack(ann), isBack(r)}, []bool{true, false})
	equal(t, "its diff", failed.Outcome.Scopes[0].Diff[0].Name, "pool")
	copied := call(r.newUser("ed", "editor "+shop), adminapi.DraftSchedule, scheduleNumber(failed.ID))
	equal(t, "its state after another editor's copy", copied.State, "failed")
	call(ann, adminapi.DraftSchedule, scheduleNumber(failed.ID))
	equal(t, "what is left on the home page", len(call(ann, adminapi.GetOverview, adminapi.None{}).Schedules), 0)
}

func TestAScheduledPromotionPublishesWhatItTookAndReverts(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		const source = "shop/1.0/qa"
		r.publish(source, item("pool", "6"))
		request := adminapi.PromoteRequest{From: source, At: new(time.Now().Add(-time.Hour)), RevertAfterSeconds: 1}
		refused(ann, adminapi.Promote, to(shop, request), adminapi.Invalid, "in the past")
		request.At = new(time.Now())
		id := call(ann, adminapi.Promote, to(shop, request)).Review
		r.publish(source, item("pool", "7"), item("more", "1"))
		bob.act(id, "approve")
		scheduled := ann.act(id, "publish").Outcome.Schedule.ID
		testenv.Eventually(t, "it is made and reverted", func() bool { return r.scope(shop).Revision == 3 })
		made := asJSON(r.schedule(scheduled))
		contains(t, made, `-5\n+6`, "Promote from "+source+" r1")
		lacks(t, made, `"name":"more"`)
		equal(t, "what is delivered", r.delivered(shop), map[string]string{"pool": "5"})
	})
}
