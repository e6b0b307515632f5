package change

import (
	"cmp"
	"crypto/rand"
	"errors"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// reach adds a member's step, unless it is no target, none of its parents moves, and its rollout goes on.
func (p *planner) reach(m *member) error {
	if err := p.endIfRanOut(m); err != nil {
		return err
	}
	w := m.work
	if w == nil {
		if len(p.movedParents(m.parents)) == 0 && p.abortedIn(m.scope) == 0 {
			return p.foreseeHeldBehind(m.scope)
		}
		var err error
		if w, err = p.load(p.q.InPassing(), m.scope); err != nil {
			return err
		}
		w.inherited = true
		if err := errors.Join(p.spareFromRevert(w), p.spareFromRollback(w), p.spareFromHiding(w)); err != nil {
			return err
		}
	}
	if err := p.spareFromApply(w); err != nil {
		return err
	}
	step := Step{
		Scope: w.Scope, Revision: cmp.Or(w.Scope.Candidate, w.Scope.Stable), RollbackOf: w.rollbackOf,
		Created: w.created, Inherited: w.inherited, Protected: w.Protected(),
	}
	later, err := p.mustPostpone(m, w)
	switch {
	case err != nil:
	case later:
		err = p.postpone(m, w, &step)
	default:
		if err = p.spareFromRenames(w, m.work != nil); err == nil {
			err = p.release(w, m.extended, &step)
		}
	}
	if err != nil {
		return err
	}
	if !later && !step.Changed && m.extended {
		p.passOn(w)
	}
	p.noteHeldBehind(w)
	if w.rollbackOf != 0 {
		p.basis.restOnPast(w.Scope.Name())
	}
	for parent := range w.held {
		p.basis.restOnPast(access.Split(parent))
	}
	step.Aborted = p.abortedIn(w.Scope)
	step.findings = p.plan.placed(w.Scope.Name(), step.findings)
	p.plan.Steps = append(p.plan.Steps, step)
	return nil
}

func (p *planner) abort(scope *store.Scope, why string) {
	p.plan.aborts = append(p.plan.aborts, abort{scope.ID, scope.Candidate, why})
	scope.Candidate = 0
	p.willBe(*scope)
}

// abortedIn is the revision whose rollout the plan ends in a scope, or 0.
func (p *planner) abortedIn(scope store.Scope) int64 {
	for _, ending := range p.plan.aborts {
		if ending.scopeID == scope.ID {
			return ending.revision
		}
	}
	return 0
}

const holdsUndone = "it holds a change that has been undone"

// clearRollout ends the scope's rollout if the intent may, and says whether the scope is then to get a release.
func (p *planner) clearRollout(w *Work, step *Step, unchanged bool) (bool, error) {
	intent, ended := p.plan.Intent, w.Scope.Candidate
	repeated, err := w.repeatsRollout()
	switch {
	case err != nil:
		return false, err
	case repeated && len(p.movedParents(w.Parents)) == 0, unchanged && intent.isUndo():
		return false, nil
	case intent.isUndo():
		p.abort(&w.Scope, holdsUndone)
	case intent.Rollback:
		p.abort(&w.Scope, "a rollback replaced it")
		step.findings = append(step.findings, release.Warn("", "the rollback ends the rollout of r%d", ended))
	case intent.isEmergency():
		p.abort(&w.Scope, "an emergency replaced it")
		step.findings = append(step.findings, release.Warn("", "the emergency ends the rollout of r%d", ended))
	default:
		return false, InRollout(w.Scope, "it takes no other release")
	}
	return true, nil
}

// release plans the scope's next release, unless nothing changes or the step's findings hold an error.
func (p *planner) release(w *Work, extended bool, step *Step) error {
	ancestors, why, err := p.lineage(w)
	if err != nil {
		return err
	}
	if err := p.inheritAgain(w, ancestors); err != nil {
		return err
	}
	w.Own = release.WithSecretOverrides(w.Stable.Own, w.Own)
	if step.findings, err = p.remarksOnLags(w); err != nil {
		return err
	}
	intent, ended := p.plan.Intent, w.Scope.Candidate
	unchanged, err := p.isIdle(w, ancestors)
	if err != nil {
		return err
	}
	unchanged = unchanged && len(w.pastSecrets) == 0
	wanted := !unchanged
	if ended != 0 {
		wanted, err = p.clearRollout(w, step, unchanged)
	}
	if err != nil || !wanted {
		return err
	}

	content, findings, err := p.resolve(w, ancestors)
	step.findings = append(step.findings, p.explainMissing(findings)...)
	if err != nil || release.Refusal(findings) != nil {
		return err
	}
	if findings, err = p.checkPairs(w, content); err != nil {
		return err
	}
	step.findings = append(step.findings, findings...)
	if intent.isUndo() {
		if err := checkUndoKeepsSecrets(w, content); err != nil {
			return err
		}
	}
	next := p.nextOf(w, content)
	if next.probation, err = p.probationFor(w, content); err != nil {
		return err
	}
	if next.stages, findings, err = p.stagesFor(w, extended, len(content.changed) > 0); err != nil {
		return err
	}
	step.findings = append(step.findings, findings...)
	if step.dooms, err = p.warnOfDoom(w, content); err != nil {
		return err
	}

	if w.inherited {
		next.Header.Cause = why.String()
		step.findings = append(step.findings, copiesIn(w.Own, p.moved)...)
	} else {
		why = cause{w.Scope.Name(), next.Header.Revision}
	}
	step.Probation, step.Reach = next.probation, content.reach
	step.Changed, step.Revision, step.Extends = true, next.Header.Revision, w.newParents()
	if next.stages != nil {
		next.byDefault = !intent.asksStagesOf(w)
		step.Stages, step.ByDefault = &next.stages.Spec, next.byDefault
	}
	if step.Diff, err = p.output.diff(w, content); err != nil {
		return err
	}
	p.fingerprint.add(*step, ended, intent.ProbationSeconds, w.Stable.Resolved, content)
	p.fingerprint.addPast(w.pastSecrets)
	if extended && !intent.isUndo() {
		p.handDown(w, step.Revision, why, content)
	} else if extended && len(next.Header.Renamed) > 0 {
		p.noteRenamedBack(w, step.Revision, content)
	}
	return p.add(w, next, content)
}

// handDown lets the scope's children follow its next release. That is stable at once, since a parent takes no stages.
func (p *planner) handDown(w *Work, revision int64, why cause, c content) {
	p.moves[w.Scope.Name()] = move{
		cause: why, from: w.Scope.Stable, resolved: c.resolved, returnsTo: cmp.Or(w.rollbackOf, w.returnsTo),
		onlyHides: p.onlyHides(w, c),
	}
	if !w.inherited {
		p.asked = append(p.asked, release.Delta{Before: w.Stable.Resolved, After: c.resolved})
	}
	parent := w.Scope
	parent.Head, parent.Stable = revision, revision
	p.willBe(parent)
	p.willHave(releaseID{parent.ID, parent.Stable}, w.Own, c.ancestors)
}

func (p *planner) nextOf(w *Work, c content) nextRelease {
	intent := p.plan.Intent
	header := store.Release{
		ScopeID: w.Scope.ID, Revision: w.Scope.Head + 1, UID: rand.Text(), Previous: w.Scope.Stable,
		Author: intent.Author, Publisher: intent.Publisher, Message: intent.Message, Origin: intent.Origin,
		RollbackOf: w.rollbackOf, Undoes: intent.undoes, Review: intent.Approval.Review, Emergency: intent.Emergency,
		Changed: release.Names(c.listed, catalog.MaxNamed), ChangedCount: len(c.listed),
		Renamed:   store.RenamedBetween(w.Stable.Resolved, c.resolved),
		Selectors: c.resolved.Variants().Selectors().Strings(), Partial: c.reach != nil,
	}
	return nextRelease{NewRelease: store.NewRelease{Header: header, Ancestors: c.ancestors}, changed: c.changed}
}

func (p *planner) add(w *Work, next nextRelease, c content) error {
	err := p.output.pack(w, &next, c)
	p.plan.releases = append(p.plan.releases, next)
	return err
}

// stagesFor is the plan that the scope's release follows, or nil if it goes to everyone at once.
func (p *planner) stagesFor(w *Work, extended, changes bool) (*rollout.Plan, []problem.Finding, error) {
	intent := p.plan.Intent
	spec := intent.Stages
	asked := intent.asksStagesOf(w)
	if !asked {
		if intent.AtOnce || intent.endsRollouts() || w.Replayed > 0 {
			return nil, nil, nil
		}
		var err error
		if spec, err = p.basis.rules.DefaultPlan(w.Scope.Env); err != nil || spec == nil {
			return nil, nil, err
		}
	}
	stages, err := rollout.ParsePlan(*spec)
	first := w.Scope.Stable == 0
	switch {
	case err != nil:
		return nil, nil, err
	case extended && asked && intent.Origin == store.ByApply:
		warning := release.Warn("", "it goes to its own instances at once, since other scopes extend it: those take the stages")
		return nil, []problem.Finding{warning}, nil
	case extended && asked:
		return nil, nil, problem.Refuse(problem.Invalid,
			"other scopes extend %s, so it takes no stages: each of them follows its env's default plan", w.Scope.Name())
	case first && asked:
		warning := release.Warn("", "a first release goes to everyone at once, since there is none to return to")
		return nil, []problem.Finding{warning}, nil
	case extended || first || !changes:
		return nil, nil, nil
	}
	return &stages, nil, nil
}
