package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) status() *cobra.Command {
	var query adminapi.InstanceQuery
	states := []string{
		"live", "applied", "fetched", "outdated", "pending", "rejected", "cut_off", "gone", "lagging", "drifted",
		"unhealthy", "crashed", "old-token", "misses-overrides",
	}
	command := p.command(spec{
		use: "status SCOPE", short: "Call the roll: which instance runs which revision",
		examples: []string{"status shop/prod", "status shop/prod --state rejected", "status shop/prod --match zone=a --json"},
	}, func(c *invocation) error {
		if query.State == "cut-off" || query.State == "cut off" {
			query.State = string(wire.CutOff)
		}
		if query.State != "" && !slices.Contains(states, query.State) {
			return usagef("--state is one of %s", strings.Join(states, ", "))
		}
		query.ScopePath = c.scope
		roll, err := c.wholeRoll(query)
		if err != nil {
			return err
		}
		history, err := call(c, adminapi.ListReleases, adminapi.HistoryQuery{ScopePath: c.scope, Limit: 50})
		if err != nil {
			return err
		}
		return c.print(roll, func() { c.printRoll(roll, probationLines(history)) })
	})
	command.Flags().StringVar(&query.State, "state", "", "list only instances in this `STATE`: "+strings.Join(states, ", "))
	command.Flags().StringVar(&query.Text, "match", "", "list only instances with this `TEXT` in their id, host, address or a KEY=VALUE label")
	completeFlag(command, "state", oneOf(states...))
	return command
}

// wholeRoll reads every page. An instance whose state moves it to another page meanwhile is listed once.
func (c *invocation) wholeRoll(query adminapi.InstanceQuery) (adminapi.RollCall, error) {
	instances := []adminapi.Instance{}
	seen := map[[2]string]bool{}
	for query.Limit = 10000; ; query.Offset += query.Limit {
		roll, err := call(c, adminapi.ListInstances, query)
		if err != nil {
			return roll, err
		}
		for _, instance := range roll.Instances {
			if key := [2]string{instance.Token, instance.ID}; !seen[key] {
				seen[key], instances = true, append(instances, instance)
			}
		}
		if len(roll.Instances) == 0 || query.Offset+query.Limit >= roll.Total {
			roll.Instances = instances
			return roll, nil
		}
	}
}

func (c *invocation) printRoll(roll adminapi.RollCall, remarks []string) {
	c.printTrouble(roll.Stale)
	c.out.line("%s: %s%s; %s", c.scope.Scope(), cmp.Or(revisionName(roll.Revision), "no release"),
		when(roll.Candidate > 0, ", rolling out r%d", roll.Candidate), describeCounts(roll.Counts))
	if unlisted := roll.Counts.Unlisted; unlisted > 0 {
		remarks = append(remarks, "not listed, because their token has too many instances: "+sample(roll.Unlisted, unlisted, 20))
	}
	for _, remark := range append(cutOffLines(c.scope.Scope().String(), roll.CutOffs), remarks...) {
		c.out.line("%s", remark)
	}
	if roll.OldToken > 0 {
		c.out.line("Still on the old token: %s", count(roll.OldToken, "instance"))
	}
	c.printTokenWarnings(roll.TokenWarnings)
	hasOverrides := slices.ContainsFunc(roll.Instances, func(i adminapi.Instance) bool { return len(i.Overrides) > 0 })
	var rows [][]string
	for _, i := range roll.Instances {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(i.Labels)) {
			labels = append(labels, name+"="+i.Labels[name])
		}
		seen := max(time.Since(i.LastSeen), 0).Round(time.Second).String() + " ago"
		row := []string{
			i.ID, strings.ReplaceAll(string(i.State), "_", " "), revisionName(i.Revision), revisionName(i.Target),
			i.Client, i.Watch, i.Address, strings.Join(labels, ","),
		}
		if hasOverrides {
			row = append(row, strings.Join(i.Overrides, ","))
		}
		rows = append(rows, append(row, seen, noteOn(i)))
	}
	if rows != nil {
		header := "INSTANCE\tSTATE\tRUNS\tTARGET\tCLIENT\tWATCH\tADDRESS\tLABELS" + when(hasOverrides, "\tOVERRIDES")
		c.table("", header+"\tSEEN\tNOTE", rows)
	}
}

// missedOverrides say why an instance may lack overrides that are meant for it.
var missedOverrides = map[string]string{
	"labels":  "may miss overrides: its labels were not known when it fetched",
	"address": "may miss overrides: its address was not known when it fetched",
	"client":  "may miss overrides: its kind of client takes none",
}

// proofs say how much is known of an applied release.
var proofs = map[wire.Proof]string{wire.Written: "written, with no reload", wire.Reloaded: "reloaded", wire.Healthy: "healthy"}

func noteOn(i adminapi.Instance) string {
	crashes := ""
	if last := i.LastCrash; last != nil {
		crashes = joinSome(": ", describeCrashes(i.Restarts, i.FailedExits), last.Reason+aside(revisionName(last.Revision), clock(last.At)))
	}
	return joinSome("; ",
		when(i.Cause != "", "%s", describeEnding(i.Token, i.Cause)), when(i.Dismissed, "dismissed"),
		i.Error, i.Waiting, when(i.State == wire.Applied, "%s", proofs[i.Proof]), crashes,
		when(len(i.Differs) > 0, "differs: %s", strings.Join(i.Differs, ", ")), when(i.FromCache, "runs from its cache"),
		when(i.Outdated, "outdated until it fetches again"), missedOverrides[i.MissesOverrides],
		when(i.Lagging, "lagging"), when(i.Drift != "", "drift: %s", i.Drift), when(i.Unhealthy != "", "unhealthy: %s", i.Unhealthy),
		when(i.OldTokenUntil != nil, "has the old token, until %s", clockOr(i.OldTokenUntil, "")),
		when(i.NoSignals != "", "no signals: %s", i.NoSignals), when(i.Left, "stopped cleanly"),
		when(i.State == wire.Gone && !i.Left && i.LastCrash == nil, "went silent without a clean stop"))
}

func describeCrashes(restarts, failedExits int) string {
	return joinSome(", ", when(restarts > 0, "%s", count(restarts, "restart")), when(failedExits > 0, "%s", count(failedExits, "failed exit")))
}

func describeCounts(n adminapi.Counts) string {
	return joinSome(", ",
		when(n.Live+n.CutOff == 0, "no instance is listening"), when(n.Live > 0, "%d of %d applied", n.Applied, n.Live),
		when(n.CutOff > 0, "%d cut off", n.CutOff), when(n.Dismissed > 0, "%d dismissed", n.Dismissed),
		describeUnlisted(n.Unlisted),
		when(n.Fetched > 0, "%d fetched", n.Fetched), when(n.Pending > 0, "%d pending", n.Pending), when(n.Rejected > 0, "%d rejected", n.Rejected),
		when(n.Outdated > 0, "%d outdated", n.Outdated),
		when(n.MissOverrides > 0, "%d may miss overrides", n.MissOverrides),
		when(n.Lagging > 0, "%d lagging", n.Lagging), when(n.Drifted > 0, "%d drifted", n.Drifted),
		when(n.Unhealthy > 0, "%d unhealthy", n.Unhealthy), when(n.Gone > 0, "%d gone", n.Gone),
		when(n.Crashed > 0, "%d crashed%s", n.Crashed, aside(describeCrashes(n.Restarts, n.FailedExits))))
}

func (p *program) overview() *cobra.Command {
	return p.command(spec{
		use: "overview", short: "Say what is under way and what is wrong, in all scopes", examples: []string{"overview"},
	}, func(c *invocation) error {
		return show(c, adminapi.GetOverview, adminapi.None{}, c.printOverview)
	})
}

func (c *invocation) printOverview(overview adminapi.Overview) {
	c.printTrouble(overview.Trouble)
	c.out.line("Instances: %s", describeCounts(overview.Counts))
	c.printTokenWarnings(overview.TokenWarnings)
	c.printFailingTargets(overview.FailingTargets)
	var flagged, rollouts, probations [][]string
	for _, scope := range overview.Flagged {
		state := describeCounts(scope.Counts)
		for _, group := range scope.CutOffs {
			state += "; " + describeCause(group)
		}
		flagged = append(flagged, []string{scope.Scope, state})
	}
	for _, r := range overview.Rollouts {
		rollouts = append(rollouts, []string{r.Scope, revisionName(r.Revision), describeRollout(r)})
	}
	for _, p := range overview.Probations {
		probations = append(probations, []string{p.Scope, revisionName(p.Revision), p.Command, describeProbation(p)})
	}
	section := func(title, header string, rows [][]string) {
		if len(rows) > 0 {
			c.out.block("\n" + title)
			c.table("", header, rows)
		}
	}
	section("Alarms, undos and probations:", "SCOPE\tREVISION\tTO ROLL BACK\tSTATE", probations)
	section("In need of attention:", "SCOPE\tINSTANCES", flagged)
	section("Change requests:", reviewHeader, rowsOf(append(overview.Rejected, overview.Reviews...), reviewRow))
	section("Rollouts:", "SCOPE\tREVISION\tSTATE", rollouts)
	section("Schedules:", scheduleHeader, scheduleRows(overview.Schedules))
	section("Recent releases:", recentHeader, rowsOf(overview.Recent, recentRow))
}
