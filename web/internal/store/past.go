package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Past says where the past contents of one of a scope's own entries stand: all that it has had, but for the bytes
// that it has in the stable release.
type Past struct {
	Scope Scope
	Ref   wire.Ref
	// Current is zero if the stable release lacks the entry.
	Current release.Entry
	// Names are those that it has had, in order. Namesakes are the last names of other entries that have had its own.
	Names, Namesakes []string
	// Releases are those that hold a past content or were resolved from one, by scope id and revision.
	Releases map[int64]map[int64]Spots
	// Holders and Drafters have unpublished content for the entry, be it past or new.
	Holders  []Holder
	Drafters []string

	identities map[wire.Ref]bool
	// versions are the past contents, by address.
	versions map[string]EntryColumns
}

// Spots are the entries of one release that hold a past content, on each [Side].
type Spots [2][]wire.Ref

// MadeOf names, in order, the files into which the scope's own releases resolved a past value of the item.
func (p Past) MadeOf() []string {
	files := map[string]bool{}
	for _, spots := range p.Releases[p.Scope.ID] {
		for _, ref := range spots[Resolved] {
			if ref.Kind != p.Ref.Kind {
				files[ref.Base().Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(files))
}

// Holds says whether a release cannot be read whole once they are gone.
func (p Past) Holds(scopeID, revision int64) bool {
	_, holds := p.Releases[scopeID][revision]
	return holds
}

// Covers says whether an unpublished change is to the entry.
func (p Past) Covers(entry release.Entry) bool {
	return p.identities[entry.Identity()] || entry.Ref == p.Ref
}

// PastOf follows an entry through its renames. A name stands for the entry that had it last, and for those that
// were deleted under it.
func (q Queries) PastOf(scope Scope, ref wire.Ref) (Past, error) {
	p := Past{
		Scope: scope, Releases: map[int64]map[int64]Spots{},
		Ref: ref, versions: map[string]EntryColumns{},
	}
	source, err := q.readHistory(scope.ID)
	if err != nil {
		return p, err
	}
	p.identify(source)
	current, err := q.findCurrent(&p, source)
	if err != nil {
		return p, err
	}
	// By revision, the names under which the scope has a past content.
	doomed, names := map[int64][]wire.Ref{}, map[string]bool{}
	isEntry := source.parts.selector(func(r record) bool { return p.identities[r.identity()] })
	for revision, header := range source.headers {
		for _, own := range isEntry(header.OwnManifest) {
			names[own.Name] = true
			if !current[own.Address] && !isPurged(own.Address) {
				p.versions[own.Address], doomed[revision] = own.EntryColumns, append(doomed[revision], own.ref())
			}
		}
	}
	p.Names = slices.Sorted(maps.Keys(names))
	p.locate(scope, source, doomed)
	if p.Holders, p.Drafters, err = q.holdersOf(p); err != nil {
		return p, err
	}
	return p, q.locateInDescendants(&p, doomed)
}

// history is a scope's releases with all the parts of their manifests.
type history struct {
	headers map[int64]Release
	parts   forest
}

func (q Queries) readHistory(scopeID int64) (h history, err error) {
	headers, err := q.manifestHeaders(scopeID)
	if err != nil {
		return h, err
	}
	h.headers = make(map[int64]Release, len(headers))
	for _, header := range headers {
		h.headers[header.Revision] = header
	}
	h.parts, err = q.readManifests(slices.Concat(manifestsOf(headers, Own), manifestsOf(headers, Resolved))...)
	return h, err
}

// selector returns a function that lists the wanted records of a manifest, and looks at no part twice.
func (f forest) selector(wanted func(record) bool) (list func(root string) []record) {
	known := map[string][]record{"": nil}
	list = func(address string) []record {
		found, listed := known[address]
		if listed {
			return found
		}
		for _, r := range f[address].Entries {
			if wanted(r) {
				found = append(found, r)
			}
		}
		for _, branch := range f[address].Branches {
			found = append(found, list(branch)...)
		}
		known[address] = found
		return found
	}
	return list
}

// identify settles which entries the name stands for.
func (p *Past) identify(source history) {
	// The stable release comes first, since a later one may have been turned back.
	newestFirst := slices.SortedFunc(maps.Keys(source.headers), func(a, b int64) int { return cmp.Compare(b, a) })
	newestFirst = slices.Insert(newestFirst, 0, p.Scope.Stable)
	var holders []wire.Ref
	for _, revision := range newestFirst {
		own, present := source.parts.find(source.headers[revision].OwnManifest, p.Ref)
		if present && !slices.Contains(holders, own.identity()) {
			holders = append(holders, own.identity())
		}
	}
	lastNames := map[wire.Ref]string{}
	isHolder := source.parts.selector(func(r record) bool { return slices.Contains(holders, r.identity()) })
	for _, revision := range newestFirst {
		for _, own := range isHolder(source.headers[revision].OwnManifest) {
			lastNames[own.identity()] = cmp.Or(lastNames[own.identity()], own.Name)
		}
	}
	p.identities = map[wire.Ref]bool{}
	for i, identity := range holders {
		if i == 0 || lastNames[identity] == p.Ref.Name {
			p.identities[identity] = true
		} else {
			p.Namesakes = append(p.Namesakes, lastNames[identity])
		}
	}
}

// findCurrent sets Current, and returns the addresses that its bytes can have.
func (q Queries) findCurrent(p *Past, source history) (map[string]bool, error) {
	isEntry := source.parts.selector(func(r record) bool { return p.identities[r.identity()] })
	stable, err := q.setOf(isEntry(source.headers[p.Scope.Stable].OwnManifest))
	addresses := map[string]bool{}
	for _, ref := range release.Refs(stable) {
		p.Current = stable[ref]
		for _, address := range q.addressesFor(p.Current.Content) {
			addresses[address] = true
		}
	}
	return addresses, err
}

// addressesFor gives where some bytes would stand in plain text, and as a secret.
func (q Queries) addressesFor(content []byte) []string {
	if q.store.key == nil {
		return []string{q.Digest(content)}
	}
	return []string{q.Digest(content), q.store.key.Address(content)}
}

func (q Queries) locateInDescendants(p *Past, doomed map[int64][]wire.Ref) error {
	pins, err := all[releaseAncestor](q.db.Where("ancestor_id = ?", p.Scope.ID))
	if err != nil {
		return err
	}
	inherited := map[int64]map[int64][]wire.Ref{}
	for _, pin := range pins {
		if refs := doomed[pin.AncestorRevision]; len(refs) > 0 {
			if inherited[pin.ScopeID] == nil {
				inherited[pin.ScopeID] = map[int64][]wire.Ref{}
			}
			inherited[pin.ScopeID][pin.Revision] = refs
		}
	}
	for id, refs := range inherited {
		scope, err := q.ScopeByID(id)
		if err != nil {
			return err
		}
		h, err := q.readHistory(id)
		if err != nil {
			return err
		}
		p.locate(scope, h, refs)
	}
	return nil
}

// locate adds the releases of the scope or of a descendant, given the names under which each has a past content
// among its layers.
func (p *Past) locate(scope Scope, h history, doomed map[int64][]wire.Ref) {
	isSource, source := scope.ID == p.Scope.ID, p.Scope.Name().String()
	usesName := h.parts.selector(func(r record) bool {
		return p.Ref.Kind == wire.Item && slices.ContainsFunc(r.Uses, func(key string) bool {
			return slices.Contains(p.Names, key)
		})
	})
	for revision, refs := range doomed {
		header := h.headers[revision]
		var spots Spots
		var made []record
		for _, ref := range refs {
			if isSource {
				spots[Own] = append(spots[Own], ref)
			}
			resolved := h.parts.madeOf(header, ref)
			present := len(resolved) > 0
			resolved = slices.DeleteFunc(resolved, func(r record) bool {
				return !isSource && !slices.Contains(r.Inherited, source)
			})
			// An item is missing there if a value was moved into it later.
			if present && len(resolved) == 0 {
				continue
			}
			made = append(made, resolved...)
			for _, file := range usesName(header.ResolvedManifest) {
				if slices.Contains(file.Uses, ref.Name) {
					made = append(made, file)
				}
			}
		}
		for _, r := range made {
			// A layer above may have replaced all that differed.
			now, _ := h.parts.find(h.headers[scope.Stable].ResolvedManifest, r.ref())
			if r.Address != now.Address && !isPurged(r.Address) {
				spots[Resolved] = append(spots[Resolved], r.ref())
			}
		}
		if p.Releases[scope.ID] == nil {
			p.Releases[scope.ID] = map[int64]Spots{}
		}
		p.Releases[scope.ID][revision] = spots
	}
}

// EachVersion visits the past contents, and keeps few of them in memory.
func (q Queries) EachVersion(p Past, visit func(release.Entry)) error {
	return q.eachOf(p.versions, visit)
}

// eachOf takes entries by their addresses.
func (q Queries) eachOf(versions map[string]EntryColumns, visit func(release.Entry)) error {
	const atOnce = 20
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(versions)), atOnce) {
		err := q.eachStored(q.db.Table("contents"), chunk, func(address string, plain []byte) error {
			visit(versions[address].entry(map[string][]byte{address: plain}))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// holdersOf lists the schedules and change requests, and the authors of the drafts, that have content for the entry.
func (q Queries) holdersOf(p Past) (holders []Holder, authors []string, err error) {
	const hasContent = "scope_id = ? AND kind = ? AND address <> ''"
	held, err := all[heldChange](q.db.Where(hasContent, p.Scope.ID, p.Ref.Kind).Order("holder"))
	if err != nil {
		return nil, nil, err
	}
	for _, row := range held {
		if p.Covers(row.entry(nil)) && !isPurged(row.Address) {
			holders = append(holders, row.Holder)
		}
	}
	drafted, err := all[draftChange](q.db.Omit("data").Where(hasContent, p.Scope.ID, p.Ref.Kind).Order("author"))
	for _, row := range drafted {
		if p.Covers(row.entry(nil)) && !isPurged(row.Address) {
			authors = append(authors, row.Author)
		}
	}
	return slices.Compact(holders), slices.Compact(authors), err
}
