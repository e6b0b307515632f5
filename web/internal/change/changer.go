package change

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// How many plans of each kind a replica works out at once. Each keeps a connection, and together they leave half
// of the pool to all else. The kinds wait apart, so that no preview holds up a publish, and neither a rollback.
const (
	previewsAtOnce  = 3
	publishesAtOnce = 3
	rollbacksAtOnce = 2
)

// maxAttempts bounds how often an intent is planned. Each one that fails has lost to another publish.
const maxAttempts = 50

// Changer plans and commits. Any number of them, in any replicas, may share a database.
type Changer struct {
	// Probation is how long a release is watched, unless its intent or its plan says otherwise. Set it before any use.
	Probation time.Duration
	// HandOver, if it is set before any use, gets the release of a publish that has made just one, for everyone.
	// That is after the commit and before the announcement. began is a time before the transaction.
	HandOver func(ctx context.Context, made store.Current, began time.Time)

	store    *store.Store
	fleet    *fleet.Fleet
	announce func([]store.Scope)
	logger   *slog.Logger

	previews, publishes, rollbacks *semaphore.Weighted
	turns                          turns
}

// New makes a Changer that tells announce, after each commit, whose generation it raised.
func New(st *store.Store, instances *fleet.Fleet, announce func([]store.Scope), logger *slog.Logger) *Changer {
	return &Changer{
		store: st, fleet: instances, announce: announce, logger: logger,
		previews:  semaphore.NewWeighted(previewsAtOnce),
		publishes: semaphore.NewWeighted(publishesAtOnce),
		rollbacks: semaphore.NewWeighted(rollbacksAtOnce),
	}
}

// Result is a plan that has been authorized, with what came of it.
type Result struct {
	Plan     *Plan
	Decision Decision
	// Made names the releases that were stored.
	Made []store.Made
	// Deserted are the scopes that have skipped their env's default plan, having had no lasting instance for an hour.
	Deserted map[wire.Scope]bool
	// Review is the change request that the plan has become, or 0.
	Review int64
	// Schedule is the later publish or the revert, or nil.
	Schedule *store.Schedule
	// Warnings are those that only committing could find.
	Warnings []problem.Finding
}

// Preview plans an intent with its diffs in full, and takes no lock. The plan is not vetted, and cannot be committed.
// focus is empty, or the [release.Place] of the only entry to describe.
func (c *Changer) Preview(ctx context.Context, by Authority, intent Intent, focus string) (plan *Plan, err error) {
	if err := by.admit(intent); err != nil {
		return nil, err
	}
	intent.dryRun = by.DryRun
	err = c.read(ctx, c.laneOf(intent, c.previews), func(q store.Queries) error {
		differ := release.NewDiffer(q.Digest, focus)
		if plan, err = c.makePlan(q, by.asker(), intent, toShow{differ}); err != nil {
			return err
		}
		plan.Size, plan.releases = differ.Size(), nil
		return nil
	})
	return plan, err
}

// Browse runs other work that reads as much as a preview may, on a snapshot and within the same bound.
func (c *Changer) Browse(ctx context.Context, work func(store.Queries) error) error {
	return c.read(ctx, c.previews, work)
}

// asker is nobody for a change request, whose plan is shown to others too.
func (by Authority) asker() *access.Principal {
	if by.Requester != nil {
		return access.Anonymous(nil)
	}
	return by.Caller
}

// Submit plans an intent and authorizes it. If the plan still stands once the write lock is taken, finish does what
// was decided, in that transaction. If it does not, Submit lets go of the lock and plans again.
func (c *Changer) Submit(ctx context.Context, by Authority, intent Intent, finish func(*Writer) error) (Result, error) {
	if err := by.admit(intent); err != nil {
		return Result{}, err
	}
	claimed := intent.scopes()
	if intent.Rollback { // it goes first, and the publish that it overtakes is planned again
		claimed = nil
	}
	for range maxAttempts {
		result, err := c.attempt(ctx, claimed, by, intent, finish)
		if !errors.Is(err, errStale) {
			return result, err
		}
		// From now on the publishes that it loses to wait for it, or a parent might never get past its busy children.
		claimed = intent.scopes()
		for _, scope := range result.Plan.basis.scopes {
			if scope.ID != 0 {
				claimed = append(claimed, scope.Name())
			}
		}
	}
	return Result{}, problem.Refuse(problem.Unavailable, "other publishes kept changing these scopes, so this one was not made: try again")
}

func (c *Changer) attempt(ctx context.Context, claimed []wire.Scope, by Authority, intent Intent,
	finish func(*Writer) error,
) (Result, error) {
	done, err := c.turns.take(ctx, claimed)
	if err != nil {
		return Result{}, err
	}
	defer done()

	w := &Writer{Caller: by.Caller, fleet: c.fleet}
	err = c.read(ctx, c.laneOf(intent, c.publishes), func(q store.Queries) (err error) {
		w.Plan, err = c.makePlan(q, by.asker(), intent, toStore{q.NewPacker()})
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if w.Decision, err = Authorize(w.Plan, by); err != nil {
		return Result{}, err
	}
	if slices.ContainsFunc(w.Plan.Steps, func(step Step) bool { return step.Stages != nil }) {
		c.fleet.TryFlush(ctx) // a first stage chooses among the instances that the database knows
	}
	began := time.Now()
	err = c.store.Write(ctx, func(tx *store.Tx) error {
		if err := w.begin(tx); err != nil {
			return err
		}
		if err := finish(w); err != nil {
			return err
		}
		return tx.AcknowledgePublish(w.Made, w.Review)
	})
	if err != nil {
		return w.Result, err
	}
	if made, sole := w.soleRelease(); sole && c.HandOver != nil {
		c.HandOver(ctx, made, began)
	}
	if announced := w.Tx.Announced(); len(announced) > 0 {
		c.announce(announced)
	}
	for _, made := range w.Made {
		c.logger.InfoContext(ctx, "published", "scope", made.Scope, "revision", made.Revision, "author", intent.Author)
	}
	return w.Result, nil
}

func (c *Changer) laneOf(intent Intent, usual *semaphore.Weighted) *semaphore.Weighted {
	if intent.Rollback {
		return c.rollbacks
	}
	return usual
}

func (c *Changer) read(ctx context.Context, lane *semaphore.Weighted, work func(store.Queries) error) error {
	if err := lane.Acquire(ctx, 1); err != nil {
		return err
	}
	defer lane.Release(1)
	return c.store.Read(ctx, work)
}

// Write commits work under the write lock, and then announces it. It is for what makes no release.
func (c *Changer) Write(ctx context.Context, work func(*store.Tx) error) error {
	var announced []store.Scope
	err := c.store.Write(ctx, func(tx *store.Tx) error {
		err := work(tx)
		announced = tx.Announced()
		return err
	})
	if err == nil && len(announced) > 0 {
		c.announce(announced)
	}
	return err
}

// WriteScope is Write for one scope that exists, and on which the caller has a right.
func (c *Changer) WriteScope(ctx context.Context, caller *access.Principal, right access.Right, name wire.Scope,
	work func(*store.Tx, store.Scope) error,
) error {
	// Before the lock, since naming the near misses of a missing one reads every scope.
	found, err := catalog.FindTo(c.store.With(ctx), caller, right, name)
	if err != nil {
		return err
	}
	return c.Write(ctx, func(tx *store.Tx) error {
		scope, err := tx.ScopeByID(found.ID)
		if err != nil {
			return err
		}
		return work(tx, scope)
	})
}
