//go:build linux

package soak

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/adminapi"
)

const (
	// wellFor is a little more than clients must be well before a release, to have a say in its probation.
	wellFor = 18 * time.Second
	// harmPatience is how long a harmful release is left for the server to undo, before a good one cures it.
	harmPatience = 45 * time.Second
)

// nextWatched is the label of the release that the watched scope gets in this episode, or empty.
// Good releases follow each other as they pass, until the clients have been well for long enough to be harmed.
func (w *world) nextWatched() string {
	newest, coin := w.newest(watchedScope), w.random.IntN(2)
	switch {
	case newest.Harmful && time.Since(newest.Created) < harmPatience:
		return ""
	case newest.Harmful, newest.IsUndo(), newest.Revision == 1:
		return "good"
	case !w.isPastProbation(newest):
		return ""
	}
	var wellSince time.Time
	for _, r := range slices.Backward(w.releases[watchedScope]) {
		if r.Harmful {
			break
		}
		wellSince = r.Created
	}
	if time.Since(wellSince) < wellFor {
		return "good"
	}
	return []string{history.Ill, history.Failing}[coin]
}

// isPastProbation also records a pass, after which no undo may take the release.
func (w *world) isPastProbation(r history.Release) bool {
	const stateQuery = `SELECT state, ended > 0 FROM probations
		WHERE scope_id = (SELECT id FROM scopes WHERE concat_ws('/', app, version, env) = $1) AND revision = $2`
	var state string
	var ended bool
	err := w.database.Pool.QueryRow(w.t.Context(), stateQuery, r.Scope, r.Revision).Scan(&state, &ended)
	if errors.Is(err, pgx.ErrNoRows) { // its rollout has not reached everyone
		return true
	}
	must(w.t, err)
	if state == "passed" {
		w.record(func(h *history.History) {
			h.Passes = append(h.Passes, history.Pass{Scope: r.Scope, Revision: r.Revision, At: time.Now()})
		})
	}
	return ended || state == "alarm"
}

// startLongRollout gives a long outage a good release to turn back, or to undo.
func (w *world) startLongRollout() {
	if w.newest(watchedScope).Harmful {
		return
	}
	delivery := adminapi.Delivery{
		Plan: &adminapi.Plan{Stages: []string{"1", "50%"}, BakeSeconds: new(1.5)}, ProbationSeconds: new(10.0),
	}
	w.newPublisher().publish(w.t.Context(), watchedScope, "good", adminapi.PublishRequest{Delivery: delivery})
	must(w.t, w.readReleases(w.t.Context(), w.database.Pool, w.releases))
}

// publishWatched tries until the release may have been made.
func (p publisher) publishWatched(ctx context.Context, label string) {
	var request adminapi.PublishRequest
	if label == "good" {
		request.ProbationSeconds = new(1 + 4*p.random.Float64())
	}
	for {
		p.pause(ctx, time.Second)
		if ctx.Err() != nil || p.publish(ctx, watchedScope, label, request).Outcome != history.Refused {
			return
		}
	}
}
