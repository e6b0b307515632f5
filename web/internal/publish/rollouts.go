package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// staged is a rollout as the database has it, with the facts that its next step rests on.
type staged struct {
	row       store.Rollout
	current   rollout.Rollout
	now       time.Duration
	instances []rollout.Instance
}

func (s staged) step(from rollout.Rollout) rollout.Rollout { return from.Step(s.now, s.instances) }

func (s staged) differs(next rollout.Rollout) bool {
	return len(next.Members) != len(s.current.Members) || !reflect.DeepEqual(next.State, s.current.State)
}

// loadStaged reads the rollout of a scope that has a candidate.
func (p *Publisher) loadStaged(q store.Queries, scope store.Scope) (s staged, err error) {
	if s.row, _, err = q.Rollout(scope.ID, scope.Candidate); err != nil {
		return s, err
	}
	if s.current.Plan, err = rollout.ParsePlan(s.row.Plan); err != nil {
		return s, fmt.Errorf("the stored plan of %s: %w", scope.Name(), err)
	}
	s.current.State = s.row.State()
	if s.current.Members, err = q.Members(scope); err != nil {
		return s, err
	}
	header, err := q.Release(scope.ID, scope.Candidate)
	if err != nil {
		return s, err
	}
	s.now, s.instances, err = p.fleet.ForRollout(q, scope, header.UID)
	return s, err
}

// take is save for a step that is recorded: a person's action, or a move of the server's to another stage or phase.
func (s *staged) take(tx *store.Tx, caller *access.Principal, scope *store.Scope, next rollout.Rollout, action string) error {
	if err := s.save(tx, scope, next); err != nil || action == "" && next.Phase == s.current.Phase && next.Stage == s.current.Stage {
		return err
	}
	return tellOfStep(tx, caller, *scope, s.row, action)
}

// save stores the rollout's next state, with all that follows from it for the scope.
func (s *staged) save(tx *store.Tx, scope *store.Scope, next rollout.Rollout) error {
	s.row.SetState(next.State)
	if s.row.Members = len(next.Members); next.Phase.Ended() {
		s.row.Ended = store.Now()
	}
	if err := tx.SaveRollout(s.row); err != nil {
		return err
	}
	switch {
	case next.Phase == rollout.Promoted:
		return promoteCandidate(tx, scope)
	case next.Phase == rollout.Aborted:
		scope.Candidate = 0
		return tx.Announce(scope)
	case len(next.Members) == len(s.current.Members):
		return nil
	}
	if err := tx.Announce(scope); err != nil {
		return err
	}
	added := maps.Clone(next.Members)
	for key := range s.current.Members {
		delete(added, key)
	}
	return tx.AddMembers(*scope, added)
}

func promoteCandidate(tx *store.Tx, scope *store.Scope) error {
	before, err := tx.ResolvedEntries(scope.ID, scope.Stable)
	if err != nil {
		return err
	}
	after, err := tx.ResolvedEntries(scope.ID, scope.Candidate)
	if err != nil {
		return err
	}
	return makeStable(tx, scope, scope.Candidate, release.Changed(before, after))
}

// startRollout makes a new release the scope's candidate, and offers it to the first stage.
func (p *Publisher) startRollout(tx *store.Tx, scope *store.Scope, header store.Release, plan rollout.Plan) (err error) {
	scope.Candidate = header.Revision
	s := staged{row: store.Rollout{ScopeID: scope.ID, Revision: header.Revision, Plan: plan.Plan, Started: header.Created}, current: rollout.Start(plan)}
	if s.now, s.instances, err = p.fleet.ForRollout(tx.Queries, *scope, header.UID); err != nil {
		return err
	}
	next := s.step(s.current)
	if len(next.Members) == 0 { // otherwise their admission announces it
		if err := tx.Announce(scope); err != nil {
			return err
		}
	}
	return s.save(tx, scope, next)
}

// conduct takes the next step of each rollout that has one. Every replica does so: the lock and the stored state make it happen once.
func (p *Publisher) conduct(ctx context.Context) error {
	rows, err := p.store.With(ctx).RolloutsUnderWay()
	for _, row := range rows {
		err = errors.Join(err, p.advance(ctx, row.ScopeID))
	}
	return err
}

func (p *Publisher) advance(ctx context.Context, scopeID int64) error {
	var scope store.Scope
	var s staged
	var next rollout.Rollout
	hasStep := func(q store.Queries) (_ bool, err error) {
		if scope, err = q.ScopeByID(scopeID); err != nil || scope.Candidate == 0 {
			return false, err
		}
		if s, err = p.loadStaged(q, scope); err != nil {
			return false, err
		}
		next = s.step(s.current)
		return s.differs(next), nil
	}
	// Most looks find nothing to do, and so need no lock.
	stepped, err := hasStep(p.store.With(ctx))
	if !stepped {
		return err
	}
	err = p.write(ctx, func(tx *store.Tx) error {
		if stepped, err = hasStep(tx.Queries); !stepped {
			return err
		}
		return s.take(tx, access.Server, &scope, next, "")
	})
	if err == nil && stepped && (next.Phase != s.current.Phase || next.Stage != s.current.Stage) {
		p.logger.Info("rollout "+string(next.Phase), "scope", scope.Name().String(), "revision", s.row.Revision, "stage", next.Stage+1, "reason", next.Reason)
	}
	return err
}

// Steer pauses, resumes, promotes or aborts a scope's rollout.
func (p *Publisher) Steer(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.SteerRequest) (described adminapi.Rollout, err error) {
	err = p.writeScope(ctx, caller, name, func(tx *store.Tx, scope store.Scope) error {
		row, found, err := tx.Rollout(scope.ID, scope.Head)
		switch {
		case err != nil:
			return err
		case !found:
			return adminapi.Refuse(adminapi.Conflict, "%s has no rollout under way", name)
		case row.Ended != 0:
			return adminapi.Refuse(adminapi.Conflict, "%s has no rollout under way; that of r%d was %s: %s", name, row.Revision, row.Phase, row.Reason)
		case request.Revision != 0 && request.Revision != row.Revision:
			return adminapi.Refuse(adminapi.Conflict, "the rollout under way in %s is that of r%d, not r%d", name, row.Revision, request.Revision)
		case request.Stage != nil && *request.Stage != row.Stage:
			return adminapi.Refuse(adminapi.Conflict, "the rollout has moved on to stage %d: look at it again", row.Stage+1)
		}
		if request.Action == "promote" {
			if err := checkMayCutShort(tx.Queries, caller, name, request.Reason); err != nil {
				return err
			}
		}
		s, err := p.steer(tx, caller, &scope, request.Action, caller.Actor(), store.Storable(request.Reason))
		described = catalog.DescribeRollout(name, s.row, s.now)
		return err
	})
	return described, err
}

// checkMayCutShort treats leaving the plan of a protected scope's rollout as an emergency, since the plan was approved too.
func checkMayCutShort(q store.Queries, caller *access.Principal, name wire.Scope, reason string) error {
	protected, err := catalog.LoadProtected(q)
	if protected.Covers(name) && (!caller.Can(access.Own, name) || strings.TrimSpace(reason) == "") {
		return adminapi.Refuse(adminapi.Forbidden, "%s is protected, so skipping the rest of its plan needs an owner, and a reason", name)
	}
	return err
}

func (p *Publisher) steer(tx *store.Tx, caller *access.Principal, scope *store.Scope, action, actor, why string) (staged, error) {
	s, err := p.loadStaged(tx.Queries, *scope)
	if err != nil {
		return s, err
	}
	next, err := s.current.Steer(action, actor, why)
	if err != nil {
		return s, err
	}
	err = s.take(tx, caller, scope, s.step(next), action)
	return s, err
}
