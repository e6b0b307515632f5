package format

import "slices"

// keyMerger works out what a file says once it has the changes of two sides.
type keyMerger struct {
	// piecemeal takes the deletion of a map for that of each key in it, so the other side may add to the map.
	piecemeal bool
	// exclusive takes even the same change on both sides for a conflict.
	exclusive bool

	files     []*meaning
	conflicts []string
	// addedByMe and addedByThem hold the names that only one side adds, by their loose spellings.
	addedByMe, addedByThem map[string]string
}

// run returns the merged meaning, and the names of the keys that conflict.
func (k *keyMerger) run(base, mine, theirs *meaning) (*meaning, []string) {
	k.files, k.addedByMe, k.addedByThem = []*meaning{theirs, mine, base}, map[string]string{}, map[string]string{}
	merged := k.members(base, mine, theirs, nil)
	var alike []string
	for spelling, name := range k.addedByThem {
		if mine, both := k.addedByMe[spelling]; both {
			alike = append(alike, name, mine)
		}
	}
	slices.Sort(alike)
	return merged, append(k.conflicts, slices.Compact(alike)...)
}

func (k *keyMerger) merge(base, mine, theirs *meaning, path []step) *meaning {
	oneDeletesAMap := base.isMap() && (mine == nil && theirs.isMap() || theirs == nil && mine.isMap())
	switch {
	case mine.isMap() && theirs.isMap():
		return k.members(base, mine, theirs, path)
	case base == nil && mine == nil:
		k.noteAdded(k.addedByThem, theirs, path)
		return theirs
	case base == nil && theirs == nil:
		k.noteAdded(k.addedByMe, mine, path)
		return mine
	case mine.equals(base):
		return theirs
	case theirs.equals(base), mine.equals(theirs) && !k.exclusive:
		return mine
	case keepsPlaces(base, mine) && keepsPlaces(base, theirs):
		return k.members(base, mine, theirs, path)
	case oneDeletesAMap:
		return k.remainder(base, mine, theirs, path)
	}
	k.conflict(path)
	return theirs
}

func (k *keyMerger) conflict(path []step) {
	k.conflicts = append(k.conflicts, flatName(path, k.files...))
}

// members merges two collections child by child. One of them may be missing.
func (k *keyMerger) members(base, mine, theirs *meaning, path []step) *meaning {
	own := theirs
	switch {
	case theirs == nil, mine != nil && theirs.ownEquals(base):
		own = mine
	case mine != nil && !mine.ownEquals(base) && !mine.ownEquals(theirs):
		k.conflict(path)
	}
	merged := &meaning{typ: own.typ, value: own.value, mark: own.mark}
	hasKeys := false
	for _, s := range stepsOf(theirs, mine, base) {
		if child := k.merge(base.child(s), mine.child(s), theirs.child(s), append(path, s)); child != nil {
			merged.put(s, child)
			hasKeys = hasKeys || !child.optional
		}
	}
	isLeftEmpty := func(m *meaning) bool { return m != nil && len(m.steps) == 0 }
	merged.optional = !hasKeys && (mine == nil || theirs == nil || !isLeftEmpty(mine) && !isLeftEmpty(theirs))
	return merged
}

// remainder is what is left of a map that one side deletes and the other changes.
func (k *keyMerger) remainder(base, mine, theirs *meaning, path []step) *meaning {
	known := len(k.conflicts)
	left := k.members(base, mine, theirs, path)
	// A map goes with its last key, but whoever deletes a whole section does not want a part of it back.
	if meets := len(k.conflicts) > known || !left.optional; meets && !k.piecemeal && !base.isOneKey() {
		k.conflict(path)
	}
	return left
}

// noteAdded lets run find one key that the sides add in two spellings: a.b and a: {b}, or max-pool and maxPool.
func (k *keyMerger) noteAdded(added map[string]string, m *meaning, path []step) {
	spelling := foldSpelling(route{steps: path[1:]}.name(false))
	added[path[0].key+"\x00"+spelling] = flatName(path, k.files...)
	if m.isMap() {
		for _, s := range m.steps {
			k.noteAdded(added, m.children[s], append(path, s))
		}
	}
}

// keepsPlaces reports whether changed is the list base with its items where they were, so that an index means the
// same in both. An item is taken to have moved if it has a value that another item has lost.
func keepsPlaces(base, changed *meaning) bool {
	if !base.isList() || !changed.isList() || len(base.steps) != len(changed.steps) {
		return false
	}
	type text struct{ below, value string }
	lost, gained := map[text]bool{}, map[text]bool{}
	for _, item := range base.steps {
		if changed.child(item) == nil {
			return false
		}
		eachDifference(base.child(item), changed.child(item), nil, func(path []step, was, is *meaning) {
			below := route{steps: path}.name(true)
			if was != nil && was.value != "" {
				lost[text{below, was.value}] = true
			}
			if is != nil && is.value != "" {
				gained[text{below, is.value}] = true
			}
		})
	}
	for moved := range gained {
		if lost[moved] {
			return false
		}
	}
	return true
}
