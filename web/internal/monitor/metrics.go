package monitor

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxFlaggedScopes bounds the series that have a scope as a label.
const maxFlaggedScopes = 100

var (
	zooKeeperUp   = prometheus.NewDesc("rollcall_zookeeper_up", "Whether this replica has a ZooKeeper session.", nil, nil)
	mirrorLag     = prometheus.NewDesc("rollcall_mirror_lag_seconds", "How long the oldest change that this replica has not mirrored yet has waited.", nil, nil)
	notifications = prometheus.NewDesc("rollcall_notifications", "Notifications that wait, or have failed and are unresolved.", []string{"state"}, nil)
	instances     = prometheus.NewDesc("rollcall_instances", "Instances of all replicas, by state.", []string{"state"}, nil)
	flagged       = prometheus.NewDesc("rollcall_instances_flagged", "Live instances that lag, have drifted or are unhealthy, and any that have crashed within the hour.", []string{"flag"}, nil)
	scopeFlags    = prometheus.NewDesc("rollcall_scope_instances_flagged", "The same, and those that reject, are cut off or are unlisted, for the first 100 scopes that have any.", []string{"scope", "flag"}, nil)
	cutOff        = prometheus.NewDesc("rollcall_instances_cut_off", "Instances whose token has ended or whose replica went silent, for the first 100 tokens.", []string{"token", "cause"}, nil)
	rollouts      = prometheus.NewDesc("rollcall_rollouts", "Rollouts under way, by state.", []string{"state"}, nil)
	probations    = prometheus.NewDesc("rollcall_probations", "Open alarms, releases undone within a day, and releases that are watched: the first 100.", []string{"state"}, nil)
	schedules     = prometheus.NewDesc("rollcall_schedules", "Scheduled publishes and reverts, by state.", []string{"state"}, nil)
)

var failingTargets = prometheus.NewDesc("rollcall_notification_targets_failing",
	"Notification targets that have taken nothing since an attempt for an event failed.", nil, nil)

func (m *Monitor) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), standing{m}, m.Requests.counts, m.Requests.durations, m.Requests.open)
	registry.MustRegister(
		prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "rollcall_sockets", Help: "WebSockets that instances hold to this replica."},
			func() float64 { return float64(m.Sockets()) }),
		prometheus.NewCounterFunc(
			prometheus.CounterOpts{Name: "rollcall_patches_total", Help: "Patches that this replica has made."},
			func() float64 { return float64(m.Patches()) }))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// standing reads the standing check at each scrape.
type standing struct{ *Monitor }

// Describe names nothing, which spares the registry a read of the database.
func (standing) Describe(chan<- *prometheus.Desc) {}

func (s standing) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	one := map[bool]int{true: 1}
	if z := s.Replica.ZooKeeper; z != nil {
		gauge(zooKeeperUp, one[z.Up()])
		out <- prometheus.MustNewConstMetric(mirrorLag, prometheus.GaugeValue, z.Mirror.Lag().Seconds())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	overview, err := s.Fleet.Overview(s.Store.With(ctx), access.Server)
	if s.collectDatabase(out, err); err != nil {
		return
	}
	if status, err := s.Replica.Status(ctx, access.Server); err == nil && status.Database.Up {
		gauge(notifications, status.Waiting, store.NotificationWaiting)
		gauge(notifications, status.Failed, store.NotificationFailed)
		gauge(failingTargets, len(status.FailingTargets))
	}
	collectTokenWarnings(out, overview.TokenWarnings)
	if s.Fleet.Stale() == nil { // old counts would pass for a fleet that is fine
		collectInstances(gauge, overview)
	}
	for labels, count := range cutOffByToken(overview.Flagged) {
		gauge(cutOff, count, labels[:]...)
	}
	phases := map[string]int{string(rollout.Running): 0, string(rollout.Paused): 0, string(rollout.Waiting): 0}
	for _, staged := range overview.Rollouts {
		phases[staged.State]++
	}
	for phase, count := range phases {
		gauge(rollouts, count, phase)
	}
	watched := map[string]int{string(probation.Alarm): 0, string(probation.Undone): 0, string(probation.Watching): 0}
	for _, row := range overview.Probations {
		watched[row.State]++
	}
	for state, count := range watched {
		gauge(probations, count, state)
	}
	states := map[string]int{store.ScheduleWaiting: 0, store.ScheduleFailed: 0}
	for _, schedule := range overview.Schedules {
		states[schedule.State]++
	}
	for state, count := range states {
		gauge(schedules, count, state)
	}
}

func collectInstances(gauge func(*prometheus.Desc, int, ...string), overview adminapi.Overview) {
	c := overview.Counts
	states := map[string]int{
		"applied": c.Applied, "fetched": c.Fetched, "pending": c.Pending, "rejected": c.Rejected, "gone": c.Gone,
		"cut_off": c.CutOff, "dismissed": c.Dismissed, "unlisted": c.Unlisted, "outdated": c.Outdated,
	}
	for state, count := range states {
		gauge(instances, count, state)
	}
	for flag, count := range flags(c) {
		gauge(flagged, count, flag)
	}
	for _, scope := range overview.Flagged[:min(len(overview.Flagged), maxFlaggedScopes)] {
		gauge(scopeFlags, scope.Counts.Rejected, scope.Scope, "rejected")
		gauge(scopeFlags, scope.Counts.CutOff, scope.Scope, "cut_off")
		gauge(scopeFlags, scope.Counts.Unlisted, scope.Scope, "unlisted")
		for flag, count := range flags(scope.Counts) {
			gauge(scopeFlags, count, scope.Scope, flag)
		}
	}
}

func cutOffByToken(scopes []adminapi.ScopeFlags) map[[2]string]int {
	counts := map[[2]string]int{}
	for _, scope := range scopes {
		for _, group := range scope.CutOffs {
			if labels := [2]string{group.Token, group.Cause}; counts[labels] > 0 || len(counts) < maxFlaggedScopes {
				counts[labels] += group.Count
			}
		}
	}
	return counts
}

func flags(c adminapi.Counts) map[string]int {
	return map[string]int{"lagging": c.Lagging, "drifted": c.Drifted, "unhealthy": c.Unhealthy, "crashed": c.Crashed}
}
