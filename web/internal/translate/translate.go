// Package translate turns the rules' types into the admin API's, and back. It decides nothing.
//
// Where two types have the same fields it converts them directly, so that a new field on either side does not
// compile until someone has decided here what it means for the other.
package translate

import (
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/phrasebook"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

func each[From, To any](list []From, convert func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

// ChangesIn reads the changes of a request.
func ChangesIn(changes []adminapi.Change) (read []release.Change, err error) {
	for _, c := range changes {
		if c.Name, err = wire.OverrideName(c.Name, c.For); err != nil {
			return nil, problem.Refuse(problem.Invalid, "%v", err).At("for")
		}
		read = append(read, release.Change{
			Kind: c.Kind, Name: c.Name, Delete: c.Delete, Content: c.Content, Text: c.Text, Edits: EditsIn(c.Edits),
			Format: c.Format, Charset: c.Charset, Secret: c.Secret, Literal: c.Literal, RenameTo: c.RenameTo,
		})
	}
	return read, nil
}

// EditsIn reads a request's edits of keys.
func EditsIn(edits []adminapi.KeyEdit) []format.Edit {
	return each(edits, func(edit adminapi.KeyEdit) format.Edit { return format.Edit(edit) })
}

// KeysIn reads the keys that a request names.
func KeysIn(keys []adminapi.KeyRef) []release.KeyRef {
	return each(keys, func(key adminapi.KeyRef) release.KeyRef { return release.KeyRef(key) })
}

// Keys is the inverse of [KeysIn].
func Keys(keys []release.KeyRef) []adminapi.KeyRef {
	return each(keys, func(key release.KeyRef) adminapi.KeyRef { return adminapi.KeyRef(key) })
}

// PlanIn reads a request's plan, which may be nil.
func PlanIn(plan *adminapi.Plan) *rollout.Spec {
	if plan == nil {
		return nil
	}
	spec := rollout.Spec{
		Stages: plan.Stages, BakeSeconds: rollout.DefaultBakeSeconds, Manual: plan.Manual, Tolerance: plan.Tolerance,
		TimeoutSeconds: plan.TimeoutSeconds, MaxApplying: plan.MaxApplying,
		ProbationSeconds: plan.ProbationSeconds, RequireVerdict: plan.RequireVerdict,
	}
	if plan.BakeSeconds != nil {
		spec.BakeSeconds = *plan.BakeSeconds
	}
	return &spec
}

// Plan is the inverse of [PlanIn].
func Plan(spec *rollout.Spec) *adminapi.Plan {
	if spec == nil {
		return nil
	}
	return &adminapi.Plan{
		Stages: spec.Stages, BakeSeconds: new(spec.BakeSeconds), Manual: spec.Manual, Tolerance: spec.Tolerance,
		TimeoutSeconds: spec.TimeoutSeconds, MaxApplying: spec.MaxApplying,
		ProbationSeconds: spec.ProbationSeconds, RequireVerdict: spec.RequireVerdict,
	}
}

// PlanPreview describes a plan's stages.
func PlanPreview(stages []rollout.StagePreview) adminapi.PlanPreview {
	return adminapi.PlanPreview{
		Live:   stages[len(stages)-1].Total,
		Stages: each(stages, func(stage rollout.StagePreview) adminapi.StagePreview { return adminapi.StagePreview(stage) }),
	}
}

// SecretKeysIn converts the keys that a request makes secret.
func SecretKeysIn(keys []adminapi.SecretKey) []release.SecretKey {
	return each(keys, func(key adminapi.SecretKey) release.SecretKey { return release.SecretKey(key) })
}

// Findings describes errors and warnings.
func Findings(findings []problem.Finding) []adminapi.Finding {
	return each(findings, func(f problem.Finding) adminapi.Finding {
		return adminapi.Finding{
			Severity: f.Severity, Scope: f.Scope, Name: f.Name, Line: f.Line, Column: f.Column, Key: f.Key,
			Message: f.Message, Waiver: f.Waiver, Phrase: phrasebook.Coded(f.Said()),
		}
	})
}

// Rows describes a comparison.
func Rows(rows []release.Row) []adminapi.Row {
	return each(rows, func(row release.Row) adminapi.Row {
		cells := each(row.Cells, func(cell release.Cell) adminapi.Cell { return adminapi.Cell(cell) })
		return adminapi.Row{KeyRef: adminapi.KeyRef(row.KeyRef), Differs: row.Differs, Cells: cells}
	})
}

// Match describes what a search has found in a scope.
func Match(scope string, match release.Match) adminapi.Match {
	return adminapi.Match{
		KeyRef: adminapi.KeyRef(match.KeyRef), Scope: scope, Line: match.Line, Value: match.Value, Secret: match.Secret,
		Comment: match.Comment, InheritedFrom: match.From,
	}
}

// Problem describes a refusal.
func Problem(refusal *problem.Error) *adminapi.Problem {
	described := adminapi.Refuse(refusal.Code, "%s", refusal.Detail)
	described.Findings, described.Suggestions = Findings(refusal.Findings), refusal.Suggestions
	described.Phrase = phrasebook.Coded(refusal.Phrased())
	if refusal.Field != "" {
		described.Fields = []adminapi.FieldProblem{{Field: refusal.Field, Phrase: phrasebook.Describe(refusal.Phrased())}}
	}
	if conflicts, has := refusal.Evidence.([]release.EntryDiff); has {
		described.Conflicts = each(conflicts, entryDiff)
	}
	return described
}

// Diffs describes the diffs of one answer. It remembers in which scope each has been sent, and sends it only there.
type Diffs map[release.Look]string

// Of describes one scope's part.
func (sent Diffs) Of(scope string, diffs []release.EntryDiff) []adminapi.EntryDiff {
	return each(diffs, func(diff release.EntryDiff) adminapi.EntryDiff {
		first, repeated := sent[diff.Look]
		if repeated {
			diff.TextsWithheld = diff.TextsWithheld || diff.OldText != nil
			diff.Unified, diff.Keys, diff.OldText, diff.NewText = "", nil, nil, nil
		} else if diff.Look != (release.Look{}) {
			sent[diff.Look] = scope
		}
		described := entryDiff(diff)
		described.SameAs = first
		if diff.TextsWithheld {
			described.More = release.Place(scope, diff.Ref)
		}
		return described
	})
}

// CheckFocus refuses a focus that names none of an answer's diffs, which would then all read as empty.
func CheckFocus(focus string, scopes ...adminapi.ScopeOutcome) error {
	if focus == "" {
		return nil
	}
	for _, scope := range scopes {
		for _, diff := range scope.Diff {
			if release.Place(scope.Scope, diff.Ref) == focus {
				return nil
			}
		}
	}
	return problem.Refuse(problem.NotFound, "this diff has no entry %.200q: give focus the value of an entry's more", focus)
}

func entryDiff(diff release.EntryDiff) adminapi.EntryDiff {
	return adminapi.EntryDiff{
		Ref: diff.Ref, Change: diff.Change, Format: diff.Format, Secret: diff.Secret, Emptied: diff.Emptied,
		Notes: each(diff.Notes, problem.Phrase.String), NotePhrases: each(diff.Notes, phrasebook.Describe),
		Unified: diff.Unified, OldText: diff.OldText, NewText: diff.NewText,
		From: diff.From, Edited: diff.Edited, UsedBy: diff.UsedBy, Purged: diff.Purged, For: diff.For,
		Keys: each(diff.Keys, func(key format.KeyChange) adminapi.KeyDiff { return adminapi.KeyDiff(key) }),
	}
}
