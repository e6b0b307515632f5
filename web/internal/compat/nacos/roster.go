package nacos

import (
	"context"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// seat is a row of the roll call.
type seat struct {
	scopeID, tokenID int64
	id               string
}

// holding is what a client has of one scope.
type holding struct {
	seat seat
	who  caller
	// epoch is the store's.
	epoch string
	// release is empty if it is not known.
	release  string
	revision int64
	offered  string
	// unheard is about a config that it listens to in vain.
	unheard string
}

// holdingOf is that of a client which has its offer.
func holdingOf(who caller, held *delivery.Held, offered delivery.Release) holding {
	return holding{
		seat: seat{held.Scope.ID, who.tokenID, who.id}, who: who, epoch: held.Epoch,
		release: offered.UID, revision: offered.Revision, offered: offered.UID,
	}
}

// attendance is the watchers that share a seat: a client with several connections, or processes that look alike.
type attendance struct {
	// current have their offer, and behind do not.
	current, behind map[*watcher]holding
	sequence        int64
}

// roster writes the reports of this replica's clients. Their sequence is the time, which orders those of all replicas.
type roster struct {
	fleet     *fleet.Fleet
	heartbeat time.Duration

	mu    sync.Mutex
	seats map[seat]*attendance
	// gets are the last of each client that has not listened since.
	gets map[seat]holding
}

func newRoster(roll *fleet.Fleet, heartbeat time.Duration) *roster {
	return &roster{fleet: roll, heartbeat: heartbeat, seats: map[seat]*attendance{}, gets: map[seat]holding{}}
}

// update reports a watcher's holdings, and that it has left the seats which it no longer has.
func (r *roster) update(w *watcher, before, now map[wire.Scope]holding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, old := range before {
		if now[name].seat == old.seat {
			continue
		}
		// The goodbye comes just after this replica's last report, so that it loses to any from another replica.
		if a := r.vacate(w, old.seat); a != nil {
			r.record(old, wire.Report{Watch: old.who.watch, Sequence: a.sequence + 1, Leaving: true})
		}
	}
	for _, has := range now {
		a := r.seats[has.seat]
		if a == nil {
			a = &attendance{current: map[*watcher]holding{}, behind: map[*watcher]holding{}}
			r.seats[has.seat] = a
		}
		delete(r.gets, has.seat)
		worst := a.note(w, has)
		a.sequence = max(a.sequence, int64(store.Now()))
		r.record(worst, wire.Report{Watch: worst.who.watch, Sequence: a.sequence})
	}
}

// note returns the holding that stands for the seat, which has its offer only if all its watchers do.
func (a *attendance) note(w *watcher, has holding) holding {
	if has.release != has.offered {
		delete(a.current, w)
		a.behind[w] = has
		return has
	}
	delete(a.behind, w)
	a.current[w] = has
	for _, other := range a.behind {
		return other
	}
	return has
}

// withdraw takes a watcher out with no report.
func (r *roster) withdraw(w *watcher, holdings map[wire.Scope]holding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, has := range holdings {
		r.vacate(w, has.seat)
	}
}

// vacate returns the seat's attendance if the watcher was the last in it.
func (r *roster) vacate(w *watcher, place seat) *attendance {
	a := r.seats[place]
	delete(a.current, w)
	delete(a.behind, w)
	if len(a.current)+len(a.behind) > 0 {
		return nil
	}
	delete(r.seats, place)
	return a
}

// noteGet lists a client as one that reads once, unless it goes on to listen.
func (r *roster) noteGet(who caller, held *delivery.Held, offered delivery.Release) {
	has := holdingOf(who, held, offered)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seats[has.seat] != nil {
		return
	}
	_, waiting := r.gets[has.seat]
	r.gets[has.seat] = has
	if !waiting {
		time.AfterFunc(who.listensWithin, func() { r.reportGet(has.seat) })
	}
}

func (r *roster) reportGet(place seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	has, waiting := r.gets[place]
	if !waiting {
		return
	}
	delete(r.gets, place)
	// The client may listen on another replica. So this loses to any report that is recent enough to keep it live.
	sequence := store.Now().Add(-2 * r.heartbeat)
	r.record(has, wire.Report{Watch: wire.WatchOnce, Sequence: int64(sequence)})
}

// record completes a report with a holding.
func (r *roster) record(has holding, report wire.Report) {
	who := has.who
	report.Instance, report.Labels, report.Client, report.ClientVersion = who.id, who.labels, offer.Nacos, who.version
	report.Run, report.Release, report.Revision, report.Offered = has.epoch, has.release, has.revision, has.offered
	report.State, report.Drift = wire.Applied, has.unheard
	if has.release != has.offered {
		report.State = wire.Pending
	}
	origin := fleet.Origin{
		ScopeID: has.seat.scopeID, TokenID: who.tokenID, Address: who.address, SecretNumber: who.rights.SecretNumber,
	}
	_ = r.fleet.Record(origin, report) // a client that cannot be listed is served all the same
}

// knock tells the roll call of a client that was refused, if that was because its token has ended.
func (r *roster) knock(ctx context.Context, who client, refusal error, scopes []wire.Scope, leaving bool) {
	ending, ended := access.EndingIn(refusal)
	if !ended {
		return
	}
	for _, name := range scopes {
		knocker := fleet.Knocker{Scope: name, Instance: who.id}
		r.fleet.Knocked(ctx, ending.Credential, fleet.Knock{Knocker: knocker, Reports: true, Leaving: leaving})
	}
}
