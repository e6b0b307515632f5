package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// draftFlags belong to the publish of a draft, which may remember the terms of what it was taken from.
type draftFlags struct {
	publishFlags
	now, forGood bool
}

func (f *draftFlags) add(command *cobra.Command) {
	f.publishFlags.add(command)
	command.Flags().BoolVar(&f.now, "now", false, "publish now what was taken back with a time")
	command.Flags().BoolVar(&f.forGood, "for-good", false, "never revert what was taken back as a temporary change")
}

// resume fills in what the flags leave open from the schedule that the draft was taken from, and says so.
// Of a change request's terms it only warns, since scripts send such a draft with flags of their own.
func (f *draftFlags) resume(c *invocation, source *adminapi.DraftSource) error {
	switch {
	case f.now && f.at.value != nil:
		return usagef("--now excludes --at")
	case f.forGood && c.flags.Changed("revert-after"):
		return usagef("--for-good excludes --revert-after")
	case source == nil:
		return nil
	}
	open := f.leftOpen(c, termsOf(*source))
	if len(source.Schedules) == 0 {
		if lost := (terms{at: open.at, revertAfterSeconds: open.revertAfterSeconds}).flags(); lost != "" {
			c.log.line("warning: your draft was taken from %s, but this publish goes without its %s",
				spellSources(*source), lost)
		}
		return nil
	}
	if open.at != nil && open.at.Before(time.Now()) {
		return fmt.Errorf("your draft was taken from %s, whose time, %s, has passed: give a new --at, or --now",
			spellSources(*source), clock(*open.at))
	}
	if kept := open.flags(); kept != "" {
		c.log.line("Your draft was taken from %s, and keeps its %s", spellSources(*source), kept)
	}
	f.remembered = open
	return nil
}

// leftOpen is those of the terms that no flag overrides. It leaves review to the flags and to protection.
func (f *draftFlags) leftOpen(c *invocation, all terms) (open terms) {
	if !c.flags.Changed("message") {
		open.message = all.message
	}
	if !c.flags.Changed("at-once") && !planGiven(c.flags) {
		open.plan, open.atOnce = all.plan, all.atOnce
	}
	if !c.flags.Changed("probation") {
		open.probationSeconds = all.probationSeconds
	} else if open.plan != nil {
		open.plan.ProbationSeconds = f.probation.value()
	}
	if !f.now && f.at.value == nil {
		open.at = all.at
	}
	if !f.forGood && f.revertAfter == 0 {
		open.revertAfterSeconds = all.revertAfterSeconds
	}
	return open
}

// fill gives a request those of the terms that it does not have.
func (t terms) fill(request *adminapi.PublishRequest) {
	request.Message = cmp.Or(request.Message, t.message)
	request.Plan, request.AtOnce = cmp.Or(request.Plan, t.plan), request.AtOnce || t.atOnce
	request.ProbationSeconds = cmp.Or(request.ProbationSeconds, t.probationSeconds)
	request.At = cmp.Or(request.At, t.at)
	request.RevertAfterSeconds = cmp.Or(request.RevertAfterSeconds, t.revertAfterSeconds)
}

func termsOf(s adminapi.DraftSource) terms {
	return terms{
		amend: s.Amend, review: s.Review, message: s.Message, plan: s.Plan, atOnce: s.AtOnce,
		probationSeconds: s.ProbationSeconds, at: s.At, revertAfterSeconds: s.RevertAfterSeconds,
	}
}

func spellSources(source adminapi.DraftSource) string {
	var names []string
	for _, id := range source.Schedules {
		names = append(names, fmt.Sprintf("schedule %d", id))
	}
	for _, id := range source.Reviews {
		names = append(names, fmt.Sprintf("change request %d", id))
	}
	return joinSome(" and ", names...)
}
