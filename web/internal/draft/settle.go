package draft

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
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
	d, err := open(q, scope, user)
	if err != nil {
		return save{}, err
	}
	ref, err := findIn(d.rebased[:len(d.stored)], request.Kind, request.Name)
	if err != nil {
		return save{}, err
	}
	at, keepMine := d.places()[ref], request.Keep == adminapi.KeepMine
	aligned, err := catalog.Align(q, scope.ID, d.stable, d.stored, d.stored[at].Base)
	if err != nil {
		return save{}, err
	}
	if aligned.ClashesIn(ref) {
		return d.settleRename(aligned, at, keepMine)
	}
	own, err := release.Settle(aligned.Base, store.Overlay(nil, aligned.Changes), aligned.Current, ref, keepMine)
	next := d.newSave()
	// With nothing to settle it stays in any case, or the answer would say whether it is the secret's value.
	if release.Differs(d.stable.Own, own, ref) || !release.Differs(aligned.Base, aligned.Current.Own, ref) {
		next.keep(store.Freeze(own, []wire.Ref{ref}, scope.Stable)[0])
	} else {
		next.drop(ref)
	}
	return next, err
}
