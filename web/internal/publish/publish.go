package publish

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/draft"
	"github.com/rollcall-config/rollcall/web/internal/schedule"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Publish lays changes, an archive or the caller's draft over a scope's stable release.
func (p *Publisher) Publish(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.PublishRequest) (adminapi.Outcome, error) {
	q := p.store.With(ctx)
	if err := checkPublish(q, request); err != nil {
		return adminapi.Outcome{}, err
	}
	done, err := p.turnToUnpack(ctx, request.Archive)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	defer done()
	edit, err := editOf(request)
	if err != nil {
		return adminapi.Outcome{}, err
	}

	lay, err := layOf(edit, request.Prune)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	target := change.Target{Scope: name, Edits: []change.Edit{lay}, Base: request.Base, CatchUp: request.CatchUp}
	if len(request.MakeSecret) > 0 {
		target.Edits = append(target.Edits, change.MakeSecret(translate.SecretKeysIn(request.MakeSecret)))
	}
	if request.Create {
		target.Creation = change.CreateIfMissing
	}
	s := newSubmission(caller, request.Delivery)
	s.At, s.RevertAfter = request.At, time.Duration(request.RevertAfterSeconds)*time.Second
	if request.Draft != "" {
		reviewed := draft.Reviewed{User: caller.User, Stamp: request.Draft}
		target.Edits = append(target.Edits, reviewed)
		s.first = func(w *change.Writer) error { return reviewed.Clear(w.Tx, w.ScopeOf(w.Plan.Targets[0])) }
	}
	s.Targets = []change.Target{target}
	return p.answerTimed(ctx, s)
}

// answerTimed is answer for the kinds of publish that can be scheduled or temporary.
func (p *Publisher) answerTimed(ctx context.Context, s submission) (adminapi.Outcome, error) {
	result, err := p.submit(ctx, s)
	if err == nil && !result.Plan.Changes() {
		result.Warnings, err = schedule.WarnOfReverts(p.store.With(ctx), result.Plan)
	}
	if err != nil {
		return adminapi.Outcome{}, err
	}
	return p.describe(ctx, s, result)
}

func checkPublish(q store.Queries, request adminapi.PublishRequest) error {
	hasChanges, hasArchive := len(request.Changes) > 0, request.Archive != nil
	switch {
	case hasChanges && hasArchive, request.Draft != "" && (hasChanges || hasArchive || request.Prune):
		return problem.Refuse(problem.Invalid, "publish changes, an archive or the draft: only one of them, and the draft without prune")
	case len(request.MakeSecret) > 0 && (hasChanges || hasArchive || request.Draft != "" || request.Prune),
		len(request.MakeSecret) > 0 && (request.Extends != nil || request.RevertAfterSeconds > 0):
		return problem.Refuse(problem.Invalid, "keys are made secret for good, and in a publish that changes nothing else")
	}
	return checkTime(q, request.At, request.Passage)
}

// checkTime refuses a time, which may be nil, that no publish can be put off to.
func checkTime(q store.Queries, at *time.Time, passage adminapi.Passage) error {
	passed, err := schedule.HasPassed(q, at)
	switch {
	case err != nil || at == nil:
		return err
	case passage.Emergency != "":
		return problem.Refuse(problem.Invalid, "an emergency cannot be scheduled")
	case passed:
		return problem.Refuse(problem.Invalid, "%s is in the past", at.Format(time.RFC3339)).At("at")
	case store.TooFar(*at):
		return problem.Refuse(problem.Invalid,
			"a publish is scheduled at most %d years ahead", store.MaxYearsAhead).At("at")
	}
	return nil
}

// editOf turns an archive into the changes that it holds.
func editOf(request adminapi.PublishRequest) (adminapi.Edit, error) {
	edit := request.Edit
	if request.Archive != nil {
		folder, err := bundle.ReadZip(request.Archive)
		if err != nil {
			return edit, err
		}
		edit = adminapi.EditOf(folder)
		edit.Extends, edit.Keep = cmp.Or(request.Extends, edit.Extends), slices.Concat(request.Keep, edit.Keep)
	}
	timed := request.At != nil || request.RevertAfterSeconds > 0
	if timed && (edit.Extends != nil || request.CatchUp) {
		return edit, problem.Refuse(problem.Invalid, "a scheduled or temporary publish changes entries, not what a scope extends")
	}
	return edit, nil
}

func layOf(edit adminapi.Edit, prune bool) (change.Lay, error) {
	changes, err := translate.ChangesIn(edit.Changes)
	return change.Lay{Changes: changes, Extends: edit.Extends, Keep: edit.Keep, Prune: prune}, err
}

// Rollback publishes an earlier revision again as it was resolved, to everyone at once.
// With no revision it aborts the rollout that is under way, or else chooses one.
func (p *Publisher) Rollback(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.RollbackRequest) (adminapi.Outcome, error) {
	restore, err := restoreOf(request)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	given := adminapi.Delivery{Passage: request.Passage, Message: request.Message, DryRun: request.DryRun, Focus: request.Focus}
	s := newSubmission(caller, given, change.Target{Scope: name, Edits: []change.Edit{restore}, Base: request.Base})
	s.Rollback = true
	return p.answer(ctx, s)
}

func restoreOf(request adminapi.RollbackRequest) (change.Edit, error) {
	secrets := change.SecretsUnsaid
	switch {
	case request.WithSecrets && request.KeepSecrets:
		return nil, problem.Refuse(problem.Invalid, "a rollback restores the secrets or keeps them, not both")
	case request.KeepInherited && request.Revision == 0:
		return nil, problem.Refuse(problem.Invalid, "a rollback that keeps what the scope inherits needs a revision")
	case request.WithSecrets:
		secrets = change.RestoreSecrets
	case request.KeepSecrets:
		secrets = change.KeepSecrets
	}
	if request.Revision == 0 {
		return &change.StepBack{Secrets: secrets}, nil
	}
	return change.Restore{Revision: request.Revision, Secrets: secrets, KeepInherited: request.KeepInherited}, nil
}

// Promote takes differences from another scope's own entries, as one release. One that is scheduled, or waits
// for review, keeps the values that it took: it never reads its source again.
func (p *Publisher) Promote(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.PromoteRequest) (adminapi.Outcome, error) {
	from, err := catalog.ParseScope(request.From)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	if err := checkTime(p.store.With(ctx), request.At, request.Passage); err != nil {
		return adminapi.Outcome{}, err
	}
	promote := change.Promote{From: from, Revision: request.FromRevision, Keys: translate.KeysIn(request.Keys)}
	target := change.Target{Scope: name, Edits: []change.Edit{promote}, Base: request.Base}
	s := newSubmission(caller, request.Delivery, target)
	s.At, s.RevertAfter = request.At, time.Duration(request.RevertAfterSeconds)*time.Second
	return p.answerTimed(ctx, s)
}
