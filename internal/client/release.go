package client

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/pack"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// errUnfit marks an update that cannot be used, and that a pull of the whole release may put right.
var errUnfit = errors.New("the answer does not verify")

// Release is a whole release whose names and digests have been verified. Nobody may change it.
type Release struct {
	ID                string
	Revision          int64
	Canary, FromCache bool
	// generation is the one at which it was received.
	generation int64
	// received is how many bytes of content its update changed.
	received int
	// Entries are sorted by [wire.Ref.Compare].
	Entries []wire.Entry
}

// Entry finds a file or an item.
func (r *Release) Entry(ref wire.Ref) (wire.Entry, bool) {
	if i, found := slices.BinarySearchFunc(r.Entries, ref, wire.Entry.Compare); found {
		return r.Entries[i], true
	}
	return wire.Entry{}, false
}

// Mask hides the releases' secrets in text. A release may be nil.
func Mask(text string, releases ...*Release) string {
	var entries []wire.Entry
	for _, release := range releases {
		if release != nil {
			entries = append(entries, release.Entries...)
		}
	}
	return secrettext.New(entries).Mask(text)
}

// assemble builds the release that an update names. Entries that it leaves alone are shared with base.
func assemble(base *Release, update *wire.Update) (*Release, error) {
	if update.Base != "" && (base == nil || base.ID != update.Base) {
		return nil, fmt.Errorf("%w: it changes a release that this instance does not hold", errUnfit)
	}
	received, room := 0, wire.MaxReleaseSize
	for i := range update.Entries {
		entry := &update.Entries[i]
		if err := entry.Check(); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnfit, err)
		}
		if err := expand(entry, base, min(room, wire.MaxFileSize)); err != nil {
			return nil, fmt.Errorf("%w: %s: %w", errUnfit, entry.Ref, err)
		}
		if wire.Digest(entry.Content) != entry.Digest {
			return nil, fmt.Errorf("%w: the content of %s does not match its digest", errUnfit, entry.Ref)
		}
		received, room = received+len(entry.Content), max(room-len(entry.Content), 0)
	}
	entries := update.Entries
	if update.Base != "" {
		entries = appendKept(entries, base, update)
	}
	slices.SortFunc(entries, func(a, b wire.Entry) int { return a.Compare(b.Ref) })
	for i := 1; i < len(entries); i++ {
		if entries[i].Ref == entries[i-1].Ref {
			return nil, fmt.Errorf("%w: it holds %s twice", errUnfit, entries[i].Ref)
		}
	}
	if wire.ReleaseDigest(entries) != update.Digest {
		return nil, fmt.Errorf("%w: the entries do not match the digest of revision %d", errUnfit, update.Revision)
	}
	return &Release{ID: update.Release, Revision: update.Revision, Canary: update.Canary, generation: update.Generation, received: received, Entries: entries}, nil
}

// expand gives a packed entry its own content, of at most limit bytes. base may be nil.
func expand(entry *wire.Entry, base *Release, limit int) (err error) {
	if entry.Packing == nil {
		return nil
	}
	var had wire.Entry
	if base != nil {
		had, _ = base.Entry(entry.Ref)
	}
	entry.Content, err = pack.Expand(*entry, had.Content, limit)
	entry.Packing = nil
	return err
}

// appendKept adds the entries of base that the update leaves alone.
func appendKept(entries []wire.Entry, base *Release, update *wire.Update) []wire.Entry {
	touched := make(map[wire.Ref]bool, len(update.Entries)+len(update.Deleted))
	for _, entry := range update.Entries {
		touched[entry.Ref] = true
	}
	for _, ref := range update.Deleted {
		touched[ref] = true
	}
	for _, entry := range base.Entries {
		if !touched[entry.Ref] {
			entries = append(entries, entry)
		}
	}
	return entries
}
