package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// watch posts the events that come from reports. Every replica does; the outbox takes each once for a
// release, and drift again each day that it lasts.
func (n *Notifier) watch(ctx context.Context) error {
	q := n.store.With(ctx)
	targets, err := q.Targets()
	if !slices.ContainsFunc(targets, func(t store.Target) bool { return wantsKind(t, Rejected) || wantsKind(t, Drift) }) {
		return err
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
		for kind, state := range map[string]string{Rejected: "rejected", Drift: "drifted"} {
			if err := n.postOnce(q, targets, scope, kind, state); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *Notifier) postOnce(q store.Queries, targets []store.Target, scope store.Scope, kind, state string) error {
	name := scope.Name().String()
	once := fmt.Sprintf("%s %s r%d", kind, name, scope.Head)
	if kind == Drift {
		once += time.Now().UTC().Format(" 2006-01-02")
	}
	var event *store.Event
	for _, target := range targets {
		if scope.Archived || !wants(target, kind, name) {
			continue
		}
		if told, err := q.Enqueued(target.ID, once); err != nil {
			return err
		} else if told {
			continue
		}
		if event == nil {
			call, err := n.fleet.RollCall(q, scope, adminapi.InstanceQuery{State: state, Page: adminapi.Page{Limit: catalog.MaxNamed}})
			if err != nil || call.Total == 0 {
				return err
			}
			event = new(complaint(kind, name, call))
		}
		if err := q.Enqueue(waiting(target, once, *event)); err != nil {
			return err
		}
	}
	return nil
}

func complaint(kind, scope string, call adminapi.RollCall) store.Event {
	event := store.Event{Kind: kind, Scope: scope, Actor: access.Server.User}
	var lines []string
	for _, instance := range call.Instances {
		lines = append(lines, fmt.Sprintf("%s: %.300s", instance.ID, map[string]string{Rejected: instance.Error, Drift: instance.Drift}[kind]))
	}
	event.Text = strings.Join(lines, "\n")
	if event.Title = fmt.Sprintf("Files were changed by hand on %d of %d instances of %s", call.Total, call.Counts.Live, scope); kind == Rejected {
		event.Revision = call.Instances[0].Target
		event.Title = fmt.Sprintf("%d of %d instances of %s rejected r%d", call.Total, call.Counts.Live, scope, event.Revision)
	}
	return event
}
