package cli

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestTermsAreSpelledAsFlagsForAShell(t *testing.T) {
	plan := &adminapi.Plan{
		Stages: []string{"zone=a", "50%"}, BakeSeconds: new(0.0), Manual: true, Tolerance: 2, TimeoutSeconds: 30,
		MaxApplying: 3, RequireVerdict: true, ProbationSeconds: new(0.0),
	}
	for want, given := range map[string]terms{
		``:                             {},
		`--review -m 'Ann'\''s $sale'`: {review: true, message: "Ann's $sale"},
		`--amend 4 --at-once --revert-after 1m30s`: {amend: 4, atOnce: true, revertAfterSeconds: 90},
		`--stages zone=a,50% --bake 0s --manual --tolerance 2 --answer-timeout 30s --max-applying 3 ` +
			`--require-verdict --probation 0s`: {plan: plan},
	} {
		if got := given.flags(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
