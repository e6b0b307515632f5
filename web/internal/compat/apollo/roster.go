package apollo

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Roster keeps the clients that poll this replica in the roll call. A fetch, from any replica, makes a client's
// report. A poll names no label and often no address, so it only renews the report that fits it best.
type Roster struct {
	Source    *compat.Source
	Store     *store.Store
	Fleet     *fleet.Fleet
	Heartbeat time.Duration
	Logger    *slog.Logger

	mu sync.Mutex
	// polls holds what each held poll watches in each scope.
	polls map[*poller]map[wire.Scope]interest
	// renewals says when each scope's reports were last renewed. Only Run touches it.
	renewals map[wire.Scope]renewal
}

// poller is a held poll. Its address is empty if it gave none.
type poller struct {
	tokenID       int64
	secretNumber  int64
	address, peer string
}

// watcher is a held poll as one scope sees it.
type watcher struct {
	*poller
	interest
}

// clue is what a poll shows of its client: its address, or else its peer.
type clue struct {
	tokenID       int64
	address, peer string
}

func (p *poller) clue() clue {
	if p.address != "" {
		return clue{tokenID: p.tokenID, address: p.address}
	}
	return clue{tokenID: p.tokenID, peer: p.peer}
}

// cluesTo lists those that fit the report of a client, the better one first.
func cluesTo(row store.Instance) []clue {
	return []clue{{tokenID: row.TokenID, address: row.Address}, {tokenID: row.TokenID, peer: row.Host}}
}

type renewal struct {
	at         time.Time
	generation int64
}

func (r *Roster) attend(p *poller, interests map[wire.Scope]interest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.polls == nil {
		r.polls = map[*poller]map[wire.Scope]interest{}
	}
	r.polls[p] = interests
}

func (r *Roster) leave(p *poller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.polls, p)
}

// Run renews each scope's reports twice in a heartbeat, and after each change, until ctx ends.
func (r *Roster) Run(ctx context.Context) {
	r.renewals = map[wire.Scope]renewal{}
	loop.Loop{Name: "listing Apollo clients", Every: min(250*time.Millisecond, r.Heartbeat/2), Timeout: time.Minute, Logger: r.Logger}.Run(ctx, func(ctx context.Context) (err error) {
		polls := r.byScope()
		maps.DeleteFunc(r.renewals, func(name wire.Scope, _ renewal) bool { return polls[name] == nil })
		for name, present := range polls {
			if failure := r.renewIfDue(ctx, name, present); !store.Unreachable(failure) { // others log an outage
				err = cmp.Or(err, failure)
			}
		}
		return err
	})
}

func (r *Roster) byScope() map[wire.Scope][]watcher {
	r.mu.Lock()
	defer r.mu.Unlock()
	polls := map[wire.Scope][]watcher{}
	for p, scopes := range r.polls {
		for name, watched := range scopes {
			polls[name] = append(polls[name], watcher{p, watched})
		}
	}
	return polls
}

func (r *Roster) renewIfDue(ctx context.Context, name wire.Scope, polls []watcher) error {
	held, err := r.Source.Held(ctx, name)
	if held == nil {
		return err
	}
	if last := r.renewals[name]; last.generation == held.Scope.Generation && time.Since(last.at) < r.Heartbeat/2 {
		return nil
	}
	r.renewals[name] = renewal{time.Now(), held.Scope.Generation}
	if err := r.Fleet.Flush(ctx); err != nil {
		return err
	}
	q := r.Store.With(ctx)
	changes, err := lastChanges(q, held)
	if err != nil {
		return err
	}
	overridden, err := overriddenIn(q, held)
	if err != nil {
		return err
	}
	rows, err := fleet.Reports(q, held.Scope.ID, offer.Apollo)
	for row, p := range match(rows, polls) {
		origin, report := fleet.Repeat(*row)
		origin.SecretNumber = p.secretNumber
		listed := clientOf(origin, report)
		offer, files := listed.offerIn(held), p.filesOf(listed)
		upToDate := nothingToFetch(held, offer, changes, overridden, row.Revision, files)
		if row.Revision > offer.Revision {
			upToDate = nothingToTakeBack(q, held, listed, row.Revision, files)
		}
		if upToDate {
			report = having(report, held, offer)
		}
		err = cmp.Or(err, r.Fleet.Record(origin, report))
	}
	return err
}

// match gives each poll one report: by its address, or else by its peer. Of several, the newest fetch's is the likeliest.
func match(rows []store.Instance, polls []watcher) map[*store.Instance]watcher {
	waiting := map[clue][]watcher{}
	for _, p := range polls {
		waiting[p.clue()] = append(waiting[p.clue()], p)
	}
	slices.SortFunc(rows, func(a, b store.Instance) int {
		return cmp.Or(cmp.Compare(b.Sequence, a.Sequence), cmp.Compare(b.Seen, a.Seen))
	})
	matched := map[*store.Instance]watcher{}
	for i, row := range rows {
		for _, known := range cluesTo(row) {
			if fitting := waiting[known]; len(fitting) > 0 {
				matched[&rows[i]], waiting[known] = fitting[0], fitting[1:]
				break
			}
		}
	}
	return matched
}

// nothingToFetch says that none of a client's files has changed between the revision that it fetched and its offer.
// Those that the offer lacks do not count: no client can fetch a deletion.
func nothingToFetch(held *delivery.Held, offer delivery.Release, changes map[string]store.EntryNode,
	overridden overriddenFiles, fetched int64, files []wire.Ref,
) bool {
	return !slices.ContainsFunc(files, func(ref wire.Ref) bool {
		needed := changes[strings.ToLower(ref.Name)].Revision
		if offer.Revision != held.Scope.Stable && (inRollout(held, ref) || overridden.inRollout(ref)) {
			needed = offer.Revision
		}
		return fetched < needed && has(offer, ref)
	})
}

type versionsKey int64

// versions are those of a release's resolved entries, with their variants.
type versions struct {
	byRef    map[wire.Ref]compat.Version
	variants release.Variants
}

// nothingToTakeBack is nothingToFetch for a client that has fetched from a rollout that was turned back.
// While that release cannot be read, the client stays as it is listed.
func nothingToTakeBack(q store.Queries, held *delivery.Held, listed client, fetched int64, files []wire.Ref) bool {
	had, err := delivery.Derive(held, versionsKey(fetched), func() (versions, error) {
		entries, err := entriesOf(q, held.Scope.ID, fetched)
		byRef := map[wire.Ref]compat.Version{}
		for ref, entry := range entries {
			byRef[ref] = compat.VersionOf(entry)
		}
		return versions{byRef, release.VariantsAmong(maps.Keys(byRef))}, err
	})
	offer := listed.offerIn(held)
	matches := func(s selector.Selector) bool { return s.Matches(listed.who) }
	return err == nil && !slices.ContainsFunc(files, func(ref wire.Ref) bool {
		entry, offered := compat.Find(offer, ref)
		return offered && had.byRef[had.variants.Pick(entry.Ref, matches)] != compat.VersionOf(entry)
	})
}
