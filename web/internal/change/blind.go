package change

import (
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// MarkBlind makes each write over a secret count as a change in own, unless the writer may reveal the secrets of the
// scope and its ancestors. named are the entries of the changes.
func (in Intake) MarkBlind(stable release.Snapshot, own release.Set, changes []release.Change, named []wire.Ref) error {
	if in.Writer.CheckRevealsLine(in.Scope.Name(), stable.Ancestors, "") == nil {
		return nil
	}
	var layers release.Layers
	for i, change := range changes {
		writes := change.Content != nil || change.Text != nil || len(change.Edits) > 0
		if !writes || !stable.Resolved[named[i]].Sensitive() {
			continue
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

// isTentative is false where a wrong guess at a secret would be published at once, and so cannot be tried out.
func (w *Work) isTentative() bool {
	intent := w.planner.plan.Intent
	needsReview := intent.wantsReview() || w.Protected() && intent.Emergency == ""
	return intent.dryRun || intent.At != nil || needsReview || !w.planner.asker.Can(access.Publish, w.Scope.Name())
}
