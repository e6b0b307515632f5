package delivery

import (
	"encoding/json"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rollcall-config/rollcall/internal/pack"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxParcels is how many different updates a view keeps that has no overrides. A fleet needs two or three.
const maxParcels = 16

// parcel is one update, for all who need the same. Each of its forms is encoded when it is first asked for.
type parcel struct {
	update wire.Update
	// packable says that some entry might be packed.
	packable, holdsSecret bool
	json, binary, message func() []byte
	// codings holds the forms as they are compressed for HTTP.
	codings sync.Map
}

func newParcel(update wire.Update) *parcel {
	return &parcel{
		update:      update,
		packable:    slices.ContainsFunc(update.Entries, pack.Fit),
		holdsSecret: slices.ContainsFunc(update.Entries, func(entry wire.Entry) bool { return entry.Secret }),
		binary:      sync.OnceValue(func() []byte { return wire.Encode(&update) }),
		message:     sync.OnceValue(func() []byte { return wire.Encode(&wire.Message{Update: &update}) }),
		json: sync.OnceValue(func() []byte {
			data, _ := json.Marshal(update) // strings, numbers and bytes always encode
			return data
		}),
	}
}

// route is what an update depends on, within a view.
type route struct {
	// base is nil for the whole release.
	offered, base *loaded
	rewound       bool
	// fromCopy says that the instance may have had base from elsewhere, or before an entry of it was made secret.
	fromCopy bool
}

// holds says whether the cursor is at this view and its offer.
func (v *view) holds(cursor wire.Cursor, offered *loaded) bool {
	return cursor.Epoch == v.epoch && cursor.Generation == v.scope.Generation && cursor.Release == offered.uid
}

// route leads from a cursor to the offered release. The database must have confirmed a view that is behind the cursor.
func (v *view) route(cursor wire.Cursor, offered *loaded) route {
	base := v.base(cursor.Release)
	return route{
		offered: offered, base: base, fromCopy: base != nil && cursor.Epoch != v.epoch,
		rewound: cursor.Epoch == v.epoch && cursor.Generation > v.scope.Generation,
	}
}

// plainParcel has each entry's own content.
func (v *view) plainParcel(way route) *parcel {
	return recent(v, way, func() *parcel { return newParcel(v.update(way)) })
}

func (v *view) update(way route) wire.Update {
	update := wire.Update{
		Epoch: v.epoch, Generation: v.scope.Generation, Rewound: way.rewound,
		Release: way.offered.uid, Revision: way.offered.revision, Canary: v.isCanary(way.offered),
		Entries: []wire.Entry{}, Digest: way.offered.digest,
	}
	if way.base == nil {
		update.Entries = append(update.Entries, way.offered.entries...)
		return update
	}
	update.Base = way.base.uid
	for _, entry := range way.offered.entries {
		had, _ := way.base.find(entry.Ref)
		same := had.Digest == entry.Digest && had.Format == entry.Format && had.Charset == entry.Charset
		if !same || had.Secret != entry.Secret || entry.Secret && way.fromCopy {
			update.Entries = append(update.Entries, entry)
		}
	}
	for _, entry := range way.base.entries {
		if _, kept := way.offered.find(entry.Ref); !kept {
			update.Deleted = append(update.Deleted, entry.Ref)
		}
	}
	return update
}

type recentKey struct{}

// recent makes a value once for a view, while its key is among the last that were asked for. Clients choose the keys.
func recent[T any](v *view, key any, work func() T) T {
	kept, _ := Derive(&Held{view: v}, recentKey{}, func() (*lru.Cache[any, any], error) { // fails only for no room
		return lru.New[any, any](v.room())
	})
	return onceIn(kept, key, work)
}
