package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// batch is one transaction's releases: those of the scopes that were asked for, and of their descendants.
type batch struct {
	*Publisher
	tx *store.Tx
	// caller's rights decide what it may do. Its releases are by author, who is user or a token of theirs.
	caller       *access.Principal
	author, user string
	delivery     adminapi.Delivery
	// sees says which scopes its answer and its refusals may tell of.
	sees func(wire.Scope) bool
	// rollback sends every release to everyone at once, and ends the rollouts in its way.
	rollback bool
	// at puts the batch off, and revertAfter undoes it so many seconds later. Both are for a batch of one target.
	at          *time.Time
	revertAfter int64
	// past is when another system made the change that is being replayed, if one is. quiet tells no target of it.
	past  store.Millis
	quiet bool
	// approved is the change request that the batch carries out, if any.
	approved approval
	// rehearsal is set in a run that is taken back, which describes in full what it does.
	rehearsal *rehearsal

	protected catalog.Protected
	targets   []*target
	// causes names, for each scope that has a new release, the release that was asked for and led to it.
	causes  map[wire.Scope]string
	made    []store.Made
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
func (p *Publisher) inBatch(ctx context.Context, caller *access.Principal, delivery adminapi.Delivery, prepare func(*batch) error) (adminapi.Outcome, error) {
	if err := checkDelivery(delivery); err != nil {
		return adminapi.Outcome{}, err
	}
	// A first stage chooses among the instances that the database knows.
	if err := p.fleet.Flush(ctx); err != nil {
		return adminapi.Outcome{}, err
	}
	delivery.Message, delivery.Emergency = store.Storable(delivery.Message), store.Storable(delivery.Emergency)
	b := &batch{Publisher: p, caller: caller, sees: caller.Sees, author: caller.Actor(), user: caller.User, delivery: delivery, causes: map[wire.Scope]string{}}
	err := p.write(ctx, func(tx *store.Tx) (err error) {
		b.tx = tx
		if b.protected, err = catalog.LoadProtected(tx.Queries); err != nil {
			return err
		}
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
	for _, made := range b.made {
		p.logger.InfoContext(ctx, "published", "scope", made.Scope, "revision", made.Revision, "author", b.author)
	}
	return b.outcome, nil
}

func checkDelivery(delivery adminapi.Delivery) error {
	switch {
	case delivery.Plan != nil && delivery.AtOnce:
		return adminapi.Refuse(adminapi.Invalid, "a release goes out in stages or at once, not both")
	case delivery.Emergency == "":
	case strings.TrimSpace(store.Storable(delivery.Emergency)) == "":
		return adminapi.Refuse(adminapi.Invalid, "an emergency needs a reason")
	case delivery.Review || delivery.Amend != 0:
		return adminapi.Refuse(adminapi.Invalid, "a publish is an emergency or a change request, not both")
	}
	return nil
}

// open adds a scope to the batch, and makes it first if it is missing and create is set.
func (b *batch) open(name wire.Scope, create bool) (*target, error) {
	if _, err := catalog.ParseScope(name.String()); err != nil {
		return nil, err
	}
	if err := b.caller.Check(access.Draft, name); err != nil {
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
		scope, err = b.createScope(name)
	default:
		err = catalog.Missing(b.tx.Queries, b.caller, name)
	}
	if err != nil {
		return nil, err
	}
	t, err := b.load(scope)
	t.created = !found
	b.targets = append(b.targets, t)
	return t, err
}

func (b *batch) createScope(name wire.Scope) (store.Scope, error) {
	scope, err := b.tx.CreateScope(name, b.caller.Sees)
	if err != nil {
		return scope, err
	}
	return scope, b.caller.Record(b.tx.Queries, "scope.create", name.String(), "")
}

func (b *batch) load(scope store.Scope) (*target, error) {
	stable, err := b.tx.Snapshot(scope.ID, scope.Stable)
	return &target{scope: scope, stable: stable, own: stable.Own, parents: release.ParentNames(stable.Ancestors), pins: release.Parents(stable.Ancestors)}, err
}

// deliver releases each target that has changed, and after it each descendant. Only commit decides that it may.
func (b *batch) deliver() error {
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
		made, found, err := b.release(m.target, m.extended)
		if b.sees(m.scope.Name()) {
			b.outcome.Scopes = append(b.outcome.Scopes, made)
		} else if found, err = nil, conceal(cmp.Or(err, release.Refusal(found))); made.Changed {
			b.outcome.Hidden++
		}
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
	if err := release.Refusal(findings); err != nil {
		return err
	}
	_, b.outcome.Warnings = release.Split(findings)
	return b.scheduleRevert()
}

// refusalIn is the problem that an error holds, unless it holds none or trying again could cure it.
func refusalIn(err error) *adminapi.Problem {
	if problem, refused := errors.AsType[*adminapi.Problem](err); refused && problem.Code != adminapi.Unavailable {
		return problem
	}
	return nil
}

// conceal words a refusal by a scope that the answer may not tell of.
func conceal(err error) error {
	problem := refusalIn(err)
	switch {
	case problem == nil:
		return err
	case problem.Code == adminapi.InRollout:
		return adminapi.Refuse(problem.Code, "a rollout is under way in a related scope: try again when it has ended")
	}
	return adminapi.Refuse(problem.Code, "a related scope cannot take this change: a dry run by someone who may read all of them says why")
}
