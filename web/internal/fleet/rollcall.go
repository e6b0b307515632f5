package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/textfind"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/phrasebook"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Those that need attention come first.
var stateOrder = []wire.State{wire.CutOff, wire.Rejected, wire.Pending, wire.Fetched, wire.Applied, wire.Gone}

// RollCall lists a page of a scope's instances.
func (f *Fleet) RollCall(q store.Queries, scope store.Scope, query adminapi.InstanceQuery) (adminapi.RollCall, error) {
	call := adminapi.RollCall{Revision: scope.Stable, Candidate: scope.Candidate}
	memory := rolls.Get().(*roll)
	defer rolls.Put(memory)
	standings, err := f.standings(q, scope, memory)
	if err != nil {
		return call, err
	}
	for _, s := range standings {
		count(&call.Counts, s)
	}
	if err := markOldTokens(q, standings, &call); err != nil {
		return call, err
	}
	unlisted, err := f.unlistedIn(q, scope.ID)
	if err != nil {
		return call, err
	}
	call.Counts.Unlisted, call.Unlisted = len(unlisted[scope.ID]), firstNames(unlisted[scope.ID])
	call.CutOffs = f.cutOffs(standings)
	text := textfind.Typed(strings.TrimSpace(query.Text))
	if query.State != "" || text != "" {
		standings = slices.DeleteFunc(standings, func(s standing) bool { return !s.is(query.State) || !s.mentions(text) })
	}
	call.Total = len(standings)
	offset := min(query.Offset, len(standings))
	page := leading(standings, offset+min(query.Limit, len(standings)-offset))[offset:]
	tokens, err := q.TokenNames()
	for _, s := range page {
		call.Instances = append(call.Instances, s.describe(access.InstanceTokenName(tokens, s.TokenID)))
	}
	return call, err
}

func inRollOrder(a, b *standing) int {
	if a.state != b.state {
		return slices.Index(stateOrder, a.state) - slices.Index(stateOrder, b.state)
	}
	return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.TokenID, b.TokenID))
}

// leading gives the first of the roll in their order, without sorting the rest.
func leading(standings []standing, count int) (first []*standing) {
	if count == 0 {
		return nil
	}
	var last *standing // of those that were first at the latest sorting
	for i := range standings {
		if last != nil && inRollOrder(&standings[i], last) > 0 {
			continue
		}
		if first = append(first, &standings[i]); len(first) == 2*count {
			slices.SortFunc(first, inRollOrder)
			first, last = first[:count], first[count-1]
		}
	}
	slices.SortFunc(first, inRollOrder)
	return first[:count]
}

func (s standing) is(filter string) bool {
	switch filter {
	case "":
		return true
	case "live":
		return s.live()
	case "fetched":
		return s.state == wire.Fetched && !s.outdated
	case "outdated":
		return s.outdated
	case "lagging":
		return s.lagging
	case "unhealthy":
		return s.live() && s.Unhealthy != ""
	case "crashed":
		return s.crashed()
	case "old-token":
		return s.oldTokenUntil != 0
	case "misses-overrides":
		return s.misses != ""
	case "drifted":
		return s.drifted()
	}
	return string(s.state) == filter
}

func (s standing) mentions(text textfind.Wanted) bool {
	if text == "" {
		return true
	}
	fields := []string{s.Name, s.Host, s.Address}
	for name, value := range store.DecodeLabels(s.Labels) {
		fields = append(fields, name+"="+value)
	}
	return slices.ContainsFunc(fields, text.In)
}

func (s standing) describe(token string) adminapi.Instance {
	described := adminapi.Instance{
		ID: s.Name, Token: token, Host: s.Host, Address: s.Address, Labels: store.DecodeLabels(s.Labels),
		Client: s.Client, ClientVersion: s.ClientVersion,
		Watch: s.Watch, Revision: s.Revision, Target: s.target, State: s.state, LastSeen: s.Seen.Time(), FromCache: s.FromCache,
		Drift: s.Drift, Unhealthy: s.Unhealthy, Lagging: s.lagging, Differs: s.differs(),
		Left: s.Leaving && s.able.SaysGoodbye && !s.endedBadly, Proof: s.Proof, Signals: s.HasSignals, NoSignals: s.NoSignals,
		Restarts: s.crashes.Restarts, FailedExits: s.crashes.FailedExits, OldTokenUntil: s.oldTokenUntil.Optional(),
		Outdated: s.outdated, MissesOverrides: s.misses,
	}
	if len(s.selectors) > 0 {
		described.Overrides = matching(s.selectors, s.able.Who(s.Instance)).Strings()
	}
	if s.state == wire.CutOff {
		described.Cause, described.Dismissed = s.Ended, s.Dismissed
	}
	if s.crashed() {
		at := store.Now().Add(-s.crashedAgo).Time().Round(time.Second)
		described.LastCrash = &adminapi.Crash{At: at, Revision: s.crashes.Revision, Reason: s.crashes.Reason}
		described.LastCrash.ReasonPhrase = phrasebook.Coded(problem.Fixed(s.crashes.Reason))
	}
	if s.State == wire.Pending && s.state == wire.Pending && !s.able.ListsDifferences {
		described.Waiting = s.Reason
	}
	fetchFailed := s.outdated && s.State == wire.Pending
	if s.state == wire.Rejected || !s.live() && s.State == wire.Rejected || fetchFailed {
		described.Error = s.Reason
	}
	return described
}
