package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// failedChange is what a release that has failed did to one entry.
type failedChange struct {
	release.Alteration
	ref   wire.Ref
	after release.Set
	// isNew says that the release added the entry.
	isNew bool
}

func failedChangeOf(before, after release.Set, ref wire.Ref) failedChange {
	_, existed := before[ref]
	return failedChange{alterationOf(before, after, ref), ref, after, !existed}
}

// pieces is empty where only the entry's exact content tells: it was new, or differed only in comments and layout.
func (c failedChange) pieces(state release.Set) []format.Piece {
	if c.isNew {
		return nil
	}
	pieces := c.In(release.FactsOf(state, c.ref))
	return slices.DeleteFunc(pieces, func(piece format.Piece) bool { return piece.IsComment })
}

// isIn says whether a state has all of the change, by these verdicts on its pieces.
// With any piece otherwise, someone has set out to mend it.
func (c failedChange) isIn(state release.Set, verdicts ...format.Verdict) bool {
	pieces := c.pieces(state)
	if len(pieces) == 0 {
		return !release.Differs(c.after, state, c.ref)
	}
	return !slices.ContainsFunc(pieces, func(p format.Piece) bool { return !slices.Contains(verdicts, p.Verdict) })
}

// isBroughtBy says whether a wanted state may have all of the change, and the stable one has not.
func (c failedChange) isBroughtBy(stable, wanted release.Set) bool {
	if !c.isIn(wanted, format.Has, format.Unclear) || c.isIn(stable, format.Has) {
		return false
	}
	inStable := c.pieces(stable)
	return len(inStable) == 0 || !slices.EqualFunc(inStable, c.pieces(wanted), format.Piece.Alike)
}

// keysBetween finds the keys in which two states differ by the change, with all of any list that goes only whole.
// They are named for a [format.Transfer] from the stable file, and shown as the wanted one has them. There are none
// if a piece is no key, or if its place is unclear. isAll says that no other key differs.
func (c failedChange) keysBetween(stable, wanted release.Set) (keys, shown []string, isAll bool) {
	has, asked := release.FactsOf(stable, c.ref).Document, release.FactsOf(wanted, c.ref).Document
	if has == nil || asked == nil {
		return nil, nil, false
	}
	aligned := format.Align(has, asked)[1]
	toAligned, toAsked := asked.Renamer(aligned), aligned.Renamer(asked)
	var places format.Conflict
	inWanted := c.pieces(wanted)
	for i, piece := range c.pieces(stable) {
		if piece.Verdict == format.Has {
			continue
		}
		if piece.Key == "" || inWanted[i].Verdict == format.Unclear {
			return nil, nil, false
		}
		places.Keys = append(places.Keys, piece.At)
		if name, found := toAligned(inWanted[i].At); found && inWanted[i].At != "" {
			places.Keys = append(places.Keys, name)
		}
	}
	differing := format.DiffNames(aligned, has)
	keys = places.Covered(differing)
	// An item that has moved may be no difference under its own name, so its list is sought by the places.
	for _, list := range format.WholeLists(has, aligned, places.Keys) {
		keys = append(keys, list.Differing...)
	}
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	for _, key := range keys {
		name, _ := toAsked(key)
		shown = append(shown, name)
	}
	return keys, shown, len(keys) == len(differing) && stable[c.ref].Format == wanted[c.ref].Format
}

// isStillIn says whether a change is to more than comments, and a state may have all of that.
func isStillIn(state release.Set, failed release.Delta) bool {
	var pieces []format.Piece
	for _, ref := range release.Changed(failed.Before, failed.After) {
		byKeys := func(set release.Set) release.Facts { // also a secret, since none of them is named
			own := only(set, ref)
			if entry, exists := own[ref]; exists {
				entry.Secret = false
				own[ref] = entry
			}
			return release.FactsOf(own, ref)
		}
		change := release.Alteration{Before: byKeys(failed.Before), After: byKeys(failed.After)}
		pieces = append(pieces, change.In(byKeys(state))...)
	}
	isMended := func(piece format.Piece) bool { return isSubstance(piece) && piece.Verdict == format.Lacks }
	return slices.ContainsFunc(pieces, isSubstance) && !slices.ContainsFunc(pieces, isMended)
}
