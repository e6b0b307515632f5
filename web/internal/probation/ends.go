package probation

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// An instance that ends or goes silent may have been stopped, or cut off. This file says when that is put down to a release.

// silentWithin is how soon after taking a release a silence must begin. It is weaker evidence than a crash.
const silentWithin = 30 * time.Second

// countEnd notes what the end of an instance that was well says of the release. It returns false if it says nothing.
func (c *releaseCase) countEnd(p *poll, instance Instance) bool {
	run := instance.Track.Run
	holds := slices.ContainsFunc(c.span, func(release Release) bool { return run.Holds(release.UID) })
	failure, doubt := rollout.Failure{Key: instance.Key, Kind: rollout.Death}, ""
	switch {
	case run.Ending == track.Failed && holds:
		failure.Kind, failure.Reason = rollout.Crash, instance.Track.Tally.Reason
		doubt = "the instances ended long after they took it"
	case instance.Presence != rollout.Died:
		return false
	case holds:
		failure.Reason, doubt = "it went silent after it took the release", c.doubtOfSilence(instance)
		if doubt == "" && run.Held() > silentWithin {
			doubt = "the silence began long after the instances took it"
		}
	case c.diedUnanswered(run):
		failure.Reason, doubt = "it went silent without answering", c.doubtOfSilence(instance)
	default:
		return false
	}
	if doubt == "" {
		p.failed = append(p.failed, failure)
	} else {
		p.addDoubtful(failure, doubt)
	}
	return true
}

// diedUnanswered says whether the release is the last that may have reached a run before its next report was due.
func (c *releaseCase) diedUnanswered(run track.Run) bool {
	due := run.Heard + c.Heartbeat
	overtaken := slices.ContainsFunc(c.later(), func(later Release) bool { return later.Everyone <= due })
	inTime := due >= c.release.Everyone && run.Heard <= c.release.Everyone+silentWithin
	return inTime && !overtaken && run.Revision < c.release.Revision && run.Rejects == ""
}

// doubtOfSilence is empty if the server could have heard the instance all along.
func (c *releaseCase) doubtOfSilence(instance Instance) string {
	switch {
	case instance.CutOff != "":
		return instance.CutOff
	case c.HeardSince == 0 || c.HeardSince > instance.Heard+c.Heartbeat:
		return "the server has heard no other instance all through the silence, so it may be the one that was cut off"
	}
	return ""
}

func (c *releaseCase) leavers(ending track.Ending) []rollout.Failure {
	if len(c.later()) > 0 {
		return nil
	}
	return rollout.Leavers(plain(c.heard), c.trial(c.release), ending)
}

func plain(instances []Instance) []rollout.Instance {
	list := make([]rollout.Instance, len(instances))
	for i, instance := range instances {
		list[i] = instance.Instance
	}
	return list
}

// byDoubtfulEnds raises an alarm where the fleet is gone, and the release may or may not be why.
func (c *releaseCase) byDoubtfulEnds() *Finding {
	if len(c.later()) > 0 {
		return nil
	}
	p := c.poll()
	if finding := byHalf(slices.Concat(p.failed, p.doubtful), p.voters, p.chain); finding != nil && p.doubt != "" {
		finding.Held = problem.Fixed(p.doubt)
		return finding
	}
	stopped := c.leavers(track.Stopped)
	if stopped == nil || !c.anyWasWell(p.chain) || slices.ContainsFunc(c.heard, func(instance Instance) bool { return instance.Presence <= rollout.Silent }) {
		return nil
	}
	// A deploy that stops all instances before it starts any gets a moment to do so.
	if slices.ContainsFunc(c.heard, func(instance Instance) bool { return c.Now-instance.Heard < 2*c.Heartbeat }) {
		return nil
	}
	return &Finding{
		Failures: stopped, Reason: problem.Say("no instance is left; %s", rollout.Explain(stopped[:1])),
		Held: problem.Say("the instances stopped cleanly, as they do when they are asked to"),
	}
}

// byShortLives catches a crash loop whose every run has a new id, or stops cleanly.
func (c *releaseCase) byShortLives() *Finding {
	if len(c.later()) > 0 {
		return nil
	}
	instances := plain(c.heard)
	arrivals := c.arrivals()
	for i, instance := range c.heard {
		if instance.Presence != rollout.Died || c.doubtOfSilence(instance) == "" {
			continue
		}
		// In such a loop nobody is heard for long, but the runs that follow show that the server can be reached.
		next, _ := slices.BinarySearch(arrivals, instance.Heard+c.Heartbeat)
		followed := next < len(arrivals) && arrivals[next] < instance.Heard+c.Heartbeat+track.Soon
		if instance.CutOff != "" || !followed {
			instances[i].Presence = rollout.Silent
		}
	}
	failures := rollout.ShortLives(instances, c.trial(c.release))
	chain := c.unprovenChain()
	if failures == nil || !c.anyWasWell(chain) || c.isOneOddHost(failures) {
		return nil
	}
	reason := problem.Say("instances cannot stay up; %s", rollout.Explain(failures[:1]))
	return &Finding{TakeBack: revisions(chain), Failures: failures, Reason: reason}
}

func (c *releaseCase) anyWasWell(chain []Release) bool {
	return slices.ContainsFunc(c.heard, func(instance Instance) bool { return c.wasWell(instance, chain) })
}

// arrivals are the times at which instances were first heard, in order.
func (c *releaseCase) arrivals() []time.Duration {
	times := make([]time.Duration, len(c.heard))
	for i, instance := range c.heard {
		times[i] = instance.Track.Since
	}
	slices.Sort(times)
	return times
}

// isOneOddHost says whether the failures are those of one id, or of one host, while at least two instances elsewhere are steady.
func (c *releaseCase) isOneOddHost(failures []rollout.Failure) bool {
	failed, hosts := map[rollout.Key]bool{}, map[string]bool{}
	for _, failure := range failures {
		failed[failure.Key] = true
	}
	for _, instance := range c.heard {
		if failed[instance.Key] {
			hosts[instance.Host] = true
		}
	}
	steady, steadyElsewhere := 0, 0
	for _, instance := range c.heard {
		run := instance.Track.Run
		if instance.Presence != rollout.Live || run.Start >= c.release.Published && run.Life() < track.WellAfter || failed[instance.Key] {
			continue
		}
		if steady++; !hosts[instance.Host] {
			steadyElsewhere++
		}
	}
	return len(failed) == 1 && steady > 1 || len(hosts) == 1 && steadyElsewhere > 1
}
