package publish

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Apply brings several scopes to a wanted state, together or not at all. A second time it changes nothing.
func (p *Publisher) Apply(ctx context.Context, caller *access.Principal, request adminapi.ApplyRequest,
) (adminapi.Outcome, error) {
	done, err := p.turnToUnpack(ctx, request.Archive)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	defer done()
	scopes, err := scopesOf(request)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	s := newSubmission(caller, adminapi.Delivery{
		Passage: request.Passage, Message: request.Message, DryRun: request.DryRun, Focus: request.Focus,
		Plan: request.Plan, AtOnce: request.AtOnce, ProbationSeconds: request.ProbationSeconds,
	})
	s.Origin = store.ByApply
	for _, wanted := range scopes {
		name, err := catalog.ParseScope(wanted.Scope)
		if err != nil {
			return adminapi.Outcome{}, err
		}
		lay, err := layOf(wanted.Edit, request.Prune)
		if err != nil {
			return adminapi.Outcome{}, err
		}
		folder := change.Folder{Lay: lay, Overwrite: request.Overwrite, Retry: request.Retry}
		folder.OneOfMany = true
		s.Targets = append(s.Targets, change.Target{
			Scope: name, Creation: change.CreateIfMissing, Edits: []change.Edit{folder}, Repeatable: true,
		})
	}
	return p.answer(ctx, s)
}

func scopesOf(request adminapi.ApplyRequest) ([]adminapi.ScopeEdit, error) {
	if request.Archive == nil {
		return request.Scopes, nil
	}
	if len(request.Scopes) > 0 {
		return nil, problem.Refuse(problem.Invalid, "apply scopes or an archive, not both")
	}
	tree, err := bundle.ReadTreeZip(request.Archive)
	return adminapi.EditsOf(tree), err
}

// Drift compares scopes with a wanted state. It stores nothing, and needs only the right to view them.
func (p *Publisher) Drift(ctx context.Context, caller *access.Principal, request adminapi.DriftRequest,
) (adminapi.Drift, error) {
	var answer adminapi.Drift
	done, err := p.turnToUnpack(ctx, request.Archive)
	if err != nil {
		return answer, err
	}
	defer done()
	scopes, err := scopesOf(adminapi.ApplyRequest{Scopes: request.Scopes, Archive: request.Archive})
	if err != nil {
		return answer, err
	}
	answer.Scopes = make([]adminapi.ScopeDrift, len(scopes))
	err = p.changer.Browse(ctx, func(q store.Queries) (err error) {
		for i, wanted := range scopes {
			if answer.Scopes[i], err = driftOf(q.InPassing(), caller, wanted, request.Prune); err != nil {
				return err
			}
			answer.Drifted = answer.Drifted || answer.Scopes[i].Drifted
		}
		return nil
	})
	return answer, err
}

func driftOf(q store.Queries, caller *access.Principal, wanted adminapi.ScopeEdit, prune bool,
) (none adminapi.ScopeDrift, _ error) {
	name, err := catalog.ParseScope(wanted.Scope)
	if err != nil {
		return none, err
	}
	if err := caller.Check(access.View, name); err != nil {
		return none, err
	}
	scope, found, err := q.Scope(name)
	if err != nil {
		return none, err
	}
	if !found {
		scope = store.Scope{App: name.App, Version: name.Version, Env: name.Env}
	}
	if err := catalog.CheckActive(scope); err != nil {
		return none, err
	}
	lay, err := layOf(wanted.Edit, prune)
	if err != nil {
		return none, err
	}
	drift, err := change.Folder{Lay: lay}.Drift(q, scope)
	if refusal := problem.Final(err); refusal != nil {
		refusal.Reword("%s: %s", name, refusal)
	}
	return adminapi.ScopeDrift{
		Scope: name.String(), Missing: !found, Revision: drift.Revision,
		Drifted: !found || len(drift.Diff) > 0 || drift.Extends != nil || len(drift.Behind) > 0,
		Diff:    translate.Diffs{}.Of(name.String(), drift.Diff), Extends: drift.Extends, Behind: drift.Behind,
		Secrets: release.Names(drift.Secrets, len(drift.Secrets)),
	}, err
}
