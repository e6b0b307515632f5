package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// planner works one plan out: first each target's edits, and then the releases of their family.
type planner struct {
	*reader
	plan *Plan
	// asker changes no release. A refusal names only the scopes that the asker sees,
	// and rests only on secrets that they may reveal.
	asker  *access.Principal
	output output
	// probation is the server's setting.
	probation time.Duration
	// moves has the scopes whose children follow them in this plan.
	moves map[wire.Scope]move
	// asked is what has been published to the parents among the targets.
	asked []release.Delta
	// renamed has the renames that are asked of each target, by its name.
	renamed map[string]release.Renames
	// renamedBack is an undo's release that renames entries, and then its ancestors. It is nil without one.
	renamedBack []release.Ancestor
	// ranOut holds the revisions of the temporary changes that the plan ends, by their scopes.
	ranOut      map[wire.Scope]int64
	fingerprint *fingerprint
	// moved are the items that [MakeSecret] has made.
	moved []release.Entry
	// rollback is the one that the caller asks for now, or nil. That of a change request has been chosen already.
	rollback *rollback
}

// makePlan returns an error only if it cannot read. What refuses the intent is part of the plan.
func (c *Changer) makePlan(q store.Queries, asker *access.Principal, intent Intent, out output) (*Plan, error) {
	r, err := newReader(q, intent.scopes())
	if err != nil {
		return nil, err
	}
	intent.Message, intent.Emergency = store.Storable(intent.Message), store.Storable(intent.Emergency)
	p := &planner{
		reader: r, plan: &Plan{Intent: intent}, asker: asker, output: out, probation: c.Probation,
		moves: map[wire.Scope]move{}, ranOut: map[wire.Scope]int64{}, fingerprint: newFingerprint(q),
		renamed: map[string]release.Renames{},
	}
	at, err := p.run()
	if refusal := problem.Final(err); refusal != nil {
		p.plan.failure = &failure{at, refusal}
	} else if err != nil {
		return nil, err
	}
	p.plan.basis = r.basis
	p.plan.Fingerprint, p.plan.KeyFingerprint = p.fingerprint.sum(), p.fingerprint.keySum()
	return p.plan, nil
}

// run says with an error which scope it is about, unless it is about none in particular.
func (p *planner) run() (wire.Scope, error) {
	works := make([]*Work, len(p.plan.Intent.Targets))
	named := map[wire.Scope]bool{}
	for i, target := range p.plan.Intent.Targets {
		if named[target.Scope] {
			return target.Scope, problem.Refuse(problem.Invalid, "scope %s is named twice", target.Scope)
		}
		named[target.Scope] = true
		var err error
		if works[i], err = p.edit(target); err != nil {
			return target.Scope, err
		}
	}
	if err := p.plan.checkHotfixes(); err != nil {
		return wire.Scope{}, err
	}
	for _, w := range works {
		if err := p.noteNewParents(w); err != nil {
			return w.Scope.Name(), err
		}
	}
	p.plan.edited = true
	family, err := p.gather(works)
	if err != nil {
		return wire.Scope{}, err
	}
	if p.plan.awaited, err = p.readAwaited(family, p.plan.Intent); err != nil {
		return wire.Scope{}, err
	}
	if intent := p.plan.Intent; p.plan.guarded || intent.wantsReview() || intent.Approval.Review != 0 {
		p.fingerprint = newKeyFingerprint(p.q)
	}
	for _, m := range family {
		if err := p.reach(m); err != nil {
			return m.scope.Name(), err
		}
	}
	return wire.Scope{}, nil
}

// edit opens a target's scope, and applies the edits.
func (p *planner) edit(target Target) (*Work, error) {
	w, err := p.open(target)
	if err != nil {
		return nil, err
	}
	if seen, rolling := p.plan.Intent.Candidate, w.Scope.Candidate; seen != nil && rolling != 0 && rolling != *seen {
		return nil, problem.Refuse(problem.Conflict,
			"a rollout of r%d has started in %s since you looked: look at it again", rolling, w.Scope.Name())
	}
	if err := p.replay(w, target.History); err != nil {
		return nil, err
	}
	w.catchUp, w.repeatable = target.CatchUp, target.Repeatable
	for _, edit := range target.Edits {
		if err := edit.Apply(w); err != nil {
			return nil, err
		}
	}
	if err := w.checkBase(target.Base); err != nil {
		return nil, err
	}
	if err := p.settleRenames(w); err != nil {
		return nil, err
	}
	edited := Edited{
		Scope: w.Scope, Created: w.created, Touched: release.Changed(w.Stable.Own, w.Own), Extends: w.newParents(),
		CatchUp: w.catchUp, RollbackOf: w.rollbackOf, Replayed: w.Replayed, Pins: w.held, Follows: w.follows,
	}
	w.flagExposed(edited.Touched)
	w.noteNewOverrides(edited.Touched)
	p.output.freeze(w, &edited)
	p.plan.Targets = append(p.plan.Targets, edited)
	return w, nil
}

func (p *planner) open(target Target) (*Work, error) {
	name := target.Scope
	scope, err := p.occupant(name)
	exists := scope.Name() == name
	switch {
	case err != nil:
		return nil, err
	case exists && target.Creation == MustBeNew && scope.Archived && p.asker.Sees(name):
		const text = "scope %s already exists, and is archived: bring it back (rollcall scopes unarchive %[1]s), " +
			"or choose another name"
		return nil, problem.Refuse(problem.Exists, text, name)
	case exists && target.Creation == MustBeNew:
		return nil, problem.Refuse(problem.Exists, "scope %s already exists", name).At("name")
	case exists && scope.Archived:
		return nil, catalog.CheckActive(scope)
	case exists:
		return p.load(p.q, scope)
	case target.Creation == MustExist:
		return nil, catalog.Missing(p.q, p.asker, name)
	case scope.ID != 0:
		return nil, p.collision(name, scope)
	}
	provisionalID := -int64(len(p.planned) + 1)
	scope = store.Scope{ID: provisionalID, App: name.App, Version: name.Version, Env: name.Env, FoldedNode: store.FoldedNode(name)}
	p.willBe(scope)
	return &Work{planner: p, Scope: scope, Own: release.Set{}, created: true}, nil
}

func (p *planner) collision(name wire.Scope, occupant store.Scope) error {
	other := occupant.Name()
	if !p.asker.Sees(other) {
		return problem.Refuse(problem.Exists, "scope %s collides with another, which you may not read: choose a different name", name)
	}
	if occupant.Archived {
		const text = "scope %s differs only in letter case from %s, which is archived: " +
			"bring that back (rollcall scopes unarchive %[2]s), or choose another name"
		return problem.Refuse(problem.Exists, text, name, other)
	}
	return problem.Refuse(problem.Exists, "scope %s collides with %s: apart from letter case, both would have the znode %s",
		name, other, other.Node())
}

// load starts the work on a scope from its stable release.
func (p *planner) load(q store.Queries, scope store.Scope) (*Work, error) {
	opened, err := q.OpenStable(scope)
	if err != nil {
		return nil, err
	}
	p.lacks[scope.ID] = opened.Lacks
	stable := opened.Snapshot
	w := &Work{
		planner: p, Scope: scope, Stable: stable, Own: stable.Own, Parents: release.ParentNames(stable.Ancestors),
		stored: opened.Header, pins: release.Parents(stable.Ancestors),
	}
	return w, p.dependOn(stable.Ancestors)
}

// find reads a scope that an edit takes from, which its author must be able to view.
func (p *planner) find(name wire.Scope) (store.Scope, error) {
	p.plan.needs = append(p.plan.needs, need{scope: name})
	scope, err := p.occupant(name)
	if err == nil && scope.Name() != name {
		err = catalog.Missing(p.q, p.asker, name)
	}
	return scope, err
}

// needsReveal notes that the plan carries the secrets of a revision, and of all its ancestors, out of a scope.
func (p *planner) needsReveal(scope store.Scope, revision int64, purpose string) error {
	ancestors, err := p.ancestors(scope.ID, revision)
	p.plan.needs = append(p.plan.needs, need{scope.Name(), purpose, ancestors})
	return err
}

// noteNewParents treats extending a scope as a way to read all its secrets.
func (p *planner) noteNewParents(w *Work) error {
	for _, name := range w.Parents {
		if slices.Contains(release.ParentNames(w.Stable.Ancestors), name) {
			continue
		}
		parent, err := p.find(name)
		if err != nil {
			return err
		}
		if err := p.needsReveal(parent, parent.Stable, "extending a scope"); err != nil {
			return err
		}
	}
	return nil
}

// replay makes a release of each past change, and leaves the work standing on the last.
func (p *planner) replay(w *Work, history []Past) error {
	// A change request holds one release. A scope with no release has no descendants, so nothing else leads to a review.
	intent := p.plan.Intent
	mayNeedReview := len(intent.Targets) > 1 || w.Protected() || intent.wantsReview()
	if w.Scope.Head > 0 || mayNeedReview {
		return nil
	}
	for i, past := range history {
		if err := p.replayOne(w, past, i < len(history)-1); err != nil {
			if refusal := problem.Final(err); refusal != nil {
				refusal.Reword("in the history, at %s: %s", past.At.Format(time.DateTime), refusal)
			}
			return err
		}
	}
	w.Replayed = int(w.Scope.Head)
	return nil
}

func (p *planner) replayOne(w *Work, past Past, quiet bool) error {
	if err := (Lay{Changes: past.Changes}).Apply(w); err != nil {
		return err
	}
	if len(release.Changed(w.Stable.Own, w.Own)) == 0 {
		return nil
	}
	content, findings, err := p.resolve(w, nil)
	if err != nil {
		return err
	}
	if err := release.Refusal(findings); err != nil {
		return err
	}
	next := p.nextOf(w, content)
	next.quiet = quiet
	next.Header.Author, next.Header.Message = cmp.Or(past.Author, next.Header.Author), past.Message
	next.Header.Created = min(max(store.At(past.At), 1), store.Now())
	if err := p.add(w, next, content); err != nil {
		return err
	}
	w.Scope.Head, w.Scope.Stable = next.Header.Revision, next.Header.Revision
	w.Stable = release.Snapshot{Revision: w.Scope.Stable, Own: w.Own, Resolved: content.resolved}
	return nil
}
