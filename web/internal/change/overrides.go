package change

import (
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
	if len(changed) == 0 || len(ancestors) == 0 || w.rollbackOf != 0 {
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
