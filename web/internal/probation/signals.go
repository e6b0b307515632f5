package probation

import (
	"math"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// maxLaterToJudge bounds the work of one look: with more releases after it, a release's own signals tell too little.
const maxLaterToJudge = 3

func (c *releaseCase) bySignals() *Finding {
	sources := slices.DeleteFunc(slices.Clone(c.Sources), func(source rollout.Source) bool { return !c.tokens[source.TokenID] })
	later := c.later()
	afterUndo := slices.ContainsFunc(later, func(release Release) bool { return release.IsUndo })
	if len(sources) == 0 || len(later) > maxLaterToJudge || afterUndo {
		return nil
	}
	chain := c.unprovenChain()
	var v *verdict.Verdict
	if len(later) > 0 {
		v = c.verdictOnSuperseded(sources)
	} else {
		v = c.verdictOnStable(sources, chain)
	}
	if v == nil || v.Outcome != verdict.Worse {
		return nil
	}
	finding := &Finding{TakeBack: revisions(chain), Verdict: v}
	finding.Reason = problem.Say("it made the application worse: %s", v.Phrased())
	if v.Worsening {
		finding.Reason = problem.Say("the application is worse: %s", v.Phrased())
		finding.Held = problem.Say("the fleet was already getting worse before it")
	}
	for _, source := range sources {
		finding.Tokens = append(finding.Tokens, source.TokenID)
	}
	return finding
}

func (c *releaseCase) verdictOnStable(sources []rollout.Source, chain []Release) *verdict.Verdict {
	v := rollout.VerdictOn(c.trial(c.release), sources)
	if len(c.span) > 1 {
		v = rollout.VerdictSince(c.trial(c.release), sources)
	}
	if len(chain) == 1 || v.Outcome == verdict.Worse && !v.Worsening {
		return v
	}
	// What looks like trouble from before the release may be that of the one just before it.
	if together := rollout.VerdictSince(c.trial(chain[0]), sources); together.Outcome == verdict.Worse {
		return together
	}
	return v
}

// verdictOnSuperseded lets later releases prove what a release's own time has only suggested, unless they have mended it.
func (c *releaseCase) verdictOnSuperseded(sources []rollout.Source) *verdict.Verdict {
	own := rollout.VerdictOn(c.trial(c.release), sources)
	if !own.Leaning {
		return nil
	}
	stable := rollout.VerdictOn(c.trial(c.Line[len(c.Line)-1]), sources)
	trafficStopped := own.Suspect == verdict.Traffic && stable.Members > 0
	if !trafficStopped && stable.Outcome == verdict.TooLittleData && !stable.Leaning {
		return nil
	}
	before, then, now := figure(own.Stable, own.Suspect), figure(own.New, own.Suspect), figure(stable.New, own.Suspect)
	if mended := math.Abs(now-before) < math.Abs(now-then); mended {
		return nil
	}
	return rollout.VerdictSince(c.trial(c.release), sources)
}

func figure(figures verdict.Figures, signal verdict.Signal) float64 {
	switch signal {
	case verdict.Latency:
		return figures.LatencyMillis
	case verdict.Traffic:
		return figures.RequestsPerSecond
	default:
		return figures.FailureRate
	}
}
