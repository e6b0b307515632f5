package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// standing is a change request held against the releases and the rights of today.
type standing struct {
	store.Review
	notes []store.ReviewNote
	// A pending one has either a rehearsal with its stamp, or what blocks it.
	rehearsal  *rehearsal
	stamp      string
	blocked    *adminapi.Problem
	unapproved []string
}

// findReview takes one of which the caller sees no scope for missing.
func findReview(q store.Queries, caller *access.Principal, id int64) (store.Review, error) {
	row, found, err := q.Review(id)
	if err == nil && (!found || len(where(caller, access.View, concerned(row))) == 0) {
		err = adminapi.Refuse(adminapi.NotFound, "there is no change request %d among those that you may read", id)
	}
	return row, err
}

// where keeps the scopes on which the caller has a right.
func where(caller *access.Principal, right access.Right, scopes []string) []string {
	return slices.DeleteFunc(slices.Clone(scopes), func(name string) bool { return !caller.Can(right, access.Split(name)) })
}

func (b *batch) stand(id int64) (s standing, err error) {
	if s.Review, err = findReview(b.tx.Queries, b.caller, id); err != nil {
		return s, err
	}
	if s.notes, err = b.tx.ReviewNotes(id); err != nil || !s.Pending() {
		return s, err
	}
	s.rehearsal, err = b.resume(s.Review)
	if problem := refusalIn(err); problem != nil {
		s.rehearsal, s.blocked = nil, problem
		return s, nil
	}
	if err != nil {
		return s, err
	}
	s.stamp = wire.Digest(fmt.Appendf(nil, "%d %d %s", s.ID, s.Version, s.rehearsal.fingerprint))[:32]
	return s, b.count(&s)
}

// count settles which scopes still lack an approval, and stores the state that follows for the lists to show.
func (b *batch) count(s *standing) error {
	before := s.Review
	s.Scopes = b.needingApproval(s.Review, s.rehearsal)
	s.unapproved = slices.Clone(s.Scopes)
	for _, note := range s.notes {
		covered := b.covered(*s, note)
		s.unapproved = slices.DeleteFunc(s.unapproved, func(name string) bool { return slices.Contains(covered, name) })
	}
	if s.State = store.ReviewOpen; len(s.unapproved) == 0 {
		s.State = store.ReviewApproved
	}
	if s.State == before.State && slices.Equal(s.Scopes, before.Scopes) {
		return nil
	}
	return b.tx.SaveReview(&s.Review)
}

// covered lists the scopes for which a note still counts as an approval.
func (b *batch) covered(s standing, note store.ReviewNote) []string {
	if note.Kind != "approve" || note.Stamp != s.stamp {
		return nil
	}
	return where(b.directory.User(note.Author), access.Publish, note.Scopes)
}

// actions lists what the caller may do with a change request, as far as its stored state tells.
func actions(caller *access.Principal, row store.Review) (allowed []string) {
	targets := targetNames(row)
	author := caller.User == row.Author && len(where(caller, access.Draft, targets)) == len(targets)
	publisher := len(where(caller, access.Publish, row.Scopes)) > 0
	reviewer := publisher && caller.User != row.Author
	for action, may := range map[string]bool{
		"comment":  len(where(caller, access.Draft, concerned(row))) > 0,
		"approve":  reviewer && row.State == store.ReviewOpen,
		"reject":   reviewer && row.Pending(),
		"withdraw": author && row.Pending(),
		"publish":  (author || publisher) && row.State == store.ReviewApproved,
		"draft":    author && row.State != store.ReviewPublished,
	} {
		if may {
			allowed = append(allowed, action)
		}
	}
	slices.Sort(allowed)
	return allowed
}

// Review describes a change request with what it would do now.
func (p *Publisher) Review(ctx context.Context, caller *access.Principal, id int64) (adminapi.ReviewDetail, error) {
	return p.withReview(ctx, caller, id, func(*batch, *standing) error { return nil })
}

// ActOnReview takes one step in a change request.
func (p *Publisher) ActOnReview(ctx context.Context, caller *access.Principal, id int64, step adminapi.ReviewAction) (adminapi.ReviewDetail, error) {
	var refusal error // it leaves the transaction to commit, since an approval may just have been found void
	detail, err := p.withReview(ctx, caller, id, func(b *batch, s *standing) error {
		if refusal = s.check(caller, step); refusal != nil {
			return nil
		}
		return b.act(s, step)
	})
	return detail, cmp.Or(err, refusal)
}

func (p *Publisher) withReview(ctx context.Context, caller *access.Principal, id int64, work func(*batch, *standing) error) (detail adminapi.ReviewDetail, err error) {
	_, err = p.inBatch(ctx, caller, adminapi.Delivery{}, func(b *batch) error {
		s, err := b.stand(id)
		if err == nil {
			err = work(b, &s)
		}
		if err == nil {
			detail, err = b.describeReview(s)
		}
		return err
	})
	return detail, err
}

func (s standing) check(caller *access.Principal, step adminapi.ReviewAction) error {
	judging, binding := step.Action == "approve" || step.Action == "reject", step.Action == "approve" || step.Action == "publish"
	switch {
	case judging && caller.User == s.Author:
		return adminapi.Refuse(adminapi.Forbidden, "change request %d is yours, whichever token made it: someone else must %s it", s.ID, step.Action)
	case !s.Pending() && step.Action != "comment" && step.Action != "draft", step.Action == "approve" && s.State == store.ReviewApproved:
		return adminapi.Refuse(adminapi.Conflict, "change request %d is already %s", s.ID, s.State)
	case binding && s.blocked != nil:
		return s.blocked
	case step.Action == "publish" && s.State == store.ReviewOpen:
		return adminapi.Refuse(adminapi.Conflict, "change request %d lacks an approval of its present diff and plan, for %s",
			s.ID, cmp.Or(spell(where(caller, access.View, s.unapproved), len(s.unapproved)), "a scope that you may not read"))
	case !slices.Contains(actions(caller, s.Review), step.Action):
		return adminapi.Refuse(adminapi.Forbidden, "you may not %s change request %d: editors comment, its author withdraws or edits it, and a publisher of its scopes decides", step.Action, s.ID)
	case step.Stamp != s.stamp && (step.Action == "approve" || binding && step.Stamp != ""):
		return adminapi.Refuse(adminapi.Conflict, "the stamp is not that of what change request %d would do now: look at it again", s.ID)
	case step.Action == "comment" && strings.TrimSpace(step.Text) == "":
		return adminapi.Refuse(adminapi.Invalid, "the comment is empty")
	}
	return nil
}

func (b *batch) act(s *standing, step adminapi.ReviewAction) (err error) {
	note := store.ReviewNote{ReviewID: s.ID, Author: b.caller.User, Kind: step.Action, Text: store.Storable(step.Text), Created: store.Now()}
	if step.Action == "approve" {
		note.Stamp, note.Scopes = s.stamp, where(b.caller, access.Publish, s.Scopes)
	}
	if step.Action == "draft" {
		return b.copyToDraft(s.Review)
	}
	switch s.notes = append(s.notes, note); step.Action {
	case "approve":
		err = b.count(s)
	case "reject":
		s.State = store.ReviewRejected
	case "withdraw":
		s.State = store.ReviewWithdrawn
	case "publish":
		err = b.publishApproved(s)
	}
	if err != nil {
		return err
	}
	return cmp.Or(b.tx.AddReviewNote(note), b.tx.SaveReview(&s.Review), b.tellOfReview(s.Review, step.Action, note.Text))
}

func (b *batch) publishApproved(s *standing) error {
	b.approved = approval{s.ID, s.rehearsal.fingerprint}
	if err := b.proceed(s.rehearsal); err != nil || b.at != nil && s.rehearsal.changes() {
		s.State = store.ReviewScheduled
		return err
	}
	s.State, s.Made = store.ReviewPublished, b.made
	return b.dropContent(s.Review)
}

func (b *batch) copyToDraft(row store.Review) error {
	return eachTarget(b.tx.Queries, row, func(scope store.Scope, _ store.ReviewTarget) error {
		held, err := b.tx.HeldChanges(scope.ID, store.ReviewOf(row.ID))
		drafted, failed := b.tx.HeldChanges(scope.ID, store.DraftOf(row.Author))
		if err := cmp.Or(err, failed); err != nil {
			return err
		}
		if lost := overwritten(drafted, held); len(lost) > 0 {
			return adminapi.Refuse(adminapi.Conflict, "your draft of %s has other changes to %s: publish or discard those first", scope.Name(), spellRefs(lost))
		}
		return cmp.Or(b.tx.Hold(scope.ID, store.DraftOf(row.Author), held), b.caller.Record(b.tx.Queries, "draft.save", scope.Name().String(), "from change request %d", row.ID))
	})
}

// overwritten lists the entries that both name, and that they leave differently.
func overwritten(drafted, copied []store.Held) (refs []wire.Ref) {
	before := store.Overlay(release.Set{}, drafted)
	after := store.Overlay(before, copied)
	for _, held := range drafted {
		if release.Differs(before, after, held.Ref) {
			refs = append(refs, held.Ref)
		}
	}
	return refs
}

// closeScheduled gives a change request the end of its schedule. One that did not go out can still be copied into a draft.
func closeScheduled(tx *store.Tx, caller *access.Principal, schedule store.Schedule, made []store.Made) error {
	row, _, err := tx.Review(schedule.Terms.Review)
	if err != nil || schedule.Kind != store.SchedulePublish || row.State != store.ReviewScheduled {
		return err
	}
	if schedule.State == store.ScheduleDone {
		row.State, row.Made = store.ReviewPublished, made
		return cmp.Or(tx.SaveReview(&row), tx.DropAllHeld(schedule.ScopeID, store.ReviewOf(row.ID)))
	}
	row.State = store.ReviewWithdrawn
	note := store.ReviewNote{ReviewID: row.ID, Author: caller.User, Kind: "withdraw", Text: fmt.Sprintf("schedule %d: %s", schedule.ID, schedule.State)}
	return cmp.Or(tx.SaveReview(&row), tx.AddReviewNote(note))
}
