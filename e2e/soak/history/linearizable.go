package history

import (
	"maps"
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// register is a scope whose publishes all name a base and touch the same file. Its state is the stable revision.
func (c *checker) register(scope string, initial int64) porcupine.Model {
	// A base that an undo has restored is current again.
	current := func(base, stable int64) bool {
		restored := c.byRevision[revisionKey{scope, stable}]
		return base == stable || restored.IsUndo() && maps.Equal(restored.Files, c.byRevision[revisionKey{scope, base}].Files)
	}
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, _ any) (bool, any) {
			switch stable, call := state.(int64), input.(Call); {
			case call.Files == nil:
				return call.Revision == stable, stable
			case call.Outcome == Conflict:
				return !current(*call.Base, stable), stable
			default:
				return current(*call.Base, stable) && call.Revision == stable+1, call.Revision
			}
		},
	}
}

func (c *checker) checkLinearizable(calls []Call, e era) {
	byScope := map[string][]porcupine.Operation{}
	for _, call := range calls {
		if call.Files != nil && call.Base == nil {
			continue
		}
		end := call.End.UnixNano()
		// The database settles whether a publish with no answer happened. When it did stays open.
		if made, found := c.byContent[keyOf(call.Scope, call.Files)]; call.Outcome == Unknown && found {
			call.Revision, end = made[0].Revision, math.MaxInt64
		} else if call.Outcome != Done && call.Outcome != Conflict {
			continue
		}
		byScope[call.Scope] = append(byScope[call.Scope], porcupine.Operation{Input: call, Call: call.Start.UnixNano(), Return: end})
	}
	// An undo is a publish whose end nobody has seen.
	for _, r := range e.releases {
		if r.IsUndo() && r.era == e.number && byScope[r.Scope] != nil {
			undo := Call{Files: r.Files, Base: &r.Previous, Outcome: Done, Revision: r.Revision}
			byScope[r.Scope] = append(byScope[r.Scope], porcupine.Operation{Input: undo, Call: r.Created.UnixNano(), Return: math.MaxInt64})
		}
	}
	for scope, operations := range byScope {
		model := c.register(scope, e.opening.Stable[scope])
		if verdict := porcupine.CheckOperationsTimeout(model, operations, 5*time.Minute); verdict != porcupine.Ok {
			c.flag(NotLinearizable, "porcupine's verdict on the %d calls to %s after %d restores is %s",
				len(operations), scope, e.number, verdict)
		}
	}
}
