package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func in(wait time.Duration, list ...adminapi.Change) adminapi.ScopeBody[adminapi.PublishRequest] {
	request := changes(list...)
	request.At = new(time.Now().Add(wait))
	return to(shop, request)
}

func forAWhile(seconds int64, list ...adminapi.Change) adminapi.PublishRequest {
	request := changes(list...)
	request.RevertAfterSeconds = seconds
	return request
}

func (r *replica) awaitSchedule(scope, state string) (found adminapi.Schedule) {
	r.t.Helper()
	testenv.Eventually(r.t, "a schedule is "+state, func() bool {
		found = call(r, adminapi.ListSchedules, at(scope)).Schedules[0]
		return found.State == state
	})
	return found
}

func TestAScheduledPublishHappensOnceOrFailsLoudly(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, b *replica) {
		refused(a, adminapi.Publish, in(time.Hour, item("pool", "5")), adminapi.Invalid, "nothing to schedule")
		refused(a, adminapi.Publish, in(200*365*24*time.Hour, item("pool", "6")), adminapi.Invalid, "100 years")
		refused(a, adminapi.Publish, in(-time.Hour, item("pool", "6")), adminapi.Invalid, "in the past")
		refused(a, adminapi.Publish, in(time.Hour, file("a.json", "{")), adminapi.Invalid, "a.json")
		distant := call(a, adminapi.Publish, in(time.Hour, item("pool", "7"))).Schedule
		equal(t, "stable", a.scope(shop).Revision, 1)
		call(b, adminapi.CancelSchedule, adminapi.SchedulePath{ScopePath: at(shop), ID: distant.ID})

		call(a, adminapi.Publish, in(0, item("pool", "6")))
		equal(t, "made", b.awaitSchedule(shop, "done").Revision, 2)

		call(a, adminapi.Publish, in(4*time.Second, item("pool", "8")))
		a.publish(shop, item("pool", "by hand"))
		contains(t, b.awaitSchedule(shop, "failed").Error, "pool has changed")
		equal(t, "on the home page", call(a, adminapi.GetOverview, adminapi.None{}).Schedules[0].State, "failed")
		equal(t, "delivered", a.delivered(shop)["pool"], "by hand")
		equal(t, "releases", len(a.history(shop)), 3)
	})
}

func TestATemporaryChangeRevertsOnlyItself(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, file("log.properties", "level = INFO\nkeep = 7\n"))
		temporary := changes(setKey("log.properties", "level", "DEBUG"), item("trace", "on"))
		temporary.RevertAfterSeconds = 1
		equal(t, "kind", call(r, adminapi.Publish, to(shop, temporary)).Schedule.Kind, "revert")
		r.publish(shop, setKey("log.properties", "keep", "30"))
		r.awaitSchedule(shop, "done")
		equal(t, "delivered", contents(r.offer(shop, "")), map[string]string{"log.properties": "level = INFO\nkeep = 30\n"})

		temporary.Plan = &canaryFirst
		call(r, adminapi.Publish, to(shop, temporary))
		expired := r.awaitRollout("aborted", 0)
		equal(t, "how it ended", []any{expired.Reason, expired.Expired},
			[]any{"aborted by (server): the temporary change ran out", true})
		equal(t, "who reverted", r.history(shop)[1].Author, "(server)")
		equal(t, "the record", r.audit("rollout"), []string{"(server) rollout.abort " + shop})
	})
}

func TestRepeatingATemporaryChangeSaysThatItsRevertStands(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	call(r, adminapi.Publish, to(shop, forAWhile(3600, item("trace", "on"))))
	contains(t, asJSON(call(r, adminapi.Publish, to(shop, forAWhile(7200, item("trace", "on")))).Warnings), "schedule 1 still undoes r1", "no revert is scheduled")
	contains(t, asJSON(r.publish(shop, item("trace", "on")).Warnings), "schedule 1 still undoes r1")
}

func TestARevertEndsItsOwnRolloutsAndWaitsAloudForOthers(t *testing.T) {
	eachFleet(t, func(t *testing.T, a, _ *replica) {
		const base = "common/all"
		a.publish(base, item("level", "info"))
		a.extend(shop, base)
		call(a, adminapi.SetPlan, adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: "prod"}, Body: canaryFirst})
		call(a, adminapi.Publish, to(base, forAWhile(1, item("level", "debug"))))
		a.awaitSchedule(base, "done")
		equal(t, "what the canary holds", contents(a.offer(shop, "h1"))["level"], "info")

		// The other rollout must start before the revert is due. A machine too slow for that gets more time.
		for seconds := int64(1); ; seconds *= 2 {
			temporary := forAWhile(seconds, item("trace", "on"))
			temporary.AtOnce = true
			due := call(a, adminapi.Publish, to(shop, temporary)).Schedule.At
			if a.publish(shop, item("pool", "6")); time.Now().Before(due) {
				break
			}
			call(a, adminapi.SteerRollout, steer("abort"))
			a.awaitSchedule(shop, "done")
		}
		testenv.Eventually(t, "the revert says why it waits", func() bool { return strings.Contains(a.awaitSchedule(shop, "waiting").Error, "rollout") })
		call(a, adminapi.SteerRollout, steer("promote"))
		equal(t, "the error that is left", a.awaitSchedule(shop, "done").Error, "")
		equal(t, "what is delivered", contents(a.offer(shop, "h2")), map[string]string{"level": "info", "pool": "6"})
	})
}

func TestAScheduleActsAsItsTokenAndFailsOnceThatIsRevoked(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		call(r.newToken("ci", "publisher", shop), adminapi.Publish, in(0, item("pool", "0")))
		r.awaitSchedule(shop, "done")
		equal(t, "the record's token", call(r, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: adminapi.AuditFilter{Action: "release"}}).Records[0].Token, "ci")
		for wait := time.Second; ; wait *= 2 {
			due := call(r.newToken("leaked", "publisher", shop), adminapi.Publish, in(wait, item("pool", wait.String()))).Schedule.At
			if call(r, adminapi.RevokeToken, adminapi.NamePath{Name: "leaked"}); time.Now().Before(due) {
				break
			}
			testenv.Eventually(t, "it is over", func() bool { return call(r, adminapi.ListSchedules, at(shop)).Schedules[0].State != "waiting" })
		}
		contains(t, r.awaitSchedule(shop, "failed").Error, "revoked")
	})
}

func TestAChangeRequestEndsAsItsScheduleDoes(t *testing.T) {
	eachTeam(t, func(t *testing.T, r, ann, bob *replica) {
		arrange := func(wait time.Duration) (id, schedule int64) {
			id = call(ann, adminapi.Publish, in(wait, item("pool", "6"))).Review
			bob.act(id, "approve")
			return id, ann.act(id, "publish").Outcome.Schedule.ID
		}
		id, schedule := arrange(time.Hour)
		call(bob, adminapi.CancelSchedule, adminapi.SchedulePath{ScopePath: at(shop), ID: schedule})
		equal(t, "the cancelled one", ann.review(id).State, "withdrawn")
		id, _ = arrange(0)
		r.awaitSchedule(shop, "done")
		equal(t, "the other", []any{ann.review(id).State, ann.review(id).Outcome.Scopes[0].Revision}, []any{"published", int64(2)})
	})
}
