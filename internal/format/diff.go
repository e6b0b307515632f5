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
	typed := old.format == new.format
	var changes []KeyChange
	for _, key := range new.Keys {
		switch was, ok := old.Lookup(key.Name); {
		case !ok:
			changes = append(changes, KeyChange{Key: key.Name, New: pointerTo(key.Value)})
		case was.Value != key.Value || typed && was.Type != key.Type:
			changes = append(changes, KeyChange{Key: key.Name, Old: pointerTo(was.Value), New: pointerTo(key.Value)})
		}
	}
	for _, key := range old.Keys {
		if _, ok := new.Lookup(key.Name); !ok {
			changes = append(changes, KeyChange{Key: key.Name, Old: pointerTo(key.Value)})
		}
	}
	return changes
}

func pointerTo(value string) *string { return &value }
