package mirror

import (
	"context"
	"errors"
	"time"

	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// shareSize is how many scopes and entries, counted together, a regular pass checks, and a full pass checks at a time.
const shareSize = 1000

// history changes when the root is replaced or a child of it is deleted, even if someone has made that child again.
// The mirror deletes only what has been purged, and so a new scope or a publish leaves it as it is.
type history struct {
	created   int64
	deletions int32
}

func (m *Mirror) rootHistory(ctx context.Context) (history, error) {
	stat, err := m.conn.Stat(ctx, m.Prefix)
	if err != nil {
		return history{}, err
	}
	// Cversion counts both the creation and the deletion of a child.
	return history{created: stat.Czxid, deletions: (stat.Cversion - stat.NumChildren) / 2}, nil
}

// pass checks the next share of the tree, or all of it if there is cause to.
func (m *Mirror) pass(ctx context.Context) error {
	if live, _ := m.conn.Session(); !live {
		return nil
	}
	if m.doubted.Swap(false) {
		return m.syncAll(ctx)
	}
	now, err := m.rootHistory(ctx)
	if err != nil || now != m.checked {
		return m.syncAll(ctx)
	}
	return ignoreOutage(m.syncNextShare(ctx))
}

// syncNextShare moves on even from a share that it cannot repair, which must not keep the others from their turn.
func (m *Mirror) syncNextShare(ctx context.Context) error {
	rootErr := m.syncRoot(ctx, true)
	share, err := m.readShare(ctx, m.nextShare)
	if err != nil {
		return err
	}
	m.nextShare = share.Next
	err = errors.Join(rootErr, m.syncShare(ctx, share.Scopes))
	if m.lingering {
		err = errors.Join(err, m.sweepPurged(ctx))
	}
	return err
}

// syncAll asks for another go if it fails, since nothing else may.
func (m *Mirror) syncAll(ctx context.Context) error {
	rootErr := m.syncRoot(ctx, true)
	// Before the scopes, so that the next pass sees a deletion that this one has come too early for.
	began, historyErr := m.rootHistory(ctx)
	err := errors.Join(rootErr, historyErr, m.syncEveryShare(ctx), m.sweepPurged(ctx))
	if err != nil {
		time.AfterFunc(2*time.Second, m.Repair)
		return ignoreOutage(err)
	}
	m.checked = began
	m.mu.Lock()
	defer m.mu.Unlock()
	m.dropped = false
	return nil
}

// longestRest follows the size of the tree. Time alone would let one pass over a slow network hold up the repair
// after a restore or a wipe, and with it every instance that watches a znode.
func (m *Mirror) longestRest() time.Duration { return time.Duration(1+m.shares) * time.Second }

// syncEveryShare goes on past a share that it cannot repair, and returns the first such failure.
func (m *Mirror) syncEveryShare(ctx context.Context) error {
	var failure error
	m.shares = 0
	for from := int64(0); ; m.shares++ {
		share, err := m.readShare(ctx, from)
		if err != nil {
			return err
		}
		err = m.syncShare(ctx, share.Scopes)
		if errors.Is(err, zkconn.ErrNoSession) {
			return err
		}
		if failure == nil {
			failure = err
		}
		if share.Next == 0 {
			return failure
		}
		from = share.Next
	}
}
