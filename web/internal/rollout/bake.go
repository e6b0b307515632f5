package rollout

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// baked starts the bake, and says whether it is over. A member proves that it
// outlived the bake by a report after its end; silence alone proves nothing.
func (r *Rollout) baked(facts Facts, failed map[Key]bool) bool {
	members := slices.DeleteFunc(slices.Clone(facts.Instances), func(instance Instance) bool {
		_, member := r.Members[instance.Key]
		return !member || failed[instance.Key] || instance.Presence > Silent
	})
	if bake := r.Plan.bake(); bake > 0 {
		if r.BakeEnd == 0 {
			r.BakeEnd = (facts.Now + bake).Truncate(time.Millisecond)
		}
		if r.FirstBakeEnd == 0 {
			r.FirstBakeEnd = r.BakeEnd
		}
		r.BakeEnd = max(r.BakeEnd, r.bakeEndFor(members).Truncate(time.Millisecond))
	}
	return facts.Now >= r.BakeEnd && !slices.ContainsFunc(members, func(member Instance) bool {
		return member.Presence == Silent || member.Heard < r.BakeEnd
	})
}

// bakeEndFor gives a whole bake to each member that has replaced another, or has started again. So that a large fleet
// which is always replacing some of its instances still passes, a minority prolongs the stage by one bake at most.
func (r *Rollout) bakeEndFor(members []Instance) time.Duration {
	if len(members) == 0 {
		return 0
	}
	served := make([]time.Duration, len(members))
	for i, member := range members {
		served[i] = max(r.Members[member.Key], member.Track.Run.Took) + r.Plan.bake()
	}
	slices.Sort(served)
	byMost, byAll := served[len(served)/2], served[len(served)-1]
	return max(byMost, min(byAll, r.FirstBakeEnd+r.Plan.bake()))
}

// signalsAllow says whether the signals let a baked stage pass, and else says what the rollout waits for.
func (r *Rollout) signalsAllow(facts Facts) bool {
	suspect := facts.Verdict != nil && facts.Verdict.Leaning && facts.Verdict.Outcome != verdict.Worse
	if suspect && facts.Now < r.FirstBakeEnd+r.Plan.bake() {
		const text = "its figures look worse, so it bakes on until that is settled, for one more bake at most"
		r.enter(r.Phase, problem.Say(text))
		return false
	}
	if !r.Plan.RequireVerdict || facts.Verdict != nil && facts.Verdict.Outcome == verdict.NoWorse {
		return true
	}
	const text = "stage %d (%s) has too little data for the verdict that its plan requires; " +
		"resume the rollout to go on without"
	r.enter(Waiting, problem.Say(text, r.Stage+1, r.Plan.Stages[r.Stage]))
	return false
}
