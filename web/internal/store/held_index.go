package store

import "github.com/rollcall-config/rollcall/internal/wire"

// ByRef finds changes by their entries.
func ByRef(changes []Held) map[wire.Ref]Held {
	byRef := make(map[wire.Ref]Held, len(changes))
	for _, change := range changes {
		byRef[change.Ref] = change
	}
	return byRef
}
