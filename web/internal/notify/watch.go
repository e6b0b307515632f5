package notify

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// watch posts the events that come from reports. Every replica does; the outbox takes a rejection once
// for a release, and drift once for a scope and day.
func (n *Notifier) watch(ctx context.Context) error {
	q := n.store.With(ctx)
	targets, err := q.Targets()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(targets, func(t store.Target) bool { return wantsKind(t, Rejected) || wantsKind(t, Drift) }) {
		return nil
	}
	flagged, err := q.ScopesWithComplaints()
	if err != nil {
		return err
	}
	for _, id := range flagged {
		scope, err := q.ScopeByID(id)
		if err != nil {
			return err
		}
		// A rollout's members answer to the candidate, and the others to the stable release.
		for _, c := range []complaint{{Drift, scope, 0}, {Rejected, scope, scope.Stable}, {Rejected, scope, scope.Candidate}} {
			if scope.Archived || c.kind == Rejected && c.revision == 0 {
				continue
			}
			if err := n.postOnce(q, targets, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// complaint is drift in a scope, or the rejection of one of its revisions.
type complaint struct {
	kind     string
	scope    store.Scope
	revision int64
}

func (c complaint) identity() string {
	if c.kind == Drift {
		return fmt.Sprintf("%s %s %s", c.kind, c.scope.Name(), store.Now().Time().Format(time.DateOnly))
	}
	return fmt.Sprintf("%s %s r%d", c.kind, c.scope.Name(), c.revision)
}

func (n *Notifier) postOnce(q store.Queries, targets []store.Target, c complaint) error {
	var event *store.Event
	once := c.identity()
	for _, target := range targets {
		if !wants(target, c.kind, c.scope.Name().String()) {
			continue
		}
		told, err := q.Enqueued(target.ID, once)
		if err == nil && !told && event == nil {
			if event, err = n.describe(q, c); event == nil {
				return err
			}
		}
		if err == nil && !told {
			err = q.Enqueue(waiting(target, once, *event))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// describe is nil if no live instance has the complaint.
func (n *Notifier) describe(q store.Queries, c complaint) (*store.Event, error) {
	state := map[string]string{Rejected: "rejected", Drift: "drifted"}[c.kind]
	call, err := n.fleet.RollCall(q, c.scope, adminapi.InstanceQuery{State: state, Page: adminapi.Page{Limit: math.MaxInt32}})
	instances := slices.DeleteFunc(call.Instances, func(i adminapi.Instance) bool { return c.kind == Rejected && i.Target != c.revision })
	if err != nil || len(instances) == 0 {
		return nil, err
	}
	var lines []string
	for _, instance := range instances[:min(len(instances), catalog.MaxNamed)] {
		lines = append(lines, fmt.Sprintf("%s: %.300s", instance.ID, map[string]string{Rejected: instance.Error, Drift: instance.Drift}[c.kind]))
	}
	event := store.Event{Kind: c.kind, Scope: c.scope.Name().String(), Revision: c.revision, Actor: access.Server.User, Text: strings.Join(lines, "\n")}
	share := fmt.Sprintf("%d of %d instances of %s", len(instances), call.Counts.Live, event.Scope)
	if event.Title = "Files were changed by hand on " + share; c.kind == Rejected {
		event.Title = fmt.Sprintf("%s rejected r%d", share, c.revision)
	}
	return &event, nil
}
