package publish

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

const maxSpecific = 10000

// CreateScope makes a scope: empty, or as a copy of another's stable release.
func (p *Publisher) CreateScope(ctx context.Context, caller *access.Principal, request adminapi.ScopeRequest) (adminapi.NewScope, error) {
	name, err := catalog.ParseScope(request.Name)
	if err != nil {
		return adminapi.NewScope{}, problem.At("name", err)
	}
	target := change.Target{Scope: name, Creation: change.MustBeNew}
	if request.CopyFrom != "" {
		from, err := catalog.ParseScope(request.CopyFrom)
		if err != nil {
			return adminapi.NewScope{}, err
		}
		target.Edits = []change.Edit{change.Copy{From: from}}
	}
	s := newSubmission(caller, adminapi.Delivery{}, target)
	s.Review = !caller.Can(access.Publish, name)
	result, err := p.submit(ctx, s)
	if err != nil {
		return adminapi.NewScope{}, err
	}
	q := p.store.With(ctx)
	scope, err := catalog.Find(q, caller, name)
	if err != nil {
		return adminapi.NewScope{}, err
	}
	detail, err := catalog.Detail(q, caller, scope)
	return adminapi.NewScope{ScopeDetail: detail, Review: result.Review}, err
}

// SetArchived stops a scope's publishing and delivery, or starts them again. Its history stays.
func (p *Publisher) SetArchived(ctx context.Context, caller *access.Principal, name wire.Scope, archived bool) (detail adminapi.ScopeDetail, err error) {
	action, check := "scope.unarchive", checkUnarchivable
	if archived {
		action, check = "scope.archive", checkArchivable
	}
	err = p.changer.WriteScope(ctx, caller, access.Own, name, func(tx *store.Tx, scope store.Scope) error {
		if detail, err = catalog.Detail(tx.Queries, caller, scope); err != nil || scope.Archived == archived {
			return err
		}
		if err := check(tx.Queries, scope, detail); err != nil {
			return err
		}
		scope.Archived, detail.Archived = archived, archived
		if err := tx.Announce(&scope); err != nil {
			return err
		}
		return caller.Record(tx.Queries, action, name.String(), "")
	})
	return detail, err
}

func checkArchivable(_ store.Queries, scope store.Scope, detail adminapi.ScopeDetail) error {
	if scope.Candidate != 0 {
		return change.InRollout(scope, "it cannot be archived")
	}
	if children := len(detail.Children) + detail.HiddenChildren; children > 0 {
		names := catalog.Listed(detail.Children, children)
		if names.Text == "" {
			names = problem.Say("ones that you may not read")
		}
		return problem.Refuse(problem.Conflict, "%s cannot be archived while other scopes extend it: %s",
			scope.Name(), names)
	}
	return nil
}

func checkUnarchivable(q store.Queries, scope store.Scope, detail adminapi.ScopeDetail) error {
	for _, parent := range detail.Parents {
		above, err := catalog.FindNamed(q, access.Server, parent.Scope)
		if err != nil {
			return err
		}
		if above.Archived {
			return problem.Refuse(problem.Conflict, "%s extends %s, which is archived: unarchive that first", scope.Name(), parent.Scope)
		}
	}
	return nil
}

// MarkSpecific marks or unmarks the keys that promotion into a scope leaves alone.
func (p *Publisher) MarkSpecific(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.SpecificRequest) (list adminapi.SpecificList, err error) {
	err = p.changer.WriteScope(ctx, caller, access.Publish, name, func(tx *store.Tx, scope store.Scope) error {
		resolved, err := tx.ResolvedEntries(scope.ID, scope.Stable)
		if err != nil {
			return err
		}
		marks := scope.Specific.In(resolved)
		for _, key := range translate.KeysIn(request.Keys) {
			if err := key.Check(); err != nil {
				return problem.Refuse(problem.Invalid, "%v", err)
			}
			if key.Kind == wire.Item && key.Key != "" {
				return problem.Refuse(problem.Invalid, "%q is an item, which has no keys", key.Name)
			}
			if marks[key] = true; !request.Specific {
				delete(marks, key)
			}
		}
		if len(marks) > maxSpecific {
			return problem.Refuse(problem.TooLarge, "a scope has at most %d specific keys: mark a whole file, or the key above them", maxSpecific)
		}
		scope.Specific, list.Keys = store.MarksOf(marks, resolved), translate.Keys(marks.Keys())
		if err := tx.SaveScope(scope); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "scope.specific", name.String(), "%d keys are now specific", len(list.Keys))
	})
	return list, err
}
