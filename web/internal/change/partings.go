package change

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// A rename must not part an entry from its overrides, its references or its schema. Whoever asks for such a rename is
// refused. Where it reaches a descendant in another way, as when it is taken back, the descendant stays behind.
// Only a descendant's own catch-up or way back changes its entries, and there they follow.

func (i Intent) takesBack() bool { return i.Rollback || i.Origin == store.ByServer }

// settleRenames notes the renames that are asked of a target, or lets its entries follow those of its ancestors.
func (p *planner) settleRenames(w *Work) error {
	intent := p.plan.Intent
	switch {
	case w.inherited || w.created:
		return nil
	case intent.takesBack():
		if revision := cmp.Or(w.rollbackOf, w.returnsTo); revision != 0 {
			restored, err := p.q.InPassing().Snapshot(w.Scope.ID, revision)
			if err != nil {
				return err
			}
			if err := p.rejoin(w, restored); err != nil {
				return err
			}
		}
		return p.rejoin(w, w.Stable)
	case w.catchUp:
		return p.rejoin(w, w.Stable)
	}
	p.renamed[w.Scope.Name().String()] = release.RenamesBetween(w.Stable.Own, w.Own)
	return nil
}

// rejoin keeps the overrides and references that a release had with the ancestors' entries, whatever those are called.
func (p *planner) rejoin(w *Work, then release.Snapshot) error {
	layers, err := p.nextLayers(w)
	if err != nil || len(layers) < 2 {
		return err
	}
	earlier, err := p.layers(then.Ancestors, then.Own)
	if err != nil || !layers.HasRenamed() && !earlier.HasRenamed() {
		return err
	}
	own, moves := layers.Rejoined(earlier, p.plan.Intent.takesBack())
	w.Own = own
	for _, from := range moves.Old() {
		const text = "the override is called %s from now on, like the entry that it overrides"
		w.remarkAll([]problem.Finding{release.Warn(from.Name, text, moves[from].Name)})
		p.plan.renameKept(from, moves[from])
	}
	return nil
}

// renameKept tells of a secret that a rollback keeps under the name that it ends with.
func (p *Plan) renameKept(from, to wire.Ref) {
	if !slices.Contains(p.KeptSecrets, from) {
		return
	}
	isEither := func(ref wire.Ref) bool { return ref == from || ref == to }
	p.KeptSecrets = append(slices.DeleteFunc(slices.Clone(p.KeptSecrets), isEither), to)
	slices.SortFunc(p.KeptSecrets, wire.Ref.Compare)
	p.StayDeleted = slices.DeleteFunc(p.StayDeleted, isEither)
}

// nextLayers are those of the scope's next release. They are nil if its parents refuse one, which its step tells of.
func (p *planner) nextLayers(w *Work) (release.Layers, error) {
	ancestors, _, err := p.lineage(w)
	if problem.Final(err) != nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return p.layers(ancestors, w.Own)
}

// partings lists what would not follow the renames between the stable release and these layers.
// A schema holds nothing up that takes a change back.
func (p *planner) partings(w *Work, layers release.Layers) ([]release.Parting, error) {
	if len(layers) == 0 {
		return nil, nil
	}
	earlier, err := p.layers(w.Stable.Ancestors, w.Stable.Own)
	if err != nil || !layers.HasRenamed() && !earlier.HasRenamed() {
		return nil, err
	}
	partings := layers.Partings(earlier)
	if p.plan.Intent.takesBack() {
		return slices.DeleteFunc(partings, func(parting release.Parting) bool { return parting.Source == "" }), nil
	}
	schemas, err := p.schemasOf(w.Scope.App)
	for _, layer := range layers {
		renames := release.RenamesBetween(earlier.Of(layer.Scope), layer.Entries)
		for _, from := range renames.Old() {
			if to := renames[from]; from.Kind == wire.File && schemas[from.Name] != nil && schemas[to.Name] == nil {
				const text = "has a schema in the app %s, which would not hold for %s: " +
					"attach one to the new name first (rollcall schema set %[1]s %[2]s PATH)"
				fault := release.Fault(from.Name, text, w.Scope.App, to.Name)
				why := problem.Say("%s: %s", from.Name, fault.Said())
				partings = append(partings, release.Parting{Source: layer.Scope, From: from, To: to, Fault: fault, Why: why})
			}
		}
	}
	return partings, err
}

// isAsked says whether the rename is one that the intent itself asks for.
func (p *planner) isAsked(parting release.Parting) bool {
	return parting.Source == "" || p.renamed[parting.Source][parting.From] == parting.To
}

// checkRenames refuses a release with a parting. A rollback and a revert go through in their own scope, and warn.
func (p *planner) checkRenames(w *Work, layers release.Layers) (findings []problem.Finding, err error) {
	partings, err := p.partings(w, layers)
	for _, parting := range partings {
		switch intent := p.plan.Intent; {
		case intent.takesBack() && !intent.isUndo() && !w.inherited:
			const text = "is called %s again in %s, and not all that overrides it or refers to it can follow: " +
				"check what instances get"
			findings = append(findings, release.Warn(parting.From.Name, text, parting.To.Name, parting.Source))
		case intent.isUndo() || p.isAsked(parting):
			findings = append(findings, parting.Fault)
		default:
			findings = append(findings, release.Fault("", "%s", needsCatchUp(w, parting)))
		}
	}
	return findings, err
}

func needsCatchUp(w *Work, parting release.Parting) problem.Phrase {
	const text = "%s. It stays behind until it catches up, with no other change (rollcall publish %s --catch-up)"
	return problem.Say(text, parting.Why, w.Scope.Name())
}

// checkRenamesLater is checkRenames for a descendant that is to catch up, whichever way its rollout ends.
// It refuses only the renames that are asked for.
func (p *planner) checkRenamesLater(w *Work) (findings []problem.Finding, err error) {
	layers, err := p.nextLayers(w)
	if err != nil || layers == nil {
		return nil, err
	}
	now, err := p.partings(w, layers)
	if err != nil {
		return nil, err
	}
	var promoted []release.Parting
	if w.Scope.Candidate != 0 {
		then := Work{Scope: w.Scope}
		if then.Stable, err = p.q.InPassing().Snapshot(w.Scope.ID, w.Scope.Candidate); err != nil {
			return nil, err
		}
		if promoted, err = p.partings(&then, layers.Under(then.Stable.Own)); err != nil {
			return nil, err
		}
	}
	for _, partings := range [][]release.Parting{now, promoted} {
		for _, parting := range partings {
			if p.isAsked(parting) {
				findings = append(findings, parting.Fault)
			} else if len(now) == 0 { // of which the foreseen catch-up warns
				findings = append(findings, release.Warn("", "%s", needsCatchUp(w, parting)))
			}
		}
		if len(findings) > 0 {
			break
		}
	}
	return findings, nil
}

// spareFromRenames holds a scope behind each moving parent that would bring it a rename that it does not follow.
// A scheduled catch-up is not held but fails, so that someone hears of it.
func (p *planner) spareFromRenames(w *Work, isTarget bool) error {
	if len(p.movedParents(w.Parents)) == 0 || isTarget && w.inherited {
		return nil
	}
	behind, err := p.isBehind(w)
	if err != nil {
		return err
	}
	w.parted = map[wire.Scope][]release.Parting{}
	for held := -1; held != len(w.parted); {
		held = len(w.parted)
		layers, err := p.nextLayers(w)
		if err != nil {
			return err
		}
		partings, err := p.partings(w, layers)
		// One that is behind already refuses nothing: it may be waiting for just this rename, in another parent.
		if err != nil || !behind && slices.ContainsFunc(partings, p.isAsked) {
			return err
		}
		if err := p.holdFor(w, partings); err != nil {
			return err
		}
	}
	return nil
}

// holdFor keeps the revisions that a scope has of the moving parents by which these renames come.
func (p *planner) holdFor(w *Work, partings []release.Parting) error {
	for _, name := range p.movedParents(w.Parents) {
		pin, extended := pinOf(w.pins, name)
		if !extended || len(partings) == 0 || len(w.parted[name]) > 0 {
			continue
		}
		next, err := p.pin(w, name)
		if err != nil {
			return err
		}
		above, err := p.ancestors(next.ScopeID, next.Revision)
		if err != nil {
			return err
		}
		for _, parting := range partings {
			isSource := func(ancestor release.Ancestor) bool { return ancestor.Scope.String() == parting.Source }
			if next.Revision != pin.Revision && (isSource(next) || slices.ContainsFunc(above, isSource)) {
				w.parted[name] = append(w.parted[name], parting)
				w.holdAt(name, pin.Revision)
			}
		}
	}
	return nil
}

// isBehind says whether a scope lacked the stable release of a parent before the plan.
func (p *planner) isBehind(w *Work) (bool, error) {
	for _, pin := range w.pins {
		parent, err := p.occupant(pin.Scope)
		if err != nil || pin.Revision < cmp.Or(p.moves[pin.Scope].from, parent.Stable) {
			return true, err
		}
	}
	return false, nil
}

// remarksOnPartings say which renames keep a scope behind: in this plan, or from now on because of its own edits.
func (p *planner) remarksOnPartings(w *Work) (remarks []problem.Finding, err error) {
	for _, pin := range w.pins {
		for _, parting := range w.parted[pin.Scope] {
			const text = "it stays behind %s, at r%d, and gets none of that scope's changes until it catches up " +
				"(rollcall publish %s --catch-up): %s"
			remarks = append(remarks, release.Warn("", text, pin.Scope, pin.Revision, w.Scope.Name(), parting.Why))
		}
	}
	if len(remarks) > 0 || w.inherited || w.catchUp || p.plan.Intent.Origin == store.ByServer {
		return remarks, nil
	}
	if behind, err := p.isBehind(w); err != nil || !behind && len(w.held) == 0 {
		return nil, err
	}
	ancestors, _, err := p.lineage(w)
	if err != nil {
		return nil, err
	}
	next := release.Snapshot{Ancestors: ancestors, Own: w.Own}
	later := Work{Scope: w.Scope, Stable: next, Own: w.Own, Parents: w.Parents, catchUp: true}
	layers, err := p.nextLayers(&later)
	if err != nil {
		return nil, err
	}
	partings, err := p.partings(&later, layers)
	for _, parting := range partings {
		remarks = append(remarks, release.Warn("", "%s", needsCatchUp(w, parting)))
	}
	return remarks, err
}
