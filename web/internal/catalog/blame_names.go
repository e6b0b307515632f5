package catalog

import (
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// touch is a release that changed an entry, with the entry's name before it and in it.
type touch struct {
	store.Release
	was, is wire.Ref
}

// touchesOf is [store.Queries.EntryHistory] that goes on under the old name at each rename.
func touchesOf(q store.Queries, scope store.Scope, ref wire.Ref, before int64, limit int,
) (touches []touch, unknown int64, err error) {
	renamings, err := q.Renamings(scope.ID)
	if err != nil {
		return nil, 0, err
	}
	// The last has no revision, and stands for the start of the history.
	for _, renaming := range append(renamings, store.Release{}) {
		old := renaming.Renamed.Renames().Inverse().Of(ref)
		if old == ref && renaming.Revision != 0 {
			continue
		}
		if renaming.Revision < before {
			past, err := q.EntryHistoryFrom(scope.ID, store.Resolved, ref, renaming.Revision, before, limit-len(touches))
			if err != nil {
				return nil, 0, err
			}
			for _, header := range past.Changes {
				touches = append(touches, touchOf(header, ref))
			}
			if past.Unknown != 0 {
				return touches, past.Unknown, nil
			}
			before = renaming.Revision
		}
		ref = old
	}
	return touches, 0, nil
}

func touchOf(header store.Release, ref wire.Ref) touch {
	renames := header.Renamed.Renames()
	if old := renames.Inverse().Of(ref); old != ref {
		return touch{header, old, ref}
	}
	return touch{header, ref, renames.Of(ref)}
}
