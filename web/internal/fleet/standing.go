package fleet

import (
	"encoding/json"
	"net/netip"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// offer says which release each instance of a scope should run.
type offer struct {
	scope             store.Scope
	stable, candidate store.Release
	members           map[rollout.Key]time.Duration
}

func loadOffer(q store.Queries, scope store.Scope) (o offer, err error) {
	o.scope = scope
	if scope.Stable != 0 {
		if o.stable, err = q.Release(scope.ID, scope.Stable); err != nil {
			return o, err
		}
	}
	if scope.Candidate != 0 {
		if o.candidate, err = q.Release(scope.ID, scope.Candidate); err != nil {
			return o, err
		}
	}
	o.members, err = q.Members(scope)
	return o, err
}

// standing is a report held against what its instance should run.
type standing struct {
	*store.Instance
	target  int64
	state   wire.State
	lagging bool
}

func (s standing) drifted() bool { return s.state != wire.Gone && s.Drift != "" }

func key(row *store.Instance) rollout.Key { return rollout.Key{TokenID: row.TokenID, ID: row.Name} }

func (f *Fleet) presence(row *store.Instance, now time.Duration) rollout.Presence {
	switch silence := now - time.Duration(row.Heard)*time.Millisecond; {
	case row.Leaving:
		return rollout.Left
	case silence > 2*f.settings.Heartbeat+f.settings.Grace:
		return rollout.Died
	case silence > 2*f.settings.Heartbeat:
		return rollout.Silent
	}
	return rollout.Live
}

// answer is what a report says of one release. What it claims of any other counts for nothing.
func answer(row *store.Instance, uid string) wire.State {
	switch {
	case uid == "":
	case row.Offered == uid && row.State == wire.Rejected:
		return wire.Rejected
	case row.Running == uid:
		return wire.Applied
	}
	return wire.Pending
}

func (f *Fleet) stand(o offer, row *store.Instance, now time.Duration) standing {
	target := o.stable
	if _, member := o.members[key(row)]; member {
		target = o.candidate
	}
	s := standing{Instance: row, target: target.Revision, state: answer(row, target.UID)}
	if f.presence(row, now) != rollout.Live {
		s.state = wire.Gone
	} else if s.state == wire.Applied && row.Client == Apollo {
		s.state = wire.Fetched
	}
	// A rollout raises the generation at each step, which must not hide an instance that lags behind the stable release.
	since := max(target.Created, row.Started)
	if target.Revision != o.scope.Stable || o.scope.Candidate == 0 {
		since = max(since, o.scope.Updated)
	}
	s.lagging = s.state == wire.Pending && s.target != 0 && time.Since(since.Time()) > f.settings.LagAfter
	return s
}

// standings reads a scope's instances.
func (f *Fleet) standings(q store.Queries, scope store.Scope) (offer, []standing, error) {
	o, err := loadOffer(q, scope)
	if err != nil {
		return o, nil, err
	}
	now, rows, err := read(q, scope.ID)
	standings := make([]standing, len(rows))
	for i := range rows {
		standings[i] = f.stand(o, &rows[i], now)
	}
	return o, standings, err
}

// read takes the time first, so that a slow query makes no instance look silent.
func read(q store.Queries, scopeID int64) (time.Duration, []store.Instance, error) {
	now, err := q.Uptime()
	if err != nil {
		return 0, nil, err
	}
	rows, err := q.Instances(scopeID)
	return now, rows, err
}

func count(counts *adminapi.Counts, s standing) {
	if s.state == wire.Gone {
		counts.Gone++
		return
	}
	add := func(to *int, counted bool) {
		if counted {
			*to++
		}
	}
	counts.Live++
	add(&counts.Applied, s.state == wire.Applied)
	add(&counts.Fetched, s.state == wire.Fetched)
	add(&counts.Pending, s.state == wire.Pending)
	add(&counts.Rejected, s.state == wire.Rejected)
	add(&counts.Lagging, s.lagging)
	add(&counts.Drifted, s.drifted())
	add(&counts.Unhealthy, s.Unhealthy != "")
}

func labels(row *store.Instance) map[string]string {
	var decoded map[string]string
	_ = json.Unmarshal([]byte(row.Labels), &decoded) // Record wrote it
	return decoded
}

// ForRollout reads the uptime clock, and a scope's instances with their answers to one release.
func (f *Fleet) ForRollout(q store.Queries, scope store.Scope, uid string) (time.Duration, []rollout.Instance, error) {
	now, rows, err := read(q, scope.ID)
	rows = slices.DeleteFunc(rows, func(row store.Instance) bool { return row.Client == Disconf })
	instances := make([]rollout.Instance, len(rows))
	for i := range rows {
		row := &rows[i]
		address, _ := netip.ParseAddr(row.Address) // one that does not parse is in no range
		instances[i] = rollout.Instance{
			Key: key(row), Address: address, Labels: labels(row), Presence: f.presence(row, now),
			Heard: time.Duration(row.Heard) * time.Millisecond, Answer: answer(row, uid), Reason: row.Reason, Unhealthy: row.Unhealthy, Passive: row.Client == Apollo,
		}
	}
	return now, instances, err
}
