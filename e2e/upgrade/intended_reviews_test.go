package upgrade

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// This file holds the intended differences of change requests and schedules.

// aRequestOrAScheduleSaysMore drops their terms, their links and whom they are back with, also in a draft.
// A request that is blocked waits for nobody, and says why in a list too.
func aRequestOrAScheduleSaysMore(a *answer) {
	eachObject(*a, func(o object) {
		drop := func(fields ...string) {
			for _, field := range fields {
				delete(o, field)
			}
		}
		switch {
		case o["waitsForCaller"] != nil:
			drop("rejection", "backWithCaller", "previous", "next", "previousRejection", "plan", "atOnce", "schedule")
			if actions, offered := o["actions"].([]any); offered {
				o["actions"] = slices.DeleteFunc(actions, func(action any) bool { return action == "dismiss" })
			}
			if o["blocked"] != nil {
				o["waitsForCaller"] = false
			}
		case o["at"] != nil && o["entries"] != nil:
			drop("plan", "atOnce", "revertAfterSeconds", "reverts", "review", "handedTo", "cancelledBy",
				"backWithCaller", "errorPhrase")
		case o["reviews"] != nil:
			drop("rejected")
		case o["stamp"] != nil && o["changes"] != nil:
			drop("id", "source")
		}
	})
}

// aListSaysWhatIsBlocked leaves that to the comparison of the requests themselves.
func aListSaysWhatIsBlocked(e exchange) {
	if e.op != adminapi.ListReviews.ID {
		return
	}
	eachPair(e.released.Body, e.today.Body, func(released, today object) {
		if today["blocked"] != nil {
			delete(today, "blocked")
			released["waitsForCaller"] = false
		}
	})
}

// compareReviewLists has both servers look at each pending request first, as today's list does by itself.
func (h *history) compareReviewLists(user string, query adminapi.ReviewQuery) {
	alike := true
	for _, review := range look(h, adminapi.ListReviews, adminapi.ReviewQuery{Limit: 1000}).Reviews {
		alike = !h.reviewIsHeldUp(review.ID) && alike
	}
	h.count("change requests listed", alike)
	if alike {
		both(h, user, adminapi.ListReviews, query)
	}
}

// discardWhatACopyMeets clears the way for a request's copy where today's server would merge two changes of a file,
// or would not say whether two values of a secret agree.
func (h *history) discardWhatACopyMeets(request adminapi.ReviewDetail) {
	for _, scope := range request.Outcome.Scopes {
		draft := ask(h.t, h.team.client(h.sides()[0].server, request.Author), adminapi.GetDraft, at(scope.Scope))
		for _, change := range as[adminapi.Draft](h.t, draft.Body).Changes {
			meets := func(diff adminapi.EntryDiff) bool {
				return diff.Ref == change.Ref && (diff.Kind == wire.File || diff.Secret)
			}
			if slices.ContainsFunc(scope.Diff, meets) {
				query := adminapi.DiscardQuery{ScopePath: at(scope.Scope), Kind: string(change.Kind), Name: change.Name}
				both(h, request.Author, adminapi.DiscardDraft, query)
			}
		}
	}
}

// cancellerOf is mostly a publisher. An editor may now cancel their own schedule, and whoever is less than an editor
// of the scope is told of that role.
func (h *history) cancellerOf(schedule adminapi.Schedule) string {
	user := h.anyone()
	scope := ask(h.t, h.team.client(h.sides()[0].server, user), adminapi.GetScope, at(schedule.Scope))
	if scope.refused() {
		return publisher
	}
	switch role := as[adminapi.ScopeDetail](h.t, scope.Body).Role; {
	case role == "viewer", role == "editor" && strings.HasPrefix(schedule.Author, user):
		return publisher
	}
	return user
}
