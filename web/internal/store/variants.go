package store

import (
	"encoding/json"
	"slices"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// readFor reads what [forest.findOn] needs.
func (q Queries) readFor(roots []string, side Side, ref wire.Ref) (forest, error) {
	if side == Resolved && ref.IsOverride() {
		return q.readManifests(roots...)
	}
	return q.readPaths(roots, ref)
}

// findOn is find, but a variant that a release lacks is what its instances get there all the same.
func (f forest) findOn(root string, side Side, ref wire.Ref) (record, bool) {
	found, present := f.find(root, ref)
	if present || side != Resolved || !ref.IsOverride() {
		return found, present
	}
	variants := release.VariantsAmong(func(yield func(wire.Ref) bool) {
		for _, r := range f.records(root) {
			if r.ref().Base() == ref.Base() && !yield(r.ref()) {
				return
			}
		}
	})
	if found, present = f.find(root, variants.Pick(ref.Base(), release.SelectorsOf(ref).Implies)); !present {
		found, present = f.find(root, ref.Base())
	}
	found.Name = ref.Name
	return found, present
}

// madeOf lists the resolved entries of a release in which a written entry of this name would have a part.
func (f forest) madeOf(header Release, written wire.Ref) []record {
	if len(header.Selectors) > 0 {
		isOther := func(r record) bool { return !release.MadeOf(r.ref(), written) }
		return slices.DeleteFunc(f.records(header.ResolvedManifest), isOther)
	}
	if found, present := f.find(header.ResolvedManifest, written); present {
		return []record{found}
	}
	return nil
}

// Who is what selectors know of an instance.
func (i *Instance) Who() selector.Who {
	return selector.WhoAt(i.Name, i.Address, DecodeLabels(i.Labels))
}

// DecodeLabels takes them as an instance's row has them.
func DecodeLabels(stored string) (labels map[string]string) {
	_ = json.Unmarshal([]byte(stored), &labels) // a report's labels were encoded
	return labels
}

// Reached says whether a release gives an instance other files or items. Nil stands for all instances.
type Reached func(*Instance) bool

// Has asks it.
func (r Reached) Has(instance *Instance) bool { return r == nil || r(instance) }

// Reach says whom a revision's change reaches. It reads no content, and is nil once the release before is pruned.
func (q Queries) Reach(scopeID, revision int64) (*release.Reach, error) {
	delta, err := again(func() (release.Delta, error) {
		header, err := q.Release(scopeID, revision)
		if err != nil || !header.Partial || header.Previous == 0 {
			return release.Delta{}, err
		}
		return q.outlinesBetween(scopeID, header.Previous, revision)
	})
	if IsPruned(err) {
		return nil, nil
	}
	addressOf := func(address []byte) string { return string(address) }
	return release.ReachOf(delta, release.Changed(delta.Before, delta.After), addressOf), err
}
