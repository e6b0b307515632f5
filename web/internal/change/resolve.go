package change

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// content is a planned release's. The plan does not keep it, so that only one descendant's is in memory at a time.
type content struct {
	ancestors []release.Ancestor
	layers    release.Layers
	resolved  release.Set
	// changed are the entries that differ for instances.
	changed []wire.Ref
	// listed leaves out the variants that only repeat another's change.
	listed []wire.Ref
	reach  *release.Reach
}

// resolve returns no content if the findings hold an error.
func (p *planner) resolve(w *Work, ancestors []release.Ancestor) (content, []problem.Finding, error) {
	layers, err := p.layers(ancestors, w.Own)
	if err != nil {
		return content{}, nil, err
	}
	if err := layers.CheckNotPurged(); err != nil {
		return content{}, nil, err
	}
	parted, err := p.checkRenames(w, layers)
	if err != nil || release.Refusal(parted) != nil {
		return content{}, parted, err
	}
	settled, err := p.restoredFiles(w, layers)
	if err != nil {
		return content{}, nil, err
	}
	resolved, findings, err := p.check(w, layers, settled)
	if err != nil || release.Refusal(findings) != nil {
		p.hintAtWithheld(w, ancestors, findings)
		return content{}, findings, err
	}
	if !p.plan.Intent.takesBack() {
		if findings = append(findings, layers.CheckOrphans(w.Stable, resolved)...); release.Refusal(findings) != nil {
			return content{}, findings, nil
		}
	}
	delta := release.Delta{Before: w.Stable.Resolved, After: resolved}
	c := content{ancestors: ancestors, layers: layers, resolved: resolved}
	c.changed = release.Changed(delta.Before, delta.After)
	c.reach = release.ReachOf(delta, c.changed, p.q.Digest)
	if c.listed, err = p.listed(w, c); err != nil {
		return content{}, nil, err
	}
	return c, append(parted, findings...), p.q.CheckStorable(w.Own)
}

// listed judges files that hold secrets as people see them, like a diff. Otherwise it would tell of their values.
func (p *planner) listed(w *Work, c content) ([]wire.Ref, error) {
	delta := release.Delta{Before: w.Stable.Resolved, After: c.resolved}
	holdsSecret := func(ref wire.Ref) bool {
		return ref.IsOverride() && (delta.Before[ref].HoldsSecret || delta.After[ref].HoldsSecret)
	}
	if slices.ContainsFunc(c.changed, holdsSecret) {
		stable, err := p.layers(w.Stable.Ancestors, w.Stable.Own)
		if err != nil {
			return nil, err
		}
		judged := release.WithoutCombinations(c.changed)
		delta.Before, delta.After = stable.Visible(delta.Before, judged).Shown, c.layers.Visible(delta.After, judged).Shown
	}
	return delta.WithoutRepeats(c.changed), nil
}

// check is [release.Check], but a file that fails although nothing has touched it stays as the stable release has it.
// So rules that have become stricter block no other change.
func (p *planner) check(w *Work, layers release.Layers, settled release.Set) (release.Set, []problem.Finding, error) {
	schemas, err := p.schemasOf(w.Scope.App)
	if err != nil {
		return nil, nil, err
	}
	spare := release.Shortcuts{Settled: settled}
	if w.Stable.Resolved.HasVariants() {
		if spare.Untouched, err = p.unchangedSince(w.Stable, layers); err != nil {
			return nil, nil, err
		}
	}
	var warnings []problem.Finding
	for {
		resolved, findings, err := release.Check(w.Stable, layers, schemas, spare)
		if err != nil || release.Refusal(findings) == nil {
			return resolved, append(findings, warnings...), err
		}
		untouched, err := p.unchangedSince(w.Stable, layers)
		if err != nil {
			return nil, nil, err
		}
		before := len(settled)
		for _, found := range findings {
			ref := wire.Ref{Kind: wire.File, Name: found.Name}
			stored, isUntouched := untouched[ref]
			if _, done := settled[ref]; done || !isUntouched || found.Severity != release.Error {
				continue
			}
			settled[ref], found.Severity = stored, release.Warning
			found = found.Saying("stays as instances have it, and cannot change until this is mended: %s", found.Said())
			warnings = append(warnings, found)
		}
		if len(settled) == before {
			return nil, findings, nil
		}
	}
}

// restoredFiles are those that a rollback, an undo or a revert takes as they were stored, and does not resolve again:
// from the release that it returns to, or else from the stable one.
func (p *planner) restoredFiles(w *Work, layers release.Layers) (release.Set, error) {
	revision, err := p.returnsTo(w)
	if err != nil || revision == 0 {
		return release.Set{}, err
	}
	files, err := p.unchangedSince(w.Stable, layers)
	if err != nil {
		return nil, err
	}
	earlier, err := p.q.InPassing().Snapshot(w.Scope.ID, revision)
	if err != nil {
		return nil, err
	}
	restored, err := p.unchangedSince(earlier, layers)
	maps.Copy(files, restored)
	return files, err
}

// returnsTo is the revision that the plan takes a scope back to, or 0 if it takes nothing back there.
// A descendant returns to what it had of the revision that its ancestor returns to.
func (p *planner) returnsTo(w *Work) (int64, error) {
	if revision := cmp.Or(w.rollbackOf, w.returnsTo); revision != 0 {
		return revision, nil
	}
	at := slices.IndexFunc(w.Stable.Ancestors, func(a release.Ancestor) bool { return p.moves[a.Scope].returnsTo != 0 })
	if at < 0 {
		return 0, nil
	}
	source := w.Stable.Ancestors[at]
	revision, err := p.q.LastResolvedFrom(w.Scope.ID, source.ScopeID, p.moves[source.Scope].returnsTo)
	return cmp.Or(revision, w.Scope.Stable), err
}

func (p *planner) unchangedSince(stored release.Snapshot, layers release.Layers) (release.Set, error) {
	then, err := p.layers(stored.Ancestors, stored.Own)
	return layers.Unchanged(release.Precedent{Layers: then, Resolved: stored.Resolved}), err
}

// isIdle says whether a scope's next release would be its stable one over again.
func (p *planner) isIdle(w *Work, ancestors []release.Ancestor) (bool, error) {
	if len(release.Changed(w.Stable.Own, w.Own)) > 0 || !slices.Equal(w.Stable.Ancestors, ancestors) {
		return false, nil
	}
	if w.rollbackOf == 0 {
		return true, nil
	}
	// The same layers may have been resolved to other bytes.
	c, findings, err := p.resolve(w, ancestors)
	return len(c.changed) == 0 && release.Refusal(findings) == nil, err
}
