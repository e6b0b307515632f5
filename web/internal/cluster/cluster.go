// Package cluster is a replica among the others: it says that it is there, stands for election, and describes the installation.
package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/version"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/mirror"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/phrasebook"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	// service is the name under which replicas register as providers.
	service     = "rollcall"
	forgetAfter = time.Hour
)

// Replica is this process.
type Replica struct {
	// Name is its URL.
	Name   string
	Store  *store.Store
	Logger *slog.Logger
	// ZooKeeper is nil without one.
	ZooKeeper *ZooKeeper
}

// ZooKeeper is a replica's two trees.
type ZooKeeper struct {
	Servers []string
	Mirror  *mirror.Mirror
	recipe.Tree
}

// Up says whether there is a session.
func (z *ZooKeeper) Up() bool {
	live, _ := z.Conn.Session()
	return live
}

// Run keeps the replica listed until ctx ends. Nothing but the regular repair of the mirror depends on that.
func (r *Replica) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	z := r.ZooKeeper
	if z != nil {
		jobs.Go(func() {
			if err := z.Register(ctx, service, recipe.Providers, r.Name, nil); err != nil {
				r.Logger.Warn("this replica is not registered in ZooKeeper", "error", err)
			}
		})
		jobs.Go(func() {
			// Two installations may share a root, and each needs a leader.
			if err := z.Lead(ctx, service+"-repair"+z.Mirror.Prefix, r.Name, func(term context.Context, _ int64) { z.Mirror.Lead(term) }); err != nil {
				r.Logger.Warn("this replica does not stand for election", "error", err)
			}
		})
	}
	row := store.Replica{Name: r.Name, Version: version.String(), Started: store.Now()}
	row.Seen, row.Steady = row.Started, row.Started
	loop.Loop{Name: "listing this replica", Every: store.SignEvery, Timeout: 15 * time.Second, Logger: r.Logger}.Run(ctx, func(ctx context.Context) error {
		next := row
		next.Seen, next.ZooKeeper, next.Leader = store.Now(), z != nil && z.Up(), z != nil && z.Mirror.Leading()
		if missedOne := row.Seen.Age() > 2*store.SignEvery; missedOne {
			next.Steady = next.Seen
		}
		err := r.Store.With(ctx).SaveReplica(next)
		if err == nil {
			row = next
		}
		return err
	})
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = r.Store.With(last).ForgetReplicas(r.Name, store.Now().Add(-forgetAfter)) // else it shows as dead for an hour
}

// Status answers without the database too.
func (r *Replica) Status(ctx context.Context, caller *access.Principal) (adminapi.Status, error) {
	if err := caller.CheckAdmin(); err != nil {
		return adminapi.Status{}, err
	}
	status := adminapi.Status{Version: version.String(), Database: adminapi.DatabaseStatus{Kind: r.Store.Kind(), Schema: r.Store.Schema}}
	if z := r.ZooKeeper; z != nil {
		status.ZooKeeper = &adminapi.ZooKeeperStatus{Servers: z.Servers, Prefix: z.Mirror.Prefix, Up: z.Up(), Guarded: z.Mirror.Guarded, LagMillis: z.Mirror.Lag().Milliseconds()}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	q, began := r.Store.With(ctx), time.Now()
	rows, err := q.Replicas()
	if store.Unreachable(err) {
		describeCondition(&status.Database, store.Condition{State: store.StateOf(err), Cause: err})
		return status, nil
	}
	status.Database.Up, status.Database.LatencyMillis = true, float64(time.Since(began).Microseconds())/1000
	found := r.Store.Condition()
	if found.State != store.Up { // it may be over
		found = r.Store.Examine(ctx)
	}
	describeCondition(&status.Database, found)
	// While none can say that it is there, the replicas are shown as they were when the last could.
	var last store.Millis
	if found.State.StoresNothing() {
		for _, row := range rows {
			last = max(last, row.Seen)
		}
	}
	for _, row := range rows {
		now := cmp.Or(last, store.Now()).Time()
		if live := row.LiveAt(now) || row.Name == r.Name; now.Sub(row.Seen.Time()) < forgetAfter {
			status.Replicas = append(status.Replicas, adminapi.Replica{
				Name: row.Name, Version: row.Version, Live: live, This: row.Name == r.Name,
				ZooKeeper: live && row.ZooKeeper, Leader: live && row.Leader, StartedAt: row.Started.Time(), SeenAt: row.Seen.Time(),
			})
		}
	}
	var waitingErr, failedErr, targetsErr error
	status.Waiting, waitingErr = q.CountNotifications(store.NotificationWaiting)
	status.Failed, failedErr = q.CountUnresolved()
	status.FailingTargets, targetsErr = notify.FailingTargets(q)
	return status, cmp.Or(err, waitingErr, failedErr, targetsErr)
}

func describeCondition(status *adminapi.DatabaseStatus, found store.Condition) {
	status.State = string(found.State)
	if found.State != store.Up {
		status.Phrase, status.Cause = phrasebook.Coded(found.State.Refusal().Phrased()), found.Cause.Error()
	}
}
