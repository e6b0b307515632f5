package format

// KeyChange is a key whose value differs. Old is nil if it was added, and New if it was deleted.
type KeyChange struct {
	Key      string
	Old, New *string
	// OldType and NewType are set where the values are written alike, and only their types differ.
	OldType, NewType string
}

// DiffKeys returns the keys whose value or type differs: first those of new in its order, then the deleted ones.
// Documents are paired and numbered as by Align(new, old). Either version may be nil.
func DiffKeys(old, new *Document) []KeyChange {
	aligned := Align(new, old)
	return DiffNames(aligned[1], aligned[0])
}

// DiffNames is DiffKeys by names alone, for versions that are aligned or that are read by name.
func DiffNames(old, new *Document) []KeyChange {
	if old == nil {
		old = &Document{}
	}
	if new == nil {
		new = &Document{}
	}
	var changes []KeyChange
	kept, next := make([]bool, len(old.Keys)), 0
	for j, key := range new.Keys {
		i, ok := next, next < len(old.Keys) && old.Keys[next].Name == key.Name // most keys keep their order
		if !ok {
			i, ok = old.index()[key.Name]
		}
		if !ok {
			changes = append(changes, KeyChange{Key: key.Name, New: pointerTo(key.Value)})
			continue
		}
		kept[i], next = true, i+1
		was, oldType, newType := old.Keys[i], old.TypeAt(i), new.TypeAt(j)
		switch {
		case was.Value != key.Value:
			changes = append(changes, KeyChange{Key: key.Name, Old: pointerTo(was.Value), New: pointerTo(key.Value)})
		case differ(oldType, newType):
			value := pointerTo(key.Value)
			changes = append(changes, KeyChange{Key: key.Name, Old: value, New: value, OldType: oldType, NewType: newType})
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

// TypeAt says what, beside its text, makes the value of the key at a position in Keys: its [Type], its YAML tags,
// or "unquoted" for a reference, or a string such as yes, that may be read as something else.
// In .env and INI, it says what the reader works out, such as "expanded" for "$HOME" and not for '$HOME'.
func (d *Document) TypeAt(position int) string {
	if d.format.Flat() {
		return d.flatTypeAt(position)
	}
	key, n := d.Keys[position], d.places[position].node.original()
	switch {
	case d.format == YAML && tagsOf(d.places[position]) != "":
		return tagsOf(d.places[position]) + " " + string(key.Type)
	case n.style == bare && isReference(key.Value):
		return "unquoted"
	case d.format != YAML:
	case n.tag == "" && key.Type == String && n.style == bare && yamlDoubt(key.Value) != "":
		return "unquoted"
	}
	return string(key.Type)
}
