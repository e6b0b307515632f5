package publish

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// member is a scope that a batch may reach. One that was not asked for has no target until a parent changes.
type member struct {
	scope    store.Scope
	target   *target
	parents  []wire.Scope
	extended bool
}

// gather lists the targets and their descendants, as they will be related once the batch is in.
func (b *batch) gather() ([]*member, error) {
	var family []*member
	byName := map[wire.Scope]*member{}
	add := func(m *member) *member {
		family, byName[m.scope.Name()] = append(family, m), m
		return m
	}
	for _, t := range b.targets {
		add(&member{scope: t.scope, target: t, parents: t.parents})
	}
	for i := 0; i < len(family); i++ {
		children, err := b.tx.Children(family[i].scope)
		if err != nil {
			return nil, err
		}
		for _, scope := range children {
			child := byName[scope.Name()]
			if child == nil {
				child = add(&member{scope: scope})
			}
			if child.target == nil {
				child.parents = append(child.parents, family[i].scope.Name())
			}
		}
	}
	for _, m := range family {
		for _, name := range m.parents {
			if parent := byName[name]; parent != nil {
				parent.extended = true
			}
		}
	}
	return family, nil
}

// parentsFirst orders a family, or names the cycle in it.
func parentsFirst(family []*member) ([]*member, error) {
	waiting := map[wire.Scope]*member{}
	for _, m := range family {
		waiting[m.scope.Name()] = m
	}
	var ordered []*member
	var visit func(name wire.Scope, path []wire.Scope) error
	visit = func(name wire.Scope, path []wire.Scope) error {
		if at := slices.Index(path, name); at >= 0 {
			return adminapi.Refuse(adminapi.Invalid, "scopes cannot extend each other in a cycle: %s", strings.Join(release.Spell(append(path[at:], name)), " extends "))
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
