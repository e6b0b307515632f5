package publish

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// importing is the import of one scope.
type importing struct {
	*batch
	request adminapi.ImportRequest
	// mark starts the message of every release that it makes. By that a later import knows which entries are its own.
	mark   string
	result adminapi.ImportOutcome
}

// Import brings a scope to what another system has, whole or not at all. A second time it changes nothing.
func (p *Publisher) Import(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.ImportRequest) (adminapi.ImportOutcome, error) {
	i := importing{request: request, mark: "Import from " + request.Source}
	delivery := adminapi.Delivery{Passage: adminapi.Passage{Review: request.Review}, Message: i.mark, DryRun: request.DryRun}
	_, err := p.inBatch(ctx, caller, delivery, func(b *batch) error {
		i.batch = b
		return i.run(name)
	})
	return i.result, err
}

func (i *importing) run(name wire.Scope) error {
	t, err := i.open(name, true)
	if err != nil {
		return err
	}
	before := t.stable.Own
	if i.result.Review, err = i.waitingReview(name); err != nil || i.result.Review != 0 {
		i.result.NeedsReview, i.result.Revision = true, t.scope.Head
		return err
	}
	if t, err = i.takeHistory(t); err != nil {
		return err
	}
	if err := i.takeEntries(t); err != nil {
		return err
	}
	changed := release.Changed(before, t.own)
	t.repeatable = true
	if err := i.commit(); err != nil {
		return err
	}
	own := i.outcome.Scopes[0]
	if i.result.Revision = own.Revision; i.outcome.NeedsReview {
		i.result.Revision = t.scope.Head
	}
	if own.Changed || i.result.History > 0 {
		i.result.Changed = release.Names(changed, len(changed))
	}
	i.result.NeedsReview, i.result.Review, i.result.Warnings = i.outcome.NeedsReview, i.outcome.Review, i.outcome.Warnings
	return nil
}

// waitingReview is the open change request of an earlier import, or 0.
func (i *importing) waitingReview(name wire.Scope) (int64, error) {
	rows, err := i.tx.Reviews(false, 0, math.MaxInt32)
	for _, row := range rows {
		if row.Terms.Delivery.Message == i.mark && slices.Contains(targetNames(row), name.String()) {
			return row.ID, nil
		}
	}
	return 0, err
}

// takeHistory makes a release of each past change, and returns the target as it then stands.
func (i *importing) takeHistory(t *target) (*target, error) {
	name := t.scope.Name()
	switch {
	case len(i.request.History) == 0:
		return t, nil
	case t.scope.Head > 0:
		first, err := i.tx.Release(t.scope.ID, 1)
		if !strings.HasPrefix(first.Message, i.mark) {
			i.result.NoHistory = "the scope has releases of its own"
		}
		return t, err
	case i.protected.Covers(name) || i.request.Review || !i.caller.Can(access.Publish, name):
		i.result.NoHistory = "a change request holds only one release"
		return t, nil
	}
	// Each step rests on the one before, so a dry run makes them too, and is rolled back as a whole.
	i.delivery.AtOnce = true
	for n, past := range i.request.History {
		step := *i.batch
		step.outcome, step.made, step.targets = adminapi.Outcome{}, nil, []*target{t}
		step.delivery = adminapi.Delivery{AtOnce: true, Message: strings.TrimSuffix(i.mark+": "+store.Storable(past.Message), ": ")}
		step.past, step.quiet = min(max(store.At(past.At), 1), store.Now()), n < len(i.request.History)-1
		if past.Author != "" {
			step.author = fmt.Sprintf("%s (%s)", store.Storable(past.Author), i.request.Source)
		}
		err := t.edit(adminapi.Edit{Changes: past.Changes}, false)
		if err == nil {
			err = step.commit()
		}
		if err != nil {
			return nil, inHistory(past, err)
		}
		if t, err = i.load(t.scope); err != nil {
			return nil, err
		}
	}
	i.targets, i.result.History = []*target{t}, int(t.scope.Head)
	return t, nil
}

func inHistory(past adminapi.PastChange, err error) error {
	if problem, refused := errors.AsType[*adminapi.Problem](err); refused {
		problem.Detail = fmt.Sprintf("in the history, at %s: %s", past.At.Format("2006-01-02 15:04:05"), problem.Detail)
	}
	return err
}

// takeEntries lays the source's entries over the target, but for those that people have changed here since.
func (i *importing) takeEntries(t *target) error {
	wanted, _, err := release.Apply(t.stable.Own, t.stable.Resolved, i.request.Entries)
	if err != nil {
		return err
	}
	named := map[wire.Ref]bool{}
	for _, entry := range i.request.Entries {
		named[wire.Ref{Kind: entry.Kind, Name: entry.Name}] = true
	}
	t.own = t.stable.Own.Clone()
	for _, ref := range release.Refs(wanted) {
		held, exists := t.stable.Own[ref]
		if named[ref] && exists && bytes.Equal(held.Content, wanted[ref].Content) || !named[ref] && !i.request.Prune {
			continue
		}
		last, err := i.tx.EntryHistory(t.scope.ID, ref, t.scope.Stable+1, 1)
		if err != nil {
			return err
		}
		imported := len(last) > 0 && strings.HasPrefix(last[0].Message, i.mark)
		switch {
		case !named[ref] && imported:
			delete(t.own, ref)
		case !named[ref]:
		case imported || len(last) == 0 || i.request.Overwrite:
			t.own[ref] = wanted[ref]
		default:
			i.result.Kept = append(i.result.Kept, ref.String())
		}
	}
	return nil
}
