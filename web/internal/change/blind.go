package change

import (
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// MarkBlind makes each write over a secret count as a change in own, unless the writer may reveal the secrets of the
// scope and its ancestors. named are the entries of the changes.
func (in Intake) MarkBlind(stable release.Snapshot, own release.Set, changes []release.Change, named []wire.Ref) error {
	if in.MayReveal(stable) {
		return nil
	}
	sources := release.RenamesBetween(stable.Own, own).Inverse()
	stable = stable.Named(own)
	var layers release.Layers
	for i, change := range changes {
		writes := change.Content != nil || change.Text != nil || len(change.Edits) > 0
		if !writes || !stable.Resolved.At(named[i]).Sensitive() {
			continue
		}
		// A diff says whether a renamed secret has kept its value, which would confirm a guess.
		if from, renamed := sources[named[i]]; renamed && stable.Own[named[i]].Secret {
			return RefuseRenamedGuess(from)
		}
		if layers == nil {
			var err error
			if layers, err = in.Queries.Layers(stable.Ancestors, stable.Own); err != nil {
				return err
			}
		}
		layers.MarkBlind(stable.Resolved, own, named[i])
	}
	return nil
}

// MayReveal says whether the writer may reveal the secrets of the scope and its ancestors.
func (in Intake) MayReveal(stable release.Snapshot) bool {
	return in.Writer.CheckRevealsLine(in.Scope.Name(), stable.Ancestors, "") == nil
}

// RefuseRenamedGuess refuses to both rename and write a secret, to someone who may not reveal it.
func RefuseRenamedGuess(secret wire.Ref) error {
	const text = "only someone who may reveal %s can rename it and change it at once: publish one, and then the other"
	return problem.Refuse(problem.Invalid, text, secret)
}

// isTentative is false where a wrong guess at a secret would be published at once, and so cannot be tried out.
func (w *Work) isTentative() bool {
	intent := w.planner.plan.Intent
	needsReview := intent.wantsReview() || w.Protected() && intent.Emergency == ""
	return intent.dryRun || intent.At != nil || needsReview || !w.planner.asker.Can(access.Publish, w.Scope.Name())
}
