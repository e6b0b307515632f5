// Package verdict says whether a release has made an application worse, from the counts that its instances report. It does
// no I/O, and every time in it is a reading of the server's uptime clock. docs/verdicts.md describes the test.
package verdict

import (
	"fmt"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// Instance is one instance of the scope, on the release (a member) or not (a control).
type Instance struct {
	History History
	// Took is when it took the release, or 0 if it is still on the stable one.
	Took time.Duration
	// Until, if not 0, leaves out the samples after it: the instance has moved on to a later release.
	Until time.Duration
	// Before, if not 0, is where its own past starts: what lies earlier belongs to a release that failed.
	Before time.Duration
}

// Outcome is the verdict in a word.
type Outcome string

// The outcomes. A release whose figures look bad but are not yet proof has too little data.
const (
	Worse         Outcome = "worse"
	NoWorse       Outcome = "no worse"
	TooLittleData Outcome = "too little data"
)

// Signal is a way in which an application can get worse.
type Signal string

// The signals.
const (
	Failures Signal = "failures"
	Latency  Signal = "latency"
	Traffic  Signal = "traffic"
)

// Verdict is what the signals say about a release at one time. It is stored as JSON, and all its numbers are finite.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	// Signal is the one that is worse, and empty unless the outcome is [Worse].
	Signal Signal `json:"signal,omitempty"`
	// Leaning says that the figures of Suspect are beyond the least effect, whether or not that is proven yet.
	Leaning bool   `json:"leaning,omitempty"`
	Suspect Signal `json:"suspect,omitempty"`
	// Worsening says that the outcome is [Worse], but that the fleet was already getting worse before it took the release.
	Worsening bool `json:"worsening,omitempty"`
	// Controlled says that the members were compared with instances on the stable release, not only with their own past.
	Controlled bool `json:"controlled,omitempty"`
	// Stable is what New is held against: the members' own past, moved by as much as the controls have moved since.
	New    Figures `json:"new"`
	Stable Figures `json:"stable"`
	// Members and Controls count the instances that gave signals.
	Members  int     `json:"members"`
	Controls int     `json:"controls"`
	Points   []Point `json:"points,omitempty"`
}

// Figures describe some instances over some time.
type Figures struct {
	Requests int64 `json:"requests"`
	// FailureRate is from 0 to 1.
	FailureRate float64 `json:"failureRate"`
	// LatencyMillis is a mean, and 0 if no request was timed.
	LatencyMillis float64 `json:"latencyMillis"`
	// RequestsPerSecond is that of one instance, on average, so that groups of different sizes compare.
	RequestsPerSecond float64 `json:"requestsPerSecond"`
}

// Point is one step of a chart: the instances that were on the new release then, and those on the stable one.
type Point struct {
	// Seconds count from when the first instance took the release, and are negative before it.
	Seconds float64 `json:"seconds"`
	// New and Stable are nil where there is no data.
	New    *Figures `json:"new,omitempty"`
	Stable *Figures `json:"stable,omitempty"`
}

// Sentence gives the figures behind the outcome, such as "failures 14.8% against 1.0%".
func (v Verdict) Sentence() string { return v.Phrased().Text }

// Phrased is [Verdict.Sentence] as a phrase.
func (v Verdict) Phrased() problem.Phrase {
	switch {
	case v.Outcome == Worse:
		return v.compare(v.Signal)
	case v.Leaning:
		return problem.Say("%s, not yet proven", v.compare(v.Suspect))
	case v.Outcome == NoWorse && v.New.LatencyMillis > 0 && v.Stable.LatencyMillis > 0:
		return problem.Say("%s, %s", v.compare(Failures), v.compare(Latency))
	case v.Outcome == NoWorse:
		return v.compare(Failures)
	case v.Members == 0:
		return problem.Say("no signals from the new release")
	}
	return problem.Say("%s on the new release, %d to compare with", requests(v.New.Requests), v.Stable.Requests)
}

func (v Verdict) compare(signal Signal) problem.Phrase {
	switch signal {
	case Latency:
		return problem.Say("latency %s ms against %s ms", rounded(v.New.LatencyMillis), rounded(v.Stable.LatencyMillis))
	case Traffic:
		return problem.Say("traffic %s/s against %s/s",
			rounded(v.New.RequestsPerSecond), rounded(v.Stable.RequestsPerSecond))
	default:
		return problem.Say("failures %.1f%% against %.1f%%", 100*v.New.FailureRate, 100*v.Stable.FailureRate)
	}
}

func rounded(x float64) string {
	if x == 0 || x >= 9.95 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.1f", x)
}

func requests(n int64) problem.Phrase {
	if n == 1 {
		return problem.Say("1 request")
	}
	return problem.Say("%d requests", n)
}
