// Package publish holds the use cases by which people change config. Those that make releases turn a request
// into an intent, and pass the plan on to whoever it is for: a release, a schedule or a change request.
package publish

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/outcome"
	"github.com/rollcall-config/rollcall/web/internal/review"
	"github.com/rollcall-config/rollcall/web/internal/schedule"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Publisher changes config. Any number of them, in any replicas, may share a database.
type Publisher struct {
	store   *store.Store
	changer *change.Changer
	reviews *review.Reviews
	fleet   *fleet.Fleet
	// unpacking is full while a zip is being published, since a small one can hold a whole release.
	unpacking chan struct{}
}

// New makes a Publisher.
func New(st *store.Store, changer *change.Changer, reviews *review.Reviews, instances *fleet.Fleet) *Publisher {
	return &Publisher{st, changer, reviews, instances, make(chan struct{}, 1)}
}

// submission is a caller's intent, with what the request says beside it.
type submission struct {
	change.Intent
	caller *access.Principal
	dryRun bool
	focus  string
	// first, unless it is nil, runs under the lock before the plan is stored.
	first func(*change.Writer) error
}

func newSubmission(caller *access.Principal, given adminapi.Delivery, targets ...change.Target) submission {
	intent := change.Intent{
		Targets: targets, Author: caller.Actor(), User: caller.User, Origin: store.ByPerson, Message: given.Message,
		Delivery: change.Delivery{Stages: translate.PlanIn(given.Plan), AtOnce: given.AtOnce, ProbationSeconds: given.ProbationSeconds},
		Passage:  change.Passage(given.Passage),
	}
	return submission{Intent: intent, caller: caller, dryRun: given.DryRun, focus: given.Focus}
}

func (p *Publisher) submit(ctx context.Context, s submission) (change.Result, error) {
	by := change.Authority{Caller: s.caller, DryRun: s.dryRun}
	if s.dryRun {
		return p.tryOut(ctx, by, s)
	}
	if s.focus != "" {
		return change.Result{}, problem.Refuse(problem.Invalid, "focus is for a dry run")
	}
	return p.changer.Submit(ctx, by, s.Intent, func(w *change.Writer) error {
		if s.first != nil {
			if err := s.first(w); err != nil {
				return err
			}
		}
		if w.Decision == change.ForReview {
			return p.reviews.Propose(w)
		}
		if err := review.NoteRetry(w); err != nil {
			return err
		}
		return schedule.Commit(w)
	})
}

func (p *Publisher) tryOut(ctx context.Context, by change.Authority, s submission) (result change.Result, err error) {
	if result.Plan, err = p.changer.Preview(ctx, by, s.Intent, s.focus); err != nil {
		return result, err
	}
	if result.Decision, err = change.Authorize(result.Plan, by); err != nil {
		return result, err
	}
	result.Schedule, err = schedule.Foresee(p.store.With(ctx), result)
	return result, err
}

// answer submits, and describes what came of it.
func (p *Publisher) answer(ctx context.Context, s submission) (adminapi.Outcome, error) {
	result, err := p.submit(ctx, s)
	if err != nil {
		return adminapi.Outcome{}, err
	}
	return p.describe(ctx, s, result)
}

func (p *Publisher) describe(ctx context.Context, s submission, result change.Result) (adminapi.Outcome, error) {
	if !s.dryRun {
		return outcome.Of(result, s.caller), nil
	}
	p.fleet.TryFlush(ctx)
	described, err := outcome.OfPreview(p.store.With(ctx), p.fleet, result, s.caller)
	if err != nil {
		return described, err
	}
	return described, translate.CheckFocus(s.focus, described.Scopes...)
}

// turnToUnpack waits until no other zip is being published. A request with none waits for nothing.
func (p *Publisher) turnToUnpack(ctx context.Context, archive []byte) (done func(), err error) {
	if archive == nil {
		return func() {}, nil
	}
	select {
	case p.unpacking <- struct{}{}:
		return func() { <-p.unpacking }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
