package draft

import (
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// TakeBack copies frozen changes into the caller's draft. A file that the draft changes too is merged by key.
// If that would lose a change of either, it refuses them all. The draft remembers their source until it is empty.
func TakeBack(tx *store.Tx, caller *access.Principal, scope store.Scope, copied []store.Held,
	source store.DraftSource,
) error {
	if len(copied) == 0 {
		return nil
	}
	drafts, err := tx.Drafts(scope.ID)
	if err != nil {
		return err
	}
	drafted, err := tx.Draft(scope.ID, caller.User)
	if err != nil {
		return err
	}
	if len(drafted) == 0 {
		if err := drafts.Begin(caller.User, source); err != nil {
			return err
		}
		return drafts.Save(caller.User, copied)
	}
	stable, err := tx.Snapshot(scope.ID, scope.Stable)
	if err != nil {
		return err
	}
	own, err := placeOn(tx.Queries, scope, stable, drafted)
	if err != nil {
		return err
	}
	taken, err := placeOn(tx.Queries, scope, stable, copied)
	if err != nil {
		return err
	}
	saved, replaced, lost := combine(stable, own, taken, caller.Can(access.Reveal, scope.Name()))
	if len(lost) > 0 {
		return problem.Refuse(problem.Conflict,
			"your draft of %s has other changes to %s: publish or discard those first",
			scope.Name(), catalog.Listed(release.Names(lost, catalog.MaxNamed), len(lost)))
	}
	if err := drafts.Drop(caller.User, replaced); err != nil {
		return err
	}
	if err := addSource(drafts, scope.ID, caller.User, source); err != nil {
		return err
	}
	return drafts.Save(caller.User, saved)
}

// placed is a change as it was made, and as it lies on the stable release, where its entry may have another name.
type placed struct {
	made, now store.Held
	conflicts bool
}

func placeOn(q store.Queries, scope store.Scope, stable release.Snapshot, changes []store.Held) ([]placed, error) {
	rebased, conflicts, err := catalog.Rebase(q, scope.ID, stable, changes)
	if err != nil {
		return nil, err
	}
	conflicting := map[wire.Ref]bool{}
	for _, conflict := range conflicts {
		conflicting[conflict.Ref] = true
	}
	all := make([]placed, len(changes))
	for i, held := range changes {
		all[i] = placed{held, rebased[i], conflicting[rebased[i].Ref]}
	}
	return all, nil
}

// combine lists what to save for the copied changes, the drafted ones that this replaces, and those it would lose.
func combine(stable release.Snapshot, drafted, copied []placed, reveals bool,
) (saved []store.Held, replaced, lost []wire.Ref) {
	byName := map[wire.Ref]placed{}
	for _, own := range drafted {
		byName[own.made.Ref], byName[own.now.Ref] = own, own
	}
	for _, taken := range copied {
		own, meets := byName[taken.now.Ref]
		other, takesName := byName[taken.made.Ref]
		if !meets && !takesName {
			saved = append(saved, taken.made)
			continue
		}
		if takesName && other.made.Ref != own.made.Ref { // another entry, which has been given its old name
			lost = append(lost, other.made.Ref)
			continue
		}
		// Whether the two agree would tell whether the draft has guessed the secret.
		mayCompare := reveals || !taken.made.Sensitive()
		if joined, holdsBoth := join(stable, own, taken); holdsBoth && mayCompare {
			saved, replaced = append(saved, joined), append(replaced, own.made.Ref)
		} else {
			lost = append(lost, own.now.Ref)
		}
	}
	return saved, replaced, lost
}

// join makes one change of two to the same entry, and says whether it holds all of both.
func join(stable release.Snapshot, drafted, copied placed) (store.Held, bool) {
	laid := func(own release.Set, held store.Held) release.Set { return store.Overlay(own, []store.Held{held}) }
	if len(release.Changed(laid(nil, drafted.made), laid(nil, copied.made))) == 0 {
		return copied.made, true
	}
	ref := copied.now.Ref
	for _, side := range []placed{drafted, copied} {
		renames := side.now.FirstName != stable.Own[ref].FirstName
		if side.conflicts || side.now.Deleted || side.now.Sensitive() || renames {
			return store.Held{}, false
		}
	}
	withDraft, refs := stable, []wire.Ref{ref}
	withDraft.Own = laid(stable.Own, drafted.now)
	merged, clashes := release.Merge(stable.Own, laid(stable.Own, copied.now), withDraft, refs)
	return store.Freeze(merged, refs, stable.Revision)[0], len(clashes) == 0
}
