package publish

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const maxParents = 20

// edit lays changes over the target's stable release.
func (t *target) edit(edit adminapi.Edit, prune bool) error {
	own, named, err := release.Apply(t.stable.Own, t.stable.Resolved, edit.Changes)
	if err != nil {
		return err
	}
	if t.own = own; prune {
		release.Prune(own, named, edit.Keep)
	}
	if edit.Extends == nil {
		return nil
	}
	if len(*edit.Extends) > maxParents {
		return adminapi.Refuse(adminapi.TooLarge, "a scope extends at most %d others", maxParents)
	}
	t.parents = nil
	for _, text := range *edit.Extends {
		parent, err := catalog.ParseScope(text)
		if err != nil {
			return err
		}
		if slices.Contains(t.parents, parent) {
			return adminapi.Refuse(adminapi.Invalid, "%s is extended twice", parent)
		}
		t.parents = append(t.parents, parent)
	}
	return nil
}

// missingSecrets warns of the secrets that an export named, and that the target has no value for.
func (t *target) missingSecrets(edit adminapi.Edit) (findings []adminapi.Finding) {
	for _, name := range edit.Keep[:min(len(edit.Keep), catalog.MaxNamed)] {
		kind, entry, _ := strings.Cut(name, ":")
		if _, present := t.own[wire.Ref{Kind: wire.Kind(kind), Name: entry}]; !present {
			found := warning(name, "is a secret that exports leave out, and this scope lacks it: publish its value")
			found.Scope = t.scope.Name().String()
			findings = append(findings, found)
		}
	}
	return findings
}

// checkBase refuses a write if what it touches has changed since base, which may be nil.
func (b *batch) checkBase(t *target, base *int64) error {
	if base == nil || *base == t.scope.Stable {
		return nil
	}
	if _, err := catalog.Revision(t.scope, *base); err != nil {
		return err
	}
	ancestors, err := b.tx.Ancestors(t.scope.ID, *base)
	if err != nil {
		return err
	}
	if now := release.ParentNames(t.stable.Ancestors); !slices.Equal(t.parents, now) && !slices.Equal(release.ParentNames(ancestors), now) {
		return adminapi.Refuse(adminapi.Conflict, "what %s extends has changed since r%d; it is now [%s]", t.scope.Name(), *base, strings.Join(release.Spell(now), ", "))
	}
	var touched []store.Held
	for _, ref := range release.Changed(t.stable.Own, t.own) {
		touched = append(touched, store.Held{Entry: release.Entry{Ref: ref}, Base: *base})
	}
	return t.refuseConflicts(b.tx.Queries, touched)
}

// takeHeld lays held changes over the target's stable release, unless someone has published the same entries meanwhile.
func (t *target) takeHeld(q store.Queries, changes []store.Held) error {
	t.own = store.Overlay(t.stable.Own, changes)
	return t.refuseConflicts(q, slices.DeleteFunc(slices.Clone(changes), func(held store.Held) bool { return !release.Differs(t.stable.Own, t.own, held.Ref) }))
}

func (t *target) refuseConflicts(q store.Queries, changes []store.Held) error {
	var diffs []adminapi.EntryDiff
	since := t.scope.Stable
	err := eachConflict(q, t.scope, t.stable.Own, changes, func(held store.Held, base release.Set) {
		diffs = append(diffs, release.DiffEntry(release.Plain(base), release.Plain(t.stable.Own), held.Ref))
		since = held.Base
	})
	if err != nil || len(diffs) == 0 {
		return err
	}
	return conflict(t.scope, since, diffs)
}

func conflict(scope store.Scope, since int64, diffs []adminapi.EntryDiff) error {
	what := diffs[0].Name + " has"
	if len(diffs) > 1 {
		what = fmt.Sprintf("%s and %d more have", diffs[0].Name, len(diffs)-1)
	}
	problem := adminapi.Refuse(adminapi.Conflict, "%s changed in %s since r%d, which this change started from; the stable release is now r%d", what, scope.Name(), since, scope.Stable)
	problem.Conflicts = diffs
	return problem
}

// eachConflict visits the changes whose entry is not as it was at their base, with the own entries of that base.
func eachConflict(q store.Queries, scope store.Scope, stable release.Set, changes []store.Held, visit func(store.Held, release.Set)) error {
	bases := map[int64]release.Set{scope.Stable: stable}
	for _, held := range changes {
		base, loaded := bases[held.Base]
		if !loaded {
			var err error
			if base, err = q.OwnEntries(scope.ID, held.Base); err != nil {
				return err
			}
			bases[held.Base] = base
		}
		if release.Differs(base, stable, held.Ref) {
			visit(held, base)
		}
	}
	return nil
}

// inScope says which scope of several a refusal is about.
func inScope(name wire.Scope, err error) error {
	if problem, ok := errors.AsType[*adminapi.Problem](err); ok {
		problem.Detail = name.String() + ": " + problem.Detail
		for i := range problem.Findings {
			problem.Findings[i].Scope = name.String()
		}
	}
	return err
}
