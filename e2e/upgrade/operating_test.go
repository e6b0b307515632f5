package upgrade

import (
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// plannedEnvs may have a default plan.
var plannedEnvs = []string{"prod", "qa"}

// enlistNewScopes gives instances to each that has its first release, and may come under a default plan.
// Without any, only today's server would skip the plan.
func (h *history) enlistNewScopes() {
	for _, scope := range look(h, adminapi.ListScopes, adminapi.ScopeQuery{}).Scopes {
		if scope.Revision > 0 && slices.Contains(plannedEnvs, at(scope.Name).Env) && !h.enlisted[scope.Name] {
			h.enlist(scope.Name)
		}
	}
}

// enlist gives a scope its fake instances. Reading the roll stores their reports.
func (h *history) enlist(scope string) {
	h.enlisted[scope] = true
	for _, s := range h.sides() {
		h.team.fleet(h.t, s.server, scope).apply()
		do(h.t, s.site.Admin(), adminapi.ListInstances, adminapi.InstanceQuery{ScopePath: at(scope)})
	}
}

func (h *history) moveRollout() {
	rollout := pick(h, look(h, adminapi.GetOverview, adminapi.None{}).Rollouts...)
	switch {
	case rollout.Scope == "":
		return
	case rollout.State == "running" && h.chance(75):
		h.answerRollout(rollout, h.chance(20))
	default:
		request := adminapi.SteerRequest{Action: pick(h, "pause", "resume", "resume", "promote", "abort")}
		request.Reason = pick(h, "", "It looks fine")
		steered := both(h, h.anyone(), adminapi.SteerRollout, to(rollout.Scope, request))
		h.count("rollout: "+request.Action, !steered.refused())
	}
	both(h, admin, adminapi.ListReleases, historyOf(rollout.Scope, 2))
	for _, id := range fakeInstances {
		h.compareDelivery(rollout.Scope, id)
	}
}

// answerRollout has the members of the present stage answer, and waits until each server has taken the step that follows.
func (h *history) answerRollout(rollout adminapi.Rollout, reject bool) {
	h.writes = append(h.writes, fmt.Sprintf("%d: %s answers, rejecting: %t", h.step, rollout.Scope, reject))
	var after *adminapi.Rollout
	for _, s := range h.sides() {
		instances := h.team.fleet(h.t, s.server, rollout.Scope)
		offers := map[string]wire.Update{}
		for _, id := range fakeInstances {
			offers[id] = instances.offer(id)
		}
		for id, offer := range offers {
			if !reject {
				instances.report(id, offer, wire.Applied)
			} else if id == fakeInstances[0] {
				instances.report(id, offer, wire.Rejected)
			}
		}
		testenv.Eventually(h.t, "the rollout of "+rollout.Scope+" to move", func() bool {
			after = do(h.t, s.site.Admin(), adminapi.ListReleases, historyOf(rollout.Scope, 1)).Releases[0].Rollout
			return after.State != rollout.State || after.Stage != rollout.Stage
		})
		instances.offer("") // the server's own step reaches its memory only after the commit
	}
	h.reached["rollout by reports: "+after.State]++
}

func (h *history) changeRules() {
	user := pick(h, admin, owner, owner, h.anyone())
	env := adminapi.EnvPath{Env: pick(h, plannedEnvs...)}
	app := adminapi.AppPath{App: pick(h, "shop", "shop", "pay")}
	pattern := pick(h, "shop/*/prod", "pay/*/*", "*/*/qa")
	var kind string
	var changed answer
	switch h.IntN(7) {
	case 0:
		kind, changed = "protect", both(h, user, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: pattern}))
	case 1, 2:
		kind, changed = "unprotect", both(h, user, adminapi.Unprotect, adminapi.ProtectionQuery{Scope: pattern})
	case 3:
		kind, changed = "default plan", both(h, user, adminapi.SetPlan, adminapi.PlanBody{EnvPath: env, Body: *h.plan()})
	case 4:
		kind, changed = "default plan removed", both(h, user, adminapi.DeletePlan, env)
	case 5:
		schema := adminapi.SchemaRequest{File: "app.yaml", Text: `{"properties": {"max": {"maximum": 7}}}`}
		kind, changed = "schema", both(h, user, adminapi.SetSchema, adminapi.SchemaBody{AppPath: app, Body: schema})
	default:
		query := adminapi.SchemaQuery{AppPath: app, File: "app.yaml"}
		kind, changed = "schema removed", both(h, user, adminapi.DeleteSchema, query)
	}
	h.count(kind, !changed.refused())
}

// toggleArchive brings a scope back if there is one, so that most scopes stay in use.
func (h *history) toggleArchive() {
	for _, scope := range look(h, adminapi.ListScopes, adminapi.ScopeQuery{Archived: true}).Scopes {
		if scope.Archived {
			h.count("unarchive", !both(h, owner, adminapi.UnarchiveScope, at(scope.Name)).refused())
			return
		}
	}
	h.count("archive", !both(h, pick(h, owner, h.anyone()), adminapi.ArchiveScope, at(h.anyScope())).refused())
}

func (h *history) cancelSchedule() {
	if schedule := pick(h, look(h, adminapi.GetOverview, adminapi.None{}).Schedules...); schedule.ID != 0 {
		path := adminapi.SchedulePath{ScopePath: at(schedule.Scope), ID: schedule.ID}
		h.count("schedule cancelled", !both(h, h.cancellerOf(schedule), adminapi.CancelSchedule, path).refused())
	}
}
