package history

import (
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// register is a scope whose publishes all name a base and touch the same file. Its state is the stable revision.
var register = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, _ any) (bool, any) {
		switch stable, call := state.(int64), input.(Call); {
		case call.Files == nil:
			return call.Revision == stable, stable
		case call.Outcome == Conflict:
			return *call.Base != stable, stable
		default:
			return *call.Base == stable && call.Revision == stable+1, call.Revision
		}
	},
}

func (c *checker) checkLinearizable(calls []Call) {
	byScope := map[string][]porcupine.Operation{}
	for _, call := range calls {
		if call.Files != nil && call.Base == nil {
			continue
		}
		end := call.End.UnixNano()
		// The database settles whether a publish with no answer happened. When it did stays open.
		if made, found := c.byContent[keyOf(call.Scope, call.Files)]; call.Outcome == Unknown && found {
			call.Revision, end = made.Revision, math.MaxInt64
		} else if call.Outcome != Done && call.Outcome != Conflict {
			continue
		}
		byScope[call.Scope] = append(byScope[call.Scope], porcupine.Operation{Input: call, Call: call.Start.UnixNano(), Return: end})
	}
	for scope, operations := range byScope {
		if verdict := porcupine.CheckOperationsTimeout(register, operations, 5*time.Minute); verdict != porcupine.Ok {
			c.flag(NotLinearizable, "porcupine's verdict on the %d calls to %s is %s", len(operations), scope, verdict)
		}
	}
}
