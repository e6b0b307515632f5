package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Withheld is what an apply leaves out, since it has failed in a revision.
type Withheld struct {
	Part
	Revision int64
	// Fate completes "… which".
	Fate problem.Phrase
	// tie is set if it has not failed itself, and says why it cannot go without what has.
	tie problem.Phrase
}

func (w Withheld) because() problem.Phrase {
	if w.tie.Text != "" {
		return problem.Say("%s, and that is skipped with r%d, which %s", w.tie, w.Revision, w.Fate)
	}
	return problem.Say("it is as in r%d, which %s", w.Revision, w.Fate)
}

// setback is a release that was turned back or undone.
type setback struct {
	revision int64
	// end is the revision from which on the scope was rid of it.
	end  int64
	fate problem.Phrase
}

// setbacks lists the newest first.
func (h history) setbacks() ([]setback, error) {
	aborted, err := h.q.TurnedBack(h.scope.ID, store.FailuresRemembered)
	if err != nil {
		return nil, err
	}
	var found []setback
	for _, row := range aborted {
		blameless := strings.HasSuffix(row.Reason, rollout.RanOut) || strings.HasSuffix(row.Reason, holdsUndone)
		if !blameless {
			found = append(found, setback{row.Revision, row.Revision, problem.Say("was turned back (%s)", row.Why())})
		}
	}
	undos, err := h.q.Undos(h.scope.ID, 0, store.FailuresRemembered)
	for _, header := range undos {
		for _, revision := range header.Undoes {
			found = append(found, setback{revision, header.Revision, problem.Say("was undone (%s)", header.Message)})
		}
	}
	slices.SortFunc(found, func(a, b setback) int { return cmp.Compare(b.revision, a.revision) })
	return found, err
}

// withhold takes out of a wanted state what has failed before, and has not been stable since.
func (h history) withhold(wanted release.Set) (withheld []Withheld, err error) {
	refs := release.Changed(h.stable, wanted)
	if len(refs) == 0 || h.scope.Stable == 0 {
		return nil, nil
	}
	setbacks, err := h.setbacks()
	if err != nil {
		return nil, err
	}
	asked := wanted.Clone()
	for _, failed := range setbacks {
		parts, err := h.withholdOne(failed, wanted, refs)
		if store.IsPruned(err) { // the last apply did not bring it, and it has been forgotten since
			continue
		}
		if err != nil {
			return nil, err
		}
		withheld = append(withheld, parts...)
	}
	if len(withheld) == 0 {
		return nil, nil
	}
	return h.withholdDependents(asked, wanted, withheld)
}

func (h history) withholdOne(failed setback, wanted release.Set, refs []wire.Ref) (withheld []Withheld, err error) {
	header, err := h.q.Release(h.scope.ID, failed.revision)
	mayHaveChanged := func(ref wire.Ref) bool {
		return ref == parentsRef || header.MayHaveChanged(ref)
	}
	if err != nil || header.Cause != "" || !slices.ContainsFunc(refs, mayHaveChanged) {
		return nil, err
	}
	before, err := h.stateAt(header.Previous)
	if err != nil {
		return nil, err
	}
	after, err := h.stateAt(failed.revision)
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		if !release.Differs(before, after, ref) || !release.Differs(h.stable, wanted, ref) {
			continue
		}
		change := failedChangeOf(before, after, ref)
		if !change.isBroughtBy(h.stable, wanted) {
			continue
		}
		proven, err := h.wasStableSince(failed.end, change)
		if err != nil {
			return nil, err
		}
		if !proven {
			part := Part{h.scope.Name(), ref, h.takeOut(wanted, change)}
			withheld = append(withheld, Withheld{Part: part, Revision: failed.revision, Fate: failed.fate})
		}
	}
	return withheld, nil
}

func (h history) wasStableSince(revision int64, change failedChange) (bool, error) {
	line, err := h.q.StableSince(h.scope, revision)
	if err != nil {
		return false, err
	}
	for _, header := range line {
		if header.Cause != "" || header.Pruned {
			continue
		}
		state, err := h.stateAt(header.Revision)
		if err != nil || change.isIn(state, format.Has) {
			return err == nil, err
		}
	}
	return false, nil
}

// takeOut gives the change's keys their stable values, and names them. Where that cannot be done to those keys alone,
// the whole entry stays as it is.
func (h history) takeOut(wanted release.Set, change failedChange) []string {
	ref := change.ref
	rest := wanted[ref]
	keys, shown, isAll := change.keysBetween(h.stable, wanted)
	if len(keys) > 0 && !isAll {
		var err error
		rest.File, err = format.Transfer(h.stable[ref].File, rest.File, keys)
		isRid := func(left, stable format.Piece) bool {
			return left.Verdict == format.Lacks || stable.Verdict == format.Has
		}
		if err == nil && slices.EqualFunc(change.pieces(release.Set{ref: rest}), change.pieces(h.stable), isRid) {
			wanted[ref] = rest
			return shown
		}
		shown = nil
	}
	h.restore(wanted, ref)
	return shown
}

// restore gives a state the stable version of an entry.
func (h history) restore(state release.Set, ref wire.Ref) {
	if entry, exists := h.stable[ref]; exists {
		state[ref] = entry
	} else {
		delete(state, ref)
	}
}

// spareFromApply keeps an apply from sending a descendant again what it has turned back, undone or rolled back
// of a parent. It follows that parent once one of those keys has another value.
func (p *planner) spareFromApply(w *Work) error {
	if p.plan.Intent.Origin != store.ByApply || w.Scope.Candidate != 0 {
		return nil
	}
	for _, pin := range p.lagsOf(w) {
		tried, err := p.q.FurthestTaken(w.Scope.ID, pin.ScopeID)
		if err != nil {
			return err
		}
		failed, err := p.deltaBetween(pin.ScopeID, pin.Revision, tried)
		if err != nil {
			return err
		}
		if isStillIn(p.moves[pin.Scope].resolved, failed) {
			w.holdAt(pin.Scope, pin.Revision)
		}
	}
	return nil
}
