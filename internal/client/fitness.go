package client

import (
	"context"
	"errors"
	"log/slog"
)

// An instance is fit once it runs a release and has passed its health check, if it has one.
// It stays so until this many checks in a row have failed: one hiccup is no reason for a failover.
const failuresToBeUnfit = 2

var errUnhealthy = errors.New("the health check fails")

// fitness is guarded by the client's mu.
type fitness struct {
	fit      bool
	failures int
	changed  chan struct{} // closed and replaced when fit changes
}

func (f *fitness) note(passed bool) {
	if f.failures++; passed {
		f.failures = 0
	}
	if fit := passed || f.fit && f.failures < failuresToBeUnfit; fit != f.fit {
		f.fit = fit
		close(f.changed)
		f.changed = make(chan struct{})
	}
}

// watchesFitness reports whether anything depends on it.
func (c *Client) watchesFitness() bool { return c.options.Election != nil || c.options.Provide != nil }

// onceFit waits until the instance is fit, and calls work with a context that ends when it no longer is.
// The work needs ZooKeeper, and what it is called goes into the log if there is none.
func (c *Client) onceFit(ctx context.Context, what string, work func(context.Context)) {
	for ctx.Err() == nil {
		c.mu.Lock()
		fit, changed := c.fitness.fit, c.fitness.changed
		c.mu.Unlock()
		ctx, end := Until(ctx, changed, errUnhealthy)
		if !fit {
			<-ctx.Done()
			end()
			continue
		}
		defer end()
		possible, forget := c.options.Coordinator.IfAny(ctx)
		defer forget()
		defer context.AfterFunc(possible, func() {
			if err := context.Cause(possible); errors.Is(err, ErrNoZooKeeper) {
				c.log.problem(slog.LevelError, "cannot "+what, err)
			}
		})()
		work(ctx)
		return
	}
}

func (c *Client) provide(ctx context.Context) {
	for ctx.Err() == nil {
		c.onceFit(ctx, "register", c.options.Provide)
	}
}
