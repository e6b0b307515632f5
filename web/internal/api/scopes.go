package api

import (
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/draft"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// read serves an operation that reads one scope.
func read[In scoped, Out any](a *API, op adminapi.Operation[In, Out], serve func(call, store.Scope, In) (Out, error)) {
	handle(a, op, func(c call, in In) (out Out, err error) {
		scope, err := catalog.Find(c.q, c.caller, in.Scope())
		if err != nil {
			return out, err
		}
		return serve(c, scope, in)
	})
}

func (a *API) registerScopes() {
	p := a.Publisher
	handle(a, adminapi.ListScopes, func(c call, in adminapi.ScopeQuery) (adminapi.ScopeList, error) {
		return catalog.Scopes(c.q, c.caller, in)
	})
	handle(a, adminapi.CreateScope, func(c call, in adminapi.WithBody[adminapi.ScopeRequest]) (adminapi.NewScope, error) {
		return p.CreateScope(c, c.caller, in.Body)
	})
	read(a, adminapi.GetScope, func(c call, scope store.Scope, _ adminapi.ScopePath) (adminapi.ScopeDetail, error) {
		return catalog.Detail(c.q, c.caller, scope)
	})
	handle(a, adminapi.ArchiveScope, func(c call, in adminapi.ScopePath) (adminapi.ScopeDetail, error) {
		return p.SetArchived(c, c.caller, in.Scope(), true)
	})
	handle(a, adminapi.UnarchiveScope, func(c call, in adminapi.ScopePath) (adminapi.ScopeDetail, error) {
		return p.SetArchived(c, c.caller, in.Scope(), false)
	})
	read(a, adminapi.ListEntries, func(c call, scope store.Scope, in adminapi.EntriesQuery) (adminapi.EntryList, error) {
		return catalog.Entries(c.q, c.caller, scope, in.View)
	})
	handle(a, adminapi.GetEntry, func(c call, in adminapi.EntryQuery) (adminapi.EntryDetail, error) {
		return catalog.Entry(c.q, c.caller, in, false)
	})
	handle(a, adminapi.RevealEntry, func(c call, in adminapi.EntryQuery) (adminapi.EntryDetail, error) {
		return catalog.Entry(c.q, c.caller, in, true)
	})
	handle(a, adminapi.Publish, func(c call, in adminapi.ScopeBody[adminapi.PublishRequest]) (adminapi.Outcome, error) {
		return p.Publish(c, c.caller, in.Scope(), in.Body)
	})
	read(a, adminapi.ListReleases, func(c call, scope store.Scope, in adminapi.HistoryQuery) (adminapi.History, error) {
		return catalog.History(c.q, scope, in)
	})
	read(a, adminapi.ListKeyChanges, func(c call, scope store.Scope, in adminapi.KeyHistoryQuery) (adminapi.KeyHistory, error) {
		return catalog.KeyHistory(c.q, scope, in)
	})
	handle(a, adminapi.ListRecent, func(c call, in adminapi.RecentQuery) (adminapi.RecentReleases, error) {
		return catalog.Recent(c.q, c.caller, in)
	})
	read(a, adminapi.GetDiff, func(c call, scope store.Scope, in adminapi.DiffQuery) (adminapi.Diff, error) {
		return catalog.Diff(c.q, scope, c.caller.User, in)
	})
	handle(a, adminapi.Rollback, func(c call, in adminapi.ScopeBody[adminapi.RollbackRequest]) (adminapi.Outcome, error) {
		return p.Rollback(c, c.caller, in.Scope(), in.Body)
	})
	read(a, adminapi.GetDraft, func(c call, scope store.Scope, _ adminapi.ScopePath) (adminapi.Draft, error) {
		return draft.Describe(c.q, scope, c.caller.User)
	})
	handle(a, adminapi.SaveDraft, func(c call, in adminapi.ScopeBody[adminapi.DraftRequest]) (adminapi.Draft, error) {
		return draft.Save(c, a.Store, c.caller, in.Scope(), in.Body)
	})
	handle(a, adminapi.SettleDraft, func(c call, in adminapi.ScopeBody[adminapi.SettleRequest]) (adminapi.Draft, error) {
		return draft.Settle(c, a.Store, c.caller, in.Scope(), in.Body)
	})
	handle(a, adminapi.DiscardDraft, func(c call, in adminapi.DiscardQuery) (adminapi.Draft, error) {
		return draft.Discard(c, a.Store, c.caller, in)
	})
	read(a, adminapi.CheckFile, func(c call, scope store.Scope, in adminapi.ScopeBody[adminapi.CheckRequest]) (adminapi.CheckResult, error) {
		return draft.CheckFile(c.q, c.caller, scope, in.Body)
	})
}
