package disconf

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// A touch makes every client of an entry reload, so there are few: touchesPerReport for all the clients that
// report the same stale data, and touchesPerContent in all, until the entry changes.
const (
	touchesPerReport  = 3
	touchesPerContent = 10
	// firstPatience is how long a client has for its reload. It doubles with each touch.
	firstPatience = 2 * time.Second
)

// touching is what has been done for one content of an entry.
type touching struct {
	content compat.Version
	total   int
	// byReport counts touches by the digest of the stale data.
	byReport map[string]int
	// since is when the entry's node was first seen at version with a stale client below it.
	since   time.Time
	version int32
}

// touchAgain repairs the clients that missed a change. They fetch before they watch, and never poll.
func (s *Survey) touchAgain(ctx context.Context, scope *surveyed, stable delivery.Release, sightings []*sighting) (more bool, err error) {
	stale := map[wire.Ref][]string{}
	for _, seen := range sightings {
		if seen.curable && !slices.Contains(stale[seen.entry.Ref], seen.digest) {
			stale[seen.entry.Ref] = append(stale[seen.entry.Ref], seen.digest)
		}
	}
	for ref, t := range scope.touching {
		if entry, _ := stable.Find(ref); compat.VersionOf(entry) != t.content {
			delete(scope.touching, ref)
		} else if stale[ref] == nil {
			t.since = time.Time{}
		}
	}
	for ref, reports := range stale {
		t := scope.touching[ref]
		if t == nil {
			entry, _ := stable.Find(ref)
			t = &touching{content: compat.VersionOf(entry), byReport: map[string]int{}}
			scope.touching[ref] = t
		}
		reports = slices.DeleteFunc(reports, func(digest string) bool { return t.byReport[digest] >= touchesPerReport })
		if len(reports) > 0 && t.total < touchesPerContent {
			more, err = true, errors.Join(err, s.touch(ctx, wire.EntryNode(s.Prefix, scope.name, ref), t, reports))
		}
	}
	return more, err
}

// touch writes a node's own data again, once nobody has written it for a while. So replicas do not repeat each other.
func (s *Survey) touch(ctx context.Context, path string, t *touching, reports []string) error {
	data, version, err := s.Conn.Get(ctx, path)
	if err != nil {
		return err
	}
	if t.since.IsZero() || version != t.version {
		t.since, t.version = time.Now(), version
	}
	fewest := touchesPerReport
	for _, digest := range reports {
		fewest = min(fewest, t.byReport[digest])
	}
	if time.Since(t.since) < firstPatience<<fewest {
		return nil
	}
	if err := s.Conn.Set(ctx, path, data, version); errors.Is(err, zk.ErrBadVersion) {
		return nil
	} else if err != nil {
		return err
	}
	t.total++
	for _, digest := range reports {
		t.byReport[digest]++
	}
	s.Logger.Info("touched a znode again, for a disconf client that holds other values", "path", path)
	return nil
}
