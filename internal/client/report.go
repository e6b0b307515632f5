package client

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/version"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	// Reports wait a little: sent at once, they compete with the delivery of the release to the rest of the fleet.
	minReportDelay, maxReportDelay = 30 * time.Millisecond, 150 * time.Millisecond

	defaultHeartbeat    = 10 * time.Second // until a server has named one
	farewellTimeout     = 2 * time.Second
	canaryCheckInterval = time.Second
)

var clientVersion = sync.OnceValue(version.String)

func heartbeatOf(info *wire.Info) time.Duration {
	if info == nil {
		return defaultHeartbeat
	}
	return time.Duration(min(max(info.HeartbeatMillis, 50), time.Hour.Milliseconds())) * time.Millisecond
}

// learn takes note of how the server wants to be watched, and has the receiver start over if that has changed.
func (c *Client) learn(info *wire.Info) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.info; old == nil {
		c.reportSoon()
	} else if old.HeartbeatMillis != info.HeartbeatMillis || c.options.Watch != WatchStream && !sameTree(old.ZooKeeper, info.ZooKeeper) {
		c.pullNow.send()
	}
	c.info = info
}

// reportSoon schedules a report, which will hold all that has changed by then. The caller holds mu.
func (c *Client) reportSoon() {
	if !c.reportDue {
		c.reportDue = true
		c.reportTimer.Reset(between(minReportDelay, maxReportDelay))
	}
}

func (c *Client) reportLoop(ctx context.Context) {
	servers := c.newRotation()
	defer c.reportTimer.Stop()
	for {
		select {
		case <-c.reportTimer.C:
		case <-ctx.Done():
			c.mu.Lock()
			known := c.info != nil
			c.mu.Unlock()
			if known {
				c.reportLeaving(ctx, servers)
			}
			return
		}
		c.mu.Lock()
		if c.reportTo >= 0 {
			servers.at, c.reportTo = c.reportTo, -1
		}
		c.mu.Unlock()

		started, wasFailing := time.Now(), servers.rounds > 0
		err := servers.try(ctx, func(to attempt) error { return c.report(ctx, to, false) })
		if err != nil && ctx.Err() == nil {
			c.log.problem(slog.LevelWarn, "cannot report", err)
		}

		c.mu.Lock()
		// A watcher of ZooKeeper learns only here that servers went and came back, perhaps with news.
		if (err != nil) != wasFailing && c.watch == WatchZooKeeper {
			c.pullNow.send()
		}
		heartbeat := heartbeatOf(c.info)
		next := between(heartbeat*7/10, heartbeat*17/20) - time.Since(started)
		if err != nil {
			next = min(servers.pauses.NextBackOff(), heartbeat/2)
		}
		if !c.reportDue {
			c.reportTimer.Reset(next)
		}
		c.mu.Unlock()
	}
}

func (c *Client) report(ctx context.Context, to attempt, leaving bool) error {
	c.mu.Lock()
	report := c.nextReport()
	if len(c.options.Servers) > 1 { // a silent server must not use up the time in which another could hear it
		to.patience = min(to.patience, max(heartbeatOf(c.info)/2, time.Second))
	}
	c.mu.Unlock()
	report.Leaving = leaving
	info, err := c.http.report(ctx, to, report)
	if err == nil {
		c.learn(info)
	}
	return err
}

// reportLeaving is brief, and works although ctx has ended.
func (c *Client) reportLeaving(ctx context.Context, servers *rotation) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	servers.failures = nil
	err := servers.try(ctx, func(to attempt) error {
		if len(servers.servers) > 1 {
			to.patience = farewellTimeout / 2
		}
		return c.report(ctx, to, true)
	})
	if err != nil {
		c.log.problem(slog.LevelWarn, "cannot report", err)
	}
}

func (c *Client) nextReport() wire.Report {
	c.sequence++
	c.reportDue = false
	report := wire.Report{
		Instance: c.options.Instance, Run: c.run, Sequence: c.sequence,
		Host: c.host, Labels: c.options.Labels, Client: c.options.Kind, ClientVersion: clientVersion(), Watch: c.watch,
		State: c.state(), Drift: shorten(c.drift), Unhealthy: shorten(c.unhealthy),
	}
	if c.running != nil {
		report.Release, report.Revision, report.FromCache = c.running.ID, c.running.Revision, c.running.FromCache
	}
	if c.offered != nil {
		report.Offered = c.offered.ID
	}
	if report.State == wire.Rejected {
		report.Reason = shorten(c.rejection.reason)
	}
	return report
}

// shorten keeps the start of a text, which says what failed, and its end, where a command says why.
func shorten(text string) string {
	const gap, head = " … ", wire.MaxReasonLength / 4
	if text = strings.ToValidUTF8(text, "?"); len(text) <= wire.MaxReasonLength {
		return text
	}
	tail := text[len(text)-(wire.MaxReasonLength-head-len(gap)):]
	return strings.ToValidUTF8(text[:head], "") + gap + strings.ToValidUTF8(tail, "")
}

func (c *Client) healthLoop(ctx context.Context) {
	for timer := stoppedTimer(); ; {
		select {
		case <-ctx.Done():
			return
		case <-c.checkNow:
		case <-timer.C:
		}
		c.mu.Lock()
		running, applying, applies, interval := c.running, c.applying, c.applies, heartbeatOf(c.info)
		c.mu.Unlock()
		if running == nil || applying {
			continue
		}
		c.checkHealth(ctx, applies)
		if running.Canary {
			interval = min(interval, canaryCheckInterval)
		}
		timer.Reset(interval)
	}
}

// checkHealth drops a result that overlaps an Apply: a service may be down for a moment while it reloads.
func (c *Client) checkHealth(ctx context.Context, applies int) {
	unhealthy := ""
	if err := c.options.Health(ctx); err != nil {
		if unhealthy = c.mask(err.Error()); unhealthy == "" {
			unhealthy = "the health check failed"
		}
	}
	c.mu.Lock()
	news := ctx.Err() == nil && !c.applying && c.applies == applies && c.unhealthy != unhealthy
	if news {
		c.unhealthy = unhealthy
		c.reportSoon()
	}
	c.mu.Unlock()
	if news && unhealthy != "" {
		c.log.problem(slog.LevelWarn, "the health check failed", errors.New(unhealthy))
	}
}
