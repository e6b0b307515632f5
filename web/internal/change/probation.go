package change

import (
	"time"

	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// undosRemembered is how many of its scope's recent undos a release is held against.
const undosRemembered = 10

// probationFor says how the scope's next release is watched.
func (p *planner) probationFor(w *Work, c content) (probation.Terms, error) {
	if w.Scope.Stable == 0 || w.Replayed > 0 || len(c.changed) == 0 {
		return probation.Terms{}, nil
	}
	length, err := p.probationLength(w)
	off := length == 0
	if off { // it is still watched, for an alarm
		length = p.probation
	}
	if err != nil || length == 0 {
		return probation.Terms{}, err
	}
	exempt, err := p.exemption(w, c, off)
	return probation.Terms{Length: length, Exempt: exempt}, err
}

func (p *planner) probationLength(w *Work) (time.Duration, error) {
	intent := p.plan.Intent
	seconds := intent.ProbationSeconds
	if seconds == nil && intent.asksStagesOf(w) {
		seconds = intent.Stages.ProbationSeconds
	}
	if seconds == nil {
		spec, err := p.basis.rules.DefaultPlan(w.Scope.Env)
		if err != nil || spec == nil || spec.ProbationSeconds == nil {
			return p.probation, err
		}
		seconds = spec.ProbationSeconds
	}
	return time.Duration(*seconds * float64(time.Second)), nil
}

func (p *planner) exemption(w *Work, c content, off bool) (probation.Exemption, error) {
	intent := p.plan.Intent
	switch {
	case intent.isUndo():
		return probation.Undo, nil
	case intent.Rollback:
		return probation.Rollback, nil
	case intent.isRevert():
		return probation.Revert, nil
	case intent.isEmergency():
		return probation.Emergency, nil
	case off:
		return probation.Off, nil
	}
	if changes, err := w.changesSecret(c); changes || err != nil {
		return probation.Secret, err
	}
	again, err := p.isRepublished(w, release.Delta{Before: w.Stable.Resolved, After: c.resolved})
	if again {
		return probation.Republished, err
	}
	return "", err
}

// isRepublished says whether a person insists on what the server has lately undone in the scope.
func (p *planner) isRepublished(w *Work, delta release.Delta) (bool, error) {
	if p.lacks[w.Scope.ID].NoUndos {
		return false, nil
	}
	undos, err := p.q.Undos(w.Scope.ID, store.Now().Add(-store.UndoMemory), undosRemembered)
	if len(undos) == 0 || w.inherited && !p.wasAskedFor(delta) {
		return false, err
	}
	for _, header := range undos {
		undone, err := p.deltaBetween(w.Scope.ID, header.Revision, header.Previous)
		if err != nil || delta.Within(undone) {
			return err == nil, err
		}
	}
	return false, nil
}

// wasAskedFor says whether a descendant's change has a key that was published, and is not only what it had stayed behind.
func (p *planner) wasAskedFor(delta release.Delta) bool {
	keys := delta.Keys()
	for _, asked := range p.asked {
		for key := range asked.Keys() {
			if keys[key] {
				return true
			}
		}
	}
	return false
}

// startProbations stores those of the releases that are watched. That of a candidate begins when its rollout has ended.
func (w *Writer) startProbations(releases []nextRelease) error {
	var rows []store.Probation
	for _, next := range releases {
		if next.probation.Length > 0 {
			rows = append(rows, store.NewProbation(next.Header, next.probation, w.Outset.Uptime, next.stages != nil))
		}
	}
	return w.Tx.InsertProbations(rows)
}
