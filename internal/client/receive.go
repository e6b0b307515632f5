package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var errNoRelease = errors.New("the scope has no release yet")

// receiver turns servers' answers into whole releases. One goroutine owns it.
type receiver struct {
	*Client
	servers *rotation
	cursor  wire.Cursor
	latest  *Release // the last one received, whether it was applied or not
	base    *Release // of the next update: the latest or, before there is one, the last good copy
	zk      *znodeWatch
	warned  bool // of the present outage
	// trustsSocket says that the last upgrade worked, so that the next needs no pull before it.
	trustsSocket bool
	lastUnfit    time.Time
	// undialled counts the attempts in a row that got no connection.
	undialled int
}

// newReceiver starts out having heard of the last good copy, so that a replica that is behind it cannot take the instance back.
func (c *Client) newReceiver() *receiver {
	cursor := wire.Cursor{Instance: c.options.Instance, Heard: c.cache.generation(), Packed: true}
	r := &receiver{Client: c, servers: c.newRotation(), cursor: cursor}
	if r.base = c.cache.newest(); r.base != nil {
		r.cursor.Release, r.cursor.Revision = r.base.ID, r.base.Revision
	}
	return r
}

func (c *Client) receiveLoop(ctx context.Context) {
	r := c.newReceiver()
	defer func() { r.zk.close() }()
	for ctx.Err() == nil {
		if err := r.follow(ctx, r.servers.attempt()); err != nil && ctx.Err() == nil {
			r.failed(ctx, err)
		}
	}
}

// follow catches up with one server, and then listens until there is a reason to do so again.
func (r *receiver) follow(ctx context.Context, to attempt) error {
	info, err := r.serverInfo(ctx, to)
	if err != nil {
		return err
	}
	r.pullNow.clear()
	r.chooseZooKeeper(info.ZooKeeper)
	live, changed := r.zk.session()
	starting := r.zk.starting()
	if !live && starting <= 0 {
		r.setWatch(WatchStream)
		return r.listen(ctx, to, heartbeatOf(info), changed)
	}
	r.setWatch(WatchZooKeeper)
	if err := r.pull(ctx, to); err != nil {
		return err
	}
	r.deliver()
	r.servers.succeeded()
	wait := starting
	if live {
		wait = between(r.timing.backstop*9/10, r.timing.backstop)
	}
	select {
	case <-r.pullNow:
	case <-changed:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return nil
}

// serverInfo asks at the start only. From then on, each answer to a report has it.
func (r *receiver) serverInfo(ctx context.Context, to attempt) (*wire.Info, error) {
	r.mu.Lock()
	info := r.info
	r.mu.Unlock()
	if info != nil {
		return info, nil
	}
	info, err := r.http.info(ctx, to)
	if err == nil {
		r.learn(info)
	}
	return info, err
}

func (r *receiver) position() wire.Cursor {
	r.mu.Lock()
	defer r.mu.Unlock()
	cursor := r.cursor
	cursor.Heard, cursor.Labels = max(cursor.Heard, r.heard, r.told), r.labelsNow()
	return cursor
}

func (r *receiver) pull(ctx context.Context, to attempt) error {
	position := r.position()
	update, err := r.http.pull(ctx, to, position)
	if err == nil {
		r.answered(position)
	}
	if update == nil {
		return err
	}
	if err = r.accept(update); errors.Is(err, errUnfit) && r.forgetBase(err) {
		return r.pull(ctx, to)
	}
	return err
}

// answered follows a server's answer to a cursor.
func (r *receiver) answered(position wire.Cursor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.told <= position.Heard {
		r.told = 0
	}
}

// forgetBase makes the next pull ask for the whole release, with nothing packed. It returns false if the last one did.
func (r *receiver) forgetBase(cause error) bool {
	if r.cursor.Release == "" && !r.cursor.Packed {
		return false
	}
	r.log.problem(slog.LevelWarn, "pulling the whole release", cause)
	r.cursor.Release, r.cursor.Revision, r.cursor.Packed = "", 0, false
	return true
}

// accept moves the cursor past an update that verifies. One that does not changes nothing.
func (r *receiver) accept(update *wire.Update) error {
	if update.Epoch == r.cursor.Epoch && update.Generation < r.cursor.Generation && !update.Rewound {
		return fmt.Errorf("the server is behind: it has generation %d, and this instance %d", update.Generation, r.cursor.Generation)
	}
	if update.Release != "" {
		release, err := assemble(r.base, update)
		if err != nil {
			return err
		}
		r.latest, r.base = release, release
	}
	r.cursor = wire.Cursor{
		Instance: r.cursor.Instance, Packed: true,
		Epoch: update.Epoch, Generation: update.Generation, Release: update.Release, Revision: update.Revision,
	}
	return nil
}

// deliver follows each good answer.
func (r *receiver) deliver() {
	r.undialled = 0
	var failure error
	if r.latest == nil {
		failure = errNoRelease
		r.log.problem(slog.LevelWarn, "waiting for a release", failure)
		r.offerCache(false)
	}
	r.mu.Lock()
	wasCutOff := r.cutOff
	r.connected, r.failure, r.refusal, r.cutOff = true, failure, nil, false
	if wasCutOff {
		r.reportSoon()
	}
	if r.latest != nil && r.latest != r.offered {
		r.offer(r.latest)
	}
	r.mu.Unlock()
	if wasCutOff {
		r.log.Info("no longer cut off: the token is accepted again")
	}
	if r.warned {
		r.warned = false
		r.log.Info("a server answers again", "server", r.servers.attempt().server)
	}
}

func (r *receiver) failed(ctx context.Context, err error) {
	named, round := r.servers.failed(err)
	level := slog.LevelWarn
	if errors.Is(err, ErrRefused) {
		level = slog.LevelError
	}
	r.warned = r.log.problem(level, "cannot get config from a server; keeping what there is", named) || r.warned
	r.mu.Lock()
	r.connected, r.failure = false, named
	r.undialled++
	if !isDialError(err) {
		r.undialled = 0
	}
	if r.undialled >= len(r.options.Servers) {
		r.unreachable = time.Now()
	}
	r.mu.Unlock()
	r.http.closeIdle() // they may be as dead as the one that failed
	if round == nil {
		return
	}

	refused := errors.Is(round, ErrRefused)
	r.offerCache(refused)
	r.mu.Lock()
	if r.failure, r.refusal = round, nil; refused {
		r.refusal = round
	}
	newlyCutOff := !r.cutOff && errors.Is(round, errToken)
	if newlyCutOff {
		r.cutOff = true
		r.reportSoon() // of all that an instance sends before it has been admitted, only a report says who it is
	}
	r.announceStartNews()
	r.mu.Unlock()
	if newlyCutOff {
		r.log.Error("cut off: no release will come until the token is accepted again or replaced", "error", round)
	}
	sleep(ctx, r.servers.pauses.NextBackOff())
}

func (c *Client) setWatch(watch string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watch != watch {
		c.watch = watch
		c.reportSoon()
	}
}
