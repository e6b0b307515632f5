package notify

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/vault"
)

// testOutbox is a notifier on SQLite with one webhook, "ops", for which one notification waits.
type testOutbox struct {
	*Notifier
	t *testing.T
	// db is a second connection, with which a test damages the database.
	db      *sql.DB
	log     strings.Builder
	url     string
	secret  string
	senders map[int64]*sender
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTestOutbox(t *testing.T) *testOutbox {
	path := filepath.Join(t.TempDir(), "rollcall.db")
	st, err := store.OpenSQLite(t.Context(), path, store.LatestSchema())
	check(t, err)
	t.Cleanup(func() { st.Close() })
	key, err := vault.ParseMasterKey(vault.NewMasterKeyText())
	check(t, err)
	check(t, st.Unlock(t.Context(), key))
	db, err := sql.Open("sqlite", path)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)

	o := &testOutbox{t: t, db: db, url: receiver.URL}
	o.Notifier = New(st, nil, Settings{}, slog.New(slog.NewTextHandler(&o.log, nil)))
	request := adminapi.TargetRequest{URL: receiver.URL, TargetTerms: adminapi.TargetTerms{Kind: webhook}}
	saved, err := o.SetTarget(t.Context(), access.Server, "ops", request)
	check(t, err)
	o.secret = saved.Secret
	check(t, Post(st.With(t.Context()), store.Event{Kind: test, Title: "hello"}))
	o.listTargets()
	return o
}

func (o *testOutbox) listTargets() {
	targets, err := o.store.With(o.t.Context()).Targets()
	check(o.t, err)
	o.senders = o.sendersFor(targets, o.senders)
}

func (o *testOutbox) exec(statement string) {
	o.t.Helper()
	_, err := o.db.Exec(statement)
	check(o.t, err)
}

// sendThrice runs three rounds, so that an error that is logged in each would show.
func (o *testOutbox) sendThrice(ctx context.Context) {
	for range 3 {
		for _, s := range o.senders {
			s.sendDue(ctx)
		}
	}
}

// wantLog fails unless the log has one line for each text, and neither the target's URL nor its secret.
func (o *testOutbox) wantLog(texts ...string) {
	o.t.Helper()
	log := o.log.String()
	if strings.Count(log, "\n") != len(texts) {
		o.t.Fatalf("want lines with %q, got:\n%s", texts, log)
	}
	lines := strings.Split(log, "\n")
	for i, text := range texts {
		if !strings.Contains(lines[i], text) {
			o.t.Errorf("want %q in: %s", text, lines[i])
		}
	}
	if strings.Contains(log, o.url) || strings.Contains(log, o.secret) {
		o.t.Errorf("the log holds the URL or the secret:\n%s", log)
	}
}

func TestALastingQueryErrorIsLoggedWhenItStartsAndWhenItEnds(t *testing.T) {
	refuseUpdatesOf := func(column string) string {
		return "CREATE TRIGGER fault BEFORE UPDATE OF " + column + " ON notifications " +
			"BEGIN SELECT RAISE(ABORT, 'refused'); END"
	}
	for _, c := range []struct{ query, damage, repair string }{
		{
			"reading a notification target",
			"ALTER TABLE notification_targets RENAME TO away",
			"ALTER TABLE away RENAME TO notification_targets",
		},
		{
			"reading the next notification",
			"ALTER TABLE notifications RENAME TO away",
			"ALTER TABLE away RENAME TO notifications",
		},
		{"claiming a notification", refuseUpdatesOf("attempts"), "DROP TRIGGER fault"},
		{
			"storing a notification's result",
			refuseUpdatesOf("result"),
			"DROP TRIGGER fault; UPDATE notifications SET due = 1", // which ends the lease
		},
	} {
		t.Run(c.query, func(t *testing.T) {
			o := newTestOutbox(t)
			fails := c.query + ` fails, and is tried again until it works" target=ops error=`
			o.exec(c.damage)
			o.sendThrice(t.Context())
			o.wantLog(fails)

			o.exec(c.repair)
			o.listTargets()
			o.sendThrice(t.Context())
			o.wantLog(fails, c.query+` works again" target=ops`)
			delivered, err := o.store.With(t.Context()).CountNotifications(store.NotificationDelivered)
			check(t, err)
			if delivered != 1 {
				t.Errorf("%d notifications are delivered, want 1", delivered)
			}
		})
	}
}

func TestADeletedTargetIsNoError(t *testing.T) {
	o := newTestOutbox(t)
	check(t, o.DeleteTarget(t.Context(), access.Server, "ops"))
	o.sendThrice(t.Context())
	o.wantLog()
	o.listTargets()
	if len(o.senders) != 0 {
		t.Error("the deleted target keeps its sender")
	}
}

func TestASenderLogsATimeoutButNoOutageAndNoShutdown(t *testing.T) {
	o := newTestOutbox(t)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	o.sendThrice(stopped)
	for _, s := range o.senders {
		s.note(t.Context(), "claiming a notification", driver.ErrBadConn)
	}
	o.wantLog()

	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	o.sendThrice(late)
	o.wantLog("deadline exceeded")
}
