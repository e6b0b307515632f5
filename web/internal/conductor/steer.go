package conductor

import (
	"context"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Steer pauses, resumes, promotes or aborts a scope's rollout.
func (c *Conductor) Steer(ctx context.Context, caller *access.Principal, name wire.Scope,
	request adminapi.SteerRequest,
) (adminapi.Rollout, error) {
	var described adminapi.Rollout
	err := c.Changer.WriteScope(ctx, caller, access.Publish, name, func(tx *store.Tx, scope store.Scope) error {
		if err := checkIsMeant(tx.Queries, scope, request); err != nil {
			return err
		}
		if request.Action == "promote" {
			if err := checkMayCutShort(tx.Queries, caller, name, request.Reason); err != nil {
				return err
			}
		}
		staged, err := change.LoadStaged(tx.Queries, &scope)
		if err != nil {
			return err
		}
		steered, err := staged.Rollout.Steer(request.Action, caller.Actor(), store.Storable(request.Reason))
		if err != nil {
			return err
		}
		next, err := c.step(tx.Queries, staged, steered)
		if err != nil {
			return err
		}
		if err := staged.Move(tx, caller, next, request.Action); err != nil {
			return err
		}
		now, err := tx.Uptime()
		described = catalog.DescribeRollout(name, staged.Row, now)
		return err
	})
	return described, err
}

// checkIsMeant refuses unless the scope has a rollout under way, and it is where the caller saw it.
func checkIsMeant(q store.Queries, scope store.Scope, request adminapi.SteerRequest) error {
	row, found, err := q.Rollout(scope.ID, scope.Head)
	name := scope.Name()
	switch {
	case err != nil:
		return err
	case !found:
		return problem.Refuse(problem.Conflict, "%s has no rollout under way", name)
	case row.Ended != 0 && strings.HasPrefix(row.Reason, string(row.Phase)+" by "):
		return problem.Refuse(problem.Conflict, "%s has no rollout under way; that of r%d was %s",
			name, row.Revision, row.Why())
	case row.Ended != 0:
		return problem.Refuse(problem.Conflict, "%s has no rollout under way; that of r%d was %s: %s",
			name, row.Revision, row.Phase, row.Why())
	case request.Revision != 0 && request.Revision != row.Revision:
		return problem.Refuse(problem.Conflict, "the rollout under way in %s is that of r%d, not r%d", name, row.Revision, request.Revision)
	case request.Stage != nil && *request.Stage != row.Stage:
		return problem.Refuse(problem.Conflict, "the rollout has moved on to stage %d: look at it again", row.Stage+1)
	}
	return nil
}

// checkMayCutShort treats leaving the plan of a protected scope's rollout as an emergency, since the plan was approved too.
func checkMayCutShort(q store.Queries, caller *access.Principal, name wire.Scope, reason string) error {
	protected, err := catalog.LoadProtected(q)
	if protected.Covers(name) && (!caller.Can(access.Own, name) || strings.TrimSpace(reason) == "") {
		return problem.Refuse(problem.Forbidden, "%s is protected, so skipping the rest of its plan needs an owner, and a reason", name)
	}
	return err
}
