package change

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Changed is [release.Layers.Apply] on the stable release.
func (w *Work) Changed(changes []release.Change) (release.Set, []wire.Ref, error) {
	layers, err := w.planner.layers(w.Stable.Ancestors, w.Stable.Own)
	if err != nil {
		return nil, nil, err
	}
	own, named, err := layers.Apply(w.Stable.Resolved, changes)
	if err == nil && w.isTentative() {
		intake := Intake{Queries: w.Queries(), Writer: w.planner.asker, Scope: w.Scope}
		err = intake.MarkBlind(w.Stable, own, changes, named)
	}
	return own, named, err
}

// inheritAgain drops each own file that the work leaves with nothing to override. A rollback restores what was.
func (p *planner) inheritAgain(w *Work, ancestors []release.Ancestor) error {
	changed := release.Changed(w.Stable.Own, w.Own)
	liesOverSome := len(ancestors) > 0 || slices.ContainsFunc(changed, wire.Ref.IsOverride)
	if len(changed) == 0 || !liesOverSome || w.rollbackOf != 0 {
		return nil
	}
	layers, err := p.layers(ancestors, w.Own)
	if err != nil {
		return err
	}
	kept := layers.WithoutIdleOverrides(changed)
	for _, ref := range release.Changed(w.Own, kept) {
		w.remarkAll(release.WarnIfEmptied(w.Stable, w.Own[ref], w.Own[ref].Document()))
	}
	w.Own = kept
	return nil
}

// noteNewOverrides says once, where overrides for selectors are made, what they cannot do.
// It also tells of a name that only looks like an override's.
func (w *Work) noteNewOverrides(touched []wire.Ref) {
	if w.planner.plan.Intent.takesBack() {
		return
	}
	before := release.RenamesBetween(w.Stable.Own, w.Own).Move(w.Stable.Own)
	added := slices.DeleteFunc(slices.Clone(touched), func(ref wire.Ref) bool {
		return before[ref].Kind != "" || w.Own[ref].Kind == ""
	})
	if at := slices.IndexFunc(added, wire.Ref.IsOverride); at >= 0 {
		const text = "labels, ids and addresses are claims, so an override keeps no secret from a holder of the scope's token"
		w.remarkAll([]problem.Finding{release.Warn(added[at].Name, text)})
	}
	for _, ref := range added {
		if !ref.IsOverride() && strings.Contains(ref.Name, "@{") && strings.HasSuffix(ref.Name, "}") {
			const text = "is no override, so every instance gets it under this name: a selector is labels (zone=a), " +
				"ids (id:web1) or addresses (addr:10.1.0.0/16)"
			w.remarkAll([]problem.Finding{release.Warn(ref.Name, text)})
		}
	}
}
