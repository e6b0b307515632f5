package adminapi

import "time"

// DraftSource is what a draft was taken from, and the terms on which to send it again. Of several sources it has
// the latest time, the soonest revert, and otherwise the terms of the one that was taken last.
type DraftSource struct {
	Schedules []int64 `json:"schedules,omitempty"`
	Reviews   []int64 `json:"reviews,omitempty"`

	Amend              int64      `json:"amend,omitempty" doc:"The change request, while it is open or approved."`
	Review             bool       `json:"review,omitempty" doc:"The change request is closed, so it takes a new one."`
	Message            string     `json:"message"`
	Plan               *Plan      `json:"plan,omitempty"`
	AtOnce             bool       `json:"atOnce,omitempty"`
	ProbationSeconds   *float64   `json:"probationSeconds,omitempty"`
	At                 *time.Time `json:"at,omitempty" doc:"It may have passed. A revert that is overdue has none."`
	RevertAfterSeconds int64      `json:"revertAfterSeconds,omitempty"`
}
