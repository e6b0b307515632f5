package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func TestAnInstanceIsCutOffForAsLongAsItKnocks(t *testing.T) {
	r := newRig(t, 10)
	for _, id := range []string{"dies", "knocks", "leaves", "stops"} {
		r.report(1, id)
	}
	r.report(2, "other")
	r.causes[1] = access.Expired
	r.want("before any knock",
		"dies cut_off expired, knocks cut_off expired, leaves cut_off expired, stops cut_off expired, other pending")

	r.pass(heartbeat)
	for _, id := range []string{"knocks", "stops", "other", "stranger"} {
		r.knock(1, pullOf(id))
	}
	r.knock(1, goodbyeOf("leaves"))
	r.knock(1, pullOf("leaves"))
	r.pass(heartbeat + time.Second)
	r.want("only rows of that token are kept up",
		"knocks cut_off expired, stops cut_off expired, dies gone, leaves gone, other gone")

	r.knock(1, reportOf("leaves"))
	r.want("started again with the same token",
		"knocks cut_off expired, leaves cut_off expired, stops cut_off expired, dies gone, other gone")

	r = r.replica()
	for range 3 {
		r.knock(1, reportOf("knocks"))
		r.pass(keepGone - time.Minute)
	}
	r.knock(1, reportOf("knocks"))
	r.want("hours and a restart later", "knocks cut_off expired")
	if deserted, err := r.Deserted(r.queries(), []int64{r.scope.ID}); err != nil || len(deserted) > 0 {
		t.Fatalf("a scope with an instance that knocks is deserted: %v", err)
	}

	_, err := r.Dismiss(t.Context(), access.Server, r.scope.Name(), adminapi.DismissRequest{})
	r.check(err)
	r.pass(heartbeat)
	r.knock(1, reportOf("knocks"))
	r.want("a dismissal outlasts knocks", "knocks cut_off expired dismissed")

	r.causes[1] = ""
	r.want("until it has reported", "knocks cut_off expired dismissed")
	r.report(1, "knocks", inRun("next"))
	r.knock(1, pullOf("knocks"))
	r.want("back, and its restart is no crash", "knocks pending")
	r.causes[1] = access.Revoked
	r.want("the dismissal was for the last time", "knocks cut_off revoked")
}

func TestAnInstanceUnderANewTokenHasOneRow(t *testing.T) {
	r := newRig(t, 10)
	for _, id := range []string{"namesake", "rereads", "restarts"} {
		r.report(1, id, inRun(id))
	}
	r.report(2, "namesake", inRun("another"))
	r.pass(time.Second)
	r.report(2, "rereads", inRun("rereads"))
	r.want("both tokens work", "namesake pending, namesake pending, rereads pending, restarts pending")

	r.causes[1] = access.Revoked
	started := store.Now()
	for store.Now() == started { // the next knock must be later than the namesake's start
	}
	r.knock(1, reportOf("namesake"))
	r.knock(1, reportOf("restarts"))
	r.pass(time.Second)
	r.report(2, "namesake", inRun("another"))
	r.report(2, "restarts", inRun("again"))
	r.want("one is revoked", "namesake cut_off revoked, namesake pending, rereads pending, restarts pending")
}

func TestNoRuleTakesAnInstanceThatKnocksForDead(t *testing.T) {
	r := newRig(t, 10)
	ids := []string{"knocks", "dismissed", "stopped", "silent"}
	for _, id := range ids {
		r.report(1, id)
	}
	r.causes[1] = access.Disabled
	r.knock(1, reportOf("stopped"))
	r.pass(5 * heartbeat)
	r.knock(1, reportOf("knocks"))
	r.knock(1, reportOf("dismissed"))
	r.settleDown()
	_, err := r.Dismiss(t.Context(), access.Server, r.scope.Name(), adminapi.DismissRequest{Instances: ids[1:2]})
	r.check(err)

	staged, err := r.ForRollouts(r.queries(), store.Staged{Rollout: store.Rollout{ScopeID: r.scope.ID}})
	r.check(err)
	now, rows, err := r.read(r.queries(), r.scope.ID)
	r.check(err)
	got := map[string][]rollout.Presence{}
	for _, instance := range staged[r.scope.ID].Instances {
		got[instance.ID] = append(got[instance.ID], instance.Presence)
	}
	for i, row := range rows {
		got[row.Name] = append(got[row.Name], r.presence(&rows[i], now))
	}
	// A probation doubts the silence of one that has never knocked, and raises an alarm.
	want := map[string][]rollout.Presence{
		"knocks": {rollout.CutOff, rollout.CutOff}, "dismissed": {rollout.Left, rollout.Left},
		"stopped": {rollout.Left, rollout.Left}, "silent": {rollout.Left, rollout.Died},
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("for a rollout and a probation: got %v, want %v", got, want)
	}
}

func TestAPollKeepsUpTheApolloClientsThatItMayBeFrom(t *testing.T) {
	r := newRig(t, 10)
	apollo := func(report *wire.Report) { report.Client, report.Host = "apollo", "10.9.9.9" }
	r.report(1, "10.0.0.1/old", apollo)
	r.pass(3 * heartbeat)
	r.report(1, "10.0.0.1", apollo)
	r.causes[1] = access.Revoked
	for _, who := range []Knocker{{Address: "10.0.0.1"}, {Host: "10.9.9.9"}} {
		r.knock(1, Knock{Knocker: who})
		r.pass(130 * time.Second)
		r.want("the longest pause of the Java client", "10.0.0.1 cut_off revoked, 10.0.0.1/old gone")
	}
	r.pass(time.Minute)
	r.want("it has stopped", "10.0.0.1 gone, 10.0.0.1/old gone")
}

func TestKnocksTakeBoundedMemory(t *testing.T) {
	r := newRig(t, 10)
	r.knock(1, pullOf(strings.Repeat("x", wire.MaxLabelLength+1)))
	r.knock(1, pullOf(""))
	r.Knocked(t.Context(), access.Credential{TokenID: 1}, pullOf("in-no-scope"))
	for i := range 100 {
		r.knock(2, pullOf(fmt.Sprint(i)))
	}
	if len(r.knocks) != 1 || len(r.knocks[access.Credential{TokenID: 2}]) != 10 {
		t.Errorf("it keeps %v", r.knocks)
	}
	r.want("none was listed", "")
}

func TestAKnockCountsThoughTheReportBeforeItIsNotStoredYet(t *testing.T) {
	r := newRig(t, 10)
	r.report(1, "knocks")
	r.report(1, "leaves")
	r.causes[1] = access.Revoked
	r.knock(1, pullOf("knocks"))
	r.knock(1, goodbyeOf("leaves"))
	r.want("the roll call", "knocks cut_off revoked, leaves gone")
	if knocking, err := r.Knocking(r.queries()); err != nil || len(knocking) != 1 {
		t.Fatalf("the endings with which instances knock are %v: %v", knocking, err)
	}
}
