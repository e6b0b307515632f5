package client

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// znodeWatch watches the scope's znode and holds the instance's. Nil stands for no ZooKeeper.
type znodeWatch struct {
	tree *wire.ZooKeeper
	conn *zkconn.Conn
	stop context.CancelFunc
	work sync.WaitGroup
	// firstSessionBy ends the time in which a session is expected and no stream is opened.
	firstSessionBy time.Time
}

// chooseZooKeeper follows what the server advertises.
func (r *receiver) chooseZooKeeper(tree *wire.ZooKeeper) {
	if r.options.Watch == WatchStream || r.zk != nil && sameTree(r.zk.tree, tree) {
		return
	}
	r.zk.close()
	r.zk = nil
	switch {
	case tree != nil && len(tree.Servers) > 0:
		r.zk = r.watchZnode(tree)
	case r.options.Watch == WatchZooKeeper:
		r.log.problem(slog.LevelWarn, "using the stream", errors.New("the server advertises no ZooKeeper"))
	}
}

func sameTree(a, b *wire.ZooKeeper) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Prefix == b.Prefix && slices.Equal(slices.Sorted(slices.Values(a.Servers)), slices.Sorted(slices.Values(b.Servers)))
}

func (c *Client) watchZnode(tree *wire.ZooKeeper) *znodeWatch {
	ctx, stop := context.WithCancel(context.Background())
	w := &znodeWatch{tree: tree, stop: stop, firstSessionBy: time.Now().Add(c.timing.firstSession)}
	w.conn = zkconn.Open(zkconn.Options{
		Servers: tree.Servers, Auth: c.options.ZooKeeperAuth, TLS: c.options.ZooKeeperTLS,
		SessionTimeout: c.timing.session, MaxReply: 16 << 10, Logger: c.log.Logger,
	})
	w.work.Go(func() { c.followZnode(ctx, w.conn, wire.ScopeNode(tree.Prefix, c.options.Scope)) })
	w.work.Go(func() {
		w.conn.Hold(ctx, wire.InstancesNode(tree.Prefix, c.options.Scope)+"/"+wire.EscapeNode(c.options.Instance), nil, nil)
	})
	return w
}

// followZnode pulls as soon as the watch fires, and arms it again when the rest of the fleet has had time to pull too.
// The number that it then reads shows whether that pull has missed anything.
func (c *Client) followZnode(ctx context.Context, conn *zkconn.Conn, path string) {
	pulled := false
	var last int64 // the last generation that the node has held
	settled := time.AfterFunc(mirrorLag, c.doubtNewerThanZnode)
	defer settled.Stop()
	fired := func() {
		pulled = true
		settled.Stop()
		c.pullNow.send()
		c.mu.Lock()
		spread := spreadTime(c.info, nil)
		c.mu.Unlock()
		sleep(ctx, between(spread, 2*spread))
	}
	conn.WatchEarly(ctx, path, fired, func(data []byte) {
		// The node is only a hint to ask again, so whatever else it holds leads to a pull.
		heard, err := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
		if err != nil || heard < 0 {
			heard = 0
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		// The database has been restored. A replica that has yet to notice would call the cursor current,
		// but one that is told of a generation beyond any asks the database first.
		if 0 < heard && heard < last {
			c.told, pulled = math.MaxInt64, false
		}
		last = cmp.Or(heard, last)
		if c.heard = heard; !pulled || c.offered == nil || c.offered.FromCache || c.offered.generation != heard {
			c.pullNow.send()
		}
		pulled = false
		settled.Reset(mirrorLag)
	})
}

// mirrorLag is how long a znode may be behind a release that has been pulled.
const mirrorLag = time.Second

// doubtNewerThanZnode is for a client that never saw the node go down: it has pulled a release that a restore
// has lost, from a replica that had yet to notice.
func (c *Client) doubtNewerThanZnode() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.offered != nil && 0 < c.heard && c.heard < c.offered.generation {
		c.told = math.MaxInt64
		c.pullNow.send()
	}
}

func (w *znodeWatch) session() (live bool, changed <-chan struct{}) {
	if w == nil {
		return false, nil
	}
	if live, changed = w.conn.Session(); live {
		w.firstSessionBy = time.Time{}
	}
	return live, changed
}

// starting is how much longer to wait for the first session, if it is positive.
func (w *znodeWatch) starting() time.Duration {
	if w == nil {
		return 0
	}
	return time.Until(w.firstSessionBy)
}

func (w *znodeWatch) close() {
	if w != nil {
		w.stop()
		w.work.Wait()
		w.conn.Close()
	}
}
