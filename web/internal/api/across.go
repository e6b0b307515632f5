package api

import (
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func (a *API) registerAcross() {
	p := a.Publisher
	handle(a, adminapi.ListSchemas, func(c call, in adminapi.AppPath) (adminapi.SchemaList, error) {
		return catalog.Schemas(c.q, c.caller, in.App)
	})
	handle(a, adminapi.SetSchema, func(c call, in adminapi.SchemaBody) (adminapi.SchemaResult, error) {
		return p.SetSchema(c, c.caller, in.App, in.Body)
	})
	handle(a, adminapi.DeleteSchema, func(c call, in adminapi.SchemaQuery) (adminapi.None, error) {
		return done(p.DeleteSchema(c, c.caller, in.App, in.File))
	})
	read(a, adminapi.ListOverrides,
		func(c call, scope store.Scope, in adminapi.OverridesQuery) (adminapi.OverrideList, error) {
			return a.Fleet.Overrides(c.q, c.caller, scope, in)
		})
	read(a, adminapi.GetUsage, func(c call, scope store.Scope, _ adminapi.ScopePath) (adminapi.Usage, error) {
		return catalog.Usage(c.q, c.caller, scope)
	})
	read(a, adminapi.Compare, func(c call, scope store.Scope, in adminapi.CompareQuery) (adminapi.Comparison, error) {
		return catalog.Compare(c.q, c.caller, scope, in)
	})
	handle(a, adminapi.CompareEnvs, func(c call, in adminapi.EnvsQuery) (adminapi.Comparison, error) {
		return catalog.CompareEnvs(c.q, c.caller, in)
	})
	handle(a, adminapi.Promote, func(c call, in adminapi.ScopeBody[adminapi.PromoteRequest]) (adminapi.Outcome, error) {
		return p.Promote(c, c.caller, in.Scope(), in.Body)
	})
	read(a, adminapi.ListSpecific, func(c call, scope store.Scope, _ adminapi.ScopePath) (adminapi.SpecificList, error) {
		return catalog.Specific(c.q, scope)
	})
	handle(a, adminapi.MarkSpecific, func(c call, in adminapi.ScopeBody[adminapi.SpecificRequest]) (adminapi.SpecificList, error) {
		return p.MarkSpecific(c, c.caller, in.Scope(), in.Body)
	})
	handle(a, adminapi.Search, func(c call, in adminapi.SearchQuery) (adminapi.SearchResult, error) {
		return catalog.Search(c.q, c.caller, in)
	})
	read(a, adminapi.Export, func(c call, scope store.Scope, in adminapi.ExportQuery) (adminapi.Archive, error) {
		return catalog.Export(c.q, scope, in.Revision)
	})
	handle(a, adminapi.Import, func(c call, in adminapi.ScopeBody[adminapi.ImportRequest]) (adminapi.ImportOutcome, error) {
		return p.Import(c, c.caller, in.Scope(), in.Body)
	})
	handle(a, adminapi.Apply, func(c call, in adminapi.WithBody[adminapi.ApplyRequest]) (adminapi.Outcome, error) {
		return p.Apply(c, c.caller, in.Body)
	})
	handle(a, adminapi.CheckDrift, func(c call, in adminapi.WithBody[adminapi.DriftRequest]) (adminapi.Drift, error) {
		return p.Drift(c, c.caller, in.Body)
	})
}
