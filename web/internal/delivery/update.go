package delivery

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	eventStart = "event: " + wire.UpdateEvent + "\ndata: "
	eventEnd   = "\n\n"
)

// event is an update as a server-sent event.
type event []byte

func (e event) json() []byte { return e[len(eventStart) : len(e)-len(eventEnd)] }

type bodyKey struct {
	offered, base *loaded
	rewound       bool
}

// holds says whether the cursor is at this view and its offer.
func (v *view) holds(cursor wire.Cursor, offered *loaded) bool {
	return cursor.Epoch == v.epoch && cursor.Generation == v.scope.Generation && cursor.Release == offered.uid
}

// update takes an instance from its cursor to the offered release. The database must have confirmed a view that is behind the cursor.
func (v *view) update(cursor wire.Cursor, offered *loaded) event {
	key := bodyKey{offered, v.base(cursor.Release), cursor.Epoch == v.epoch && cursor.Generation > v.scope.Generation}
	encode, found := v.bodies.Load(key)
	if !found {
		encode, _ = v.bodies.LoadOrStore(key, sync.OnceValue(func() event { return v.encode(key) }))
	}
	return encode.(func() event)()
}

func (v *view) encode(key bodyKey) event {
	update := wire.Update{
		Epoch: v.epoch, Generation: v.scope.Generation, Rewound: key.rewound, Release: key.offered.uid, Revision: key.offered.revision,
		Canary: key.offered == v.candidate, Entries: append([]wire.Entry{}, key.offered.entries...), Digest: key.offered.digest,
	}
	if key.base != nil {
		update.Base = key.base.uid
		update.Entries = slices.DeleteFunc(update.Entries, func(entry wire.Entry) bool {
			had, _ := key.base.find(entry.Ref)
			return had.Digest == entry.Digest && had.Format == entry.Format && had.Charset == entry.Charset && had.Secret == entry.Secret
		})
		for _, entry := range key.base.entries {
			if _, kept := key.offered.find(entry.Ref); !kept {
				update.Deleted = append(update.Deleted, entry.Ref)
			}
		}
	}
	data, _ := json.Marshal(update) // strings, numbers and bytes always encode
	return slices.Concat([]byte(eventStart), data, []byte(eventEnd))
}
