package fleet

import (
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// standing is a report held against what its instance should run.
type standing struct {
	*store.Instance
	able    offer.Abilities
	target  int64
	state   wire.State
	lagging bool
	// targetID is the id of its target with its overrides, and selectors are all that release's.
	targetID  string
	selectors selector.All
	// misses says why it may lack overrides, or is empty.
	misses string
	// outdated says that it is a reader, and that its last fetch was of a release that has been replaced.
	outdated bool
	// crashes is zero unless the last was within the hour. crashedAgo is how long ago that was.
	crashes    track.Tally
	crashedAgo time.Duration
	// endedBadly says that its last report was of an end that nobody asked for.
	endedBadly bool
	// oldTokenUntil is the end of the overlap, if it has a secret that was rotated. Only a page of the roll call has it.
	oldTokenUntil store.Millis
}

func (s standing) live() bool { return s.state != wire.Gone && s.state != wire.CutOff && !s.outdated }

// missed says that it is cut off, and that nobody has dismissed it.
func (s standing) missed() bool { return s.state == wire.CutOff && !s.Dismissed }

func (s standing) drifted() bool { return s.live() && s.Drift != "" }

func (s standing) crashed() bool { return s.crashes.At != 0 }

func key(row *store.Instance) rollout.Key { return rollout.Key{TokenID: row.TokenID, ID: row.Name} }

func (f *Fleet) presence(row *store.Instance, now time.Duration) rollout.Presence {
	switch silence := now - time.Duration(row.Heard)*time.Millisecond; {
	case isReader(row): // no release reaches it, so nothing may wait for it
		return rollout.Left
	case f.cutOff(row, now) && !row.Dismissed:
		return rollout.CutOff
	case row.Leaving, row.Ended != "" && (row.Dismissed || row.Knocked != 0),
		row.Dismissed && silence > 2*f.settings.Heartbeat:
		return rollout.Left
	case silence > f.settings.times().Death:
		return rollout.Died
	case silence > 2*f.settings.Heartbeat:
		return rollout.Silent
	}
	return rollout.Live
}

// answer is what a report says of one release, under whatever overrides.
// What it claims of any other counts for nothing.
func answer(row *store.Instance, uid string) wire.State {
	return answerTo(uid, row.State, wire.ReleaseOf(row.Offered), wire.ReleaseOf(row.Running))
}

func answerTo(id string, state wire.State, offered, running string) wire.State {
	switch {
	case id == "":
	case offered == id && state == wire.Rejected:
		return wire.Rejected
	case running == id:
		return wire.Applied
	}
	return wire.Pending
}

// answer counts the instance's target only with the overrides that it should have.
func (s standing) answer(uid string) wire.State {
	if wire.ReleaseOf(s.targetID) == uid {
		return answerTo(s.targetID, s.State, s.Offered, s.Running)
	}
	return answer(s.Instance, uid)
}

func (f *Fleet) stand(o *offer.Offer, row *store.Instance, now time.Duration, known labelSets) standing {
	target, stableID := o.To(key(row)), o.Stable.UID
	s := standing{Instance: row, able: offer.AbilitiesOf(row.Client), target: target.Revision, targetID: target.UID}
	if len(target.Selectors)+len(o.Stable.Selectors) > 0 {
		who := known.who(row)
		variant := target.Selectors.Variant(who)
		s.selectors, s.misses = target.Selectors, missesOverrides(row, s.able, target, who, variant)
		if s.able.Overridden {
			s.targetID = wire.VariantID(target.UID, variant)
		}
		if s.able.Overridden && isReader(row) {
			stableID = o.Stable.IDFor(who)
		}
	}
	s.state = s.answer(target.UID)
	if isReader(row) && !row.Leaving {
		s.state, s.outdated = wire.Fetched, row.Running != s.targetID && row.Running != stableID
	} else if f.cutOff(row, now) {
		s.state = wire.CutOff
	} else if f.presence(row, now) != rollout.Live {
		s.state = wire.Gone
	} else if s.state == wire.Applied && !s.able.Confirms {
		s.state = wire.Fetched
	}
	if row.Crashed > 0 {
		past := row.Past()
		if ago := now - past.Tally.At; ago < track.CrashMemory {
			s.crashes, s.crashedAgo = past.Tally, ago
		}
		s.endedBadly = past.Run.ID == row.Run && (past.Run.Ending == track.Failed || past.Run.Ending == track.Unasked)
	}
	// A rollout raises the generation at each step, which must not hide an instance that lags behind the stable release.
	since := max(target.Created, row.Started)
	if target.Revision != o.Scope.Stable || o.Scope.Candidate == 0 {
		since = max(since, o.Scope.Updated)
	}
	s.lagging = s.state == wire.Pending && s.target != 0 && since.Age() > f.settings.LagAfter
	return s
}

// roll is the memory of one look at a scope. Whoever waits for a release looks often, and collecting that memory
// would cost more than the counting.
type roll struct {
	rows      []store.Instance
	standings []standing
	labels    labelSets
}

var rolls = sync.Pool{New: func() any { return new(roll) }}

// standings reads a scope's instances. They are good until the roll is put back.
func (f *Fleet) standings(q store.Queries, scope store.Scope, into *roll) ([]standing, error) {
	o, err := offer.Load(q, scope)
	if err != nil {
		return nil, err
	}
	now, err := q.Uptime() // first, so that a slow query makes no instance look silent
	if err != nil {
		return nil, err
	}
	if into.rows, err = q.AppendInstances(into.rows[:0], scope.ID); err != nil {
		return nil, err
	}
	rows, err := f.settle(q, into.rows, now)
	into.standings = into.standings[:0]
	if into.labels == nil || len(into.labels) > 2*len(rows) {
		into.labels = labelSets{}
	}
	for i := range rows {
		into.standings = append(into.standings, f.stand(&o, &rows[i], now, into.labels))
	}
	return into.standings, err
}

// read takes the time first, so that a slow query makes no instance look silent.
func (f *Fleet) read(q store.Queries, scopeID int64) (time.Duration, []store.Instance, error) {
	now, err := q.Uptime()
	if err != nil {
		return 0, nil, err
	}
	rows, err := q.Instances(scopeID)
	if err == nil {
		rows, err = f.settle(q, rows, now)
	}
	return now, rows, err
}

func count(counts *adminapi.Counts, s standing) {
	if s.crashed() {
		counts.Crashed++
		counts.Restarts += s.crashes.Restarts
		counts.FailedExits += s.crashes.FailedExits
	}
	add := func(to *int, counted bool) {
		if counted {
			*to++
		}
	}
	add(&counts.Gone, s.state == wire.Gone)
	add(&counts.Outdated, s.outdated)
	add(&counts.MissOverrides, s.misses != "")
	add(&counts.CutOff, s.missed())
	add(&counts.Dismissed, s.state == wire.CutOff && s.Dismissed)
	if !s.live() {
		return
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
