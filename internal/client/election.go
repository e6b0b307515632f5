package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// The label of an instance that takes part in an election, and its values.
const (
	RoleLabel = "role"
	Master    = "master"
	Standby   = "standby"
)

// Election makes one of the instances that name it the master. An instance is a candidate while it is fit.
type Election struct {
	Name string
	// Master is called for each term. An error gives the term up; else it lasts until its context ends.
	// As long as ZooKeeper can be reached, nobody takes over before Master and then Standby have returned.
	Master func(term context.Context, fence int64) error
	// Standby is optional. It is called at the start and after each term, and again until it succeeds.
	// Its context does not end, since a stop is one of the reasons for the call.
	Standby func(ctx context.Context) error
}

func (e *Election) check(instance string, labels map[string]string) error {
	if err := cmp.Or(recipe.CheckName(e.Name), recipe.CheckOwner(instance)); err != nil {
		return fmt.Errorf("election: %w", err)
	}
	if _, taken := labels[RoleLabel]; taken {
		return fmt.Errorf("the election sets the label %q: give yours another name", RoleLabel)
	}
	return wire.CheckIdentity(instance, withRole(labels, Standby))
}

func withRole(labels map[string]string, role string) map[string]string {
	if role == "" {
		return labels
	}
	all := map[string]string{RoleLabel: role}
	maps.Copy(all, labels)
	return all
}

// role is empty for an instance that takes no part. The caller holds mu.
func (c *Client) role() string {
	switch {
	case c.options.Election == nil:
		return ""
	case c.term != nil && c.term.Err() == nil:
		return Master
	}
	return Standby
}

func (c *Client) campaign(ctx context.Context) {
	told, pauses := false, growingPauses(250*time.Millisecond, 5*time.Second)
	for ctx.Err() == nil {
		if told = told || c.standBy(ctx); !told {
			sleep(ctx, pauses.NextBackOff())
			continue
		}
		pauses.Reset()
		c.onceFit(ctx, "campaign", func(fit context.Context) {
			fit, withdraw := context.WithCancel(fit)
			defer withdraw()
			tree := c.options.Coordinator.Tree().For(c.options.Scope)
			// It fails only on arguments, which are checked.
			_ = tree.Lead(fit, c.options.Election.Name, c.options.Instance, func(term context.Context, fence int64) {
				c.serve(term, fence)
				if told = c.standBy(ctx); !told {
					withdraw()
				}
			})
		})
	}
}

// serve returns when the term has ended, or is to be given up.
func (c *Client) serve(term context.Context, fence int64) {
	term, resign := context.WithCancelCause(term)
	defer resign(nil)
	c.mu.Lock()
	c.term = term
	c.noteRole()
	c.mu.Unlock()
	c.log.Info("is now master", "election", c.options.Election.Name, "fence", fence)

	// The roll call learns of the end at once, however long the application takes to stop.
	noted := make(chan struct{})
	context.AfterFunc(term, func() {
		defer close(noted)
		c.mu.Lock()
		c.noteRole()
		c.mu.Unlock()
		c.log.Info("is now standby", "election", c.options.Election.Name, "reason", context.Cause(term))
	})
	if err := c.options.Election.Master(term, fence); err != nil && term.Err() == nil {
		c.log.problem(slog.LevelError, "cannot act as master, and resigns", errors.New(c.mask(err.Error())))
		resign(errors.New("it has resigned"))
	}
	<-noted
}

func (c *Client) standBy(ctx context.Context) (told bool) {
	if c.options.Election.Standby == nil {
		return true
	}
	err := c.options.Election.Standby(context.WithoutCancel(ctx))
	if err != nil {
		c.log.problem(slog.LevelWarn, "cannot tell the application that it is standby, and does not campaign until it can", err)
	}
	return err == nil
}

// labelsNow are those that a report would have. The caller holds mu.
func (c *Client) labelsNow() wire.Labels {
	if c.options.Election == nil {
		return c.labels
	}
	return wire.LabelsOf(withRole(c.options.Labels, c.role()))
}

// noteRole follows a change of the role, for which there may be overrides. The caller holds mu.
func (c *Client) noteRole() {
	c.reportSoon()
	c.pullNow.send()
}
