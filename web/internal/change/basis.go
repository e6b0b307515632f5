package change

import (
	"errors"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// errStale says that something which a plan read has changed since.
var errStale = errors.New("the store has changed under the plan")

// basis is all that a plan read and that can change. Releases cannot, but with a new release of an ancestor or their scope.
type basis struct {
	counters store.Counters
	rules    store.Rules
	// scopes are by their folded nodes. One that was looked for and is missing is zero.
	scopes map[string]store.Scope
	// parents are the ids of the scopes whose children were listed.
	parents []int64
	// past holds the folded nodes of the scopes of which the plan names a revision that nothing else may need.
	past map[string]bool
}

// newBasis starts with the scopes of these names.
func newBasis(q store.Queries, names []wire.Scope) (basis, error) {
	nodes := make([]string, len(names))
	for i, name := range names {
		nodes[i] = store.FoldedNode(name)
	}
	overview, err := q.Overview(nodes...)
	b := basis{counters: overview.Counters, rules: overview.Rules, scopes: map[string]store.Scope{}, past: map[string]bool{}}
	for _, node := range nodes {
		b.scopes[node] = overview.Scopes[node]
	}
	return b, err
}

// restOnPast voids the plan if any release of a scope is pruned before it is stored. Other plans name only what the
// stable releases need, so a collection voids none of those.
func (b basis) restOnPast(name wire.Scope) { b.past[store.FoldedNode(name)] = true }

// Stands says whether planning the same intent again would give the same plan.
// It does not look at held changes or drafts: whoever owns those checks them.
func (p *Plan) Stands(q store.Queries) (bool, error) {
	_, err := p.basis.recheck(q)
	if errors.Is(err, errStale) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return p.awaited.stands(q)
}

// recheck returns the scopes as they are now, by their folded nodes, or errStale.
func (b basis) recheck(q store.Queries) (map[string]store.Scope, error) {
	now, err := q.Overview(slices.Collect(maps.Keys(b.scopes))...)
	if err != nil {
		return nil, err
	}
	counters, scopes := now.Counters, now.Scopes
	restored := counters.Epoch != b.counters.Epoch || counters.Changes < b.counters.Changes
	if restored || !now.Rules.Equal(b.rules) {
		return nil, errStale
	}
	for node, then := range b.scopes {
		if !plansAlike(then, scopes[node]) || b.past[node] && then.Prunings != scopes[node].Prunings {
			return nil, errStale
		}
	}
	if counters.Changes == b.counters.Changes {
		return scopes, nil
	}
	// A purge rewrites releases, and deletes content that the plan may name or bring back.
	purged, err := q.PurgedSince(b.counters.Changes)
	if err != nil {
		return nil, err
	}
	if purged {
		return nil, errStale
	}
	return scopes, b.checkNoNewChild(q)
}

// plansAlike ignores the steps of a rollout, which raise the generation and change nothing that a plan rests on.
func plansAlike(then, now store.Scope) bool {
	sameReleases := then.Head == now.Head && then.Stable == now.Stable && then.Candidate == now.Candidate
	sameSettings := then.Archived == now.Archived && slices.Equal(then.Specific, now.Specific)
	// A database that was restored can have other releases under the same numbers.
	sameHistory := then.Candidate != 0 || then.Updated == now.Updated
	return then.ID == now.ID && sameReleases && sameSettings && sameHistory
}

func (b basis) checkNoNewChild(q store.Queries) error {
	byParent, err := q.ChildrenOf(b.parents, b.counters.Changes)
	for _, children := range byParent {
		for _, child := range children {
			if _, known := b.scopes[child.FoldedNode]; !known {
				return errStale
			}
		}
	}
	return err
}
