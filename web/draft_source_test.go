package web_test

import (
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestADraftRemembersItsSourceUntilItIsEmpty(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("pool", "5"))
		draft := func() adminapi.Draft { return call(r, adminapi.GetDraft, at(shop)) }
		sale := in(700*time.Hour, item("pool", "6"))
		sale.Body.Message, sale.Body.Plan, sale.Body.RevertAfterSeconds = "next month", &canaryFirst, 7200
		scheduled := call(r, adminapi.Publish, sale).Schedule
		want := adminapi.DraftSource{
			Schedules: []int64{scheduled.ID}, Message: "next month", Plan: scheduled.Plan,
			At: &scheduled.At, RevertAfterSeconds: 7200,
		}
		for way, empty := range map[string]func(){
			"a discard": r.dropDraft,
			"a discard of its last change": func() {
				call(r, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop), Name: "pool"})
			},
			"typing the stable value": func() { r.saveInDraft(item("pool", "5")) },
			"a publish":               func() { r.sendDraft(adminapi.PublishRequest{At: &scheduled.At}) },
		} {
			call(r, adminapi.DraftSchedule, scheduleNumber(scheduled.ID))
			taken := draft()
			r.saveInDraft(item("pool", "7"))
			equal(t, "the edited draft", []string{draft().ID, asJSON(draft().Source)}, []string{taken.ID, asJSON(want)})
			empty()
			r.saveInDraft(item("other", "1"))
			next := draft()
			equal(t, "the source after "+way, next.Source, nil)
			equal(t, "a new id after "+way, next.ID != "" && next.ID != taken.ID, true)
			r.dropDraft()
		}

		// A second source takes neither the time nor the revert from the first.
		call(r, adminapi.DraftSchedule, scheduleNumber(scheduled.ID))
		first := draft().ID
		asked := adminapi.PublishRequest{Edit: adminapi.Edit{Changes: []adminapi.Change{item("rate", "1")}}}
		asked.Review, asked.Message = true, "a rate"
		id := call(r, adminapi.Publish, to(shop, asked)).Review
		r.act(id, "draft")
		want.Reviews, want.Amend, want.Message, want.Plan = []int64{id}, id, "a rate", nil
		equal(t, "both sources", asJSON(draft().Source), asJSON(want))
		equal(t, "a new id with another source", draft().ID != first, true)
		r.act(id, "withdraw")
		want.Amend, want.Review = 0, true
		equal(t, "with a closed request", asJSON(draft().Source), asJSON(want))
	})
}
