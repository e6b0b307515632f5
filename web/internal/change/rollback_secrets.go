package change

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// SecretsChoice says what a rollback does with the secrets that have changed since.
type SecretsChoice int

const (
	// SecretsUnsaid leaves them current, but refuses the rollback if they belong with what it takes back.
	SecretsUnsaid SecretsChoice = iota
	// KeepSecrets leaves them current in any case.
	KeepSecrets
	// RestoreSecrets takes them back too, though the old ones may have been revoked.
	RestoreSecrets
)

func spell(refs []wire.Ref) problem.Phrase {
	return catalog.Listed(release.Names(refs, catalog.MaxNamed), len(refs))
}

// checkSecrets refuses a rollback that the kept secrets make pointless, or that would part them from what they
// belong with.
func (r *rollback) checkSecrets() error {
	idle := r.Scope.Candidate == 0 && len(r.held) == 0 && r.matches(r.Stable)
	switch {
	case len(r.kept) == 0:
		return nil
	case idle && len(r.stuck) > 0:
		return problem.Refuse(problem.Invalid, "with the current secrets (%s) nothing can be rolled back here: "+
			"ask for those to be restored too (--with-secrets), or mend the parent", spell(r.kept))
	case idle:
		return problem.Refuse(problem.Invalid, "r%d differs from the stable release only in secrets (%s), "+
			"which a rollback leaves current: ask for those to be restored too (--with-secrets)",
			r.chosen.Revision, spell(r.kept))
	case r.secrets == KeepSecrets:
		return nil
	}
	var marked []wire.Ref
	secrets, others, err := r.parted()
	if err == nil {
		marked, err = r.markedLater()
	}
	var reasons []problem.Phrase
	if store.IsPruned(err) {
		const text = "secrets (%s) have changed since r%d, and the releases that would tell with what have been pruned"
		reasons, err = append(reasons, problem.Say(text, spell(r.kept), r.chosen.Revision)), nil
	}
	if len(others) > 0 {
		const text = "secrets (%s) have changed together with %s, which this takes back"
		reasons = append(reasons, problem.Say(text, spell(secrets), spell(others)))
	}
	if len(marked) > 0 {
		const text = "secrets (%s) have changed since r%d in plain text, before they were marked"
		reasons = append(reasons, problem.Say(text, spell(marked), r.chosen.Revision))
	}
	if err != nil || len(reasons) == 0 {
		return err
	}
	return problem.Refuse(problem.Invalid, "%s: restore them too, though they may have been revoked (--with-secrets), "+
		"or keep the current ones (--keep-secrets)", problem.Join("%s, and %s", reasons))
}

// markedLater lists the kept secrets that changed in plain text, and are secret only by a later marking.
func (r *rollback) markedLater() ([]wire.Ref, error) {
	var marked []wire.Ref
	itself := release.Ancestor{ScopeID: r.Scope.ID, Revision: r.chosen.Revision}
	for _, then := range append(slices.Clone(r.chosen.Ancestors), itself) {
		if r.keepInherited && then != itself {
			continue
		}
		sealings, err := r.Queries().Sealings(then.ScopeID, then.Revision)
		if err != nil {
			return nil, err
		}
		for _, sealing := range sealings {
			changed, err := r.Queries().ChangedBetween(then.ScopeID, then.Revision, sealing.Previous)
			if err != nil {
				return nil, err
			}
			isOther := func(ref wire.Ref) bool { return !slices.Contains(sealing.Sealed, ref.String()) }
			marked = append(marked, slices.DeleteFunc(r.keptOf(changed), isOther)...)
		}
	}
	slices.SortFunc(marked, wire.Ref.Compare)
	return slices.Compact(marked), nil
}

// explainMissing names the way out in the findings about references to secrets that a rollback leaves deleted.
func (p *planner) explainMissing(findings []problem.Finding) []problem.Finding {
	for _, ref := range p.plan.StayDeleted {
		missing := release.NamesNoItem(ref.Name)
		for i := range findings {
			if ref.Kind == wire.Item && findings[i].Message == missing.Text {
				const text = "%s. That secret has been deleted since, and stays so unless --with-secrets restores it"
				findings[i] = findings[i].Saying(text, missing)
			}
		}
	}
	return findings
}

// parted finds kept secrets, and the entries that they belong with but which are taken back.
func (r *rollback) parted() (secrets, others []wire.Ref, err error) {
	// A certificate belongs with its key even if they were published one after the other.
	whole := release.Delta{Before: r.Stable.Resolved, After: r.chosen.Resolved}
	if secrets, others = r.keptOf(whole.PrivateKeys()), whole.Certificates(); len(secrets) > 0 && len(others) > 0 {
		return secrets, others, nil
	}
	takenBack, err := r.planner.plainKeys(r.Scope.ID, r.Scope.Stable, r.chosen.Revision)
	if err != nil {
		return nil, nil, err
	}
	// Both go back to the release that they stem from. That is the chosen one, unless it was never stable.
	for newer, older := r.Scope.Stable, r.chosen.Revision; newer != older; {
		newer, older = max(newer, older), min(newer, older)
		header, err := r.Queries().Release(r.Scope.ID, newer)
		if err != nil || header.Previous == 0 {
			return nil, nil, err
		}
		if secrets, others, err = r.partedIn(newer, header.Previous, takenBack); err != nil || len(others) > 0 {
			return secrets, others, err
		}
		newer = header.Previous
	}
	return nil, nil, nil
}

// partedIn is parted for what one release has changed.
func (r *rollback) partedIn(revision, previous int64, takenBack map[release.KeyRef]bool,
) (secrets, others []wire.Ref, err error) {
	changed, err := r.Queries().ChangedBetween(r.Scope.ID, previous, revision)
	if secrets = r.keptOf(changed); err != nil || len(secrets) == 0 {
		return nil, nil, err
	}
	if len(r.aliases) > 0 { // one that was only renamed has not changed
		delta, err := r.planner.deltaBetween(r.Scope.ID, previous, revision)
		if secrets = r.keptOf(delta.Secrets()); err != nil || len(secrets) == 0 {
			return nil, nil, err
		}
	}
	keys, err := r.planner.plainKeys(r.Scope.ID, previous, revision)
	if err != nil {
		return nil, nil, err
	}
	standing := keys
	if revision <= r.Scope.Stable { // an earlier rollback may have parted them already
		standing, err = r.planner.plainKeys(r.Scope.ID, previous, r.Scope.Stable)
	}
	maps.DeleteFunc(keys, func(key release.KeyRef, _ bool) bool { return !takenBack[key] || !standing[key] })
	return secrets, entriesOf(keys), err
}

func (r *rollback) keptOf(refs []wire.Ref) []wire.Ref {
	return slices.DeleteFunc(refs, func(ref wire.Ref) bool {
		_, kept := slices.BinarySearchFunc(r.kept, ref, wire.Ref.Compare)
		return !kept && !r.aliases[ref]
	})
}

func (r *rollback) findAliases() error {
	if len(r.kept) == 0 {
		return nil
	}
	renamed, err := r.allRenamed()
	r.aliases = map[wire.Ref]bool{}
	for _, ref := range r.kept {
		for _, set := range []release.Set{r.Stable.Resolved, r.chosen.Resolved} {
			for _, alias := range renamed.Aliases(set[ref].Identity()) {
				r.aliases[alias.Ref] = true
			}
		}
	}
	return err
}

// nearestAllowed is the revision of a parent to return to. That comes whole, so secrets stay current only with one
// that has them: the oldest such is the nearest to what the chosen release had.
func (r *rollback) nearestAllowed(then release.Ancestor, now int64) (int64, error) {
	if r.secrets == RestoreSecrets {
		return then.Revision, nil
	}
	secrets, err := r.inheritedSecrets(then.ScopeID, now, then.Revision)
	secrets = slices.DeleteFunc(secrets, func(ref wire.Ref) bool { // another parent may hide one
		return !release.Differs(r.Stable.Resolved, r.chosen.Resolved, ref)
	})
	if err != nil || len(secrets) == 0 {
		return then.Revision, err
	}
	nearest, err := r.oldestWithSecretsOf(then, now)
	if err != nil {
		return 0, err
	}
	keys, err := r.planner.plainKeys(then.ScopeID, then.Revision, nearest)
	stuck := entriesOf(keys)
	r.kept, r.stuck = append(r.kept, secrets...), append(r.stuck, stuck...)
	switch {
	case err != nil || len(stuck) == 0:
		return nearest, err
	case r.secrets == SecretsUnsaid:
		return 0, problem.Refuse(problem.Invalid, "r%d has other secrets (%s) from %s r%d, which comes whole: "+
			"restore them too, though they may have been revoked (--with-secrets), "+
			"or keep the current ones, and with them that scope's changes to %s (--keep-secrets)",
			r.chosen.Revision, spell(secrets), then.Scope, then.Revision, spell(stuck))
	}
	r.remark(release.Warn("", "the changes of %s to %s stay, since its secrets came with or after them",
		then.Scope, spell(stuck)))
	return nearest, nil
}

func (r *rollback) oldestWithSecretsOf(then release.Ancestor, now int64) (int64, error) {
	for revision := now; ; {
		header, err := r.Queries().Release(then.ScopeID, revision)
		if err != nil || header.Previous <= then.Revision {
			return revision, err
		}
		secrets, err := r.inheritedSecrets(then.ScopeID, now, header.Previous)
		if store.IsPruned(err) {
			return revision, nil
		}
		if err != nil || len(secrets) > 0 {
			return revision, err
		}
		revision = header.Previous
	}
}

// inheritedSecrets lists those that differ between two revisions of a parent, and that the scope does not replace.
func (r *rollback) inheritedSecrets(parentID, from, to int64) ([]wire.Ref, error) {
	delta, err := r.planner.deltaBetween(parentID, from, to)
	return slices.DeleteFunc(delta.Secrets(), func(ref wire.Ref) bool {
		own, overridden := r.Own[ref]
		return overridden && (ref.Kind == wire.Item || !own.Format.Structured())
	}), err
}

// plainKeys is what differs between two revisions of a scope, but for secrets and the values that files have
// from them.
func (p *planner) plainKeys(scopeID, from, to int64) (map[release.KeyRef]bool, error) {
	var sides [2]release.Set
	for i, revision := range []int64{from, to} {
		stored, err := p.q.Snapshot(scopeID, revision)
		if err != nil {
			return nil, err
		}
		layers, err := p.layers(stored.Ancestors, stored.Own)
		if err != nil {
			return nil, err
		}
		sides[i] = layers.Shown(stored.Resolved)
	}
	delta := release.Delta{Before: sides[0], After: sides[1]}
	for _, ref := range release.Refs(delta.Before, delta.After) {
		if delta.Before[ref].Secret || delta.After[ref].Secret {
			delete(delta.Before, ref)
			delete(delta.After, ref)
		}
	}
	return delta.Keys(), nil
}

func entriesOf(keys map[release.KeyRef]bool) []wire.Ref {
	var refs []wire.Ref
	for key := range keys {
		refs = append(refs, key.Ref)
	}
	slices.SortFunc(refs, wire.Ref.Compare)
	return release.WithoutCombinations(slices.Compact(refs))
}
