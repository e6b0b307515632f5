package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Publish lays changes, an archive or the caller's draft over a scope's stable release.
func (p *Publisher) Publish(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.PublishRequest) (adminapi.Outcome, error) {
	if err := unpack(&request); err != nil {
		return adminapi.Outcome{}, err
	}
	if err := checkTiming(request); err != nil {
		return adminapi.Outcome{}, err
	}
	return p.inBatch(ctx, caller, request.Delivery, func(b *batch) error {
		b.at, b.revertAfter = request.At, request.RevertAfterSeconds
		t, err := b.prepare(name, request)
		if err != nil {
			return err
		}
		if err := b.commit(); err != nil {
			return err
		}
		if b.outcome.Warnings = append(b.outcome.Warnings, t.missingSecrets(request.Edit)...); b.outcome.Scopes[0].Changed {
			return nil
		}
		return b.warnOfReverts(t)
	})
}

// unpack turns an archive into the changes that it holds, before any lock is taken.
func unpack(request *adminapi.PublishRequest) error {
	if request.Draft != "" && (len(request.Changes) > 0 || request.Archive != nil || request.Prune) || len(request.Changes) > 0 && request.Archive != nil {
		return adminapi.Refuse(adminapi.Invalid, "publish changes, an archive or the draft: only one of them, and the draft without prune")
	}
	if request.Archive == nil {
		return nil
	}
	folder, err := bundle.ReadZip(request.Archive)
	edit := adminapi.EditOf(folder)
	request.Edit = adminapi.Edit{Changes: edit.Changes, Extends: cmp.Or(request.Extends, edit.Extends), Keep: slices.Concat(request.Keep, edit.Keep)}
	return err
}

func (b *batch) prepare(name wire.Scope, request adminapi.PublishRequest) (*target, error) {
	t, err := b.open(name, request.Create)
	if err != nil {
		return nil, err
	}
	t.catchUp = request.CatchUp
	if err := t.edit(request.Edit, request.Prune); err != nil {
		if problem, refused := errors.AsType[*adminapi.Problem](err); refused && problem.Code == adminapi.NotFound {
			return nil, inScope(name, err)
		}
		return nil, err
	}
	if request.Draft != "" {
		if err := b.takeDraft(t, store.DraftOf(b.user), request.Draft); err != nil {
			return nil, err
		}
	}
	return t, b.checkBase(t, request.Base)
}

// Apply brings several scopes to a wanted state, together or not at all. A second time it changes nothing.
func (p *Publisher) Apply(ctx context.Context, caller *access.Principal, request adminapi.ApplyRequest) (outcome adminapi.Outcome, err error) {
	if request.Archive != nil {
		if len(request.Scopes) > 0 {
			return outcome, adminapi.Refuse(adminapi.Invalid, "apply scopes or an archive, not both")
		}
		tree, err := bundle.ReadTreeZip(request.Archive)
		if err != nil {
			return outcome, err
		}
		request.Scopes = adminapi.EditsOf(tree)
	}
	return p.inBatch(ctx, caller, adminapi.Delivery{Passage: request.Passage, Message: request.Message, DryRun: request.DryRun}, func(b *batch) error {
		var warnings []adminapi.Finding
		for _, wanted := range request.Scopes {
			name, err := catalog.ParseScope(wanted.Scope)
			if err != nil {
				return err
			}
			t, err := b.open(name, true)
			if err != nil {
				return err
			}
			t.repeatable = true
			if err := t.edit(wanted.Edit, request.Prune); err != nil {
				return inScope(name, err)
			}
			warnings = append(warnings, t.missingSecrets(wanted.Edit)...)
		}
		err := b.commit()
		b.outcome.Warnings = append(b.outcome.Warnings, warnings...)
		return err
	})
}

// Rollback publishes an earlier revision's own entries and parents, to everyone at once.
func (p *Publisher) Rollback(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.RollbackRequest) (adminapi.Outcome, error) {
	delivery := adminapi.Delivery{Passage: request.Passage, Message: cmp.Or(request.Message, fmt.Sprintf("Roll back to r%d", request.Revision)), DryRun: request.DryRun}
	return p.inBatch(ctx, caller, delivery, func(b *batch) error {
		t, err := b.open(name, false)
		if err != nil {
			return err
		}
		if t.rollbackOf, err = catalog.Revision(t.scope, request.Revision); err != nil {
			return err
		}
		chosen, err := b.tx.Snapshot(t.scope.ID, t.rollbackOf)
		if err != nil {
			return err
		}
		var kept []wire.Ref
		t.own, kept = release.Restore(t.stable.Own, chosen.Own, request.WithSecrets)
		t.parents = release.ParentNames(chosen.Ancestors)
		b.rollback, b.outcome.KeptSecrets = true, release.Names(kept, len(kept))
		if err := b.checkBase(t, request.Base); err != nil {
			return err
		}
		if err := b.commit(); err != nil {
			return err
		}
		if len(kept) > 0 && !b.outcome.Scopes[0].Changed {
			return adminapi.Refuse(adminapi.Invalid, "r%d differs from the stable release only in secrets (%s), which a rollback leaves current: ask for those to be restored too (--with-secrets)",
				request.Revision, strings.Join(release.Names(kept, catalog.MaxNamed), ", "))
		}
		b.warnOfParents(t, chosen)
		return nil
	})
}

// warnOfParents says so if a rollback leaves a change in place because a parent made it.
func (b *batch) warnOfParents(t *target, chosen release.Snapshot) {
	for _, then := range release.Parents(chosen.Ancestors) {
		at := slices.IndexFunc(t.pins, func(pin release.Ancestor) bool { return pin.ScopeID == then.ScopeID })
		if at >= 0 && t.pins[at].Revision != then.Revision {
			b.outcome.Warnings = append(b.outcome.Warnings, warning("", "what it inherits from %s stays at r%d, where r%d had r%d: roll that scope back to undo its change",
				then.Scope, t.pins[at].Revision, chosen.Revision, then.Revision))
		}
	}
}

// Promote takes differences from another scope's own entries, as one release.
func (p *Publisher) Promote(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.PromoteRequest) (adminapi.Outcome, error) {
	return p.inBatch(ctx, caller, request.Delivery, func(b *batch) error {
		t, err := b.open(name, false)
		if err != nil {
			return err
		}
		source, err := catalog.FindNamed(b.tx.Queries, caller, request.From)
		if err != nil {
			return err
		}
		revision, err := catalog.Revision(source, request.FromRevision)
		if err != nil {
			return err
		}
		entries, err := b.tx.OwnEntries(source.ID, revision)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(request.Keys, func(key adminapi.KeyRef) bool { return entries[key.Ref].Secret }) {
			if err := caller.CheckRevealsAll(b.tx.Queries, source, revision, "promoting a secret"); err != nil {
				return err
			}
		}
		if t.own, b.outcome.Skipped, err = release.Promote(entries, t.stable.Own, request.Keys, release.NewSpecific(t.scope.Specific)); err != nil {
			return err
		}
		if err := b.checkBase(t, request.Base); err != nil {
			return err
		}
		b.delivery.Message = cmp.Or(b.delivery.Message, fmt.Sprintf("Promote from %s r%d", source.Name(), revision))
		return b.commit()
	})
}
