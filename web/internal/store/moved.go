package store

import (
	"bytes"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// HideMoved takes the values that have moved into secret items out of a scope's releases before a revision,
// out of its descendants', and out of its unpublished changes. The entries that instances get keep their bytes,
// and gain no item: only the own entries do, so that they still resolve to the same.
func (tx *Tx) HideMoved(scope Scope, before int64, hiding *release.Hiding) error {
	m := moving{hiding: hiding, source: scope, versions: map[EntryColumns]movedVersion{}}
	for _, m.ref = range append([]wire.Ref{hiding.File.Ref}, hiding.Aliases...) {
		if err := m.rewritePublished(tx, before); err != nil {
			return err
		}
	}
	return m.rewriteUnpublished(tx)
}

func (m moving) rewritePublished(tx *Tx, before int64) error {
	m.at = map[int64]movedVersion{}
	err := tx.rewriteReleases(m.source.ID, func(r *rewriter, header Release) (Release, error) {
		if header.Revision >= before {
			return header, nil
		}
		return m.rewriteOwn(r, header)
	})
	if err != nil {
		return err
	}
	return m.rewriteDescendants(tx)
}

// moving carries one [release.Hiding] out.
type moving struct {
	hiding *release.Hiding
	source Scope
	// ref is the name under which the file is looked for in releases.
	ref wire.Ref
	// versions says what becomes of each of the file's own versions, and at the same by the source's revisions.
	versions map[EntryColumns]movedVersion
	at       map[int64]movedVersion
}

// movedVersion is a [release.Hidden] as records: the file's, and then its items'. It is empty if the version stays.
type movedVersion []record

func (m moving) rewriteOwn(r *rewriter, header Release) (Release, error) {
	own, present := r.parts.find(header.OwnManifest, m.ref)
	if !present || own.Secret || isPurged(own.Address) || !m.hiding.Covers(own.entry(nil)) {
		return header, nil
	}
	moved, err := m.versionOf(r, own.EntryColumns)
	if err != nil {
		return header, err
	}
	m.at[header.Revision] = moved
	for _, added := range moved {
		header.OwnManifest = r.put(header.OwnManifest, 0, added)
	}
	return m.rewriteResolved(r, header, moved, "")
}

func (m moving) versionOf(r *rewriter, own EntryColumns) (movedVersion, error) {
	if moved, known := m.versions[own]; known {
		return moved, nil
	}
	contents, err := r.tx.contents([]string{own.Address})
	if err != nil {
		return nil, err
	}
	var moved movedVersion
	for _, entry := range entriesOf(m.hiding.Hide(own.entry(contents))) {
		columns, err := r.tx.columnsOf(entry)
		if err != nil {
			return nil, err
		}
		r.fresh[columns.Address] = r.tx.store.newBlob(columns.Address, entry.Content, entry.Secret)
		moved = append(moved, record{EntryColumns: columns})
	}
	m.versions[own] = moved
	return moved, nil
}

func entriesOf(hidden release.Hidden) []release.Entry {
	if hidden.File.Kind == "" {
		return nil
	}
	return slices.AppendSeq([]release.Entry{hidden.File}, maps.Values(hidden.Items))
}

// rewriteResolved encrypts the file and the variants that were resolved from a version. In a descendant, from is the
// scope that they must have inherited it from.
func (m moving) rewriteResolved(r *rewriter, header Release, moved movedVersion, from string) (_ Release, err error) {
	if len(moved) == 0 {
		return header, nil
	}
	for _, file := range r.parts.madeOf(header, m.ref) {
		if from != "" && !slices.Contains(file.Inherited, from) {
			continue
		}
		if header, err = rewriteMade(r, header, file, moved); err != nil {
			return header, err
		}
	}
	return header, nil
}

func rewriteMade(r *rewriter, header Release, file record, moved movedVersion) (_ Release, err error) {
	if !file.Secret && !file.HoldsSecret {
		if file.Address, err = r.encrypt(file.Address); err != nil {
			return header, err
		}
	}
	file.Secret, file.Uses = file.Secret || moved[0].Secret, slices.Clone(file.Uses)
	for _, item := range moved[1:] {
		file.HoldsSecret, file.Uses = true, append(file.Uses, item.Name)
	}
	slices.Sort(file.Uses)
	header.ResolvedManifest = r.put(header.ResolvedManifest, 0, file)
	return header, nil
}

func (m moving) rewriteDescendants(tx *Tx) error {
	rows, err := all[releaseAncestor](tx.db.Where("ancestor_id = ?", m.source.ID))
	if err != nil {
		return err
	}
	// By a descendant's id, and then by its revision.
	inherited := map[int64]map[int64]movedVersion{}
	for _, row := range rows {
		if inherited[row.ScopeID] == nil {
			inherited[row.ScopeID] = map[int64]movedVersion{}
		}
		inherited[row.ScopeID][row.Revision] = m.at[row.AncestorRevision]
	}
	for scopeID, at := range inherited {
		err := tx.rewriteReleases(scopeID, func(r *rewriter, header Release) (Release, error) {
			return m.rewriteResolved(r, header, at[header.Revision], m.source.Name().String())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m moving) rewriteUnpublished(tx *Tx) error {
	drafts, err := tx.Drafts(m.source.ID)
	if err != nil {
		return err
	}
	const hasFile = "scope_id = ? AND kind = 'file' AND NOT secret AND address <> '' " +
		"AND (name = ? OR COALESCE(NULLIF(first_name, ''), name) = ?)"
	file := []any{m.source.ID, m.hiding.File.Name, m.hiding.File.Identity().Name}
	var authors []string
	err = tx.db.Model(&draftChange{}).Where(hasFile, file...).Distinct().Pluck("author", &authors).Error
	if err != nil {
		return err
	}
	for _, author := range authors {
		if err := m.rewriteDraft(drafts, author); err != nil {
			return err
		}
	}
	var holders []Holder
	err = tx.db.Model(&heldChange{}).Where(hasFile, file...).Distinct().Pluck("holder", &holders).Error
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if err := m.rewriteHeld(tx, holder); err != nil {
			return err
		}
	}
	return nil
}

func (m moving) rewriteDraft(drafts Drafts, author string) error {
	changes, err := drafts.Draft(m.source.ID, author)
	if err != nil {
		return err
	}
	replacements, err := m.replacements(drafts.Queries, changes)
	if err != nil {
		return err
	}
	return drafts.Save(author, replacements)
}

func (m moving) rewriteHeld(tx *Tx, holder Holder) error {
	changes, err := tx.HeldChanges(m.source.ID, holder)
	if err != nil {
		return err
	}
	replacements, err := m.replacements(tx.Queries, changes)
	if err != nil || len(replacements) == 0 {
		return err
	}
	replaced := setOfRefs(RefsOf(replacements))
	changes = slices.DeleteFunc(changes, func(held Held) bool { return replaced[held.Ref] })
	if err := tx.DropAllHeld(m.source.ID, holder); err != nil {
		return err
	}
	return tx.Hold(m.source.ID, holder, append(changes, replacements...))
}

// replacements hides the values in the file among these changes. A new value of a key becomes a change to its item.
func (m moving) replacements(q Queries, changes []Held) ([]Held, error) {
	isFile := func(held Held) bool { return !held.Deleted && !held.Secret && m.hiding.Covers(held.Entry) }
	file := changes[slices.IndexFunc(changes, isFile)]
	if file.Purged {
		return nil, nil
	}
	base, err := q.OwnEntries(m.source.ID, file.Base)
	if err != nil {
		return nil, err
	}
	var replacements []Held
	for _, entry := range entriesOf(m.hiding.Hide(file.Entry)) {
		isIn := func(set release.Set) bool { return bytes.Equal(entry.Content, set[entry.Ref].Content) }
		if entry.Kind == wire.File || !isIn(base) && !isIn(m.hiding.Items) {
			replacements = append(replacements, Held{Entry: entry, Base: file.Base})
		}
	}
	return replacements, nil
}
