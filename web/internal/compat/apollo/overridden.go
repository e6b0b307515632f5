package apollo

import (
	"maps"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// overriddenFiles are a scope's files that have variants, by their names in lower case.
// A poll does not say who its client is, so it must reckon with all of them.
type overriddenFiles map[string]overriddenFile

type overriddenFile struct {
	// variants are those of the stable release and of the candidate, under the file's plain name.
	variants []wire.Entry
	// inRollout says that the candidate adds, changes or drops one.
	inRollout bool
}

type overriddenKey struct{}

// overriddenIn takes no query for a scope with no overrides, and otherwise one reading for each generation.
func overriddenIn(q store.Queries, held *delivery.Held) (overriddenFiles, error) {
	if len(held.Stable().Selectors())+len(held.Candidate().Selectors()) == 0 {
		return nil, nil
	}
	return delivery.Derive(held, overriddenKey{}, func() (overriddenFiles, error) {
		stable, err := variantsIn(q, held, held.Stable())
		candidate := stable
		if err == nil && held.Scope.Candidate != 0 {
			candidate, err = variantsIn(q, held, held.Candidate())
		}
		files := overriddenFiles{}
		for _, side := range []map[wire.Ref]wire.Entry{stable, candidate} {
			for ref, entry := range side {
				entry.Ref = ref.Base()
				name := strings.ToLower(entry.Name)
				differs := compat.VersionOf(stable[ref]) != compat.VersionOf(candidate[ref])
				files[name] = overriddenFile{append(files[name].variants, entry), files[name].inRollout || differs}
			}
		}
		return files, err
	})
}

func variantsIn(q store.Queries, held *delivery.Held, of delivery.Release) (map[wire.Ref]wire.Entry, error) {
	if len(of.Selectors()) == 0 {
		return nil, nil
	}
	entries, err := entriesOf(q, held.Scope.ID, of.Revision)
	maps.DeleteFunc(entries, func(ref wire.Ref, _ wire.Entry) bool { return ref.Kind != wire.File || !ref.IsOverride() })
	return entries, err
}

// entriesOf reads a release's resolved entries with their variants, as far as a namespace is made of them.
func entriesOf(q store.Queries, scopeID, revision int64) (map[wire.Ref]wire.Entry, error) {
	header, err := q.Release(scopeID, revision)
	if err != nil {
		return nil, err
	}
	imprints, resolved, err := q.ResolvedBeyond(header, nil)
	entries := make(map[wire.Ref]wire.Entry, len(resolved))
	for ref, entry := range resolved {
		digest := imprints[ref].Digest(entry.Content)
		entries[ref] = wire.Entry{Ref: ref, Charset: entry.Charset, Digest: digest, Content: entry.Content}
	}
	return entries, err
}

// firstOverriding finds the first of some scopes in which a file has variants, or nil.
func firstOverriding(q store.Queries, scopes []*delivery.Held, ref wire.Ref) (*delivery.Held, error) {
	for _, held := range scopes {
		if overridden, err := overriddenIn(q, held); err != nil || overridden.has(ref) {
			return held, err
		}
	}
	return nil, nil
}

func (o overriddenFiles) variantsOf(ref wire.Ref) []wire.Entry {
	return o[strings.ToLower(ref.Name)].variants
}

func (o overriddenFiles) has(ref wire.Ref) bool { return o.variantsOf(ref) != nil }

func (o overriddenFiles) inRollout(ref wire.Ref) bool { return o[strings.ToLower(ref.Name)].inRollout }
