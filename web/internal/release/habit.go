package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// InHabit declares us-ascii for the new properties files among changes if all the others have it, as after an import
// from disconf. The application that reads those as ISO-8859-1 will read a new one alike.
func (l Layers) InHabit(changes []Change) []Change {
	if !slices.ContainsFunc(changes, l.addsUndeclaredProperties) || !l.keepToASCII() {
		return changes
	}
	changes = slices.Clone(changes)
	for i, change := range changes {
		if l.addsUndeclaredProperties(change) {
			changes[i].Charset = format.ASCII
		}
	}
	return changes
}

func (l Layers) addsUndeclaredProperties(change Change) bool {
	named, _ := format.ByName(change.Name)
	declared := change.Format != "" || change.Charset != ""
	if named != format.Properties || declared || change.Kind == wire.Item || change.Delete || change.RenameTo != nil {
		return false
	}
	return len(l.stack(wire.Ref{Kind: wire.File, Name: change.Name})) == 0
}

// keepToASCII says that there are properties files, and that each is delivered in us-ascii.
func (l Layers) keepToASCII() bool {
	isASCII := map[wire.Ref]bool{}
	for _, layer := range l {
		for ref, entry := range layer.Entries {
			if entry.Format == format.Properties {
				isASCII[ref] = isASCII[ref] || entry.Charset == format.ASCII
			}
		}
	}
	for _, is := range isASCII {
		if !is {
			return false
		}
	}
	return len(isASCII) > 0
}
