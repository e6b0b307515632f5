package publish

import (
	"cmp"
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Draft describes a user's draft.
func Draft(q store.Queries, scope store.Scope, user string) (adminapi.Draft, error) {
	changes, err := q.HeldChanges(scope.ID, store.DraftOf(user))
	if err != nil || len(changes) == 0 {
		return adminapi.Draft{}, err
	}
	stable, err := q.OwnEntries(scope.ID, scope.Stable)
	if err != nil {
		return adminapi.Draft{}, err
	}
	conflicts := map[wire.Ref]bool{}
	err = eachConflict(q, scope, stable, changes, func(held store.Held, _ release.Set) { conflicts[held.Ref] = true })
	draft, own := adminapi.Draft{Stamp: stampOf(changes)}, store.Overlay(stable, changes)
	for _, held := range changes {
		change := adminapi.DraftChange{Ref: held.Ref, Change: release.ChangeKind(stable, own, held.Ref), Base: held.Base, Stamp: held.Stamp}
		if held.Deleted {
			change.Change = "deleted"
		}
		change.Conflict = conflicts[held.Ref] && release.Differs(stable, own, held.Ref)
		draft.Changes = append(draft.Changes, change)
	}
	return draft, err
}

// stampOf changes whenever any of a draft does, and tells nothing of its content.
func stampOf(changes []store.Held) string {
	var stamps []byte
	for _, held := range changes {
		stamps = append(stamps, held.Stamp...)
	}
	return wire.Digest(stamps)[:32]
}

// SaveDraft adds changes to the caller's draft. One that leaves an entry as the stable release has it drops out.
func (p *Publisher) SaveDraft(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.DraftRequest) (adminapi.Draft, error) {
	return p.changeDraft(ctx, caller, name, func(tx *store.Tx, scope store.Scope, holder store.Holder, changes []store.Held) error {
		if err := catalog.CheckActive(scope); err != nil {
			return err
		}
		if request.Base != nil {
			if _, err := catalog.Revision(scope, *request.Base); err != nil {
				return err
			}
		}
		stable, err := tx.Snapshot(scope.ID, scope.Stable)
		if err != nil {
			return err
		}
		own, named, err := release.Apply(store.Overlay(stable.Own, changes), stable.Resolved, request.Changes)
		if err != nil {
			return err
		}
		earlier := map[wire.Ref]store.Held{}
		for _, held := range changes {
			earlier[held.Ref] = held
		}
		var saved []store.Held
		for _, ref := range named {
			base := &scope.Stable
			if held, drafted := earlier[ref]; drafted {
				if request.Stamp != nil && *request.Stamp != held.Stamp {
					return adminapi.Refuse(adminapi.DraftChanged, "your draft of %s has been saved from somewhere else since this editor read it", ref.Name)
				}
				base = &held.Base
			}
			if release.Differs(stable.Own, own, ref) {
				saved = append(saved, hold(own, ref, *cmp.Or(request.Base, base)))
			}
		}
		if err := release.CheckShape(own); err != nil {
			return err
		}
		if err := tx.DropHeld(scope.ID, holder, named); err != nil {
			return err
		}
		return cmp.Or(tx.Hold(scope.ID, holder, saved), caller.Record(tx.Queries, "draft.save", name.String(), "%s", spellRefs(named)))
	})
}

func hold(own release.Set, ref wire.Ref, base int64) store.Held {
	entry, present := own[ref]
	entry.Ref = ref
	return store.Held{Entry: entry, Deleted: !present, Base: base}
}

// frozen is what the batch does to the target's own entries, in the form that can be kept for later.
func (t *target) frozen() (changes []store.Held) {
	for _, ref := range release.Changed(t.stable.Own, t.own) {
		changes = append(changes, hold(t.own, ref, t.scope.Stable))
	}
	return changes
}

// DiscardDraft forgets one change of the caller's draft, or with no name all.
func (p *Publisher) DiscardDraft(ctx context.Context, caller *access.Principal, query adminapi.DiscardQuery) (adminapi.Draft, error) {
	return p.changeDraft(ctx, caller, query.Scope(), func(tx *store.Tx, scope store.Scope, holder store.Holder, changes []store.Held) error {
		if query.Name == "" {
			return cmp.Or(tx.DropAllHeld(scope.ID, holder), caller.Record(tx.Queries, "draft.discard", scope.Name().String(), "all"))
		}
		drafted := release.Set{}
		for _, held := range changes {
			drafted[held.Ref] = held.Entry
		}
		entry, err := drafted.Find(wire.Kind(query.Kind), query.Name)
		if err != nil {
			return err
		}
		return cmp.Or(tx.DropHeld(scope.ID, holder, []wire.Ref{entry.Ref}), caller.Record(tx.Queries, "draft.discard", scope.Name().String(), "%s", entry.Ref))
	})
}

func (p *Publisher) changeDraft(ctx context.Context, caller *access.Principal, name wire.Scope,
	change func(*store.Tx, store.Scope, store.Holder, []store.Held) error,
) (draft adminapi.Draft, err error) {
	holder := store.DraftOf(caller.User)
	err = p.writeScope(ctx, caller, name, func(tx *store.Tx, scope store.Scope) error {
		changes, err := tx.HeldChanges(scope.ID, holder)
		if err != nil {
			return err
		}
		if err := change(tx, scope, holder, changes); err != nil {
			return err
		}
		draft, err = Draft(tx.Queries, scope, caller.User)
		return err
	})
	return draft, err
}

// takeDraft moves a draft into the target, if it is still the one that its author reviewed.
func (b *batch) takeDraft(t *target, holder store.Holder, stamp string) error {
	changes, err := b.tx.HeldChanges(t.scope.ID, holder)
	if err != nil {
		return err
	}
	if stampOf(changes) != stamp {
		return adminapi.Refuse(adminapi.DraftChanged, "your draft has changed since you reviewed it: look at it again")
	}
	if err := t.takeHeld(b.tx.Queries, changes); err != nil {
		return err
	}
	return b.tx.DropAllHeld(t.scope.ID, holder)
}
