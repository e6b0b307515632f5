package adminapi

import (
	"context"
	"fmt"
	"time"
)

// WriteIDHeader gives a write an id of the caller's choice, by which [SettleWrite] tells what became of it.
// No second write with that id is made.
const WriteIDHeader = "X-Write-Id"

// WriteSettledHeader marks the refusal of a write whose id has been used or given up.
const WriteSettledHeader = "X-Write-Settled"

// WriteIDPattern is what the id of a write looks like.
const WriteIDPattern = `^[A-Za-z0-9_-]{1,64}$`

// SettleWrite is for a caller who got no answer.
var SettleWrite = op[WritePath, Receipt]("settleWrite", post, "/writes/{id}/settle",
	"Say whether the caller's write with this X-Write-Id was made, and keep it from being made later").openTo(Members)

// WritePath names one of the caller's writes of the last 48 hours.
type WritePath struct {
	ID string `path:"id" pattern:"^[A-Za-z0-9_-]{1,64}$"`
}

// Receipt says what became of a write.
type Receipt struct {
	Done     bool   `json:"done" doc:"If false, it has changed nothing and never will."`
	Action   string `json:"action,omitempty" doc:"As in the audit log."`
	Scope    string `json:"scope,omitempty" doc:"That of the first release that it made."`
	Revision int64  `json:"revision,omitempty"`
	Review   int64  `json:"review,omitempty" doc:"The change request that a publish has become."`
	Stamp    string `json:"stamp,omitempty" doc:"What a save gave the first entry that it kept in the draft."`
}

// How often, and for how long, a client asks what became of a write. A replica's restart fits in.
const (
	settleEvery = 500 * time.Millisecond
	settleFor   = 10 * time.Second
)

// explainLoss adds to the error of a write that got no answer what became of the write.
func (c *Client) explainLoss(ctx context.Context, writeID string, lost error) error {
	ctx, cancel := context.WithTimeout(ctx, settleFor)
	defer cancel()
	for attempt := 0; ; attempt++ {
		replica := &Client{Servers: []string{c.Servers[attempt%len(c.Servers)]}, Token: c.Token, HTTP: c.HTTP}
		receipt, err := SettleWrite.Call(ctx, replica, WritePath{ID: writeID})
		if err == nil {
			return fmt.Errorf("%s: %w", receipt.describe(), lost)
		}
		select {
		case <-time.After(settleEvery):
		case <-ctx.Done():
			return fmt.Errorf("no answer came, and it is not known whether the server did it: %w", lost)
		}
	}
}

func (r Receipt) describe() string {
	switch {
	case !r.Done:
		return "no answer came, and nothing was changed"
	case r.Revision != 0:
		return fmt.Sprintf("the answer was lost, but the server has published r%d of %s", r.Revision, r.Scope)
	case r.Review != 0:
		return fmt.Sprintf("the answer was lost, but the server has made change request %d", r.Review)
	}
	return "the answer was lost, but the server has done it"
}
