package draft

import (
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// addSource notes one more source of a draft that has changes. One that it has already takes its newer terms.
func addSource(drafts store.Drafts, scopeID int64, user string, source store.DraftSource) error {
	head, err := drafts.DraftHead(scopeID, user)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(head.Sources, func(known store.DraftSource) bool {
		return known.Schedule == source.Schedule && known.Review == source.Review
	})
	return drafts.Begin(user, append(others, source)...)
}

// describeSources gives the terms of the newest source. So that no change goes out sooner, or stays longer, than its
// own source said, the time is the latest of all and the revert the soonest.
func describeSources(q store.Queries, sources []store.DraftSource) (*adminapi.DraftSource, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	delivery := sources[len(sources)-1].Delivery
	described := &adminapi.DraftSource{
		Message: delivery.Message, Plan: translate.Plan(delivery.Plan.Spec()), AtOnce: delivery.AtOnce,
		ProbationSeconds: delivery.ProbationSeconds,
	}
	for _, source := range sources {
		if source.Review != 0 {
			described.Reviews = append(described.Reviews, source.Review)
		} else {
			described.Schedules = append(described.Schedules, source.Schedule)
		}
		// A publish keeps even a time that has passed, so that it cannot go out now by oversight. A late revert should.
		hasTime := source.At != nil && (!source.IsRevert || source.At.After(store.Now().Time()))
		if hasTime && (described.At == nil || source.At.After(*described.At)) {
			described.At = source.At
		}
		if after := source.RevertAfterSeconds; after > 0 {
			described.RevertAfterSeconds = min(after, cmp.Or(described.RevertAfterSeconds, after))
		}
	}
	if len(described.Reviews) == 0 {
		return described, nil
	}
	request, _, err := q.Review(described.Reviews[len(described.Reviews)-1])
	if request.Pending() {
		described.Amend = request.ID
	} else {
		described.Review = true
	}
	return described, err
}
