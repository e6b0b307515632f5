package sdk

import (
	"io/fs"
	"slices"
	"sync"
	"testing/fstest"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk/internal/decode"
)

// Snapshot is one release, and never changes. As an [fs.FS] it holds the release's files.
type Snapshot struct {
	client  *Client
	release *client.Release
	values  []*decoded // nil before the first release

	once  sync.Once
	files fstest.MapFS
}

func newSnapshot(c *Client, release *client.Release) *Snapshot {
	return &Snapshot{client: c, release: release}
}

// Revision returns the release's number. It goes down when a rollout turns back.
func (s *Snapshot) Revision() int64 { return s.release.Revision }

// File returns a copy of a file's exact bytes, and whether the release has the file.
func (s *Snapshot) File(name string) ([]byte, bool) {
	entry, ok := s.release.Entry(wire.Ref{Kind: wire.File, Name: name})
	return slices.Clone(entry.Content), ok
}

// Item returns an item's value, and whether the release has the item.
func (s *Snapshot) Item(key string) (string, bool) {
	entry, ok := s.release.Entry(wire.Ref{Kind: wire.Item, Name: key})
	return string(entry.Content), ok
}

// Files returns the names of the files, sorted.
func (s *Snapshot) Files() []string {
	var names []string
	for _, entry := range s.release.Entries {
		if entry.Kind == wire.File {
			names = append(names, entry.Name)
		}
	}
	return names
}

// Items returns a copy of all items.
func (s *Snapshot) Items() map[string]string {
	items := map[string]string{}
	for _, entry := range s.items() {
		items[entry.Name] = string(entry.Content)
	}
	return items
}

// Open implements [fs.FS].
func (s *Snapshot) Open(name string) (fs.File, error) {
	s.once.Do(func() {
		s.files = fstest.MapFS{}
		for _, entry := range s.release.Entries {
			if entry.Kind == wire.File {
				s.files[entry.Name] = &fstest.MapFile{Data: entry.Content, Mode: 0o444}
			}
		}
	})
	return s.files.Open(name)
}

// items is never nil: having no items is not an error.
func (s *Snapshot) items() []wire.Entry {
	first, _ := slices.BinarySearchFunc(s.release.Entries, wire.Ref{Kind: wire.Item}, wire.Entry.Compare)
	return append([]wire.Entry{}, s.release.Entries[first:]...)
}

func fileOf(entry wire.Entry) format.File {
	return format.File{Format: format.Format(entry.Format), Charset: entry.Charset, Content: entry.Content}
}

func itemKey(entry wire.Entry) format.Key {
	return format.Key{Name: entry.Name, Value: string(entry.Content), Type: format.String}
}

func itemTree(items []wire.Entry) map[string]any {
	keys := make([]format.Key, len(items))
	for i, entry := range items {
		keys[i] = itemKey(entry)
	}
	return decode.Nest(keys)
}

// sameContent says whether two entries read the same.
func sameContent(a, b wire.Entry) bool {
	return a.Ref == b.Ref && a.Digest == b.Digest && a.Format == b.Format && a.Charset == b.Charset
}
