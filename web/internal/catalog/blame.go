package catalog

import (
	"cmp"
	"math"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxKeyScan is how many changes of an entry one call searches for changes of a key.
const maxKeyScan = 200

// KeyHistory lists the releases that changed one entry, or one key of it, under its earlier names too.
func KeyHistory(q store.Queries, scope store.Scope, query adminapi.KeyHistoryQuery) (history adminapi.KeyHistory, err error) {
	ref := wire.Ref{Kind: wire.Kind(query.Kind), Name: query.Name}
	if query.For != "" {
		all, err := parseFor(query.For)
		if err != nil {
			return history, err
		}
		ref = ref.For(all.Strings()...)
	} else if spelt, err := wire.OverrideName(ref.Name, ""); err == nil {
		ref.Name = spelt
	}
	touches, unknown, err := touchesOf(q, scope, ref, cmp.Or(query.Before, math.MaxInt64), maxKeyScan+1)
	if err != nil {
		return history, err
	}
	b := blame{q: q.InPassing(), scope: scope, key: query.Key, read: map[moment]sighting{}}
	b.keys = format.NewKeyReader(query.Key)
	if b.key != "" {
		now, err := b.shown(moment{scope.Stable, ref})
		if err != nil {
			return history, err
		}
		if !now[ref].Secret {
			b.keys = format.NewKeyReaderOf(query.Key, now[ref].File)
		}
	}
	var found []store.Release
	for i, header := range touches {
		if i == maxKeyScan || len(found) == query.Limit {
			history.Before = header.Revision + 1
			break
		}
		change, err := b.changeBy(header)
		if err != nil {
			return history, err
		}
		if header.is != ref {
			change.Name = header.is.Name
		}
		if change.Change != "" {
			found, history.Changes = append(found, header.Release), append(history.Changes, change)
		}
	}
	if history.Before == 0 {
		history.PrunedAt = unknown
	}
	described, err := DescribeReleases(q, found, scope)
	for i := range described {
		history.Changes[i].Release = described[i]
	}
	return history, err
}

// blame follows one entry through a scope's revisions, and reads it once in each.
type blame struct {
	q     store.Queries
	scope store.Scope
	key   string
	keys  *format.KeyReader
	read  map[moment]sighting
}

// moment is a revision, with the name that the entry has there.
type moment struct {
	revision int64
	ref      wire.Ref
}

// sighting is what people may see of the entry in one revision.
type sighting struct {
	present, secret, purged bool
	// value is that of the key or the item, or nil.
	value *string
}

// changeBy has no Change if the release left the key alone. It compares what is shown, so it tells nothing of a secret's keys.
func (b blame) changeBy(header touch) (adminapi.KeyChange, error) {
	after, err := b.at(moment{header.Revision, header.is})
	if err != nil {
		return adminapi.KeyChange{}, err
	}
	before, err := b.at(moment{header.Previous, header.was})
	if err != nil {
		return adminapi.KeyChange{}, err
	}
	change := adminapi.KeyChange{Old: before.value, New: after.value, OldPurged: before.purged, NewPurged: after.purged}
	renamed := header.was != header.is
	if renamed {
		change.From = header.was.Name
	}
	wholeEntry := b.key == "" || before.secret || after.secret || before.purged || after.purged
	existed, exists := before.value != nil, after.value != nil
	if wholeEntry {
		existed, exists = before.present, after.present
	}
	switch {
	case renamed && wholeEntry:
		change.Change = release.Renamed
	case !existed && exists:
		change.Change = "added"
	case existed && !exists:
		change.Change = "deleted"
	case wholeEntry, exists && *before.value != *after.value:
		change.Change = "changed"
	}
	return change, nil
}

func (b blame) at(where moment) (sighting, error) {
	if seen, known := b.read[where]; known {
		return seen, nil
	}
	shown, err := b.shown(where)
	if err != nil {
		return sighting{}, err
	}
	entry, present := shown[where.ref]
	seen := sighting{present: present, secret: entry.Secret, purged: entry.Purged}
	switch {
	case !present || entry.Secret || entry.Purged:
	case where.ref.Kind == wire.Item:
		seen.value = new(string(entry.Content))
	case b.key != "" && entry.Format.Structured():
		if value, found := b.keys.Value(entry.File); found {
			seen.value = new(strings.Clone(value)) // or it would keep the whole text in memory
		}
	}
	b.read[where] = seen
	return seen, nil
}

// shown reads the other entries only where a secret must be taken out of this one.
func (b blame) shown(where moment) (release.Set, error) {
	exact, err := b.q.ResolvedEntry(b.scope.ID, where.revision, where.ref)
	if err != nil || !exact[where.ref].HoldsSecret {
		return exact, err
	}
	v, err := loadRevision(b.q, b.scope, where.revision)
	if err != nil {
		return nil, err
	}
	return v.layers.Shown(exact), nil
}
