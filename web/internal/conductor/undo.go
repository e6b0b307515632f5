package conductor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/schedule"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxKeptFailures bounds a probation's row.
const maxKeptFailures = 200

// errOvertaken says that someone has published, kept or undone a release since it was found to have failed.
var errOvertaken = errors.New("the finding is out of date")

// undo takes a failed release back, and says whether the scope has changed, by that or otherwise.
// If the undo is refused, the finding then says why it is held.
func (c *Conductor) undo(ctx context.Context, scope store.Scope, finding *probation.Finding) (changed bool, err error) {
	name := scope.Name()
	tokens, err := fleet.TokenNames(c.Store.With(ctx), finding.Tokens)
	if err != nil {
		return false, err
	}
	message := store.Storable(fmt.Sprintf("Undo %s: %s", spell(finding.TakeBack), account(*finding, tokens)))
	// All the scope's viewers read why an undo was refused.
	by := change.Authority{Caller: access.Server, Audience: func(other wire.Scope) bool { return other == name }}
	result, err := c.Changer.Submit(ctx, by, change.UndoIntent(name, finding.TakeBack, message), func(w *change.Writer) error {
		return commitUndo(w, scope, *finding, tokens)
	})
	switch refusal := problem.Final(err); {
	case errors.Is(err, errOvertaken):
		return true, nil
	case refusal != nil && refusal.Code == problem.Conflict && finding.Revision != scope.Stable:
		return false, nil // someone has changed its keys again, and their release is judged by itself
	case refusal != nil:
		finding.Held = problem.Say("the undo was refused: %s", refusal)
		return false, nil
	case err != nil:
		return false, err
	case !result.Plan.Changes() && finding.Revision == scope.Stable:
		finding.Held = problem.Say("taking it back would change nothing")
	case result.Plan.Changes():
		c.Logger.Warn("undid a release", "scope", name.String(), "revision", finding.Revision,
			"reason", finding.Reason.Text)
	}
	return result.Plan.Changes(), nil
}

func commitUndo(w *change.Writer, scope store.Scope, finding probation.Finding, tokens []string) error {
	if w.ScopeOf(w.Plan.Targets[0]).Stable != scope.Stable {
		return errOvertaken
	}
	if !w.Plan.Changes() {
		return nil
	}
	for _, revision := range w.Plan.Undoes() {
		row, watched, err := w.Tx.Probation(scope.ID, revision)
		switch {
		case err != nil:
			return err
		case !watched: // it changed nothing for instances
			continue
		case row.State == probation.Kept, row.Ended != 0 && revision <= finding.Revision:
			return errOvertaken
		}
		row.State, row.UndoneBy, row.Ended = probation.Undone, w.Plan.StepOf(scope.Name()).Revision, store.Now()
		switch {
		case revision < finding.Revision:
			const text = "the fleet was never well on it, and then r%d failed"
			row.Explain(problem.Say(text, finding.Revision), problem.Phrase{})
		case revision > finding.Revision:
			const text = "it came from the same parent as r%d, which failed"
			row.Explain(problem.Say(text, finding.Revision), problem.Phrase{})
		default:
			record(&row, finding, tokens)
		}
		if err := w.Tx.SaveProbation(row); err != nil {
			return err
		}
	}
	if err := w.Release(); err != nil {
		return err
	}
	return schedule.CancelReverts(w.Tx, scope, finding.TakeBack)
}

func record(row *store.Probation, finding probation.Finding, tokens []string) {
	row.Explain(finding.Reason, finding.Held)
	row.Failures, row.Tokens, row.Verdict = finding.Failures[:min(len(finding.Failures), maxKeptFailures)], tokens, finding.Verdict
}

// account says who failed and why, and whose word that rests on.
func account(finding probation.Finding, tokens []string) string {
	word := "token"
	if len(tokens) > 1 {
		word = "tokens"
	}
	return fmt.Sprintf("%s (reported with the %s %s)",
		strings.TrimSpace(finding.Reason.Text), word, catalog.Spell(tokens, len(tokens)))
}

func spell(revisions []int64) string {
	names := make([]string, len(revisions))
	for i, revision := range revisions {
		names[i] = fmt.Sprint("r", revision)
	}
	return strings.Join(names, ", ")
}
