package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Dooms are those of the plan's warnings that tell of schedules and change requests which it makes fail.
func (p *Plan) Dooms(sees func(wire.Scope) bool) (warnings []problem.Finding) {
	for _, step := range p.Steps {
		if sees(step.Scope.Name()) {
			warnings = append(warnings, step.dooms...)
		}
	}
	return warnings
}

// awaited is the publishes, reverts and change requests that wait in a plan's family.
// They decide nothing but its warnings.
type awaited struct {
	scopeIDs []int64
	names    map[string]bool
	// own is the change request that the plan publishes or amends, or 0.
	own     int64
	rows    []store.Schedule
	reviews []store.Review
}

func (r *reader) readAwaited(family []*member, intent Intent) (a awaited, err error) {
	a.names, a.own = map[string]bool{}, cmp.Or(intent.Approval.Review, intent.Amend)
	var mayHaveSchedules []int64
	noReviews := false
	for _, m := range family {
		a.scopeIDs = append(a.scopeIDs, m.scope.ID)
		a.names[m.scope.Name().String()] = true
		lacks := r.lacks[m.scope.ID]
		noReviews = noReviews || lacks.NoReviews
		if !lacks.NoSchedules {
			mayHaveSchedules = append(mayHaveSchedules, m.scope.ID)
		}
	}
	if !noReviews {
		if a.reviews, err = a.pendingReviews(r.q); err != nil {
			return a, err
		}
	}
	a.rows, err = r.q.WaitingChanges(mayHaveSchedules)
	return a, err
}

func (a awaited) stands(q store.Queries) (bool, error) {
	reviews, err := a.pendingReviews(q)
	if err != nil || !slices.EqualFunc(reviews, a.reviews, standsAlike) {
		return false, err
	}
	rows, err := q.WaitingChanges(a.scopeIDs)
	return slices.EqualFunc(rows, a.rows, func(a, b store.Schedule) bool { return a.ID == b.ID }), err
}

// prospect is what a schedule or a change request would do on top of some release.
type prospect struct {
	clashes []release.Clash
	// refusal is what else it would fail of, or empty.
	refusal *problem.Error
	// approved stands for the diff that its approval would have to cover. It is empty if that needs none.
	approved string
}

func (p prospect) fails() bool { return len(p.clashes) > 0 || p.refusal != nil }

const needsNewApproval = " will need a new approval after this, which changes the diff that was approved"

// warnOfDoom names the scope's schedules and change requests that would go out as things stand, and would not
// after its next release.
func (p *planner) warnOfDoom(w *Work, c content) ([]problem.Finding, error) {
	if p.plan.Intent.Origin == store.ByServer {
		return nil, nil
	}
	next := release.Snapshot{Revision: w.Scope.Head + 1, Own: w.Own, Resolved: c.resolved, Ancestors: c.ancestors}
	var warnings []problem.Finding
	for _, row := range p.plan.awaited.rows {
		if row.ScopeID != w.Scope.ID {
			continue
		}
		message, err := p.doomOf(w, row, next)
		if err != nil {
			return nil, err
		}
		if message.Text != "" {
			warnings = append(warnings, release.Warn("", "%s", message))
		}
	}
	for _, row := range p.plan.awaited.reviews {
		message, err := p.doomOfReview(w, row, next)
		if err != nil {
			return nil, err
		}
		if message.Text != "" {
			warnings = append(warnings, release.Warn("", "%s", message))
		}
	}
	return p.plan.placed(w.Scope.Name(), warnings), nil
}

func (p *planner) doomOf(w *Work, row store.Schedule, next release.Snapshot) (problem.Phrase, error) {
	meets, err := p.meets(row)
	if err != nil || !meets {
		return problem.Phrase{}, err
	}
	then, err := p.prospectOf(w, row, next)
	if err != nil || !then.fails() && then.approved == "" {
		return problem.Phrase{}, err
	}
	now, err := p.prospectOf(w, row, w.Stable)
	if err != nil || now.fails() {
		return problem.Phrase{}, err
	}
	at := p.plan.Intent.At
	comesFirst := at != nil && !row.Due.Time().After(*at)
	switch name := spellSchedule(row); {
	case comesFirst && len(then.clashes) > 0:
		const text = "this will fail at its time, since %s changes %s first"
		return problem.Say(text, name, spellClashes(then.clashes)), nil
	case len(then.clashes) > 0 && row.Kind == store.ScheduleRevert && p.plan.Intent.RevertAfter > 0:
		const text = "%s will wait until this has been reverted, since both change %s"
		return problem.Say(text, name, spellClashes(then.clashes)), nil
	case len(then.clashes) > 0:
		return problem.Say("%s will fail after this, since both change %s", name, spellClashes(then.clashes)), nil
	case comesFirst:
		return problem.Phrase{}, nil
	case then.refusal != nil:
		return problem.Say("%s will fail after this: %s", name, then.refusal), nil
	case then.approved != now.approved:
		return problem.Say("%s"+needsNewApproval, name), nil
	}
	return problem.Phrase{}, nil
}

// meets is false if the plan's change or the schedule's is a temporary one that has ended before the other begins.
func (p *planner) meets(row store.Schedule) (bool, error) {
	intent, due := p.plan.Intent, row.Due.Time()
	start, err := p.q.Clock()
	if intent.At != nil {
		start = *intent.At
	}
	lasts := time.Duration(row.Terms.RevertAfterSeconds) * time.Second
	endsFirst := intent.RevertAfter > 0 && start.Add(intent.RevertAfter).Before(due)
	hasEnded := lasts > 0 && intent.At != nil && due.Add(lasts).Before(start)
	return !endsFirst && !hasEnded, err
}

func (p *planner) prospectOf(w *Work, row store.Schedule, on release.Snapshot) (prospect, error) {
	own, clashes, err := p.carryOut(w.Scope, row, on)
	if err != nil {
		return prospect{}, err
	}
	return p.prospectWith(w, on, own, clashes, row.Terms.Fingerprint != "")
}

// prospectWith is that of a change which makes these own entries of a release's, or has these clashes with it.
func (p *planner) prospectWith(w *Work, on release.Snapshot, own release.Set, clashes []release.Clash, approved bool,
) (prospect, error) {
	if len(clashes) > 0 || len(release.Changed(on.Own, own)) == 0 {
		return prospect{clashes: clashes}, nil
	}
	c, findings, err := p.resolve(&Work{planner: p, Scope: w.Scope, Stable: on, Own: own}, on.Ancestors)
	if err == nil {
		err = release.Refusal(findings)
	}
	if refusal := problem.Final(err); refusal != nil {
		return prospect{refusal: refusal}, nil
	}
	if err != nil || !approved {
		return prospect{}, err
	}
	diff := newKeyFingerprint(p.q)
	diff.add(Step{Scope: w.Scope}, 0, nil, on.Resolved, c)
	return prospect{approved: diff.keySum()}, nil
}

// carryOut is the own entries that a schedule would make of a release's.
func (p *planner) carryOut(scope store.Scope, row store.Schedule, on release.Snapshot,
) (release.Set, []release.Clash, error) {
	if row.Kind == store.ScheduleRevert {
		return p.carryOutRevert(scope, row.Terms, on.Own)
	}
	return p.carryOutHeld(scope, store.ScheduleOf(row.ID), on)
}

func (p *planner) carryOutHeld(scope store.Scope, holder store.Holder, on release.Snapshot,
) (release.Set, []release.Clash, error) {
	changes, err := p.q.HeldChanges(scope.ID, holder)
	if err != nil {
		return nil, nil, err
	}
	rebased, conflicts, err := catalog.Rebase(p.q, scope.ID, on, changes)
	clashes := make([]release.Clash, len(conflicts))
	for i, conflict := range conflicts {
		clashes[i] = conflict.Clash
	}
	return store.Overlay(on.Own, rebased), clashes, err
}

func (p *planner) carryOutRevert(scope store.Scope, terms store.ScheduleTerms, own release.Set,
) (release.Set, []release.Clash, error) {
	staged, _, err := p.q.Rollout(scope.ID, terms.Reverts)
	isOver := terms.UndoneBy != 0 || staged.Phase == rollout.Aborted || p.abortedIn(scope) == terms.Reverts
	if err != nil || isOver {
		return own, nil, err
	}
	temporary, err := catalog.ReadTemporary(p.q, scope, terms.Reverts)
	if err != nil {
		return nil, nil, err
	}
	reverted, clashes := temporary.Revert(own)
	return reverted, clashes, nil
}

func spellSchedule(row store.Schedule) problem.Phrase {
	what := problem.Say("a publish by %s", row.Author)
	if row.Kind == store.ScheduleRevert {
		what = problem.Say("the revert of r%d by %s", row.Terms.Reverts, row.Author)
	}
	return problem.Say("schedule %d (%s, due at %s)", row.ID, what, row.Due.Time().Format(time.RFC3339))
}

func spellClashes(clashes []release.Clash) problem.Phrase {
	var names []problem.Phrase
	for _, clash := range clashes[:min(len(clashes), maxExplained)] {
		names = append(names, problem.Say("%s", clash))
	}
	if more := len(clashes) - len(names); more > 0 {
		names = append(names, problem.Say("%d more entries", more))
	}
	return problem.Join("%s and %s", names)
}
