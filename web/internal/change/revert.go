package change

import (
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Revert undoes a temporary release, and keeps what has been published since.
// It ends the rollouts that are still spreading that release.
type Revert struct {
	Revision int64
	// Undone says that the server has taken it back in the scope itself, so that only descendants can still have it.
	Undone bool
}

// Apply is for the planner.
func (e Revert) Apply(w *Work) error {
	p, name := w.planner, w.Scope.Name()
	if w.Scope.Candidate == e.Revision {
		p.abort(&w.Scope, rollout.RanOut)
		return nil
	}
	if w.Scope.Candidate != 0 {
		return InRollout(w.Scope, "its revert waits")
	}
	q := w.Queries()
	staged, _, err := q.Rollout(w.Scope.ID, e.Revision)
	if err != nil || staged.Phase == rollout.Aborted {
		return err
	}
	p.ranOut[name] = e.Revision
	if e.Undone {
		return nil
	}
	temporary, err := catalog.ReadTemporary(q, w.Scope, e.Revision)
	if err != nil {
		return err
	}
	w.returnsTo = temporary.Previous
	var clashes []release.Clash
	w.Own, clashes = temporary.Revert(w.Stable.Own)
	return w.refuse(since(e.Revision, clashes))
}

// revertOrRefuse is [release.Revert] for a change that a revision of the scope ended with.
func (w *Work) revertOrRefuse(revision int64, before, changed, current release.Set) (release.Set, error) {
	reverted, clashes := release.Revert(before, changed, current)
	return reverted, w.refuse(since(revision, clashes))
}

// endIfRanOut ends the rollout in which a descendant is still taking a temporary change that the plan reverts.
func (p *planner) endIfRanOut(m *member) error {
	if len(p.ranOut) == 0 || m.work != nil || m.scope.Candidate == 0 {
		return nil
	}
	stable, err := p.ancestors(m.scope.ID, m.scope.Stable)
	if err != nil {
		return err
	}
	candidate, err := p.ancestors(m.scope.ID, m.scope.Candidate)
	if err != nil {
		return err
	}
	header, err := p.q.Release(m.scope.ID, m.scope.Candidate)
	if err != nil {
		return err
	}
	for source, revision := range p.ranOut {
		temporary := cause{source, revision}
		if header.Cause != "" && includes(candidate, temporary) && !includes(stable, temporary) {
			p.abort(&m.scope, rollout.RanOut)
			return p.oweAgain(m.scope, header, stable, candidate, temporary)
		}
	}
	return nil
}

// oweAgain has a scope catch up with whatever else its aborted rollout was bringing from its parents.
func (p *planner) oweAgain(scope store.Scope, aborted store.Release, stable, candidate []release.Ancestor, temporary cause) error {
	later := postponed{scope: scope, again: &aborted}
	for _, brought := range release.Parents(candidate) {
		has, _ := pinOf(stable, brought.Scope)
		before, err := p.revisionBefore(brought, temporary)
		if err != nil {
			return err
		}
		if has.Revision != brought.Revision && has.Revision != before {
			name := brought.Scope.String()
			later.owed = append(later.owed, store.Owed{Parent: name, From: brought.Revision, Source: name, Revision: brought.Revision})
		}
	}
	if len(later.owed) > 0 {
		p.plan.postponed = append(p.plan.postponed, later)
	}
	return nil
}

// revisionBefore is the one before a parent's release if that is the temporary change, or was caused by it. Otherwise it is 0.
func (p *planner) revisionBefore(pin release.Ancestor, temporary cause) (int64, error) {
	header, err := p.q.Release(pin.ScopeID, pin.Revision)
	if (cause{pin.Scope, pin.Revision}) == temporary || header.Cause == temporary.String() {
		return header.Previous, err
	}
	return 0, err
}

// includes says whether a release is resolved from an ancestor's release, or from a later one.
func includes(ancestors []release.Ancestor, wanted cause) bool {
	pin, _ := pinOf(ancestors, wanted.scope)
	return pin.Revision >= wanted.revision
}

// spareFromRevert keeps a revert from bringing a descendant what that has stayed behind, since nothing would stop it there.
func (p *planner) spareFromRevert(w *Work) error {
	for _, pin := range p.lagsOf(w) {
		source := p.moves[pin.Scope].cause.scope
		revision, reverts := p.ranOut[source]
		if !reverts {
			continue
		}
		if err := p.spare(w, pin, cause{source, revision}); err != nil {
			return err
		}
	}
	return nil
}

// spare looks for a revision of a parent that differs from pin only in lacking the temporary change.
func (p *planner) spare(w *Work, pin release.Ancestor, temporary cause) error {
	forward, err := p.keysAhead(pin)
	if err != nil {
		return err
	}
	if !includes(w.Stable.Ancestors, temporary) {
		if len(forward) > 0 || w.Protected() { // there even an idle release would need approval
			w.holdAt(pin.Scope, pin.Revision)
		}
		return nil
	}
	if only, err := p.allChangedBy(w, temporary, forward); only || err != nil {
		return err
	}
	before, err := p.revisionBefore(pin, temporary)
	if before == 0 {
		w.exceedsRevert = true
	} else {
		w.holdAt(pin.Scope, before)
	}
	return err
}

// allChangedBy says whether the release of one of the scope's ancestors changed all of these keys.
func (p *planner) allChangedBy(w *Work, changer cause, keys map[release.KeyRef]bool) (bool, error) {
	source, _ := pinOf(w.Stable.Ancestors, changer.scope)
	header, err := p.q.Release(source.ScopeID, changer.revision)
	if err != nil {
		return false, err
	}
	delta, err := p.deltaBetween(source.ScopeID, header.Previous, header.Revision)
	changed := delta.Keys()
	for key := range keys {
		if !changed[key] {
			return false, err
		}
	}
	return true, err
}
