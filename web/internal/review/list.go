package review

import (
	"context"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/schedule"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// A list checks the plans of at most so many requests, and begins no check after so long. A request that has been
// checked since the store last changed does not count, so the next list goes on where this one stopped.
const (
	maxChecks    = 100
	maxCheckTime = time.Second
)

// List lists a page of the change requests that the caller may read, each as it stands now.
func (r *Reviews) List(ctx context.Context, caller *access.Principal, query adminapi.ReviewQuery,
) (list adminapi.ReviewList, err error) {
	pattern, err := access.ParseFilter(query.Scope)
	if err != nil {
		return list, err
	}
	matches := func(name string) bool { return pattern.Matches(access.Split(name)) }
	unwanted := func(row store.Review) bool {
		return !slices.ContainsFunc(where(caller, access.View, concerned(row)), matches)
	}
	q := r.store.With(ctx)
	rows, err := readPage(q, query, unwanted)
	if err != nil {
		return list, err
	}
	list.More = len(rows) > query.Limit
	list.Reviews, err = r.summarizeAll(ctx, caller, rows[:min(len(rows), query.Limit)])
	if err != nil || query.All || query.Before != 0 {
		return list, err
	}
	if rows, err = q.UnansweredReviews(caller.User, maxAttempts); err != nil {
		return list, err
	}
	list.Rejected, err = r.summarizeAll(ctx, caller, slices.DeleteFunc(rows, unwanted))
	return list, err
}

// readPage reads more rows than the query's limit, if there are more.
func readPage(q store.Queries, query adminapi.ReviewQuery, unwanted func(store.Review) bool) ([]store.Review, error) {
	const batch = 200
	var page []store.Review
	for {
		rows, err := q.Reviews(query.All, query.Before, batch)
		isLast := len(rows) < batch
		if !isLast {
			query.Before = rows[batch-1].ID
		}
		page = append(page, slices.DeleteFunc(rows, unwanted)...)
		if isLast || len(page) > query.Limit {
			return page, err
		}
	}
}

func (r *Reviews) summarizeAll(ctx context.Context, caller *access.Principal, rows []store.Review,
) (summaries []adminapi.Review, err error) {
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	c := checker{Reviews: r, q: r.store.With(ctx), caller: caller, left: maxChecks, until: time.Now().Add(maxCheckTime)}
	decisions, err := c.q.ReviewDecisions(ids)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(rows, store.Review.Pending) {
		if c.now, err = momentOf(c.q); err != nil {
			return nil, err
		}
		if c.clock, err = c.q.Clock(); err != nil {
			return nil, err
		}
	}
	for _, row := range rows {
		s := standing{Review: row, notes: decisions[row.ID]}
		if err := c.check(ctx, &s); err != nil {
			return nil, err
		}
		summary := summarize(caller, s)
		if summary.Blocked != nil {
			summary.Blocked.Conflicts, summary.Blocked.Findings = nil, nil
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

// checker holds the requests of one list against the store, for as long as its allowance lasts.
type checker struct {
	*Reviews
	q      store.Queries
	caller *access.Principal
	now    moment
	clock  time.Time
	left   int
	until  time.Time
}

func (c *checker) check(ctx context.Context, s *standing) (err error) {
	row := s.Review
	if !row.Pending() {
		return nil
	}
	plan, passed := c.previews.peek(row, c.now), schedule.PassedAt(c.clock, row.Terms.At)
	if plan == nil && !passed {
		if c.left == 0 || time.Now().After(c.until) {
			return nil
		}
		c.left--
		plan, err = c.previews.check(ctx, c.q, row, c.now, func() (*change.Plan, error) {
			return c.changer.Preview(ctx, c.authority(c.caller, row), intentOf(row), "")
		})
		if err != nil {
			return err
		}
	}
	c.weigh(c.caller, s, plan, passed)
	return s.noteState(c.q, row)
}

func summarize(caller *access.Principal, s standing) adminapi.Review {
	row := s.Review
	allowed, scopes := actions(caller, row), where(caller, access.View, row.Scopes)
	if len(scopes) == 0 {
		scopes = where(caller, access.View, targetNames(row))
	}
	isOwn := caller.User == row.Author
	summary := adminapi.Review{
		ID: row.ID, State: row.State, Author: row.Author, Message: row.Terms.Delivery.Message, Scopes: scopes,
		Rollback: row.Terms.Rollback, At: row.Terms.At, RevertAfterSeconds: row.Terms.RevertAfterSeconds,
		ProbationSeconds: row.Terms.Delivery.ProbationSeconds,
		CreatedAt:        row.Created.Time(), UpdatedAt: row.Updated.Time(),
		Rejection: rejectionOf(row, s.notes), Previous: row.PreviousID, Next: row.NextID,
		BackWithCaller: slices.Contains(allowed, "dismiss"),
	}
	if row.Pending() && s.blocked != nil {
		summary.Blocked = translate.Problem(s.blocked)
		summary.BackWithCaller = slices.Contains(allowed, "withdraw") && s.blocked.Code != problem.InRollout
		return summary
	}
	summary.Unchecked = row.Pending() && s.plan == nil
	summary.WaitsForCaller = slices.Contains(allowed, "approve") || slices.Contains(allowed, "publish") && isOwn
	return summary
}
