// Package client is the one loop of the SDK and the agent: hear of a change,
// fetch what changed, verify it, apply it, save it as the last good copy, report.
//
// Receiving, applying, reporting and the health check each have one goroutine, so
// that none delays another. There is one request for releases at a time, so that
// answers cannot overtake each other.
package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var (
	// ErrRetry, wrapped in an error of Apply, asks for the release to be offered again.
	ErrRetry = errors.New("will try again")
	// ErrRetrySoon is ErrRetry for an attempt that disturbs nobody, so that the pauses need not grow long.
	ErrRetrySoon = fmt.Errorf("%w", ErrRetry)
	// ErrRefused is wrapped by the error for a refused token and for an unknown or archived scope.
	ErrRefused = errors.New("refused by the server")
	// ErrRejected is wrapped, together with Apply's own error, by the error for a rejected release.
	ErrRejected = errors.New("release rejected")
	// ErrSuperseded, wrapped in an error of Apply, says that it stopped waiting for [Client.Superseded]. That is no rejection.
	ErrSuperseded = errors.New("a newer release has come")
	// ErrNotYet, wrapped in an error of Apply, says that the application cannot take the release yet. That is no
	// rejection: the instance stays pending, and Apply is tried again within two seconds.
	ErrNotYet = errors.New("not yet")
	// ErrNoVerdict is the error of a health check that says nothing, as during a reload.
	ErrNoVerdict = errors.New("no verdict")
)

// timing holds what tests shorten.
type timing struct {
	patience     time.Duration // for the first byte of an answer; it grows while all servers fail
	cacheAfter   time.Duration // how long a start waits for a server to answer before it takes the last good copy
	backstop     time.Duration // between pulls while ZooKeeper says nothing
	firstSession time.Duration // how long a start waits for ZooKeeper before it opens a stream
	session      time.Duration
	recovery     time.Duration // how long an instance that was ill may stay so under a new release before that is reported
	proving      time.Duration // how long an instance must be well on a release to take it for good
	tokenPoll    time.Duration // between readings of the token file
	upgradeAgain time.Duration // the least time on server-sent events before a socket is tried again
}

// Client is one instance. Call one of Run and Once, once; its other methods are safe for concurrent use.
type Client struct {
	options Options
	timing  timing
	host    string
	labels  wire.Labels
	run     string
	first   int // the server to try first, random so that a fleet spreads out
	http    *transport
	cache   cache
	log     *quietLog

	applyNow, pullNow, checkNow signal
	reportTimer, provenTimer    *time.Timer
	ready                       chan struct{} // closed by the first successful Apply

	// Only the goroutine that applies uses these.
	unsaved bool         // the last good copy is not the release that was last applied
	wellOn  string       // the last stable release that the instance was well on when it left it
	trial   *flock.Flock // the marker of the trial that is on, if any

	// noEarlier says that the cache was seen to hold no earlier copy, which keeps heartbeats off the disk.
	noEarlier atomic.Bool
	// expecting says that a release is awaited, and streamed rises while updates arrive. See expect.
	expecting atomic.Bool
	streamed  atomic.Int64

	mu sync.Mutex
	// What servers have said.
	info      *wire.Info
	heard     int64
	told      int64 // the generation of a missed release, until a pull that names it is answered
	watch     string
	held      *heldStream // nil while none is open
	connected bool
	// unreachable is when no server last took a connection, in a whole round.
	unreachable time.Time
	failure     error // of the last attempt to hear from a server
	refusal     error
	cutOff      bool // a server has refused the token, and none has answered well since
	// What has come of it.
	offered, running *Release
	rejection        *rejection // of the release that was last tried
	delay            *delay     // of the release that was last tried
	standIns         []*Release // copies for a rejected first release, the first of which ended in ErrNotYet
	applying         bool
	halfApplied      bool // no Apply has succeeded since one ended in ErrNotYet
	applies          int
	startNews        chan struct{} // closed and replaced when a start may have become hopeless
	// newer is closed and replaced when another release is offered. superseded is the one of the last Apply.
	newer, superseded chan struct{}
	fitness           fitness
	term              context.Context // the last one as master
	// What else goes into reports.
	drift, unhealthy string
	recoverBy        time.Time // until then, or the first success, a failed health check is not reported
	passed           bool      // the last health check was of the running release, and passed
	wellSince        time.Time // the last change of release, failed health check or restart
	restarts         int64
	exit             wire.Exit
	exitReason       string
	sequence         int64
	reportWaiters    []chan struct{} // closed after the next report
	reportDue        bool
	reportTo         int // the server of a new stream, or -1
}

// New checks the options. It does no I/O.
func New(options Options) (*Client, error) {
	host := hostName()
	options, err := options.checked(host)
	if err != nil {
		return nil, err
	}
	c := &Client{
		options: options,
		timing: timing{
			patience: 3 * time.Second, cacheAfter: 2 * time.Second,
			backstop: 30 * time.Second, firstSession: time.Second, session: 10 * time.Second,
			recovery: 5 * time.Second, proving: time.Minute, tokenPoll: time.Second, upgradeAgain: 5 * time.Minute,
		},
		host:     host,
		labels:   wire.LabelsOf(options.Labels),
		run:      rand.Text(),
		first:    mathrand.IntN(len(options.Servers)),
		http:     newTransport(options),
		cache:    newCache(options),
		log:      &quietLog{Logger: options.Logger},
		applyNow: newSignal(), pullNow: newSignal(), checkNow: newSignal(),
		reportTimer: stoppedTimer(),
		provenTimer: stoppedTimer(),
		ready:       make(chan struct{}),
		startNews:   make(chan struct{}),
		newer:       make(chan struct{}),
		fitness:     fitness{changed: make(chan struct{})},
		watch:       WatchStream,
		reportTo:    -1,
	}
	return c, nil
}

// Run follows the scope until ctx ends, whatever fails. It then reports that the
// instance is leaving, and returns nil once all of its goroutines have ended.
func (c *Client) Run(ctx context.Context) error {
	defer c.http.closeIdle()
	// An Apply that takes a while to stop is no death, so heartbeats outlast ctx.
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReporting()
	var work, reporter sync.WaitGroup
	reporter.Go(func() { c.reportLoop(reporting) })
	work.Go(func() { c.applyLoop(ctx) })
	if c.options.Health != nil {
		work.Go(func() { c.healthLoop(ctx) })
	}
	if c.options.Election != nil {
		work.Go(func() { c.campaign(ctx) })
	}
	if c.options.Provide != nil {
		work.Go(func() { c.provide(ctx) })
	}
	if c.options.TokenFile != "" {
		work.Go(func() { c.followTokenFile(ctx) })
	}
	c.receiveLoop(ctx)
	work.Wait()
	stopReporting()
	reporter.Wait()

	c.mu.Lock()
	c.connected = false
	crashed := c.exit == wire.ExitFailed
	c.mu.Unlock()
	c.endTrial(crashed)
	return nil
}

// WaitReady returns nil after the first successful Apply, of a live release or of the last good copy.
// With nothing to run, it fails at once on [ErrRefused] and [ErrRejected], although Run goes on trying.
// It waits through [ErrNotYet]. If ctx ends first, the error names the last cause.
func (c *Client) WaitReady(ctx context.Context) error {
	for {
		c.mu.Lock()
		news, hopeless, cause := c.startNews, c.hopeless(), c.lastError()
		c.mu.Unlock()
		select {
		case <-c.ready:
			return nil
		default:
		}
		switch {
		case hopeless != nil:
			return hopeless
		case ctx.Err() != nil && cause != nil:
			return fmt.Errorf("no config for %s yet (%w): %w", c.options.Scope, ctx.Err(), cause)
		case ctx.Err() != nil:
			return fmt.Errorf("no config for %s yet: %w", c.options.Scope, ctx.Err())
		}
		select {
		case <-c.ready:
		case <-news:
		case <-ctx.Done():
		}
	}
}

// hopeless says why an instance that runs nothing will not start unless a person acts.
func (c *Client) hopeless() error {
	rejected := c.state() == wire.Rejected
	switch {
	case c.running != nil || c.applying || c.standIns != nil:
		return nil
	case rejected && !c.offered.FromCache:
		return c.rejection
	case rejected || c.offered == nil:
		return c.refusal
	}
	return nil
}

func (c *Client) announceStartNews() {
	if c.running == nil {
		close(c.startNews)
		c.startNews = make(chan struct{})
	}
}

// Status is what an instance knows of itself.
type Status struct {
	Instance string
	// Release, Revision, Canary and FromCache describe what runs. They are zero until something does.
	Release           string
	Revision          int64
	Canary, FromCache bool
	// Watch is how it hears of changes now: "zookeeper", "stream" or "once".
	Watch string
	// Connected says that the last attempt to hear from a server succeeded.
	Connected bool
	// CutOff says that the token is refused. It stays so through an outage, until a server takes the token again.
	CutOff bool
	// State is the answer to the newest release received, which has the revision Offered.
	State            wire.State
	Offered          int64
	Drift, Unhealthy string
	// Role is [Master] or [Standby], and empty without an election.
	Role string
	// LastError is why that release was rejected or has to wait, else why no server is heard, else nil. It holds no secret.
	LastError error
}

// Status returns the present state.
func (c *Client) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := Status{
		Instance: c.options.Instance, Watch: c.watch, Connected: c.connected, CutOff: c.cutOff, State: c.state(),
		Drift: c.drift, Unhealthy: c.unhealthy, Role: c.role(), LastError: c.lastError(),
	}
	if r := c.running; r != nil {
		status.Release, status.Revision, status.Canary, status.FromCache = r.ID, r.Revision, r.Canary, r.FromCache
	}
	if c.offered != nil {
		status.Offered = c.offered.Revision
	}
	return status
}

func (c *Client) state() wire.State {
	switch {
	case c.offered == nil:
		return wire.Pending
	case c.rejection != nil && c.rejection.release == c.offered.ID:
		return wire.Rejected
	case c.running != nil && c.running.ID == c.offered.ID && !c.applying && !c.halfApplied:
		return wire.Applied
	}
	return wire.Pending
}

// delayed reports whether the last try of the offered release ended in [ErrNotYet].
func (c *Client) delayed() bool { return c.delay != nil && c.delay.release == c.offered.ID }

func (c *Client) lastError() error {
	if c.delayed() {
		return c.delay
	}
	if c.state() != wire.Rejected {
		return c.failure
	}
	if c.offered.FromCache {
		return errors.Join(c.failure, c.rejection)
	}
	return c.rejection
}

// SetDrift reports what differs locally from the release that runs. "" says that nothing does.
func (c *Client) SetDrift(description string) {
	description = c.mask(description)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drift != description {
		c.drift = description
		c.reportSoon()
	}
}

// NoteRestart reports that the application has started again without being asked to.
func (c *Client) NoteRestart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.restarts++
	c.wellSince = time.Now()
	c.reportSoon()
}

// SetExit says how the application has ended, for the report that the instance is leaving.
func (c *Client) SetExit(exit wire.Exit, reason string) {
	reason = c.mask(reason)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exit, c.exitReason = exit, reason
}

// Watched reports whether the server is judging a release: the running one is a canary, or the stable one is on probation.
func (c *Client) Watched() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running != nil && c.running.Canary || c.info != nil && c.info.OnProbation
}

// mask hides the token, and the secrets of the releases at hand and of any more.
func (c *Client) mask(text string, more ...*Release) string {
	if text == "" {
		return ""
	}
	c.mu.Lock()
	more = append(more, c.offered, c.running)
	c.mu.Unlock()
	return Mask(c.http.hideToken(text), more...)
}

// signal wakes one goroutine. Signals that come while it is busy merge.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) clear() {
	select {
	case <-s:
	default:
	}
}

func stoppedTimer() *time.Timer {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return timer
}

// between returns a random duration, so that a fleet does not act all at once.
func between(least, most time.Duration) time.Duration { return least + mathrand.N(most-least+1) }
