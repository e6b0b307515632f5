// Package retention keeps the policy for how long history is kept, and collects what has outlived it.
// What still needs a release, and how its space comes back, is the store's to say.
package retention

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	day          = 24 * time.Hour
	minAuditDays = 30
)

// Keeper is one replica's part in retention.
type Keeper struct {
	store   *store.Store
	changer *change.Changer
	logger  *slog.Logger
	wake    loop.Signal
}

// New makes a Keeper.
func New(st *store.Store, changer *change.Changer, logger *slog.Logger) *Keeper {
	return &Keeper{store: st, changer: changer, logger: logger, wake: loop.NewSignal()}
}

// Show describes the policy, and how its collection stands.
func (k *Keeper) Show(ctx context.Context, caller *access.Principal) (adminapi.Retention, error) {
	if err := caller.CheckAdmin(); err != nil {
		return adminapi.Retention{}, err
	}
	row, err := k.store.With(ctx).Retention()
	described := adminapi.Retention{
		RetentionPolicy: adminapi.RetentionPolicy(row.Policy), UpdatedBy: row.Author, UpdatedAt: row.Updated.Optional(),
		State: stateOf(row), Failure: row.Failure, FinishedAt: row.Finished.Optional(), Dropped: describe(row.Dropped),
	}
	if described.State == "idle" || described.State == "failed" {
		described.NextAt = row.Due.Optional()
	}
	return described, err
}

func stateOf(row store.Retention) string {
	switch {
	case row.Failure != "":
		return "failed"
	case row.Policy == store.Policy{}:
		return "off"
	case row.Due <= store.Now():
		return "due"
	case row.Started > row.Finished:
		return "running"
	}
	return "idle"
}

func describe(d store.Dropped) adminapi.Dropped {
	return adminapi.Dropped{
		Releases: d.Releases, ChangeRequests: d.Reviews, Schedules: d.Schedules, AuditRecords: d.Records,
		RevokedTokens: d.Tokens,
	}
}

// Set replaces the policy, and starts a collection. One that is under way stops before its next batch.
func (k *Keeper) Set(ctx context.Context, caller *access.Principal, request adminapi.RetentionRequest,
) (none adminapi.Retention, _ error) {
	policy, err := admit(caller, request.RetentionPolicy)
	if err != nil {
		return none, err
	}
	if !request.Confirm {
		forecast, err := k.Forecast(ctx, caller, request.RetentionPolicy)
		if err != nil {
			return none, err
		}
		if forecast.Drops != (adminapi.Dropped{}) {
			return none, problem.Refuse(problem.Conflict,
				"this policy drops part of the history at once, and for good: look at its forecast, and confirm it")
		}
	}
	err = k.store.Write(ctx, func(tx *store.Tx) error {
		before, err := tx.Retention()
		if err != nil {
			return err
		}
		if err := tx.SetPolicy(policy, caller.Actor()); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "retention.set", "", "%s; before: %s", spell(policy), spell(before.Policy))
	})
	if err != nil {
		return none, err
	}
	defer k.wake.Send()
	return k.Show(ctx, caller)
}

// admit checks what the API's schema cannot.
func admit(caller *access.Principal, given adminapi.RetentionPolicy) (store.Policy, error) {
	policy := store.Policy(given)
	if err := caller.CheckAdmin(); err != nil {
		return policy, err
	}
	switch {
	case policy.ReleaseDays > 0 && policy.KeepReleases < 1:
		return policy, problem.Refuse(problem.Invalid, "each scope must keep at least 1 release").At("keepReleases")
	case policy.ReleaseDays < 1 && policy.KeepReleases != 0:
		const text = "a count of releases to keep needs an age too, of at least 1 day: without one, all are kept"
		return policy, problem.Refuse(problem.Invalid, text).At("releaseDays")
	case policy.AuditDays != 0 && policy.AuditDays < minAuditDays:
		const text = "the audit log is kept for at least %d days, or for ever"
		return policy, problem.Refuse(problem.Invalid, text, minAuditDays).At("auditDays")
	}
	return policy, nil
}

func spell(policy store.Policy) string {
	releases, audit := "for ever", "for ever"
	if policy.ReleaseDays > 0 {
		releases = fmt.Sprintf("for %dd and each scope's newest %d", policy.ReleaseDays, policy.KeepReleases)
	}
	if policy.AuditDays > 0 {
		audit = fmt.Sprintf("for %dd", policy.AuditDays)
	}
	return fmt.Sprintf("releases %s, the audit log %s", releases, audit)
}

// cuts are a policy at one moment. A zero time drops nothing.
type cuts struct {
	releases store.Cut
	audit    store.Millis
}

func cutsOf(policy store.Policy) (c cuts) {
	now := store.Now().Time()
	if policy.ReleaseDays > 0 {
		before := now.Add(-time.Duration(policy.ReleaseDays) * day)
		c.releases = store.Cut{Before: store.At(before), Keep: policy.KeepReleases}
	}
	if policy.AuditDays > 0 { // by whole days, so that the log is pruned, and tells of that, once a day
		c.audit = store.At(now.Add(-time.Duration(policy.AuditDays) * day).Truncate(day))
	}
	return c
}
