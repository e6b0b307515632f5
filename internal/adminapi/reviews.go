package adminapi

import "time"

// ProtectionRequest names the scopes to protect.
type ProtectionRequest struct {
	Scope string `json:"scope" doc:"A pattern: prod or */*/prod for an env of all apps, shop/*/prod for one app's. Letter case is ignored."`
}

// ProtectionQuery names a protection to lift.
type ProtectionQuery struct {
	Scope string `query:"scope" required:"true"`
}

// Protection makes every publish to the scopes that match it a change request.
type Protection struct {
	ProtectionRequest
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
}

// ProtectionList holds the protections that touch what the caller may read.
type ProtectionList struct {
	Protections []Protection `json:"protections"`
}

// ReviewQuery selects a page of change requests.
type ReviewQuery struct {
	All    bool   `query:"all" doc:"Include those that are closed."`
	Scope  string `query:"scope" doc:"A pattern such as shop/*/prod, or part of one: shop, 2.0, prod or shop/2.0."`
	Before int64  `query:"before" minimum:"0" doc:"Only ids below this one."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// IDPath names a change request or a notification.
type IDPath struct {
	ID int64 `path:"id"`
}

// ReviewDetailQuery names a change request to show.
type ReviewDetailQuery struct {
	IDPath
	Focus string `query:"focus" doc:"The 'more' of an entry in an earlier answer. That entry comes with its whole texts, and the others by name only."`
}

// Review is a change request: a publish that waits for someone else's approval.
type Review struct {
	ID                 int64      `json:"id"`
	State              string     `json:"state" enum:"open,approved,published,scheduled,rejected,withdrawn"`
	Author             string     `json:"author"`
	Message            string     `json:"message"`
	Scopes             []string   `json:"scopes" doc:"Those that need a publisher's approval, as far as the caller may read them."`
	Rollback           bool       `json:"rollback,omitempty"`
	At                 *time.Time `json:"at,omitempty" doc:"When it is to go out."`
	RevertAfterSeconds int64      `json:"revertAfterSeconds,omitempty"`
	ProbationSeconds   *float64   `json:"probationSeconds,omitempty" doc:"How long the server may undo its releases, if its author has said so. 0 is never."`
	WaitsForCaller     bool       `json:"waitsForCaller" doc:"The caller can take its next step: approve it, or as its author publish it."`
	CreatedAt          time.Time  `json:"createdAt"`
	UpdatedAt          time.Time  `json:"updatedAt"`

	Blocked        *Problem    `json:"blocked,omitempty" doc:"Why it cannot be published as things stand. In a list it comes without diffs."`
	Unchecked      bool        `json:"unchecked,omitempty" doc:"The list ran out of time to hold it against today's releases, so it may be blocked, or its approval void."`
	Rejection      *ReviewNote `json:"rejection,omitempty" doc:"Who rejected it, and why."`
	BackWithCaller bool        `json:"backWithCaller,omitempty" doc:"It is the caller's, and is blocked by more than a rollout, or rejected and neither dismissed nor tried again."`
	Previous       int64       `json:"previous,omitempty" doc:"The rejected change request of which this is the next attempt."`
	Next           int64       `json:"next,omitempty" doc:"The attempt that followed its rejection."`
}

// ReviewList is a page of change requests, newest first.
type ReviewList struct {
	Reviews []Review `json:"reviews"`
	More    bool     `json:"more"`

	Rejected []Review `json:"rejected,omitempty" doc:"The caller's newest 20 that are rejected, and neither dismissed nor tried again. Only with the first page, and not with all."`
}

// ReviewNote is one step in a change request's discussion.
type ReviewNote struct {
	Kind   string    `json:"kind" enum:"comment,approve,reject,withdraw,amend,publish"`
	Author string    `json:"author"`
	Text   string    `json:"text"`
	At     time.Time `json:"at"`
	Void   bool      `json:"void,omitempty" doc:"An approval that no longer counts: the diff or the plan has changed, or its author has lost the right."`

	TextPhrase *Phrase `json:"textPhrase,omitempty" doc:"The text by code and arguments, if the server wrote it."`
}

// ReviewDetail is a change request with what it does.
type ReviewDetail struct {
	Review
	Outcome    Outcome      `json:"outcome" doc:"While it is open or approved, what a publish would do now. Once published, what it did. Otherwise, and when blocked, its changes to the scopes' own text."`
	Stamp      string       `json:"stamp" doc:"Identifies the resolved diff and the plans. An approval names it."`
	Unapproved []string     `json:"unapproved" doc:"The scopes that still lack an approval, as far as the caller may read them."`
	Notes      []ReviewNote `json:"notes"`
	Actions    []string     `json:"actions" doc:"What the caller may do with it now."`

	Plan              *Plan       `json:"plan,omitempty" doc:"The plan that its author gave."`
	AtOnce            bool        `json:"atOnce,omitempty" doc:"Its author asked to skip the env's default plan."`
	Schedule          int64       `json:"schedule,omitempty" doc:"While it is scheduled, the id of that schedule."`
	PreviousRejection *ReviewNote `json:"previousRejection,omitempty" doc:"Who rejected the previous attempt, and why."`
}

// ReviewAction is a step in a change request.
type ReviewAction struct {
	Action string `json:"action" enum:"comment,approve,reject,withdraw,publish,draft,dismiss" doc:"draft copies its changes into the author's draft, to be edited and sent again. dismiss takes a rejected one off its author's list."`
	Text   string `json:"text,omitempty" maxLength:"4000"`
	Stamp  string `json:"stamp,omitempty" doc:"For approve: the stamp of what was looked at. Refused with 409 if it has changed since."`
}

// ReviewBody is the input of a step in a change request.
type ReviewBody struct {
	IDPath
	Body ReviewAction
}
