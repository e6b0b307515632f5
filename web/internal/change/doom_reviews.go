package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// pendingReviews lists the change requests that write to one of the scopes, and can still be published.
func (a awaited) pendingReviews(q store.Queries) ([]store.Review, error) {
	rows, err := q.PendingReviews()
	return slices.DeleteFunc(rows, func(row store.Review) bool {
		isInFamily := func(target store.ReviewTarget) bool { return a.names[target.Scope] }
		return row.ID == a.own || !slices.ContainsFunc(row.Terms.Targets, isInFamily)
	}), err
}

func standsAlike(a, b store.Review) bool {
	return a.ID == b.ID && a.Version == b.Version && a.State == b.State
}

// doomOfReview says what a scope's next release does to a change request that could go out as things stand.
func (p *planner) doomOfReview(w *Work, row store.Review, next release.Snapshot) (problem.Phrase, error) {
	name := w.Scope.Name().String()
	at := slices.IndexFunc(row.Terms.Targets, func(target store.ReviewTarget) bool { return target.Scope == name })
	if at < 0 {
		return problem.Phrase{}, nil
	}
	target, request := row.Terms.Targets[at], problem.Say("change request %d (by %s)", row.ID, row.Author)
	if target.RollbackOf != 0 {
		return p.doomOfRollback(w, target, request, next)
	}
	prospectOn := func(on release.Snapshot) (prospect, error) {
		own, clashes, err := p.carryOutHeld(w.Scope, store.ReviewOf(row.ID), on)
		// One that also changes what it inherits cannot be resolved from this release's ancestors.
		inheritsAlike := len(row.Terms.Targets) == 1 && target.Extends == nil && !target.CatchUp
		if err != nil || !inheritsAlike {
			return prospect{clashes: clashes}, err
		}
		return p.prospectWith(w, on, own, clashes, row.State == store.ReviewApproved)
	}
	then, err := prospectOn(next)
	if err != nil || !then.fails() && then.approved == "" {
		return problem.Phrase{}, err
	}
	now, err := prospectOn(w.Stable)
	switch {
	case err != nil || now.fails():
		return problem.Phrase{}, err
	case len(then.clashes) > 0:
		const text = "%s will conflict after this, since both change %s"
		return problem.Say(text, request, spellClashes(then.clashes)), nil
	case then.refusal != nil:
		return problem.Say("%s will fail after this: %s", request, then.refusal), nil
	case then.approved != now.approved:
		return problem.Say("%s"+needsNewApproval, request), nil
	}
	return problem.Phrase{}, nil
}

func (p *planner) doomOfRollback(w *Work, target store.ReviewTarget, request problem.Phrase, next release.Snapshot,
) (problem.Phrase, error) {
	from, err := p.q.InPassing().Snapshot(w.Scope.ID, target.RollbackFrom)
	stands := func(on release.Snapshot) bool {
		losesInherited := len(target.Pins) > 0 && !slices.Equal(from.Ancestors, on.Ancestors)
		sameParents := slices.Equal(release.ParentNames(from.Ancestors), release.ParentNames(on.Ancestors))
		return sameParents && !losesInherited && len(release.Changed(from.Own, on.Own)) == 0
	}
	if err != nil || !stands(w.Stable) || stands(next) {
		return problem.Phrase{}, err
	}
	return problem.Say("%s will conflict after this, since it rolls back from r%d", request, target.RollbackFrom), nil
}
