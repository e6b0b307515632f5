package upgrade

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// compareDelivery compares what an instance is sent, byte for byte.
func (h *history) compareDelivery(scope, id string) {
	h.t.Helper()
	var answers [2]answer
	for i, s := range h.sides() {
		response := h.team.fleet(h.t, s.server, scope).pull(wire.Cursor{Instance: id})
		var into any = &answers[i].Refusal
		if response.Status == http.StatusOK {
			into = &answers[i].Body
		}
		must(h.t, json.Unmarshal([]byte(response.Body), into))
	}
	h.compare("a pull of "+scope+" by "+id, exchange{op: pull, released: &answers[0], today: &answers[1]})
}

func (h *history) compareScope(scope string) {
	h.t.Helper()
	user, path := h.anyone(), at(scope)
	both(h, user, adminapi.GetScope, path)
	both(h, admin, adminapi.ListReleases, historyOf(scope, 1000))
	both(h, user, adminapi.ListSchedules, path)
	both(h, user, adminapi.ListSpecific, path)
	both(h, user, adminapi.GetUsage, path)
	both(h, user, adminapi.Compare, adminapi.CompareQuery{ScopePath: path, With: h.anyScope(), Own: h.chance(50)})
	h.compareDelivery(scope, "")
	h.compareRevision(user, scope, h.Int64N(look(h, adminapi.GetScope, path).Revision+1))
	for _, name := range slices.Concat(fileNames, itemNames) {
		blame := adminapi.KeyHistoryQuery{HistoryQuery: historyOf(scope, 1000), Kind: "item", Name: name}
		if slices.Contains(fileNames, name) {
			blame.Kind, blame.Key = "file", pick(h, "", "max")
		}
		h.count("blame", len(objectsIn(both(h, user, adminapi.ListKeyChanges, blame).Body, "changes")) > 0)
	}
}

func (h *history) compareRevision(user, scope string, revision int64) {
	h.t.Helper()
	path, view := at(scope), adminapi.View{Revision: revision, Own: h.chance(50)}
	both(h, user, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: path, To: revision, Own: view.Own})
	list := both(h, user, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: path, View: view})
	for _, entry := range as[adminapi.EntryList](h.t, list.Body).Entries {
		query := adminapi.EntryQuery{ScopePath: path, View: view, Kind: string(entry.Kind), Name: entry.Name}
		both(h, user, adminapi.GetEntry, query)
		if entry.Secret || entry.HoldsSecret {
			h.count("reveal", !both(h, user, adminapi.RevealEntry, query).refused())
		}
	}
}

func (h *history) browse() {
	h.compareScope(h.anyScope())
	h.compareReviewLists(h.anyone(), adminapi.ReviewQuery{All: true})
	both(h, h.anyone(), adminapi.Search, adminapi.SearchQuery{Text: pick(h, "max", "hunter", "rollcall:", "1")})
}

func (h *history) compareEverything() {
	for _, scope := range h.scopes {
		h.compareScope(scope)
	}
	h.compareAudit()
	both(h, admin, adminapi.ListScopes, adminapi.ScopeQuery{Archived: true})
	all := adminapi.ReviewQuery{All: true, Limit: 1000}
	h.compareReviewLists(admin, all)
	for _, review := range look(h, adminapi.ListReviews, all).Reviews {
		if !h.reviewIsHeldUp(review.ID) {
			both(h, pick(h, admin, h.anyone()), adminapi.GetReview, reviewNumber(review.ID))
		}
	}
}

// compareAudit reads each whole log first, since their pages end at different records.
func (h *history) compareAudit() {
	var logs [2]answer
	for i, s := range h.sides() {
		var records []adminapi.AuditRecord
		query := adminapi.AuditQuery{Limit: 1000}
		for more := true; more; {
			page := do(h.t, s.site.Admin(), adminapi.ListAudit, query)
			records, more = append(records, page.Records...), page.More
			query.Before = records[len(records)-1].ID
		}
		logs[i].Body = as[any](h.t, adminapi.AuditList{Records: records})
	}
	h.compare("the audit log", exchange{op: adminapi.ListAudit.ID, released: &logs[0], today: &logs[1]})
}
