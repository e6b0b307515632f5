package change

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// reach adds a member's step, unless it is no target and none of its parents gets a release.
func (p *planner) reach(m *member) error {
	if err := p.endIfRanOut(m); err != nil {
		return err
	}
	w := m.work
	if w == nil {
		if !slices.ContainsFunc(m.parents, func(parent wire.Scope) bool { return p.causes[parent] != "" }) {
			return nil
		}
		var err error
		if w, err = p.load(p.q.InPassing(), m.scope); err != nil {
			return err
		}
		w.inherited = true
	}
	step := Step{
		Scope: w.Scope, Revision: cmp.Or(w.Scope.Candidate, w.Scope.Stable),
		Created: w.created, Inherited: w.inherited, Protected: w.Protected(),
	}
	if err := p.release(w, m.extended, &step); err != nil {
		return err
	}
	step.findings = p.plan.placed(w.Scope.Name(), step.findings)
	p.plan.Steps = append(p.plan.Steps, step)
	return nil
}

// endIfRanOut ends the rollout in which a descendant is still taking a temporary change that the plan reverts.
func (p *planner) endIfRanOut(m *member) error {
	if p.ranOut == "" || m.scope.Candidate == 0 {
		return nil
	}
	header, err := p.q.Release(m.scope.ID, m.scope.Candidate)
	if err == nil && header.Cause == p.ranOut {
		p.abort(&m.scope, temporaryRanOut)
	}
	return err
}

func (p *planner) abort(scope *store.Scope, why string) {
	p.plan.aborts = append(p.plan.aborts, abort{scope.ID, why})
	scope.Candidate = 0
	p.willBe(*scope)
}

// release plans the scope's next release, unless nothing changes or the step's findings hold an error.
func (p *planner) release(w *Work, extended bool, step *Step) error {
	ancestors, cause, err := p.lineage(w)
	if err != nil {
		return err
	}
	ended := w.Scope.Candidate
	switch {
	case ended != 0 && !p.plan.Intent.Rollback:
		return w.refuseInRollout(cause != "")
	case ended != 0:
		p.abort(&w.Scope, "a rollback replaced it")
		step.findings = append(step.findings, release.Warn("", "the rollback ends the rollout of r%d", ended))
	case len(release.Changed(w.Stable.Own, w.Own)) == 0 && slices.Equal(w.Stable.Ancestors, ancestors):
		return nil
	}

	content, findings, err := p.resolve(w, ancestors)
	step.findings = append(step.findings, findings...)
	if err != nil || release.Refusal(findings) != nil {
		return err
	}
	next := p.nextOf(w, content)
	if next.stages, findings, err = p.stagesFor(w, extended, len(content.changed) > 0); err != nil {
		return err
	}
	step.findings = append(step.findings, findings...)

	name := w.Scope.Name()
	p.causes[name] = causeName(name, next.Header.Revision)
	if w.inherited {
		next.Header.Cause, p.causes[name] = cause, cause
	}
	step.Changed, step.Revision, step.Extends = true, next.Header.Revision, w.newParents()
	if next.stages != nil {
		step.Stages = &next.stages.Spec
	}
	if step.Diff, err = p.output.diff(w, content); err != nil {
		return err
	}
	p.fingerprint.add(*step, ended, w.Stable.Resolved, content)
	if extended { // and so it takes no stages
		parent := w.Scope
		parent.Head, parent.Stable = step.Revision, step.Revision
		p.willBe(parent)
		p.willHave(releaseID{parent.ID, parent.Stable}, w.Own, ancestors)
	}
	return p.add(w, next, content)
}

func causeName(scope wire.Scope, revision int64) string {
	return fmt.Sprintf("%s r%d", scope, revision)
}

// content is a planned release's. The plan does not keep it, so that only one descendant's is in memory at a time.
type content struct {
	ancestors []release.Ancestor
	layers    release.Layers
	resolved  release.Set
	// changed are the entries that differ for instances.
	changed []wire.Ref
}

// resolve returns no content if the findings hold an error.
func (p *planner) resolve(w *Work, ancestors []release.Ancestor) (content, []problem.Finding, error) {
	layers, err := p.layers(ancestors, w.Own)
	if err != nil {
		return content{}, nil, err
	}
	schemas, err := p.schemasOf(w.Scope.App)
	if err != nil {
		return content{}, nil, err
	}
	resolved, findings, err := release.Check(w.Stable, layers, schemas)
	if err != nil || release.Refusal(findings) != nil {
		return content{}, findings, err
	}
	changed := release.Changed(w.Stable.Resolved, resolved)
	return content{ancestors, layers, resolved, changed}, findings, p.q.CheckStorable(w.Own)
}

func (p *planner) nextOf(w *Work, c content) nextRelease {
	intent := p.plan.Intent
	header := store.Release{
		ScopeID: w.Scope.ID, Revision: w.Scope.Head + 1, UID: rand.Text(), Previous: w.Scope.Stable,
		Author: intent.Author, Message: intent.Message, Origin: intent.Origin,
		RollbackOf: w.rollbackOf, Review: intent.Approval.Review, Emergency: intent.Emergency,
		Changed: release.Names(c.changed, catalog.MaxNamed), ChangedCount: len(c.changed),
	}
	return nextRelease{NewRelease: store.NewRelease{Header: header, Ancestors: c.ancestors}, changed: c.changed}
}

func (p *planner) add(w *Work, next nextRelease, c content) error {
	err := p.output.pack(w, &next, c)
	p.plan.releases = append(p.plan.releases, next)
	return err
}

// lineage settles which revision of each ancestor the scope is resolved from, and names the release that moved one.
func (p *planner) lineage(w *Work) (ancestors []release.Ancestor, cause string, err error) {
	var parents []release.Lineage
	for _, name := range w.Parents {
		pin, err := p.pin(w, name)
		if err != nil {
			return nil, "", err
		}
		above, err := p.ancestors(pin.ScopeID, pin.Revision)
		if err != nil {
			return nil, "", err
		}
		parents = append(parents, release.Lineage{Parent: pin, Ancestors: above})
		cause = cmp.Or(cause, p.causes[name])
	}
	return release.Linearize(w.Scope.ID, parents), cause, nil
}

// pin keeps the revision that the scope has of a parent, unless that publishes in this plan or the scope catches up.
func (p *planner) pin(w *Work, name wire.Scope) (release.Ancestor, error) {
	at := slices.IndexFunc(w.pins, func(pin release.Ancestor) bool { return pin.Scope == name })
	if at >= 0 && !w.catchUp && p.causes[name] == "" {
		return w.pins[at], nil
	}
	parent, err := p.occupant(name)
	switch {
	case err != nil:
	case parent.Archived:
		err = problem.Refuse(problem.Invalid, "%s is archived, so it cannot be extended", name)
	case parent.Candidate != 0:
		err = InRollout(parent, "it cannot be extended")
	case parent.Stable == 0:
		err = problem.Refuse(problem.Invalid, "%s has no release yet, so it cannot be extended", name)
	}
	return release.Ancestor{ScopeID: parent.ID, Scope: name, Revision: parent.Stable}, err
}

// stagesFor is the plan that the scope's release follows, or nil if it goes to everyone at once.
func (p *planner) stagesFor(w *Work, extended, changes bool) (*rollout.Plan, []problem.Finding, error) {
	intent := p.plan.Intent
	spec := intent.Stages
	asked := spec != nil && !w.inherited
	if !asked {
		if intent.AtOnce || intent.Rollback || w.Replayed > 0 {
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
