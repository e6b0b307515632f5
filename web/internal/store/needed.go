package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Purpose is a kind of thing that needs a release.
type Purpose string

// The purposes. Those that have a name or an id give it as [Need.By].
const (
	// ForStable is the stable release, and ForRollout the candidate. ForHead is the newest, though it has turned back.
	ForStable  Purpose = "stable"
	ForRollout Purpose = "rollout"
	ForHead    Purpose = "head"
	// ForProbation is what an undo or an alarm goes back to, and what has lately failed.
	ForProbation Purpose = "probation"
	// ForRollback is what a rollback that names no revision reads.
	ForRollback Purpose = "rollback"
	ForInstance Purpose = "instance"
	ForDraft    Purpose = "draft"
	ForSchedule Purpose = "schedule"
	ForRequest  Purpose = "request"
	// ForApply is what tells an apply of hotfixes, and of what has failed.
	ForApply Purpose = "apply"
	ForChild Purpose = "child"
)

// Need says that something still needs a scope's revisions from First to Last.
type Need struct {
	First, Last int64
	For         Purpose
	// By is a draft's author, the id of a schedule or a change request, or a descendant's name. Otherwise it is empty.
	By string
}

// Holds says whether a revision is among those needed.
func (n Need) Holds(revision int64) bool { return n.First <= revision && revision <= n.Last }

// Needs lists all that needs the releases of a scope, the most pressing first. gone may be nil.
// Its cost follows the length of the scope's history, and of its descendants'.
func (q Queries) Needs(scope Scope, gone *Gone) ([]Need, error) {
	n := &needs{q: q, scope: scope, gone: gone}
	err := n.find(n.ofOpenWork, n.ofFailures, n.ofStepBack, n.ofApply, n.ofLags, n.ofDescendants, n.ofSealings)
	return n.found, err
}

// needs collects those of one scope.
type needs struct {
	q     Queries
	scope Scope
	gone  *Gone
	found []Need
}

func (n *needs) find(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// add leaves out revision 0, which stands for none.
func (n *needs) add(purpose Purpose, by string, revisions ...int64) {
	for _, revision := range revisions {
		if revision > 0 {
			n.found = append(n.found, Need{revision, revision, purpose, by})
		}
	}
}

// addChanges adds the releases that a condition selects, each with the one that was stable before it.
func (n *needs) addChanges(purpose Purpose, by, condition string, args ...any) error {
	query := n.q.db.Select("revision", "previous").Where("scope_id = ? AND NOT pruned", n.scope.ID)
	headers, err := all[Release](query.Where(condition, args...))
	for _, header := range headers {
		n.add(purpose, by, header.Revision, header.Previous)
	}
	return err
}

// ofOpenWork finds what can come to be needed while the scope's releases stay as they are.
// It is cheap enough to be repeated under the write lock.
func (n *needs) ofOpenWork() error {
	n.add(ForStable, "", n.scope.Stable)
	n.add(ForRollout, "", n.scope.Candidate)
	n.add(ForHead, "", n.scope.Head)
	return n.find(n.ofProbations, n.ofInstances, n.ofUnpublished, n.ofSchedules, n.ofRequests)
}

func (n *needs) ofProbations() error {
	var from []int64
	err := n.q.db.Raw(`SELECT r.previous FROM probations p
		JOIN releases r ON r.scope_id = p.scope_id AND r.revision = p.revision
		WHERE p.scope_id = ? AND p.ended = 0`, n.scope.ID).Scan(&from).Error
	if len(from) > 0 {
		n.found = append(n.found, Need{First: slices.Min(from), Last: n.scope.Head, For: ForProbation})
	}
	return err
}

func (n *needs) ofInstances() error {
	var running []int64
	err := n.q.db.Model(&Instance{}).Distinct().Where("scope_id = ? AND NOT leaving", n.scope.ID).
		Pluck("revision", &running).Error
	n.add(ForInstance, "", running...)
	return err
}

// ofUnpublished finds the bases of drafts, and of whatever a schedule or a change request holds. One that has ended
// holds its changes until it is pruned itself, since they can be taken into a draft.
func (n *needs) ofUnpublished() error {
	var rows []struct {
		Holder string
		Base   int64
	}
	err := n.q.db.Raw(`SELECT 'draft:' || author AS holder, base FROM draft_changes WHERE scope_id = ?
		UNION SELECT holder, base FROM held_changes WHERE scope_id = ?`, n.scope.ID, n.scope.ID).Scan(&rows).Error
	purposes := map[string]Purpose{"draft": ForDraft, "schedule": ForSchedule, "review": ForRequest}
	for _, row := range rows {
		if kind, by, _ := strings.Cut(row.Holder, ":"); !n.gone.has(Holder(row.Holder)) {
			n.add(purposes[kind], by, row.Base)
		}
	}
	return err
}

// ofSchedules looks at those of all scopes, since a revert reaches descendants, and a catch-up reads parents.
func (n *needs) ofSchedules() error {
	var rows []struct {
		ID    int64
		Name  string
		Terms ScheduleTerms `gorm:"serializer:json"`
	}
	err := n.q.db.Raw(`SELECT c.id, c.terms, s.app || '/' || s.version || '/' || s.env AS name
		FROM schedules c JOIN scopes s ON s.id = c.scope_id WHERE c.state IN ? AND c.kind <> ?`,
		openStates, SchedulePublish).Scan(&rows).Error
	if err != nil {
		return err
	}
	name := n.scope.Name().String()
	// reverted has the schedule that ends each temporary change, by the cause that this is in descendants.
	reverted := map[string]string{}
	for _, row := range rows {
		by := strconv.FormatInt(row.ID, 10)
		for _, owed := range append(row.Terms.Owed, Owed{Source: row.Name, Reverts: row.Terms.Reverts}) {
			if owed.Parent == name {
				n.add(ForSchedule, by, owed.From)
			}
			switch {
			case owed.Reverts == 0:
			case owed.Source != name:
				reverted[fmt.Sprintf("%s r%d", owed.Source, owed.Reverts)] = by
			default:
				if err := n.addChanges(ForSchedule, by, "revision = ?", owed.Reverts); err != nil {
					return err
				}
			}
		}
	}
	return n.ofCaused(reverted)
}

// ofCaused finds the releases that ancestors' temporary changes have caused.
func (n *needs) ofCaused(reverted map[string]string) error {
	if len(reverted) == 0 {
		return nil
	}
	caused, err := all[Release](n.q.db.Select("revision", "previous", "cause").
		Where("scope_id = ? AND NOT pruned AND cause IN ?", n.scope.ID, slices.Collect(maps.Keys(reverted))))
	for _, header := range caused {
		n.add(ForSchedule, reverted[header.Cause], header.Revision, header.Previous)
	}
	return err
}

func (n *needs) ofRequests() error {
	rows, err := all[Review](n.q.db.Where("state IN ? OR state = ? AND unanswered", pendingStates, ReviewRejected))
	name := n.scope.Name().String()
	for _, row := range rows {
		by := strconv.FormatInt(row.ID, 10)
		for _, target := range row.Terms.Targets {
			n.add(ForRequest, by, target.Pins[name])
			if target.Scope == name {
				n.add(ForRequest, by, target.RollbackOf, target.RollbackFrom)
			}
		}
	}
	return err
}

// ofFailures finds what the next releases are judged by: the instances that have run a failed one, and whether
// someone insists on what was undone.
func (n *needs) ofFailures() error {
	failed, err := n.q.FailedRevisions([]int64{n.scope.ID})
	if err != nil {
		return err
	}
	n.add(ForProbation, "", slices.Sorted(maps.Keys(failed[n.scope.ID]))...)
	return n.addChanges(ForProbation, "", "undoes IS NOT NULL AND created >= ?", Now().Add(-UndoMemory))
}

func (n *needs) ofStepBack() error {
	for _, withSecrets := range []bool{false, true} {
		back, err := n.q.StepBack(n.scope, withSecrets)
		if err != nil && !IsPruned(err) {
			return err
		}
		n.found = append(n.found, Need{First: back.oldest, Last: n.scope.Head, For: ForRollback})
		n.add(ForRollback, "", back.restored...)
	}
	return nil
}

// ofDescendants finds the revisions that descendants' releases were resolved from. Where a descendant's history is
// unbroken, it also needs those in between: its rollback looks there for the oldest that has the current secrets.
func (n *needs) ofDescendants() error {
	children, err := sortedScopes(n.q.db.Where(
		"id IN (SELECT scope_id FROM release_ancestors WHERE ancestor_id = ?)", n.scope.ID))
	if err != nil {
		return err
	}
	for _, child := range children {
		var pins []struct{ Revision, AncestorRevision int64 }
		err := n.q.db.Model(&releaseAncestor{}).Where("scope_id = ? AND ancestor_id = ?", child.ID, n.scope.ID).
			Select("revision", "ancestor_revision").Scan(&pins).Error
		if err != nil {
			return err
		}
		prunedTo, gone := child.PrunedTo, n.gone.revisionsOf(child.ID)
		for revision := range gone {
			prunedTo = max(prunedTo, revision)
		}
		unbroken := Need{For: ForChild, By: child.Name().String()}
		for _, pin := range pins {
			if pin.Revision > prunedTo {
				unbroken.First = min(cmp.Or(unbroken.First, pin.AncestorRevision), pin.AncestorRevision)
				unbroken.Last = max(unbroken.Last, pin.AncestorRevision)
			} else if !gone[pin.Revision] {
				n.add(ForChild, unbroken.By, pin.AncestorRevision)
			}
		}
		if unbroken.Last > 0 {
			n.found = append(n.found, unbroken)
		}
	}
	return nil
}

// ofSealings finds what tells a descendant's rollback whether a secret had changed before it was marked.
func (n *needs) ofSealings() error {
	oldest := Need{First: n.scope.Head}
	for _, need := range n.found {
		if need.For == ForChild && need.First < oldest.First {
			oldest = need
		}
	}
	sealings, err := n.q.Sealings(n.scope.ID, oldest.First)
	for _, header := range sealings {
		n.add(ForChild, oldest.By, header.Previous)
	}
	return err
}
