package sdk

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const folderPollInterval = 300 * time.Millisecond

// folderSource is local mode.
type folderSource struct {
	dir   string
	log   *slog.Logger
	apply func(context.Context, *client.Release) error
	tried chan struct{} // closed after the first reading

	mu     sync.Mutex
	status client.Status
}

func newFolderSource(dir string, log *slog.Logger, apply func(context.Context, *client.Release) error) *folderSource {
	return &folderSource{dir: dir, log: log, apply: apply, tried: make(chan struct{}), status: client.Status{Watch: "local"}}
}

// reading is what a folder held at one time.
type reading struct {
	entries []wire.Entry
	err     error
}

func (r reading) same(other reading) bool {
	return fmt.Sprint(r.err) == fmt.Sprint(other.err) && slices.EqualFunc(r.entries, other.entries, sameContent)
}

// Run takes a change only after reading it twice, because an editor may be halfway through saving.
func (f *folderSource) Run(ctx context.Context) error {
	var last reading
	last.entries, last.err = f.read()
	_ = f.take(ctx, last) // WaitReady returns it
	close(f.tried)
	for taken := last; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(folderPollInterval):
		}
		var now reading
		if now.entries, now.err = f.read(); now.same(last) && !now.same(taken) {
			if err := f.take(ctx, now); err != nil {
				f.log.Error("keeping the config that runs", "error", err)
			}
			taken = now
		}
		last = now
	}
}

func (f *folderSource) read() ([]wire.Entry, error) {
	entries, err := readFolder(f.dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		if entries[i], err = resolve(entries[i], &client.Release{Entries: entries}); err != nil {
			return nil, fmt.Errorf("folder %s: %s: %w", f.dir, entries[i].Name, err)
		}
	}
	return entries, err
}

// resolve fills in a local file's references as a publish would, each from the first release that has the item.
func resolve(entry wire.Entry, from ...*client.Release) (wire.Entry, error) {
	if entry.Kind != wire.File {
		return entry, nil
	}
	var missing error
	file, err := fileOf(entry).Resolve(func(key string) (string, bool) {
		for _, release := range from {
			if item, ok := release.Entry(wire.Ref{Kind: wire.Item, Name: key}); ok {
				entry.Secret = entry.Secret || item.Secret
				return string(item.Content), true
			}
		}
		missing = fmt.Errorf("${rollcall:%s} names no item", key)
		return "", false
	})
	entry.Content, entry.Digest = file.Content, wire.Digest(file.Content)
	return entry, cmp.Or(err, missing)
}

func (f *folderSource) take(ctx context.Context, r reading) error {
	revision := f.Status().Revision + 1
	release := &client.Release{ID: strconv.FormatInt(revision, 10), Revision: revision, Entries: r.entries}
	err := r.err
	if err == nil {
		if err = f.apply(ctx, release); err != nil {
			err = fmt.Errorf("folder %s: %w: %w", f.dir, ErrRejected, err)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.status.LastError = err; err == nil {
		f.status.Release, f.status.Revision = release.ID, revision
	}
	return err
}

func (f *folderSource) WaitReady(ctx context.Context) error {
	select {
	case <-f.tried:
		return f.Status().LastError
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *folderSource) Status() client.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

// SetDrift, SetExit and ReportNow have no server to tell.
func (f *folderSource) SetDrift(string)           {}
func (f *folderSource) SetExit(wire.Exit, string) {}
func (f *folderSource) ReportNow(context.Context) {}

// readFolder returns sorted entries. A file of no known format is text.
func readFolder(dir string) ([]wire.Entry, error) {
	if children, err := os.ReadDir(dir); err != nil || len(children) == 0 {
		return nil, err
	}
	edit, err := bundle.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("folder %s: %w", dir, err)
	}
	var entries []wire.Entry
	for _, change := range edit.Entries {
		entry := newEntry(change.Kind, change.Name, change.Content)
		if entry.IsOverride() { // an export has them, for instances of the fleet
			continue
		}
		if entry.Kind == wire.File {
			implied, _ := format.ByName(entry.Name)
			entry.Format = cmp.Or(change.Format, string(implied), string(format.Text))
			unread := format.File{Format: format.Format(entry.Format)}
			if entry.Charset, err = unread.CharsetFor(entry.Content, change.Charset); err != nil {
				return nil, fmt.Errorf("folder %s: %s: %w", dir, entry.Name, err)
			}
			entry.Format = string(fileOf(entry).AsNamed(entry.Name).Format)
			entry.Content = fileOf(entry).Escaped().Content
			entry.Digest = wire.Digest(entry.Content)
		}
		entries = append(entries, entry)
	}
	sortEntries(entries)
	return entries, nil
}

func newEntry(kind wire.Kind, name string, content []byte) wire.Entry {
	return wire.Entry{Ref: wire.Ref{Kind: kind, Name: name}, Content: content, Digest: wire.Digest(content)}
}

func sortEntries(entries []wire.Entry) {
	slices.SortFunc(entries, func(a, b wire.Entry) int { return a.Compare(b.Ref) })
}
