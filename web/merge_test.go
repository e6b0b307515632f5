package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

const appFile = "app.properties"

func TestADraftIsShownAndPublishedMergedByKey(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		save := func(list ...adminapi.Change) adminapi.Draft {
			return call(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: list}))
		}
		shown := func() adminapi.EntryDetail {
			view := adminapi.View{Draft: true, Own: true}
			return call(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), View: view, Name: appFile})
		}
		r.publish(shop, file(appFile, "x=1\ny=1\nz=1\n"))
		save(file(appFile, "x=1\n# why\ny=2\nz=1\n"))
		r.publish(shop, setKey(appFile, "x", "2"))
		equal(t, "a conflict", call(r, adminapi.GetDraft, at(shop)).Changes[0].Conflict, false)
		equal(t, "the draft", []any{*shown().Text, shown().Revision}, []any{"x=2\n# why\ny=2\nz=1\n", int64(2)})

		// A key that is set back to what the draft started from is a change of the draft's.
		save(setKey(appFile, "x", "1"))
		save(setKey(appFile, "timeout", "1"))
		r.publish(shop, file(appFile, "timeout=2\nx=2\ny=1\nz=3\n"))
		change := call(r, adminapi.GetDraft, at(shop)).Changes[0]
		equal(t, "the conflict", [][]string{change.Keys, change.Authors}, [][]string{{"timeout"}, {"admin"}})
		publishing := adminapi.PublishRequest{Draft: call(r, adminapi.GetDraft, at(shop)).Stamp}
		refused(r, adminapi.Publish, to(shop, publishing), adminapi.Conflict, "rollcall draft settle")

		settling := adminapi.SettleRequest{Name: appFile, Keep: adminapi.KeepTheirs, Revision: 2}
		refused(r, adminapi.SettleDraft, to(shop, settling), adminapi.Conflict, "now r3")
		settling.Revision = 3
		settled := call(r, adminapi.SettleDraft, to(shop, settling))
		r.publish(shop, setKey(appFile, "z", "4"))
		call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Draft: settled.Stamp}))
		equal(t, "delivered", r.delivered(shop)[appFile], "timeout=2\nx=1\n# why\ny=2\nz=4\n")

		save(item("rate", "1"), file("motd.txt", "mine"))
		r.publish(shop, item("rate", "2"), file("motd.txt", "theirs"))
		call(r, adminapi.SettleDraft, to(shop, adminapi.SettleRequest{Name: "rate", Keep: adminapi.KeepTheirs}))
		settling = adminapi.SettleRequest{Name: "motd.txt", Keep: adminapi.KeepMine}
		settled = call(r, adminapi.SettleDraft, to(shop, settling))
		call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Draft: settled.Stamp}))
		delivered := r.delivered(shop)
		equal(t, "whole entries", []string{delivered["rate"], delivered["motd.txt"]}, []string{"2", "mine"})

		drafted := func() adminapi.DraftChange { return call(r, adminapi.GetDraft, at(shop)).Changes[0] }
		r.publish(shop, file("a.yaml", "k: &k 1\nj: 2\nu: *k\n"))
		save(file("a.yaml", "k: &k 1\nj: 2\nu: *k\nv: *k\n"))
		r.publish(shop, setKey("a.yaml", "k", "3"))
		equal(t, "a new alias conflicts", drafted().Conflict, false)
		r.publish(shop, file("a.yaml", "k: 3\nj: &k 2\nu: *k\n"))
		equal(t, "who has moved its anchor", drafted().Authors, []string{"admin"})
	})
}

func TestAnApprovedScheduleWaitsForARolloutOfItsFileAndIsMergedWithIt(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		urgently := func(plan *adminapi.Plan, list ...adminapi.Change) {
			request := changes(list...)
			request.Emergency, request.Plan = "the site is down", plan
			call(r, adminapi.Publish, to(shop, request))
		}
		urgently(nil, file(appFile, "x=1\ny=1\nz=1\n"))
		approved := func(request adminapi.ScopeBody[adminapi.PublishRequest]) int64 {
			id := call(ann, adminapi.Publish, request).Review
			bob.act(id, "approve")
			return id
		}
		// A request may go out until a minute after its time, so this one is due as soon as it is published.
		request := in(0, setKey(appFile, "x", "2"))
		id := approved(request)
		urgently(nil, setKey(appFile, "y", "2"))
		equal(t, "after another key has changed", ann.review(id).State, "approved")
		equal(t, "the same again", call(ann, adminapi.Publish, request).Review, id)
		ann.act(id, "publish")
		r.awaitSchedule(shop, "done")

		// The rollout must start before the schedule is due. A machine too slow for that gets more time.
		for wait := time.Second; ; wait *= 2 {
			request := in(wait, setKey(appFile, "x", wait.String()))
			ann.act(approved(request), "publish")
			urgently(&canaryFirst, setKey(appFile, "z", wait.String()))
			if !time.Now().Before(*request.Body.At) {
				call(r, adminapi.SteerRollout, steer("abort"))
				r.awaitSchedule(shop, "done")
				continue
			}
			testenv.Eventually(t, "it waits", func() bool {
				return strings.Contains(r.awaitSchedule(shop, "waiting").Error, "rollout")
			})
			call(r, adminapi.SteerRollout, to(shop, adminapi.SteerRequest{Action: "promote", Reason: "it works"}))
			r.awaitSchedule(shop, "done")
			equal(t, "delivered", r.delivered(shop)[appFile], fmt.Sprintf("x=%s\ny=2\nz=%[1]s\n", wait))
			break
		}

		// A request that was shown before a schedule was set tells of it too, also when it is published.
		other := approved(to(shop, changes(item("pool", "6"))))
		ann.act(approved(in(time.Hour, setKey(appFile, "x", "${rollcall:pool}"))), "publish")
		contains(t, asJSON(ann.review(other).Outcome.Warnings), "will need a new approval")
		contains(t, asJSON(ann.act(other, "publish").Outcome.Warnings), "will need a new approval")
	})
}

func TestAPublisherIsToldOfTheSchedulesThatTheChangeDooms(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	const base = "common/all"
	warningsOf := func(request adminapi.ScopeBody[adminapi.PublishRequest]) string {
		request.Body.DryRun = true
		return asJSON(call(r, adminapi.Publish, request).Warnings)
	}
	now := func(list ...adminapi.Change) string { return warningsOf(to(shop, changes(list...))) }
	r.publish(base, item("region", "eu"))
	r.publish(shop, file(appFile, "x=1\ny=1\nlevel=info\n"))
	r.extend(shop, base)
	call(r, adminapi.Publish, in(2*time.Hour, setKey(appFile, "x", "${rollcall:region}")))
	call(r, adminapi.Publish, to(shop, forAWhile(7200, setKey(appFile, "level", "debug"))))

	for what, warnings := range map[string]string{
		"another key":           now(setKey(appFile, "y", "2")),
		"the same change":       now(setKey(appFile, "x", "${rollcall:region}")),
		"an early revert":       now(setKey(appFile, "level", "info")),
		"one that ends earlier": warningsOf(to(shop, forAWhile(60, setKey(appFile, "x", "2")))),
	} {
		equal(t, "the warnings of "+what, warnings, "[]")
	}
	contains(t, now(setKey(appFile, "x", "2")),
		"schedule 1 (a publish by admin, due at ", "will fail after this", "x in "+appFile)
	contains(t, now(deletion(appFile)), "schedule 1", "schedule 2 (the revert of r3")
	contains(t, warningsOf(in(time.Hour, setKey(appFile, "x", "2"))), "schedule 1", "will fail after this")
	contains(t, warningsOf(in(3*time.Hour, setKey(appFile, "x", "2"))), "this will fail at its time, since schedule 1")
	contains(t, warningsOf(to(base, changes(deletion("region")))), "schedule 1", "names no item")

	contains(t, asJSON(r.publish(shop, setKey(appFile, "level", "warn")).Warnings), "schedule 2", "level in "+appFile)
	equal(t, "of one that is doomed already", now(setKey(appFile, "level", "error")), "[]")
}

func TestAPublisherIsToldOfTheChangeRequestsThatTheChangeDooms(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		urgently := func(dryRun bool, list ...adminapi.Change) string {
			request := changes(list...)
			request.Emergency, request.DryRun = "the site is down", dryRun
			return asJSON(call(r, adminapi.Publish, to(shop, request)).Warnings)
		}
		const request = "change request 1 (by ann) will "
		urgently(false, file(appFile, "x=1\ny=1\n"), item("pool", "1"))
		id := call(ann, adminapi.Publish, to(shop, changes(setKey(appFile, "x", "${rollcall:pool}")))).Review
		equal(t, "the request's own warnings", len(ann.review(id).Outcome.Warnings), 0)
		equal(t, "of another key", urgently(true, setKey(appFile, "y", "2"), item("pool", "2")), "[]")
		contains(t, urgently(true, deletion("pool")), request+"fail", "names no item")
		bob.act(id, "approve")
		contains(t, urgently(true, item("pool", "2")), request+"need a new approval")
		contains(t, urgently(false, setKey(appFile, "x", "2")), request+"conflict", "x in "+appFile)
		contains(t, ann.review(id).Blocked.Detail, "rollcall review draft 1")
		equal(t, "of one that is doomed already", urgently(true, setKey(appFile, "x", "3")), "[]")

		call(ann, adminapi.Rollback, to(shop, adminapi.RollbackRequest{}))
		contains(t, urgently(true, setKey(appFile, "y", "2")), "change request 2 (by ann)", "it rolls back from")
	})
}
