package cli

import (
	"regexp"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// terms is what a schedule or a change request said besides its changes.
type terms struct {
	amend              int64
	review             bool
	message            string
	plan               *adminapi.Plan
	atOnce             bool
	probationSeconds   *float64
	at                 *time.Time
	revertAfterSeconds int64
}

// offerAgain prints the command that publishes a scope's draft on the same terms.
func (c *invocation) offerAgain(scope string, t terms) {
	late := t.at != nil && t.at.Before(time.Now())
	if late {
		c.out.line("Its time, %s, has passed: to send it later, put a new --at in place of --now.", clock(*t.at))
		t.at = nil
	}
	c.out.line("To send it again: rollcall draft publish %s", joinSome(" ", scope, t.flags(), when(late, "--now")))
}

func (t terms) flags() string {
	flags := []string{
		when(t.amend != 0, "--amend %d", t.amend), when(t.review, "--review"),
		when(t.message != "", "-m %s", shellWord(t.message)), when(t.atOnce, "--at-once"),
	}
	if plan := t.plan; plan != nil {
		flags = append(flags, "--stages "+shellWord(strings.Join(plan.Stages, ",")))
		if plan.BakeSeconds != nil {
			flags = append(flags, "--bake "+seconds(*plan.BakeSeconds).String())
		}
		timeout := seconds(plan.TimeoutSeconds)
		flags = append(flags, when(plan.Manual, "--manual"), when(plan.Tolerance > 0, "--tolerance %d", plan.Tolerance),
			when(timeout > 0 && timeout != defaultAnswerTimeout, "--answer-timeout %s", timeout),
			when(plan.MaxApplying > 0, "--max-applying %d", plan.MaxApplying),
			when(plan.RequireVerdict, "--require-verdict"))
		if t.probationSeconds == nil {
			t.probationSeconds = plan.ProbationSeconds
		}
	}
	if t.probationSeconds != nil {
		flags = append(flags, "--probation "+seconds(*t.probationSeconds).String())
	}
	if t.at != nil {
		flags = append(flags, "--at "+t.at.Local().Format(time.RFC3339))
	}
	revertAfter := time.Duration(t.revertAfterSeconds) * time.Second
	return joinSome(" ", append(flags, when(revertAfter > 0, "--revert-after %s", revertAfter))...)
}

var plainWord = regexp.MustCompile(`^[\w%+,./:@-][\w%+,./:=@-]*$`)

// shellWord quotes text as one word of a POSIX shell.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
