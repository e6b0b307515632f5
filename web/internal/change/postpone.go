package change

import (
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// postponed is a descendant that takes its parents' changes later, by a schedule of the kind catch-up.
type postponed struct {
	scope   store.Scope
	owed    []store.Owed
	entries []string
	// fingerprints are those of the catch-ups that an approval of the plan covers. Only a protected scope has any.
	fingerprints []string
	// reverts says that it is owed only the end of a temporary change, which whatever cleared that change covers.
	reverts bool
	// again, unless it is nil, is a release whose rollout the plan aborts, and that carried what is owed.
	again *store.Release
}

// mustPostpone says whether a scope cannot follow its parents in this plan, and can later.
func (p *planner) mustPostpone(m *member, w *Work) (bool, error) {
	blocked := w.Scope.Candidate != 0 && !p.plan.Intent.endsRollouts()
	switch {
	case m.work == nil:
		return blocked || w.exceedsRevert, nil
	case !blocked || len(p.movedParents(w.Parents)) == 0:
		return false, nil
	}
	return w.repeatsRollout()
}

// postpone notes what a scope is owed. Its step shows the release that it would get now, so that an approval can cover it.
func (p *planner) postpone(m *member, w *Work, step *Step) (err error) {
	if m.work != nil { // its own edits are in its rollout already
		if w, err = p.load(p.q, w.Scope); err != nil {
			return err
		}
		w.inherited = true
	}
	step.CatchesUp = true
	later := postponed{scope: w.Scope, reverts: len(p.ranOut) > 0 && p.plan.Intent.isRevert()}
	for _, name := range p.movedParents(m.parents) {
		moved := p.moves[name]
		later.owed = append(later.owed, store.Owed{
			Parent: name.String(), From: moved.from,
			Source: moved.cause.scope.String(), Revision: moved.cause.revision, Reverts: p.ranOut[moved.cause.scope],
		})
	}
	if step.findings, err = p.checkRenamesLater(w); err != nil || release.Refusal(step.findings) != nil {
		return err
	}
	err = p.foreseeCatchUp(w, step, &later)
	if refusal := problem.Final(err); refusal != nil {
		step.findings = append(step.findings, release.Warn("", "as things stand, it will fail to catch up: %s", refusal))
		err = nil
	}
	p.plan.postponed = append(p.plan.postponed, later)
	return err
}

func (p *planner) foreseeCatchUp(w *Work, step *Step, later *postponed) error {
	// The plan's fingerprint is what it would be with no rollout, so the start of one voids no approval.
	alone := newFingerprint(p.q)
	shown, err := p.foresee(w, p.fingerprint, alone)
	if err != nil {
		return err
	}
	later.entries = release.Names(shown.listed, catalog.MaxNamed)
	if step.Diff, err = p.output.diff(w, shown); err != nil || !step.Protected {
		return err
	}
	later.fingerprints = []string{alone.sum()}
	if w.Scope.Candidate == 0 {
		return nil
	}

	// Once the rollout is promoted the diff is another, which is covered if it has nothing that was not shown.
	promoted := w.Scope
	promoted.Stable, promoted.Candidate = promoted.Candidate, 0
	then, err := p.load(p.q.InPassing(), promoted)
	if err != nil {
		return err
	}
	then.inherited, alone = true, newFingerprint(p.q)
	next, err := p.foresee(then, alone)
	if err != nil {
		return err
	}
	wasShown := release.Delta{Before: then.Stable.Resolved, After: next.resolved}.Within(
		release.Delta{Before: w.Stable.Resolved, After: shown.resolved})
	if wasShown || len(next.changed) == 0 {
		later.fingerprints = append(later.fingerprints, alone.sum())
	}
	return nil
}

// foresee works out the release that a descendant would get from its parents, and adds it to fingerprints only.
func (p *planner) foresee(w *Work, fingerprints ...*fingerprint) (content, error) {
	ancestors, _, err := p.lineage(w)
	if err != nil {
		return content{}, err
	}
	c, findings, err := p.resolve(w, ancestors)
	if err != nil {
		return c, err
	}
	if err := release.Refusal(findings); err != nil {
		return c, err
	}
	step := Step{Scope: w.Scope}
	stages, _, err := p.stagesFor(w, false, len(c.changed) > 0)
	if stages != nil {
		step.Stages = &stages.Spec
	}
	for _, f := range fingerprints {
		f.add(step, 0, p.plan.Intent.ProbationSeconds, w.Stable.Resolved, c)
	}
	return c, err
}
