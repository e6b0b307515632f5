// Package rollouttest plays a fleet's reports on a clock of its own, for the tests of rollouts and probation.
package rollouttest

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/track"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// Times are the fleet's.
var Times = track.Times{Heartbeat: time.Second, Death: 5 * time.Second}

// UID names the release that has a revision.
func UID(revision int64) string { return fmt.Sprint("uid", revision) }

// Fleet is a scope's instances.
type Fleet struct {
	Now   time.Duration
	Hosts []*Host
	runs  int
}

// Host is one instance. Each of its methods but Kill sends a report.
type Host struct {
	rollout.Key
	Name string
	// FailingPerSecond is how many of its 200 requests a second fail. With none it gives no signals.
	FailingPerSecond int64

	fleet   *Fleet
	report  wire.Report
	up      bool
	track   track.Track
	signals wire.Signals
	history verdict.History
}

// New starts so many instances, h0 and on, on revision 1.
func New(size int) *Fleet {
	f := &Fleet{Now: time.Hour}
	for range size {
		f.Add(1)
	}
	return f
}

// Add starts an instance under a new id, on a machine of its own.
func (f *Fleet) Add(revision int64) *Host {
	id := fmt.Sprint("h", len(f.Hosts))
	h := &Host{Key: rollout.Key{TokenID: 1, ID: id}, Name: id, fleet: f}
	f.Hosts = append(f.Hosts, h)
	return h.Start(revision)
}

// Pass lets whole seconds go by, with a heartbeat of each running instance in each.
func (f *Fleet) Pass(length time.Duration) {
	for range length / time.Second {
		f.Now += time.Second
		for _, h := range f.Hosts {
			if h.up {
				h.serve()
				h.send()
			}
		}
	}
}

// Each does something with the instances that are running now.
func (f *Fleet) Each(do func(*Host)) {
	for _, h := range slices.DeleteFunc(slices.Clone(f.Hosts), func(h *Host) bool { return !h.up }) {
		do(h)
	}
}

// Instances is the fleet as the server sees it, with its answers to a revision.
func (f *Fleet) Instances(revision int64) (instances []rollout.Instance) {
	for _, h := range f.Hosts {
		instance := rollout.Instance{
			Key: h.Key, Host: h.Name, Heard: h.track.Run.Heard, Track: h.track,
			Answer: wire.Pending, Reason: h.report.Reason, Unhealthy: h.report.Unhealthy,
		}
		if h.report.Offered == UID(revision) {
			instance.Answer = h.report.State
		}
		switch silence := f.Now - instance.Heard; {
		case h.report.Leaving:
			instance.Presence = rollout.Left
		case silence > Times.Death:
			instance.Presence = rollout.Died
		case silence > 2*Times.Heartbeat:
			instance.Presence = rollout.Silent
		}
		instances = append(instances, instance)
	}
	return instances
}

// Sources lists those that give signals.
func (f *Fleet) Sources() (sources []rollout.Source) {
	for _, h := range f.Hosts {
		if h.FailingPerSecond > 0 {
			sources = append(sources, rollout.Source{Key: h.Key, Track: h.track, History: h.history})
		}
	}
	return sources
}

func (h *Host) serve() {
	h.signals.Millis += 1000
	h.signals.Requests += 200
	h.signals.Failures += h.FailingPerSecond
}

func (h *Host) send() *Host {
	h.fleet.Now += time.Microsecond
	h.report.Sequence++
	if h.FailingPerSecond > 0 {
		h.history = h.history.Note(h.fleet.Now, h.report.Run, h.signals, h.track.Run.Revision != h.report.Revision)
	}
	h.track = h.track.Note(track.Arrival{Report: h.report, At: h.fleet.Now}, Times)
	return h
}

// Revision is what it runs.
func (h *Host) Revision() int64 { return h.report.Revision }

// Up says whether its process runs.
func (h *Host) Up() bool { return h.up }

// Start begins a new run on a revision, however the last one has ended.
func (h *Host) Start(revision int64) *Host {
	h.fleet.runs++
	h.report, h.up, h.signals = wire.Report{Run: fmt.Sprint("run", h.fleet.runs)}, true, wire.Signals{}
	return h.Apply(revision)
}

// StartIll begins a new run on a revision, with an application that is not up.
func (h *Host) StartIll(revision int64) *Host {
	h.fleet.runs++
	h.up, h.signals = true, wire.Signals{}
	h.report = wire.Report{
		Run: fmt.Sprint("run", h.fleet.runs), State: wire.Applied,
		Release: UID(revision), Revision: revision, Offered: UID(revision),
	}
	return h.SetHealth("connection refused")
}

// Apply takes a revision, and is healthy on it.
func (h *Host) Apply(revision int64) *Host {
	r := &h.report
	r.Proof = wire.Healthy
	r.Release, r.Revision, r.Offered, r.State, r.Reason, r.Unhealthy = UID(revision), revision, UID(revision), wire.Applied, "", ""
	return h.send()
}

// Reject refuses a revision.
func (h *Host) Reject(revision int64) *Host {
	h.report.Offered, h.report.State, h.report.Reason = UID(revision), wire.Rejected, "no good"
	return h.send()
}

// Wait leaves a revision pending.
func (h *Host) Wait(revision int64) *Host {
	h.report.Offered, h.report.State, h.report.Reason = UID(revision), wire.Pending, "the application is not up"
	return h.send()
}

// SetHealth makes its health check fail with a reason, or pass with none.
func (h *Host) SetHealth(reason string) *Host {
	h.report.Unhealthy, h.report.Proof = reason, wire.Healthy
	if reason != "" {
		h.report.Proof = wire.Reloaded
	}
	return h.send()
}

// RestartApplication tells of a restart of the application beside it.
func (h *Host) RestartApplication() *Host {
	h.report.Restarts++
	return h.send()
}

// End leaves, cleanly if exit is empty.
func (h *Host) End(exit wire.Exit) *Host {
	h.report.Leaving, h.report.Exit, h.report.ExitReason, h.up = true, exit, "it has ended", false
	return h.send()
}

// Kill ends it with no word.
func (h *Host) Kill() *Host {
	h.up = false
	return h
}
