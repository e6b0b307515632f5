package fleet

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// excuseBlackout takes members for cut off, and not for dead, if the way to all replicas was down: no instance of any
// scope has been heard all through their silence, not even one that no rollout can have harmed. Once some are
// heard again, the rest get the time that a death takes. rows are those of the facts' scope.
func (f *Fleet) excuseBlackout(q store.Queries, facts *rollout.Facts, rows []*store.Instance) error {
	heartbeat := f.settings.Heartbeat
	var dead []*store.Instance
	for _, row := range rows {
		if f.presence(row, facts.Now) == rollout.Died && millis(row.Heard) >= facts.Published-2*heartbeat {
			dead = append(dead, row)
		}
	}
	if len(dead) == 0 {
		return nil
	}
	allMembers, err := q.AllMembers()
	members := allMembers[dead[0].ScopeID]
	dead = slices.DeleteFunc(dead, func(row *store.Instance) bool {
		_, isMember := members[key(row)]
		return !isMember
	})
	if len(dead) == 0 {
		return err
	}
	last := slices.MaxFunc(dead, func(a, b *store.Instance) int { return cmp.Compare(a.Heard, b.Heard) })
	heardSince, err := q.HeardSince(facts.Now - heartbeat*3/2)
	if err != nil {
		return err
	}
	heardThroughout := heardSince <= millis(last.Heard)+heartbeat
	hadTime := facts.Now-heardSince > f.settings.times().Death
	if heardSince != 0 && (heardThroughout || hadTime) {
		return nil
	}
	// With no such witness, a release that has killed all that there are looks just the same, and must be turned back.
	witnessed, err := q.HadBystander(allMembers, last.Seen, millis(last.Heard)-heartbeat*3/2)
	if !witnessed {
		return err
	}
	for i, instance := range facts.Instances {
		if _, isMember := members[instance.Key]; isMember && instance.Presence == rollout.Died {
			facts.Instances[i].Presence = rollout.CutOff
		}
	}
	return nil
}
