// Package adminapi is the admin HTTP API as both sides see it: its operations,
// their types, and a client. The server's routes and the OpenAPI document are made from it.
package adminapi

import "net/http"

// BasePath starts the path of every operation.
const BasePath = "/api/v1"

// CSRFHeader carries [Session.CSRFToken] on each write that a cookie authenticates.
const CSRFHeader = "X-CSRF-Token"

// Access says who may call an operation.
type Access int

// The kinds of access. The zero value is the strictest.
const (
	Admins Access = iota
	// ScopeClients also admits a client token to the stable release of its own scopes.
	ScopeClients
	Anyone
)

// Route is the part of an operation that does not depend on its types.
type Route struct {
	ID, Method, Path, Summary string
	Access                    Access
}

// Operation is a route whose parameters and body are the tagged fields of In, and whose answer is Out.
type Operation[In, Out any] struct{ Route }

// None is an input or an answer with nothing in it.
type None struct{}

// WithBody is the input of an operation that has a body and no parameters.
type WithBody[T any] struct{ Body T }

// ScopeBody is the input of an operation on a scope that has a body.
type ScopeBody[T any] struct {
	ScopePath
	Body T
}

const (
	get    = http.MethodGet
	post   = http.MethodPost
	put    = http.MethodPut
	remove = http.MethodDelete
	scope  = "/scopes/{app}/{version}/{env}"
)

func op[In, Out any](id, method, path, summary string) Operation[In, Out] {
	return Operation[In, Out]{Route{ID: id, Method: method, Path: BasePath + path, Summary: summary}}
}

func (o Operation[In, Out]) openTo(access Access) Operation[In, Out] {
	o.Access = access
	return o
}

// Sessions, tokens and the record of reveals.
var (
	LogIn       = op[WithBody[Credentials], Session]("logIn", post, "/session", "Start a cookie session").openTo(Anyone)
	GetSession  = op[None, Session]("getSession", get, "/session", "Say who is calling")
	LogOut      = op[None, None]("logOut", remove, "/session", "End the cookie session")
	ListTokens  = op[None, TokenList]("listTokens", get, "/tokens", "List tokens")
	CreateToken = op[WithBody[TokenRequest], NewToken]("createToken", post, "/tokens", "Create a token, which is shown only now")
	RevokeToken = op[TokenPath, None]("revokeToken", remove, "/tokens/{name}", "Revoke a token")
	ListReveals = op[Page, RevealList]("listReveals", get, "/reveals", "List who revealed which secret")
)

// Scopes and their releases.
var (
	ListScopes     = op[ScopeQuery, ScopeList]("listScopes", get, "/scopes", "List scopes")
	CreateScope    = op[WithBody[ScopeRequest], ScopeDetail]("createScope", post, "/scopes", "Create a scope, empty or as a copy")
	GetScope       = op[ScopePath, ScopeDetail]("getScope", get, scope, "Describe a scope")
	ArchiveScope   = op[ScopePath, ScopeDetail]("archiveScope", post, scope+"/archive", "Stop publishing and delivery, and keep the history")
	UnarchiveScope = op[ScopePath, ScopeDetail]("unarchiveScope", post, scope+"/unarchive", "Bring an archived scope back")
	ListEntries    = op[EntriesQuery, EntryList]("listEntries", get, scope+"/entries", "List the entries of a release or a draft")
	GetEntry       = op[EntryQuery, EntryDetail]("getEntry", get, scope+"/entry", "Read one entry, with secrets masked").openTo(ScopeClients)
	RevealEntry    = op[EntryQuery, EntryDetail]("revealEntry", post, scope+"/reveal", "Read one entry with its secrets, which is recorded")
	Publish        = op[ScopeBody[PublishRequest], Outcome]("publish", post, scope+"/releases", "Lay changes over the stable release")
	ListReleases   = op[HistoryQuery, History]("listReleases", get, scope+"/releases", "List releases, newest first")
	GetDiff        = op[DiffQuery, Diff]("getDiff", get, scope+"/diff", "Compare two releases, or a release and the draft")
	Rollback       = op[ScopeBody[RollbackRequest], Outcome]("rollback", post, scope+"/rollback", "Publish an earlier revision's entries as a new release")
	GetDraft       = op[ScopePath, Draft]("getDraft", get, scope+"/draft", "Read the caller's draft")
	SaveDraft      = op[ScopeBody[DraftRequest], Draft]("saveDraft", put, scope+"/draft", "Add changes to the caller's draft")
	DiscardDraft   = op[DiscardQuery, Draft]("discardDraft", remove, scope+"/draft", "Discard one change of the caller's draft, or all")
	CheckFile      = op[ScopeBody[CheckRequest], CheckResult]("checkFile", post, scope+"/check", "Check a file's text and edit its keys, storing nothing")
)

// Work across scopes.
var (
	ListSchemas  = op[AppPath, SchemaList]("listSchemas", get, "/apps/{app}/schemas", "List an app's schemas")
	SetSchema    = op[SchemaBody, SchemaResult]("setSchema", put, "/apps/{app}/schemas", "Attach a JSON Schema to a file name")
	DeleteSchema = op[SchemaQuery, None]("deleteSchema", remove, "/apps/{app}/schemas", "Detach a schema")
	GetUsage     = op[ScopePath, Usage]("getUsage", get, scope+"/usage", "Say which files use each item, here and in descendants")
	Compare      = op[CompareQuery, Comparison]("compare", get, scope+"/compare", "Compare a scope with another, by key")
	CompareEnvs  = op[EnvsQuery, Comparison]("compareEnvs", get, "/apps/{app}/envs", "Show all of an app's envs side by side, by key")
	Promote      = op[ScopeBody[PromoteRequest], Outcome]("promote", post, scope+"/promote", "Take chosen keys from another scope, as one release")
	ListSpecific = op[ScopePath, SpecificList]("listSpecific", get, scope+"/specific", "List the keys that promotion leaves alone")
	MarkSpecific = op[ScopeBody[SpecificRequest], SpecificList]("markSpecific", post, scope+"/specific", "Mark or unmark keys as specific to the scope")
	Search       = op[SearchQuery, SearchResult]("search", get, "/search", "Find names, keys and values in all stable releases")
	Export       = op[ExportQuery, Archive]("export", get, scope+"/export", "Pack a release's own entries as a zip, without secrets")
	Apply        = op[WithBody[ApplyRequest], Outcome]("apply", post, "/apply", "Publish to several scopes, together or not at all")
)

// The roll call and rollouts.
var (
	GetOverview    = op[None, Overview]("getOverview", get, "/overview", "Say what is under way and what is wrong, in all scopes")
	ListInstances  = op[InstanceQuery, RollCall]("listInstances", get, scope+"/instances", "Call the roll")
	GetProgress    = op[ProgressQuery, Progress]("getProgress", get, scope+"/progress", "Say how far a release has spread")
	PreviewPlan    = op[ScopeBody[Plan], PlanPreview]("previewPlan", post, scope+"/plan-preview", "Say who would be in each stage")
	SteerRollout   = op[ScopeBody[SteerRequest], Rollout]("steerRollout", post, scope+"/rollout", "Pause, resume, promote or abort the rollout")
	ListPlans      = op[None, PlanList]("listPlans", get, "/plans", "List the envs' default plans")
	SetPlan        = op[PlanBody, None]("setPlan", put, "/plans/{env}", "Set an env's default plan")
	DeletePlan     = op[EnvPath, None]("deletePlan", remove, "/plans/{env}", "Remove an env's default plan")
	ListSchedules  = op[ScopePath, ScheduleList]("listSchedules", get, scope+"/schedules", "List scheduled publishes and reverts")
	CancelSchedule = op[SchedulePath, None]("cancelSchedule", remove, scope+"/schedules/{id}", "Cancel a waiting schedule, or dismiss a failed one")
)
