package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// member is a scope that a plan may reach.
type member struct {
	scope store.Scope
	// work is nil for one that is no target.
	work *Work
	// parents are all of a target's, and of another member those in the family.
	parents []wire.Scope
	// extended says that another member extends it.
	extended bool
}

// gather lists the targets and their descendants, as they will be related once the plan is in, parents first.
func (p *planner) gather(works []*Work) ([]*member, error) {
	var family []*member
	byName := map[wire.Scope]*member{}
	for _, w := range works {
		m := &member{scope: w.Scope, work: w, parents: w.Parents}
		family, byName[w.Scope.Name()] = append(family, m), m
	}
	for listed := 0; listed < len(family); {
		var generation []store.Scope
		for _, m := range family[listed:] {
			generation = append(generation, m.scope)
		}
		listed = len(family)
		children, err := p.children(generation)
		if err != nil {
			return nil, err
		}
		for _, parent := range generation {
			for _, scope := range children[parent.ID] {
				child := byName[scope.Name()]
				if child == nil {
					child = &member{scope: scope}
					family, byName[scope.Name()] = append(family, child), child
				}
				if child.work == nil {
					child.parents = append(child.parents, parent.Name())
				}
			}
		}
	}
	for _, m := range family {
		for _, name := range m.parents {
			if parent := byName[name]; parent != nil {
				parent.extended = true
			}
		}
		p.plan.guarded = p.plan.guarded || p.protected.Covers(m.scope.Name())
	}
	p.plan.hasFamily = len(family) > 1
	return parentsFirst(family, byName)
}

// parentsFirst orders a family, or names the cycle in it. It empties waiting, which has each member by its name.
func parentsFirst(family []*member, waiting map[wire.Scope]*member) ([]*member, error) {
	var ordered []*member
	var visit func(name wire.Scope, path []wire.Scope) error
	visit = func(name wire.Scope, path []wire.Scope) error {
		if at := slices.Index(path, name); at >= 0 {
			cycle := problem.Join("%s extends %s", append(path[at:], name))
			return problem.Refuse(problem.Invalid, "scopes cannot extend each other in a cycle: %s", cycle)
		}
		m := waiting[name]
		if m == nil {
			return nil
		}
		for _, parent := range m.parents {
			if err := visit(parent, append(path, name)); err != nil {
				return err
			}
		}
		delete(waiting, name)
		ordered = append(ordered, m)
		return nil
	}
	for _, m := range family {
		if err := visit(m.scope.Name(), nil); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}
