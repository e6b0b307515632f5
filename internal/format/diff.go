package format

// KeyChange is a key whose value differs. Old is nil if it was added, and New if it was deleted.
type KeyChange struct {
	Key      string
	Old, New *string
}

// DiffKeys returns the keys whose value or type differs: first those of new in
// its order, then the deleted ones. Either document may be nil.
func DiffKeys(old, new *Document) []KeyChange {
	if old == nil {
		old = &Document{}
	}
	if new == nil {
		new = &Document{}
	}
	typed := old.format.Family() == new.format.Family()
	var changes []KeyChange
	kept, next := make([]bool, len(old.Keys)), 0
	for _, key := range new.Keys {
		i, ok := next, next < len(old.Keys) && old.Keys[next].Name == key.Name // most keys keep their order
		if !ok {
			i, ok = old.index()[key.Name]
		}
		if !ok {
			changes = append(changes, KeyChange{Key: key.Name, New: pointerTo(key.Value)})
			continue
		}
		kept[i], next = true, i+1
		if was := old.Keys[i]; was.Value != key.Value || typed && was.Type != key.Type {
			changes = append(changes, KeyChange{Key: key.Name, Old: pointerTo(was.Value), New: pointerTo(key.Value)})
		}
	}
	for i, key := range old.Keys {
		if !kept[i] {
			changes = append(changes, KeyChange{Key: key.Name, Old: pointerTo(key.Value)})
		}
	}
	return changes
}

func pointerTo(value string) *string { return &value }
