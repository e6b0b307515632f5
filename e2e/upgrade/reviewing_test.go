package upgrade

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (h *history) saveDraft(user, scope string) {
	changes, _ := h.changes(scope)
	h.discardWhatMerges(user, scope)
	for i, change := range changes {
		changes[i] = h.ofOneType(user, scope, adminapi.View{Draft: true}, change)
	}
	saved := both(h, user, adminapi.SaveDraft, to(scope, adminapi.DraftRequest{Changes: changes, Base: h.base(scope)}))
	h.count("draft saved", !saved.refused())
}

// workOnDraft keeps to few users and scopes, so that it often meets a draft that was left earlier.
func (h *history) workOnDraft() {
	user, scope := pick(h, owner, owner, narrow, editor), pick(h, h.scopes[4:7]...)
	if h.chance(85) {
		h.saveDraft(user, scope)
	}
	h.discardWhatMerges(user, scope)
	both(h, user, adminapi.GetDraft, at(scope))
	both(h, user, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(scope), Draft: true, Own: h.chance(50)})
	both(h, user, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: at(scope), View: adminapi.View{Draft: true}})
	if h.chance(25) {
		return
	}
	if h.chance(85) {
		h.publishDraft(user, scope, h.delivery())
	}
	if h.chance(75) {
		discarded := both(h, user, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(scope)})
		h.count("draft discarded", !discarded.refused())
	}
}

func (h *history) publishDraft(user, scope string, delivery adminapi.Delivery) {
	stamps := map[*side]string{}
	for _, s := range h.sides() {
		draft := ask(h.t, h.team.client(s.server, user), adminapi.GetDraft, at(scope))
		stamps[s] = as[adminapi.Draft](h.t, draft.Body).Stamp
	}
	if h.chance(15) {
		h.saveDraft(user, scope) // so the stamps are stale
	}
	submit(h, user, adminapi.Publish, func(s *side, dryRun bool) adminapi.ScopeBody[adminapi.PublishRequest] {
		delivery.DryRun = dryRun
		return to(scope, adminapi.PublishRequest{Draft: stamps[s], Delivery: delivery})
	}, "draft published")
	both(h, user, adminapi.GetDraft, at(scope))
}

func (h *history) openReview() {
	user, scope := h.anyone(), h.anyScope()
	request, _ := h.anyPublish(scope)
	request.Passage = adminapi.Passage{Review: true}
	first := h.publish(user, scope, request).Review
	if first != 0 && h.chance(30) {
		h.count("change request repeated", h.publish(user, scope, request).Review == first)
	}
}

// anyReview is mostly a recent one that is pending.
func (h *history) anyReview() adminapi.Review {
	return pick(h, look(h, adminapi.ListReviews, adminapi.ReviewQuery{All: h.chance(10), Limit: 4}).Reviews...)
}

func (h *history) amendReview() {
	review := h.anyReview()
	scope := pick(h, review.Scopes...)
	if scope == "" {
		return
	}
	request, _ := h.anyPublish(scope)
	request.Passage = adminapi.Passage{Amend: review.ID}
	if h.chance(30) && h.actOn(review.ID, review.Author, "draft") {
		h.publishDraft(review.Author, scope, request.Delivery)
		return
	}
	user := pick(h, review.Author, review.Author, review.Author, h.anyone())
	h.count("change request amended", h.publish(user, scope, request).Review == review.ID)
}

func (h *history) decideReview() {
	review := h.anyReview()
	switch roll := h.IntN(100); {
	case review.ID == 0:
	case roll < 10:
		h.actOn(review.ID, h.anyone(), "reject")
	case roll < 20:
		h.actOn(review.ID, pick(h, review.Author, review.Author, h.anyone()), "withdraw")
	case roll < 28:
		h.actOn(review.ID, h.anyone(), pick(h, "comment", "publish", "draft"))
	default:
		if review.State != "approved" {
			h.actOn(review.ID, h.anyone(), "approve")
		}
		if h.chance(70) {
			h.actOn(review.ID, pick(h, review.Author, h.anyone()), "publish")
		}
	}
}

// actOn sends both servers the released one's stamp, as they share the data key.
func (h *history) actOn(id int64, user, action string) (done bool) {
	if h.reviewIsHeldUp(id) {
		return false
	}
	shown := both(h, user, adminapi.GetReview, reviewNumber(id))
	before := as[adminapi.ReviewDetail](h.t, shown.Body)
	h.count("stamp compared", before.Stamp != "")
	h.count("change request blocked", before.Blocked != nil)
	h.count("approval void", slices.ContainsFunc(before.Notes, func(note adminapi.ReviewNote) bool { return note.Void }))
	if action == "publish" && h.partsTheStores(before.Outcome) {
		return false
	}
	if action == "draft" {
		h.discardWhatACopyMeets(look(h, adminapi.GetReview, reviewNumber(id)))
	}
	before.Stamp = look(h, adminapi.GetReview, reviewNumber(id)).Stamp
	if h.chance(4) {
		before.Stamp = "stale"
	}
	acted := both(h, user, adminapi.ActOnReview, act(id, action, before.Stamp))
	h.count("change request: "+action, !acted.refused())
	if after := as[adminapi.ReviewDetail](h.t, acted.Body); action == "publish" && after.State == "published" {
		h.checkReleases(user, answer{Body: shown.Body.(object)["outcome"]}, before.Outcome)
	}
	return !acted.refused()
}
