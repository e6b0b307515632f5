package review

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxAttempts is how many of an author's rejected requests are listed, or searched for one that is retried.
const maxAttempts = 20

// NoteRetry takes a rejected request off its author's list if the writer's plan, which needs no review, tries it again.
func NoteRetry(w *change.Writer) error {
	if !w.Plan.Changes() || !w.Outset.HasUnanswered {
		return nil
	}
	rows, err := w.Tx.UnansweredReviews(w.Plan.Intent.User, maxAttempts)
	if err != nil {
		return err
	}
	_, err = answerRetried(w, rows, 0)
	return err
}

// linkToPrevious makes a stored request the next attempt at the rejected one that it tries again, if there is one.
func linkToPrevious(w *change.Writer, row *store.Review) error {
	rows, err := w.Tx.LastAttempts(row.Author, maxAttempts)
	if err != nil {
		return err
	}
	if row.PreviousID, err = answerRetried(w, rows, row.ID); err != nil || row.PreviousID == 0 {
		return err
	}
	return w.Tx.SaveReview(row)
}

// answerRetried gives each rejected request that the plan tries again its next attempt, which may be 0.
// It returns the id of the newest, or 0.
func answerRetried(w *change.Writer, rejected []store.Review, next int64) (newest int64, err error) {
	for _, row := range rejected {
		retried, err := retries(w, row)
		if err != nil {
			return 0, err
		}
		if !retried {
			continue
		}
		row.Unanswered, row.Drafted, row.NextID = false, false, next
		if err := w.Tx.SaveReviewAnswer(row); err != nil {
			return 0, err
		}
		newest = max(newest, row.ID)
	}
	return newest, nil
}

// retries says whether the plan changes something in a scope that a rejected request was to change there.
func retries(w *change.Writer, rejected store.Review) (bool, error) {
	for _, kept := range rejected.Terms.Targets {
		isKept := func(target change.Edited) bool { return target.Scope.Name().String() == kept.Scope }
		at := slices.IndexFunc(w.Plan.Targets, isKept)
		if at < 0 {
			continue
		}
		target := w.Plan.Targets[at]
		if kept.Extends != nil && target.Extends != nil || kept.CatchUp && target.CatchUp {
			return true, nil
		}
		same, err := changesTheSame(w.Tx.Queries, w.ScopeOf(target), rejected, target.Frozen)
		if same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// changesTheSame looks for a key in common, since most changes of a scope are to the same file. An entry in common
// is enough once the author has taken the request into a draft, and for a secret, whose keys are not for all to know.
func changesTheSame(q store.Queries, scope store.Scope, rejected store.Review, changes []store.Held) (bool, error) {
	earlier, err := q.HeldChanges(scope.ID, store.ReviewOf(rejected.ID))
	if err != nil {
		return false, err
	}
	byRef := map[wire.Ref]store.Held{}
	for _, now := range changes {
		byRef[now.Ref] = now
	}
	for _, then := range earlier {
		now, inBoth := byRef[then.Ref]
		if !inBoth {
			continue
		}
		if rejected.Drafted || then.Sensitive() || now.Sensitive() {
			return true, nil
		}
		keysThen, err := keysOf(q, scope, then)
		if err != nil {
			return false, err
		}
		keysNow, err := keysOf(q, scope, now)
		if err != nil {
			return false, err
		}
		for key := range keysNow {
			if keysThen[key] {
				return true, nil
			}
		}
	}
	return false, nil
}

func keysOf(q store.Queries, scope store.Scope, held store.Held) (map[release.KeyRef]bool, error) {
	base, err := q.OwnEntries(scope.ID, held.Base)
	return release.Delta{Before: base, After: store.Overlay(base, []store.Held{held})}.Keys(), err
}

// rejectionOf is nil unless the request is rejected.
func rejectionOf(row store.Review, notes []store.ReviewNote) *adminapi.ReviewNote {
	for _, note := range slices.Backward(notes) {
		if note.Kind == "reject" && row.State == store.ReviewRejected {
			return new(describeNote(note))
		}
	}
	return nil
}

// previousRejection is nil unless the request follows a rejected one that the caller may read.
func previousRejection(q store.Queries, caller *access.Principal, row store.Review) (*adminapi.ReviewNote, error) {
	if row.PreviousID == 0 {
		return nil, nil
	}
	previous, _, err := q.Review(row.PreviousID)
	if err != nil || len(where(caller, access.View, concerned(previous))) == 0 {
		return nil, err
	}
	notes, err := q.ReviewNotes(previous.ID)
	return rejectionOf(previous, notes), err
}
