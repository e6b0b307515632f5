package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// failuresRemembered is how many of a scope's aborted rollouts, and how many of its undos, an apply is held against.
const failuresRemembered = 50

// Withheld is what an apply leaves out, since it has failed in a revision.
type Withheld struct {
	Part
	Revision int64
	// Fate completes "… which".
	Fate string
}

func (w Withheld) because() string {
	return fmt.Sprintf("it is as in r%d, which %s", w.Revision, w.Fate)
}

// setback is a release that was turned back or undone.
type setback struct {
	revision int64
	// end is the revision from which on the scope was rid of it.
	end  int64
	fate string
}

// setbacks lists the newest first.
func (h history) setbacks() ([]setback, error) {
	aborted, err := h.q.TurnedBack(h.scope.ID, failuresRemembered)
	if err != nil {
		return nil, err
	}
	var found []setback
	for _, row := range aborted {
		blameless := strings.HasSuffix(row.Reason, temporaryRanOut) || strings.HasSuffix(row.Reason, holdsUndone)
		if !blameless {
			found = append(found, setback{row.Revision, row.Revision, fmt.Sprintf("was turned back (%s)", row.Reason)})
		}
	}
	undos, err := h.q.Undos(h.scope.ID, 0, failuresRemembered)
	for _, header := range undos {
		for _, revision := range header.Undoes {
			found = append(found, setback{revision, header.Revision, fmt.Sprintf("was undone (%s)", header.Message)})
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
	for _, failed := range setbacks {
		parts, err := h.withholdOne(failed, wanted, refs)
		if err != nil {
			return nil, err
		}
		withheld = append(withheld, parts...)
	}
	return withheld, nil
}

func (h history) withholdOne(failed setback, wanted release.Set, refs []wire.Ref) (withheld []Withheld, err error) {
	header, err := h.q.Release(h.scope.ID, failed.revision)
	mayHaveChanged := func(ref wire.Ref) bool {
		return ref == parentsRef || header.ChangedCount > len(header.Changed) || slices.Contains(header.Changed, ref.String())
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
		if !change.isIn(wanted) {
			continue
		}
		proven, err := h.wasStableSince(failed.end, change)
		if err != nil {
			return nil, err
		}
		if !proven {
			keys := h.takeOut(wanted, change)
			withheld = append(withheld, Withheld{Part{h.scope.Name(), ref, keys}, failed.revision, failed.fate})
		}
	}
	return withheld, nil
}

// failedChange is what a release that has failed did to one entry.
type failedChange struct {
	ref   wire.Ref
	after release.Set
	// facts is empty where only the entry's exact content tells: it was new, or differed in no fact.
	facts []release.Fact
	says  release.Facts
}

func failedChangeOf(before, after release.Set, ref wire.Ref) failedChange {
	change := failedChange{ref: ref, after: after, says: release.FactsOf(after, ref)}
	if _, existed := before[ref]; existed {
		change.facts = release.FactsOf(before, ref).Differing(change.says)
	}
	return change
}

// isIn says whether a state has all of the change. With any part of it otherwise, someone has set out to mend it.
func (c failedChange) isIn(state release.Set) bool {
	if len(c.facts) == 0 {
		return !release.Differs(c.after, state, c.ref)
	}
	return c.says.Agree(release.FactsOf(state, c.ref), c.facts)
}

func (h history) wasStableSince(revision int64, change failedChange) (bool, error) {
	if change.isIn(h.stable) {
		return true, nil
	}
	line, err := h.q.StableSince(h.scope, revision)
	if err != nil {
		return false, err
	}
	for _, header := range line {
		if header.Cause != "" {
			continue
		}
		state, err := h.stateAt(header.Revision)
		if err != nil || change.isIn(state) {
			return err == nil, err
		}
	}
	return false, nil
}

// takeOut gives the change's keys their stable values, and names them. Where that cannot be done to those keys alone,
// the whole entry stays as it is.
func (h history) takeOut(wanted release.Set, change failedChange) (keys []string) {
	ref := change.ref
	stable, asked := release.FactsOf(h.stable, ref), release.FactsOf(wanted, ref)
	isStable := func(fact release.Fact) bool { return stable[fact] == asked[fact] }
	facts := slices.DeleteFunc(slices.Clone(change.facts), isStable)
	if keys = release.KeysOf(facts); len(keys) > 0 && len(facts) < len(stable.Differing(asked)) {
		rest := wanted[ref]
		var err error
		rest.File, err = format.Transfer(h.stable[ref].File, rest.File, keys)
		left := release.FactsOf(release.Set{ref: rest}, ref)
		if err == nil && left.Agree(stable, facts) && len(left.Differing(asked)) == len(facts) {
			wanted[ref] = rest
			return keys
		}
		keys = nil
	}
	if entry, exists := h.stable[ref]; exists {
		wanted[ref] = entry
	} else {
		delete(wanted, ref)
	}
	return keys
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
		if failed.Within(release.Delta{Before: failed.Before, After: p.moves[pin.Scope].resolved}) {
			w.holdAt(pin.Scope, pin.Revision)
		}
	}
	return nil
}
