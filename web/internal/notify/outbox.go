package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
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
	senders := map[int64]*sender{}
	reading := loop.Loop{
		Name: "reading the outbox", Every: 500 * time.Millisecond, Timeout: 15 * time.Second, Logger: n.logger,
	}
	reading.Run(ctx, func(bounded context.Context) error {
		targets, err := n.store.With(bounded).Targets()
		if err != nil {
			return err
		}
		senders = n.sendersFor(targets, senders)
		for _, s := range senders {
			if s.busy.CompareAndSwap(false, true) {
				jobs.Go(func() {
					defer s.busy.Store(false)
					s.sendDue(ctx)
				})
			}
		}
		return nil
	})
}

// sender sends one target's notifications.
type sender struct {
	*Notifier
	target string
	// busy is set while a goroutine runs sendDue, and only that goroutine touches failing.
	busy atomic.Bool
	// failing holds the queries whose error has been logged, and which have not worked since.
	failing map[string]bool
}

// sendersFor has a sender for each target, by its id. A target keeps its earlier one.
func (n *Notifier) sendersFor(targets []store.Target, earlier map[int64]*sender) map[int64]*sender {
	senders := map[int64]*sender{}
	for _, target := range targets {
		s := earlier[target.ID]
		if s == nil {
			s = &sender{Notifier: n, target: target.Name, failing: map[string]bool{}}
		}
		senders[target.ID] = s
	}
	return senders
}

// sendDue sends until nothing is due, or until something fails.
func (s *sender) sendDue(ctx context.Context) {
	for delivered := true; delivered; {
		delivered = s.sendNext(ctx)
	}
}

// sendNext says whether it delivered one.
func (s *sender) sendNext(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, lease/2)
	defer cancel()
	q := s.store.With(ctx)
	// The target is read afresh, as its URL may have been put right, or it may have been deleted.
	target, found, err := q.Target(s.target)
	s.note(ctx, "reading a notification target", err)
	if err != nil || !found {
		return false
	}
	row, due, err := q.NextNotification(target.ID)
	s.note(ctx, "reading the next notification", err)
	if err != nil || !due {
		return false
	}
	claimed, err := q.ClaimNotification(&row, store.At(time.Now().Add(lease)))
	s.note(ctx, "claiming a notification", err)
	if err != nil || !claimed {
		return false
	}
	s.attempt(ctx, target, &row, maxAttempts)
	if row.State == store.NotificationFailed {
		s.logger.Warn("a notification is given up", "target", s.target, "notification", row.ID, "error", row.Result)
	}
	err = q.SettleNotification(row)
	s.note(ctx, "storing a notification's result", err)
	return err == nil && row.State == store.NotificationDelivered
}

// note logs when a query starts to fail, and when it works again. Each query counts by itself, since a round
// with nothing due does not show that writes work. No query of a sender holds a URL or a secret in plain text.
func (s *sender) note(ctx context.Context, query string, err error) {
	stopping := errors.Is(ctx.Err(), context.Canceled)
	// The server's loops log an outage, but not a timeout that only this query meets.
	outage := err != nil && store.Unreachable(err) && ctx.Err() == nil
	switch {
	case stopping || outage:
		return
	case err != nil && !s.failing[query]:
		s.logger.Warn(query+" fails, and is tried again until it works", "target", s.target, "error", err)
	case err == nil && s.failing[query]:
		s.logger.Info(query+" works again", "target", s.target)
	}
	s.failing[query] = err != nil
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
	if err := caller.CheckAdmin(); err != nil {
		return adminapi.Notification{}, err
	}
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
	if err := caller.CheckAdmin(); err != nil {
		return err
	}
	return n.store.Write(ctx, func(tx *store.Tx) error {
		row, found, err := tx.Notification(id)
		if err != nil || !found {
			return cmp.Or[error](err, problem.Refuse(problem.NotFound, "there is no notification %d", id))
		}
		row.State, row.Due = store.NotificationWaiting, store.Now()
		return cmp.Or(tx.SettleNotification(row), caller.Record(tx.Queries, "notification.retry", "", "notification %d", id))
	})
}

// Log reads a page of the delivery log.
func Log(q store.Queries, caller *access.Principal, query adminapi.NotificationQuery) (list adminapi.NotificationList, err error) {
	if err := caller.CheckAdmin(); err != nil {
		return list, err
	}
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
