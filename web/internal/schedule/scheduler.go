package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Reviews is what schedules need of change requests, which in turn end in schedules.
type Reviews interface {
	// Propose makes the writer's plan a change request.
	Propose(*change.Writer) error
	// EndScheduled gives the request that a schedule came from, if any, the same end.
	EndScheduled(tx *store.Tx, caller *access.Principal, ended store.Schedule, made []store.Made) error
}

// Scheduler carries schedules out. Every replica has one: the lock and the stored state make each happen once.
type Scheduler struct {
	Store     *store.Store
	Changer   *change.Changer
	Directory *access.Directory
	Fleet     *fleet.Fleet
	Reviews   Reviews
	Logger    *slog.Logger
}

// errSettled says that another replica was first with a schedule, or that it has been cancelled or changed.
var errSettled = errors.New("the schedule waits no more")

// Run carries out what falls due, until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	loop.Loop{Name: "carrying out schedules", Every: 500 * time.Millisecond, Timeout: 2 * time.Minute, Logger: s.Logger}.Run(ctx, s.RunDue)
}

// RunDue carries out what is due now.
func (s *Scheduler) RunDue(ctx context.Context) error {
	due, err := s.Store.With(ctx).DueSchedules()
	for _, row := range due {
		if failed := s.runOne(ctx, row); !errors.Is(failed, errSettled) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

func (s *Scheduler) runOne(ctx context.Context, due store.Schedule) error {
	scope, err := s.Store.With(ctx).ScopeByID(due.ScopeID)
	if err != nil {
		return err
	}
	err = s.submit(ctx, scope.Name(), due)
	refusal := problem.Final(err)
	if refusal == nil {
		return err
	}
	waits := waitsOut(refusal, scope)
	if waits && (due.Error != "" || due.Kind == store.ScheduleCatchUp) {
		return nil
	}
	var again store.Millis
	if !waits && due.Kind == store.ScheduleRevert && refusal.Code == problem.Conflict {
		if again, err = nextChance(s.Store.With(ctx), scope, due); err != nil && problem.Final(err) == nil {
			return err
		}
	}
	return s.Changer.Write(ctx, func(tx *store.Tx) error {
		row, err := stillWaiting(tx, due)
		switch {
		case err != nil:
			return err
		case waits:
			return s.tellOfWait(tx, scope.Name(), row)
		case again != 0:
			return putOff(tx, scope, row, again)
		}
		return s.fail(tx, scope.Name(), row, refusal.Phrased())
	})
}

// waitsOut says whether a refused schedule waits for a rollout's end. What it conflicts with may be gone by then.
func waitsOut(refusal *problem.Error, scope store.Scope) bool {
	return refusal.Code == problem.InRollout || refusal.Code == problem.Conflict && scope.Candidate != 0
}

// stillWaiting reads a schedule again under the lock. One whose terms have changed has to be planned again.
func stillWaiting(tx *store.Tx, due store.Schedule) (store.Schedule, error) {
	row, _, err := tx.Schedule(due.ID)
	if err == nil && (row.State != store.ScheduleWaiting || !reflect.DeepEqual(row.Terms, due.Terms)) {
		err = errSettled
	}
	return row, err
}

func (s *Scheduler) submit(ctx context.Context, name wire.Scope, due store.Schedule) error {
	by, err := s.authorityOf(ctx, due)
	if err != nil {
		return err
	}
	// All the scope's viewers read why it failed.
	by.Audience = func(other wire.Scope) bool { return other == name }
	_, err = s.Changer.Submit(ctx, by, intentOf(name, due), func(w *change.Writer) error {
		row, err := stillWaiting(w.Tx, due)
		if err != nil {
			return err
		}
		if w.Decision == change.ForReview {
			return s.handToReview(w, name, row)
		}
		if err := Commit(w); err != nil {
			return err
		}
		if step := w.Plan.StepOf(name); step.Changed {
			row.Revision = step.Revision
		}
		row.State, row.Error = store.ScheduleDone, ""
		return s.close(w.Tx, by.Caller, row, w.Made)
	})
	return err
}

func (s *Scheduler) authorityOf(ctx context.Context, row store.Schedule) (by change.Authority, err error) {
	if row.Kind == store.SchedulePublish {
		by.Caller, err = s.principal(ctx, row.Terms.User, row.Terms.Token)
		return by, err
	}
	// A temporary change must end whatever has become of its author, and a parent's publisher needs no right on a child.
	by.Caller = access.Server
	for _, owed := range row.Terms.Owed {
		if owed.Author.User == "" {
			continue
		}
		person, err := s.principal(ctx, owed.Author.User, owed.Author.Token)
		if err != nil {
			return by, err
		}
		author := change.Author{Principal: person, Scope: access.Split(owed.Source), Approved: owed.Author.Approved}
		by.Authors = append(by.Authors, author)
	}
	return by, nil
}

func (s *Scheduler) principal(ctx context.Context, user string, token int64) (*access.Principal, error) {
	if token != 0 {
		return s.Directory.Token(ctx, token)
	}
	return s.Directory.UserNow(ctx, user)
}

func intentOf(name wire.Scope, row store.Schedule) change.Intent {
	if row.Kind == store.ScheduleCatchUp {
		intent := change.CatchUpIntent(name, row)
		intent.Schedule = row.ID
		return intent
	}
	var edit change.Edit = change.Thaw{Holder: store.ScheduleOf(row.ID)}
	author, origin := row.Author, store.ByPerson
	if row.Kind == store.ScheduleRevert {
		edit = change.Revert{Revision: row.Terms.Reverts, Undone: row.Terms.UndoneBy != 0}
		author, origin = access.Server.Actor(), store.ByServer
	}
	intent := change.Resumed(row.Terms.Delivery)
	intent.Targets = []change.Target{{Scope: name, Edits: []change.Edit{edit}}}
	intent.Author, intent.User, intent.Origin, intent.Schedule = author, row.Terms.User, origin, row.ID
	intent.Publisher = row.Publisher
	intent.RevertAfter = time.Duration(row.Terms.RevertAfterSeconds) * time.Second
	intent.Approval = change.Approval{Review: row.Terms.Review, Fingerprint: row.Terms.Fingerprint}
	return intent
}

// handToReview still stops the spread of a temporary change that has run out, since an abort needs no approval.
func (s *Scheduler) handToReview(w *change.Writer, name wire.Scope, row store.Schedule) error {
	if err := w.EndRollouts(); err != nil {
		return err
	}
	if err := s.Reviews.Propose(w); err != nil {
		return err
	}
	row.Terms.HandedTo = w.Review
	why := problem.Say("what it would do now has no approval, so it has become change request %d", w.Review)
	return s.fail(w.Tx, name, row, why)
}

// tellOfWait stores why a schedule still waits after its time. Only a temporary change that outlasts its time is news.
func (s *Scheduler) tellOfWait(tx *store.Tx, scope wire.Scope, row store.Schedule) error {
	if row.Error != "" { // another replica has told
		return nil
	}
	row.Terms.Said = problem.Say("it waits for the rollout that is under way, and goes out when that has ended")
	row.Error = row.Terms.Said.Text
	s.Logger.Info("a scheduled "+row.Kind+" waits for a rollout", "scope", scope.String(), "schedule", row.ID)
	if err := saveAndRecord(tx, "schedule.wait", scope, row); err != nil || row.Kind != store.ScheduleRevert {
		return err
	}
	return notifyOf(tx, scope, row, "waits for a rollout")
}

// fail stores a schedule that has failed, and says why.
func (s *Scheduler) fail(tx *store.Tx, scope wire.Scope, row store.Schedule, why problem.Phrase) error {
	row.State, row.Error, row.Terms.Said = store.ScheduleFailed, store.Storable(why.Text), why
	s.Logger.Error("a scheduled "+spellKind(row)+" failed", "scope", scope.String(), "schedule", row.ID,
		"error", row.Error)
	if err := saveAndRecord(tx, "schedule.fail", scope, row); err != nil {
		return err
	}
	if err := s.Reviews.EndScheduled(tx, access.Server, row, nil); err != nil {
		return err
	}
	return notifyOf(tx, scope, row, "failed")
}

func saveAndRecord(tx *store.Tx, action string, scope wire.Scope, row store.Schedule) error {
	if err := tx.SaveSchedule(&row); err != nil {
		return err
	}
	return access.Server.Record(tx.Queries, action, scope.String(), "schedule %d: %s", row.ID, row.Error)
}

func notifyOf(tx *store.Tx, scope wire.Scope, row store.Schedule, verdict string) error {
	return notify.Post(tx.Queries, store.Event{
		Kind: notify.ScheduleFailed, Scope: scope.String(), Actor: row.Author, Text: row.Error,
		Title: fmt.Sprintf("A scheduled %s of %s %s", spellKind(row), scope, verdict),
	})
}

func spellKind(row store.Schedule) string { return strings.ReplaceAll(row.Kind, "_", "-") }

// close stores a schedule that is done, with the releases that it made, or cancelled.
// A cancelled one keeps its content, to be shown and taken back.
func (s *Scheduler) close(tx *store.Tx, caller *access.Principal, row store.Schedule, made []store.Made) error {
	if err := tx.SaveSchedule(&row); err != nil {
		return err
	}
	if row.State == store.ScheduleDone {
		if err := tx.DropAllHeld(row.ScopeID, store.ScheduleOf(row.ID)); err != nil {
			return err
		}
	}
	return s.Reviews.EndScheduled(tx, caller, row, made)
}
