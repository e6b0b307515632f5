// Package fleet keeps instances' reports, and calls the roll from them.
package fleet

import (
	"container/list"
	"context"
	"encoding/json"
	"hash/maphash"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

const (
	// Reports are written in batches: one by one, they would cost more than the delivery that they confirm.
	flushEvery    = 100 * time.Millisecond
	flushPatience = time.Second
	// keepGone is how long an instance stays listed after its last report.
	keepGone = time.Hour
)

// Settings are the times and limits of the roll call.
type Settings struct {
	// An instance is gone after two of Heartbeat without a report, and has died Grace after that.
	Heartbeat, Grace time.Duration
	// LagAfter is how long an instance may stay pending before it is flagged.
	LagAfter time.Duration
	// MaxPerToken bounds the instances of one token that a replica remembers. Those that are gone make room.
	MaxPerToken int
	// Replica is this one's name.
	Replica string
	// Fetchers lists the ids of the tokens that may fetch a scope now.
	Fetchers func(wire.Scope) map[int64]bool
	// Ending says whether a token's secret has stopped working.
	Ending func(access.Credential) access.Ending
}

func (s Settings) times() track.Times {
	return track.Times{Heartbeat: s.Heartbeat, Death: 2*s.Heartbeat + s.Grace}
}

func millis(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

type identity struct {
	scopeID, tokenID int64
	id               string
}

func (who identity) compare(other identity) int { return who.key().Compare(other.key()) }

func (who identity) key() store.InstanceKey {
	return store.InstanceKey{ScopeID: who.scopeID, TokenID: who.tokenID, Name: who.id}
}

// hearing is an instance's last report to this replica.
type hearing struct {
	// at is on the uptime clock.
	at time.Duration
	// gist is a hash of all in the report that can move a rollout.
	gist uint64
	// place is in its token's room.
	place *list.Element
	// reader says that the report was a reader's.
	reader  bool
	leaving bool
	// labels are as a row has them.
	labels string
}

var gistSeed = maphash.MakeSeed()

func gistOf(row store.Instance) uint64 {
	type gist struct {
		run, running, offered, unhealthy string
		state                            wire.State
		leaving                          bool
	}
	return maphash.Comparable(gistSeed, gist{row.Run, row.Running, row.Offered, row.Unhealthy, row.State, row.Leaving})
}

// Fleet is one replica's part in the roll call.
type Fleet struct {
	// News is sent each time that reports which say something new have reached the database. Mere heartbeats send none.
	News loop.Signal
	// Trouble is sent when those tell of something that may fail a probation.
	Trouble loop.Signal

	store    *store.Store
	settings Settings
	logger   *slog.Logger
	flushes  *loop.Coalescer
	refusals *loop.Coalescer
	// flushFails says that the last try to store reports has failed.
	flushFails atomic.Bool

	mu        sync.Mutex
	unwritten map[identity]*waiting
	// rereads are readers' fetches of what they had. They wait for a heartbeat, or for someone who calls the roll.
	rereads map[identity]*waiting
	// hasNews says that one of the unwritten says something new.
	hasNews   bool
	lastHeard map[identity]hearing
	pasts     map[identity]past
	// rooms are by the token's id. evicted have made room, and still have their rows.
	rooms    map[int64]*room
	evicted  map[group][]string
	unlisted map[group]map[string]turnedAway
	knocks   map[access.Credential]map[Knocker]knocking
	// crowds counts each scope's instances that this replica has heard from lately.
	crowds map[int64]int
	// steady is since when, on the uptime clock, this replica has wound it with no gap.
	uptime, steady time.Duration
	wound          time.Time
}

// New starts the uptime clock.
func New(ctx context.Context, st *store.Store, settings Settings, logger *slog.Logger) (*Fleet, error) {
	f := &Fleet{
		News: loop.NewSignal(), Trouble: loop.NewSignal(), store: st, settings: settings, logger: logger,
		unwritten: map[identity]*waiting{}, lastHeard: map[identity]hearing{}, pasts: map[identity]past{},
		rooms: map[int64]*room{}, evicted: map[group][]string{}, unlisted: map[group]map[string]turnedAway{},
		knocks: map[access.Credential]map[Knocker]knocking{}, rereads: map[identity]*waiting{},
	}
	f.flushes = loop.NewCoalescer(func(ctx context.Context) error {
		err := f.flush(ctx)
		f.flushFails.Store(err != nil)
		return err
	})
	f.refusals = loop.NewCoalescer(f.storeRefusals)
	return f, f.startClock(ctx)
}

// Run stores reports and sweeps old instances away, until ctx ends.
func (f *Fleet) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	run := func(name string, every time.Duration, job func(context.Context) error) {
		jobs.Go(func() { loop.Loop{Name: name, Every: every, Timeout: 15 * time.Second, Logger: f.logger}.Run(ctx, job) })
	}
	run("winding the uptime clock", store.MaxUptimeStep/2, f.keepTime)
	run("storing reports", flushEvery, f.Flush)
	run("queueing repeated fetches", f.settings.Heartbeat, f.keepQueueingRereads)
	run("storing refused calls", min(knocksEvery, f.settings.Heartbeat/2), f.refusals.Do)
	run("sweeping old instances", time.Minute, f.sweep)
	run("noting whom overrides match", noteMatchesEvery, f.NoteMatches)
	jobs.Wait()
	f.queueRereads() // for the last flush
}

// Origin is where a report came from.
type Origin struct {
	ScopeID, TokenID int64
	Address          string
	// SecretNumber says which of the token's secrets it came with.
	SecretNumber int64
}

// Record takes a report, whose free text the caller has masked.
func (f *Fleet) Record(origin Origin, report wire.Report) error {
	row, err := newRow(origin, report)
	if err != nil {
		return err
	}
	who := identity{origin.ScopeID, origin.TokenID, report.Instance}
	f.mu.Lock()
	defer f.mu.Unlock()
	sinceWound := time.Since(f.wound)
	heard := hearing{at: f.uptime + min(sinceWound, store.MaxUptimeStep), gist: gistOf(row), reader: isReader(&row)}
	heard.labels, heard.leaving = row.Labels, row.Leaving
	if heard.place = f.seat(who, row.Leaving, heard.at); heard.place == nil {
		f.noteUnlisted(who, turnedAway{at: heard.at, secretNumber: origin.SecretNumber, leaving: row.Leaving})
		const text = "this token has reached the limit of %d instances: use another, or raise the server's --max-instances"
		return problem.Refuse(problem.TooMany, text, f.settings.MaxPerToken)
	}
	before := f.lastHeard[who]
	f.hasNews = f.hasNews || heard.gist != before.gist
	f.lastHeard[who], row.Heard = heard, heard.at.Milliseconds()
	taken := &waiting{row: row}
	if offer.AbilitiesOf(row.Client).Tracked {
		taken.arrivals = []track.Arrival{{Report: brief(report, row), At: heard.at, Replica: f.settings.Replica, Steady: f.steady}}
	}
	if heard.reader && before.reader && heard.gist == before.gist {
		f.rereads[who] = taken
	} else {
		delete(f.rereads, who)
		f.unwritten[who] = f.unwritten[who].then(taken)
	}
	// Other replicas may still reach the database, and would take this instance for dead.
	if sinceWound > 2*store.MaxUptimeStep {
		return f.errNotStored()
	}
	return nil
}

func newRow(origin Origin, report wire.Report) (store.Instance, error) {
	if err := wire.CheckIdentity(report.Instance, report.Labels); err != nil {
		return store.Instance{}, problem.Refuse(problem.Invalid, "%v", err)
	}
	if !slices.Contains([]wire.State{wire.Pending, wire.Applied, wire.Rejected}, report.State) {
		return store.Instance{}, problem.Refuse(problem.Invalid, "a report's state is pending, applied or rejected")
	}
	if report.Signals != nil {
		if err := report.Signals.Check(); err != nil {
			return store.Instance{}, problem.Refuse(problem.Invalid, "%v", err)
		}
	}
	if !slices.Contains([]wire.Proof{wire.Written, wire.Reloaded, wire.Healthy}, report.Proof) {
		report.Proof = ""
	}
	labels, err := json.Marshal(report.Labels)
	short := func(text string) string { return clean(text, wire.MaxLabelLength) }
	long := func(text string) string { return clean(text, wire.MaxReasonLength) }
	now := store.Now()
	return store.Instance{
		ScopeID: origin.ScopeID, TokenID: origin.TokenID, Address: origin.Address, Name: report.Instance,
		Run: short(report.Run), Sequence: report.Sequence, Host: short(report.Host), Labels: string(labels),
		Client: short(report.Client), ClientVersion: short(report.ClientVersion), Watch: short(report.Watch),
		Running: short(report.Release), Revision: report.Revision, FromCache: report.FromCache,
		Offered: short(report.Offered), State: report.State, Leaving: report.Leaving,
		Reason: long(report.Reason), Drift: long(report.Drift), Unhealthy: long(report.Unhealthy),
		Started: now, Answered: now, Seen: now, SecretNumber: origin.SecretNumber,
		Proof: report.Proof, HasSignals: report.Signals != nil, NoSignals: long(report.NoSignals),
	}, err
}

// brief is what a track needs of a report, with its texts as the row has them or shorter.
// A track knows releases, and not which of their overrides the instance has.
func brief(report wire.Report, row store.Instance) wire.Report {
	const longest = 400
	return wire.Report{
		Run: row.Run, Sequence: row.Sequence, Watch: row.Watch, Revision: row.Revision,
		Release: wire.ReleaseOf(row.Running), Offered: wire.ReleaseOf(row.Offered),
		State: row.State, Reason: clean(row.Reason, longest), Unhealthy: clean(row.Unhealthy, longest),
		Proof: row.Proof, Signals: report.Signals, Restarts: report.Restarts,
		Leaving: row.Leaving, Exit: report.Exit, ExitReason: clean(report.ExitReason, longest),
	}
}

// clean drops control characters but line ends and tabs. Of a long text it keeps
// both ends: what failed stands first, and a command's own error last.
func clean(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	const gap = " … "
	if len(text) <= limit {
		return text
	}
	head := limit / 4
	return strings.ToValidUTF8(text[:head], "") + gap + strings.ToValidUTF8(text[len(text)-(limit-head-len(gap)):], "")
}

func (f *Fleet) wind(ctx context.Context) error {
	uptime, err := f.store.With(ctx).WindUptime()
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		if time.Since(f.wound) > 2*store.MaxUptimeStep {
			f.steady = uptime
		}
		if uptime < f.uptime { // the database has been restored
			f.store.ForgetHeartbeats()
		}
		f.uptime, f.wound, f.crowds = uptime, time.Now(), map[int64]int{}
		for who, heard := range f.lastHeard {
			if heard.at > uptime-f.settings.Heartbeat && !heard.reader {
				f.crowds[who.scopeID]++
			}
		}
	}
	return err
}

// Uptime is this replica's estimate of the uptime clock.
func (f *Fleet) Uptime() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.uptime + min(time.Since(f.wound), store.MaxUptimeStep)
}

// Crowd counts a scope's instances that this replica has heard from lately.
func (f *Fleet) Crowd(scopeID int64) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.crowds[scopeID]
}

// ReportDelay is about how long this replica needs to bring a release to all of a scope's instances.
// Reports that came sooner would hold the last of them up.
func (f *Fleet) ReportDelay(scopeID int64) time.Duration {
	const perInstance = 150 * time.Microsecond
	return min(time.Duration(f.Crowd(scopeID))*perInstance, f.settings.Heartbeat/10)
}

func (f *Fleet) sweep(ctx context.Context) error {
	f.mu.Lock()
	before := f.uptime - max(keepGone, f.settings.times().Death)
	readersBefore := f.uptime - keepReaders
	for who, heard := range f.lastHeard {
		if heard.at < before && (!heard.reader || heard.at < readersBefore) {
			f.forget(who)
		}
	}
	f.mu.Unlock()
	q := f.store.With(ctx)
	if err := q.FoldBeats(f.Uptime() - f.settings.keepBeats()); err != nil {
		return err
	}
	if err := q.SweepInstances(before, readersBefore, offer.Unconfirming()); err != nil {
		return err
	}
	return q.SweepUnlisted(f.Uptime() - 2*f.settings.Heartbeat)
}
