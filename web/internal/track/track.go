// Package track adds an instance's reports up to its recent past: its runs, when it took each release,
// when it was well, and what has gone wrong. A report says only how things stand now, and a crash says nothing at all.
//
// It is pure. Times are readings of the uptime clock, and the JSON names belong to the stored format.
package track

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// WellAfter is how long an instance must have been applied and healthy to count as well.
const WellAfter = 15 * time.Second

// A track is rewritten with each report that says something new, so it keeps only this many of each.
const (
	maxRuns      = 6
	maxTakes     = 6
	maxMishaps   = 8
	maxStretches = 3
)

// Track is one instance's past. Its zero value is that of an instance which has had no lasting run.
type Track struct {
	// Since is its first report. Unbroken is the first after the last gap in its reports.
	Since    time.Duration `json:"since"`
	Unbroken time.Duration `json:"unbroken"`
	// Readmitted is its first report after the last time that it was cut off, or silent for as long as a death takes.
	Readmitted time.Duration `json:"readmitted,omitempty"`
	// Replica took its last report.
	Replica string `json:"replica,omitempty"`

	// Run is the one that reported last. The lists have their oldest first.
	Run       Run       `json:"run"`
	Earlier   []Run     `json:"earlier,omitempty"`
	Takes     []Take    `json:"takes,omitempty"`
	Stretches []Stretch `json:"stretches,omitempty"`
	Mishaps   []Mishap  `json:"mishaps,omitempty"`
	Tally     Tally     `json:"tally,omitzero"`
}

// Ending says how a run has ended. It is empty for one that may still go on.
type Ending string

// The endings.
const (
	Stopped Ending = "stopped"
	// Unheard is the end of a run that was cut off, so that nothing is known of how it ended.
	Unheard Ending = "unheard"
	// Unasked is an exit with code 0 that nobody asked for.
	Unasked Ending = "unasked"
	Failed  Ending = "failed"
	// Vanished is a run that said no goodbye before the next began.
	Vanished Ending = "vanished"
	// Overlapped is a run that went on beside another under the same id.
	Overlapped Ending = "overlapped"
)

// Run is one start of the instance.
type Run struct {
	ID       string `json:"id"`
	Sequence int64  `json:"sequence"`
	// Start and Heard are its first and its last report.
	Start  time.Duration `json:"start"`
	Heard  time.Duration `json:"heard"`
	Ending Ending        `json:"ending,omitempty"`
	// First is the first release that it was offered.
	First string `json:"first,omitempty"`
	// Running and Revision are what it runs, and Took is since when.
	Running  string        `json:"running,omitempty"`
	Revision int64         `json:"revision,omitempty"`
	Took     time.Duration `json:"took,omitempty"`
	// Applying is a release that it has received and not yet answered, and Rejects one that it has rejected.
	Applying string `json:"applying,omitempty"`
	Rejects  string `json:"rejects,omitempty"`
	// IllSince is 0 while its health check passes.
	IllSince time.Duration `json:"illSince,omitempty"`
	// Passed says that its health check has passed at some time.
	Passed bool `json:"passed,omitempty"`
	// Restarts is its own count of its application's.
	Restarts int64 `json:"restarts,omitempty"`
}

// Life is how long the run is known to have lasted.
func (r Run) Life() time.Duration { return r.Heard - r.Start }

// Starting says whether its ill health may be that of an application which is not up yet, as after a deploy.
func (r Run) Starting(now time.Duration) bool {
	return r.IllSince != 0 && !r.Passed && r.Running == r.First && now-r.Start < Soon
}

// Holds says whether a release was the last to be in the run's hands.
func (r Run) Holds(uid string) bool { return r.Applying == uid || r.Applying == "" && r.Running == uid }

// Held is for how long that has been so.
func (r Run) Held() time.Duration {
	if r.Applying != "" {
		return 0
	}
	return r.Heard - r.Took
}

// Take is the moment at which the instance began to run another release.
type Take struct {
	Revision int64         `json:"revision"`
	At       time.Duration `json:"at"`
}

// Stretch is a time in which the instance was applied and healthy. To is 0 while it goes on.
type Stretch struct {
	From time.Duration `json:"from"`
	To   time.Duration `json:"to,omitempty"`
}

// Kind is a kind of mishap.
type Kind string

// The kinds.
const (
	Rejected Kind = "rejected"
	FellIll  Kind = "ill"
	// Waits is a release that is pending for a reason, such as an application that is not up.
	Waits Kind = "waits"
	// FailedExit is a run that ended as Failed. Restarted is one that has Vanished, or an application that started again.
	FailedExit Kind = "failed"
	Restarted  Kind = "restarted"
)

// Mishap is something that went wrong.
type Mishap struct {
	Kind Kind `json:"kind"`
	// Release is what the instance rejected, or else held. Revision is what it ran.
	Release  string `json:"release"`
	Revision int64  `json:"revision"`
	// At is when the server learned of it, and Held how long the instance had held the release.
	At     time.Duration `json:"at"`
	Held   time.Duration `json:"held,omitempty"`
	Reason string        `json:"reason,omitempty"`
	// Vanished names the run that said no goodbye, and LastHeard is that run's last report.
	Vanished  string        `json:"vanished,omitempty"`
	LastHeard time.Duration `json:"lastHeard,omitempty"`
}

// IsCrash tells a failed exit or a restart from a rejection or ill health.
func (m Mishap) IsCrash() bool { return m.Kind == FailedExit || m.Kind == Restarted }

// Tally counts crashes. It starts again after [CrashMemory] without one.
type Tally struct {
	Restarts    int `json:"restarts,omitempty"`
	FailedExits int `json:"failedExits,omitempty"`
	// At, Revision and Reason are about the last.
	At       time.Duration `json:"at"`
	Revision int64         `json:"revision"`
	Reason   string        `json:"reason"`
}

// CrashMemory is how long a crash is shown.
const CrashMemory = time.Hour

// Troubled is when it last had a mishap or a run ended, or 0. Nothing else in a track can fail a release.
func (t Track) Troubled() (at time.Duration) {
	if len(t.Mishaps) > 0 {
		at = t.Mishaps[len(t.Mishaps)-1].At
	}
	for _, run := range t.Runs() {
		if run.Ending != "" {
			at = max(at, run.Heard)
		}
	}
	return at
}

// Runs lists the earlier runs and the last.
func (t Track) Runs() []Run {
	if t.Since == 0 {
		return nil
	}
	return append(slices.Clip(t.Earlier), t.Run)
}

// Arrival is a report as a replica has taken it. Its texts are masked and short.
type Arrival struct {
	wire.Report
	At      time.Duration
	Replica string
	// Steady is since when that replica has been running and has reached the database.
	Steady time.Duration
	// Readmitted says that the reports before it were refused, because their token had ended.
	Readmitted bool
}

// Times say what a silence means: a report is due each Heartbeat, and an instance has died after Death without one.
type Times struct{ Heartbeat, Death time.Duration }

// Follows says whether the track has every report of the run before this one.
func (t Track) Follows(a Arrival) bool {
	return t.Since != 0 && t.Run.ID == a.Run && t.Run.Sequence+1 == a.Sequence
}

// Repeated is the track after a report that says nothing new.
func (t Track) Repeated(sequence int64, at time.Duration) Track {
	t.Run.Sequence, t.Run.Heard = sequence, at
	return t
}

// Equal says whether two tracks are the same.
func (t Track) Equal(o Track) bool {
	sameTimes := t.Since == o.Since && t.Unbroken == o.Unbroken && t.Readmitted == o.Readmitted
	sameLists := slices.Equal(t.Earlier, o.Earlier) && slices.Equal(t.Takes, o.Takes) &&
		slices.Equal(t.Stretches, o.Stretches) && slices.Equal(t.Mishaps, o.Mishaps)
	return sameTimes && sameLists && t.Replica == o.Replica && t.Run == o.Run && t.Tally == o.Tally
}
