package publish

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// commit is the one way from a batch to releases, so that no kind of publish gets around rights or review.
// It delivers the batch, puts it off, or makes it a change request.
func (b *batch) commit() error {
	if err := b.checkNewParents(b.caller); err != nil {
		return err
	}
	wantsReview := b.delivery.Review || b.delivery.Amend != 0
	guarded, err := b.mayReachProtected()
	if err != nil {
		return err
	}
	if !guarded && !wantsReview && !b.delivery.DryRun && b.at == nil && b.approved.fingerprint == "" {
		if err := b.checkMayPublish(nil); err != nil {
			return err
		}
		return b.deliver()
	}
	r, err := b.rehearse()
	if err != nil {
		return err
	}
	if err := b.checkHasEffect(r); err != nil {
		return err
	}
	void := b.approved.fingerprint != "" && b.approved.fingerprint != r.fingerprint
	uncleared := len(r.protected) > 0 && b.delivery.Emergency == "" && b.approved.review == 0
	if r.changes() && (wantsReview || void || uncleared) {
		if b.outcome, b.outcome.NeedsReview = r.outcome, true; b.delivery.DryRun {
			return nil
		}
		return b.propose(r)
	}
	if !b.delivery.DryRun || b.delivery.Emergency != "" {
		if err := b.checkMayPublish(r.protected); err != nil && r.changes() {
			return err
		}
	}
	return b.proceed(r)
}

// checkHasEffect refuses what would seem to have been arranged, and would leave no trace.
func (b *batch) checkHasEffect(r *rehearsal) error {
	switch {
	case r.changes():
	case b.delivery.Amend != 0:
		return adminapi.Refuse(adminapi.Invalid, "the amendment would change nothing: to drop change request %d, withdraw it", b.delivery.Amend)
	case b.at != nil:
		return adminapi.Refuse(adminapi.Invalid, "the stable release has this content already, so there is nothing to schedule: to end a scheduled change, give it --revert-after")
	}
	return nil
}

// proceed carries out a batch that has been rehearsed and cleared.
func (b *batch) proceed(r *rehearsal) error {
	if !b.delivery.DryRun && b.at == nil {
		return b.deliver()
	}
	if b.outcome = r.outcome; b.at == nil || !r.changes() {
		return nil
	}
	return b.schedule()
}

// checkNewParents treats extending a scope as a way to read all its secrets.
func (b *batch) checkNewParents(author *access.Principal) error {
	for _, t := range b.targets {
		for _, name := range t.parents {
			if slices.Contains(release.ParentNames(t.stable.Ancestors), name) {
				continue
			}
			parent, err := catalog.Find(b.tx.Queries, author, name)
			if err == nil {
				err = author.CheckRevealsAll(b.tx.Queries, parent, parent.Stable, "extending a scope")
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) mayReachProtected() (bool, error) {
	if len(b.protected) == 0 {
		return false, nil
	}
	family, err := b.gather()
	return slices.ContainsFunc(family, func(m *member) bool { return b.protected.Covers(m.scope.Name()) }), err
}

// checkMayPublish is for a batch that goes without a new review, and changes these protected scopes.
func (b *batch) checkMayPublish(protected []wire.Scope) error {
	for _, t := range b.targets {
		name := t.scope.Name()
		if b.delivery.Emergency != "" {
			protected = append(protected, name)
		} else if err := b.caller.Check(access.Publish, name); err != nil && b.approved.review == 0 {
			return adminapi.Refuse(adminapi.Forbidden, "%v: ask for a review instead (--review)", err)
		}
	}
	if b.delivery.Emergency == "" {
		return nil
	}
	for _, name := range protected {
		if !b.caller.Sees(name) {
			return adminapi.Refuse(adminapi.Forbidden, "an emergency needs the role owner on every protected scope that changes, and you may not read one of them")
		}
		if err := b.caller.Check(access.Own, name); err != nil {
			return adminapi.Refuse(adminapi.Forbidden, "only owners act in an emergency: %v", err)
		}
	}
	return nil
}

// rehearsal is what a batch would do.
type rehearsal struct {
	outcome adminapi.Outcome
	// changed lists the scopes that change, whether or not the caller sees them, and protected those of them that are.
	changed, protected []wire.Scope
	// fingerprint identifies every resolved diff and plan.
	fingerprint string
	digest      hash.Hash
}

func (r *rehearsal) changes() bool { return len(r.changed) > 0 }

// rehearse delivers a copy of the batch, and takes that back.
func (b *batch) rehearse() (*rehearsal, error) {
	r := &rehearsal{digest: sha256.New()}
	trial := *b
	trial.rehearsal, trial.causes, trial.targets = r, map[wire.Scope]string{}, nil
	for _, t := range b.targets {
		trial.targets = append(trial.targets, new(*t))
	}
	err := b.tx.Rehearse(func(tx *store.Tx) error {
		trial.tx = tx
		return trial.deliver()
	})
	if r.outcome, r.fingerprint = trial.outcome, b.store.Fingerprint(r.digest.Sum(nil)); !b.delivery.DryRun || b.at != nil {
		r.outcome.Schedule = nil
	}
	return r, err
}

// note adds a release to the rehearsal, if there is one. ended is the revision whose rollout it ends.
// Revisions are left out, so that a publish of other entries meanwhile voids no approval.
func (r *rehearsal) note(made adminapi.ScopeOutcome, t *target, resolved release.Set, ended int64) {
	if r == nil {
		return
	}
	if r.changed = append(r.changed, t.scope.Name()); made.Protected {
		r.protected = append(r.protected, t.scope.Name())
	}
	_ = json.NewEncoder(r.digest).Encode([]any{made.Scope, made.Extends, made.Plan, ended}) // a hash takes all
	for _, ref := range release.Changed(t.stable.Resolved, resolved) {
		for _, set := range []release.Set{t.stable.Resolved, resolved} {
			entry, present := set[ref]
			fmt.Fprintf(r.digest, "%q %t %s %s %t %t %s\n", ref, present, entry.Format, entry.Charset, entry.Secret, entry.HoldsSecret, wire.Digest(entry.Content))
		}
	}
}
