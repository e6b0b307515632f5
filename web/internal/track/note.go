package track

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Note is the track with one more report. It leaves its own value as it is. A run that applies one release and
// ends leaves no trace, and neither does a report that a newer one has overtaken.
func (t Track) Note(a Arrival, times Times) Track {
	overtaken := t.Since != 0 && t.Run.ID == a.Run && a.Sequence < t.Run.Sequence
	if a.Watch == wire.WatchOnce || overtaken {
		return t
	}
	t.Earlier, t.Takes = slices.Clone(t.Earlier), slices.Clone(t.Takes)
	t.Stretches, t.Mishaps = slices.Clone(t.Stretches), slices.Clone(t.Mishaps)
	if t.Since == 0 || a.At-t.Run.Heard > 2*times.Heartbeat {
		t.Unbroken = a.At
	}
	if a.Readmitted || t.Since != 0 && a.At-t.Run.Heard > times.Death {
		t.Readmitted = a.At
	}
	t.enterRun(a, times)
	t.Since, t.Replica = cmp.Or(t.Since, a.At), a.Replica
	t.Run.Sequence, t.Run.Heard = a.Sequence, a.At

	t.noteRestarts(a) // first, since they happened on the release that it ran until now
	t.noteRelease(a)
	t.noteHealth(a)
	t.noteExit(a)

	waits := a.State == wire.Pending && a.Reason != ""
	if a.Release == "" || a.State == wire.Rejected || waits || a.Unhealthy != "" || a.Leaving {
		t.endStretch(a.At)
	} else {
		t.beginStretch(a.At)
	}
	return t
}

// enterRun makes the report's run the current one.
func (t *Track) enterRun(a Arrival, times Times) {
	if t.Since == 0 {
		t.Run = Run{ID: a.Run, Start: a.At}
		return
	}
	previous := t.Run
	startsAgain := previous.Ending != "" && !a.Leaving // a client may give its runs no names
	if previous.ID == a.Run && !startsAgain {
		return
	}
	if at := slices.IndexFunc(t.Earlier, func(run Run) bool { return run.ID == a.Run && run.mayReturn() }); at >= 0 {
		t.resume(at)
		return
	}
	switch previous.Ending {
	case "":
		t.endStretch(min(previous.Heard+times.Heartbeat, a.At))
		if a.Readmitted {
			previous.Ending = Unheard
		} else {
			previous.Ending = Vanished
			t.noteVanishing(a, times)
		}
	case Failed, Unasked:
		t.Tally.Restarts++
	case Stopped:
		if t.keepsStopping(a.At, times) {
			t.count(t.mishap(Restarted, a.At, "it keeps stopping and starting again"), 1, 0)
		}
	}
	t.retire(previous)
	t.Run = Run{ID: a.Run, Start: a.At}
}

// noteVanishing is for the current run, which another has followed with no goodbye.
func (t *Track) noteVanishing(a Arrival, times Times) {
	crash := t.mishap(Restarted, a.At, "it started again with no clean stop")
	crash.Vanished, crash.LastHeard = t.Run.ID, t.Run.Heard
	switch {
	case t.Run.Heard < a.Steady: // its goodbye may have found no server
	case a.At-t.Run.Heard > times.Death: // a release has been judged by its silence
		t.count(crash, 1, 0)
	default:
		t.noteCrash(crash, 1, 0)
	}
}

// keepsStopping says whether the last three runs were short, and each followed at once by the next.
func (t *Track) keepsStopping(next time.Duration, times Times) bool {
	runs := newest(t.Runs(), Pattern)
	for _, run := range slices.Backward(runs) {
		if run.Life() > Soon || next-run.Heard > times.Death {
			return false
		}
		next = run.Start
	}
	return len(runs) == Pattern
}

func (r Run) mayReturn() bool { return r.Ending == Vanished || r.Ending == Overlapped }

// resume takes back the end of a run that is heard again, as when a deploy starts the new process before it stops the old.
func (t *Track) resume(at int) {
	returned := t.Earlier[at]
	if crash := slices.IndexFunc(t.Mishaps, func(m Mishap) bool { return m.LastHeard != 0 && m.Vanished == returned.ID }); crash >= 0 {
		t.Mishaps = slices.Delete(t.Mishaps, crash, crash+1)
		if t.Tally.Restarts--; t.Tally.Restarts <= 0 && t.Tally.FailedExits == 0 {
			t.Tally = Tally{}
		}
	}
	t.Run.Ending = cmp.Or(t.Run.Ending, Overlapped)
	t.Earlier = append(slices.Delete(t.Earlier, at, at+1), t.Run)
	t.Run, t.Run.Ending = returned, ""
}

// retire keeps the longest run through a crash loop, since that shows how long the instance lived before.
func (t *Track) retire(run Run) {
	t.Earlier = append(t.Earlier, run)
	if len(t.Earlier) <= maxRuns {
		return
	}
	drop := 0
	if !slices.ContainsFunc(t.Earlier, func(other Run) bool { return other.Life() > t.Earlier[0].Life() }) {
		drop = 1
	}
	t.Earlier = slices.Delete(t.Earlier, drop, drop+1)
}

func (t *Track) noteRestarts(a Arrival) {
	const most = 1000 // in one report, so that no claim overflows the tally
	if more := a.Restarts - t.Run.Restarts; more > 0 {
		t.endStretch(a.At)
		t.noteCrash(t.mishap(Restarted, a.At, "its application started again unasked"), int(min(more, most)), 0)
	}
	t.Run.Restarts = max(a.Restarts, 0)
}

func (t *Track) noteRelease(a Arrival) {
	run := &t.Run
	run.First = cmp.Or(run.First, a.Offered)
	if a.Release != run.Running {
		run.Running, run.Revision, run.Took, run.IllSince = a.Release, a.Revision, a.At, 0
	}
	if last := len(t.Takes) - 1; a.Release != "" && (last < 0 || t.Takes[last].Revision != a.Revision) {
		t.Takes = newest(append(t.Takes, Take{a.Revision, a.At}), maxTakes)
	}
	run.Applying = ""
	switch {
	case a.State == wire.Pending && a.Offered != a.Release:
		run.Applying = a.Offered
		if a.Reason != "" && len(t.On(a.Offered, Waits)) == 0 {
			t.add(t.mishap(Waits, a.At, a.Reason))
		}
	case a.State != wire.Rejected:
		run.Rejects = ""
	case run.Rejects != a.Offered:
		run.Rejects = a.Offered
		rejection := t.mishap(Rejected, a.At, a.Reason)
		rejection.Release, rejection.Held = a.Offered, 0
		t.add(rejection)
	}
}

func (t *Track) noteHealth(a Arrival) {
	t.Run.Passed = t.Run.Passed || a.Proof == wire.Healthy
	switch {
	case a.Unhealthy == "":
		t.Run.IllSince = 0
	case t.Run.IllSince == 0:
		t.Run.IllSince = a.At
		illness := t.mishap(FellIll, a.At, a.Unhealthy)
		illness.Release = t.Run.Running
		t.add(illness)
	}
}

func (t *Track) noteExit(a Arrival) {
	if !a.Leaving || t.Run.Ending != "" {
		return
	}
	switch a.Exit {
	case wire.ExitFailed:
		t.Run.Ending = Failed
		t.noteCrash(t.mishap(FailedExit, a.At, cmp.Or(a.ExitReason, "it ended with a failure")), 0, 1)
	case wire.ExitUnasked:
		t.Run.Ending = Unasked
		t.count(t.mishap(FailedExit, a.At, cmp.Or(a.ExitReason, "it ended though nobody asked it to")), 0, 0)
	default:
		t.Run.Ending = Stopped
	}
}

// mishap is one of the current run, as that stands.
func (t *Track) mishap(kind Kind, at time.Duration, reason string) Mishap {
	run := t.Run
	return Mishap{Kind: kind, Release: cmp.Or(run.Applying, run.Running), Revision: run.Revision, At: at, Held: run.Held(), Reason: reason}
}

// add keeps the first mishap of the newest release through a flood of later ones, since it says how soon they began.
func (t *Track) add(mishap Mishap) {
	t.Mishaps = append(t.Mishaps, mishap)
	if len(t.Mishaps) <= maxMishaps {
		return
	}
	drop := 0
	if t.Mishaps[0].Release == mishap.Release {
		drop = 1
	}
	t.Mishaps = slices.Delete(t.Mishaps, drop, drop+1)
}

func (t *Track) noteCrash(crash Mishap, restarts, failedExits int) {
	t.add(crash)
	t.count(crash, restarts, failedExits)
}

// count makes an end the last that the roll call shows.
func (t *Track) count(end Mishap, restarts, failedExits int) {
	if end.At-t.Tally.At > CrashMemory {
		t.Tally = Tally{}
	}
	t.Tally = Tally{t.Tally.Restarts + restarts, t.Tally.FailedExits + failedExits, end.At, end.Revision, end.Reason}
}

// beginStretch lets the short stretches of a flapping instance push out none in which it was well.
func (t *Track) beginStretch(at time.Duration) {
	if last := len(t.Stretches) - 1; last >= 0 {
		switch stretch := t.Stretches[last]; {
		case stretch.To == 0:
			return
		case stretch.To-stretch.From < WellAfter:
			t.Stretches = t.Stretches[:last]
		}
	}
	t.Stretches = newest(append(t.Stretches, Stretch{From: at}), maxStretches)
}

func (t *Track) endStretch(at time.Duration) {
	if last := len(t.Stretches) - 1; last >= 0 && t.Stretches[last].To == 0 {
		t.Stretches[last].To = at
	}
}

func newest[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
