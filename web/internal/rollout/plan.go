// Package rollout decides who gets a release, and when its rollout advances or turns back.
// It is a pure state machine: callers give it the time and the instances, and store what it returns.
package rollout

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
)

// DefaultBakeSeconds is the bake of a plan that is given with none.
const DefaultBakeSeconds = 60

const (
	defaultTimeoutSeconds = 120
	everyone              = "100%"
	maxStageSize          = 16 << 10
)

// Spec is a plan as someone wrote it.
type Spec struct {
	// Stages are counts, percentages or selectors.
	Stages []string
	// BakeSeconds is how long a stage must stay well after all of it has applied the release.
	BakeSeconds float64
	// Manual waits for a person after each stage but the last.
	Manual bool
	// Tolerance is how many instances may fail before the rollout turns back.
	Tolerance int
	// TimeoutSeconds is how long an instance may take to answer.
	TimeoutSeconds float64
	// MaxApplying caps the instances that are applying at once, unless it is 0.
	MaxApplying int
	// ProbationSeconds is how long the release can be undone after its rollout, or nil for the server's time.
	ProbationSeconds *float64
	// RequireVerdict passes no stage on too little data.
	RequireVerdict bool
}

// Plan is a checked plan. Its last stage takes every instance.
type Plan struct {
	Spec
	stages []stage
}

// stage either fills a quota or takes the instances that it matches.
type stage struct {
	quota   func(live int) int
	matches func(Instance) bool
}

// ParsePlan checks a plan and fills in its defaults.
func ParsePlan(given Spec) (Plan, error) {
	plan := Plan{Spec: given}
	plan.TimeoutSeconds = cmp.Or(plan.TimeoutSeconds, defaultTimeoutSeconds)
	plan.Stages = nil
	for _, text := range given.Stages {
		plan.Stages = append(plan.Stages, strings.TrimSpace(text))
	}
	if at := slices.Index(plan.Stages, everyone); at < 0 {
		plan.Stages = append(plan.Stages, everyone)
	} else if at < len(plan.Stages)-1 {
		return Plan{}, problem.Refuse(problem.Invalid, "no stage can follow %s", everyone).At("stages")
	}
	for _, text := range plan.Stages {
		parsed, err := parseStage(text)
		if err != nil {
			return Plan{}, problem.Refuse(problem.Invalid, "stage %.100q: %v", text, err).At("stages")
		}
		plan.stages = append(plan.stages, parsed)
	}
	return plan, nil
}

func (p Plan) bake() time.Duration    { return time.Duration(p.BakeSeconds * float64(time.Second)) }
func (p Plan) timeout() time.Duration { return time.Duration(p.TimeoutSeconds * float64(time.Second)) }

func parseStage(text string) (stage, error) {
	if len(text) > maxStageSize || strings.ContainsFunc(text, unicode.IsControl) {
		return stage{}, problem.Errorf("a stage is one line of at most %d KiB", maxStageSize>>10)
	}
	if selector.Looks(text) {
		chosen, err := selector.Parse(text)
		return stage{matches: func(instance Instance) bool { return chosen.Matches(instance.Who()) }}, err
	}
	if number, found := strings.CutSuffix(text, "%"); found {
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || math.IsNaN(percent) || percent <= 0 || percent > 100 {
			return stage{}, problem.Errorf("a percentage is above 0 and at most 100")
		}
		// Rounding up gives a small fleet one instance. The margin keeps 7% of 100 from becoming 8.
		return stage{quota: func(live int) int { return max(1, int(math.Ceil(percent*float64(live)/100-1e-9))) }}, nil
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return stage{}, problem.Errorf("write a count (3), a percentage (10%%), labels (zone=a+tier=web), " +
			"ids (id:web1+web2) or addresses (addr:10.1.0.0/16)")
	}
	return stage{quota: func(int) int { return count }}, nil
}
