package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// A collection is due so long after the last, or sooner if that has left something undone.
	every, retryAfter = time.Hour, time.Minute
	// longestRun bounds one collection. Its claim lasts a little longer, and so outlasts no replica by much.
	longestRun = 5 * time.Minute
	// How many releases, requests or schedules, and how many audit records or tokens, go under one hold of the lock.
	releasesAtOnce, recordsAtOnce = 100, 2000
)

// errPolicyChanged ends a collection whose policy has been replaced.
var errPolicyChanged = errors.New("the policy has changed")

// Run collects whenever that is due, until ctx ends. In between it reads one row a minute.
func (k *Keeper) Run(ctx context.Context) {
	collecting := loop.Loop{
		Name: "collecting old history", Every: retryAfter, Wake: k.wake, Timeout: longestRun + retryAfter, Logger: k.logger,
	}
	collecting.Run(ctx, k.CollectIfDue)
}

// CollectIfDue collects, unless that is not due or another replica is first.
func (k *Keeper) CollectIfDue(ctx context.Context) error {
	q := k.store.With(ctx)
	row, err := q.Retention()
	if err != nil || row.Due == 0 || row.Due > store.Now() {
		return err
	}
	claim := store.Now().Add(longestRun + retryAfter)
	if first, err := q.ClaimCollection(row, claim); !first {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, longestRun)
	defer cancel()
	c := &collection{Keeper: k, policy: row.Policy, cuts: cutsOf(row.Policy)}
	err = c.run(bounded)
	if c.batches > 0 {
		k.logger.Info("collected old history", "batches", c.batches)
	}
	next, failure := store.Now().Add(every), ""
	switch {
	case bounded.Err() != nil, errors.Is(err, errPolicyChanged):
		next, err = store.Now(), nil
	case err != nil:
		next, failure = store.Now().Add(retryAfter), err.Error()
	case c.overtaken:
		next = store.Now().Add(retryAfter)
	case row.Policy == store.Policy{}: // it has only swept up after the policy before
		next = 0
	}
	// Also at a shutdown, so that another replica goes on at once.
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return errors.Join(err, k.store.With(ending).EndCollection(claim, next, failure))
}

// collection is one run.
type collection struct {
	*Keeper
	policy store.Policy
	cuts   cuts
	// batches counts those that have been committed.
	batches int
	// overtaken says that some scope has changed between its survey and a batch, and is left for the next run.
	overtaken bool
}

// run goes in rounds, since dropping a child's release or an ended request can leave other releases unneeded.
func (c *collection) run(ctx context.Context) error {
	audit := c.pruneAudit(ctx)
	settled := map[int64]bool{}
	for {
		before := c.batches
		err := c.round(ctx, settled)
		if err != nil || c.batches == before {
			return errors.Join(audit, err)
		}
	}
}

// round goes on past a scope that fails. settled holds the ids of the scopes in which no later round could find more.
func (c *collection) round(ctx context.Context, settled map[int64]bool) error {
	if err := c.pruneFinished(ctx); err != nil {
		return err
	}
	scopes, err := c.store.With(ctx).ScopesToCollect(c.cuts.releases)
	for _, scope := range scopes {
		if settled[scope.ID] {
			continue
		}
		survey, failed := c.pruneScope(ctx, scope.ID)
		if errors.Is(failed, errPolicyChanged) || ctx.Err() != nil {
			return errors.Join(failed, ctx.Err())
		}
		if errors.Is(failed, store.ErrSurveyStale) {
			c.overtaken, failed = true, nil
		}
		settled[scope.ID] = !waitsForOthers(survey)
		swept := c.store.Sweep(ctx, scope.ID, func(work func(*store.Tx) error) error { return c.write(ctx, work) })
		if failed = errors.Join(failed, swept); failed != nil && err == nil {
			err = fmt.Errorf("in %s: %w", scope.Name(), failed)
		}
	}
	return err
}

// write runs one batch, and then leaves the lock to others for three times as long.
func (c *collection) write(ctx context.Context, work func(*store.Tx) error) error {
	began := time.Now()
	err := c.store.Write(ctx, func(tx *store.Tx) error {
		row, err := tx.Retention()
		if err != nil {
			return err
		}
		if row.Policy != c.policy {
			return errPolicyChanged
		}
		return work(tx)
	})
	if err != nil {
		return err
	}
	c.batches++
	select {
	case <-ctx.Done():
	case <-time.After(3 * time.Since(began)):
	}
	return nil
}

func (c *collection) pruneScope(ctx context.Context, scopeID int64) (survey store.Survey, err error) {
	err = c.store.Read(ctx, func(q store.Queries) error {
		survey, err = q.Survey(scopeID, c.cuts.releases, nil)
		return err
	})
	if err != nil {
		return survey, err
	}
	for batch := range slices.Chunk(survey.Prunable, releasesAtOnce) {
		err := c.write(ctx, func(tx *store.Tx) error {
			if count, err := tx.Prune(survey, batch); err != nil || count == 0 {
				return err
			}
			name, revisions := survey.Scope.Name().String(), strings.Join(spellRuns("r", batch), ", ")
			return access.Server.Record(tx.Queries, "release.prune", name, "%s", revisions)
		})
		if err != nil {
			return survey, err
		}
	}
	return survey, nil
}

func (c *collection) pruneFinished(ctx context.Context) error {
	before := c.cuts.releases.Before
	var finished store.Finished
	err := c.store.Read(ctx, func(q store.Queries) (err error) {
		finished, err = q.FinishedBefore(before, nil)
		return err
	})
	if err != nil {
		return err
	}
	// A schedule can name a request that it has become, so it goes no earlier than that.
	pruneReviews := func(tx *store.Tx, ids []int64) ([]int64, error) { return tx.PruneReviews(ids, before) }
	if err := c.pruneEach(ctx, "review.prune", finished.Reviews, pruneReviews); err != nil {
		return err
	}
	return c.pruneEach(ctx, "schedule.prune", finished.Schedules, (*store.Tx).PruneSchedules)
}

func (c *collection) pruneEach(ctx context.Context, action string, ids []int64,
	prune func(*store.Tx, []int64) ([]int64, error),
) error {
	for batch := range slices.Chunk(ids, releasesAtOnce) {
		err := c.write(ctx, func(tx *store.Tx) error {
			pruned, err := prune(tx, batch)
			if err != nil || len(pruned) == 0 {
				return err
			}
			return access.Server.Record(tx.Queries, action, "", "%s", strings.Join(spellRuns("#", pruned), ", "))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneAudit leaves a record of each batch, in that batch's transaction.
func (c *collection) pruneAudit(ctx context.Context) error {
	old, err := c.store.With(ctx).OldInAudit(c.cuts.audit)
	for left := old.Records; left > 0 && err == nil; left -= recordsAtOnce {
		err = c.write(ctx, func(tx *store.Tx) error {
			count, from, to, err := tx.PruneAudit(c.cuts.audit, recordsAtOnce)
			if err != nil || count == 0 {
				return err
			}
			return access.Server.Record(tx.Queries, store.AuditPruning, "", "%d records, from %s to %s",
				count, from.Format(time.RFC3339), to.Format(time.RFC3339))
		})
	}
	for left := old.Tokens; left > 0 && err == nil; left -= recordsAtOnce {
		err = c.write(ctx, func(tx *store.Tx) error {
			count, err := tx.PruneTokens(c.cuts.audit, recordsAtOnce)
			if err != nil || count == 0 {
				return err
			}
			return access.Server.Record(tx.Queries, "token.prune", "", "%d revoked tokens", count)
		})
	}
	return err
}
