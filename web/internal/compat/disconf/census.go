package disconf

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/offer"
)

// nodeName is HOST_PORT_UUID.
var nodeName = regexp.MustCompile(`^(.+)_\d+_[^_]+$`)

// census is the result of one reading of a scope's nodes.
type census struct {
	instances int
	// toTouch says that a node will be touched again, unless its clients catch up first.
	toTouch bool
}

// sighting is one client's node below one entry.
type sighting struct {
	entry wire.Entry
	id    string
	// digest is that of its data, and empty if the node went before it was read.
	digest string
	difference
}

// call reports each of a scope's clients to the roll call.
func (s *Survey) call(ctx context.Context, scope *surveyed, held *delivery.Held) (census, error) {
	// First, so that a client which another replica has only just found is not taken for one that has left.
	earlier, err := fleet.Reports(s.Store.With(ctx), held.Scope.ID, offer.Disconf)
	if err != nil {
		return census{}, err
	}
	sightings, err := s.read(ctx, held)
	if err != nil {
		return census{}, err
	}
	differing := map[string][]string{}
	for _, seen := range sightings {
		differing[seen.id] = append(differing[seen.id], seen.names...)
	}
	running := map[string]int64{}
	for _, row := range earlier {
		running[row.Name] = row.Revision
		if _, present := differing[row.Name]; !present {
			origin, report := fleet.Repeat(row)
			report.Leaving = true
			err = cmp.Or(err, s.Fleet.Record(origin, report))
		}
	}
	for id, names := range differing {
		err = cmp.Or(err, s.Fleet.Record(fleet.Origin{ScopeID: held.Scope.ID, TokenID: access.NoToken}, report(held, id, names, running[id])))
	}
	toTouch, untouched := s.touchAgain(ctx, scope, held.Stable(), sightings)
	return census{len(differing), toTouch}, cmp.Or(err, untouched)
}

// report leaves a client that differs at the last revision that it was seen to run.
func report(held *delivery.Held, id string, differing []string, running int64) wire.Report {
	stable := held.Stable()
	report := wire.Report{
		Instance: id, Run: held.Epoch, Sequence: held.Scope.Generation, Host: nodeName.FindStringSubmatch(id)[1], Client: offer.Disconf, Watch: "zookeeper",
		Offered: stable.UID, State: wire.Applied, Release: stable.UID, Revision: stable.Revision,
	}
	if len(differing) > 0 {
		slices.Sort(differing)
		var lines []string
		for _, name := range differing[:min(len(differing), catalog.MaxNamed)] {
			lines = append(lines, strings.ReplaceAll(fmt.Sprintf("%.95s", name), "\n", " "))
		}
		report.State, report.Release, report.Revision, report.Reason = wire.Pending, "", running, strings.Join(lines, "\n")
	}
	return report
}

// read compares every client's nodes with the stable release. It keeps none of their data.
func (s *Survey) read(ctx context.Context, held *delivery.Held) ([]*sighting, error) {
	var mu sync.Mutex
	var sightings []*sighting
	path := func(entry wire.Entry) string { return wire.EntryNode(s.Prefix, held.Scope.Name(), entry.Ref) }
	err := loop.Each(held.Stable().Entries, pipelined, func(entry wire.Entry) error {
		ids, err := s.Conn.Children(ctx, path(entry))
		if unreadable(err) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		for _, id := range ids {
			if nodeName.MatchString(id) && wire.CheckIdentity(id, nil) == nil {
				sightings = append(sightings, &sighting{entry: entry, id: id})
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = loop.Each(sightings, pipelined, func(seen *sighting) error {
		data, _, err := s.Conn.Get(ctx, path(seen.entry)+"/"+seen.id)
		if err == nil {
			seen.digest = wire.Digest(data)
			seen.difference = compare(seen.entry, data, func() readings { return readingsIn(held, seen.entry) })
			err = s.settleDoubt(ctx, held, seen)
		}
		if unreadable(err) {
			return nil
		}
		return err
	})
	return slices.DeleteFunc(sightings, func(seen *sighting) bool { return seen.digest == "" }), err
}
