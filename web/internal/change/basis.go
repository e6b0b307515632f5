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
	overview, err := q.Overview(nodes)
	b := basis{
		counters: overview.Counters, rules: overview.Rules, scopes: map[string]store.Scope{}, past: map[string]bool{},
	}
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
	now, err := q.Overview(p.basis.nodes())
	if err != nil {
		return false, err
	}
	err = p.basis.recheck(q, now)
	if errors.Is(err, errStale) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return p.awaited.stands(q)
}

func (b basis) nodes() []string { return slices.Collect(maps.Keys(b.scopes)) }

// recheck returns errStale if the basis no longer holds. The overview is of its nodes.
func (b basis) recheck(q store.Queries, now store.Overview) error {
	restored := now.Counters.Epoch != b.counters.Epoch || now.Counters.Changes < b.counters.Changes
	if restored || !now.Rules.Equal(b.rules) {
		return errStale
	}
	for node, then := range b.scopes {
		if !plansAlike(then, now.Scopes[node]) || b.past[node] && then.Prunings != now.Scopes[node].Prunings {
			return errStale
		}
	}
	if now.Counters.Changes == b.counters.Changes {
		return nil
	}
	// A purge rewrites releases, and deletes content that the plan may name or bring back.
	purged, err := q.PurgedSince(b.counters.Changes)
	if err != nil {
		return err
	}
	if purged {
		return errStale
	}
	return b.checkNoNewChild(q)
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
