package change

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// skipDesertedStages takes the stages from each release whose scope has nobody to try it on.
func (w *Writer) skipDesertedStages(releases []nextRelease) error {
	var scopeIDs []int64
	for _, next := range releases {
		if next.byDefault && !next.stages.Manual {
			scopeIDs = append(scopeIDs, next.Header.ScopeID)
		}
	}
	if len(scopeIDs) == 0 {
		return nil
	}
	deserted, err := w.fleet.Deserted(w.Tx.Queries, scopeIDs)
	if err != nil {
		return err
	}
	w.Deserted = map[wire.Scope]bool{}
	for i, next := range releases {
		header := next.Header
		if !deserted[header.ScopeID] {
			continue
		}
		w.skipped = append(w.skipped, store.Rollout{
			ScopeID: header.ScopeID, Revision: header.Revision, Plan: store.Plan(next.stages.Spec),
			Phase: rollout.Promoted, Reason: rollout.DesertedReason, ReasonSaid: problem.Fixed(rollout.DesertedReason),
			Started: header.Created, Ended: header.Created,
		})
		w.Deserted[w.scopeOf(next).Name()] = true
		releases[i].stages = nil
	}
	return nil
}

// startRollouts offers each candidate, just announced, to its first stage.
func (w *Writer) startRollouts(releases []nextRelease) error {
	if err := w.Tx.InsertRollouts(w.skipped); err != nil {
		return err
	}
	var starting []store.Staged
	for _, next := range releases {
		if next.stages != nil {
			row := store.Rollout{ScopeID: next.Header.ScopeID, Revision: next.Header.Revision}
			starting = append(starting, store.Staged{Rollout: row, Partial: next.Header.Partial})
		}
	}
	if len(starting) == 0 {
		return nil
	}
	all, err := w.fleet.ForRollouts(w.Tx.Queries, starting...)
	if err != nil {
		return err
	}
	var rows []store.Rollout
	var admissions []store.Admission
	for _, next := range releases {
		if next.stages == nil {
			continue
		}
		header := next.Header
		first := rollout.Start(*next.stages, next.byDefault).First(all[header.ScopeID])
		row := store.Rollout{
			ScopeID: header.ScopeID, Revision: header.Revision, Plan: store.Plan(next.stages.Spec), ByDefault: next.byDefault,
			Members: len(first.Members), Started: header.Created, Published: all[header.ScopeID].Now.Milliseconds(),
		}
		row.SetState(first.State)
		rows = append(rows, row)
		admissions = append(admissions, store.Admission{Scope: *w.scopeOf(next), Added: first.Members})
	}
	if err := w.Tx.InsertRollouts(rows); err != nil {
		return err
	}
	return w.Tx.Admit(admissions...)
}

// Staged is a rollout that is under way, as the store has it.
type Staged struct {
	Scope   *store.Scope
	Row     store.Rollout
	Rollout rollout.Rollout
}

// LoadStaged reads the rollout of a scope that has a candidate.
func LoadStaged(q store.Queries, scope *store.Scope) (*Staged, error) {
	row, found, err := q.Rollout(scope.ID, scope.Candidate)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("the rollout of r%d of %s is missing from the store", scope.Candidate, scope.Name())
	}
	members, err := q.Members(*scope)
	if err != nil {
		return nil, err
	}
	current, err := row.Resume(members)
	return &Staged{scope, row, current}, err
}

// Move stores the rollout's next state with all that follows from it, and leaves Scope and Row as they then are.
// action is a person's, or empty for a step of the server's, which is recorded only if it leads to another stage or phase.
func (s *Staged) Move(tx *store.Tx, caller *access.Principal, next rollout.Rollout, action string) error {
	s.Row.SetState(next.State)
	s.Row.Members = len(next.Members)
	if next.Phase.Ended() {
		s.Row.Ended = store.Now()
	}
	if err := tx.SaveRollout(s.Row); err != nil {
		return err
	}
	if err := s.moveScope(tx, next); err != nil {
		return err
	}
	if action == "" && !next.MovedFrom(s.Rollout) {
		return nil
	}
	return tellOfStep(tx, caller, *s.Scope, s.Row, action)
}

func (s *Staged) moveScope(tx *store.Tx, next rollout.Rollout) error {
	switch {
	case next.Phase == rollout.Promoted:
		return s.promote(tx)
	case next.Phase == rollout.Aborted:
		s.Scope.Candidate = 0
		if err := tx.DropProbation(s.Scope.ID, s.Row.Revision); err != nil {
			return err
		}
		return tx.Announce(s.Scope)
	case len(next.Members) == len(s.Rollout.Members):
		return nil
	}
	if err := tx.Announce(s.Scope); err != nil {
		return err
	}
	added := maps.Clone(next.Members)
	for key := range s.Rollout.Members {
		delete(added, key)
	}
	return tx.Admit(store.Admission{Scope: *s.Scope, Added: added})
}

func (s *Staged) promote(tx *store.Tx) error {
	scope := s.Scope
	changed, err := tx.ChangedBetween(scope.ID, scope.Stable, scope.Candidate)
	if err != nil {
		return err
	}
	if err := tx.BeginProbation(scope.ID, scope.Candidate); err != nil {
		return err
	}
	scope.Stable, scope.Candidate = scope.Candidate, 0
	if err := tx.Announce(scope); err != nil {
		return err
	}
	header, err := tx.Release(scope.ID, scope.Stable)
	if err != nil {
		return err
	}
	if err := tx.MoveMarks(scope, header.Renamed); err != nil {
		return err
	}
	nodes := map[store.EntryNode]bool{}
	for _, ref := range changed {
		nodes[store.NodeOf(*scope, scope.Stable, ref)] = true
	}
	return tx.TouchEntries(slices.Collect(maps.Keys(nodes)))
}
