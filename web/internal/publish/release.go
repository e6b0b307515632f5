package publish

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// release makes the target's next release, unless nothing changes or the findings hold an error.
func (b *batch) release(t *target, extended bool) (made adminapi.ScopeOutcome, findings []adminapi.Finding, err error) {
	name := t.scope.Name()
	made = adminapi.ScopeOutcome{Scope: name.String(), Revision: t.scope.Stable, Created: t.created, Inherited: t.inherited, Protected: b.protected.Covers(name)}
	ancestors, cause, err := b.lineage(t)
	if err != nil {
		return made, nil, err
	}
	ended := t.scope.Candidate
	switch {
	case ended != 0 && !b.rollback:
		made.Revision = t.scope.Candidate
		return made, nil, b.refuseInRollout(t, cause != "")
	case ended != 0:
		if _, err := b.steer(b.tx, b.caller, &t.scope, "abort", b.author, "a rollback replaced it"); err != nil {
			return made, nil, err
		}
		findings = append(findings, warning("", "the rollback ends the rollout of r%d", ended))
	case len(release.Changed(t.stable.Own, t.own)) == 0 && slices.Equal(t.stable.Ancestors, ancestors):
		return made, nil, nil
	}

	layers, err := b.tx.Layers(ancestors, t.own)
	if err != nil {
		return made, nil, err
	}
	schemas, err := catalog.CompiledSchemas(b.tx.Queries, name.App)
	if err != nil {
		return made, nil, err
	}
	resolved, found, err := release.Check(t.stable, layers, schemas)
	if findings = append(findings, found...); err != nil || release.Refusal(findings) != nil {
		return made, findings, err
	}
	changed := release.Changed(t.stable.Resolved, resolved)
	plan, found, err := b.planFor(t, extended, len(changed) > 0)
	if findings = append(findings, found...); err != nil {
		return made, nil, err
	}

	t.scope.Head++
	made.Revision, made.Changed = t.scope.Head, true
	if plan != nil {
		made.Plan = &plan.Plan
	}
	if err := b.describe(&made, t, release.Visible{Exact: resolved}, layers); err != nil {
		return made, nil, err
	}
	b.rehearsal.note(made, t, resolved, ended)
	header := store.Release{
		ScopeID: t.scope.ID, Revision: t.scope.Head, UID: rand.Text(), Previous: t.scope.Stable, Author: b.author, Message: b.delivery.Message,
		RollbackOf: t.rollbackOf, Review: b.approved.review, Emergency: b.delivery.Emergency,
		Changed: release.Names(changed, catalog.MaxNamed), ChangedCount: len(changed), Created: cmp.Or(b.past, store.Now()),
	}
	b.causes[name] = causeName(name, header.Revision)
	if t.inherited {
		header.Cause, b.causes[name] = cause, cause
	}
	if err := b.tx.InsertRelease(header, release.Snapshot{Own: t.own, Resolved: resolved, Ancestors: ancestors}); err != nil {
		return made, nil, err
	}
	if err := b.tell(name, header, made.Plan); err != nil {
		return made, nil, err
	}
	if found, err = b.sealNewSecrets(t); err != nil {
		return made, nil, err
	}
	if findings = append(findings, found...); plan == nil {
		return made, findings, makeStable(b.tx, &t.scope, header.Revision, changed)
	}
	return made, findings, b.startRollout(b.tx, &t.scope, header, *plan)
}

func causeName(scope wire.Scope, revision int64) string {
	return fmt.Sprintf("%s r%d", scope, revision)
}

func makeStable(tx *store.Tx, scope *store.Scope, revision int64, changed []wire.Ref) error {
	scope.Stable, scope.Candidate = revision, 0
	if err := tx.Announce(scope); err != nil {
		return err
	}
	return tx.TouchEntries(*scope, changed)
}

func warning(name, format string, args ...any) adminapi.Finding {
	return adminapi.Finding{Severity: release.Warning, Name: name, Message: fmt.Sprintf(format, args...)}
}

// lineage settles which revision of each ancestor the target is resolved from, and names the release that moved one.
func (b *batch) lineage(t *target) (ancestors []release.Ancestor, cause string, err error) {
	var parents []release.Lineage
	for _, name := range t.parents {
		at := slices.IndexFunc(t.pins, func(pin release.Ancestor) bool { return pin.Scope == name })
		var pin release.Ancestor
		if at >= 0 && !t.catchUp && b.causes[name] == "" {
			pin = t.pins[at]
		} else if pin, err = b.pinStable(name); err != nil {
			return nil, "", err
		}
		above, err := b.tx.Ancestors(pin.ScopeID, pin.Revision)
		if err != nil {
			return nil, "", err
		}
		parents, cause = append(parents, release.Lineage{Parent: pin, Ancestors: above}), cmp.Or(cause, b.causes[name])
	}
	return release.Linearize(t.scope.ID, parents), cause, nil
}

func (b *batch) pinStable(name wire.Scope) (release.Ancestor, error) {
	parent, err := catalog.Find(b.tx.Queries, access.Server, name)
	switch {
	case err != nil:
	case parent.Archived:
		err = adminapi.Refuse(adminapi.Invalid, "%s is archived, so it cannot be extended", name)
	case parent.Candidate != 0:
		err = inRollout(parent, "it cannot be extended")
	case parent.Stable == 0:
		err = adminapi.Refuse(adminapi.Invalid, "%s has no release yet, so it cannot be extended", name)
	}
	return release.Ancestor{ScopeID: parent.ID, Scope: name, Revision: parent.Stable}, err
}

func (b *batch) refuseInRollout(t *target, parentChanged bool) error {
	if parentChanged {
		return inRollout(t.scope, "the scopes that it extends cannot publish")
	}
	if t.repeatable {
		candidate, err := b.tx.Snapshot(t.scope.ID, t.scope.Candidate)
		if err != nil || len(release.Changed(candidate.Own, t.own)) == 0 && slices.Equal(release.ParentNames(candidate.Ancestors), t.parents) {
			return err
		}
	}
	return inRollout(t.scope, "it takes no other release")
}

func inRollout(scope store.Scope, consequence string) error {
	return adminapi.Refuse(adminapi.InRollout, "the rollout of r%d is under way in %s, so %s: promote it or abort it first (rollcall rollout promote|abort %[2]s), or roll back",
		scope.Candidate, scope.Name(), consequence)
}

// planFor is the plan that the target's release follows, or nil if it goes to everyone at once.
func (b *batch) planFor(t *target, extended, changes bool) (*rollout.Plan, []adminapi.Finding, error) {
	given := b.delivery.Plan
	asked := given != nil && !t.inherited
	if !asked {
		var err error
		if given, err = b.tx.DefaultPlan(t.scope.Env); err != nil || given == nil || b.delivery.AtOnce || b.rollback {
			return nil, nil, err
		}
	}
	plan, err := rollout.ParsePlan(*given)
	switch {
	case err != nil:
		return nil, nil, err
	case extended && asked:
		return nil, nil, adminapi.Refuse(adminapi.Invalid, "other scopes extend %s, so it takes no stages: each of them follows its env's default plan", t.scope.Name())
	case t.scope.Stable == 0 && asked:
		return nil, []adminapi.Finding{warning("", "a first release goes to everyone at once, since there is none to return to")}, nil
	case extended || t.scope.Stable == 0 || !changes:
		return nil, nil, nil
	}
	return &plan, nil, nil
}

// describe fills in what the release changes: in a rehearsal with the text of its diffs.
func (b *batch) describe(made *adminapi.ScopeOutcome, t *target, after release.Visible, layers release.Layers) error {
	if !slices.Equal(t.parents, release.ParentNames(t.stable.Ancestors)) {
		made.Extends = new(release.Spell(t.parents))
	}
	if b.rehearsal == nil || !b.sees(t.scope.Name()) {
		made.Diff = release.Summary(t.stable.Resolved, after.Exact)
		return nil
	}
	before, err := catalog.Visible(b.tx.Queries, t.scope, t.scope.Stable)
	if err != nil {
		return err
	}
	after.Shown = layers.Shown(after.Exact)
	made.Diff = release.Diff(before, after)
	made.Instances, err = b.fleet.Live(b.tx.Queries, t.scope)
	return err
}

// sealNewSecrets encrypts the history of each entry that has become secret.
func (b *batch) sealNewSecrets(t *target) (findings []adminapi.Finding, err error) {
	refs := slices.DeleteFunc(release.Refs(t.own), func(ref wire.Ref) bool { return !t.own[ref].Secret || t.stable.Own[ref].Secret })
	if len(refs) == 0 || b.rehearsal != nil {
		return nil, nil
	}
	if err := b.tx.SealHistory(t.scope, refs); err != nil {
		return nil, err
	}
	for _, ref := range refs {
		// The warning tells of other scopes' content.
		if _, wasPlain := t.stable.Own[ref]; !wasPlain || !b.caller.Can(access.View, wire.Scope(access.Everywhere)) {
			continue
		}
		copied, err := b.tx.HoldsPlainCopy(t.own[ref])
		if err != nil {
			return nil, err
		}
		if copied {
			findings = append(findings, warning(ref.Name, "is now encrypted, but another entry or scope has the same content in plain text: give the secret a new value"))
		}
	}
	return findings, nil
}
