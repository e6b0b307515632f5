package retention_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/draft"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// meanwhile is an edit that does something once, while a plan is being made, and counts the plans.
type meanwhile struct {
	do    func()
	plans int
}

func (m *meanwhile) Apply(*change.Work) error {
	if m.plans++; m.plans == 1 {
		m.do()
	}
	return nil
}

// submitDuring has the other replica collect after an intent's snapshot was taken, and before it is stored.
func (w *world) submitDuring(app string, edit change.Edit, passage change.Passage) (plans int, err error) {
	w.age()
	collecting := &meanwhile{do: func() { w.collect(keep(1)) }}
	intent := change.Intent{
		Targets: []change.Target{{Scope: named(app), Edits: []change.Edit{edit, collecting}}},
		Author:  "ann", User: "ann", Origin: store.ByPerson, Passage: passage,
	}
	_, err = w.changer.Submit(w.ctx, change.Authority{Caller: w.ann}, intent, func(writer *change.Writer) error {
		if writer.Decision == change.ForReview {
			return w.reviews.Propose(writer)
		}
		return writer.Release()
	})
	w.checkContents()
	return collecting.plans, err
}

func (w *world) survey(app string) (survey store.Survey) {
	w.check(w.other.Read(w.ctx, func(q store.Queries) (err error) {
		survey, err = q.Survey(w.scope(app).ID, store.Cut{Before: store.Now() + 1, Keep: 1}, nil)
		return err
	}))
	return survey
}

func (w *world) pruneBy(survey store.Survey) error {
	return w.other.Write(w.ctx, func(tx *store.Tx) error { return errOf(tx.Prune(survey, survey.Prunable)) })
}

func races(t *testing.T, w *world) {
	// A publish of the very content that is being dropped stores it again, and need not be planned again.
	w.fill("race", 4)
	again, _ := translate.ChangesIn([]adminapi.Change{file("filler.properties", "n=1")})
	equal(t, "plans of a publish", must(w.submitDuring("race", change.Lay{Changes: again}, change.Passage{})), 1)

	// A request to roll back must not come to name a revision that is gone.
	w.fill("race", 2)
	_, err := w.submitDuring("race", change.Restore{Revision: 4}, change.Passage{Review: true})
	refused(t, err, problem.Pruned, "r4")

	// What comes to need a revision after its survey stops the batch.
	w.fill("race", 2)
	survey := w.survey("race")
	request := adminapi.DraftRequest{Changes: []adminapi.Change{file(conf, "a=1")}, Base: &survey.Prunable[0]}
	must(draft.Save(w.ctx, w.store, w.ann, named("race"), request))
	equal(t, "a batch after a draft", errors.Is(w.pruneBy(survey), store.ErrSurveyStale), true)
	must(draft.Discard(w.ctx, w.store, w.ann, adminapi.DiscardQuery{ScopePath: pathOf("race")}))
	must(w.rollback("race", adminapi.RollbackRequest{Revision: survey.Prunable[0]}))
	equal(t, "a batch after a rollback", errors.Is(w.pruneBy(survey), store.ErrSurveyStale), true)

	// A publish does not, or a busy scope would never be collected.
	w.fill("race", 2)
	survey = w.survey("race")
	w.fill("race", 1)
	w.check(w.pruneBy(survey))

	// A sweep leaves what a release names again since it has looked.
	returned := false
	w.check(w.other.Sweep(w.ctx, survey.Scope.ID, func(work func(*store.Tx) error) error {
		if !returned {
			returned = true
			must(w.publish("race", requestOf(file("filler.properties", fmt.Sprint("n=", survey.Prunable[0])))))
		}
		return w.other.Write(w.ctx, work)
	}))
	w.checkContents()

	if w.store.Kind() == "postgres" { // SQLite has one writer at a time
		aDraftSavedDuringABatch(t, w)
	}
}

// The save has read its base before the batch commits, and waits for the lock on the drafts.
func aDraftSavedDuringABatch(t *testing.T, w *world) {
	survey, saved := w.survey("race"), make(chan error)
	w.check(w.other.Write(w.ctx, func(tx *store.Tx) error {
		must(tx.Prune(survey, survey.Prunable))
		request := adminapi.DraftRequest{Changes: []adminapi.Change{file(conf, "a=1")}, Base: &survey.Prunable[0]}
		go func() { saved <- errOf(draft.Save(w.ctx, w.store, w.ann, named("race"), request)) }()
		testenv.Eventually(t, "the save waits", func() bool {
			return len(w.pairs(`SELECT pid, mode FROM pg_locks WHERE locktype = 'advisory' AND NOT granted
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)) > 0
		})
		return nil
	}))
	refused(t, <-saved, problem.Pruned, "has been pruned")
}
