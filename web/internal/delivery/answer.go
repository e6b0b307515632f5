package delivery

import (
	"context"
	"time"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/probation"
)

// closeWatch is how long after a release has reached everyone its signals are asked for more often than each heartbeat.
const closeWatch = 3 * time.Minute

// answer tells the sender of a report when to send the next, whether it still needs an earlier copy,
// and whether it has missed a release.
func (r *Routes) answer(ctx context.Context, q asker, report wire.Report) wire.Info {
	info := r.Info
	info.ReportDelayMillis = r.Fleet.ReportDelay(q.view.scope.ID).Milliseconds()

	watched, known := r.probationOf(ctx, q.view)
	now := r.Fleet.Uptime()
	info.OnProbation = !known || now < watched.ends
	if !info.OnProbation && wire.ReleaseOf(report.Release) == q.view.stable.uid {
		info.Settled = report.Release
	}

	q.cursor.Instance = report.Instance
	if q.view.selects() {
		q.who = new(selector.WhoAt(report.Instance, q.address, report.Labels))
	}
	offered := q.offered()
	if offered.uid != report.Offered {
		info.Generation = q.view.scope.Generation
	}

	// Each scope's instances are asked for at most 500 reports a second in all.
	switch {
	case q.view.isCanary(offered): // a bake ends only when every member has been heard from
		info.ReportMillis = min(max(500, 2*int64(len(q.view.offers.Members))), info.HeartbeatMillis)
	case report.Signals != nil && (q.view.candidate != nil || info.OnProbation && now < watched.began+closeWatch):
		info.ReportMillis = min(max(2000, 2*int64(r.Fleet.Crowd(q.view.scope.ID))), info.HeartbeatMillis)
	}
	return info
}

// period is a probation's, on the uptime clock. It is zero for none.
type period struct{ began, ends time.Duration }

type periodKey struct{}

// probationOf reads the stable release's once for each view. One that a person ends early is so taken to last its whole time.
func (r *Routes) probationOf(ctx context.Context, v *view) (watched period, known bool) {
	scope, giveUp := v.scope, time.Now().Add(time.Second) // also for those who queue behind a read that hangs
	watched, err := Derive(&Held{view: v}, periodKey{}, func() (period, error) {
		ctx, cancel := context.WithDeadline(ctx, giveUp)
		defer cancel()
		row, _, err := r.Hub.store.With(ctx).Probation(scope.ID, scope.Stable)
		if row.State != probation.Watching && row.State != probation.Alarm {
			return period{}, err
		}
		return period{time.Duration(row.Ends-row.Length) * time.Millisecond, time.Duration(row.Ends) * time.Millisecond}, err
	})
	return watched, err == nil
}
