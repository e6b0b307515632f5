package delivery

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/pack"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// packPatience is how long a release waits to be packed. It is half of what clients allow for an answer to begin.
	packPatience = 1500 * time.Millisecond
	// basePatience is how long the database has to give the release that patches are made against.
	basePatience = time.Second
)

// Packer makes patches and compresses content, once for all who ask a replica for the same.
type Packer struct {
	store    *store.Store
	logger   *slog.Logger
	patience time.Duration
	patches  atomic.Int64
	// Packing the largest file takes about 100 MiB, and reading a base takes a connection.
	packing, reading turns
}

// NewPacker starts nothing.
func NewPacker(st *store.Store, logger *slog.Logger) *Packer {
	return &Packer{store: st, logger: logger, patience: packPatience, packing: make(turns, 2), reading: make(turns, 4)}
}

// Patches counts those that this replica has made.
func (p *Packer) Patches() int64 { return p.patches.Load() }

// baseName is a release as a client names it. The id is what shows that the client has had it.
type baseName struct {
	uid      string
	revision int64
}

type packedKey struct {
	route
	// stored names a base of which the view has no outline.
	stored baseName
}

// parcel takes an instance from its cursor to the offered release.
func (p *Packer) parcel(v *view, cursor wire.Cursor, offered *loaded) *parcel {
	key := packedKey{route: v.route(cursor, offered)}
	plain := v.plainParcel(key.route)
	if !cursor.Packed || !plain.packable {
		return plain
	}
	if key.base == nil && cursor.Release != "" && cursor.Revision > 0 {
		key.stored = baseName{cursor.Release, cursor.Revision}
	}
	return p.packed(v, key).within(p.patience, plain)
}

func (p *Packer) packed(v *view, key packedKey) *job[*parcel] {
	return recent(v, key, func() *job[*parcel] { return start(func() *parcel { return p.pack(v, key) }) })
}

func (p *Packer) pack(v *view, key packedKey) *parcel {
	way, name := key.route, key.stored
	if way.base != nil {
		name = baseName{way.base.uid, way.base.revision}
	}
	before := p.read(v.scope.ID, name)
	if key.stored.uid != "" {
		if before == nil { // all with an unknown base share the whole release
			return p.packed(v, packedKey{route: way}).result()
		}
		way.base, way.fromCopy = outlineOf(name, before), true
	}
	update := v.update(way)
	for i, entry := range update.Entries {
		if !pack.Fit(entry) {
			continue
		}
		had := before[entry.Ref]
		base := wire.Entry{Content: had.Content, Secret: had.Sensitive()}
		if had.Purged || !pack.Fit(base) {
			update.Entries[i] = p.whole(v, entry)
			continue
		}
		outlined, _ := way.base.find(entry.Ref)
		update.Entries[i] = p.patch(v, outlined.Digest, base, entry)
	}
	return newParcel(update)
}

type patchKey struct {
	wire.Ref
	from, to string
}

// patch is made once for all the results that differ only in other entries. from is the digest of base.
func (p *Packer) patch(v *view, from string, base, entry wire.Entry) wire.Entry {
	work := func() (packed wire.Entry) {
		if p.packing.take(func() { packed = pack.Patch(base, entry) }); packed.Packing != nil {
			p.patches.Add(1)
		}
		return packed
	}
	if !v.selects() {
		return work()
	}
	packed := recent(v, patchKey{entry.Ref, from, entry.Digest}, work)
	entry.Content, entry.Packing = packed.Content, packed.Packing
	return entry
}

// read returns a release's entries, or nil if it is not the one that was meant or cannot be had. It asks the database,
// and not the hub, since that knows what has since been made secret or purged.
func (p *Packer) read(scopeID int64, name baseName) (entries release.Set) {
	if name.uid == "" {
		return nil
	}
	p.reading.take(func() {
		ctx, cancel := context.WithTimeout(context.Background(), basePatience)
		defer cancel()
		q := p.store.With(ctx)
		header, err := q.Release(scopeID, name.revision)
		uid, variant := wire.SplitID(name.uid)
		if matched, sound := offer.ReleaseOf(header).Selectors.In(variant); err == nil && header.UID == uid && sound {
			if entries, err = q.ResolvedEntries(scopeID, name.revision); err == nil && len(header.Selectors) > 0 {
				entries = entries.For(matched.Has)
			}
		}
		if err != nil {
			p.logger.Debug("sending whole files, since their base cannot be read", "revision", name.revision, "error", err)
		}
	})
	return entries
}

// outlineOf gives a purged entry no digest, so that it differs from any.
func outlineOf(name baseName, entries release.Set) *loaded {
	outline := &loaded{uid: name.uid, revision: name.revision}
	for _, ref := range release.Refs(entries) {
		e := entries[ref]
		entry := wire.Entry{Ref: ref, Format: string(e.PlainestFormat()), Charset: e.Charset, Secret: e.Sensitive()}
		if !e.Purged {
			entry.Digest = wire.Digest(e.Content)
		}
		outline.entries = append(outline.entries, entry)
	}
	return outline
}

type wholeKey struct {
	wire.Ref
	digest string
}

func (p *Packer) whole(v *view, entry wire.Entry) wire.Entry {
	packed := once(v.bodies, wholeKey{entry.Ref, entry.Digest}, func() (packed wire.Entry) {
		p.packing.take(func() { packed = pack.Whole(entry) })
		return packed
	})
	entry.Content, entry.Packing = packed.Content, packed.Packing
	return entry
}

// once makes a value the first time that its key is asked for.
func once[T any](kept *sync.Map, key any, work func() T) T {
	value, found := kept.Load(key)
	if !found {
		value, _ = kept.LoadOrStore(key, sync.OnceValue(work))
	}
	return value.(func() T)()
}
