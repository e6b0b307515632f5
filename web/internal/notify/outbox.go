package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	keepLog = 30 * 24 * time.Hour
	// maxWebhookBacklog bounds the alarms that wait for a webhook, and likewise its other events. It is checked so often.
	maxWebhookBacklog = 10_000
	backlogCheck      = 10 * time.Second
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
	// now is the database's clock, so that replicas' own need not agree.
	now func(store.Queries) (store.Millis, error)
}

func databaseTime(q store.Queries) (store.Millis, error) {
	now, err := q.Clock()
	return store.At(now), err
}

// New makes a Notifier.
func New(st *store.Store, instances *fleet.Fleet, settings Settings, logger *slog.Logger) *Notifier {
	client := &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Notifier{st, instances, settings, client, logger, databaseTime}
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
			return n.store.With(ctx).SweepNotifications(store.Now().Add(-keepLog))
		})
	})
	jobs.Go(func() {
		loop.Loop{
			Name: "watching for instances that are cut off", Every: time.Second, Timeout: time.Minute, Gentle: true, Logger: n.logger,
		}.Run(ctx, n.watchKnocks)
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
	// busy is set while a goroutine runs sendDue, and only that goroutine touches the fields below.
	busy atomic.Bool
	// checked is when a webhook's backlog was last bounded.
	checked store.Millis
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
	row, now, due, err := s.next(q, target)
	s.note(ctx, "reading the next notification", err)
	if err != nil || !due {
		return false
	}
	_, err = s.attempt(ctx, target, &row, now, s.note)
	if row.State == store.NotificationFailed && row.Event.Kind != test {
		s.logger.Warn("a notification is given up", "target", s.target, "notification", row.ID, "error", row.Result)
	}
	return err == nil && row.State == store.NotificationDelivered
}

// next tidies a target's queue, and finds the notification whose turn it is.
func (s *sender) next(q store.Queries, target store.Target,
) (row store.Notification, now store.Millis, due bool, err error) {
	if now, err = s.now(q); err != nil {
		return row, now, false, err
	}
	alarmWaits, forPeople, inTurn := false, target.Kind != webhook, q.NextNotification
	if forPeople {
		inTurn = q.NextPacedNotification
		alarmWaits, err = gather(q, target, now)
	} else if now >= after(s.checked, backlogCheck) {
		s.checked = now
		why := fmt.Sprintf("it was given up, as more than %d were waiting", maxWebhookBacklog)
		err = q.GiveUpBacklog(target.ID, maxWebhookBacklog, why)
	}
	if err != nil {
		return row, now, false, err
	}
	row, due, err = inTurn(target.ID, now)
	cameSinceGathering := forPeople && row.Attempts == 0 && isUnseen(row)
	return row, now, due && !cameSinceGathering && (row.Alarm || !alarmWaits), err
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
