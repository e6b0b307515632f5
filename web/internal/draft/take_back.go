package draft

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// TakeBack copies frozen changes into the caller's draft. A file that the draft changes too is merged by key.
// If that would lose a change of either, it refuses them all.
func TakeBack(tx *store.Tx, caller *access.Principal, scope store.Scope, copied []store.Held) error {
	drafts, err := tx.Drafts(scope.ID)
	if err != nil {
		return err
	}
	drafted, err := tx.Draft(scope.ID, caller.User)
	if err != nil {
		return err
	}
	byRef := store.ByRef(drafted)
	var lost []wire.Ref
	copied = slices.Clone(copied)
	for i, held := range copied {
		own, inBoth := byRef[held.Ref]
		if !inBoth {
			continue
		}
		// Whether the two agree would tell whether the draft has guessed the secret.
		joined := caller.Can(access.Reveal, scope.Name()) || !held.Sensitive()
		if joined {
			if copied[i], joined, err = join(tx.Queries, scope, own, held); err != nil {
				return err
			}
		}
		if !joined {
			lost = append(lost, held.Ref)
		}
	}
	if len(lost) > 0 {
		return problem.Refuse(problem.Conflict, "your draft of %s has other changes to %s: publish or discard those first",
			scope.Name(), catalog.Listed(release.Names(lost, catalog.MaxNamed), len(lost)))
	}
	return drafts.Save(caller.User, copied)
}

// join makes one change of two to the same entry, and says whether it holds all of both.
func join(q store.Queries, scope store.Scope, drafted, copied store.Held) (store.Held, bool, error) {
	laid := func(own release.Set, held store.Held) release.Set { return store.Overlay(own, []store.Held{held}) }
	if !release.Differs(laid(nil, drafted), laid(nil, copied), copied.Ref) {
		return copied, true, nil
	}
	if drafted.Sensitive() || copied.Sensitive() || drafted.Deleted || copied.Deleted {
		return copied, false, nil
	}
	stable, err := q.Snapshot(scope.ID, scope.Stable)
	if err != nil {
		return copied, false, err
	}
	var sides []release.Set
	for _, held := range []store.Held{drafted, copied} {
		rebased, conflicts, err := catalog.Rebase(q, scope.ID, stable, []store.Held{held})
		if err != nil || len(conflicts) > 0 {
			return copied, false, err
		}
		if rebased[0].Ref != held.Ref || held.FirstName != stable.Own[held.Ref].FirstName { // a rename is involved
			return copied, false, nil
		}
		sides = append(sides, laid(stable.Own, rebased[0]))
	}
	withDraft, refs := stable, []wire.Ref{copied.Ref}
	withDraft.Own = sides[0]
	merged, clashes := release.Merge(stable.Own, sides[1], withDraft, refs)
	return store.Freeze(merged, refs, stable.Revision)[0], len(clashes) == 0, nil
}
