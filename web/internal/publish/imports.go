package publish

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/outcome"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/review"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Import brings a scope to what another system has, whole or not at all. A second time it changes nothing.
func (p *Publisher) Import(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.ImportRequest) (adminapi.ImportOutcome, error) {
	if len(request.Entries)+len(request.Moved) == 0 && !request.Prune {
		return adminapi.ImportOutcome{}, problem.Refuse(problem.Invalid, "there is no file to publish").At("entries")
	}
	origin := store.ImportFrom(request.Source)
	if waiting, err := p.waitingImport(ctx, caller, name, origin); err != nil || waiting.Review != 0 {
		return waiting, err
	}
	message := "Import from " + request.Source
	edit := &importing{request: request, origin: origin, mayReplay: !request.Review && caller.Can(access.Publish, name)}
	target := change.Target{Scope: name, Creation: change.CreateIfMissing, Edits: []change.Edit{edit}, Repeatable: true}
	if len(request.Entries) == 0 {
		target.Creation = change.MustExist
	}
	if edit.mayReplay {
		var err error
		if target.History, err = historyOf(request, message); err != nil {
			return adminapi.ImportOutcome{}, err
		}
	}
	s := newSubmission(caller, adminapi.Delivery{Message: message, DryRun: request.DryRun}, target)
	if request.DryRun {
		s.focus = release.NamesOnly
	}
	s.Origin, s.Review = origin, request.Review
	result, err := p.submit(ctx, s)
	if err != nil {
		return adminapi.ImportOutcome{}, err
	}

	described, edited, step := outcome.Of(result, caller), result.Plan.Targets[0], result.Plan.StepOf(name)
	answer := adminapi.ImportOutcome{
		Revision: step.Revision, History: edited.Replayed, NoHistory: edit.noHistory, Kept: edit.kept,
		NeedsReview: described.NeedsReview, Review: described.Review, Warnings: described.Warnings,
	}
	if described.NeedsReview {
		answer.Revision = edited.Scope.Head
	}
	if step.Changed || edited.Replayed > 0 {
		answer.Changed = release.Names(edit.changed, len(edit.changed))
	}
	return answer, nil
}

// waitingImport names the pending change request of an earlier import, if there is one.
func (p *Publisher) waitingImport(ctx context.Context, caller *access.Principal, name wire.Scope, origin store.Origin) (adminapi.ImportOutcome, error) {
	q := p.store.With(ctx)
	id, err := review.WaitingFrom(q, origin, name)
	if err != nil || id == 0 {
		return adminapi.ImportOutcome{}, err
	}
	scope, err := catalog.FindTo(q, caller, access.Draft, name)
	if err != nil {
		return adminapi.ImportOutcome{}, err
	}
	return adminapi.ImportOutcome{NeedsReview: true, Review: id, Revision: scope.Head}, catalog.CheckActive(scope)
}

func historyOf(request adminapi.ImportRequest, message string) ([]change.Past, error) {
	history := make([]change.Past, len(request.History))
	for i, past := range request.History {
		changes, err := translate.ChangesIn(past.Changes)
		if err != nil {
			return nil, err
		}
		history[i] = change.Past{
			Message: strings.TrimSuffix(message+": "+store.Storable(past.Message), ": "),
			At:      past.At, Changes: changes,
		}
		if past.Author != "" {
			history[i].Author = fmt.Sprintf("%s (%s)", store.Storable(past.Author), request.Source)
		}
	}
	return history, nil
}

// importing is the edit that lays the source's entries over a scope, but for those that people have changed here since.
type importing struct {
	request   adminapi.ImportRequest
	origin    store.Origin
	mayReplay bool

	// Each attempt at a plan sets the rest anew.
	noHistory string
	kept      []string
	changed   []wire.Ref
}

// Apply is for the planner.
func (i *importing) Apply(w *change.Work) (err error) {
	if i.noHistory, err = i.whyNoHistory(w); err != nil {
		return err
	}
	if err := i.takeEntries(w); err != nil {
		return err
	}
	before := w.Stable.Own
	if w.Replayed > 0 {
		before = nil
	}
	i.changed = release.Changed(before, w.Own)
	return nil
}

func (i *importing) whyNoHistory(w *change.Work) (string, error) {
	switch {
	case len(i.request.History) == 0 || w.Replayed > 0:
	case w.Scope.Head > 0:
		if foreign, err := i.mayBeForeign(w, 1); foreign || err != nil {
			return "the scope has releases of its own", err
		}
	case w.Protected() || !i.mayReplay:
		return "a change request holds only one release", nil
	}
	return "", nil
}

func (i *importing) takeEntries(w *change.Work) error {
	changes, err := translate.ChangesIn(i.request.Entries)
	if err != nil {
		return err
	}
	wanted, refs, err := w.Changed(changes)
	if err != nil {
		return err
	}
	named, moved := map[wire.Ref]bool{}, map[wire.Ref]bool{}
	for _, ref := range refs {
		named[ref] = true
	}
	for _, name := range i.request.Moved {
		moved[wire.Ref{Kind: wire.File, Name: name}] = true
	}
	w.Own, i.kept = w.Stable.Own.Clone(), nil
	for _, ref := range release.Refs(wanted) {
		held, exists := w.Stable.Own[ref]
		upToDate := named[ref] && exists && isImported(held, wanted[ref])
		if upToDate || !named[ref] && !moved[ref] && !i.request.Prune {
			continue
		}
		changedHere, err := i.changedHere(w, ref)
		switch {
		case err != nil:
			return err
		case named[ref] && (!changedHere || i.request.Overwrite):
			w.Own[ref] = wanted[ref]
		case named[ref]:
			i.kept = append(i.kept, ref.String())
		case !changedHere, moved[ref] && i.request.Overwrite:
			delete(w.Own, ref)
		}
	}
	return w.Admit(changes, refs)
}

// isImported says whether an entry is as the source wants it. Of the ways to read it, only us-ascii is the source's
// to choose: it decides how later edits are written, and imports by earlier versions did not declare it.
func isImported(held, wanted release.Entry) bool {
	lacksASCII := wanted.Charset == format.ASCII && held.Charset != format.ASCII
	return bytes.Equal(held.Content, wanted.Content) && !lacksASCII
}

// changedHere says whether the last change to one of the scope's own entries came from anything but this source.
// Where that change has been pruned, it says whether it may have.
func (i *importing) changedHere(w *change.Work, ref wire.Ref) (bool, error) {
	if w.Scope.Stable == 0 || w.Replayed > 0 {
		return false, nil
	}
	last, err := w.Queries().EntryHistory(w.Scope.ID, store.Own, ref, w.Scope.Stable+1, 1)
	if err != nil || len(last.Changes) > 0 {
		return err == nil && last.Changes[0].Origin != i.origin, err
	}
	if last.Unknown == 0 {
		return false, nil
	}
	return i.mayBeForeign(w, last.Unknown)
}

// mayBeForeign says whether a release up to a revision, or a pruned one, came from anything but this source.
func (i *importing) mayBeForeign(w *change.Work, revision int64) (bool, error) {
	origins, err := w.Queries().OriginsUpTo(w.Scope, revision)
	return slices.ContainsFunc(origins, func(origin store.Origin) bool { return origin != i.origin }), err
}
