package adminapi

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// InstanceQuery filters the roll call.
type InstanceQuery struct {
	ScopePath
	Page
	State string `query:"state" enum:"live,applied,fetched,outdated,pending,rejected,cut_off,gone,lagging,drifted,unhealthy,crashed,old-token,misses-overrides"`
	Text  string `query:"q" doc:"Part of an id, host, address or KEY=VALUE label."`
}

// Instance is one line of the roll call.
type Instance struct {
	ID            string            `json:"id"`
	Token         string            `json:"token" doc:"The name of its token."`
	Host          string            `json:"host"`
	Address       string            `json:"address"`
	Labels        map[string]string `json:"labels"`
	Client        string            `json:"client"`
	ClientVersion string            `json:"clientVersion"`
	Watch         string            `json:"watch"`
	Revision      int64             `json:"revision" doc:"The revision that it runs."`
	Target        int64             `json:"target" doc:"The revision that it should run."`
	State         wire.State        `json:"state" enum:"applied,fetched,pending,rejected,cut_off,gone" doc:"A client that never says what it did with a release is fetched where another would be applied. If its watch is once, it stays so for a day after its last fetch. cut_off: it still calls with a token that has ended, or went silent along with its replica."`
	Error         string            `json:"error" doc:"Why it rejected its target or, if it is outdated, that its last fetch failed."`
	LastSeen      time.Time         `json:"lastSeen"`
	FromCache     bool              `json:"fromCache"`
	Drift         string            `json:"drift,omitempty"`
	Differs       []string          `json:"differs,omitempty" doc:"The first 20 keys and items whose value a disconf client holds otherwise, as FILE#KEY or item:KEY."`
	Unhealthy     string            `json:"unhealthy,omitempty"`
	Lagging       bool              `json:"lagging" doc:"Live, and still pending long after its target changed."`
	Left          bool              `json:"left,omitempty" doc:"Gone by a clean stop."`

	Outdated bool `json:"outdated,omitempty" doc:"It does not watch, and what it fetched last has been replaced. It is not among the live ones."`

	Cause     string `json:"cause,omitempty" enum:"revoked,expired,rotated,disabled,replica" doc:"Why it is cut off."`
	Dismissed bool   `json:"dismissed,omitempty" doc:"It is cut off, and counts for nothing until it is back."`

	Proof       wire.Proof `json:"proof,omitempty" enum:"written,reloaded,healthy" doc:"How much is known of the revision that it runs: the files are in place, the application was told, or it has passed its health check since."`
	Waiting     string     `json:"waiting,omitempty" doc:"What a pending instance waits for."`
	Restarts    int        `json:"restarts,omitempty" doc:"How often it or its application has started again unasked, or after a failed exit."`
	FailedExits int        `json:"failedExits,omitempty"`
	LastCrash   *Crash     `json:"lastCrash,omitempty" doc:"The last of those. The counts start again after an hour without one."`
	Signals     bool       `json:"signals,omitempty" doc:"It reports its application's requests."`
	NoSignals   string     `json:"noSignals,omitempty" doc:"Why it has found none, where it has looked."`

	Overrides       []string `json:"overrides,omitempty" doc:"The selectors of the overrides that it gets in its target, the weakest first."`
	MissesOverrides string   `json:"missesOverrides,omitempty" enum:"labels,address,client" doc:"Why it may lack overrides that are meant for it: its labels or its address were not known when it fetched, or its kind of client takes none."`

	OldTokenUntil *time.Time `json:"oldTokenUntil,omitempty" doc:"Its token has been rotated, and it is live with an old secret, which works until then."`
}

// Crash is a failed exit, or a restart that nobody asked for.
type Crash struct {
	At       time.Time `json:"at"`
	Revision int64     `json:"revision"`
	Reason   string    `json:"reason"`

	ReasonPhrase *Phrase `json:"reasonPhrase,omitempty" doc:"The reason, by code, if it is the server's own."`
}

// Counts sums up instances. Live is Applied, Fetched, Pending and Rejected together.
type Counts struct {
	Live        int `json:"live"`
	Applied     int `json:"applied"`
	Fetched     int `json:"fetched"`
	Pending     int `json:"pending"`
	Rejected    int `json:"rejected"`
	Gone        int `json:"gone"`
	Lagging     int `json:"lagging"`
	Drifted     int `json:"drifted"`
	Unhealthy   int `json:"unhealthy"`
	Crashed     int `json:"crashed" doc:"Instances, live or gone, that have had a crash within the last hour."`
	Restarts    int `json:"restarts" doc:"The sum of theirs, like failedExits."`
	FailedExits int `json:"failedExits"`

	CutOff        int `json:"cutOff" doc:"Those that still call with a token that has ended, or went silent along with their replica. They are neither live nor gone."`
	Dismissed     int `json:"dismissed" doc:"Those that would count as cut off, had nobody dismissed them."`
	Unlisted      int `json:"unlisted" doc:"Those whose reports are refused because their token has too many instances. A replica counts up to 100 for each scope and token."`
	MissOverrides int `json:"missOverrides,omitempty" doc:"Those, live or not, that have missesOverrides."`
	Outdated      int `json:"outdated,omitempty" doc:"Those that do not watch, and whose last fetch was of a release that has been replaced. They are neither live nor gone."`
}

// RollCall is a page of a scope's instances: cut off, rejected, pending, fetched, applied, then gone, each by id.
type RollCall struct {
	Revision  int64      `json:"revision" doc:"The stable revision."`
	Candidate int64      `json:"candidate,omitempty"`
	Counts    Counts     `json:"counts" doc:"Of all instances, whatever the filter."`
	Total     int        `json:"total" doc:"How many pass the filter."`
	Instances []Instance `json:"instances"`

	CutOffs  []CutOff `json:"cutOffs,omitempty" doc:"Whatever the filter."`
	Unlisted []string `json:"unlisted,omitempty" doc:"The ids of the first 20 for which there is no room."`

	OldToken      int            `json:"oldToken,omitempty" doc:"How many live instances still have an old secret of a rotated token, whatever the filter."`
	TokenWarnings []TokenWarning `json:"tokenWarnings,omitempty" doc:"For the tokens of its live instances."`

	Stale *Phrase `json:"stalePhrase,omitempty" doc:"Why this may be out of date. Absent while reports can be stored."`
}

// ProgressQuery selects a release.
type ProgressQuery struct {
	ScopePath
	Revision int64 `query:"revision" minimum:"0" doc:"The newest unless given."`
}

// Rejection groups the instances that gave one reason.
type Rejection struct {
	Reason    string   `json:"reason"`
	Count     int      `json:"count"`
	Instances []string `json:"instances" doc:"The first 20."`
}

// Progress says how far a release has spread among the live instances.
type Progress struct {
	Release       Release     `json:"release"`
	State         string      `json:"state" enum:"spreading,applied,rejected,cut_off,unheard,aborted,undone,superseded" doc:"applied: stable, and every live instance runs it or has fetched it. rejected: stable, and every one has answered but not all applied it. cut_off: it can get no further, and some instances are cut off. unheard: stable, with no live instance. undone: it has failed its probation. superseded: a later release is stable."`
	Live          int         `json:"live"`
	Offered       int         `json:"offered" doc:"During a rollout, its live members. Otherwise all."`
	Applied       int         `json:"applied"`
	Fetched       int         `json:"fetched" doc:"Those that have it, and never say what they did with it."`
	Rejected      int         `json:"rejected"`
	ElapsedMillis int64       `json:"elapsedMillis" doc:"From the publish until the last instance that was there at the time applied it."`
	AppliedMillis []int64     `json:"appliedMillis" doc:"When each of those applied it, in order. Of more than 100, the percentiles."`
	Rejections    []Rejection `json:"rejections" doc:"The 20 most common reasons."`
	Stragglers    []string    `json:"stragglers" doc:"The first 20 that were offered it and have not answered."`

	CutOff   int      `json:"cutOff" doc:"The instances that are cut off and not dismissed. They are not among the live ones."`
	CutOffs  []CutOff `json:"cutOffs,omitempty"`
	Unlisted int      `json:"unlisted,omitempty" doc:"The instances of which nothing is known, because their token has too many."`

	Outdated    int      `json:"outdated,omitempty" doc:"The clients that do not watch, and have not fetched the stable release. They are not among the live ones, and no state waits for them."`
	OutdatedIDs []string `json:"outdatedIds,omitempty" doc:"The first 20 of those."`

	Returned    int      `json:"returned" doc:"Once it is aborted or undone: the live instances that have applied what they are offered now."`
	Stranded    int      `json:"stranded" doc:"Then also the live ones that still run it, or have rejected the way back."`
	StrandedIDs []string `json:"strandedIds" doc:"The first 20 of those."`
	Verdict     *Verdict `json:"verdict,omitempty" doc:"Absent if no instance reports signals. Once the release is watched no more, it is the last one."`

	Stale *Phrase `json:"stalePhrase,omitempty" doc:"Why this may be out of date. Absent while reports can be stored."`
}

// ScopeFlags counts the instances of a scope in which some need attention.
type ScopeFlags struct {
	Scope  string `json:"scope"`
	Counts Counts `json:"counts"`

	CutOffs []CutOff `json:"cutOffs,omitempty"`
}

// Overview is the state of all scopes.
type Overview struct {
	Counts     Counts       `json:"counts"`
	Flagged    []ScopeFlags `json:"flagged" doc:"Scopes with instances that are cut off, unlisted or unhealthy, reject, lag, have drifted or have crashed. Those with cut-off ones come first."`
	Rollouts   []Rollout    `json:"rollouts" doc:"Those under way."`
	Probations []Probation  `json:"probations" doc:"The open alarms, the releases undone within a day, and then those that are watched: at most 100."`
	Schedules  []Schedule   `json:"schedules" doc:"Those that wait or have failed."`
	Reviews    []Review     `json:"reviews" doc:"The newest 50 change requests that are open or approved."`
	Rejected   []Review     `json:"rejected,omitempty" doc:"The caller's newest 20 change requests that are rejected, and neither dismissed nor tried again."`
	Recent     []Release    `json:"recent" doc:"The last 20 releases."`

	TokenWarnings []TokenWarning `json:"tokenWarnings,omitempty" doc:"The soonest 100, for the tokens that the caller manages or whose instances the caller sees."`

	FailingTargets []FailingTarget `json:"failingTargets,omitempty" doc:"Only for admins."`

	Trouble *Phrase `json:"troublePhrase,omitempty" doc:"What is wrong with the database, and whether the counts may be out of date."`
}
