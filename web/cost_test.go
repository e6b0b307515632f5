package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// backstage is a test's own connection to a server's PostgreSQL database.
type backstage struct {
	t    *testing.T
	conn *pgx.Conn
}

func goBackstage(t *testing.T, database string) backstage {
	conn, err := pgx.Connect(t.Context(), database)
	equal(t, "connecting", err, nil)
	t.Cleanup(func() { conn.Close(t.Context()) })
	return backstage{t, conn}
}

func (b backstage) exec(statements string) {
	b.t.Helper()
	_, err := b.conn.Exec(b.t.Context(), statements)
	equal(b.t, statements, err, nil)
}

func (b backstage) number(query string) (number int64) {
	b.t.Helper()
	equal(b.t, query, b.conn.QueryRow(b.t.Context(), query).Scan(&number), nil)
	return number
}

func child(number int) string { return fmt.Sprintf("app%d/default/prod", number) }

// addChildren has so many scopes extend a parent, each with an item of its own.
func (r *replica) addChildren(parent string, count int) {
	r.t.Helper()
	var request adminapi.ApplyRequest
	for number := range count {
		edit := extending([]string{parent}, item("own", fmt.Sprint(number))).Edit
		request.Scopes = append(request.Scopes, adminapi.ScopeEdit{Scope: child(number), Edit: edit})
	}
	call(r, adminapi.Apply, with(request))
}

func dryRun(request adminapi.PublishRequest) adminapi.PublishRequest {
	request.DryRun = true
	return request
}

func TestPreviewsChangeRequestsAndDraftsNeedNoLock(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	r := start(t, settings)
	r.publish(base, item("pool", "5"))
	r.publish(base, item("pool", "6"))
	r.addChildren(base, 3)
	bob := r.newUser("bob", "publisher */*/*")
	id := call(r, adminapi.Publish, to(base, forReview(item("pool", "7")))).Review
	bob.act(id, "approve")
	r.grant("user:bob", "viewer */*/*")
	records := r.audit("")

	goBackstage(t, settings.Database).exec("BEGIN; SELECT FROM store FOR UPDATE")
	equal(t, "a dry run", len(call(r, adminapi.Publish, to(base, dryRun(changes(item("pool", "8"))))).Scopes), 4)
	equal(t, "that of a rollback", len(call(r, adminapi.Rollback, to(base, adminapi.RollbackRequest{Revision: 1, DryRun: true})).Scopes), 4)
	equal(t, "a request whose approval has become void", r.review(id).State, "open")
	equal(t, "its state in the list", call(r, adminapi.ListReviews, adminapi.ReviewQuery{}).Reviews[0].State, "open")
	for _, typed := range []string{"9", "99", "999"} {
		saved := call(r, adminapi.SaveDraft, to(base, adminapi.DraftRequest{Changes: []adminapi.Change{item("pool", typed)}}))
		equal(t, "the draft", len(saved.Changes), 1)
	}
	equal(t, "the audit log", r.audit(""), records)
	refused(r, adminapi.Publish, to(base, changes(file("a.json", "{"))), adminapi.Invalid)
}

func TestAChangeRequestIsWorkedOutAgainOnlyOnceWhatItReadHasChanged(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	r := start(t, settings)
	r.publish(base, item("pool", "5"))
	r.addChildren(base, 3)
	id := call(r, adminapi.Publish, to(base, forReview(item("pool", "7")))).Review
	first := r.review(id)

	// Planning reads the request's content, so without that table only a plan that was kept can be shown.
	database := goBackstage(t, settings.Database)
	r.publish("other/prod", item("a", "1"))
	database.exec("ALTER TABLE held_changes RENAME TO hidden")
	equal(t, "after a publish elsewhere", r.review(id), first)
	database.exec("ALTER TABLE hidden RENAME TO held_changes")

	r.publish(child(0), item("pool", "mine"))
	equal(t, "the diff of a child that now overrides it", len(r.review(id).Outcome.Scopes[1].Diff), 0)
	r.extend("late/prod", base)
	equal(t, "the scopes with one more child", len(r.review(id).Outcome.Scopes), 5)
	call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "late/*/*"}))
	equal(t, "who must approve", r.review(id).Unapproved, []string{r.scope(base).Name, "late/default/prod"})
}

func TestAnEqualDiffIsSentOnceAndWholeTextsComeOnDemand(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	text := strings.Repeat("a line that stays as it is\n", 700<<10/27)
	both := func(last string) []adminapi.Change {
		return []adminapi.Change{file("a.txt", text+last), file("b.txt", text+last)}
	}
	r.publish(base, both("old\n")...)
	r.addChildren(base, 20)
	request := dryRun(changes(both("new\n")...))
	id := call(r, adminapi.Publish, to(base, forReview(both("new\n")...))).Review

	parent := r.scope(base).Name
	for what, ask := range map[string]func(focus string) adminapi.Outcome{
		"a dry run": func(focus string) adminapi.Outcome {
			request.Focus = focus
			return call(r, adminapi.Publish, to(base, request))
		},
		"a change request": func(focus string) adminapi.Outcome {
			return call(r, adminapi.GetReview, adminapi.ReviewDetailQuery{IDPath: adminapi.IDPath{ID: id}, Focus: focus}).Outcome
		},
	} {
		outcome := ask("")
		if answer := asJSON(outcome); len(answer) > 2<<20 || strings.Count(answer, `+new`) != 2 {
			t.Fatalf("%s: %d bytes, with %d diffs", what, len(answer), strings.Count(answer, `+new`))
		}
		within, beyond, repeated := outcome.Scopes[0].Diff[0], outcome.Scopes[0].Diff[1], outcome.Scopes[20].Diff[0]
		equal(t, "within the budget", []any{*within.NewText == text+"new\n", within.More}, []any{true, ""})
		equal(t, "beyond it", []any{beyond.NewText == nil, beyond.SameAs}, []any{true, ""})
		equal(t, "a repeated one", []string{repeated.SameAs, repeated.Unified}, []string{parent, ""})
		equal(t, "the text beyond the budget", *ask(beyond.More).Scopes[0].Diff[1].OldText == text+"old\n", true)
		equal(t, "the text of a repeated one", *ask(repeated.More).Scopes[20].Diff[0].NewText == text+"new\n", true)
	}

	request.Focus = "a.txt"
	refused(r, adminapi.Publish, to(base, request), adminapi.NotFound, "no entry")
	refused(r, adminapi.GetReview, adminapi.ReviewDetailQuery{IDPath: adminapi.IDPath{ID: id}, Focus: "a.txt"}, adminapi.NotFound, "no entry")
	refused(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(base), Focus: "a.txt"}, adminapi.NotFound, "no entry")
	request.DryRun = false
	refused(r, adminapi.Publish, to(base, request), adminapi.Invalid, "for a dry run")

	// It is sent in a scope that the caller sees, even if it first arises in another.
	call(r, adminapi.Protect, with(adminapi.ProtectionRequest{Scope: "app1*/*/*"}))
	r.review(id)
	seen := r.newUser("ann", "viewer app1*/*/*").review(id).Outcome.Scopes
	contains(t, seen[0].Diff[0].Unified, "+new")
	equal(t, "the next", seen[1].Diff[0].SameAs, seen[0].Scope)

	call(r, adminapi.Unprotect, adminapi.ProtectionQuery{Scope: "app1*/*/*"})
	r.publish(base, both("new\n")...)
	query := adminapi.DiffQuery{ScopePath: at(base)}
	query.Focus = call(r, adminapi.GetDiff, query).Entries[1].More
	equal(t, "a release's text beyond the budget", *call(r, adminapi.GetDiff, query).Entries[1].NewText == text+"new\n", true)
}

// storedBytes stops the server, so that SQLite has all in one file.
func (r *replica) storedBytes() int64 {
	r.stop()
	if r.settings.Database != "" {
		const tables = "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
		return goBackstage(r.t, r.settings.Database).number(tables)
	}
	info, err := os.Stat(filepath.Join(r.settings.DataDir, "rollcall.db"))
	equal(r.t, "the file", err, nil)
	return info.Size()
}

func TestOneItemAmongFiveThousandCostsLittleRoom(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		const publishes = 8
		r := start(t, settings)
		many := make([]adminapi.Change, wire.MaxEntries-1)
		for i := range many {
			many[i] = item(fmt.Sprint("feature.flag.", i), fmt.Sprint(i))
		}
		// With a parent, its own and its resolved entries are two manifests.
		r.publish(base, item("inherited", "1"))
		r.extend(shop, base, many...)
		before := r.storedBytes()

		r = start(t, settings)
		for i := range publishes {
			r.publish(shop, item(fmt.Sprint("feature.flag.", i), "changed"))
		}
		delivered := r.delivered(shop)
		equal(t, "what is delivered", []any{len(delivered), delivered["feature.flag.7"], delivered["feature.flag.8"]}, []any{wire.MaxEntries, "changed", "8"})
		each := (r.storedBytes() - before) / publishes
		if t.Logf("%d bytes for each", each); each >= 64<<10 {
			t.Fail()
		}
	})
}

func TestAnIdleReplicaAsksLittleHoweverManyRolloutsWait(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	database := goBackstage(t, settings.Database)
	var queries atomic.Int64
	settings.Database = testenv.CountQueries(t, settings.Database, &queries)
	r := start(t, settings)
	r.publish(base, item("pool", "5"))
	r.addChildren(base, 300)
	manual := adminapi.Plan{Stages: []string{"1"}, Manual: true} // or else scopes with no instance would skip it
	call(r, adminapi.SetPlan, adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: "prod"}, Body: manual})
	r.publish(base, item("pool", "6"))
	equal(t, "the waiting rollouts", database.number("SELECT count(*) FROM rollout_states WHERE phase = 'waiting'"), 300)

	// A slow machine only lowers the rate, since every job pauses between its runs.
	wound := func() int64 { return database.number("SELECT millis FROM uptime") }
	began, uptime, before := time.Now(), wound(), queries.Load()
	testenv.Eventually(t, "the uptime clock to run on", func() bool { return wound() > uptime+4000 })
	rate := float64(queries.Load()-before) / time.Since(began).Seconds()
	if t.Logf("%.1f queries a second", rate); rate == 0 || rate >= 30 {
		t.Fail()
	}
}

func TestReportsThatCannotBeStoredRefuseNoRollback(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	r := start(t, settings)
	r.publish(shop, item("pool", "5"))
	r.publish(shop, item("pool", "6"))
	goBackstage(t, settings.Database).exec("ALTER TABLE instances ADD CHECK (name = 'nobody')")
	r.answer(shop, "h1", wire.Applied)
	testenv.Eventually(t, "the reports to fail", func() bool { return strings.Contains(r.log.String(), "storing reports fails") })

	call(r, adminapi.Publish, staged(canaryFirst, item("pool", "7")))
	call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1, DryRun: true}))
	call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1}))
	equal(t, "what is delivered", r.delivered(shop)["pool"], "5")
}

// It runs alone, and puts the clock back: all servers of a process share [store.Now].
func TestSchedulesGoByTheDatabasesClock(t *testing.T) {
	settings := postgres(t)
	database := goBackstage(t, settings.Database)
	setClock := func(ahead string) {
		database.exec(fmt.Sprintf(`CREATE OR REPLACE FUNCTION public.statement_timestamp() RETURNS timestamptz LANGUAGE sql
			AS $$ SELECT pg_catalog.statement_timestamp() + interval '%s' $$`, ahead))
	}
	setClock("-5 hours")
	database.exec(fmt.Sprintf("ALTER DATABASE %q SET search_path = public, pg_catalog", database.conn.Config().Database))
	r := start(t, settings)
	defer func() {
		setClock("0 hours")
		testenv.Eventually(t, "the clock to be right again", func() bool {
			return time.Since(store.Now().Time()).Abs() < time.Second
		})
	}()
	r.publish(shop, item("pool", "5"))

	call(r, adminapi.Publish, in(-2*time.Hour, item("later", "1")))
	revert := call(r, adminapi.Publish, to(shop, forAWhile(3600, item("pool", "6")))).Schedule
	equal(t, "the revert, by this machine's clock", time.Until(revert.At).Round(time.Hour), -4*time.Hour)
	setClock("-3 hours")
	testenv.Eventually(t, "the revert", func() bool { return r.delivered(shop)["pool"] == "5" })
	equal(t, "the later publish", r.delivered(shop)["later"], "")

	setClock("3 hours")
	testenv.Eventually(t, "the later publish", func() bool { return r.delivered(shop)["later"] == "1" })
	refused(r, adminapi.Publish, in(time.Hour, item("later", "2")), adminapi.Invalid, "in the past")
}
