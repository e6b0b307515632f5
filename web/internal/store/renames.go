package store

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Renamed is the entries that a release renames for instances. It is stored as JSON.
type Renamed []Rename

// Rename is one of them.
type Rename struct {
	Kind wire.Kind `json:"kind"`
	From string    `json:"from"`
	To   string    `json:"to"`
	// FirstName is as in [release.Entry].
	FirstName string `json:"firstName"`
}

// RenamedBetween is the stored form of [release.RenamesBetween]. It is nil if there are none.
func RenamedBetween(before, after release.Set) (renamed Renamed) {
	renames := release.RenamesBetween(before, after)
	for _, from := range renames.Old() {
		renamed = append(renamed, Rename{from.Kind, from.Name, renames[from].Name, before[from].Identity().Name})
	}
	return renamed
}

// Renames is the inverse of [RenamedBetween].
func (r Renamed) Renames() release.Renames {
	renames := release.Renames{}
	for _, rename := range r {
		renames[wire.Ref{Kind: rename.Kind, Name: rename.From}] = wire.Ref{Kind: rename.Kind, Name: rename.To}
	}
	return renames
}

// Alias is a name that an entry has in some releases. In others the name may be another entry's.
type Alias struct {
	wire.Ref
	Identity wire.Ref
}

// Aliases lists, in order, the names that these renames have given or taken from an entry.
func (r Renamed) Aliases(identity wire.Ref) (aliases []Alias) {
	for _, rename := range r {
		if rename.Kind == identity.Kind && rename.FirstName == identity.Name {
			for _, name := range []string{rename.From, rename.To} {
				aliases = append(aliases, Alias{wire.Ref{Kind: rename.Kind, Name: name}, identity})
			}
		}
	}
	slices.SortFunc(aliases, func(a, b Alias) int { return a.Compare(b.Ref) })
	return slices.Compact(aliases)
}

// Renamings lists a scope's releases that rename entries, newest first, with their revisions and renames alone.
func (q Queries) Renamings(scopeID int64) ([]Release, error) {
	query := q.db.Select("revision", "renamed").Where("scope_id = ? AND renamed IS NOT NULL", scopeID)
	return all[Release](query.Order("revision DESC"))
}

func (c EntryColumns) identity() wire.Ref {
	return wire.Ref{Kind: c.Kind, Name: cmp.Or(c.FirstName, c.Name)}
}

// SealAlias is SealHistory for the releases in which the scope had an entry under another name.
func (tx *Tx) SealAlias(scope Scope, alias Alias) error {
	had := map[int64]bool{}
	err := tx.sealIn(scope.ID, scope, []wire.Ref{alias.Ref}, func(parts forest, header Release) bool {
		own, _ := parts.find(header.OwnManifest, alias.Ref)
		had[header.Revision] = own.identity() == alias.Identity
		return had[header.Revision]
	})
	if err != nil {
		return err
	}
	rows, err := all[releaseAncestor](tx.db.Where("ancestor_id = ?", scope.ID))
	if err != nil {
		return err
	}
	// By a descendant's id, and then by its revision.
	inherited := map[int64]map[int64]bool{}
	for _, row := range rows {
		if inherited[row.ScopeID] == nil {
			inherited[row.ScopeID] = map[int64]bool{}
		}
		inherited[row.ScopeID][row.Revision] = had[row.AncestorRevision]
	}
	for id, at := range inherited {
		err := tx.sealIn(id, scope, []wire.Ref{alias.Ref}, func(_ forest, header Release) bool { return at[header.Revision] })
		if err != nil {
			return err
		}
	}
	return nil
}

// MoveMarks lets a scope's specific marks follow what its new stable release renames.
func (tx *Tx) MoveMarks(scope *Scope, renamed Renamed) error {
	renames, marks := renamed.Renames(), slices.Clone(scope.Specific)
	for i, mark := range marks {
		marks[i].Name = renames.Of(wire.Ref{Kind: mark.Kind, Name: mark.Name}).Name
	}
	if slices.Equal(marks, scope.Specific) {
		return nil
	}
	scope.Specific = marks
	return tx.SaveScope(*scope)
}
