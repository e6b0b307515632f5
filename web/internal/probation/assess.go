package probation

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/track"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// Release is one of a scope's latest releases. Times are readings of the uptime clock.
type Release struct {
	UID                string
	Revision, Previous int64
	// Watched says that it is on probation. The next three mean nothing without.
	Watched bool
	// Everyone is when it was offered to all instances, which is later than Published if it had a rollout.
	Published, Everyone time.Duration
	Exempt              Exemption
	// Idle says that it changed nothing for instances, and IsUndo that the server published it.
	Idle, IsUndo bool
	// Spared are the instances whose files it leaves as they were, by overrides. They have no say about it.
	// Unless it is nil, Sources takes the place of those of the facts.
	Spared  map[rollout.Key]bool
	Sources []rollout.Source
}

// spares says whether it has changed nothing for any of some instances, of which there must be one.
func (r Release) spares(instances []Instance) bool {
	return len(instances) > 0 && !slices.ContainsFunc(instances, func(i Instance) bool { return !r.Spared[i.Key] })
}

func (r Release) undoable() bool { return r.Watched && r.Exempt == "" }

// Instance is one that can say what it did with a release.
type Instance struct {
	rollout.Instance
	// CutOff says how Rollcall itself may have caused its silence, or is empty.
	CutOff string
}

// Facts are what the probations of one scope rest on.
type Facts struct {
	Now, Heartbeat time.Duration
	// Line ends with the stable release, and each of its releases is the Previous of the next.
	Line []Release
	// Failed is as in a [track.Trial].
	Failed    map[int64]bool
	Instances []Instance
	Sources   []rollout.Source
	// HeardSince is since when the server has heard some instance, of any scope, with no gap until now. It is 0 if it hears none.
	HeardSince time.Duration
}

// Finding is a release that has failed.
type Finding struct {
	Revision int64
	// TakeBack are the revisions to undo, oldest first: those before it that the fleet was never well on, and itself.
	TakeBack []int64
	// Reason says who failed and why. Failures is empty if the verdict did.
	Reason   problem.Phrase
	Failures []rollout.Failure
	Verdict  *verdict.Verdict
	// Tokens are the ids of those whose instances failed it.
	Tokens []int64
	// Held says why the server may not undo it, or is empty.
	Held problem.Phrase
}

// Assess finds the watched releases that have failed, oldest first.
func Assess(facts Facts) (findings []Finding) {
	for at, release := range facts.Line {
		if !release.Watched {
			continue
		}
		if finding := newCase(facts, at).assess(); finding != nil {
			findings = append(findings, *finding)
		}
	}
	return findings
}

// releaseCase is the case against one release.
type releaseCase struct {
	Facts
	release Release
	at      int
	// span is the release and the idle ones after it, under whose names instances run the same content.
	span []Release
	// heard are the instances that have a say, and tokens theirs.
	heard  []Instance
	tokens map[int64]bool
}

func newCase(facts Facts, at int) *releaseCase {
	c := &releaseCase{Facts: facts, release: facts.Line[at], at: at, tokens: map[int64]bool{}}
	for _, instance := range facts.Instances {
		if since := instance.Track.Since; since != 0 && since < c.release.Published {
			c.tokens[instance.TokenID] = true
		}
	}
	for _, instance := range facts.Instances {
		if c.tokens[instance.TokenID] && instance.Track.Since != 0 && !c.release.Spared[instance.Key] {
			c.heard = append(c.heard, instance)
		}
	}
	if c.release.Spared != nil {
		c.Sources = c.release.Sources
	}
	end := at + 1
	for end < len(facts.Line) && (facts.Line[end].Idle || facts.Line[end].spares(c.heard)) {
		end++
	}
	c.span = facts.Line[at:end]
	return c
}

// later are the releases that have changed something since.
func (c *releaseCase) later() []Release { return c.Line[c.at+len(c.span):] }

func (c *releaseCase) trial(release Release) track.Trial {
	return track.Trial{
		UID: release.UID, Revision: release.Revision, Published: max(release.Published, c.Line[0].Published),
		Now: c.Now, Heartbeat: c.Heartbeat, Failed: c.Failed,
	}
}

// assess prefers a ground on which the server may act to one that only raises an alarm.
func (c *releaseCase) assess() (found *Finding) {
	for _, ground := range []func() *Finding{c.byRejections, c.byFailures, c.byShortLives, c.bySignals, c.byDoubtfulEnds, c.byYoungFleet} {
		finding := ground()
		if finding != nil && (found == nil || finding.Held.Text == "") {
			found = finding
		}
		if found != nil && found.Held.Text == "" {
			break
		}
	}
	if found == nil {
		return nil
	}
	found.Revision = c.release.Revision
	if c.release.Exempt != "" {
		found.Held = problem.Fixed(c.release.Exempt.Because())
	}
	for _, failure := range found.Failures {
		found.Tokens = append(found.Tokens, failure.TokenID)
	}
	slices.Sort(found.Tokens)
	found.Tokens = slices.Compact(found.Tokens)
	return found
}

// chain is the release and those just before it that are in doubt too, oldest first.
func (c *releaseCase) chain(inDoubt func(Release) bool) []Release {
	first := c.at
	for at := c.at - 1; at >= 0; at-- {
		earlier := c.Line[at]
		if earlier.Idle {
			continue
		}
		if !earlier.undoable() || earlier.spares(c.heard) || !inDoubt(earlier) {
			break
		}
		first = at
	}
	return c.Line[first : c.at+1]
}

// unprovenChain is the chain of the releases that the fleet was never well on.
func (c *releaseCase) unprovenChain() []Release {
	return c.chain(func(earlier Release) bool {
		present, well := 0, 0
		for _, instance := range c.heard {
			if instance.Track.Since >= c.release.Published || instance.Heard < earlier.Published-c.Heartbeat {
				continue
			}
			present++
			took := max(earlier.Published, instance.Track.Took(c.trial(earlier)))
			if instance.Track.Sound(min(took, c.release.Published), c.release.Published, 0, c.Heartbeat) >= track.WellAfter {
				well++
			}
		}
		return 2*well < present
	})
}

func revisions(chain []Release) []int64 {
	numbers := make([]int64, len(chain))
	for i, release := range chain {
		numbers[i] = release.Revision
	}
	return numbers
}
