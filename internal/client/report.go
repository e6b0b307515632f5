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
	// The server's figure is for a small update. So many bytes of content take about as long again.
	bytesPerDelay = 32 << 10

	defaultHeartbeat = 10 * time.Second // until a server has named one
	farewellTimeout  = 2 * time.Second
	reportNowTimeout = time.Second
)

var clientVersion = sync.OnceValue(version.String)

func heartbeatOf(info *wire.Info) time.Duration {
	if info == nil {
		return defaultHeartbeat
	}
	return boundedMillis(info.HeartbeatMillis)
}

// reportInterval is the longest time until the next report: the heartbeat, or less if the last answer asked for that.
func reportInterval(info *wire.Info) time.Duration {
	if info == nil || info.ReportMillis <= 0 {
		return heartbeatOf(info)
	}
	return min(heartbeatOf(info), boundedMillis(info.ReportMillis))
}

// spreadTime is about how long the server needs to bring a release, which may be nil, to the whole fleet.
func spreadTime(info *wire.Info, release *Release) time.Duration {
	if info == nil {
		return 0
	}
	longest := heartbeatOf(info).Milliseconds() / 10
	millis := min(max(info.ReportDelayMillis, 0), longest)
	if release != nil {
		millis *= 1 + int64(release.received/bytesPerDelay)
	}
	return time.Duration(min(millis, longest)) * time.Millisecond
}

// reportDelay waits for the release to spread, and then spreads the fleet's reports: a large fleet's would time out if
// they all queued. On sockets they take a server about as long as a small release does, and posted three times that.
func reportDelay(info *wire.Info, release *Release, onSocket bool) time.Duration {
	const mayQueue = 300 * time.Millisecond
	least, taking := max(minReportDelay, spreadTime(info, release)), spreadTime(info, nil)
	if onSocket {
		return between(least, least+max(taking-mayQueue, minReportDelay))
	}
	return between(least, least+max(3*taking-mayQueue, maxReportDelay-minReportDelay))
}

func boundedMillis(millis int64) time.Duration {
	return time.Duration(min(max(millis, 50), time.Hour.Milliseconds())) * time.Millisecond
}

// learn takes note of how the server wants to be watched, and has the receiver start over if that has changed.
func (c *Client) learn(info *wire.Info) {
	c.options.Coordinator.learn(info.ZooKeeper)
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.info; old == nil {
		c.reportSoon()
	} else if old.HeartbeatMillis != info.HeartbeatMillis || c.options.Watch != WatchStream && !sameTree(old.ZooKeeper, info.ZooKeeper) {
		c.pullNow.send()
	}
	if info.OnProbation && (c.info == nil || !c.info.OnProbation) {
		c.checkNow.send()
	}
	c.info = info
}

// reportSoon schedules a report, which will hold all that has changed by then. The caller holds mu.
func (c *Client) reportSoon() {
	if !c.reportDue {
		c.reportDue = true
		c.reportTimer.Reset(reportDelay(c.info, c.offered, c.held != nil && c.held.socket != nil))
	}
}

// ReportNow sends a report without the usual delay, and waits for up to a second until that is done.
// It does nothing while no server is heard.
func (c *Client) ReportNow(ctx context.Context) {
	c.mu.Lock()
	if !c.connected {
		c.mu.Unlock()
		return
	}
	done := make(chan struct{})
	c.reportWaiters = append(c.reportWaiters, done)
	c.reportDue = true
	c.reportTimer.Reset(0)
	c.mu.Unlock()
	select {
	case <-done:
	case <-time.After(reportNowTimeout):
	case <-ctx.Done():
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
			known := c.info != nil || c.cutOff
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
		if c.held != nil && c.held.socket.ready() { // whichever server took the last report
			servers.at = c.held.server
		}
		// The receiver asks again within seconds, and its new stream brings a report. A fleet's posts would only crowd it.
		if c.watch == WatchStream && !c.connected && time.Since(c.unreachable) < 2*longestPause && c.reportWaiters == nil {
			c.reportDue = false
			c.reportTimer.Reset(heartbeatOf(c.info) / 10)
			c.mu.Unlock()
			continue
		}
		waiters := c.reportWaiters
		c.reportWaiters = nil
		c.mu.Unlock()

		started, wasFailing := time.Now(), servers.rounds > 0
		err := servers.try(ctx, func(to attempt) error { return c.report(ctx, to, false) })
		if err != nil && ctx.Err() == nil {
			c.log.problem(slog.LevelWarn, "cannot report", err)
		}
		for _, done := range waiters {
			close(done)
		}

		c.mu.Lock()
		// A watcher of ZooKeeper learns only here that servers went and came back, perhaps with news.
		if (err != nil) != wasFailing && c.watch == WatchZooKeeper {
			c.pullNow.send()
		}
		// A stream is ended for an expired token only at its next heartbeat.
		if errors.Is(err, errToken) && !c.cutOff {
			c.pullNow.send()
		}
		interval := reportInterval(c.info)
		next := between(interval*7/10, interval*17/20) - time.Since(started)
		if err != nil {
			next = min(c.retryPause(servers, err), interval)
		}
		if !c.reportDue && c.reportWaiters == nil {
			c.reportTimer.Reset(next)
		}
		c.mu.Unlock()
	}
}

// retryPause follows a report that no server took. A fleet's quick retries would keep an overloaded server down, and
// crowd one that is starting, whose new streams bring reports anyway. The caller holds mu.
func (c *Client) retryPause(servers *rotation, err error) time.Duration {
	longest := heartbeatOf(c.info) / 2
	if c.watch == WatchStream && (!c.connected || errors.Is(err, errSilent)) {
		return between(longest/2, longest)
	}
	return min(servers.pauses.NextBackOff(), longest)
}

// report uses the socket if that leads to the server, and else posts.
func (c *Client) report(ctx context.Context, to attempt, leaving bool) error {
	c.mu.Lock()
	if len(c.options.Servers) > 1 { // a silent server must not use up the time in which another could hear it
		to.patience = min(to.patience, max(reportInterval(c.info)/2, time.Second))
	}
	held := c.held
	to.last = c.watch == WatchStream && (held == nil || held.socket != nil)
	c.mu.Unlock()
	if held != nil && c.options.Servers[held.server] == to.server && held.socket.ready() {
		switch err := c.reportBy(ctx, held.socket.report, to, leaving); {
		case errors.Is(err, errNotStored): // behind the same URL, another replica may have the database
			to.last = false
		case !errors.Is(err, errNotSent):
			return err
		}
	}
	return c.reportBy(ctx, c.http.report, to, leaving)
}

type reportSender func(context.Context, attempt, wire.Report) (*wire.Info, error)

// reportBy numbers each try anew, since a replica takes the next number to mean that no other has had a report.
func (c *Client) reportBy(ctx context.Context, send reportSender, to attempt, leaving bool) error {
	c.mu.Lock()
	report := c.nextReport(leaving)
	c.mu.Unlock()
	c.addEvidence(&report)
	info, err := send(ctx, to, report)
	if err == nil {
		c.learn(info)
		c.heedProbation(report.Release, info)
		c.expect(report, info)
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

func (c *Client) nextReport(leaving bool) wire.Report {
	c.sequence++
	c.reportDue = false
	report := wire.Report{
		Instance: c.options.Instance, Run: c.run, Sequence: c.sequence,
		Host: c.host, Labels: withRole(c.options.Labels, c.role()), Client: c.options.Kind, ClientVersion: clientVersion(), Watch: c.watch,
		State: c.state(), Drift: shorten(c.drift), Unhealthy: shorten(c.unhealthy), Restarts: c.restarts,
	}
	if leaving {
		report.Leaving, report.Exit, report.ExitReason = true, c.exit, shorten(c.exitReason)
	}
	if c.running != nil {
		report.Release, report.Revision, report.FromCache = c.running.ID, c.running.Revision, c.running.FromCache
		report.Proof = wire.Reloaded
		if c.passed {
			report.Proof = wire.Healthy
		}
	}
	if c.offered != nil {
		report.Offered = c.offered.ID
	}
	if report.State == wire.Rejected {
		report.Reason = shorten(c.rejection.reason)
	}
	if c.delayed() {
		report.Reason = shorten(c.delay.reason)
	}
	return report
}

// addEvidence asks the options' functions. They may call the client, so the caller does not hold mu.
func (c *Client) addEvidence(report *wire.Report) {
	if c.options.Proof != nil && report.Release != "" {
		if proof := c.options.Proof(); report.Proof != wire.Healthy {
			report.Proof = proof
		}
	}
	if c.options.Signals == nil {
		return
	}
	counts, whyNone := c.options.Signals()
	if counts != nil {
		// A server would refuse the whole report, and take the instance for dead.
		if err := counts.Check(); err != nil {
			counts, whyNone = nil, "the counts make no sense: "+err.Error()
		}
	}
	report.Signals, report.NoSignals = counts, shorten(c.mask(whyNone))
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
