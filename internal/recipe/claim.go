package recipe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/zkconn"
)

var (
	// ErrHeld is the error of TryLock while another holds the lock.
	ErrHeld = errors.New("the lock is held by another")
	// ErrLost is wrapped by the cause of a claim that ended before its release.
	ErrLost = errors.New("lost")

	errReleased = errors.New("released")
)

// queue is the folder of one kind of claims.
type queue string

const (
	locks     queue = ".locks"
	elections queue = ".elections"
)

// releasePatience is how long a release waits for its node to go. The removal itself goes on.
const releasePatience = 5 * time.Second

// A claim counts on its session for three fifths of the timeout from the sending of the last answered probe, and
// probes each sixth. Followers tell the leader of a session's activity only each half tick, which is up to a quarter
// of the shortest timeout that servers grant by default. So the session lives on for at least three quarters.
func leaseOf(timeout time.Duration) time.Duration    { return timeout * 3 / 5 }
func probeEvery(timeout time.Duration) time.Duration { return timeout / 6 }

// Claim is a held lock or a term of leadership.
type Claim struct {
	conn    *zkconn.Conn
	dir, id string
	scope   []byte // nil if it records none
	ctx     context.Context
	end     context.CancelCauseFunc
	// release says that the holder has stopped its work, and left that the node has gone.
	release, left chan struct{}
	releaseOnce   sync.Once

	// These are set before the claim is granted.
	fence   int64
	timeout time.Duration

	// These belong to the claim's goroutine.
	node   string   // the name of its place, if it knows it
	notes  []string // the names of the nodes that hold its scope
	unsure bool     // whether its last create happened
}

// Lock waits for a lock, behind those who came before. ctx bounds only the wait.
func (t Tree) Lock(ctx context.Context, name, owner string) (*Claim, error) {
	return t.claim(ctx, locks, name, owner, true)
}

// TryLock is [Tree.Lock], but fails with [ErrHeld] instead of waiting for another.
func (t Tree) TryLock(ctx context.Context, name, owner string) (*Claim, error) {
	return t.claim(ctx, locks, name, owner, false)
}

// Campaign waits until owner leads an election. ctx bounds only the wait.
func (t Tree) Campaign(ctx context.Context, name, owner string) (*Claim, error) {
	return t.claim(ctx, elections, name, owner, true)
}

// Context ends at the release, or else before ZooKeeper can have expired the session.
func (c *Claim) Context() context.Context { return c.ctx }

// Fence is greater than that of every earlier holder. It is the id of the transaction that made the claim's node.
func (c *Claim) Fence() int64 { return c.fence }

// Grace is how long after a loss by silence the holder may still take to stop, before another can take over.
func (c *Claim) Grace() time.Duration { return c.timeout / 8 }

// Release ends the claim's context, and then lets the next one in. If ZooKeeper
// cannot be reached, it returns and the node is removed as soon as it can be.
func (c *Claim) Release() {
	c.end(errReleased)
	c.releaseOnce.Do(func() { close(c.release) })
	if live, changed := c.conn.Session(); live {
		select {
		case <-c.left:
		case <-changed:
		case <-time.After(releasePatience):
		}
	}
}

func (t Tree) claim(ctx context.Context, kind queue, name, owner string, wait bool) (*Claim, error) {
	if err := cmp.Or(CheckName(name), CheckOwner(owner), context.Cause(ctx)); err != nil {
		return nil, err
	}
	c := &Claim{conn: t.Conn, dir: t.queueNode(kind, name), id: rand.Text(), release: make(chan struct{}), left: make(chan struct{})}
	c.scope = t.scopeData()
	c.ctx, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	granted := make(chan struct{})
	t.Conn.Go(func(life context.Context) {
		defer close(c.left)
		defer context.AfterFunc(life, func() { c.end(fmt.Errorf("%w: %w", ErrLost, zkconn.ErrClosed)) })()
		if first, err := c.awaitTurn(life, owner, wait); err != nil {
			c.end(err)
		} else {
			close(granted)
			c.linger(life, c.hold(first))
		}
		if err := c.conn.Persist(life, func() error { return c.leave(life) }); err != nil && life.Err() == nil {
			c.conn.Logger().Error("cannot remove a znode; it goes with the session", "path", c.dir, "error", err)
		}
	})
	select {
	case <-granted:
		return c, nil
	case <-ctx.Done():
		c.Release()
		return nil, t.Conn.WhyEnded(ctx)
	case <-c.ctx.Done():
		c.Release()
		if err := context.Cause(c.ctx); !errors.Is(err, zkconn.ErrClosed) {
			return nil, err
		}
		return nil, zkconn.ErrClosed
	}
}

var placeName = regexp.MustCompile(`^[A-Z2-7]{26}-[0-9]{10}$`)

// inOrder returns the nodes that are places in a queue, the holder's first.
func inOrder(nodes []string) []string {
	places := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !placeName.MatchString(node) })
	slices.SortFunc(places, func(a, b string) int { return strings.Compare(a[len(a)-10:], b[len(b)-10:]) })
	return places
}

// list finds the claim's own node even if the reply to its create was lost: the name starts with its id.
func (c *Claim) list(ctx context.Context) ([]string, error) {
	if c.unsure {
		if err := c.conn.Sync(ctx, c.dir); err != nil {
			return nil, err
		}
	}
	nodes, err := c.conn.Children(ctx, c.dir)
	if errors.Is(err, zk.ErrNoNode) {
		return nil, nil
	}
	return nodes, err
}

func (c *Claim) owns(node string) bool { return strings.HasPrefix(node, c.id) }

func (c *Claim) ownsPlace(node string) bool { return strings.HasPrefix(node, c.id+"-") }

// join makes the claim's place and, in the same step, the note of its scope.
func (c *Claim) join(ctx context.Context, owner string) error {
	nodes := []zkconn.Queued{{Prefix: c.id + "-", Data: []byte(owner)}}
	if c.scope != nil {
		nodes = append(nodes, zkconn.Queued{Prefix: c.id + scopeNote, Data: c.scope})
	}
	return c.conn.Enqueue(ctx, c.dir, nodes...)
}

// grant is the proof that a claim is first in its queue.
type grant struct {
	session int64
	probed  time.Time // when the answered probe was sent
	fired   <-chan zk.Event
}

func (c *Claim) awaitTurn(life context.Context, owner string, wait bool) (first *grant, err error) {
	for first == nil && err == nil {
		err = c.conn.Persist(c.ctx, func() (err error) {
			first, err = c.advance(life, owner, wait)
			return err
		})
		switch {
		case errors.Is(err, errHeld):
			return nil, ErrHeld
		case errors.Is(err, zk.ErrNoNode), errors.Is(err, zkconn.ErrOtherSession): // the queue has changed: look again
			err = nil
		case err != nil && c.ctx.Err() == nil:
			return nil, fmt.Errorf("%s: %w", c.dir, err)
		}
		err = cmp.Or(context.Cause(c.ctx), err)
	}
	return first, err
}

// errHeld is a verdict, so that it is not tried again.
var errHeld = fmt.Errorf("another is first: %w", zk.ErrNodeExists)

// advance takes one step: it joins the queue, waits for the place before its own, or proves that it is first.
func (c *Claim) advance(life context.Context, owner string, wait bool) (*grant, error) {
	_, changed := c.conn.Session()
	nodes, err := c.list(c.ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(nodes, c.ownsPlace) {
		// It is not abandoned with the claim: a create that landed after the clean-up would be an orphan.
		c.node, c.unsure = "", true
		return nil, c.join(life, owner)
	}
	places := inOrder(nodes)
	at := slices.IndexFunc(places, c.owns)
	if at < 0 {
		return nil, fmt.Errorf("its sequence numbers have run out; delete it: %w", zk.ErrBadArguments)
	}
	c.node, c.unsure = places[at], false
	c.notes = slices.DeleteFunc(nodes, func(node string) bool { return !strings.HasPrefix(node, c.id+scopeNote) })
	if at == 0 {
		return c.prove()
	}
	if !wait {
		return nil, errHeld
	}
	_, _, fired, err := c.conn.WatchOnce(c.ctx, c.dir+"/"+places[at-1])
	if err == nil {
		select {
		case <-fired:
		case <-changed:
		case <-c.ctx.Done():
		}
	}
	return nil, err
}

// prove returns no grant and no error if the queue needs another look.
func (c *Claim) prove() (*grant, error) {
	path := c.dir + "/" + c.node
	stat, own, fired, err := c.conn.WatchOnce(c.ctx, path)
	if err != nil {
		return nil, err
	}
	if !own { // it is from a session that this side has given up, and may go at any moment
		return nil, c.conn.Delete(c.ctx, path, -1)
	}
	g := &grant{session: stat.EphemeralOwner, probed: time.Now(), fired: fired}
	timeout, err := c.conn.Probe(c.ctx, path, g.session)
	if err != nil || time.Since(g.probed) > leaseOf(timeout)/2 {
		return nil, err
	}
	c.fence, c.timeout = stat.Czxid, timeout
	return g, nil
}

// hold probes until the claim ends. It returns when the session would expire without further contact.
func (c *Claim) hold(g *grant) (expiry time.Time) {
	probed, timeout := g.probed, c.timeout
	lapse := time.AfterFunc(time.Until(probed.Add(leaseOf(timeout))), func() {
		c.end(fmt.Errorf("%w: ZooKeeper has been silent for so long that the session may expire", ErrLost))
	})
	defer lapse.Stop()
	for c.ctx.Err() == nil {
		_, changed := c.conn.Session()
		select {
		case <-time.After(time.Until(probed.Add(probeEvery(timeout)))):
		case <-g.fired:
			g.fired = nil
		case <-changed:
		case <-c.ctx.Done():
		}
		err := c.conn.Persist(c.ctx, func() error {
			sent := time.Now()
			granted, err := c.conn.Probe(c.ctx, c.dir+"/"+c.node, g.session)
			if err == nil {
				probed, timeout = sent, granted
				lapse.Reset(time.Until(probed.Add(leaseOf(timeout))))
			}
			return err
		})
		if errors.Is(err, zk.ErrNoNode) {
			err = errors.New("its znode was deleted")
		}
		if err != nil {
			c.end(fmt.Errorf("%w: %w", ErrLost, err))
		}
	}
	return probed.Add(timeout)
}

// linger gives a holder that has lost its claim the same time to stop, whether the session survives or not.
func (c *Claim) linger(life context.Context, expiry time.Time) {
	select {
	case <-c.release:
	case <-life.Done():
	case <-time.After(time.Until(expiry)):
	}
}

func (c *Claim) leave(ctx context.Context) (err error) {
	nodes := append([]string{c.node}, c.notes...)
	if c.unsure {
		if nodes, err = c.list(ctx); err != nil {
			return err
		}
	}
	for _, node := range nodes {
		if !c.owns(node) {
			continue
		}
		if err := c.conn.Delete(ctx, c.dir+"/"+node, -1); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	return nil
}
