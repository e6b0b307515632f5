package rollout

import (
	"maps"
	"reflect"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/track"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// Phase is where a rollout stands.
type Phase string

// The phases. A Waiting rollout needs a person, an instance for its empty stage, those that are cut off,
// or signals for its verdict.
const (
	Running  Phase = "running"
	Paused   Phase = "paused"
	Waiting  Phase = "waiting"
	Promoted Phase = "promoted"
	Aborted  Phase = "aborted"
)

// RanOut is why the server aborts the rollout of a temporary change whose time is over.
const RanOut = "the temporary change ran out"

// DesertedReason is why a release has skipped its env's default plan.
const DesertedReason = "the scope has had no lasting instance for an hour, so it took the release at once"

// SparedReason is why a release that changes only what no instance gets has skipped that plan.
const SparedReason = "no instance gets other files by it, so it needed no stages"

// Ended says whether nothing can change any more.
func (p Phase) Ended() bool { return p == Promoted || p == Aborted }

// State is all that changes in a rollout, apart from its members.
// Times are readings of a clock that stops while the database or every replica is down.
type State struct {
	Phase Phase
	Stage int
	// Passed says that the stage has passed, and waits only for a person.
	Passed bool
	// BakeEnd is zero until all of the stage has applied the release.
	BakeEnd time.Duration
	// FirstBakeEnd is what BakeEnd was before any member that came late put it off.
	FirstBakeEnd time.Duration
	Reason       string
	// ReasonSaid is how Reason was put together.
	ReasonSaid problem.Phrase
	Failures   []Failure
}

func (s *State) enter(phase Phase, reason problem.Phrase) {
	s.Phase, s.Reason, s.ReasonSaid = phase, reason.Text, reason
}

// Rollout is the staged delivery of one release. Its methods return a new value, and leave theirs as it is.
type Rollout struct {
	Plan Plan
	// ByDefault says that nobody asked for the plan: it is the env's.
	ByDefault bool
	State
	// Members holds the time at which each was offered the release.
	Members map[Key]time.Duration
}

// Start is a rollout before its first step.
func Start(plan Plan, byDefault bool) Rollout {
	return Rollout{Plan: plan, ByDefault: byDefault, State: State{Phase: Running}}
}

// Facts are what a step rests on.
type Facts struct {
	track.Trial
	// Instances are those that can be staged. Spared are the live ones whose files the release leaves as they are,
	// by overrides. All else here is about the others alone.
	Instances, Spared []Instance
	// Verdict is nil if no instance gives signals.
	Verdict *verdict.Verdict
	// Deserted says that the scope has had no lasting instance for an hour.
	// OnlyFetched says that it has one, or a client that reads and does not watch, and that none can answer.
	Deserted, OnlyFetched bool
	// AllSpared says that it is deserted only because the release spares those that it has.
	AllSpared bool
}

// First offers the release to the first stage. It passes no stage, so the rollout is then under way.
func (r Rollout) First(facts Facts) Rollout {
	facts.Instances, r.Members = ranked(facts.Instances), map[Key]time.Duration{}
	r.skipSparedStages(facts)
	r.fillStage(facts, nil)
	return r
}

// Step is the rollout as it should be now. A second step on the same facts changes nothing.
func (r Rollout) Step(facts Facts) Rollout {
	if r.Phase.Ended() {
		return r
	}
	facts.Instances = ranked(facts.Instances)
	failed := r.noteFailures(facts)
	switch v := facts.Verdict; {
	case len(r.Failures) > r.Plan.Tolerance:
		r.enter(Aborted, Explain(r.Failures))
		return r
	case v != nil && v.Outcome == verdict.Worse && !v.Worsening:
		r.enter(Aborted, problem.Say("it made the application worse: %s", v.Phrased()))
		return r
	case r.Phase == Paused || r.Passed:
		return r
	case facts.AllSpared && r.ByDefault && !r.Plan.Manual:
		r.enter(Promoted, problem.Say(SparedReason))
		return r
	case facts.Deserted && r.ByDefault && !r.Plan.Manual:
		r.enter(Promoted, problem.Say(DesertedReason))
		return r
	}
	r.Members = maps.Collect(maps.All(r.Members))
	r.skipSparedStages(facts)
	for r.fillStage(facts, failed) && r.baked(facts, failed) && r.signalsAllow(facts) {
		if r.Plan.Manual && !r.atLastStage() {
			const text = "stage %d (%s) has passed; resume the rollout to go on"
			r.enter(Waiting, problem.Say(text, r.Stage+1, r.Plan.Stages[r.Stage]))
			r.Passed = true
			break
		}
		if r.advance(problem.Say("every stage passed")); r.Phase.Ended() {
			break
		}
		r.skipSparedStages(facts)
	}
	return r
}

// Differs says whether a step has changed anything.
func (r Rollout) Differs(before Rollout) bool {
	before.ReasonSaid = r.ReasonSaid // which a replica of an earlier version does not store
	return len(r.Members) != len(before.Members) || !reflect.DeepEqual(r.State, before.State)
}

// MovedFrom says whether a step has led to another stage or phase.
func (r Rollout) MovedFrom(before Rollout) bool {
	return r.Phase != before.Phase || r.Stage != before.Stage
}

// fillStage admits whom the stages so far want, as far as the cap allows,
// and says whether the stage is complete: not empty, with every member running the release.
func (r *Rollout) fillStage(facts Facts, failed map[Key]bool) bool {
	instances := r.inOrderOfChoice(facts)
	chosen := map[Key]bool{}
	applying := 0
	for _, instance := range instances {
		if _, member := r.Members[instance.Key]; member {
			chosen[instance.Key] = true
			runsIt := instance.Answer == wire.Applied && !instance.Track.Run.Starting(facts.Now)
			if !failed[instance.Key] && instance.Presence <= Silent && !runsIt {
				applying++
			}
		}
	}
	size := 0
	for _, stage := range r.Plan.stages[:r.Stage+1] {
		var added []Instance
		added, size = stage.choose(instances, chosen, failed)
		for _, instance := range added {
			if r.Plan.MaxApplying == 0 || applying < r.Plan.MaxApplying {
				r.Members[instance.Key] = facts.Now
				applying++
			}
		}
	}
	if applying == 0 && r.waitsForCutOff(facts) {
		r.BakeEnd, r.FirstBakeEnd = 0, 0
		return false
	}
	if size == 0 && !r.goesByBakeAlone(facts) {
		const text = "stage %d (%s) has no live instance to try the release on; resume the rollout to skip it"
		r.enter(Waiting, problem.Say(text, r.Stage+1, r.Plan.Stages[r.Stage]))
		r.BakeEnd, r.FirstBakeEnd = 0, 0
		return false
	}
	r.enter(Running, problem.Phrase{})
	return applying == 0
}

// skipSparedStages passes over the selectors that choose only instances which the release leaves as they are.
func (r *Rollout) skipSparedStages(facts Facts) {
	for r.Plan.stages[r.Stage].isSpared(facts.Instances, facts.Spared) { // the last is no selector
		r.advance(problem.Phrase{})
	}
}

// goesByBakeAlone says whether the stage passes though it is empty, because the scope has no client that it could ever take.
// A selector that someone has written for this release still waits, as it may be mistyped.
func (r *Rollout) goesByBakeAlone(facts Facts) bool {
	return facts.OnlyFetched && !r.Plan.Manual && (r.ByDefault || r.Plan.stages[r.Stage].quota != nil)
}

// inOrderOfChoice puts newcomers first once a member has left: the deploy that took it will not take them too.
func (r *Rollout) inOrderOfChoice(facts Facts) []Instance {
	var newcomers, others []Instance
	memberLeft := false
	for _, instance := range facts.Instances {
		_, member := r.Members[instance.Key]
		memberLeft = memberLeft || member && instance.Presence == Left
		if instance.isNewcomer(facts.Published) {
			newcomers = append(newcomers, instance)
		} else {
			others = append(others, instance)
		}
	}
	if !memberLeft {
		return facts.Instances
	}
	return append(newcomers, others...)
}

func (r *Rollout) atLastStage() bool { return r.Stage == len(r.Plan.stages)-1 }

func (r *Rollout) advance(reasonIfLast problem.Phrase) {
	r.Passed, r.BakeEnd, r.FirstBakeEnd = false, 0, 0
	if r.atLastStage() {
		r.enter(Promoted, reasonIfLast)
	} else {
		r.enter(Running, problem.Phrase{})
		r.Stage++
	}
}

// AbortByRequest ends the rollout for an author's change request, which someone else has published.
func (r Rollout) AbortByRequest(author, publisher, why string) Rollout {
	by := problem.Say("%s (published by %s)", author, publisher)
	if why != "" {
		by = problem.Say("%s: %s", by, problem.Fixed(why))
	}
	r.enter(Aborted, problem.Say("aborted by %s", by))
	return r
}

// Steer takes a person's step: pause, resume, promote or abort. A paused rollout admits nobody
// and passes no stage, but still turns back.
func (r Rollout) Steer(action, actor, why string) (Rollout, error) {
	by := problem.Verbatim(actor)
	if why != "" {
		by = problem.Say("%s: %s", actor, problem.Fixed(why)) // the server gives reasons too
	}
	switch {
	case action == "promote":
		r.enter(Promoted, problem.Say("promoted by %s", by))
	case action == "abort":
		r.enter(Aborted, problem.Say("aborted by %s", by))
	case action == "pause":
		r.enter(Paused, problem.Say("paused by %s", by))
	case action == "resume" && (r.Phase == Waiting || r.Passed):
		r.advance(problem.Say("resumed past its last stage by %s", by))
	case action == "resume" && r.Phase == Paused:
		r.enter(Running, problem.Phrase{})
	default:
		return r, problem.Refuse(problem.Conflict, "cannot %s a rollout that is %s", action, r.Phase)
	}
	return r, nil
}
