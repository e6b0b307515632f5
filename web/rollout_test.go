package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

var hosts = []string{"h1", "h2", "h3"}

// eachFleet gives a test two replicas, and three instances that run pool=5 as r1.
func eachFleet(t *testing.T, test func(t *testing.T, a, b *replica)) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		settings.Heartbeat = 5 * time.Minute
		a, b := start(t, settings), start(t, settings)
		a.publish(shop, item("pool", "5"))
		for _, id := range hosts {
			a.answer(shop, id, wire.Applied)
		}
		a.rollCall(shop)
		test(t, a, b)
	})
}

func staged(plan adminapi.Plan, list ...adminapi.Change) adminapi.ScopeBody[adminapi.PublishRequest] {
	request := changes(list...)
	request.Plan = &plan
	return to(shop, request)
}

var canaryFirst = adminapi.Plan{Stages: []string{"id:h1"}, BakeSeconds: new(0.0)}

func (r *replica) offers() (revisions []int64) {
	r.t.Helper()
	for _, id := range hosts {
		revisions = append(revisions, r.offer(shop, id).Revision)
	}
	return revisions
}

func (r *replica) awaitRollout(state string, stage int) (rollout *adminapi.Rollout) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprintf("the rollout is %s at stage %d", state, stage), func() bool {
		rollout = r.history(shop)[0].Rollout
		return rollout.State == state && rollout.Stage == stage
	})
	return rollout
}

func steer(action string) adminapi.ScopeBody[adminapi.SteerRequest] {
	return to(shop, adminapi.SteerRequest{Action: action})
}

func TestARolloutAdvancesByItselfAndOutlivesItsReplica(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, b *replica) {
		equal(t, "preview", call(a, adminapi.PreviewPlan, to(shop, canaryFirst)).Stages[1].Instances, []string{"h2", "h3"})
		call(a, adminapi.Publish, staged(canaryFirst, item("pool", "9")))
		a.stop()
		equal(t, "offers", b.offers(), []int64{2, 1, 1})
		b.answer(shop, "h2", wire.Rejected, func(report *wire.Report) { report.Offered = b.offer(shop, "h1").Release })
		b.answer(shop, "h1", wire.Applied)
		b.awaitRollout("running", 1)
		equal(t, "offers", b.offers(), []int64{2, 2, 2})
		equal(t, "stable", b.scope(shop).Revision, 1)
	})
}

func TestARejectionTurnsARolloutBackAndTheRestNeverSeeIt(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, b *replica) {
		bystander := b.stream(shop, wire.Cursor{Instance: "h2"})
		call(a, adminapi.Publish, staged(canaryFirst, item("pool", "9")))
		b.answer(shop, "h1", wire.Rejected)
		equal(t, "reason", a.awaitRollout("aborted", 0).Reason, "h1 rejected it: pool is too large")
		equal(t, "offers", b.offers(), []int64{1, 1, 1})
		equal(t, "progress", a.progress(shop).Rejections[0].Instances, []string{"h1"})

		call(a, adminapi.Publish, staged(adminapi.Plan{Stages: []string{"100%"}, BakeSeconds: new(0.0)}, item("pool", "6")))
		for _, id := range hosts {
			equal(t, "revision", a.answer(shop, id, wire.Applied), 3)
		}
		b.awaitRollout("promoted", 0)
		equal(t, "progress", a.progress(shop).State, "applied")
		for update := next(t, bystander); update.Revision != 3; update = next(t, bystander) {
			equal(t, "what the bystander got before r3", update.Revision, 1)
		}
	})
}

func TestACanaryNeverSeesTheOldValueOnPromotion(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, b *replica) {
		call(a, adminapi.Publish, staged(canaryFirst, item("pool", "9")))
		updates := b.stream(shop, wire.Cursor{Instance: "h1"})
		equal(t, "canary", next(t, updates).Canary, true)
		refused(a, adminapi.Publish, to(shop, changes(item("pool", "6"))), adminapi.InRollout, "r2", "promote", "abort")
		call(a, adminapi.SteerRollout, steer("promote"))
		update := next(t, updates)
		equal(t, "update", fmt.Sprint(update.Revision, update.Canary, len(update.Entries)), "2 false 0")
		refused(b, adminapi.SteerRollout, steer("abort"), adminapi.Conflict, "was promoted by admin")

		call(a, adminapi.Publish, staged(canaryFirst, item("pool", "10")))
		call(a, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1}))
		equal(t, "offers after a rollback", b.offers(), []int64{4, 4, 4})
		contains(t, a.history(shop)[1].Rollout.Reason, "rollback")
	})
}

func TestPeopleSteerManualEmptyAndPausedStages(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, b *replica) {
		call(a, adminapi.Publish, staged(adminapi.Plan{Stages: []string{"zone=none", "id:h1"}, BakeSeconds: new(0.0), Manual: true, MaxApplying: 1}, item("pool", "9")))
		contains(t, a.awaitRollout("waiting", 0).Reason, "no live instance")
		once := to(shop, adminapi.SteerRequest{Action: "resume", Stage: new(0)})
		call(a, adminapi.SteerRollout, once)
		refused(b, adminapi.SteerRollout, once, adminapi.Conflict, "moved on")
		a.answer(shop, "h1", wire.Applied)
		a.awaitRollout("waiting", 1)
		equal(t, "members under the cap", call(b, adminapi.SteerRollout, steer("resume")).Members, 2)
		call(b, adminapi.SteerRollout, steer("pause"))
		a.answer(shop, "h1", wire.Applied, func(report *wire.Report) { report.Unhealthy = "no answer on :80" })
		equal(t, "reason", a.awaitRollout("aborted", 2).Reason, "h1 became unhealthy: no answer on :80")
	})
}

func TestAChildFollowsItsOwnPlanAndStaysBehindOnceItTurnsBack(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, _ *replica) {
		a.publish(base, item("shared", "1"))
		a.extend(shop, base)
		call(a, adminapi.SetPlan, adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: "prod"}, Body: canaryFirst})
		withStages := staged(canaryFirst, item("shared", "2"))
		withStages.ScopePath = at(base)
		refused(a, adminapi.Publish, withStages, adminapi.Invalid, "takes no stages")
		a.publish(base, item("shared", "2"))
		equal(t, "offers", a.offers(), []int64{3, 2, 2})
		call(a, adminapi.SteerRollout, steer("abort"))

		own := changes(item("pool", "6"))
		own.AtOnce = true
		call(a, adminapi.Publish, to(shop, own))
		equal(t, "inherited", a.delivered(shop)["shared"], "1")
		equal(t, "behind", a.scope(shop).Parents[0].Behind, true)
		call(a, adminapi.Publish, to(shop, adminapi.PublishRequest{CatchUp: true}))
		equal(t, "caught up", contents(a.offer(shop, "h1"))["shared"], "2")

		call(a, adminapi.Rollback, to(base, adminapi.RollbackRequest{Revision: 1}))
		equal(t, "offers after the parent's rollback", a.offers(), []int64{6, 6, 6})
	})
}
