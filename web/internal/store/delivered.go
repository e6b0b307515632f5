package store

import (
	"errors"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/vault"
)

// Current is a scope with its stable release, as they stood at one moment.
type Current struct {
	Epoch string
	// Scope is zero if there is none of the name, and Stable before its first release.
	Scope  Scope   `gorm:"embedded"`
	Stable Release `gorm:"embedded"`
}

// Current reads it in one query.
func (q Queries) Current(name wire.Scope) (Current, error) {
	var current Current
	err := q.db.Raw(`SELECT store.epoch, s.*, r.* FROM store LEFT JOIN scopes s ON s.folded_node = ?
		LEFT JOIN releases r ON r.scope_id = s.id AND r.revision = s.stable`, FoldedNode(name)).Scan(&current).Error
	switch {
	case err != nil:
		return Current{}, err
	case current.Scope.Name() != name:
		return Current{Epoch: current.Epoch}, nil
	case current.Stable.Revision != current.Scope.Stable || current.Stable.Pruned:
		return Current{}, q.absent(current.Scope.ID, current.Scope.Stable)
	}
	return current, nil
}

// Imprint stands for all that instances get of an entry: two entries with equal imprints are the same to them.
type Imprint struct {
	address   string
	format    format.Format
	charset   string
	sensitive bool
}

// Digest is that of the entry's content. Only what is encrypted has to be hashed for it.
func (i Imprint) Digest(content []byte) string {
	if vault.IsAddress(i.address) {
		return wire.Digest(content)
	}
	return i.address
}

// Imprints are by entry.
type Imprints map[wire.Ref]Imprint

// ResolvedBeyond gives the imprints of all the entries that instances get of a release.
// It reads only the entries whose imprint differs from the known one.
func (q Queries) ResolvedBeyond(header Release, known Imprints) (all Imprints, fresh release.Set, err error) {
	fresh, err = again(func() (set release.Set, err error) {
		all, set, err = q.resolvedBeyond(header.ResolvedManifest, known)
		if !errors.Is(err, errContentGone) {
			return set, err
		}
		if header, err = q.Release(header.ScopeID, header.Revision); err != nil {
			return nil, err
		}
		return nil, errContentGone
	})
	return all, fresh, err
}

func (q Queries) resolvedBeyond(manifest string, known Imprints) (Imprints, release.Set, error) {
	parts, err := q.readManifests(manifest)
	if err != nil {
		return nil, nil, err
	}
	all := make(Imprints, len(known))
	var unknown []record
	for _, r := range parts.records(manifest) {
		imprint := Imprint{r.Address, r.Format, r.Charset, r.Secret || r.HoldsSecret}
		all[r.ref()] = imprint
		if known[r.ref()] != imprint {
			unknown = append(unknown, r)
		}
	}
	fresh, err := q.setOf(unknown)
	return all, fresh, err
}
