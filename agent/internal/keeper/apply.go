package keeper

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/agent/internal/hook"
	"github.com/rollcall-config/rollcall/internal/client"
)

// Apply is [client.Options.Apply]. Once files have changed, it finishes even if ctx ends.
func (k *Keeper) Apply(ctx context.Context, release *client.Release) error {
	waiting, stop := client.Until(ctx, k.options.Superseded(), client.ErrSuperseded)
	defer stop()
	again := false
	err := k.transact(waiting, func(a *attempt) error {
		defer k.tidy()
		err := k.apply(ctx, a, forRelease, release)
		again = a.again || k.owed && k.running.Load().release.ID == release.ID
		return err
	})
	switch {
	case err == nil:
		k.Counts.Applied.Add(1)
		return nil
	case errors.Is(err, client.ErrSuperseded):
		return err
	case errors.Is(err, client.ErrNotYet):
		return masked{k.mask(err.Error(), release), client.ErrNotYet}
	}
	k.Counts.Rejected.Add(1)
	if folder.IsFull(err) {
		return fmt.Errorf("%s (%w)", k.mask(err.Error(), release), client.ErrRetrySoon)
	}
	if again || errors.Is(err, client.ErrNoZooKeeper) {
		return fmt.Errorf("%s (%w)", k.mask(err.Error(), release), client.ErrRetry)
	}
	return errors.New(k.mask(err.Error(), release))
}

func (k *Keeper) apply(ctx context.Context, a *attempt, reason string, release *client.Release) error {
	if err := k.prepare(ctx); err != nil {
		return err
	}
	if c := k.pending; c != nil && c.target.release.ID == release.ID && !k.outdated(c.target.providers) {
		return k.resume(ctx, a)
	}
	if k.owed && k.placed.Load().release.ID == release.ID && !k.owedRetry.due() {
		return k.owedRetry.why
	}
	used := lists{}
	next, plan, err := k.plan(release, used)
	// Until the application is told, a failure is cheap to repeat, and may be that of an empty list.
	if a.again = len(used) > 0; err != nil {
		return err
	}
	previous := k.placed.Load()
	changed, returning := k.assess(previous, release, plan)
	newVariables := k.options.Child != nil && (previous == nil || !slices.Equal(previous.variables, next.variables))
	reloads := len(changed) > 0 || newVariables || k.owed || k.pending != nil || previous == nil && k.runsOtherFiles(ctx, next)
	if err := k.checkTurn(a); reloads && err != nil {
		a.urgent = returning
		return err
	}
	if plan != nil {
		if err := k.runCheck(ctx, reason, plan, next); err != nil {
			return withTightened(err, plan)
		}
	}

	c, was := &change{target: next, reason: reason, changed: changed, edited: editsOf(plan, next)}, unknown
	if reloads && !returning {
		if was, err = k.lookBefore(ctx, c, plan); err != nil {
			return err
		}
	}
	if plan != nil {
		if err := k.place(plan); err != nil {
			return err
		}
	}
	a.again = false
	switch {
	case !reloads:
		return k.finish(context.WithoutCancel(ctx), c)
	case returning:
		return k.leaveCanary(context.WithoutCancel(ctx), c)
	}
	err = k.tell(ctx, c, was)
	if err == nil && newVariables && previous != nil && k.options.Scope.ReloadSignal != 0 {
		k.options.Logger.Warn("the child was signalled, and keeps its old variables until it restarts")
	}
	return withTightened(err, plan)
}

// withTightened adds to a rejection that the release takes files from other users, which its diff does not show.
func withTightened(err error, plan *folder.Plan) error {
	if err == nil || plan == nil || errors.Is(err, client.ErrNotYet) {
		return err
	}
	isTightened := func(c folder.Change) bool { return wasOpenWithSecret(c) && c.Mode&othersRead == 0 }
	at := slices.IndexFunc(plan.Changes, isTightened)
	if at < 0 {
		return err
	}
	return fmt.Errorf("%w; %s now holds a secret, so its mode becomes %04o. If that is the cause, "+
		"a rollback may not help: give this agent --owner or --mode, "+
		"or make the secret plain (rollcall publish --unmark-secret)",
		err, plan.Changes[at].Name, plan.Changes[at].Mode)
}

// lookBefore learns what cannot be known once the files have changed: whether the application is up, and what to go back to.
func (k *Keeper) lookBefore(ctx context.Context, c *change, plan *folder.Plan) (was presence, err error) {
	if was = k.presence(ctx); ctx.Err() != nil {
		return was, context.Cause(ctx)
	}
	if c.held = k.pending != nil; plan == nil {
		return was, nil
	}
	if c.fallback, err = k.folder.KeptFallback(); err != nil || c.fallback != nil {
		c.held = true
		return was, err
	}
	c.fallback, err = plan.Fallback()
	return was, err
}

// runsOtherFiles is for files that were in place before the agent started.
func (k *Keeper) runsOtherFiles(ctx context.Context, t *target) bool {
	if t.marker == "" || k.health == nil {
		return false
	}
	ctx, cancel := withLimit(ctx, k.options.Scope.HealthTimeout)
	defer cancel()
	return errors.Is(k.health(ctx, k.call(forHealth, t, nil)), hook.ErrStale)
}

// editsOf lists the files that were changed on the host, if the plan only puts the same release back.
func editsOf(plan *folder.Plan, next *target) []string {
	if plan == nil || plan.Previous != next.release.ID || plan.Noted().Owed != nil {
		return nil
	}
	return slices.DeleteFunc(plan.Names(), func(name string) bool { return slices.Contains(next.live, name) })
}
