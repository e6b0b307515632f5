package draft

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// A draft holds a rename as the deletion of the old name and the entry under the new. A file that changes in nothing
// but its references is not stored: [catalog.Rebase] works it out afresh, so it conflicts with no one.

// opened is a draft as it is stored, and as it stands on the stable release.
type opened struct {
	q      store.Queries
	scope  store.Scope
	user   string
	stable release.Snapshot
	// rebased has each of stored at the same place, though perhaps under another name.
	stored, rebased []store.Held
	conflicts       []catalog.Conflict
}

func open(q store.Queries, scope store.Scope, user string) (d opened, err error) {
	d = opened{q: q, scope: scope, user: user}
	if d.stored, err = q.Draft(scope.ID, user); err != nil {
		return d, err
	}
	if d.stable, err = q.Snapshot(scope.ID, scope.Stable); err != nil {
		return d, err
	}
	d.rebased, d.conflicts, err = catalog.Rebase(q, scope.ID, d.stable, d.stored)
	return d, err
}

// places finds the stored changes by the names that they have now.
func (d opened) places() map[wire.Ref]int {
	places := map[wire.Ref]int{}
	for i := range d.stored {
		places[d.rebased[i].Ref] = i
	}
	return places
}

// newSave starts with storing the changes that have followed a published rename under their new names.
func (d opened) newSave() save {
	next := save{scope: d.scope, user: d.user, stamp: store.StampOf(d.stored), kept: map[wire.Ref]store.Held{}}
	for i, held := range d.stored {
		if held.Ref != d.rebased[i].Ref {
			next.dropped = append(next.dropped, held.Ref)
			next.keep(d.rebased[i])
		}
	}
	return next
}

// followPublished turns changes to the entries of an earlier revision to the names that those have now,
// so that what is typed in an open editor outlives a colleague's rename. It lists the new names.
func (d opened) followPublished(written []release.Change, starts []adminapi.Start) (followed []wire.Ref, err error) {
	places := d.places()
	bases, renames := map[int64]release.Set{}, map[int64]release.Renames{}
	for i, start := range starts {
		if start.Base == nil || *start.Base == d.stable.Revision || written[i].RenameTo != nil {
			continue
		}
		revision := *start.Base
		if bases[revision] == nil {
			base, err := d.q.ResolvedEntries(d.scope.ID, revision)
			if err != nil {
				return nil, err
			}
			bases[revision], renames[revision] = base, release.RenamesBetween(base, d.stable.Resolved)
		}
		if len(renames[revision]) == 0 {
			continue
		}
		entry, missing := bases[revision].Find(written[i].Kind, written[i].Name)
		to, renamed := renames[revision][entry.Ref]
		if _, drafted := places[entry.Ref]; missing == nil && renamed && !drafted {
			written[i].Kind, written[i].Name = to.Kind, to.Name
			followed = append(followed, to)
		}
	}
	return followed, nil
}

// keepRenames stores what the renames among the changes have done, beside the entries that the others write.
func (d opened) keepRenames(next *save, intake change.Intake, taken change.Taken, written []release.Change) error {
	places, writes := d.places(), map[wire.Ref]bool{}
	for i, given := range written {
		if given.RenameTo == nil {
			writes[taken.Named[i]] = true
			continue
		}
		from := wire.Ref{Kind: taken.Named[i].Kind, Name: given.Name}
		if _, drafted := places[from]; drafted && d.stable.Own[from].Secret && !intake.MayReveal(d.stable) {
			return change.RefuseRenamedGuess(from)
		}
	}
	moved := release.RenamesBetween(intake.Before, taken.Own)
	for _, conflict := range d.conflicts {
		if _, renamed := moved[conflict.Ref]; renamed {
			return problem.Refuse(problem.Conflict, "your draft has a conflict in %s: settle that first", conflict.Name)
		}
	}
	// Once a new item has the old name, only the draft can tell which of the two a reference means.
	replaced := slices.ContainsFunc(release.RenamesBetween(d.stable.Own, taken.Own).Old(), func(from wire.Ref) bool {
		return from.Kind == wire.Item && taken.Own[from].Kind != ""
	})
	refs := release.Changed(intake.Before, taken.Own)
	if replaced {
		refs = append(refs, store.RefsOf(d.rebased[len(d.stored):])...)
	}
	for _, held := range store.Freeze(taken.Own, refs, d.stable.Revision) {
		at, drafted := places[held.Ref]
		onlyRefers := intake.Before[held.Ref].Kind != "" && !held.Deleted
		if drafted && onlyRefers {
			held.Base = d.rebased[at].Base
		}
		switch {
		case writes[held.Ref], onlyRefers && !drafted && !replaced:
		// To drop a secret would say that what was written over it is its value.
		case release.Differs(d.stable.Own, taken.Own, held.Ref), onlyRefers && held.Secret:
			next.keep(held)
		default:
			next.drop(held.Ref)
		}
	}
	return nil
}

// discard forgets one change. Either name of a renamed entry takes the rename back, with the references
// and the overrides.
func (d opened) discard(ref wire.Ref) (save, error) {
	at, drafted := d.places()[ref]
	if !drafted {
		const text = "%s changes only in its references to a renamed item: discard that rename"
		return save{}, problem.Refuse(problem.Invalid, text, ref.Name)
	}
	base, err := d.q.OwnEntries(d.scope.ID, d.stored[at].Base)
	if err != nil {
		return save{}, err
	}
	next, mine := d.newSave(), store.Overlay(base, d.stored)
	next.drop(ref)
	for from, to := range release.RenamesBetween(base, mine) {
		_, replaced := mine[from]
		switch {
		case ref == from && replaced:
			next.keep(store.Freeze(nil, []wire.Ref{from}, d.stored[at].Base)[0])
		case ref == from, ref == to:
			next.drop(to)
			if !replaced {
				next.drop(from)
			}
			for _, held := range d.stored {
				if held.IsOverride() && (held.Ref.Base() == to || held.Ref.Base() == from && held.Deleted) {
					next.drop(held.Ref)
				}
			}
			return next, d.referBack(&next, from, to)
		}
	}
	return next, nil
}

// referBack takes the rename of an item out of the drafted files.
func (d opened) referBack(next *save, from, to wire.Ref) error {
	mine := store.Overlay(nil, d.stored)
	back := release.Renames{to: from}.Follow(mine)
	for i, held := range d.stored {
		if held.Ref == from || held.Ref == to || !release.Differs(mine, back, held.Ref) {
			continue
		}
		base, err := d.q.OwnEntries(d.scope.ID, held.Base)
		if err != nil {
			return err
		}
		now := d.rebased[i]
		if held.Secret || release.Differs(base, back, held.Ref) {
			now.File, now.Base = back[held.Ref].File, held.Base
			next.keep(now)
		} else {
			next.drop(now.Ref)
		}
	}
	return nil
}

// settleRename ends a conflict between a rename and a deletion, an addition or another rename.
func (d opened) settleRename(aligned catalog.Aligned, at int, keepMine bool) (save, error) {
	held := aligned.Changes[at]
	if !keepMine {
		return d.discard(held.Ref)
	}
	next := d.newSave()
	source, published := aligned.Source(held.Ref), aligned.Published(held.Ref)
	if i, drafted := d.places()[source]; drafted && d.stored[i].Deleted && d.stable.Own[source].Kind == "" {
		next.drop(source)
	}
	held.Base = d.stable.Revision
	next.keep(held)
	if _, exists := d.stable.Own[published]; exists && published != held.Ref {
		next.keep(store.Freeze(nil, []wire.Ref{published}, d.stable.Revision)[0])
	}
	return next, nil
}
