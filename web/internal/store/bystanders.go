package store

import (
	"time"

	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// HadBystander says whether an instance that is in no rollout was running by one time, and heard after another.
func (q Queries) HadBystander(members map[int64]Members, runningBy Millis, heardAfter time.Duration) (bool, error) {
	found := false
	err := q.eachInstance(nil, func(i *Instance) {
		_, isMember := members[i.ScopeID][rollout.Key{TokenID: i.TokenID, ID: i.Name}]
		wasThere := i.Started <= runningBy && i.Heard >= heardAfter.Milliseconds()
		found = found || wasThere && !isMember && i.Unbroken > 0 && !i.Leaving
	})
	return found, err
}
