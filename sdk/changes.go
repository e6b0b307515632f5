package sdk

import (
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxBacklog is how many releases wait for one listener. Further ones merge with the last.
const maxBacklog = 256

// Change is the difference between two releases.
type Change struct {
	Old, New *Snapshot
	// Files names the files that were added, changed or deleted, even if only in a comment.
	Files []string
	// Keys holds the keys of those files, file by file and each in its own order, and then the items.
	// Files that have no keys, such as text and XML, have none here.
	Keys []KeyChange
}

// ChangeKind says what happened to a key.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Changed ChangeKind = "changed"
	Deleted ChangeKind = "deleted"
)

// KeyChange is a change to an item, or to one key of a file.
type KeyChange struct {
	// File is empty for an item.
	File string
	// Key is an item's key, or a flat name such as pool.max or hosts[0].
	Key  string
	Kind ChangeKind
	// Old is empty for an added key, and New for a deleted one.
	Old, New string
	// Secret says that the values must stay out of logs.
	Secret bool
}

// String describes the change, without the values of a secret.
func (k KeyChange) String() string {
	text := k.Key + " " + string(k.Kind)
	if k.File != "" {
		text = k.File + ": " + text
	}
	switch {
	case k.Secret:
		return text
	case k.Kind == Added:
		return text + ": " + k.New
	case k.Kind == Changed:
		return text + ": " + k.Old + " -> " + k.New
	}
	return text
}

// OnChange calls listen for each accepted release that changes something, from the one after the start on.
//
// Calls come one at a time and in order, on a goroutine of their own, so a slow listener delays nobody.
// If it falls more than 256 releases behind, later ones are merged into one change. A panic in it is logged.
// After stop or [Client.Close], neither of which waits for a call that is under way, no more calls begin.
func (c *Client) OnChange(listen func(Change)) (stop func()) {
	return c.listen(&changeQueue{client: c, listen: listen}, func(*Snapshot) {})
}

// changeQueue has a goroutine only while it has work.
type changeQueue struct {
	client *Client
	listen func(Change)

	mu      sync.Mutex
	waiting []*Snapshot
	busy    bool
	ended   bool
}

func (q *changeQueue) changed(old, next *Snapshot) {
	if old.values == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting[:min(len(q.waiting), maxBacklog-1)], next)
	if !q.busy {
		q.busy = true
		go q.deliver(old)
	}
}

func (q *changeQueue) end() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting, q.ended = nil, true
}

func (q *changeQueue) deliver(old *Snapshot) {
	for next := q.take(); next != nil; old, next = next, q.take() {
		change := compare(old, next)
		q.mu.Lock()
		ended := q.ended
		q.mu.Unlock()
		if ended || change.Files == nil && change.Keys == nil {
			continue
		}
		if err := contain(q.client.log, false, func() error { q.listen(change); return nil }); err != nil {
			q.client.log.Error("a change listener failed", "error", client.Mask(err.Error(), old.release, next.release))
		}
	}
}

func (q *changeQueue) take() (next *Snapshot) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy = len(q.waiting) > 0; q.busy {
		next = q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
	return next
}

func compare(old, next *Snapshot) Change {
	var refs []wire.Ref
	for _, entry := range slices.Concat(old.release.Entries, next.release.Entries) {
		refs = append(refs, entry.Ref)
	}
	slices.SortFunc(refs, wire.Ref.Compare)

	change := Change{Old: old, New: next}
	for _, ref := range slices.Compact(refs) {
		before, _ := old.release.Entry(ref)
		after, _ := next.release.Entry(ref)
		if sameContent(before, after) {
			continue
		}
		key := KeyChange{Secret: before.Secret || after.Secret}
		if ref.Kind == wire.Item {
			change.Keys = append(change.Keys, key.of(format.KeyChange{Key: ref.Name, Old: itemValue(before), New: itemValue(after)}))
			continue
		}
		key.File, change.Files = ref.Name, append(change.Files, ref.Name)
		for _, diff := range format.DiffNames(keysOf(before), keysOf(after)) {
			change.Keys = append(change.Keys, key.of(diff))
		}
	}
	return change
}

func (k KeyChange) of(diff format.KeyChange) KeyChange {
	k.Key = diff.Key
	switch {
	case diff.Old == nil:
		k.Kind, k.New = Added, *diff.New
	case diff.New == nil:
		k.Kind, k.Old = Deleted, *diff.Old
	default:
		k.Kind, k.Old, k.New = Changed, *diff.Old, *diff.New
	}
	return k
}

// itemValue is nil for the zero entry, which stands for a missing one.
func itemValue(entry wire.Entry) *string {
	if entry.Name == "" {
		return nil
	}
	return new(string(entry.Content))
}

// keysOf is nil for a file that is missing or has no keys. Servers publish no file that does not parse.
func keysOf(entry wire.Entry) *format.Document {
	if file := fileOf(entry); file.Format.Structured() {
		if document, err := file.Parse(); err == nil {
			return document
		}
	}
	return nil
}
