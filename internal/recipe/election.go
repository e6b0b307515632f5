package recipe

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// campaignPause follows a refusal by ZooKeeper and an early resignation, which would else repeat at full speed.
const campaignPause = time.Second

// Lead campaigns until ctx ends, and calls lead for each term, with a context that ends with the term or with ctx.
// The term is given up when lead returns. Lead fails only on bad arguments, and at once.
func (t Tree) Lead(ctx context.Context, name, owner string, lead func(term context.Context, fence int64)) error {
	if err := cmp.Or(CheckName(name), CheckOwner(owner)); err != nil {
		return err
	}
	for warned := false; ctx.Err() == nil; {
		claim, err := t.Campaign(ctx, name, owner)
		switch {
		case err == nil:
			warned = false
			if claim.serve(ctx, lead) {
				continue
			}
		case ctx.Err() != nil || errors.Is(err, zkconn.ErrClosed):
			return nil
		case !warned:
			warned = true
			t.Conn.Logger().Error("cannot campaign; still trying", "election", name, "error", err)
		}
		select {
		case <-time.After(campaignPause):
		case <-ctx.Done():
		}
	}
	return nil
}

// serve reports whether the term was over before lead returned.
func (c *Claim) serve(ctx context.Context, lead func(context.Context, int64)) (over bool) {
	defer c.Release()
	term, end := context.WithCancelCause(c.ctx) // the claim is kept alive while lead winds down
	defer end(nil)
	defer context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })()
	lead(term, c.fence)
	return term.Err() != nil
}

// Holder is the holder of a lock or the leader of an election.
type Holder struct {
	// Name is that of the lock or the election.
	Name, Owner string
	Fence       int64
	// Queued is when it asked, by ZooKeeper's clock.
	Queued time.Time
	// Waiting counts those behind it.
	Waiting int
	// Scope is the one that it has recorded, if any. Only a survey reads it.
	Scope string
}

// Observe calls notify until ctx ends: at first, and whenever the leader or the staleness changes.
// The leader is the zero value while there is none, and has no Waiting. The name has passed [CheckName].
func (t Tree) Observe(ctx context.Context, name string, notify func(leader Holder, stale bool)) {
	var last Holder
	known, wasStale := false, false
	tell := func(leader Holder, stale bool) {
		if !known || stale != wasStale || leader != last {
			known, last, wasStale = true, leader, stale
			notify(leader, stale)
		}
	}
	dir := t.queueNode(elections, name)
	t.Conn.WatchChildren(ctx, dir, func(nodes []string) error {
		leader, _, err := t.holderOf(ctx, dir, nodes)
		if leader.Waiting = 0; err == nil {
			tell(leader, false)
		}
		return err
	}, func() {
		if known {
			tell(last, true)
		}
	})
}

// holderOf describes the first of a queue's places that still exists, and names that place.
func (t Tree) holderOf(ctx context.Context, dir string, nodes []string) (Holder, string, error) {
	places := inOrder(nodes)
	for i, place := range places {
		var owner []byte
		stat, err := t.Conn.Stat(ctx, dir+"/"+place)
		if err == nil && stat.DataLength <= maxNameLength {
			owner, _, err = t.Conn.Get(ctx, dir+"/"+place)
		}
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		if err != nil {
			return Holder{}, "", err
		}
		return Holder{
			Name: nameOf(dir[strings.LastIndex(dir, "/")+1:]), Owner: strings.ToValidUTF8(string(owner), "?"),
			Fence: stat.Czxid, Queued: time.UnixMilli(stat.Ctime).UTC(), Waiting: len(places) - i - 1,
		}, place, nil
	}
	return Holder{}, "", nil
}
