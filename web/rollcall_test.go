package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

var sequence atomic.Int64

func (r *replica) tryReport(scope string, report wire.Report) response {
	r.t.Helper()
	if report.Sequence == 0 {
		report.Sequence = sequence.Add(1) + 1
	}
	return r.send(http.MethodPost, clientPath(scope, wire.ReportRoute), asJSON(report))
}

func (r *replica) report(scope string, report wire.Report) {
	r.t.Helper()
	if answer := r.tryReport(scope, report); answer.status != http.StatusOK {
		r.t.Fatalf("report: %+v", answer)
	}
}

// offer is what the database has for an instance right now.
func (r *replica) offer(scope, id string) wire.Update {
	r.t.Helper()
	return r.pull(scope, wire.Cursor{Instance: id, Heard: 1 << 40})
}

// answer reports on the instance's offer, and returns its revision.
func (r *replica) answer(scope, id string, state wire.State, more ...func(*wire.Report)) int64 {
	r.t.Helper()
	offer := r.offer(scope, id)
	report := wire.Report{Instance: id, Offered: offer.Release, State: state}
	switch state {
	case wire.Applied:
		report.Release, report.Revision = offer.Release, offer.Revision
	case wire.Rejected:
		report.Reason = "pool is too large"
	}
	for _, change := range more {
		change(&report)
	}
	r.report(scope, report)
	return offer.Revision
}

func (r *replica) rollCall(scope string) adminapi.RollCall {
	r.t.Helper()
	return call(r, adminapi.ListInstances, adminapi.InstanceQuery{ScopePath: at(scope)})
}

func (r *replica) progress(scope string) adminapi.Progress {
	r.t.Helper()
	return call(r, adminapi.GetProgress, adminapi.ProgressQuery{ScopePath: at(scope)})
}

func TestTheRollCallHoldsReportsAgainstWhatWasOffered(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		settings.LagAfter, settings.Heartbeat = time.Millisecond, time.Minute
		r := start(t, settings)
		r.publish(shop, item("n", "1"))
		equal(t, "state", r.progress(shop).State, "unheard")
		r.answer(shop, "slow", wire.Applied)
		r.publish(shop, item("n", "2"))
		r.answer(shop, "good", wire.Applied, func(report *wire.Report) {
			report.Labels, report.Drift = map[string]string{"zone": "a"}, "a.txt was edited"
		})
		r.answer(shop, "bad1", wire.Rejected)
		r.answer(shop, "bad2", wire.Rejected, func(report *wire.Report) { report.Reason += "\x00" })
		r.answer(shop, "left", wire.Applied, func(report *wire.Report) { report.Leaving = true })
		r.report(shop, wire.Report{Instance: "liar", Release: "invented", Offered: "invented", Revision: 2, State: wire.Applied})
		r.report(shop, wire.Report{Instance: "good", Sequence: 1, State: wire.Pending})

		equal(t, "counts", r.rollCall(shop).Counts, adminapi.Counts{Live: 5, Applied: 1, Pending: 2, Rejected: 2, Gone: 1, Lagging: 2, Drifted: 1})
		progress := r.progress(shop)
		equal(t, "rejections", progress.Rejections, []adminapi.Rejection{{Reason: "pool is too large", Count: 2, Instances: []string{"bad1", "bad2"}}})
		equal(t, "stragglers", progress.Stragglers, []string{"liar", "slow"})
		equal(t, "by label", call(r, adminapi.ListInstances, adminapi.InstanceQuery{ScopePath: at(shop), Text: "zone=a"}).Total, 1)
		equal(t, "flagged", call(r, adminapi.GetOverview, adminapi.None{}).Flagged[0].Scope, shop)
		contains(t, r.newToken("prometheus", "monitor").send(http.MethodGet, "/metrics", "").body,
			`rollcall_instances_flagged{flag="lagging"} 2`, `rollcall_scope_instances_flagged{flag="drifted",scope="shop/1.0/prod"} 1`)
	})
}

func TestReportsAreBounded(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	settings.MaxInstances = 2
	r := start(t, settings)
	r.publish(shop, item("n", "1"))
	r.answer(shop, "h1", wire.Rejected, func(report *wire.Report) { report.Reason = "start" + strings.Repeat("长", 5000) + "end" })
	r.answer(shop, "h2", wire.Applied)
	for want, report := range map[string]wire.Report{
		"limit of 2 instances": {Instance: "h3", State: wire.Pending},
		"64 KiB":               {Instance: "h1", State: wire.Pending, Reason: strings.Repeat("x", wire.MaxReportSize)},
		"state is":             {Instance: "h1", State: wire.Gone},
		"control character":    {Instance: "h\n1", State: wire.Pending},
	} {
		contains(t, r.tryReport(shop, report).body, want)
	}
	reason := r.rollCall(shop).Instances[0].Error
	equal(t, "reason", fmt.Sprintf("%t %s %s", len(reason) <= wire.MaxReasonLength, reason[:5], reason[len(reason)-3:]), "true start end")
}

func TestASilentInstanceIsGoneAfterTwoHeartbeats(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		settings.Heartbeat = 200 * time.Millisecond
		r := start(t, settings)
		r.publish(shop, item("n", "1"))
		r.answer(shop, "h1", wire.Applied)
		testenv.Eventually(t, "it is gone", func() bool { return r.rollCall(shop).Counts.Gone == 1 })
	})
}

func TestATokenSaysHowManyLiveInstancesUseIt(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	settings.Heartbeat = time.Hour
	r := start(t, settings)
	r.publish(shop, item("pool", "5"))
	fleet := r.newToken("fleet", "client", shop)
	fleet.answer(shop, "h1", wire.Applied)
	fleet.answer(shop, "h2", wire.Applied, func(report *wire.Report) { report.Leaving = true })
	r.answer(shop, "h3", wire.Applied)
	r.rollCall(shop)
	equal(t, "the instances", call(r, adminapi.ListTokens, adminapi.None{}).Tokens[0].LiveInstances, 1)
}
