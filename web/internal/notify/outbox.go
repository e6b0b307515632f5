package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	sendTimeout = 10 * time.Second
	// lease keeps other replicas off a notification, and lets them have it if its sender dies.
	lease = time.Minute
	// The pause doubles from firstPause up to longestPause, so that the attempts span about nine hours.
	maxAttempts  = 20
	firstPause   = time.Second
	longestPause = time.Hour
	keepLog      = 30 * 24 * time.Hour
)

// Settings say how to reach people.
type Settings struct {
	// ConsoleURL starts the links in messages. It is empty if the server's public URL is not known.
	ConsoleURL string
	// Mail is nil without an SMTP server.
	Mail *Mailer
}

// Notifier is one replica's part in sending notifications.
type Notifier struct {
	store    *store.Store
	fleet    *fleet.Fleet
	settings Settings
	client   *http.Client
	logger   *slog.Logger
}

// New makes a Notifier.
func New(st *store.Store, instances *fleet.Fleet, settings Settings, logger *slog.Logger) *Notifier {
	client := &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Notifier{st, instances, settings, client, logger}
}

// Run sends what is due and watches the fleet, until ctx ends. Each target has a sender of its own, so a dead one delays no other.
func (n *Notifier) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() {
		loop.Loop{Name: "watching for rejections and drift", Every: 2 * time.Second, Timeout: time.Minute, Gentle: true, Logger: n.logger}.Run(ctx, n.watch)
	})
	jobs.Go(func() {
		loop.Loop{Name: "sweeping old notifications", Every: time.Hour, Timeout: time.Minute, Logger: n.logger}.Run(ctx, func(ctx context.Context) error {
			return n.store.With(ctx).SweepNotifications(store.At(time.Now().Add(-keepLog)))
		})
	})
	var busy sync.Map
	loop.Loop{Name: "reading the outbox", Every: 500 * time.Millisecond, Timeout: 15 * time.Second, Logger: n.logger}.Run(ctx, func(bounded context.Context) error {
		targets, err := n.store.With(bounded).Targets()
		for _, target := range targets {
			if _, sending := busy.LoadOrStore(target.ID, true); !sending {
				jobs.Go(func() {
					defer busy.Delete(target.ID)
					for sent := true; sent; {
						sent = n.sendNext(ctx, target.Name)
					}
				})
			}
		}
		return err
	})
}

// sendNext says whether it delivered one. A fault of the database is left to the loops that log it.
func (n *Notifier) sendNext(ctx context.Context, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, lease/2)
	defer cancel()
	q := n.store.With(ctx)
	target, err := findTarget(q, name) // afresh, as its URL may have been put right
	if err != nil {
		return false
	}
	row, due, _ := q.NextNotification(target.ID)
	if !due {
		return false
	}
	if claimed, _ := q.ClaimNotification(&row, store.At(time.Now().Add(lease))); !claimed {
		return false
	}
	if n.attempt(ctx, target, &row, maxAttempts); row.State == store.NotificationFailed {
		n.logger.Warn("a notification is given up", "target", name, "notification", row.ID, "error", row.Result)
	}
	return q.SettleNotification(row) == nil && row.State == store.NotificationDelivered
}

// attempt sends once, and writes the result into the row.
func (n *Notifier) attempt(ctx context.Context, target store.Target, row *store.Notification, limit int) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	m, err := n.compose(n.store.With(ctx), target, *row)
	if err == nil && target.Kind == email {
		err = n.settings.Mail.send(ctx, target.Recipients, m)
	} else if err == nil {
		err = n.post(ctx, target, m)
	}
	if row.State, row.Result = store.NotificationDelivered, ""; err == nil {
		return
	}
	row.State, row.Result = store.NotificationWaiting, store.Storable(fmt.Sprintf("%.300s", err))
	row.Due = store.At(time.Now().Add(min(firstPause<<min(row.Attempts-1, maxAttempts), longestPause)))
	if row.Attempts >= limit {
		row.State = store.NotificationFailed
	}
}

// Test sends a message now, once, and says how it went.
func (n *Notifier) Test(ctx context.Context, caller *access.Principal, name string) (adminapi.Notification, error) {
	var target store.Target
	var row *store.Notification
	err := n.store.Write(ctx, func(tx *store.Tx) (err error) {
		if target, err = findTarget(tx.Queries, name); err != nil {
			return err
		}
		row = waiting(target, rand.Text(), store.Event{Kind: test, Actor: caller.Actor(), Title: caller.Actor() + " tests the target " + name})
		row.Attempts, row.Due = 1, store.At(time.Now().Add(lease))
		return cmp.Or(tx.Enqueue(row), caller.Record(tx.Queries, "notification.test", "", "%s", name))
	})
	if err != nil {
		return adminapi.Notification{}, err
	}
	n.attempt(ctx, target, row, 1)
	return describe(*row, name), n.store.With(ctx).SettleNotification(*row)
}

// Retry makes a notification due now. One that was given up gets one more attempt.
func (n *Notifier) Retry(ctx context.Context, caller *access.Principal, id int64) error {
	return n.store.Write(ctx, func(tx *store.Tx) error {
		row, found, err := tx.Notification(id)
		if err != nil || !found {
			return cmp.Or[error](err, adminapi.Refuse(adminapi.NotFound, "there is no notification %d", id))
		}
		row.State, row.Due = store.NotificationWaiting, store.Now()
		return cmp.Or(tx.SettleNotification(row), caller.Record(tx.Queries, "notification.retry", "", "notification %d", id))
	})
}

// Log reads a page of the delivery log.
func Log(q store.Queries, query adminapi.NotificationQuery) (list adminapi.NotificationList, err error) {
	var chosen store.Target
	if query.Target != "" {
		if chosen, err = findTarget(q, query.Target); err != nil {
			return list, err
		}
	}
	rows, err := q.Notifications(chosen.ID, query.State, query.Before, query.Limit+1)
	if err != nil {
		return list, err
	}
	targets, err := q.Targets()
	names := map[int64]string{}
	for _, target := range targets {
		names[target.ID] = target.Name
	}
	list.More = len(rows) > query.Limit
	for _, row := range rows[:min(len(rows), query.Limit)] {
		list.Notifications = append(list.Notifications, describe(row, names[row.TargetID]))
	}
	return list, err
}

func describe(row store.Notification, target string) adminapi.Notification {
	described := adminapi.Notification{
		ID: row.ID, Target: target, Event: row.Event.Kind, Title: row.Event.Title, State: row.State, Attempts: row.Attempts, Result: row.Result, CreatedAt: row.Created.Time(),
	}
	if row.State == store.NotificationWaiting {
		described.NextAt = row.Due.Optional()
	}
	return described
}
