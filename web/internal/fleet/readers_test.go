package fleet

import (
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func readBy(client string) func(*wire.Report) {
	return func(report *wire.Report) {
		report.Client, report.Watch, report.State, report.Sequence = client, wire.WatchOnce, wire.Applied, 1
	}
}

func TestAReaderStaysFetchedForADayWhateverBecomesOfItsToken(t *testing.T) {
	r := newRig(t, 10)
	r.report(1, "agent", readBy("agent"))
	r.report(1, "reader", readBy(offer.Spring))
	r.causes[1] = "revoked"
	r.settleDown()
	r.knock(1, pullOf("reader"))
	r.want("at the token's end", "agent cut_off revoked, reader fetched")
	r.pass(3 * heartbeat)
	r.want("after a silence", "reader fetched, agent gone")
	r.pass(keepGone)
	r.want("after an hour", "reader fetched")
	r.pass(keepReaders - keepGone)
	r.want("after a day", "")
	if len(r.lastHeard) > 0 {
		t.Errorf("%d are still remembered", len(r.lastHeard))
	}
}

func TestAReaderIsInNoRolloutAndNoAudience(t *testing.T) {
	r := newRig(t, 10)
	r.report(1, "reader", readBy(offer.Nacos)) // whose listeners can be staged
	r.settleDown()
	all, err := r.ForRollouts(r.queries(), store.Staged{Rollout: store.Rollout{ScopeID: r.scope.ID}})
	r.check(err)
	audiences, err := r.AudienceIn(r.queries(), []int64{r.scope.ID})
	r.check(err)
	facts, live := all[r.scope.ID], audiences[r.scope.ID].Live
	if len(facts.Instances) > 0 || !facts.Deserted || live > 0 {
		t.Errorf("the facts are %+v, and the audience is %d", facts, live)
	}
}

func TestReadersCostNoWriteForEachFetchAndMakeRoom(t *testing.T) {
	r := newRig(t, 2)
	heard := func() time.Duration {
		r.settleDown()
		rows, err := r.queries().Instances(r.scope.ID)
		r.check(err)
		return millis(rows[0].Heard)
	}
	r.report(1, "a", readBy(offer.Spring))
	first := heard()
	r.pass(time.Second)
	r.report(1, "a", readBy(offer.Spring))
	if heard() != first {
		t.Error("a repeated fetch was stored at once")
	}
	if stale := r.CatchUp(t.Context()); stale != nil || heard() < first+time.Second {
		t.Errorf("whoever calls the roll does not get the last fetch's time (%v)", stale)
	}
	for _, id := range []string{"b", "c"} {
		r.pass(2 * keepGone)
		r.report(1, id, readBy(offer.Spring))
	}
	r.want("at the limit", "b fetched, c fetched")
}
