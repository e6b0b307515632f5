package coord

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/recipe"
)

var (
	// ErrHeld is the error of [Client.TryLock] while another holds the lock.
	ErrHeld = recipe.ErrHeld
	// ErrLost is wrapped by the [context.Cause] of a lock or a term that has ended unasked.
	ErrLost = recipe.ErrLost
)

// Lock is a lock that is held.
type Lock struct{ claim *recipe.Claim }

// Lock waits for the lock of that name. Waiters get it in the order in which they came, and wait through outages.
// A lock is not reentrant: each call is a waiter of its own, also within one client.
func (c *Client) Lock(ctx context.Context, name string) (*Lock, error) {
	return lockOf(c.tree.Lock(ctx, name, c.owner))
}

// TryLock is [Client.Lock], but fails with [ErrHeld] instead of waiting for another. It does wait for ZooKeeper.
func (c *Client) TryLock(ctx context.Context, name string) (*Lock, error) {
	return lockOf(c.tree.TryLock(ctx, name, c.owner))
}

func lockOf(claim *recipe.Claim, err error) (*Lock, error) {
	if err != nil {
		return nil, err
	}
	return &Lock{claim}, nil
}

// Context ends with the lock. If ZooKeeper falls silent, it ends before the session can have expired,
// and so before another can hold the lock. Do the guarded work under it.
func (l *Lock) Context() context.Context { return l.claim.Context() }

// Fence is greater than that of every earlier holder. Send it with each write to a resource
// that refuses numbers below the highest that it has seen.
func (l *Lock) Fence() int64 { return l.claim.Fence() }

// Unlock ends the context, and lets the next waiter in: at once, or as soon as ZooKeeper can be reached.
// Call it also after a loss. It may be called more than once.
func (l *Lock) Unlock() { l.claim.Release() }

// Term is a time of leadership.
type Term struct{ claim *recipe.Claim }

// Campaign waits until this client leads the election of that name. Candidates lead in the order in which they came.
// After a term has ended, campaign again.
func (c *Client) Campaign(ctx context.Context, election string) (*Term, error) {
	claim, err := c.tree.Campaign(ctx, election, c.owner)
	if err != nil {
		return nil, err
	}
	return &Term{claim}, nil
}

// Context ends with the term, as [Lock.Context] does with a lock.
func (t *Term) Context() context.Context { return t.claim.Context() }

// Fence is like [Lock.Fence].
func (t *Term) Fence() int64 { return t.claim.Fence() }

// Resign is like [Lock.Unlock].
func (t *Term) Resign() { t.claim.Release() }

// Leader is what an observer knows of an election.
type Leader struct {
	// Owner is the leader's [Options.Owner]. It is empty, and Fence is 0, while nobody leads.
	Owner string
	Fence int64
	// Stale says that ZooKeeper cannot be reached, and this is the last that was known.
	Stale bool
}

// Observe sends an election's leader, and then each change, until ctx ends or the client is closed.
// A slow reader gets only the newest. A leader that has died is shown until its session ends.
func (c *Client) Observe(ctx context.Context, election string) (<-chan Leader, error) {
	if err := recipe.CheckName(election); err != nil {
		return nil, err
	}
	leaders := make(chan Leader, 1)
	c.start(ctx, func(ctx context.Context) {
		defer close(leaders)
		c.tree.Observe(ctx, election, func(holder recipe.Holder, stale bool) {
			select {
			case <-leaders:
			default:
			}
			leaders <- Leader{Owner: holder.Owner, Fence: holder.Fence, Stale: stale}
		})
	})
	return leaders, nil
}
