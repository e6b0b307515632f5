package fleet

import (
	"testing"

	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// admit makes instances members of a rollout.
func (r *rig) admit(ids ...string) {
	for _, id := range ids {
		_, err := r.db.Exec("INSERT INTO rollout_members VALUES (?, 1, ?, 1, 1)", r.scope.ID, id)
		r.check(err)
	}
}

// beat has instances heard at each of so many heartbeats.
func (r *rig) beat(times int, ids ...string) {
	for range times {
		r.pass(heartbeat)
		for _, id := range ids {
			r.report(1, id)
		}
	}
	r.settleDown()
}

func TestAMemberIsNotDeadWhileNobodyCanBeHeard(t *testing.T) {
	r := newRig(t, 10)
	r.beat(1, "bystander", "canary")
	r.admit("canary")
	r.beat(5)
	r.wantStaged("canary", rollout.CutOff)
	r.beat(1, "bystander")
	r.wantStaged("canary", rollout.CutOff)
	r.beat(4, "bystander")
	r.wantStaged("canary", rollout.Died)
}

func TestAMemberThatAloneGoesSilentIsDead(t *testing.T) {
	r := newRig(t, 10)
	r.beat(1, "bystander", "canary")
	r.admit("canary")
	r.beat(4, "bystander")
	r.wantStaged("canary", rollout.Died)
}

func TestMembersThatGoSilentWithNoWitnessAreDead(t *testing.T) {
	r := newRig(t, 10)
	r.beat(1, "long-gone")
	r.beat(3, "first", "second")
	r.admit("first", "second")
	r.beat(5)
	r.wantStaged("first", rollout.Died)
}
