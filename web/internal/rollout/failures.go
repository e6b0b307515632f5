package rollout

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// The kinds of failure.
const (
	Rejection = "rejected"
	Timeout   = "timeout"
	Illness   = "unhealthy"
	Death     = "died"
	Crash     = "crashed"
	// Exit is one of several ends that would each, alone, be no failure.
	Exit = "exited"
)

// Failure is an instance that counts against a release. In a rollout it counts once, and for good.
type Failure struct {
	Key
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	// Said is how Reason was put together, if it has arguments.
	Said problem.Phrase `json:"said,omitzero"`
}

func failureOf(key Key, kind string, reason problem.Phrase) Failure {
	failure := Failure{Key: key, Kind: kind, Reason: reason.Text}
	if len(reason.Args) > 0 {
		failure.Said = reason
	}
	return failure
}

// Phrased is the reason. Without Said, it is an instance's own or one of the server's that take no arguments.
func (f Failure) Phrased() problem.Phrase {
	if f.Said.Text == f.Reason {
		return f.Said
	}
	return problem.Fixed(f.Reason)
}

var verbs = map[string]string{
	Rejection: "rejected it", Timeout: "timed out", Illness: "became unhealthy", Death: "died", Crash: "crashed", Exit: "exited",
}

// Explain says who was the first to fail and why, and how many more there are.
func Explain(failures []Failure) problem.Phrase {
	first := failures[0]
	reason := problem.Say("%s %s: %s", first.ID, problem.Fixed(verbs[first.Kind]), first.Phrased())
	if len(failures) > 1 {
		reason = problem.Say("%s (and %d more failed)", reason, len(failures)-1)
	}
	return reason
}

// noteFailures adds the members that have failed since the last step, and returns all that have.
func (r *Rollout) noteFailures(facts Facts) map[Key]bool {
	failed := map[Key]bool{}
	for _, failure := range r.Failures {
		failed[failure.Key] = true
	}
	r.Failures = slices.Clip(r.Failures)
	note := func(failure Failure) {
		if _, member := r.Members[failure.Key]; member && !failed[failure.Key] {
			failed[failure.Key] = true
			r.Failures = append(r.Failures, failure)
		}
	}
	for _, instance := range facts.Instances {
		if offered, member := r.Members[instance.Key]; member {
			if kind, reason := r.Plan.judge(instance, facts, offered); kind != "" {
				note(failureOf(instance.Key, kind, reason))
			}
		}
	}
	for _, failure := range slices.Concat(ShortLives(facts.Instances, facts.Trial), r.quickLeavers(facts)) {
		note(failure)
	}
	return failed
}

// judge says how a member has failed, if it has.
func (p Plan) judge(member Instance, facts Facts, offered time.Duration) (kind string, reason problem.Phrase) {
	crash := member.Track.Crash(facts.Trial, offered)
	switch {
	case member.Answer == wire.Rejected:
		return Rejection, problem.Verbatim(member.Reason)
	case crash != "":
		return Crash, problem.Fixed(crash)
	case member.Presence == Left, member.Presence == CutOff, member.Passive && member.Presence != Live:
	case member.Presence == Died && member.Answer == wire.Applied:
		return Death, problem.Say("it went silent after it applied the release")
	case member.Presence == Died:
		// The release may have killed it before it could answer, and would then kill the next one too.
		return Death, problem.Say("it went silent without answering")
	case member.Answer == wire.Applied && member.Unhealthy != "" && !member.Track.Run.Starting(facts.Now):
		return Illness, problem.Verbatim(member.Unhealthy)
	case member.Answer != wire.Applied && facts.Now-member.askedSince(offered, facts.UID) > p.timeout():
		return Timeout, problem.Say("it did not answer within %s", p.timeout())
	}
	return "", problem.Phrase{}
}

// askedSince gives a member that has applied the release, and was then restarted, the whole time to answer again,
// as it does one that was cut off.
func (i Instance) askedSince(offered time.Duration, uid string) time.Duration {
	offered = max(offered, i.Track.Readmitted)
	if earlier := i.Track.Earlier; len(earlier) > 0 && earlier[len(earlier)-1].Running == uid {
		return max(offered, i.Track.Run.Start)
	}
	return offered
}
