package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// changesSearched bounds the later releases that are read to see whether a temporary change has ended early.
const changesSearched = 50

// Temporary is what a release that is to be reverted did to its scope's own entries.
type Temporary struct {
	// Previous is the revision that was stable before it.
	Previous      int64
	Before, After release.Set
}

// Revert is [release.Revert], but an override that has been dropped since has nothing left to take back.
func (t Temporary) Revert(own release.Set) (release.Set, []release.Clash) {
	before, renames := t.Before.Clone(), release.RenamesBetween(t.After, own)
	for ref := range t.After {
		if ref.IsOverride() && own[renames.Of(ref)].Kind == "" {
			copyEntry(before, t.After, ref)
		}
	}
	return release.Revert(before, t.After, own)
}

// ReadTemporary leaves out the change to each entry in which someone has ended it early.
// What has been published there since is then no longer temporary, even if it is the same again.
func ReadTemporary(q store.Queries, scope store.Scope, revision int64) (Temporary, error) {
	header, err := q.Release(scope.ID, revision)
	if err != nil {
		return Temporary{}, err
	}
	t := Temporary{Previous: header.Previous}
	if t.Before, err = q.OwnEntries(scope.ID, header.Previous); err != nil {
		return t, err
	}
	if t.After, err = q.OwnEntries(scope.ID, revision); err != nil || scope.Stable <= revision {
		return t, err
	}
	since, err := q.StableSince(scope, revision)
	renames := func(later store.Release) bool { return later.Renamed != nil }
	if err != nil || slices.ContainsFunc(since, renames) { // an entry that is gone may only have another name
		return t, err
	}
	return t, t.forgetEnded(q, since)
}

// forgetEnded takes the releases since, the newest first.
func (t *Temporary) forgetEnded(q store.Queries, since []store.Release) error {
	open, before := release.Changed(t.Before, t.After), t.Before.Clone()
	// restored has the entries that a later release has changed in taking something back.
	restored, searched := map[wire.Ref]bool{}, 0
	for _, header := range since {
		if header.Cause != "" || header.Pruned || !slices.ContainsFunc(open, header.MayHaveChanged) {
			continue
		}
		own, err := q.OwnEntries(header.ScopeID, header.Revision)
		if searched++; store.IsPruned(err) || searched > changesSearched {
			break
		}
		if err != nil {
			return err
		}
		for _, ref := range open {
			if !restored[ref] && t.hasEndedIn(own, ref) {
				copyEntry(before, t.After, ref)
			}
			if header.MayHaveChanged(ref) {
				restored[ref] = restored[ref] || header.RollbackOf != 0 || header.Origin == store.ByServer
			}
		}
	}
	t.Before = before
	return nil
}

func (t Temporary) hasEndedIn(own release.Set, ref wire.Ref) bool {
	reverted, clashes := t.only(ref).Revert(alone(own, ref))
	return len(clashes) == 0 && !release.Differs(reverted, own, ref)
}

func (t Temporary) only(ref wire.Ref) Temporary {
	return Temporary{t.Previous, alone(t.Before, ref), alone(t.After, ref)}
}

func alone(set release.Set, ref wire.Ref) release.Set {
	picked := release.Set{}
	copyEntry(picked, set, ref)
	return picked
}

// copyEntry also copies that there is none.
func copyEntry(to, from release.Set, ref wire.Ref) {
	delete(to, ref)
	if entry, present := from[ref]; present {
		to[ref] = entry
	}
}

// WaitingReverts lists those that have yet to take something back in the scope itself, the soonest first.
func WaitingReverts(q store.Queries, scopeID int64) ([]store.Schedule, error) {
	rows, err := q.WaitingChanges([]int64{scopeID})
	return slices.DeleteFunc(rows, func(row store.Schedule) bool {
		return row.Kind != store.ScheduleRevert || row.Terms.UndoneBy != 0
	}), err
}
