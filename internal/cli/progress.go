package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func describeProgress(p adminapi.Progress) string {
	probation := p.Release.Probation
	switch {
	case probation == nil:
		return describeSpread(p)
	case p.State == "undone":
		return describeProbation(*probation)
	}
	return joinSome("; ", describeSpread(p), describeProbation(*probation))
}

func describeSpread(p adminapi.Progress) string {
	applied := fmt.Sprintf("%d of %d applied", p.Applied, p.Live) + when(p.Fetched > 0, ", %d fetched", p.Fetched) + when(p.Rejected > 0, ", %d rejected", p.Rejected)
	missing := joinSome(", ", when(p.CutOff > 0, "%d cut off", p.CutOff), describeUnlisted(p.Unlisted))
	if p.State == "applied" && p.Applied > 0 {
		applied += fmt.Sprintf(" in %.1f s", float64(p.ElapsedMillis)/1000)
	}
	applied = joinSome(", ", when(p.Live > 0 || missing == "", "%s", applied), missing)
	behind := sample(p.OutdatedIDs, p.Outdated, 3)
	outdated := when(p.Outdated > 0, "%d outdated (yet to fetch again: %s)", p.Outdated, behind)
	applied = joinSome(", ", applied, outdated)
	switch rollout := p.Release.Rollout; {
	case p.State == "unheard" && missing == "":
		return joinSome(", ", "no instance is listening", outdated)
	case p.State == "superseded":
		return "a later release has taken its place"
	case rollout != nil && rollout.State == "aborted":
		return describeRollout(*rollout)
	case rollout != nil && rollout.State != "promoted":
		return fmt.Sprintf("%s, offered to %d; %s", applied, p.Offered, describeRollout(*rollout))
	}
	return applied
}

func describeRollout(r adminapi.Rollout) string {
	stage := fmt.Sprintf("stage %d of %d", r.Stage+1, len(r.Plan.Stages))
	if r.Stage >= 0 && r.Stage < len(r.Plan.Stages) {
		stage += aside(r.Plan.Stages[r.Stage])
	}
	switch {
	case r.State == "promoted":
		return joinSome(": ", "rolled out", r.Reason)
	case r.Expired:
		return "ran out at " + stage + ", ended by the server"
	case r.State == "aborted":
		return joinSome(": ", "turned back at "+stage, r.Reason)
	case r.State == "running" && r.BakeUntil != nil && r.Reason == "":
		return fmt.Sprintf("%s bakes until %s", stage, r.BakeUntil.Local().Format(time.TimeOnly))
	}
	return joinSome(": ", r.State+" at "+stage, r.Reason)
}

// details say what describeProgress leaves out.
func details(p adminapi.Progress) []string {
	lines := append(culprits(p), cutOffLines(p.Release.Scope, p.CutOffs)...)
	if p.Stranded > 0 {
		lines = append(lines, "not back on a good release yet: "+sample(p.StrandedIDs, p.Stranded, 20))
	}
	if p.Verdict != nil {
		lines = append(lines, describeVerdict(p.Verdict))
	}
	if p.Release.Probation != nil {
		lines = append(lines, probationDetails(*p.Release.Probation)...)
	}
	return lines
}

// culprits names, each once, the instances that stand in a release's way.
func culprits(p adminapi.Progress) (lines []string) {
	var failures []adminapi.Failure
	told := ""
	if rollout := p.Release.Rollout; rollout != nil {
		failures, told = rollout.Failures, when(p.State == "aborted", "%s", rollout.Reason)
	}
	if probation := p.Release.Probation; probation != nil {
		failures, told = slices.Concat(failures, probation.Failures), probation.Reason
	}
	named := map[string]bool{}
	for _, failure := range failures {
		alreadyTold := strings.Contains(told, failure.Instance) && strings.Contains(told, failure.Reason)
		if !alreadyTold && !named[failure.Instance] {
			lines = append(lines, joinSome(": ", failure.Instance+aside(failure.Kind), failure.Reason))
		}
		named[failure.Instance] = true
	}
	for _, rejection := range p.Rejections {
		if slices.ContainsFunc(rejection.Instances, func(id string) bool { return !named[id] }) {
			lines = append(lines, fmt.Sprintf("rejected by %s: %s", sample(rejection.Instances, rejection.Count, 20), rejection.Reason))
		}
	}
	if len(p.Stragglers) > 0 && p.State == "spreading" {
		lines = append(lines, "no answer from "+sample(p.Stragglers, p.Offered-p.Applied-p.Fetched-p.Rejected, 20))
	}
	return lines
}
