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
func touchesOf(q store.Queries, scope store.Scope, ref wire.Ref, before int64, limit int) ([]touch, error) {
	renamings, err := q.Renamings(scope.ID)
	if err != nil {
		return nil, err
	}
	var touches []touch
	// The last has no revision, and stands for the start of the history.
	for _, renaming := range append(renamings, store.Release{}) {
		old, renamed := renaming.Renamed.Renames().Inverse()[ref]
		if !renamed && renaming.Revision != 0 {
			continue
		}
		if renaming.Revision < before {
			headers, err := q.EntryHistoryFrom(scope.ID, store.Resolved, ref, renaming.Revision, before, limit-len(touches))
			if err != nil {
				return nil, err
			}
			for _, header := range headers {
				touches = append(touches, touchOf(header, ref))
			}
			before = renaming.Revision
		}
		ref = old
	}
	return touches, nil
}

func touchOf(header store.Release, ref wire.Ref) touch {
	renames := header.Renamed.Renames()
	if old, arrived := renames.Inverse()[ref]; arrived {
		return touch{header, old, ref}
	}
	return touch{header, ref, renames.Of(ref)}
}
