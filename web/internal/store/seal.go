package store

import (
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// WasEverPlain says whether one of these entries stands unencrypted in some release of a scope.
func (q Queries) WasEverPlain(scopeID int64, refs []wire.Ref) (bool, error) {
	headers, err := q.manifestHeaders(scopeID)
	if err != nil {
		return false, err
	}
	roots := slices.Concat(manifestsOf(headers, Own), manifestsOf(headers, Resolved))
	hasVariants := slices.ContainsFunc(headers, func(header Release) bool { return len(header.Selectors) > 0 })
	parts, err := q.readParts(roots, func(p part, depth int) (paths []string) {
		if hasVariants {
			return p.Branches
		}
		for _, ref := range refs {
			paths = append(paths, p.Branches[branchOf(ref, depth)])
		}
		return paths
	})
	marked := marksOf(refs)
	for _, p := range parts {
		if slices.ContainsFunc(p.Entries, func(r record) bool { return !r.Secret && marked.cover(r.ref()) }) {
			return true, err
		}
	}
	return false, err
}

func (q Queries) manifestHeaders(scopeID int64) ([]Release, error) {
	query := q.db.Select("revision", "own_manifest", "resolved_manifest", "selectors")
	return all[Release](query.Where("scope_id = ? AND NOT pruned", scopeID))
}

func setOfRefs(refs []wire.Ref) map[wire.Ref]bool {
	set := make(map[wire.Ref]bool, len(refs))
	for _, ref := range refs {
		set[ref] = true
	}
	return set
}

// secretMarks are the entries that become secret, by their names without selectors.
type secretMarks map[wire.Ref][]wire.Ref

func marksOf(refs []wire.Ref) secretMarks {
	marks := secretMarks{}
	for _, ref := range refs {
		marks[ref.Base()] = append(marks[ref.Base()], ref)
	}
	return marks
}

// cover says whether an entry is marked, overrides one that is, or is a variant in which one has a part.
func (m secretMarks) cover(ref wire.Ref) bool {
	return slices.ContainsFunc(m[ref.Base()], func(mark wire.Ref) bool {
		return !mark.IsOverride() || release.MadeOf(ref, mark)
	})
}

// SealHistory makes entries secret in a scope's releases up to a revision,
// and encrypts whatever was resolved from them, in its descendants too.
func (tx *Tx) SealHistory(scope Scope, upTo int64, refs []wire.Ref) error {
	return tx.seal(scope, refs, func(_ forest, header Release) bool { return header.Revision <= upTo })
}

// SealDeleted is SealHistory for the releases in which the scope had an entry itself, and did not only inherit it.
func (tx *Tx) SealDeleted(scope Scope, ref wire.Ref) error {
	return tx.seal(scope, []wire.Ref{ref}, func(parts forest, header Release) bool {
		_, own := parts.find(header.OwnManifest, ref)
		return own
	})
}

// seal takes those of the scope's own releases that are chosen, and all of its descendants'.
func (tx *Tx) seal(scope Scope, refs []wire.Ref, chosen func(forest, Release) bool) error {
	var descendants []int64
	err := tx.db.Model(&releaseAncestor{}).Distinct().Where("ancestor_id = ?", scope.ID).Pluck("scope_id", &descendants).Error
	if err != nil {
		return err
	}
	for _, id := range append(descendants, scope.ID) {
		err := tx.sealIn(id, scope, refs, func(parts forest, header Release) bool {
			return id != scope.ID || chosen(parts, header)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sealIn takes the chosen releases of one scope, which is the source or a descendant.
func (tx *Tx) sealIn(scopeID int64, source Scope, refs []wire.Ref, chosen func(forest, Release) bool) error {
	s := &sealing{source: source, marked: marksOf(refs), scopeID: scopeID, rewritten: map[rewriting]string{}}
	return tx.rewriteReleases(scopeID, func(r *rewriter, header Release) (Release, error) {
		if !chosen(r.parts, header) {
			return header, nil
		}
		s.rewriter = r
		return s.rewriteRelease(header)
	})
}

// sealing rewrites the manifests of one scope: that whose entries have become secret, or a descendant.
type sealing struct {
	*rewriter
	source  Scope
	marked  secretMarks
	scopeID int64

	// rewritten holds each part's new address. Releases share most of their parts, so each is looked at once.
	rewritten map[rewriting]string
	// exposed holds the keys of the marked items that the release at hand has from the source, in order.
	exposed     []string
	markedItems func(root string) []record
}

// rewriting is a part, in the releases that have these exposed keys.
type rewriting struct{ address, exposed string }

// rewriteRelease treats both manifests alike. A descendant's own entries name no ancestor and use no item, so they stay.
func (s *sealing) rewriteRelease(header Release) (Release, error) {
	s.exposed = nil
	if s.markedItems == nil {
		s.markedItems = s.parts.selector(func(r record) bool {
			return r.Kind == wire.Item && s.marked.cover(r.ref()) && s.fromSource(r)
		})
	}
	for _, item := range s.markedItems(header.ResolvedManifest) {
		s.exposed = append(s.exposed, item.Name)
	}
	slices.Sort(s.exposed)
	own, err := s.rewrite(header.OwnManifest)
	if err != nil {
		return header, err
	}
	resolved, err := s.rewrite(header.ResolvedManifest)
	header.OwnManifest, header.ResolvedManifest = own, resolved
	return header, err
}

func (tx *Tx) setManifests(scopeID, revision int64, own, resolved string) error {
	const update = "UPDATE releases SET own_manifest = ?, resolved_manifest = ? WHERE scope_id = ? AND revision = ?"
	return tx.db.Exec(update, own, resolved, scopeID, revision).Error
}

func (s *sealing) rewrite(address string) (_ string, err error) {
	key := rewriting{address, strings.Join(s.exposed, "\n")}
	if done, known := s.rewritten[key]; known || address == "" {
		return done, nil
	}
	next := part{Entries: slices.Clone(s.parts[address].Entries), Branches: slices.Clone(s.parts[address].Branches)}
	for i := range next.Branches {
		if next.Branches[i], err = s.rewrite(next.Branches[i]); err != nil {
			return "", err
		}
	}
	for i := range next.Entries {
		if next.Entries[i], err = s.rewriteRecord(next.Entries[i]); err != nil {
			return "", err
		}
	}
	rewritten, data := next.encode()
	s.keep(rewritten, data)
	s.rewritten[key] = rewritten
	return rewritten, nil
}

// fromSource says whether an entry is, or is laid over, the source's own. A resolved item that names an ancestor is that one's.
func (s *sealing) fromSource(r record) bool {
	own := s.scopeID == s.source.ID && (r.Kind == wire.File || len(r.Inherited) == 0)
	return own || slices.Contains(r.Inherited, s.source.Name().String())
}

func (s *sealing) rewriteRecord(r record) (_ record, err error) {
	usesExposed := slices.ContainsFunc(r.Uses, func(key string) bool { return slices.Contains(s.exposed, key) })
	switch {
	case r.Secret:
		return r, nil
	case s.marked.cover(r.ref()) && s.fromSource(r):
		r.Secret = true
	case usesExposed && !r.HoldsSecret:
		r.HoldsSecret = true
	default:
		return r, nil
	}
	r.Address, err = s.encrypt(r.Address)
	return r, err
}

// replaceUses brings a scope's uses from one set of addresses to another, and deletes what nothing names any more.
func (tx *Tx) replaceUses(scopeID int64, before, after map[string]bool) error {
	var added []contentUse
	for address := range after {
		if !before[address] {
			added = append(added, contentUse{address, scopeID})
		}
	}
	if err := tx.addUses(added); err != nil {
		return err
	}
	dropped := slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(address string) bool { return after[address] })
	return tx.dropUses(scopeID, dropped)
}

// SealUnpublished makes entries secret in a scope's drafts, schedules and change requests. Their stamps stay.
// It finds them by their names, and under any other by their identities.
func (tx *Tx) SealUnpublished(scopeID int64, refs []wire.Ref, identities ...wire.Ref) error {
	named, known := setOfRefs(refs), setOfRefs(identities)
	marked := func(row EntryColumns) bool {
		return named[row.ref()] || named[row.ref().Base()] || known[row.identity()]
	}
	drafts, err := tx.Drafts(scopeID)
	if err != nil {
		return err
	}
	if err := drafts.seal(marked); err != nil {
		return err
	}
	return tx.sealHeld(scopeID, marked)
}

// HoldsPlainCopy says whether the content of an entry also stands unencrypted in the database, under another name or scope.
func (q Queries) HoldsPlainCopy(entry release.Entry) (bool, error) {
	const query = "SELECT address FROM contents WHERE address = @digest UNION SELECT address FROM draft_changes WHERE address = @digest"
	var found []string
	err := q.db.Raw(query, sql.Named("digest", wire.Digest(entry.Content))).Scan(&found).Error
	return len(found) > 0, err
}
