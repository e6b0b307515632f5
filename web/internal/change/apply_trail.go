package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// trail has the releases that have changed one entry, newest first.
type trail []footprint

type footprint struct {
	store.Release
	before, after release.Set
}

// only is a state without its other entries.
func only(state release.Set, ref wire.Ref) release.Set {
	if entry, exists := state[ref]; exists {
		return release.Set{ref: entry}
	}
	return nil
}

func alterationOf(before, after release.Set, ref wire.Ref) release.Alteration {
	return release.Alteration{Before: release.FactsOf(before, ref), After: release.FactsOf(after, ref)}
}

// overwritten finds the pieces of changes by hand that the stable state may still have, and the wanted one may lack.
// A key is told of once, with the newest release that has changed it.
func (t trail) overwritten(entry Part, stable, wanted release.Set) (found []hotfix) {
	has, asked := release.FactsOf(stable, entry.Ref), release.FactsOf(wanted, entry.Ref)
	told := map[string]bool{}
	for _, step := range t {
		if !isByHand(step.Release) {
			continue
		}
		change := alterationOf(step.before, step.after, entry.Ref)
		inStable, inWanted := change.In(has), change.In(asked)
		inComments := !slices.ContainsFunc(inStable, isSubstance)
		var news []bool
		var lost []format.Piece
		for i, piece := range inStable {
			isLost := piece.Verdict != format.Lacks && inWanted[i].Verdict != format.Has && !piece.Alike(inWanted[i])
			if !isLost || piece.IsComment && !inComments || told[piece.At] {
				continue
			}
			if news == nil {
				news = t.isNews(entry.Ref, step.Revision, change)
			}
			if news[i] {
				lost = append(lost, piece)
			}
		}
		for _, piece := range lost {
			told[piece.At] = piece.At != ""
		}
		if len(lost) > 0 {
			entry.Keys = release.KeysOf(lost)
			found = append(found, hotfix{entry, step.Release, inComments})
		}
	}
	return found
}

func isSubstance(piece format.Piece) bool { return !piece.IsComment }

// isNews says for each piece of a revision's change whether a folder has yet to see it. A folder has seen it if the
// last apply to touch the piece has brought it or, with no such apply, if the entry is only back where it began.
func (t trail) isNews(ref wire.Ref, revision int64, change release.Alteration) []bool {
	atFirst := change.In(release.FactsOf(t[len(t)-1].before, ref))
	news := make([]bool, len(atFirst))
	for i, piece := range atFirst {
		news[i] = piece.Verdict != format.Has
	}
	for _, step := range slices.Backward(t) {
		if step.Origin != store.ByApply {
			continue
		}
		before, after := change.In(release.FactsOf(step.before, ref)), change.In(release.FactsOf(step.after, ref))
		for i := range news {
			switch had, has := before[i].Verdict == format.Has, after[i].Verdict == format.Has; {
			case has && !had:
				news[i] = false
			case had && !has:
				news[i] = step.Revision < revision
			}
		}
	}
	return news
}
