//go:build linux

package soak

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// truth is a scope as the database has it. The soak reads the tables itself, so as not to rely on what it tests.
type truth struct {
	Scope                                  string
	Generation, Stable, Candidate, Updated int64
	Members                                []string
	FileRevisions                          map[string]int64
}

const truthQuery = `SELECT concat_ws('/', app, version, env), generation, stable, candidate, updated,
	array(SELECT name FROM rollout_members WHERE scope_id = scopes.id),
	(SELECT json_object_agg(name, revision) FROM entry_nodes WHERE scope_id = scopes.id) FROM scopes`

// settle records the first moment at which clients, roll call and tree all agree with the database, or the end of their time.
func (w *world) settle(faults string, healed time.Time, within time.Duration) (agreed bool) {
	var rollCallAt, treeAt time.Time
	since := func(at *time.Time, right bool) time.Time {
		if !right || at.IsZero() {
			*at = time.Now()
		}
		return *at
	}
	// Looks get rarer while a timeout is waited for. That can only make the roll call and the tree seem later.
	for began := time.Now(); ; time.Sleep(min(50*time.Millisecond+time.Since(began)/10, 400*time.Millisecond)) {
		s := w.look()
		s.Faults, s.Healed, s.Seen, s.Within = faults, healed, time.Now(), within
		converged := !slices.ContainsFunc(s.Clients, func(c history.Standing) bool { return c.Holds != c.Wanted })
		listed := !slices.ContainsFunc(s.Clients, func(c history.Standing) bool { return c.Listed != c.Holds })
		mirrored := maps.Equal(s.Tree, s.WantedTree)
		s.RollCallAt, s.TreeAt = since(&rollCallAt, listed), since(&treeAt, mirrored)
		agreed = converged && listed && mirrored
		const patience = atTheBackstop + history.Aftermath
		if agreed || time.Since(s.Start()) > patience || time.Since(began) > 2*patience {
			w.record(func(h *history.History) { h.Settlings = append(h.Settlings, s) })
			for _, violation := range s.Check() {
				w.t.Log("VIOLATION", violation) // at once, for whoever watches a long run
			}
			return agreed
		}
	}
}

func (w *world) look() history.Settling {
	s := history.Settling{Tree: map[string]string{}, WantedTree: map[string]string{}}
	truths, err := query[truth](w.t.Context(), w.database.Pool, truthQuery)
	must(w.t, err)
	must(w.t, w.readReleases(w.t.Context(), w.database.Pool, w.releases))
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Second)
	defer cancel()
	for _, t := range truths {
		changed := time.UnixMilli(t.Updated)
		if changed.After(s.Changed) {
			s.Changed = changed
		}
		scope := rig.Path(w.t, t.Scope).Scope()
		s.WantedTree[wire.ScopeNode(prefix, scope)] = strconv.FormatInt(t.Generation, 10)
		for name, revision := range t.FileRevisions {
			s.WantedTree[wire.EntryNode(prefix, scope, wire.Ref{Kind: wire.File, Name: name})] = strconv.FormatInt(revision, 10)
		}
		listed := w.listed(ctx, t.Scope)
		for name, scope := range w.clients {
			if scope == t.Scope {
				standing := w.standing(t, name, listed[name])
				standing.Changed = changed
				s.Clients = append(s.Clients, standing)
			}
		}
	}
	ctx, cancel = context.WithTimeout(w.t.Context(), time.Second)
	defer cancel()
	for path := range s.WantedTree {
		if data, _, err := w.zookeeper.Get(ctx, path); err == nil {
			s.Tree[path] = string(data)
		}
	}
	return s
}

func (w *world) standing(t truth, client string, listed adminapi.Instance) history.Standing {
	standing := history.Standing{Client: client, Wanted: t.Stable}
	standing.Said = fmt.Sprintf("%s with r%d for r%d by %s %s",
		cmp.Or(listed.State, "nothing"), listed.Revision, listed.Target, listed.Watch, listed.Error)
	if t.Candidate != 0 && slices.Contains(t.Members, client) {
		standing.Wanted = t.Candidate
	}
	standing.Holds, standing.Since = w.holding(client)

	// Poison can stay stable, where faults kept the clients from the release before it. Each must then have rejected it.
	releases := w.releases[t.Scope]
	mustReject := standing.Wanted == t.Stable && releases[t.Stable-1].Rejected
	hasRejected := listed.State == wire.Rejected && listed.Target == t.Stable && listed.Revision > 0
	switch {
	case listed.State == wire.Applied:
		standing.Listed = listed.Revision
	case mustReject && hasRejected && standing.Holds == 0 && w.holdsReplaced(client, listed.Revision):
		standing.Holds, standing.Listed, standing.Wanted = listed.Revision, listed.Revision, listed.Revision
	// An agent that leaves a canary keeps the stable files, although its application refuses them and stays on the canary.
	case mustReject && hasRejected && standing.Holds == t.Stable && w.wasCanary(t.Scope, listed.Revision):
		standing.Listed = t.Stable
	case mustReject && hasRejected && listed.Revision <= int64(len(releases)):
		standing.Listed = w.revisionOf(t.Scope, releases[listed.Revision-1].Files)
		standing.Wanted = standing.Listed
	}
	return standing
}

func (w *world) wasCanary(scope string, revision int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	releases := slices.Clone(w.releases[scope])
	for _, restore := range w.history.Restores {
		releases = append(releases, restore.Replaced...)
	}
	return slices.ContainsFunc(releases, func(r history.Release) bool {
		return r.Scope == scope && r.Revision == revision && r.Staged
	})
}

// holdsReplaced says whether a client has a revision as it was before a restore.
func (w *world) holdsReplaced(client string, revision int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.history.Restores, func(restore history.Restore) bool {
		return slices.ContainsFunc(restore.Replaced, func(r history.Release) bool {
			return r.Revision == revision && maps.Equal(r.Files, w.held[client].Files)
		})
	})
}

// holding is the revision that a client last told of. An agent's folder must hold the same.
func (w *world) holding(client string) (revision int64, since time.Time) {
	w.mu.Lock()
	hold := w.held[client]
	w.mu.Unlock()
	for _, a := range w.agents {
		if a.name == client {
			if files, _ := a.read(); !maps.Equal(files, hold.Files) {
				return 0, time.Now()
			}
		}
	}
	return w.revisionOf(hold.Scope, hold.Files), hold.At
}

// listed is some replica's roll call, by the instances' ids.
func (w *world) listed(ctx context.Context, scope string) map[string]adminapi.Instance {
	replica := w.replicas[rand.IntN(len(w.replicas))]
	admin := &adminapi.Client{Servers: []string{replica.URL}, Token: w.site.AdminToken}
	roll, _ := adminapi.ListInstances.Call(ctx, admin, adminapi.InstanceQuery{ScopePath: rig.Path(w.t, scope)}) // a failure lists nobody
	instances := map[string]adminapi.Instance{}
	for _, instance := range roll.Instances {
		instances[instance.ID] = instance
	}
	return instances
}
