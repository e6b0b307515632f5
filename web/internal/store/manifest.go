package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// A manifest lists a set of entries as a tree of parts. A part is JSON, stored like any content under its SHA-256,
// so releases share every part in which they agree. The hash of an entry's name says in which part it stands,
// and the same entries always make the same tree. One changed entry thus costs one part on each level.
const (
	maxPartEntries = 32
	branches       = 16
)

// part holds entries in the order of their refs or, if they would be too many, the addresses of its branches.
// An empty branch has none. A part that has been read is shared, and never modified.
type part struct {
	Entries  []record `json:"entries,omitempty"`
	Branches []string `json:"branches,omitempty"`
}

// record is an entry as a manifest has it.
type record struct {
	EntryColumns `gorm:"embedded"`
	HoldsSecret  bool     `json:"holdsSecret,omitempty"`
	Inherited    []string `json:"inherited,omitempty" gorm:"serializer:json"`
	Uses         []string `json:"uses,omitempty" gorm:"serializer:json"`
}

// branchOf says which branch holds an entry, in a part so many levels below the root.
func branchOf(ref wire.Ref, depth int) int {
	return int(sha256.Sum256([]byte(ref.String()))[depth] % branches)
}

// encode returns a part's stored form, and its address.
func (p part) encode() (address string, data []byte) {
	data, _ = json.Marshal(p) // strings and booleans always encode
	return wire.Digest(data), data
}

// buildManifest gives keep each part of the records' manifest, and returns the address of its root.
func buildManifest(records []record, keep func(address string, data []byte)) string {
	slices.SortFunc(records, func(a, b record) int { return a.ref().Compare(b.ref()) })
	return buildPart(records, 0, keep)
}

func buildPart(records []record, depth int, keep func(address string, data []byte)) string {
	built := part{Entries: records}
	if len(records) > maxPartEntries {
		var shares [branches][]record
		for _, r := range records {
			branch := branchOf(r.ref(), depth)
			shares[branch] = append(shares[branch], r)
		}
		built = part{Branches: make([]string, branches)}
		for branch, share := range shares {
			if len(share) > 0 {
				built.Branches[branch] = buildPart(share, depth+1, keep)
			}
		}
	}
	address, data := built.encode()
	keep(address, data)
	return address
}

// forest holds parts by address.
type forest map[string]part

// readManifests reads every part of the manifests with these roots.
func (q Queries) readManifests(roots ...string) (forest, error) {
	return q.readParts(roots, func(p part, _ int) []string { return p.Branches })
}

// readPaths reads only the parts that lead to one entry in each manifest.
func (q Queries) readPaths(roots []string, ref wire.Ref) (forest, error) {
	return q.readParts(roots, func(p part, depth int) []string { return []string{p.Branches[branchOf(ref, depth)]} })
}

// readParts takes one query for each level that is not in the cache.
func (q Queries) readParts(roots []string, follow func(branching part, depth int) []string) (forest, error) {
	if slices.Contains(roots, "") {
		return nil, errors.New("a stored release has no manifest")
	}
	parts := forest{}
	for level, depth := roots, 0; len(level) > 0; depth++ {
		level = slices.Compact(slices.Sorted(slices.Values(level)))
		if err := q.readLevel(level, parts); err != nil {
			return nil, err
		}
		var below []string
		for _, address := range level {
			if parts[address].Branches != nil {
				below = append(below, follow(parts[address], depth)...)
			}
		}
		level = slices.DeleteFunc(below, func(address string) bool { return address == "" })
	}
	return parts, nil
}

func (q Queries) readLevel(addresses []string, into forest) error {
	decode := func(address string, data []byte) error {
		var p part
		if err := json.Unmarshal(data, &p); err != nil {
			return fmt.Errorf("the stored manifest %s is damaged: %w", address, err)
		}
		into[address] = p
		q.store.parts.add(address, p, 2*len(data))
		return nil
	}
	var unread []string
	for _, address := range addresses {
		if p, cached := q.store.parts.get(address); cached {
			into[address] = p
			continue
		}
		data, justWritten := q.store.contents.get(address)
		if !justWritten {
			unread = append(unread, address)
		} else if err := decode(address, data); err != nil {
			return err
		}
	}
	return q.eachStored(q.db.Table("contents"), unread, decode)
}

// records lists the entries of a manifest that has been read whole, in no order.
func (f forest) records(root string) []record {
	records := slices.Clone(f[root].Entries)
	for _, branch := range f[root].Branches {
		records = append(records, f.records(branch)...)
	}
	return records
}

// find looks an entry up in a manifest of which at least its path has been read.
func (f forest) find(root string, ref wire.Ref) (record, bool) {
	p := f[root]
	for depth := 0; p.Branches != nil; depth++ {
		p = f[p.Branches[branchOf(ref, depth)]]
	}
	at, found := slices.BinarySearchFunc(p.Entries, ref, func(r record, ref wire.Ref) int { return r.ref().Compare(ref) })
	if !found {
		return record{}, false
	}
	return p.Entries[at], true
}

// addresses lists those of all the parts, and of all the content that they name.
func (f forest) addresses() map[string]bool {
	addresses := map[string]bool{}
	for address, p := range f {
		addresses[address] = true
		for _, r := range p.Entries {
			addresses[r.Address] = true
		}
	}
	return addresses
}
