package keeper

import (
	"context"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/internal/client"
)

// assess lists the changes that the application has to be told of, and says whether release takes the place of one
// whose rollout was turned back. It notes both in the plan, if there is one, so that a restart forgets neither.
func (k *Keeper) assess(previous *target, release *client.Release, plan *folder.Plan) (changed []string, returning bool) {
	if previous != nil {
		returning = previous.release.Canary && release.Revision < previous.release.Revision || k.owed && previous.release.ID == release.ID
	}
	if plan == nil {
		return nil, returning
	}
	notes := plan.Noted()
	changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(plan.Names(), notes.Owed))))
	returning = returning || release.Revision < notes.Canary || notes.Owed != nil && plan.Previous == release.ID
	if notes.Canary = 0; release.Canary {
		notes.Canary = release.Revision
	}
	if returning {
		notes.Owed = changed
	}
	plan.Note(notes)
	return changed, returning
}

// leaveCanary keeps the stable files whatever the application does: the canary may be what broke it,
// and it must not find those files at its next start. Ill health is left to the standing check.
func (k *Keeper) leaveCanary(ctx context.Context, stable *target, changed []string) error {
	err := k.runReload(ctx, forRelease, stable, changed)
	if k.folder != nil {
		if err := k.folder.Commit(); err != nil {
			return k.turnBack(ctx, err, stable, changed)
		}
	}
	k.install(stable)
	if err != nil {
		k.owed = true
		return fmt.Errorf("%w; the stable release's files stay in place", err)
	}
	k.clearOwed()
	k.options.Logger.Info("returned to the stable release", "revision", stable.release.Revision, "files", summary(changed))
	if err := k.awaitHealth(ctx, stable); err != nil {
		k.options.Logger.Warn("the application has not recovered", "error", err)
	}
	return nil
}

func (k *Keeper) clearOwed() {
	if k.owed = false; k.folder == nil {
		return
	}
	if err := k.folder.ClearOwed(); err != nil {
		k.options.Logger.Warn("cannot note the reload, which may be repeated", "error", err)
	}
}
