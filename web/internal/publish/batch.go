package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// batch is one transaction's releases: those of the scopes that were asked for, and of their descendants.
type batch struct {
	*Publisher
	tx       *store.Tx
	author   string
	delivery adminapi.Delivery
	// rollback sends every release to everyone at once, and ends the rollouts in its way.
	rollback bool

	targets []*target
	// causes names, for each scope that has a new release, the release that was asked for and led to it.
	causes  map[wire.Scope]string
	outcome adminapi.Outcome
}

// target is what a batch wants of one scope. It starts out as what the scope has.
type target struct {
	scope   store.Scope
	stable  release.Snapshot
	own     release.Set
	parents []wire.Scope
	// pins are the parents' revisions to keep, unless they publish in this batch or catchUp is set.
	pins    []release.Ancestor
	catchUp bool

	created, inherited bool
	rollbackOf         int64
	// repeatable lets the publish that started the scope's rollout be made again, to no effect.
	repeatable bool
}

// inBatch lets prepare name the targets and commit them. A dry run does all the same, and is rolled back.
func (p *Publisher) inBatch(ctx context.Context, author string, delivery adminapi.Delivery, prepare func(*batch) error) (adminapi.Outcome, error) {
	if delivery.Plan != nil && delivery.AtOnce {
		return adminapi.Outcome{}, adminapi.Refuse(adminapi.Invalid, "a release goes out in stages or at once, not both")
	}
	// A first stage chooses among the instances that the database knows.
	if err := p.fleet.Flush(ctx); err != nil {
		return adminapi.Outcome{}, err
	}
	delivery.Message = storable(delivery.Message)
	b := &batch{Publisher: p, author: author, delivery: delivery, causes: map[wire.Scope]string{}}
	err := p.write(ctx, func(tx *store.Tx) error {
		b.tx = tx
		if err := prepare(b); err != nil || !b.delivery.DryRun {
			return err
		}
		return errRehearsed
	})
	if errors.Is(err, errRehearsed) {
		return b.outcome, nil
	}
	if err != nil {
		return adminapi.Outcome{}, err
	}
	for _, made := range b.outcome.Scopes {
		if made.Changed {
			p.logger.Info("published", "scope", made.Scope, "revision", made.Revision, "author", author, "staged", made.Plan != nil)
		}
	}
	return b.outcome, nil
}

// open adds a scope to the batch, and makes it first if it is missing and create is set.
func (b *batch) open(name wire.Scope, create bool) (*target, error) {
	if _, err := catalog.ParseScope(name.String()); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(b.targets, func(t *target) bool { return t.scope.Name() == name }) {
		return nil, adminapi.Refuse(adminapi.Invalid, "scope %s is named twice", name)
	}
	scope, found, err := b.tx.Scope(name)
	switch {
	case err != nil:
	case found:
		err = catalog.CheckActive(scope)
	case create:
		scope, err = b.tx.CreateScope(name)
	default:
		_, err = catalog.Find(b.tx.Queries, name)
	}
	if err != nil {
		return nil, err
	}
	t, err := b.load(scope)
	t.created = !found
	b.targets = append(b.targets, t)
	return t, err
}

func (b *batch) load(scope store.Scope) (*target, error) {
	stable, err := b.tx.Snapshot(scope.ID, scope.Stable)
	return &target{scope: scope, stable: stable, own: stable.Own, parents: release.ParentNames(stable.Ancestors), pins: release.Parents(stable.Ancestors)}, err
}

// commit releases each target that has changed, and after it each descendant.
func (b *batch) commit() error {
	family, err := b.gather()
	if err != nil {
		return err
	}
	ordered, err := parentsFirst(family)
	if err != nil {
		return err
	}
	var findings []adminapi.Finding
	for _, m := range ordered {
		if m.target == nil {
			if !slices.ContainsFunc(m.parents, func(parent wire.Scope) bool { return b.causes[parent] != "" }) {
				continue
			}
			if m.target, err = b.load(m.scope); err != nil {
				return err
			}
			m.target.inherited = true
		}
		found, err := b.release(m.target, m.extended)
		if err != nil { // an error in a parent's content may be its cause
			return cmp.Or(release.Refusal(findings), err)
		}
		for _, finding := range found {
			if len(ordered) > 1 {
				finding.Scope = m.scope.Name().String()
			}
			findings = append(findings, finding)
		}
	}
	_, b.outcome.Warnings = release.Split(findings)
	return release.Refusal(findings)
}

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
