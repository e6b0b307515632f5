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

// The kinds of access. A role is needed on the scope of the path, with * for each part that the path lacks.
const (
	// Admins is the zero value, so that a route with no rule is closed.
	Admins Access = iota
	Owners
	Publishers
	Editors
	Revealers
	Viewers
	// ScopeClients is Viewers, and also admits a client token to the stable release of its own scopes.
	ScopeClients
	// Members admits every user and their tokens, but no client or monitor. The operation
	// itself limits what they see and do, since its scopes are not in its path.
	Members
	// Callers admits everyone who is authenticated.
	Callers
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

// Download is an answer that is a file, and not JSON. [Operation.Download] reads it.
type Download struct{}

// Page selects part of a list.
type Page struct {
	Offset int `query:"offset" minimum:"0"`
	Limit  int `query:"limit" minimum:"1" maximum:"10000" default:"100"`
}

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

// Sessions, tokens, users and what they did.
var (
	GetLoginMethods = op[None, LoginMethods]("getLoginMethods", get, "/session/methods", "Say whether there is single sign-on").openTo(Anyone)
	LogIn           = op[WithBody[Credentials], Session]("logIn", post, "/session", "Start a cookie session").openTo(Anyone)
	GetSession      = op[None, Session]("getSession", get, "/session", "Say who is calling").openTo(Callers)
	LogOut          = op[None, None]("logOut", remove, "/session", "End the cookie session, or revoke the personal token that calls").openTo(Members)
	ChangePassword  = op[WithBody[PasswordChange], None]("changePassword", put, "/session/password", "Change the caller's password, which ends their other sessions and their personal tokens").openTo(Members)
	ListTokens      = op[None, TokenList]("listTokens", get, "/tokens", "List tokens").openTo(Members)
	CreateToken     = op[WithBody[TokenRequest], NewToken]("createToken", post, "/tokens", "Create a token, which is shown only now").openTo(Members)
	RevokeToken     = op[NamePath, None]("revokeToken", remove, "/tokens/{name}", "Revoke a token").openTo(Members)
	RotateToken     = op[NameBody[RotationRequest], NewToken]("rotateToken", post, "/tokens/{name}/rotate", "Give a token a new secret, which is shown only now").openTo(Members)
	EndOverlap      = op[NamePath, Overlap]("endOverlap", remove, "/tokens/{name}/overlap", "Refuse a rotated token's old secrets from now on").openTo(Members)
	HandOverToken   = op[NameBody[Heir], None]("handOverToken", post, "/tokens/{name}/hand-over", "Make another user a token's creator").openTo(Members)
	GetHandover     = op[NamePath, Handover]("getHandover", get, "/users/{name}/handover", "List the tokens in use that disabling a user would stop")
	ListUsers       = op[None, UserList]("listUsers", get, "/users", "List users")
	CreateUser      = op[WithBody[UserRequest], NewPassword]("createUser", post, "/users", "Create a user with a random password")
	ChangeUser      = op[NameBody[UserChange], None]("changeUser", put, "/users/{name}", "Disable or enable a user")
	ResetPassword   = op[NamePath, NewPassword]("resetPassword", post, "/users/{name}/password", "Give a user a random password, which ends their sessions and personal tokens")
	ListGroups      = op[None, GroupList]("listGroups", get, "/groups", "List groups")
	SetGroup        = op[NameBody[GroupMembers], Group]("setGroup", put, "/groups/{name}", "Create a group, or replace its members")
	DeleteGroup     = op[NamePath, None]("deleteGroup", remove, "/groups/{name}", "Delete a group with its grants")
	ListGrants      = op[None, GrantList]("listGrants", get, "/grants", "List grants").openTo(Members)
	SetGrant        = op[WithBody[Grant], Grant]("setGrant", put, "/grants", "Grant a role on scopes that the caller owns").openTo(Members)
	DeleteGrant     = op[GrantQuery, None]("deleteGrant", remove, "/grants", "Take a grant away").openTo(Members)
	ListAudit       = op[AuditQuery, AuditList]("listAudit", get, "/audit", "Read the audit log").openTo(Members)
	ExportAudit     = op[AuditExportQuery, Download]("exportAudit", get, "/audit/export", "Export the audit log as JSON lines or CSV").openTo(Members)
)

// Protection and review.
var (
	ListProtections = op[None, ProtectionList]("listProtections", get, "/protections", "List what is protected").openTo(Members)
	Protect         = op[WithBody[ProtectionRequest], Protection]("protect", put, "/protections", "Protect scopes that the caller owns").openTo(Members)
	Unprotect       = op[ProtectionQuery, None]("unprotect", remove, "/protections", "Lift a protection of scopes that the caller owns").openTo(Members)
	ListReviews     = op[ReviewQuery, ReviewList]("listReviews", get, "/reviews", "List change requests").openTo(Members)
	GetReview       = op[ReviewDetailQuery, ReviewDetail]("getReview", get, "/reviews/{id}", "Show a change request with its diff").openTo(Members)
	ActOnReview     = op[ReviewBody, ReviewDetail]("actOnReview", post, "/reviews/{id}", "Comment on, approve, reject, withdraw or publish a change request").openTo(Members)
)

// Notifications.
var (
	ListTargets         = op[None, TargetList]("listTargets", get, "/targets", "List notification targets")
	SetTarget           = op[NameBody[TargetRequest], SavedTarget]("setTarget", put, "/targets/{name}", "Create or change a notification target")
	DeleteTarget        = op[NamePath, None]("deleteTarget", remove, "/targets/{name}", "Delete a notification target with its log")
	TestTarget          = op[NamePath, Notification]("testTarget", post, "/targets/{name}/test", "Send a test message now, and say how it went")
	ListNotifications   = op[NotificationQuery, NotificationList]("listNotifications", get, "/notifications", "Read the delivery log")
	RetryNotification   = op[IDPath, None]("retryNotification", post, "/notifications/{id}/retry", "Send a notification again now")
	DismissNotification = op[IDPath, None]("dismissNotification", post, "/notifications/{id}/dismiss",
		"Take a failed notification off the home page")
)

// Scopes and their releases.
var (
	ListScopes     = op[ScopeQuery, ScopeList]("listScopes", get, "/scopes", "List scopes").openTo(Members)
	CreateScope    = op[WithBody[ScopeRequest], NewScope]("createScope", post, "/scopes", "Create a scope, empty or as a copy").openTo(Members)
	GetScope       = op[ScopePath, ScopeDetail]("getScope", get, scope, "Describe a scope").openTo(Viewers)
	ArchiveScope   = op[ScopePath, ScopeDetail]("archiveScope", post, scope+"/archive", "Stop publishing and delivery, and keep the history").openTo(Owners)
	UnarchiveScope = op[ScopePath, ScopeDetail]("unarchiveScope", post, scope+"/unarchive", "Bring an archived scope back").openTo(Owners)
	ListEntries    = op[EntriesQuery, EntryList]("listEntries", get, scope+"/entries", "List the entries of a release or a draft").openTo(Viewers)
	GetEntry       = op[EntryQuery, EntryDetail]("getEntry", get, scope+"/entry", "Read one entry, with secrets masked").openTo(ScopeClients)
	RevealEntry    = op[EntryQuery, EntryDetail]("revealEntry", post, scope+"/reveal", "Read one entry with its secrets, which is recorded").openTo(Revealers)
	Publish        = op[ScopeBody[PublishRequest], Outcome]("publish", post, scope+"/releases", "Lay changes over the stable release").openTo(Editors)
	ListReleases   = op[HistoryQuery, History]("listReleases", get, scope+"/releases", "List releases, newest first").openTo(Viewers)
	ListKeyChanges = op[KeyHistoryQuery, KeyHistory]("listKeyChanges", get, scope+"/key-history", "Say who changed one entry or key, and why").openTo(Viewers)
	ListRecent     = op[RecentQuery, RecentReleases]("listRecent", get, "/releases", "List the newest releases of all scopes").openTo(Members)
	GetDiff        = op[DiffQuery, Diff]("getDiff", get, scope+"/diff", "Compare two releases, or a release and the draft").openTo(Viewers)
	Rollback       = op[ScopeBody[RollbackRequest], Outcome]("rollback", post, scope+"/rollback", "Publish an earlier revision's entries as a new release").openTo(Editors)
	GetDraft       = op[ScopePath, Draft]("getDraft", get, scope+"/draft", "Read the caller's draft").openTo(Viewers)
	SaveDraft      = op[ScopeBody[DraftRequest], Draft]("saveDraft", put, scope+"/draft", "Add changes to the caller's draft").openTo(Editors)
	SettleDraft    = op[ScopeBody[SettleRequest], Draft]("settleDraft", post, scope+"/draft/settle", "Settle a conflict in the caller's draft").openTo(Editors)
	DiscardDraft   = op[DiscardQuery, Draft]("discardDraft", remove, scope+"/draft", "Discard one change of the caller's draft, or all").openTo(Editors)
	CheckFile      = op[ScopeBody[CheckRequest], CheckResult]("checkFile", post, scope+"/check", "Check a file's text and edit its keys, storing nothing").openTo(Editors)
)

// Work across scopes.
var (
	ListSchemas   = op[AppPath, SchemaList]("listSchemas", get, "/apps/{app}/schemas", "List an app's schemas").openTo(Members)
	SetSchema     = op[SchemaBody, SchemaResult]("setSchema", put, "/apps/{app}/schemas", "Attach a JSON Schema to a file name").openTo(Owners)
	DeleteSchema  = op[SchemaQuery, None]("deleteSchema", remove, "/apps/{app}/schemas", "Detach a schema").openTo(Owners)
	ListOverrides = op[OverridesQuery, OverrideList]("listOverrides", get, scope+"/overrides", "List the overrides, and whom they match").openTo(Viewers)
	GetUsage      = op[ScopePath, Usage]("getUsage", get, scope+"/usage", "Say which files use each item, here and in descendants").openTo(Viewers)
	Compare       = op[CompareQuery, Comparison]("compare", get, scope+"/compare", "Compare a scope with another, by key").openTo(Viewers)
	CompareEnvs   = op[EnvsQuery, Comparison]("compareEnvs", get, "/apps/{app}/envs", "Show all of an app's envs side by side, by key").openTo(Members)
	Promote       = op[ScopeBody[PromoteRequest], Outcome]("promote", post, scope+"/promote", "Take chosen keys from another scope, as one release").openTo(Editors)
	ListSpecific  = op[ScopePath, SpecificList]("listSpecific", get, scope+"/specific", "List the keys that promotion leaves alone").openTo(Viewers)
	MarkSpecific  = op[ScopeBody[SpecificRequest], SpecificList]("markSpecific", post, scope+"/specific", "Mark or unmark keys as specific to the scope").openTo(Publishers)
	Search        = op[SearchQuery, SearchResult]("search", get, "/search", "Find names, keys and values in all stable releases").openTo(Members)
	Export        = op[ExportQuery, Archive]("export", get, scope+"/export", "Pack a release's own entries as a zip, without secrets").openTo(Viewers)
	Import        = op[ScopeBody[ImportRequest], ImportOutcome]("import", post, scope+"/import", "Take a scope over from another system, with its history").openTo(Editors)
	Apply         = op[WithBody[ApplyRequest], Outcome]("apply", post, "/apply", "Publish to several scopes, together or not at all").openTo(Members)
	CheckDrift    = op[WithBody[DriftRequest], Drift]("checkDrift", post, "/drift", "Compare several scopes with their folders").openTo(Members)
)

// The roll call and rollouts.
var (
	GetOverview    = op[None, Overview]("getOverview", get, "/overview", "Say what is under way and what is wrong, in all scopes").openTo(Members)
	ListInstances  = op[InstanceQuery, RollCall]("listInstances", get, scope+"/instances", "Call the roll").openTo(Viewers)
	Dismiss        = op[ScopeBody[DismissRequest], Dismissal]("dismiss", post, scope+"/instances/dismiss", "Stop counting instances that are cut off").openTo(Publishers)
	GetProgress    = op[ProgressQuery, Progress]("getProgress", get, scope+"/progress", "Say how far a release has spread").openTo(Viewers)
	PreviewPlan    = op[ScopeBody[Plan], PlanPreview]("previewPlan", post, scope+"/plan-preview", "Say who would be in each stage").openTo(Viewers)
	SteerRollout   = op[ScopeBody[SteerRequest], Rollout]("steerRollout", post, scope+"/rollout", "Pause, resume, promote or abort the rollout").openTo(Publishers)
	KeepRelease    = op[ScopeBody[KeepRequest], Probation]("keepRelease", post, scope+"/keep", "End a release's probation, or dismiss its alarm").openTo(Publishers)
	ListPlans      = op[None, PlanList]("listPlans", get, "/plans", "List the envs' default plans").openTo(Members)
	SetPlan        = op[PlanBody, None]("setPlan", put, "/plans/{env}", "Set an env's default plan").openTo(Owners)
	DeletePlan     = op[EnvPath, None]("deletePlan", remove, "/plans/{env}", "Remove an env's default plan").openTo(Owners)
	ListSchedules  = op[ScopePath, ScheduleList]("listSchedules", get, scope+"/schedules", "List scheduled publishes and reverts").openTo(Viewers)
	GetSchedule    = op[ScheduleQuery, ScheduleDetail]("getSchedule", get, scope+"/schedules/{id}", "Show a schedule with its diff").openTo(Viewers)
	DraftSchedule  = op[SchedulePath, Schedule]("draftSchedule", post, scope+"/schedules/{id}/draft", "Take a schedule back into the caller's draft, which cancels it").openTo(Editors)
	CancelSchedule = op[SchedulePath, None]("cancelSchedule", remove, scope+"/schedules/{id}", "Cancel a waiting schedule, or dismiss a failed one").openTo(Editors)
)

// The installation.
var (
	GetStatus    = op[None, Status]("getStatus", get, "/status", "Describe the database, ZooKeeper and the replicas")
	ListZnodes   = op[ZnodeQuery, ZnodeList]("listZnodes", get, "/znodes", "Read one level of the mirror's znode tree")
	ListServices = op[ServicesQuery, Services]("listServices", get, "/services", "List services, leaders and lock holders").openTo(Members)
	GetBackup    = op[None, Download]("getBackup", get, "/backup", "Download a consistent backup, with its secrets still encrypted")
)
