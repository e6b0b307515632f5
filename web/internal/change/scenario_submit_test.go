package change_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/scenario"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// ask submits an intent or, with --dry-run, prints its diffs. --audience=USER words refusals for that user.
func (w *world) ask(s *scenario.Step, intent change.Intent) error {
	by := change.Authority{Caller: w.caller(s), DryRun: s.Has("dry-run")}
	if s.Has("audience") {
		by.Audience = w.directory.User(s.Text("audience")).Sees
	}
	if !by.DryRun {
		return w.submit(s, by, intent)
	}
	result, err := w.preview(s, by, intent)
	if err == nil {
		printResult(s, by, result)
	}
	return err
}

// preview fails the scenario if it has changed the store.
func (w *world) preview(s *scenario.Step, by change.Authority, intent change.Intent) (result change.Result, err error) {
	before := w.counters(s)
	result.Plan, err = w.changer.Preview(s.Context(), by, intent, "")
	if err == nil {
		result.Decision, err = change.Authorize(result.Plan, by)
	}
	if after := w.counters(s); after != before {
		s.Fatalf("a preview moved the store's counters from %+v to %+v", before, after)
	}
	return result, err
}

// submit previews each intent first, so that every step of every scenario shows that a preview and its commit agree.
func (w *world) submit(s *scenario.Step, by change.Authority, intent change.Intent) error {
	w.hear(s)
	foreseen := outline(w.preview(s, by, intent))
	w.announced = nil
	result, err := w.changer.Submit(s.Context(), by, intent, func(writer *change.Writer) error {
		if writer.Decision == change.Now {
			return writer.Release()
		}
		if writer.Release() == nil {
			s.Fatalf("a plan that is not cleared to go out now was released")
		}
		if writer.Decision == change.ForReview {
			w.openRequest(s, writer)
		}
		return nil
	})
	if done := outline(result, err); done != foreseen {
		s.Fatalf("the preview was\n%s\nbut the commit was\n%s", foreseen, done)
	}
	if err != nil {
		return err
	}
	if result.Decision == change.Now {
		w.checkReleased(s, result)
	}
	printResult(s, by, result)
	return nil
}

// checkReleased holds the store and the announcements against the plan.
func (w *world) checkReleased(s *scenario.Step, result change.Result) {
	for _, step := range result.Plan.Steps {
		if !step.Changed {
			continue
		}
		name := step.Scope.Name().String()
		scope := w.scope(s, name)
		held := scope.Stable
		if step.Stages != nil && !result.Deserted[step.Scope.Name()] {
			held = scope.Candidate
		}
		switch {
		case held != step.Revision:
			s.Fatalf("%s has r%d where the plan has r%d", name, held, step.Revision)
		case !slices.Contains(result.Made, store.Made{Scope: name, Revision: step.Revision}):
			s.Fatalf("r%d of %s is not among the releases made: %v", step.Revision, name, result.Made)
		case !slices.Contains(store.IDs(w.announced), scope.ID):
			s.Fatalf("%s was not announced", name)
		}
		row, watched, err := w.store.With(s.Context()).Probation(scope.ID, step.Revision)
		s.Must(err)
		stored := probation.Terms{Length: time.Duration(row.Length) * time.Millisecond, Exempt: row.Exempt}
		if stored != step.Probation || watched && (row.State == probation.Staged) != (scope.Candidate != 0) {
			s.Fatalf("%s has the probation %+v where the plan has %+v", name, row, step.Probation)
		}
	}
}

// outline is all that a preview and a commit must have in common.
func outline(result change.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	lines := []string{fmt.Sprintf("decision %d, fingerprint %s", result.Decision, result.Plan.Fingerprint)}
	for _, step := range result.Plan.Steps {
		lines = append(lines, describeStep(step))
	}
	return strings.Join(lines, "\n")
}

// printResult prints every step, also of scopes that the caller does not see: the plan is the same for all callers.
func printResult(s *scenario.Step, by change.Authority, result change.Result) {
	plan := result.Plan
	switch {
	case result.Review != 0:
		s.Printf("becomes change request %d:", result.Review)
	case result.Decision == change.ForReview:
		s.Printf("would become a change request:")
	case result.Decision == change.Later:
		s.Printf("for later:")
	}
	for _, step := range plan.Steps {
		s.Printf("%s", describeStep(step))
		if result.Deserted[step.Scope.Name()] {
			s.Printf("  at once, having no instance")
		}
		for _, diff := range step.Diff {
			s.PrintHunks(diff)
		}
	}
	for _, ref := range plan.KeptSecrets {
		if slices.Contains(plan.StayDeleted, ref) {
			s.Printf("%s stays deleted", ref)
		} else {
			s.Printf("kept %s", ref)
		}
	}
	for _, key := range plan.Skipped {
		s.Printf("skipped %s", scenario.SpellKey(key))
	}
	s.PrintWarnings(slices.Concat(plan.Warnings(by.Caller.Sees), result.Warnings))
	if s.Has("fingerprint") {
		s.Printf("fingerprint %s", plan.Fingerprint)
	}
}

func describeStep(step change.Step) string {
	switch {
	case step.CatchesUp:
		return fmt.Sprintf("%s catches up later: %s", step.Scope.Name(), scenario.Summarize(step.Diff))
	case !step.Changed && step.Aborted != 0:
		return fmt.Sprintf("%s aborts r%d, and stays at r%d", step.Scope.Name(), step.Aborted, step.Revision)
	case !step.Changed:
		return fmt.Sprintf("%s stays at r%d", step.Scope.Name(), step.Revision)
	}
	var notes remarks
	notes.add(step.Created, "new")
	notes.add(step.Inherited, "inherited")
	notes.add(step.Protected, "protected")
	if step.Extends != nil {
		notes.add(true, "extends %v", *step.Extends)
	}
	if step.Stages != nil {
		notes.add(true, "in stages %v", step.Stages.Stages)
	}
	notes.add(step.Probation.Length > 0, "watched for %s", step.Probation.Length)
	notes.add(step.Probation.Exempt != "", "exempt: %s", step.Probation.Exempt)
	return fmt.Sprintf("%s r%d%s: %s", step.Scope.Name(), step.Revision, scenario.Aside(notes), scenario.Summarize(step.Diff))
}

type remarks []string

func (r *remarks) add(applies bool, format string, args ...any) {
	if applies {
		*r = append(*r, fmt.Sprintf(format, args...))
	}
}
