package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// withholdDependents also takes out of what is left of a wanted state all that cannot go without what is withheld:
// a file that refers to an item which does not come, and the deletion of an item that a file still refers to.
func (h history) withholdDependents(wanted, left release.Set, withheld []Withheld) ([]Withheld, error) {
	lacking, err := h.itemsWithheld(left, withheld)
	if err != nil {
		return nil, err
	}
	for _, ref := range release.Changed(h.stable, left) {
		items := itemsUsedBy(left[ref])
		if at := slices.IndexFunc(items, func(item wire.Ref) bool { return lacking[item].Revision != 0 }); at >= 0 {
			h.restore(left, ref)
			tie := problem.Say("it refers to the item %s", items[at].Name)
			withheld = append(withheld, lacking[items[at]].along(ref, tie))
		}
	}
	for _, part := range slices.Clone(withheld) {
		stillWanted := itemsUsedBy(wanted[part.Ref])
		for _, item := range itemsUsedBy(left[part.Ref]) {
			_, had := h.stable[item]
			if _, stays := left[item]; had && !stays && !slices.Contains(stillWanted, item) {
				h.restore(left, item)
				withheld = append(withheld, part.along(item, problem.Say("%s still refers to it", part.Name)))
			}
		}
	}
	return withheld, nil
}

// itemsWithheld has the items that the scope stays without, each with the part that would have brought it.
func (h history) itemsWithheld(left release.Set, withheld []Withheld) (map[wire.Ref]Withheld, error) {
	lacking := map[wire.Ref]Withheld{}
	for _, part := range withheld {
		brought := []wire.Ref{part.Ref}
		if part.Ref == parentsRef {
			failed, err := h.q.InPassing().Snapshot(h.scope.ID, part.Revision)
			if err != nil {
				return nil, err
			}
			brought = release.Refs(failed.Resolved)
		}
		for _, ref := range brought {
			_, owned := left[ref]
			if _, held := h.resolved[ref]; ref.Kind == wire.Item && !owned && !held {
				lacking[ref] = part
			}
		}
	}
	return lacking, nil
}

// itemsUsedBy is empty for a file with errors, which the release's checks report.
func itemsUsedBy(entry release.Entry) (items []wire.Ref) {
	if entry.Kind != wire.File {
		return nil
	}
	references, _ := entry.References()
	for _, reference := range references {
		items = append(items, wire.Ref{Kind: wire.Item, Name: reference.Key})
	}
	return items
}

// along withholds a whole entry for the sake of w.
func (w Withheld) along(ref wire.Ref, tie problem.Phrase) Withheld {
	w.Ref, w.Keys, w.tie = ref, nil, tie
	return w
}

// hintAtWithheld adds to a scope's first error what the apply has skipped there or in a scope that it extends.
// The error may lie in that, and a refused apply shows no warnings.
func (p *planner) hintAtWithheld(w *Work, ancestors []release.Ancestor, findings []problem.Finding) {
	first := slices.IndexFunc(findings, func(found problem.Finding) bool { return found.Severity == release.Error })
	at := slices.IndexFunc(p.plan.Withheld, func(part Withheld) bool {
		isAncestor := slices.ContainsFunc(ancestors, func(a release.Ancestor) bool { return a.Scope == part.Scope })
		return isAncestor || part.Scope == w.Scope.Name()
	})
	if first >= 0 && at >= 0 {
		part := p.plan.Withheld[at]
		const text = "%s. This apply skips what has failed before, such as %s of %s: %s. " +
			"To send that too, apply with --retry"
		findings[first] = findings[first].Saying(text, findings[first].Said(), part.Name, part.Scope, part.because())
	}
}
