package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Edit works out a scope's next own entries and parents. It runs on the plan's snapshot, once for each
// attempt at a plan, and may read only what cannot change without the scope's row changing too.
type Edit interface {
	Apply(*Work) error
}

// Work is a scope on its way to its next release. It starts out as the stable release has it.
type Work struct {
	Scope  store.Scope
	Stable release.Snapshot
	// Own may be shared with Stable, so an edit replaces it and never modifies it.
	Own     release.Set
	Parents []wire.Scope
	// Replayed is how many releases the target's history has become.
	Replayed int

	planner *planner
	// stored is the header of the stable release that the store has, or zero.
	stored store.Release
	// pins are the parents' revisions that the scope has.
	pins []release.Ancestor
	// held are revisions of parents, by their names, that it takes in place of those.
	held map[string]int64
	// follows names the parents whose stable releases it takes, where it does not catch up with all.
	follows             []string
	catchUp, repeatable bool
	created, inherited  bool
	// givenWhole are the entries whose whole content the edits have given, where others change what is there.
	givenWhole map[wire.Ref]bool
	rollbackOf int64
	// returnsTo is the revision before what an undo or a revert takes back.
	returnsTo int64
	// exceedsRevert says that a temporary change can end here only together with what the scope has stayed behind.
	exceedsRevert bool
	// spared says that it is held so that an ancestor's rollback does not take it forward.
	spared bool
	// parted has the parents behind which it is held for renames that it cannot follow, with those.
	parted map[wire.Scope][]release.Parting
	// pastSecrets are the entries that it lacks, and whose history becomes secret.
	pastSecrets []wire.Ref
}

// Queries reads the plan's snapshot.
func (w *Work) Queries() store.Queries { return w.planner.q }

// Protected says whether the scope's publishes need review.
func (w *Work) Protected() bool { return w.planner.protected.Covers(w.Scope.Name()) }

// newParents is nil if the parents stay.
func (w *Work) newParents() *[]string {
	if slices.Equal(w.Parents, release.ParentNames(w.Stable.Ancestors)) {
		return nil
	}
	return new(release.Spell(w.Parents))
}

func (w *Work) remark(finding problem.Finding) {
	w.planner.plan.remarks = append(w.planner.plan.remarks, finding)
}

// offerMessage gives the releases a message, unless the intent has one.
func (w *Work) offerMessage(format string, args ...any) {
	if intent := &w.planner.plan.Intent; intent.Message == "" {
		intent.Message = fmt.Sprintf(format, args...)
	}
}

// checkBase merges the edits with what has been published since base, which may be nil, or refuses them.
func (w *Work) checkBase(base *int64) error {
	if base == nil || *base == w.Scope.Stable {
		return nil
	}
	if _, err := catalog.Revision(w.Scope, *base); err != nil {
		return err
	}
	ancestors, err := w.Queries().Ancestors(w.Scope.ID, *base)
	if err != nil {
		return err
	}
	now := release.ParentNames(w.Stable.Ancestors)
	if w.newParents() != nil && !slices.Equal(release.ParentNames(ancestors), now) {
		return problem.Refuse(problem.Conflict, "what %s extends has changed since r%d; it is now [%s]",
			w.Scope.Name(), *base, strings.Join(release.Spell(now), ", "))
	}
	if len(w.held) > 0 && !slices.Equal(ancestors, w.Stable.Ancestors) {
		return problem.Refuse(problem.Conflict, "what %s inherits has changed since r%d; the stable release is now r%d",
			w.Scope.Name(), *base, w.Scope.Stable)
	}
	return w.mergeSince(*base)
}

// repeatsRollout says whether the work may, and does, ask again for what the scope's rollout is spreading.
func (w *Work) repeatsRollout() (bool, error) {
	if !w.repeatable || w.Scope.Candidate == 0 {
		return false, nil
	}
	candidate, err := w.Queries().Snapshot(w.Scope.ID, w.Scope.Candidate)
	return err == nil && w.matches(candidate), err
}

// matches says whether the work has the own entries and the parents of a release.
func (w *Work) matches(other release.Snapshot) bool {
	return len(release.Changed(other.Own, w.Own)) == 0 && slices.Equal(release.ParentNames(other.Ancestors), w.Parents)
}

// InRollout refuses what a scope cannot do while it has a candidate. consequence completes "… so".
func InRollout(scope store.Scope, consequence string) error {
	return problem.Refuse(problem.InRollout, "the rollout of r%d is under way in %s, so %s: "+
		"wait for it, or end it first (rollcall rollout promote|abort %[2]s)",
		scope.Candidate, scope.Name(), problem.Fixed(consequence))
}
