package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	cacheVersion  = 1
	stableSuffix  = ".stable.json"
	canarySuffix  = ".canary.json"
	earlierSuffix = ".earlier.json"
	tokenSuffix   = ".token"
	tempSuffix    = ".tmp"
)

// cache keeps last good copies, in a folder for each scope and a file for each list of servers.
// A copy serves any client that has one of its servers: that tells installations apart
// without asking them, and survives a change to the list. A cache with no dir keeps nothing.
type cache struct {
	dir, name string
	scope     string
	servers   []string
	tokenHash string
}

// savedCopy is the content of a cache file.
type savedCopy struct {
	Version    int          `json:"version"`
	Scope      string       `json:"scope"`
	Servers    []string     `json:"servers"`
	TokenHash  string       `json:"tokenHash"`
	Release    string       `json:"release"`
	Revision   int64        `json:"revision"`
	Canary     bool         `json:"canary"`
	Generation int64        `json:"generation"`
	Digest     string       `json:"digest"`
	Entries    []wire.Entry `json:"entries"`
}

func newCache(options Options) cache {
	if options.CacheDir == "" {
		return cache{}
	}
	servers := slices.Sorted(slices.Values(options.Servers))
	return cache{
		dir:   filepath.Join(options.CacheDir, options.Scope.Node()),
		name:  wire.Digest([]byte(strings.Join(servers, " ")))[:16],
		scope: options.Scope.String(), servers: servers,
		tokenHash: hashToken(options.Token),
	}
}

// hashToken has a prefix, which keeps this from being the hash that the server stores.
func hashToken(token string) string { return wire.Digest([]byte("rollcall cache " + token)) }

// vouchFor notes a token that a server has accepted for the scope, so that the copies count as saved under it.
func (c cache) vouchFor(token string) error {
	if c.dir == "" {
		return nil
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return replaceFile(filepath.Join(c.dir, c.name+tokenSuffix), []byte(hashToken(token)))
}

func (c cache) vouchedFor() bool {
	return slices.ContainsFunc(c.files(tokenSuffix), func(file fs.FileInfo) bool {
		noted, err := os.ReadFile(filepath.Join(c.dir, file.Name()))
		return err == nil && string(noted) == c.tokenHash
	})
}

// save keeps a canary beside the stable copy, and a stable release in place of both.
func (c cache) save(release *Release) error {
	if c.dir == "" {
		return nil
	}
	content, err := json.Marshal(savedCopy{
		Version: cacheVersion, Scope: c.scope, Servers: c.servers, TokenHash: c.tokenHash,
		Release: release.ID, Revision: release.Revision, Canary: release.Canary, Generation: release.generation,
		Digest: wire.ReleaseDigest(release.Entries), Entries: release.Entries,
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	c.removeAbandoned()
	base := filepath.Join(c.dir, c.name)
	if release.Canary {
		return replaceFile(base+canarySuffix, content)
	}
	if err := replaceFile(base+stableSuffix, content); err != nil {
		return err
	}
	if err := os.Remove(base + canarySuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replaceFile writes with mode 0600, all or nothing. It does without renameio, which does not build on Windows.
func replaceFile(path string, content []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "*"+tempSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // not every system can, and the worst outcome is the copy before this one
		dir.Close()
	}
	return nil
}

// removeAbandoned removes what a crash left. A recent file may be another process's work.
func (c cache) removeAbandoned() {
	for _, file := range c.files(tempSuffix) {
		if time.Since(file.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}

// files lists the newest first.
func (c cache) files(suffix string) []fs.FileInfo {
	if c.dir == "" {
		return nil
	}
	var files []fs.FileInfo
	entries, _ := os.ReadDir(c.dir) // a folder that cannot be read holds no copy; saving says why
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

// loadAll returns the newest stable copy and the earlier one, as far as it has them, or else the newest canary.
// The error is about files that it passed over.
// After a refusal, only a copy saved under the same token counts: a mistyped token should fail, not start from old config.
func (c cache) loadAll(refused bool) ([]*Release, error) {
	var copies []*Release
	var problems []error
	addNewest := func(suffix string) {
		for _, file := range c.files(suffix) {
			path := filepath.Join(c.dir, file.Name())
			release, err := c.read(path, refused)
			if release != nil {
				copies = append(copies, release)
				return
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", path, err))
			}
		}
	}
	addNewest(stableSuffix)
	addNewest(earlierSuffix)
	if copies == nil {
		addNewest(canarySuffix)
	}
	return slices.CompactFunc(copies, func(a, b *Release) bool { return a.ID == b.ID }), errors.Join(problems...)
}

// newest returns the copy that was saved last and can be read, or nil. It is for a base, whose result is verified.
func (c cache) newest() *Release {
	for _, head := range append(c.heads(canarySuffix), c.heads(stableSuffix)...) {
		if release, _ := c.read(head.path, false); release != nil { // what is wrong with a copy is logged if it has to run
			return release
		}
	}
	return nil
}

func (c cache) owns(saved savedCopy) bool {
	return saved.Scope == c.scope && slices.ContainsFunc(saved.Servers, func(server string) bool { return slices.Contains(c.servers, server) })
}

// generation is the highest that any copy was received at, or 0.
func (c cache) generation() (highest int64) {
	for _, head := range append(c.heads(stableSuffix), c.heads(canarySuffix)...) {
		highest = max(highest, head.Generation)
	}
	return highest
}

// copyHead is a copy without its entries.
type copyHead struct {
	savedCopy
	path     string
	modified time.Time
}

// heads lists this cache's own copies, the newest first. It leaves out what cannot be read: loading says why.
func (c cache) heads(suffix string) []copyHead {
	var heads []copyHead
	for _, file := range c.files(suffix) {
		path := filepath.Join(c.dir, file.Name())
		if saved, err := readHead(path); err == nil && c.owns(saved) {
			heads = append(heads, copyHead{saved, path, file.ModTime()})
		}
	}
	return heads
}

func (c cache) newestHead(suffix string) (head copyHead, found bool) {
	if heads := c.heads(suffix); len(heads) > 0 {
		return heads[0], true
	}
	return copyHead{}, false
}

// readHead stops reading where a copy's entries start.
func readHead(path string) (saved savedCopy, err error) {
	file, err := os.Open(path)
	if err != nil {
		return saved, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 16<<10))
	if err != nil {
		return saved, err
	}
	head, _, _ := bytes.Cut(start, []byte(`,"entries":`))
	err = json.Unmarshal(append(head, '}'), &saved)
	return saved, err
}

// read returns nil for a copy that is someone else's.
func (c cache) read(path string, refused bool) (*Release, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var saved savedCopy
	if err := json.Unmarshal(content, &saved); err != nil {
		return nil, err
	}
	if saved.Version != cacheVersion {
		return nil, fmt.Errorf("it has version %d, and this program reads version %d", saved.Version, cacheVersion)
	}
	if !c.owns(saved) || refused && saved.TokenHash != c.tokenHash && !c.vouchedFor() {
		return nil, nil
	}
	release, err := assemble(nil, &wire.Update{
		Release: saved.Release, Revision: saved.Revision, Canary: saved.Canary, Digest: saved.Digest, Entries: saved.Entries,
	})
	if err != nil || release.ID == "" || release.Revision < 1 {
		return nil, errors.New("it is damaged")
	}
	release.FromCache = true
	return release, nil
}
