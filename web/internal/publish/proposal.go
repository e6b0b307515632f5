package publish

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// approval is what cleared a batch. With no fingerprint it holds whatever the batch does, as for a temporary change's revert.
type approval struct {
	review      int64
	fingerprint string
}

// propose keeps the batch as a change request: a new one, or in place of the content of the one that it amends.
func (b *batch) propose(r *rehearsal) (err error) {
	row, terms := store.Review{Author: b.user, Created: store.Now()}, b.reviewTerms(r)
	action := "open"
	if b.delivery.Amend != 0 {
		row, err = b.clearForAmendment(b.delivery.Amend)
		action = "amend"
	} else if b.outcome.Review, err = b.findTwin(terms); b.outcome.Review != 0 {
		b.outcome.Warnings = append(b.outcome.Warnings, warning("", "change request %d asks for this already", b.outcome.Review))
		return err
	}
	if err != nil {
		return err
	}
	row.State, row.Version, row.Terms = store.ReviewOpen, row.Version+1, terms
	row.Scopes = b.needingApproval(row, r)
	if err := b.tx.SaveReview(&row); err != nil {
		return err
	}
	for _, t := range b.targets {
		if err := b.tx.Hold(t.scope.ID, store.ReviewOf(row.ID), t.frozen()); err != nil {
			return err
		}
	}
	b.outcome.Review = row.ID
	return b.tellOfReview(row, action, b.delivery.Message)
}

func (b *batch) reviewTerms(r *rehearsal) store.ReviewTerms {
	terms := store.ReviewTerms{Actor: b.author, Delivery: b.delivery, At: b.at, RevertAfterSeconds: b.revertAfter, Rollback: b.rollback, Fingerprint: r.fingerprint}
	terms.Delivery.Passage = adminapi.Passage{}
	for _, t := range b.targets {
		name := t.scope.Name()
		kept := store.ReviewTarget{Scope: name.String(), CatchUp: t.catchUp, NeedsApproval: b.delivery.Review || !b.caller.Can(access.Publish, name)}
		if b.rollback {
			kept.RollbackOf, kept.RollbackFrom = t.rollbackOf, t.scope.Stable
		}
		if !slices.Equal(t.parents, release.ParentNames(t.stable.Ancestors)) {
			kept.Extends = new(release.Spell(t.parents))
		}
		terms.Targets = append(terms.Targets, kept)
	}
	return terms
}

// findTwin is the id of a pending change request in which the author asks for the same, or 0. So a repeated job opens no second one.
func (b *batch) findTwin(terms store.ReviewTerms) (int64, error) {
	rows, err := b.tx.PendingReviewsBy(b.user)
	for _, row := range rows {
		row.Terms.Delivery.Message = terms.Delivery.Message
		same := reflect.DeepEqual(row.Terms, terms)
		for i := 0; same && i < len(b.targets); i++ {
			t := b.targets[i]
			held, err := b.tx.HeldChanges(t.scope.ID, store.ReviewOf(row.ID))
			if err != nil {
				return 0, err
			}
			same = len(release.Changed(store.Overlay(t.stable.Own, held), t.own)) == 0
		}
		if same {
			return row.ID, nil
		}
	}
	return 0, err
}

func (b *batch) clearForAmendment(id int64) (store.Review, error) {
	row, err := findReview(b.tx.Queries, b.caller, id)
	switch {
	case err != nil:
		return row, err
	case row.Author != b.user:
		return row, adminapi.Refuse(adminapi.Forbidden, "only its author, %s, can amend change request %d", row.Author, id)
	case !row.Pending() && row.State != store.ReviewRejected:
		return row, adminapi.Refuse(adminapi.Conflict, "change request %d is %s: publish without amending it", id, row.State)
	}
	// Its discussion is readable by those who see its scopes, and is about those.
	if len(row.Terms.Targets) != len(b.targets) || slices.ContainsFunc(b.targets, func(t *target) bool { return !slices.Contains(targetNames(row), t.scope.Name().String()) }) {
		return row, adminapi.Refuse(adminapi.Invalid, "change request %d is for other scopes", id)
	}
	return row, cmp.Or(b.dropContent(row), b.tx.AddReviewNote(store.ReviewNote{ReviewID: id, Author: b.user, Kind: "amend", Text: b.delivery.Message}))
}

func (b *batch) dropContent(row store.Review) error {
	return eachTarget(b.tx.Queries, row, func(scope store.Scope, _ store.ReviewTarget) error {
		return b.tx.DropAllHeld(scope.ID, store.ReviewOf(row.ID))
	})
}

// needingApproval lists, of the scopes that change, the protected ones and the targets that the author could not publish alone.
func (b *batch) needingApproval(row store.Review, r *rehearsal) []string {
	author, names := b.directory.User(row.Author), release.Spell(r.protected)
	for _, t := range row.Terms.Targets {
		if name := access.Split(t.Scope); slices.Contains(r.changed, name) && (t.NeedsApproval || !author.Can(access.Publish, name)) {
			names = append(names, t.Scope)
		}
	}
	if len(names) == 0 { // the protection has been lifted
		names = targetNames(row)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resume makes the batch that of a change request again, and rehearses it against the releases of today.
func (b *batch) resume(row store.Review) (*rehearsal, error) {
	terms := row.Terms
	if terms.At != nil && time.Since(*terms.At) > clockSkew {
		return nil, adminapi.Refuse(adminapi.Conflict, "it was to go out at %s, which has passed: amend it", terms.At.UTC().Format(time.RFC3339))
	}
	b.author, b.user, b.delivery, b.rollback, b.at, b.revertAfter = terms.Actor, row.Author, terms.Delivery, terms.Rollback, terms.At, terms.RevertAfterSeconds
	err := eachTarget(b.tx.Queries, row, func(scope store.Scope, kept store.ReviewTarget) error {
		err := b.resumeTarget(row, scope, kept)
		if !b.caller.Sees(scope.Name()) {
			return conceal(err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Its diff follows each new parent's content, which the author must still be able to read.
	if err := b.checkNewParents(b.directory.User(row.Author)); refusalIn(err) != nil {
		return nil, adminapi.Refuse(adminapi.Forbidden, "%s may no longer reveal the secrets of a scope that it would extend", row.Author)
	} else if err != nil {
		return nil, err
	}
	return b.rehearse()
}

func (b *batch) resumeTarget(row store.Review, scope store.Scope, kept store.ReviewTarget) error {
	t, err := b.load(scope)
	if err != nil {
		return err
	}
	held, err := b.tx.HeldChanges(scope.ID, store.ReviewOf(row.ID))
	if err != nil {
		return err
	}
	t.catchUp, t.rollbackOf, t.repeatable = kept.CatchUp, kept.RollbackOf, len(row.Terms.Targets) > 1
	b.targets = append(b.targets, t)
	return cmp.Or(catalog.CheckActive(scope), b.checkRollbackStands(t, kept), t.edit(adminapi.Edit{Extends: kept.Extends}, false), t.takeHeld(b.tx.Queries, held))
}

// checkRollbackStands refuses a rollback that would keep what has been published since it was asked for, and so be none.
func (b *batch) checkRollbackStands(t *target, kept store.ReviewTarget) error {
	if kept.RollbackOf == 0 || kept.RollbackFrom == t.scope.Stable {
		return nil
	}
	then, err := b.tx.Snapshot(t.scope.ID, kept.RollbackFrom)
	if err == nil && (len(release.Changed(then.Own, t.stable.Own)) > 0 || !slices.Equal(release.ParentNames(then.Ancestors), t.parents)) {
		return adminapi.Refuse(adminapi.Conflict, "%s has changed since r%d, from which it was to roll back: ask for the rollback again, with --amend", t.scope.Name(), kept.RollbackFrom)
	}
	return err
}

func targetNames(row store.Review) (names []string) {
	for _, t := range row.Terms.Targets {
		names = append(names, t.Scope)
	}
	return names
}

// concerned lists every scope whose people may read a change request.
func concerned(row store.Review) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(targetNames(row), row.Scopes...))))
}

func eachTarget(q store.Queries, row store.Review, visit func(store.Scope, store.ReviewTarget) error) error {
	for _, kept := range row.Terms.Targets {
		scope, err := catalog.FindNamed(q, access.Server, kept.Scope)
		if err == nil {
			err = visit(scope, kept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tellOfReview records a step under each scope that it concerns, and tells those who wait for it.
func (b *batch) tellOfReview(row store.Review, action, text string) error {
	scopes := concerned(row)
	for _, scope := range scopes {
		if err := b.caller.Record(b.tx.Queries, "review."+action, scope, "%s", strings.TrimSuffix(fmt.Sprintf("change request %d: %s", row.ID, text), ": ")); err != nil {
			return err
		}
	}
	event := store.Event{Kind: notify.ReviewDecided, Review: row.ID, Actor: b.caller.Actor(), Text: text}
	switch {
	case action == "open" || action == "amend":
		event.Kind, event.Actor, event.Title = notify.ReviewWanted, b.author, fmt.Sprintf("%s asks for a review of change request %d", b.author, row.ID)
	case action == "reject" || action == "approve" && row.State == store.ReviewApproved:
		event.Title = fmt.Sprintf("%s %s change request %d", event.Actor, row.State, row.ID)
	default:
		return nil
	}
	return notify.Post(b.tx.Queries, event, scopes...)
}
