package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// lagsOf lists the revisions that a descendant has of the moving parents that it has stayed behind.
func (p *planner) lagsOf(w *Work) (lags []release.Ancestor) {
	for _, name := range p.movedParents(w.Parents) {
		if pin, extended := pinOf(w.pins, name); extended && pin.Revision < p.moves[name].from {
			lags = append(lags, pin)
		}
	}
	return lags
}

// keysAhead are those in which a parent's next release differs from the revision that a descendant has of it.
func (p *planner) keysAhead(pin release.Ancestor) (map[release.KeyRef]bool, error) {
	has, err := p.q.ResolvedEntries(pin.ScopeID, pin.Revision)
	if err != nil {
		return nil, err
	}
	return release.Delta{Before: has, After: p.moves[pin.Scope].resolved}.Keys(), nil
}

// spareFromRollback keeps an ancestor's rollback from taking a descendant forward, to what has failed there or has never been
// tried: a rollback has no stages, and is not undone.
func (p *planner) spareFromRollback(w *Work) error {
	for _, pin := range p.lagsOf(w) {
		source := p.moves[pin.Scope].cause.scope
		at := slices.IndexFunc(p.plan.Targets, func(target Edited) bool { return target.Scope.Name() == source && target.RollbackOf != 0 })
		has, _ := pinOf(w.Stable.Ancestors, source)
		if at < 0 || has.Revision > p.plan.Targets[at].RollbackOf {
			continue
		}
		ahead, err := p.keysAhead(pin)
		if err != nil {
			return err
		}
		if len(ahead) > 0 {
			w.holdAt(pin.Scope, pin.Revision)
			w.spared = true
		}
	}
	return nil
}

// onlyHides says whether a parent's release is there to make values secret, its own or those that it inherits.
func (p *planner) onlyHides(w *Work, c content) bool {
	if intent := p.plan.Intent; intent.Rollback || intent.isRevert() {
		return false
	}
	passesOn := slices.ContainsFunc(w.Parents, func(name wire.Scope) bool { return p.moves[name].onlyHides })
	hides := len(c.changed) > 0 || len(w.pastSecrets) > 0 || passesOn
	return hides && release.Delta{Before: w.Stable.Resolved, After: c.resolved}.OnlyHides()
}

// spareFromHiding keeps a release that only makes values secret from giving a descendant other values, in a release
// that the server would not undo. The revision at which it stays is hidden with the rest of the history.
func (p *planner) spareFromHiding(w *Work) error {
	for _, pin := range p.lagsOf(w) {
		moved := p.moves[pin.Scope]
		if !moved.onlyHides {
			continue
		}
		missed, err := p.deltaBetween(pin.ScopeID, pin.Revision, moved.from)
		if err != nil {
			return err
		}
		if len(missed.Keys()) > 0 {
			w.holdAt(pin.Scope, pin.Revision)
		}
	}
	return nil
}

// remarksOnLags say what a descendant stays behind, and what it gets beside the change that was asked for.
func (p *planner) remarksOnLags(w *Work) (remarks []problem.Finding, err error) {
	if remarks, err = p.remarksOnPartings(w); err != nil {
		return nil, err
	}
	takesBack := p.plan.Intent.Rollback || p.plan.Intent.isRevert()
	for _, pin := range p.lagsOf(w) {
		if len(w.parted[pin.Scope]) > 0 {
			continue
		}
		if w.spared && w.held[pin.Scope.String()] != 0 {
			remarks = append(remarks, release.Warn("",
				"it stays behind %s, at r%d: it has nothing that the rollback takes back", pin.Scope, pin.Revision))
		}
		if takesBack {
			continue
		}
		if w.held[pin.Scope.String()] != 0 {
			remarks = append(remarks, release.Warn("", "it stays behind %s, at r%d: that scope still has what was taken back "+
				"here. To send it again: rollcall publish %s --catch-up", pin.Scope, pin.Revision, w.Scope.Name()))
			continue
		}
		brings, err := p.bringsMore(pin)
		if err != nil {
			return nil, err
		}
		if brings {
			remarks = append(remarks, release.Warn("",
				"it has stayed behind %s, at r%d, and now gets that scope's other changes since then too", pin.Scope, pin.Revision))
		}
	}
	return remarks, nil
}

// bringsMore says whether following a parent changes a key that the parent's own step does not.
func (p *planner) bringsMore(pin release.Ancestor) (bool, error) {
	ahead, err := p.keysAhead(pin)
	if err != nil {
		return false, err
	}
	pin.Revision = p.moves[pin.Scope].from
	asked, err := p.keysAhead(pin)
	for key := range ahead {
		if !asked[key] {
			return true, err
		}
	}
	return false, err
}

// passOn lets a revert or a rollback reach the children of a scope that it does not change.
// An undo there has left them what is now taken back.
func (p *planner) passOn(w *Work) {
	why := cause{w.Scope.Name(), w.Scope.Stable}
	if moved := p.movedParents(w.Parents); len(moved) > 0 {
		why = p.moves[moved[0]].cause
	}
	if p.ranOut[why.scope] != 0 || w.spared {
		p.moves[w.Scope.Name()] = move{cause: why, from: w.Scope.Stable, resolved: w.Stable.Resolved}
	}
}
