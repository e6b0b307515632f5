package publish

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Reviews lists a page of the change requests that the caller may read.
func Reviews(q store.Queries, caller *access.Principal, query adminapi.ReviewQuery) (list adminapi.ReviewList, err error) {
	pattern, err := access.ParseFilter(query.Scope)
	if err != nil {
		return list, err
	}
	const page = 200
	for {
		rows, err := q.Reviews(query.All, query.Before, page)
		for _, row := range rows {
			query.Before = row.ID
			if !slices.ContainsFunc(where(caller, access.View, concerned(row)), func(name string) bool { return pattern.Matches(access.Split(name)) }) {
				continue
			}
			if list.More = len(list.Reviews) == query.Limit; list.More {
				return list, nil
			}
			list.Reviews = append(list.Reviews, summarize(caller, row))
		}
		if len(rows) < page {
			return list, err
		}
	}
}

func summarize(caller *access.Principal, row store.Review) adminapi.Review {
	allowed, scopes := actions(caller, row), where(caller, access.View, row.Scopes)
	if len(scopes) == 0 {
		scopes = where(caller, access.View, targetNames(row))
	}
	return adminapi.Review{
		ID: row.ID, State: row.State, Author: row.Author, Message: row.Terms.Delivery.Message, Scopes: scopes,
		Rollback: row.Terms.Rollback, At: row.Terms.At, RevertAfterSeconds: row.Terms.RevertAfterSeconds, CreatedAt: row.Created.Time(), UpdatedAt: row.Updated.Time(),
		WaitsForCaller: slices.Contains(allowed, "approve") || slices.Contains(allowed, "publish") && caller.User == row.Author,
	}
}

func (b *batch) describeReview(s standing) (detail adminapi.ReviewDetail, err error) {
	detail = adminapi.ReviewDetail{Review: summarize(b.caller, s.Review), Actions: actions(b.caller, s.Review)}
	for i, note := range s.notes {
		amended := slices.ContainsFunc(s.notes[i:], func(later store.ReviewNote) bool { return later.Kind == "amend" })
		void := note.Kind == "approve" && (amended || s.Pending() && s.blocked == nil && len(b.covered(s, note)) == 0)
		detail.Notes = append(detail.Notes, adminapi.ReviewNote{Kind: note.Kind, Author: note.Author, Text: note.Text, At: note.Created.Time(), Void: void})
	}
	switch {
	case s.State == store.ReviewPublished:
		detail.Outcome, err = b.published(s.Review)
	case s.Pending() && s.blocked == nil:
		detail.Outcome, detail.Stamp, detail.Unapproved = s.rehearsal.outcome, s.stamp, where(b.caller, access.View, s.unapproved)
	default:
		if s.Pending() {
			detail.Blocked = s.blocked
		}
		detail.Actions = slices.DeleteFunc(detail.Actions, func(action string) bool { return action == "approve" || action == "publish" })
		detail.Outcome, err = b.proposed(s.Review)
	}
	detail.Outcome.Schedule = b.outcome.Schedule
	return detail, err
}

// published describes the releases that a change request made.
func (b *batch) published(row store.Review) (outcome adminapi.Outcome, err error) {
	for _, made := range row.Made {
		if !b.caller.Sees(access.Split(made.Scope)) {
			outcome.Hidden++
			continue
		}
		scope, err := catalog.FindNamed(b.tx.Queries, b.caller, made.Scope)
		if err != nil {
			return outcome, err
		}
		diff, err := catalog.Diff(b.tx.Queries, scope, "", adminapi.DiffQuery{To: made.Revision})
		if err != nil {
			return outcome, err
		}
		described := adminapi.ScopeOutcome{
			Scope: made.Scope, Revision: made.Revision, Changed: true, Diff: diff.Entries,
			Protected: b.protected.Covers(scope.Name()), Inherited: !slices.Contains(targetNames(row), made.Scope),
		}
		if rollout, staged, err := b.tx.Rollout(scope.ID, made.Revision); err != nil {
			return outcome, err
		} else if staged {
			described.Plan = &rollout.Plan
		}
		outcome.Scopes = append(outcome.Scopes, described)
	}
	return outcome, nil
}

// proposed describes a change request as it was made.
func (b *batch) proposed(row store.Review) (outcome adminapi.Outcome, err error) {
	err = eachTarget(b.tx.Queries, row, func(scope store.Scope, kept store.ReviewTarget) error {
		if !b.caller.Sees(scope.Name()) {
			outcome.Hidden++
			return nil
		}
		diff, err := catalog.HeldDiff(b.tx.Queries, scope, store.ReviewOf(row.ID))
		outcome.Scopes = append(outcome.Scopes, adminapi.ScopeOutcome{
			Scope: kept.Scope, Revision: scope.Stable, Changed: true, Protected: b.protected.Covers(scope.Name()), Extends: kept.Extends, Plan: row.Terms.Delivery.Plan, Diff: diff,
		})
		return err
	})
	return outcome, err
}
