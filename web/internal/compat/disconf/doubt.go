package disconf

import (
	"context"
	"slices"
	"strconv"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// settleDoubt counts doubts as differences, unless the client has loaded the entry since it last changed.
func (s *Survey) settleDoubt(ctx context.Context, held *delivery.Held, seen *sighting) error {
	if seen.doubts == nil {
		return nil
	}
	reloaded, err := s.hasReloaded(ctx, held, seen)
	if !reloaded {
		seen.names, seen.curable = slices.Compact(append(seen.names, seen.doubts...)), true
	}
	return err
}

// hasReloaded goes by the order of ZooKeeper's writes: a client writes its node at each load, even with the same data.
func (s *Survey) hasReloaded(ctx context.Context, held *delivery.Held, seen *sighting) (bool, error) {
	revisions, err := s.lastChanges(ctx, held)
	if err != nil {
		return false, err
	}
	path := wire.EntryNode(s.Prefix, held.Scope.Name(), seen.entry.Ref)
	announced, _, err := s.Conn.Get(ctx, path)
	if err != nil || string(announced) != strconv.FormatInt(revisions[seen.entry.Ref], 10) {
		return false, err
	}
	entryNode, err := s.Conn.Stat(ctx, path)
	if err != nil {
		return false, err
	}
	clientNode, err := s.Conn.Stat(ctx, path+"/"+seen.id)
	return err == nil && clientNode.Mzxid > entryNode.Mzxid, err
}

type changesKey struct{}

// lastChanges gives the revision that each entry's node holds once the mirror has caught up.
func (s *Survey) lastChanges(ctx context.Context, held *delivery.Held) (map[wire.Ref]int64, error) {
	return delivery.Derive(held, changesKey{}, func() (map[wire.Ref]int64, error) {
		rows, err := s.Store.With(ctx).EntryNodes(held.Scope.ID, 0)
		revisions := map[wire.Ref]int64{}
		for _, row := range rows {
			revisions[wire.Ref{Kind: row.Kind, Name: row.Name}] = row.Revision
		}
		return revisions, err
	})
}
