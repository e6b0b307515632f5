package adminapi

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// ScopePath names a scope in a URL.
type ScopePath struct {
	App     string `path:"app"`
	Version string `path:"version"`
	Env     string `path:"env"`
}

// Scope is the name that the path spells.
func (p ScopePath) Scope() wire.Scope { return wire.Scope(p) }

// ScopeQuery filters the list of scopes.
type ScopeQuery struct {
	App      string `query:"app"`
	Archived bool   `query:"archived" doc:"Include archived scopes."`
}

// Scope is one line of the list of scopes.
type Scope struct {
	Name      string    `json:"name" doc:"app/version/env"`
	App       string    `json:"app"`
	Version   string    `json:"version"`
	Env       string    `json:"env"`
	Revision  int64     `json:"revision" doc:"The stable revision; 0 before the first release."`
	Candidate int64     `json:"candidate,omitempty" doc:"The revision whose rollout is under way."`
	Archived  bool      `json:"archived"`
	Protected bool      `json:"protected" doc:"A publish becomes a change request."`
	UpdatedAt time.Time `json:"updatedAt"`
}

// ScopeList holds scopes in the order of their names.
type ScopeList struct {
	Scopes []Scope `json:"scopes"`
}

// ScopeRequest describes a scope to create.
type ScopeRequest struct {
	Name     string `json:"name"`
	CopyFrom string `json:"copyFrom,omitempty" doc:"A scope whose own entries, parents and specific keys the new one starts with."`
}

// Parent is a scope that another extends.
type Parent struct {
	Scope    string `json:"scope"`
	Revision int64  `json:"revision" doc:"The parent's revision that the stable release used."`
	Behind   bool   `json:"behind" doc:"The parent has a newer stable release. Publish with catchUp to take it."`
}

// ScopeDetail is a scope with its relations.
type ScopeDetail struct {
	Scope
	Parents        []Parent `json:"parents" doc:"Later parents are laid over earlier ones."`
	Children       []string `json:"children"`
	DefaultPlan    *Plan    `json:"defaultPlan,omitempty"`
	HiddenChildren int      `json:"hiddenChildren,omitempty" doc:"How many more extend it, which the caller may not read."`
	Role           string   `json:"role" enum:"viewer,editor,publisher,owner,admin" doc:"The caller's."`
	MayReveal      bool     `json:"mayReveal"`
}

// NewScope is a scope that was just created.
type NewScope struct {
	ScopeDetail
	Review int64 `json:"review,omitempty" doc:"The change request that holds the copy, which the scope lacks until then."`
}

// HistoryQuery selects a page of releases.
type HistoryQuery struct {
	ScopePath
	Before int64 `query:"before" minimum:"0" doc:"Only revisions below this one."`
	Limit  int   `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// Release describes one revision.
type Release struct {
	Scope      string     `json:"scope"`
	Revision   int64      `json:"revision"`
	Author     string     `json:"author"`
	Publisher  string     `json:"publisher,omitempty" doc:"Who published its author's change request, or scheduled that."`
	Message    string     `json:"message"`
	CreatedAt  time.Time  `json:"createdAt"`
	RollbackOf int64      `json:"rollbackOf,omitempty" doc:"The revision whose entries it restored."`
	Cause      string     `json:"cause,omitempty" doc:"The ancestor whose publish made it, as 'SCOPE rN'."`
	Review     int64      `json:"review,omitempty" doc:"The change request that it came from."`
	Emergency  string     `json:"emergency,omitempty" doc:"Why an owner published it without review."`
	Changed    []string   `json:"changed" doc:"The first 20 entries that differ from the stable release before it, as file:NAME or item:NAME."`
	ChangedAll int        `json:"changedCount"`
	Rollout    *Rollout   `json:"rollout,omitempty"`
	Probation  *Probation `json:"probation,omitempty" doc:"Absent if it is not watched, and until its rollout has reached everyone."`
	Undoes     []int64    `json:"undoes,omitempty" doc:"The revisions that the server has taken back with it. Its message says who failed, and why."`
	Purged     []string   `json:"purged,omitempty" doc:"The entries whose content was purged from it, spelled as in changed."`
	Pruned     bool       `json:"pruned,omitempty" doc:"Retention has dropped its content, and what was known of its rollout and probation."`
}

// History is a page of releases.
type History struct {
	Stable     int64     `json:"stable"`
	Releases   []Release `json:"releases"`
	More       bool      `json:"more"`
	PrunedUpTo int64     `json:"prunedUpTo,omitempty" doc:"On the last page: this revision and all before it have been pruned, and are not listed."`
}

// RecentQuery selects releases of all the scopes that the caller may read.
type RecentQuery struct {
	Since time.Time `query:"since"`
	Scope string    `query:"scope" doc:"A pattern such as shop/*/prod, or part of one: shop, 2.0, prod or shop/2.0."`
	Limit int       `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// RecentReleases holds releases, newest first.
type RecentReleases struct {
	Releases []Release `json:"releases"`
	More     bool      `json:"more"`
}

// KeyHistoryQuery names an entry as instances get it, or one key of it.
type KeyHistoryQuery struct {
	HistoryQuery
	Kind string `query:"kind" enum:"file,item" default:"file"`
	Name string `query:"name" required:"true"`
	Key  string `query:"key"`
	For  string `query:"for" doc:"Follow what an instance gets that these selectors match, joined by commas."`
}

// KeyChange is a release that changed the entry or the key.
type KeyChange struct {
	Release Release `json:"release"`
	Change  string  `json:"change" enum:"added,changed,deleted,renamed"`
	Old     *string `json:"old,omitempty" doc:"The value of a key or an item, like new, unless it is secret."`
	New     *string `json:"new,omitempty"`
	Name    string  `json:"name,omitempty" doc:"The entry's name in that release, if it is another than the one asked for."`
	From    string  `json:"from,omitempty" doc:"Its name before, if that release renamed it. A key's history leaves out a rename that keeps its value."`

	OldPurged bool `json:"oldPurged,omitempty" doc:"The entry's content before was purged, so a key may have stayed as it was."`
	NewPurged bool `json:"newPurged,omitempty" doc:"The same for its content in that release."`
}

// KeyHistory holds changes, newest first. One call looks at no more than 200 changes of the entry.
type KeyHistory struct {
	Changes  []KeyChange `json:"changes"`
	Before   int64       `json:"before,omitempty" doc:"Set if there may be more: call again with it."`
	PrunedAt int64       `json:"prunedAt,omitempty" doc:"Set if the search has met pruned history: this revision, or any before it, may have changed it too."`
}
