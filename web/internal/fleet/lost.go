package fleet

import (
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/store"
)

// replicaLost is the cause for an instance that went silent along with the replica that heard it last.
// That replica may have lost only the database, and still serve it an old release.
const replicaLost = "replica"

// markLost finds the rows that have that cause. It makes no query unless one is silent.
func (f *Fleet) markLost(q store.Queries, rows []store.Instance, now time.Duration) error {
	var silent []*store.Instance
	for i := range rows {
		row := &rows[i]
		if row.Ended == "" && !row.Leaving && now-millis(row.Heard) > 2*f.settings.Heartbeat && !isReader(row) {
			silent = append(silent, row)
		}
	}
	if len(silent) == 0 {
		return nil
	}
	replicas, err := q.Replicas()
	if err != nil {
		return err
	}
	var suspects []*store.Instance
	var keys []store.InstanceKey
	for _, row := range silent {
		if slices.ContainsFunc(replicas, func(r store.Replica) bool { return f.explains(r, row, now) }) {
			suspects, keys = append(suspects, row), append(keys, row.Key())
		}
	}
	whole, err := q.InstancesAt(keys)
	for _, row := range suspects {
		if whole[row.Key()] == nil {
			continue
		}
		heardBy := whole[row.Key()].Past().Replica
		at := slices.IndexFunc(replicas, func(r store.Replica) bool { return r.Name == heardBy })
		if at >= 0 && f.explains(replicas[at], row, now) {
			row.Ended, row.LostWith = replicaLost, &replicas[at]
		}
	}
	return err
}

// explains says whether an instance was live when a replica went silent, and has had no time to be heard by it since.
func (f *Fleet) explains(replica store.Replica, row *store.Instance, now time.Duration) bool {
	since := silentSince(replica)
	if since == 0 || since.Time().Sub(row.Seen.Time()) > 2*f.settings.Heartbeat {
		return false
	}
	back := replica.Steady.Age()
	return isSilent(replica) || back < min(f.settings.times().Death, now-millis(row.Heard))
}

func isSilent(replica store.Replica) bool { return replica.Seen.Age() > 2*store.SignEvery }

// silentSince is the start of a replica's silence, or of its last one. It is 0 if there has been none.
func silentSince(replica store.Replica) store.Millis {
	if isSilent(replica) && (replica.Lapsed == 0 || replica.Seen.Time().Sub(replica.Steady.Time()) > store.OneGapWithin) {
		return replica.Seen
	}
	return replica.Lapsed
}
