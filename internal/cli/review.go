package cli

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (p *program) protection() *cobra.Command {
	return group("protection", "Make publishes to some scopes need a review", "PATTERN is an env of all apps, such as prod, or like 'shop/*/prod'. You must own all that it matches.",
		p.command(spec{use: "set PATTERN", short: "Protect the scopes that match", examples: []string{"protection set prod"}}, func(c *invocation) error {
			return show(c, adminapi.Protect, withBody(adminapi.ProtectionRequest{Scope: c.args[0]}), func(made adminapi.Protection) { c.out.line("%s: protected", made.Scope) })
		}),
		p.command(spec{use: "list", short: "List what is protected", examples: []string{"protection list"}}, func(c *invocation) error {
			return show(c, adminapi.ListProtections, adminapi.None{}, func(list adminapi.ProtectionList) {
				c.table("Nothing is protected.", "SCOPES\tSINCE\tBY", rowsOf(list.Protections, func(p adminapi.Protection) []string { return []string{p.Scope, clock(p.CreatedAt), p.CreatedBy} }))
			})
		}),
		p.command(spec{use: "lift PATTERN", short: "Lift a protection", examples: []string{"protection lift prod"}}, func(c *invocation) error {
			return confirm(c, adminapi.Unprotect, adminapi.ProtectionQuery{Scope: c.args[0]}, "%s: the protection is lifted", c.args[0])
		}))
}

const reviewHeader = "ID\tSTATE\tSCOPES\tAUTHOR\tUPDATED\tMESSAGE"

func reviewRow(r adminapi.Review) []string {
	state := reviewState(r) +
		aside(when(r.Unchecked, "not checked"), when(r.WaitsForCaller || r.BackWithCaller, "waits for you"))
	notes := []string{r.Message, describeRejection(r.Rejection), describeAttempts(r)}
	if r.Blocked != nil {
		notes = append(notes, shorten(r.Blocked.Detail))
	}
	return []string{
		strconv.FormatInt(r.ID, 10), state, sample(r.Scopes, len(r.Scopes), 3), r.Author, clock(r.UpdatedAt),
		joinSome("; ", notes...),
	}
}

func reviewState(r adminapi.Review) string {
	if r.Blocked != nil {
		return "blocked"
	}
	return r.State
}

func describeRejection(note *adminapi.ReviewNote) string {
	if note == nil {
		return ""
	}
	return joinSome(": ", "rejected by "+note.Author, note.Text)
}

func describeAttempts(r adminapi.Review) string {
	return joinSome("; ", when(r.Next != 0, "tried again as change request %d", r.Next),
		when(r.Previous != 0, "follows change request %d", r.Previous))
}

func (p *program) review() *cobra.Command {
	var query adminapi.ReviewQuery
	list := p.command(spec{
		use: "list", short: "List the change requests that are pending, and yours that were rejected",
		examples: []string{"review list"},
	}, func(c *invocation) error {
		return show(c, adminapi.ListReviews, query, func(list adminapi.ReviewList) {
			rows := rowsOf(append(list.Rejected, list.Reviews...), reviewRow)
			c.table("There are no change requests.", reviewHeader, rows)
			c.noteMore(list.More)
		})
	})
	list.Flags().BoolVar(&query.All, "all", false, "include those that are closed")
	list.Flags().StringVar(&query.Scope, "scope", "", "only the scopes that match `PATTERN`")
	list.Flags().IntVar(&query.Limit, "limit", 50, "list at most `N`")
	return group("review", "Read, approve and publish change requests", "A publish to a protected scope, or one with --review, becomes a change request.", list,
		p.command(spec{use: "show ID", short: "Show a change request with its diff and its discussion", examples: []string{"review show 12"}}, func(c *invocation) error {
			id, err := parseID(c.args[0])
			if err != nil {
				return err
			}
			return show(c, adminapi.GetReview, adminapi.ReviewDetailQuery{IDPath: id}, c.printReview)
		}),
		p.reviewStep("comment", "Add a comment", " -m 'Why 20?'"),
		p.reviewApprove(),
		p.reviewStep("reject", "Reject a change request", " -m 'Not during the sale'"),
		p.reviewStep("withdraw", "Withdraw a change request of yours", ""),
		p.reviewStep("draft", "Copy a change request of yours into your draft, to send it again", ""),
		p.reviewStep("dismiss", "Take a rejected change request of yours off your list", ""),
		p.reviewPublish())
}

func (c *invocation) actOnReview(step adminapi.ReviewAction) (adminapi.ReviewDetail, error) {
	id, err := parseID(c.args[0])
	if err != nil {
		return adminapi.ReviewDetail{}, err
	}
	return call(c, adminapi.ActOnReview, adminapi.ReviewBody{IDPath: id, Body: step})
}

func (c *invocation) showStep(step adminapi.ReviewAction) error {
	detail, err := c.actOnReview(step)
	if err != nil {
		return err
	}
	return c.print(detail, func() {
		c.out.line("change request %d: %s%s", detail.ID, reviewState(detail.Review),
			aside(when(step.Action == "draft", "copied into your draft"), when(step.Action == "dismiss", "dismissed"),
				when(len(detail.Unapproved) > 0, "lacks an approval for %s", strings.Join(detail.Unapproved, ", "))))
		if step.Action == "draft" {
			c.offerReviewAgain(detail)
		}
	})
}

// offerReviewAgain amends a request that is pending, and follows any other with a new one.
func (c *invocation) offerReviewAgain(r adminapi.ReviewDetail) {
	again := terms{
		review: true, message: r.Message, plan: r.Plan, atOnce: r.AtOnce, probationSeconds: r.ProbationSeconds,
		at: r.At, revertAfterSeconds: r.RevertAfterSeconds,
	}
	isInherited := func(s adminapi.ScopeOutcome) bool { return s.Inherited }
	targets := slices.DeleteFunc(slices.Clone(r.Outcome.Scopes), isInherited)
	if len(targets) == 1 && (r.State == "open" || r.State == "approved") {
		again.amend, again.review = r.ID, false
	}
	for _, target := range targets {
		c.offerAgain(target.Scope, again)
	}
}

func (p *program) reviewStep(action, short, example string) *cobra.Command {
	step := adminapi.ReviewAction{Action: action}
	command := p.command(spec{use: action + " ID", short: short, examples: []string{"review " + action + " 12" + example}}, func(c *invocation) error { return c.showStep(step) })
	if action != "draft" && action != "dismiss" {
		command.Flags().StringVarP(&step.Text, "message", "m", "", "say `TEXT`")
	}
	return command
}

func (p *program) reviewApprove() *cobra.Command {
	step := adminapi.ReviewAction{Action: "approve"}
	command := p.command(spec{
		use: "approve ID", short: "Approve someone else's change request",
		long:     "With the stamp that 'review show' printed, it is refused if the diff or the plan has changed\nsince. Without one it prints what it approves.",
		examples: []string{"review approve 12 --stamp 6f1ed002ab5595859014ebf0951522d9"},
	}, func(c *invocation) error {
		if step.Stamp == "" {
			id, err := parseID(c.args[0])
			if err != nil {
				return err
			}
			detail, err := call(c, adminapi.GetReview, adminapi.ReviewDetailQuery{IDPath: id})
			if err != nil {
				return err
			}
			if step.Stamp = detail.Stamp; !c.json && slices.Contains(detail.Actions, step.Action) {
				c.printChanges(detail.Outcome)
			}
		}
		return c.showStep(step)
	})
	command.Flags().StringVar(&step.Stamp, "stamp", "", "the `STAMP` of what you have read")
	command.Flags().StringVarP(&step.Text, "message", "m", "", "say `TEXT`")
	return command
}

func (p *program) reviewPublish() *cobra.Command {
	var flags releaseFlags
	command := p.command(spec{use: "publish ID", short: "Publish an approved change request", examples: []string{"review publish 12 --wait"}}, func(c *invocation) error {
		detail, err := c.actOnReview(adminapi.ReviewAction{Action: "publish"})
		if err != nil {
			return err
		}
		if detail.State == "scheduled" && flags.wait {
			return cmp.Or((&releaseFlags{}).report(c, detail.Outcome), errors.New("no instance has it: it is scheduled"))
		}
		if len(detail.Outcome.Scopes) == 0 && detail.Outcome.Hidden == 0 {
			c.log.line("The stable release has these changes already.")
		}
		return flags.report(c, detail.Outcome)
	})
	flags.waitFlags.add(command)
	return command
}

func (c *invocation) printReview(r adminapi.ReviewDetail) {
	c.out.line("change request %d by %s: %s%s", r.ID, r.Author, reviewState(r.Review), aside(when(r.Rollback, "a rollback"),
		when(r.At != nil, "goes out at %s", clockOr(r.At, "")),
		describeRevert(r.RevertAfterSeconds), describeProbationAsked(r.ProbationSeconds),
		when(r.Schedule != 0, "schedule %d", r.Schedule)))
	for _, line := range []string{
		r.Message, describeRejection(r.Rejection),
		joinSome(", ", describeAttempts(r.Review), describeRejection(r.PreviousRejection)),
		when(r.Stamp != "", "stamp %s", r.Stamp),
		when(len(r.Unapproved) > 0, "lacks an approval for %s", strings.Join(r.Unapproved, ", ")),
	} {
		if line != "" {
			c.out.line("%s", line)
		}
	}
	if r.Blocked != nil {
		c.out.line("cannot be published: %s", r.Blocked.Detail)
	}
	c.printChanges(r.Outcome)
	for _, note := range r.Notes {
		if note.Kind == "publish" && r.At != nil && note.At.Before(*r.At) {
			note.Kind = "schedule"
		}
		c.out.line("%s %s: %s", clock(note.At), note.Author, joinSome(": ", note.Kind+aside(when(note.Void, "void")), note.Text))
	}
}

func (c *invocation) printChanges(outcome adminapi.Outcome) {
	for _, warning := range outcome.Warnings {
		c.log.line("warning: %s", warning)
	}
	diffs := newScopeDiffs(c.out)
	for _, scope := range outcome.Scopes {
		if scope.Changed || scope.CatchesUp {
			diffs.print(scope.Scope+describeWay(scope)+":", scope)
		}
	}
	if outcome.Hidden > 0 {
		c.out.line("It also reaches %s that you may not read.", count(outcome.Hidden, "scope"))
	}
}
