package store

import (
	"maps"

	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Packer hashes, encodes and encrypts releases before the write lock is taken, so that storing them is only inserts.
type Packer struct {
	q Queries
	// made holds what has been packed so far, which releases of different scopes share.
	made blobs
	// named holds the addresses that the scope packed last names already: in the store, or in what was packed for it.
	scopeID int64
	named   map[string]bool
}

// NewPacker makes a Packer that works within these queries' snapshot.
func (q Queries) NewPacker() *Packer { return &Packer{q: q, made: blobs{}} }

// Packed is a release's content, ready to be stored.
type Packed struct {
	own, resolved string
	// fresh is what the release before it does not name.
	fresh blobs
}

// Pack prepares a scope's next release. stored is one that the scope has in the store, or zero if it has none.
// All that a Packer has packed must be stored together, and only if no history has been encrypted in those scopes since.
func (p *Packer) Pack(scopeID int64, stored Release, own, resolved release.Set) (Packed, error) {
	if err := p.turnTo(scopeID, stored); err != nil {
		return Packed{}, err
	}
	packed := Packed{fresh: blobs{}}
	keep := func(address string, plain []byte, sealed bool) {
		if p.named[address] {
			return
		}
		p.named[address] = true
		if _, made := p.made[address]; !made {
			p.made[address] = p.q.store.newBlob(address, plain, sealed)
		}
		packed.fresh[address] = p.made[address]
	}
	var err error
	if packed.own, err = p.manifest(own, keep); err != nil {
		return Packed{}, err
	}
	packed.resolved, err = p.manifest(resolved, keep)
	return packed, err
}

func (p *Packer) turnTo(scopeID int64, stored Release) error {
	if p.scopeID == scopeID {
		return nil
	}
	p.scopeID, p.named = scopeID, map[string]bool{}
	if stored.Revision == 0 {
		return nil
	}
	parts, err := p.q.readManifests(stored.OwnManifest, stored.ResolvedManifest)
	p.named = parts.addresses()
	return err
}

func (p *Packer) manifest(set release.Set, keep func(address string, plain []byte, sealed bool)) (string, error) {
	records := make([]record, 0, len(set))
	for _, entry := range set {
		if entry.Purged {
			return "", release.NeedsPurged(entry.Ref)
		}
		columns, err := p.q.columnsOf(entry)
		if err != nil {
			return "", err
		}
		keep(columns.Address, entry.Content, entry.Sensitive())
		records = append(records, record{columns, entry.HoldsSecret, entry.Inherited, entry.Uses})
	}
	return buildManifest(records, func(address string, data []byte) { keep(address, data, false) }), nil
}

// NewRelease is all that is stored of a release.
type NewRelease struct {
	Header    Release
	Ancestors []release.Ancestor
	Content   Packed
}

// Stored is the header as the store has it.
func (r NewRelease) Stored() Release {
	header := r.Header
	header.OwnManifest, header.ResolvedManifest = r.Content.own, r.Content.resolved
	return header
}

// InsertReleases stores releases in a few statements, however many there are.
func (tx *Tx) InsertReleases(releases ...NewRelease) error {
	fresh := blobs{}
	var headers []Release
	var ancestors []releaseAncestor
	var uses []contentUse
	for _, r := range releases {
		header := r.Stored()
		headers = append(headers, header)
		for layer, a := range r.Ancestors {
			ancestors = append(ancestors, releaseAncestor{header.ScopeID, header.Revision, layer, a.ScopeID, a.Revision, a.ParentRank})
		}
		maps.Copy(fresh, r.Content.fresh)
		for address := range r.Content.fresh {
			uses = append(uses, contentUse{address, header.ScopeID})
		}
	}
	if err := tx.writeBlobs(fresh); err != nil {
		return err
	}
	if err := tx.addUses(uses); err != nil {
		return err
	}
	if err := insert(pipelined(tx.db), headers); err != nil {
		return err
	}
	return insert(pipelined(tx.db), ancestors)
}
