//go:build linux

package soak

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const callTimeout = 3 * time.Second

// publisher calls the admin API of any replica, as the clients reach it.
type publisher struct {
	*world
	random *rand.Rand
}

func (w *world) newPublisher() publisher {
	return publisher{w, rand.New(rand.NewPCG(w.random.Uint64(), 0))}
}

func (p publisher) admin() *adminapi.Client {
	return &adminapi.Client{Servers: []string{"http://" + p.replicas[p.random.IntN(len(p.replicas))].front.Addr}, Token: p.site.AdminToken}
}

// call records one call. do returns its revision.
func (p publisher) call(ctx context.Context, call history.Call, do func(context.Context, adminapi.ScopePath) (int64, error)) history.Call {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	call.Start = time.Now()
	call.Revision, err = do(ctx, rig.Path(p.t, call.Scope))
	call.End, call.Outcome = time.Now(), outcomeOf(err)
	p.record(func(h *history.History) { h.Calls = append(h.Calls, call) })
	return call
}

func outcomeOf(err error) history.Outcome {
	problem, answered := errors.AsType[*adminapi.Problem](err)
	failure, network := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return history.Done
	case answered && problem.Code == adminapi.Conflict:
		return history.Conflict
	case answered && problem.Status < 500 || network && failure.Op == "dial":
		return history.Refused
	}
	return history.Unknown
}

func (p publisher) publish(ctx context.Context, scope, label string, request adminapi.PublishRequest) history.Call {
	files := history.Files{}
	for name, content := range contents(scope, label, p.published.Add(1)) {
		change := adminapi.Change{Kind: wire.File, Name: name, Content: &content, Secret: new(name == secretFile)}
		files[name], request.Changes = wire.Digest(content), append(request.Changes, change)
	}
	return p.call(ctx, history.Call{Scope: scope, Files: files, Base: request.Base}, func(ctx context.Context, path adminapi.ScopePath) (int64, error) {
		outcome, err := adminapi.Publish.Call(ctx, p.admin(), adminapi.ScopeBody[adminapi.PublishRequest]{ScopePath: path, Body: request})
		if err != nil {
			return 0, err
		}
		return outcome.Scopes[0].Revision, nil
	})
}

// race reads the stable revision from one replica, and publishes on that base through another.
func (p publisher) race(ctx context.Context) bool {
	read := p.call(ctx, history.Call{Scope: raceScope}, func(ctx context.Context, path adminapi.ScopePath) (int64, error) {
		scope, err := adminapi.GetScope.Call(ctx, p.admin(), path)
		return scope.Revision, err
	})
	if read.Outcome != history.Done {
		return false
	}
	p.pause(ctx, 100*time.Millisecond)
	return p.publish(ctx, raceScope, "raced", adminapi.PublishRequest{Base: &read.Revision}).Outcome == history.Done
}

// stage publishes at once or in stages, or aborts a rollout. Poison in stages must be turned back unasked.
func (p publisher) stage(ctx context.Context) {
	staged := adminapi.PublishRequest{Delivery: adminapi.Delivery{Plan: &adminapi.Plan{Stages: []string{"2", "50%"}, BakeSeconds: new(0.05)}}}
	switch p.random.IntN(9) {
	case 0:
		p.abort(ctx)
	case 1:
		p.publish(ctx, stagedScope, history.Poison, staged)
	case 2, 3:
		p.publish(ctx, stagedScope, "staged", staged)
	case 4:
		p.publish(ctx, stagedScope, history.Poison, adminapi.PublishRequest{})
	default:
		p.publish(ctx, stagedScope, "plain", adminapi.PublishRequest{})
	}
}

func (p publisher) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request := adminapi.ScopeBody[adminapi.SteerRequest]{ScopePath: rig.Path(p.t, stagedScope), Body: adminapi.SteerRequest{Action: "abort"}}
	_, _ = adminapi.SteerRollout.Call(ctx, p.admin(), request) // the database tells whether it happened
}

func (p publisher) pause(ctx context.Context, most time.Duration) {
	select {
	case <-time.After(time.Duration(p.random.Int64N(int64(most)))):
	case <-ctx.Done():
	}
}

// startPublishers returns a function that stops them, and abandons the calls that are under way.
func (w *world) startPublishers() (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var work sync.WaitGroup
	for i := range 5 {
		p := w.newPublisher()
		work.Go(func() {
			for ; ctx.Err() == nil; p.pause(ctx, 600*time.Millisecond) {
				if i < 3 {
					p.race(ctx)
				} else {
					p.stage(ctx)
				}
			}
		})
	}
	if label := w.nextWatched(); label != "" {
		p := w.newPublisher()
		work.Go(func() { p.publishWatched(ctx, label) })
	}
	w.t.Cleanup(work.Wait)
	return func() { cancel(); work.Wait() }
}

// awaitUndo publishes poison to clients that all hold the stable release, which the server must then undo.
func (w *world) awaitUndo() {
	call := w.newPublisher().publish(w.t.Context(), stagedScope, history.Poison, adminapi.PublishRequest{})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		must(w.t, w.readReleases(w.t.Context(), w.database.Pool, w.releases))
		if slices.Contains(w.newest(stagedScope).Undoes, w.revisionOf(stagedScope, call.Files)) {
			return
		}
	}
	w.incident(history.NoUndo,
		"with no fault, a release that every client rejects (its publish: %s) has stood for a minute", call.Outcome)
}

func (w *world) createScopes() {
	for _, scope := range scopes {
		request := adminapi.PublishRequest{Create: true}
		if scope == raceScope {
			request.Base = new(int64(0))
		}
		if call := w.newPublisher().publish(w.t.Context(), scope, "first", request); call.Outcome != history.Done {
			w.t.Fatalf("the first publish to %s: %s", scope, call.Outcome)
		}
	}
	must(w.t, w.readReleases(w.t.Context(), w.database.Pool, w.releases))
}

// probe has one publish to each busy scope acknowledged.
func (w *world) probe(faults string) {
	ctx, cancel := context.WithTimeout(w.t.Context(), atTheBackstop)
	defer cancel()
	p := w.newPublisher()
	for !p.race(ctx) && ctx.Err() == nil {
		p.pause(ctx, 100*time.Millisecond)
	}
	for ctx.Err() == nil && p.publish(ctx, stagedScope, "probe", adminapi.PublishRequest{}).Outcome != history.Done {
		p.abort(ctx)
		p.pause(ctx, 100*time.Millisecond)
	}
	if ctx.Err() != nil {
		w.incident(history.NoPublishing, "publishes have failed for %s, after %s", atTheBackstop, faults)
	}
}
