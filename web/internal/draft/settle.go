package draft

import (
	"context"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Settle ends the conflict in one entry of the caller's draft, in favour of one side.
func Settle(ctx context.Context, st *store.Store, caller *access.Principal, name wire.Scope,
	request adminapi.SettleRequest,
) (adminapi.Draft, error) {
	return update(ctx, st, caller, name, func(q store.Queries, scope store.Scope) (save, error) {
		return prepareSettling(q, scope, caller.User, request)
	})
}

func prepareSettling(q store.Queries, scope store.Scope, user string, request adminapi.SettleRequest) (save, error) {
	if request.Revision != 0 && request.Revision != scope.Stable {
		return save{}, problem.Refuse(problem.Conflict,
			"the stable release of %s is now r%d: look at the conflict again", scope.Name(), scope.Stable)
	}
	changes, err := q.Draft(scope.ID, user)
	if err != nil {
		return save{}, err
	}
	ref, err := findIn(changes, request.Kind, request.Name)
	if err != nil {
		return save{}, err
	}
	held := changes[slices.Index(store.RefsOf(changes), ref)]
	stable, err := q.Snapshot(scope.ID, scope.Stable)
	if err != nil {
		return save{}, err
	}
	base, err := q.OwnEntries(scope.ID, held.Base)
	if err != nil {
		return save{}, err
	}
	own, err := release.Settle(base, store.Overlay(nil, changes), stable, ref, request.Keep == adminapi.KeepMine)
	next := save{scope: scope, user: user, stamp: store.StampOf(changes)}
	// With nothing to settle it stays in any case, or the answer would say whether it is the secret's value.
	if release.Differs(stable.Own, own, ref) || !release.Differs(base, stable.Own, ref) {
		next.kept = store.Freeze(own, []wire.Ref{ref}, scope.Stable)
	} else {
		next.dropped = []wire.Ref{ref}
	}
	return next, err
}
