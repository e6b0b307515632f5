package probation

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// illFor is how long ill health must last, so that one slow check undoes nothing.
const illFor = 3 * time.Second

// byRejections needs no more of an instance than that it has applied the release before.
func (c *releaseCase) byRejections() *Finding {
	rejections := map[rollout.Key]track.Mishap{}
	var ran []int64
	for _, instance := range c.heard {
		if rejection, found := c.rejectionBy(instance); found {
			rejections[instance.Key] = rejection
			ran = append(ran, rejection.Revision)
		}
	}
	if len(ran) == 0 {
		return nil
	}
	slices.Sort(ran)
	chain := c.chain(func(earlier Release) bool { return ran[len(ran)/2] < earlier.Revision })

	var failures []rollout.Failure
	voters := 0
	for _, instance := range c.heard {
		rejection, rejected := rejections[instance.Key]
		switch {
		case rejected && rejection.Revision >= chain[0].Previous:
			failures = append(failures, rollout.Failure{Key: instance.Key, Kind: rollout.Rejection, Reason: rejection.Reason})
			voters++
		case !rejected && instance.Presence <= rollout.Silent && instance.Track.Run.Revision >= chain[0].Previous:
			voters++
		}
	}
	return byHalf(failures, voters, chain)
}

// rejectionBy finds a rejection that still stands: the instance has not come to run the release, or accepted a later one.
func (c *releaseCase) rejectionBy(instance Instance) (track.Mishap, bool) {
	run, stable := instance.Track.Run, c.Line[len(c.Line)-1]
	// After a restore it may run a release that is lost, whose number says nothing.
	runsLost := run.Rejects == stable.UID && run.Revision >= stable.Revision
	if run.Revision >= c.release.Revision && !runsLost {
		return track.Mishap{}, false
	}
	if later := c.later(); len(later) > 0 && len(instance.Track.On(later[len(later)-1].UID, track.Rejected)) == 0 {
		return track.Mishap{}, false
	}
	for _, release := range c.span {
		if rejections := instance.Track.On(release.UID, track.Rejected); len(rejections) > 0 {
			// The first says what it ran before. After a restart it may run nothing.
			return rejections[0], true
		}
	}
	return track.Mishap{}, false
}

func byHalf(failures []rollout.Failure, voters int, chain []Release) *Finding {
	if len(failures) == 0 || 2*len(failures) < voters {
		return nil
	}
	reason := problem.Say("%d of %d instances failed (%s); %s",
		len(failures), voters, firstIDs(failures), rollout.Explain(failures[:1]))
	if voters == 1 {
		reason = problem.Say("its only instance failed; %s", rollout.Explain(failures))
	}
	return &Finding{TakeBack: revisions(chain), Failures: failures, Reason: reason}
}

func firstIDs(failures []rollout.Failure) string {
	const named = 5
	var ids []string
	for _, failure := range failures[:min(len(failures), named)] {
		ids = append(ids, failure.ID)
	}
	if len(failures) > named {
		ids = append(ids, "…")
	}
	return strings.Join(ids, ", ")
}

// poll is how the instances that were well before a release have fared on it.
type poll struct {
	chain  []Release
	voters int
	failed []rollout.Failure
	// doubtful have ended, gone silent or got stuck in a way that may have another cause. doubt names it for the first.
	doubtful []rollout.Failure
	doubt    string
}

// poll counts an instance that has stopped or gone silent as unharmed if a new one has taken its place.
// One that has stopped and has no successor counts neither way.
func (c *releaseCase) poll() poll {
	p := poll{chain: c.unprovenChain()}
	successors := 0
	for _, instance := range c.heard {
		isNew := instance.Track.Since > c.release.Published && !c.wasWell(instance, p.chain)
		if isNew && instance.Presence == rollout.Live && instance.Track.Run.Revision >= c.release.Revision {
			successors++
		}
	}
	unasked := c.leavers(track.Unasked)
	for _, instance := range c.heard {
		if !c.wasWell(instance, p.chain) {
			continue
		}
		failure, failed := c.failureOf(instance)
		if at := slices.IndexFunc(unasked, func(f rollout.Failure) bool { return f.Key == instance.Key }); at >= 0 && !failed {
			failure, failed = unasked[at], true
		}
		gone := instance.Presence >= rollout.Died
		switch {
		case failed:
			p.failed = append(p.failed, failure)
		case gone && successors > 0:
			successors--
		case gone && !c.countEnd(&p, instance):
			continue
		case !gone:
			c.countWait(&p, instance)
		}
		p.voters++
	}
	return p
}

func (p *poll) addDoubtful(failure rollout.Failure, doubt string) {
	p.doubtful, p.doubt = append(p.doubtful, failure), cmp.Or(p.doubt, doubt)
}

// countWait notes an instance whose application has not come up on the release. Without a health check,
// its agent cannot tell whether the release has brought the application down.
func (c *releaseCase) countWait(p *poll, instance Instance) {
	waits := instance.Track.On(c.release.UID, track.Waits)
	if len(waits) > 0 && instance.Track.Run.Applying == c.release.UID && c.Now-waits[0].At > track.Soon {
		p.addDoubtful(rollout.Failure{Key: instance.Key, Kind: rollout.Timeout, Reason: waits[0].Reason},
			"their applications may have been down before it")
	}
}

func (c *releaseCase) wasWell(instance Instance, chain []Release) bool {
	before := max(c.release.Published, instance.Track.Took(c.trial(c.release)))
	return instance.Track.Sound(0, before, chain[0].Published, c.Heartbeat) >= track.WellAfter
}

func (c *releaseCase) byFailures() *Finding {
	p := c.poll()
	return byHalf(p.failed, p.voters, p.chain)
}

// byYoungFleet raises an alarm where instances that were applied and healthy fail, but had not been so for long enough.
func (c *releaseCase) byYoungFleet() *Finding {
	var failures []rollout.Failure
	voters := 0
	for _, instance := range c.heard {
		sound := instance.Track.Sound(0, c.release.Published, c.release.Published, c.Heartbeat) > 0
		failure, failed := c.failureOf(instance)
		if failure.Kind == rollout.Crash { // one is common in what is still being set up
			failed = len(instance.Track.On(c.release.UID, track.Restarted, track.FailedExit)) >= track.Pattern
		}
		if sound && failed {
			failures = append(failures, failure)
			voters++
		} else if instance.Presence <= rollout.Silent {
			voters++
		}
	}
	finding := byHalf(failures, voters, nil)
	if finding != nil {
		finding.Held = problem.Say("the instances had been well for less than %s before it", track.WellAfter)
	}
	return finding
}

// failureOf says how an instance has failed on the release, in what it has reported.
// If a later release is stable, the failure counts only if it goes on there.
func (c *releaseCase) failureOf(instance Instance) (rollout.Failure, bool) {
	later := c.later()
	if len(later) == 0 {
		for _, release := range c.span {
			if failure, failed := c.failureOn(release, instance); failed {
				return failure, true
			}
		}
		return rollout.Failure{}, false
	}
	if len(instance.Track.On(c.release.UID, track.Rejected, track.FellIll, track.FailedExit, track.Restarted)) == 0 {
		return rollout.Failure{}, false
	}
	if neverBack := instance.Presence >= rollout.Died && instance.Track.Run.Holds(c.release.UID); neverBack {
		return c.failureOn(c.release, instance)
	}
	return c.failureOn(later[len(later)-1], instance)
}

func (c *releaseCase) failureOn(release Release, instance Instance) (rollout.Failure, bool) {
	past, run := instance.Track, instance.Track.Run
	crash := past.Crash(c.trial(release), release.Everyone)
	rejections, illnesses := past.On(release.UID, track.Rejected), past.On(release.UID, track.FellIll)
	staysIll := len(illnesses) > 0 && run.Running == release.UID && run.IllSince != 0 && c.Now-run.IllSince >= illFor
	staysIll = staysIll && !run.Starting(c.Now)
	// An application that is shutting down fails its health check too.
	staysIll = staysIll && (instance.Presence == rollout.Live || run.Heard-run.IllSince >= illFor) && run.Ending != track.Stopped

	failure := rollout.Failure{Key: instance.Key}
	switch {
	case len(rejections) > 0 && run.Running != release.UID:
		failure.Kind, failure.Reason = rollout.Rejection, rejections[0].Reason
	case crash != "":
		failure.Kind, failure.Reason = rollout.Crash, crash
	case staysIll || len(illnesses) >= track.Pattern:
		failure.Kind, failure.Reason = rollout.Illness, illnesses[len(illnesses)-1].Reason
	}
	return failure, failure.Kind != ""
}
