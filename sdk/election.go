package sdk

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// election returns nil if there is none.
func (o Options) election() (*client.Election, error) {
	if o.Election == "" {
		if o.OnMaster != nil {
			return nil, errors.New("OnMaster needs an Election")
		}
		return nil, nil
	}
	return &client.Election{Name: o.Election, Master: func(term context.Context, fence int64) error {
		if o.OnMaster == nil {
			return nil
		}
		return contain(o.Logger, false, func() error { return o.OnMaster(term, fence) })
	}}, nil
}

// newLoop makes the source that follows a server.
func (o Options) newLoop(loop client.Options) (_ source, err error) {
	if loop.Election == nil {
		return client.New(loop)
	}
	session := zkconn.Options{Auth: loop.ZooKeeperAuth, TLS: loop.ZooKeeperTLS, Logger: o.Logger}
	if list := cmp.Or(o.ZooKeeper, os.Getenv("ROLLCALL_ZOOKEEPER")); list != "" {
		session.Servers, err = zkconn.ParseServers(list)
	}
	root := recipe.RootOr(o.ZooKeeperRoot)
	if err := cmp.Or(err, zkconn.CheckPrefix(root)); err != nil {
		return nil, err
	}
	loop.Coordinator = client.NewCoordinator(session, root)
	follower, err := client.New(loop)
	return candidate{follower, loop.Coordinator}, err
}

// candidate owns the session on which it campaigns.
type candidate struct {
	*client.Client
	coordinator *client.Coordinator
}

func (c candidate) Run(ctx context.Context) error {
	defer c.coordinator.Close()
	return c.Client.Run(ctx)
}

// localMaster is local mode with an election, which it wins once it runs a release.
type localMaster struct {
	*folderSource
	election *client.Election
	master   atomic.Bool
}

func unopposed(folder *folderSource, election *client.Election) source {
	if election == nil {
		return folder
	}
	return &localMaster{folderSource: folder, election: election}
}

func (l *localMaster) Run(ctx context.Context) error {
	var terms sync.WaitGroup
	defer terms.Wait()
	terms.Go(func() {
		for ready := l.WaitReady(ctx) == nil; ready && ctx.Err() == nil; {
			l.serve(ctx)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	})
	return l.folderSource.Run(ctx)
}

func (l *localMaster) serve(ctx context.Context) {
	term, end := context.WithCancel(ctx)
	defer end()
	l.master.Store(true)
	defer l.master.Store(false)
	if err := l.election.Master(term, 0); err != nil && term.Err() == nil {
		l.log.Error("cannot act as master, and resigns", "error", err)
		return
	}
	<-term.Done()
}

func (l *localMaster) Status() client.Status {
	status := l.folderSource.Status()
	if status.Role = client.Standby; l.master.Load() {
		status.Role = client.Master
	}
	return status
}
