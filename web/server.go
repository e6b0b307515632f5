// Package web wires the server together, and holds the commands that run on its host.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/version"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/api"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/cluster"
	"github.com/rollcall-config/rollcall/web/internal/conductor"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/feed"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/mirror"
	"github.com/rollcall-config/rollcall/web/internal/monitor"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/publish"
	"github.com/rollcall-config/rollcall/web/internal/purge"
	"github.com/rollcall-config/rollcall/web/internal/retention"
	"github.com/rollcall-config/rollcall/web/internal/review"
	"github.com/rollcall-config/rollcall/web/internal/routing"
	"github.com/rollcall-config/rollcall/web/internal/schedule"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// drainTimeout is how long a shutdown waits for the requests under way.
const drainTimeout = 20 * time.Second

// Server is one replica.
type Server struct {
	settings Settings
	listener net.Listener
	router   *gin.Engine
	tls      *tls.Config
	closing  chan struct{}

	store     *store.Store
	zookeeper *zkconn.Conn
	fleet     *fleet.Fleet
	directory *access.Directory
	feed      *feed.Feed
	hub       *delivery.Hub
	shedder   *delivery.Shedder
	mirror    *mirror.Mirror // nil without ZooKeeper
	conductor *conductor.Conductor
	scheduler *schedule.Scheduler
	purger    *purge.Purger
	notifier  *notify.Notifier
	keeper    *retention.Keeper
	replica   *cluster.Replica
	foreign   foreign
}

// New takes the port, opens the store and brings its schema up to date. ctx bounds only that.
// While the database is down it waits, and answers probes on the port.
func New(ctx context.Context, settings Settings) (_ *Server, err error) {
	s := &Server{settings: settings.withDefaults(), closing: make(chan struct{})}
	if err := s.settings.check(); err != nil {
		return nil, err
	}
	if s.tls, err = s.settings.serverTLS(); err != nil {
		return nil, err
	}
	// First, so that a start that cannot serve does not use up the one showing of the password.
	if s.listener, err = net.Listen("tcp", s.settings.Listen); err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) assemble(ctx context.Context) (err error) {
	settings, logger := s.settings, s.settings.Logger
	directory, hub := access.NewDirectory(s.store, settings.AdminToken), delivery.NewHub(s.store, logger)
	s.directory, s.hub = directory, hub
	s.fleet, err = fleet.New(ctx, s.store, fleet.Settings{
		Heartbeat: settings.Heartbeat, Grace: settings.Grace, LagAfter: settings.LagAfter, MaxPerToken: settings.MaxInstances,
		Replica: s.name(), Fetchers: directory.Fetchers, Ending: directory.Ending,
	}, logger)
	if err != nil {
		return err
	}
	if s.feed, err = feed.New(ctx, s.store, directory); err != nil {
		return err
	}
	s.feed.Listen(feed.Listener{Notice: hub.Notice, Doubt: hub.Doubt, Forget: hub.Forget})
	s.feed.Listen(feed.Listener{Forget: s.fleet.Forget})
	info := wire.Info{HeartbeatMillis: settings.Heartbeat.Milliseconds()}
	s.replica = &cluster.Replica{Name: s.name(), Store: s.store, Logger: logger}
	if settings.ZooKeeper != "" {
		if info.ZooKeeper, err = s.joinZooKeeper(); err != nil {
			return err
		}
	}
	public := settings.public()
	mailer, _ := settings.mailer() // Settings.check has made one
	changer := change.New(s.store, s.fleet, s.feed.Announce, logger)
	changer.Probation, changer.HandOver = *settings.Probation, hub.Take
	reviews := review.New(s.store, changer, s.fleet, directory)
	s.feed.Listen(feed.Listener{Forget: reviews.Forget})
	s.purger = &purge.Purger{Store: s.store, Changer: changer, Feed: s.feed, Logger: logger}
	s.conductor = &conductor.Conductor{Store: s.store, Changer: changer, Fleet: s.fleet, Logger: logger}
	s.scheduler = &schedule.Scheduler{
		Store: s.store, Changer: changer, Directory: directory, Fleet: s.fleet, Reviews: reviews, Logger: logger,
	}
	s.keeper = retention.New(s.store, changer, logger)
	s.notifier = notify.New(s.store, s.fleet, notify.Settings{ConsoleURL: public.String(), Mail: mailer}, logger)

	requests := monitor.NewRequests(logger)
	router, err := newRouter(settings, requests)
	if err != nil {
		return err
	}
	s.shedder = &delivery.Shedder{Hub: hub, Outage: s.feed.Outage, Heartbeat: settings.Heartbeat}
	clients := &delivery.Routes{
		Hub: hub, Packer: delivery.NewPacker(s.store, logger), Names: s.feed.Names, Directory: directory, Fleet: s.fleet,
		Shedder: s.shedder, Info: info, Closing: s.closing, Logger: logger,
	}
	clients.Register(router)
	(&monitor.Monitor{
		Store: s.store, Directory: directory, Fleet: s.fleet, Replica: s.replica, Requests: requests, DatabaseUp: s.feed.Up, Closing: s.closing, Logger: logger,
		Sockets: clients.Sockets, Patches: clients.Packer.Patches,
	}).Register(router)
	anonymous, _, err := settings.anonymous()
	if err != nil {
		return err
	}
	(&api.API{
		Keeper:    s.keeper,
		Publisher: publish.New(s.store, changer, reviews, s.fleet), Reviews: reviews, Scheduler: s.scheduler, Conductor: s.conductor,
		Purger: s.purger,
		Router: &routing.Router{Store: s.store, Feed: s.feed, Fleet: s.fleet, Directory: directory, Anonymous: anonymous},
		Store:  s.store, Directory: directory, Fleet: s.fleet, Notifier: s.notifier, Replica: s.replica, SSO: settings.provider(), Public: public, Logger: logger,
	}).Register(router)
	if err := s.assembleForeign(router, requests, info.ZooKeeper); err != nil {
		return err
	}
	s.router = router

	password, err := directory.EnsureAdmin(ctx, settings.AdminPassword)
	if err == nil && password != "" {
		fmt.Fprintf(settings.Notices, "\nLog in at %s as %s. The password is shown only this once.\nPassword: %s\n\n", s.URL(), access.AdminUser, password)
	}
	return err
}

// joinZooKeeper starts connecting, and returns what instances are told.
func (s *Server) joinZooKeeper() (*wire.ZooKeeper, error) {
	options, err := s.settings.zooKeeperOptions()
	if err != nil {
		return nil, err
	}
	s.zookeeper = zkconn.Open(options)
	s.mirror = mirror.New(s.store, s.zookeeper, mirror.Settings{Prefix: s.settings.ZooKeeperPrefix, Guarded: options.Auth != ""}, s.settings.Logger)
	s.feed.Listen(feed.Listener{Notice: s.mirror.Notice, Doubt: s.mirror.Repair})
	s.replica.ZooKeeper = &cluster.ZooKeeper{Servers: options.Servers, Mirror: s.mirror, Tree: recipe.Tree{Conn: s.zookeeper, Root: s.settings.ZooKeeperRoot}}
	advertised, err := zkconn.ParseServers(s.settings.ZooKeeperAdvertise)
	return &wire.ZooKeeper{Servers: advertised, Prefix: s.settings.ZooKeeperPrefix}, err
}

// URL is where the server listens, as seen from its own host.
func (s *Server) URL() string {
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return s.settings.scheme() + "://" + address.String()
}

// name is its URL as seen from other hosts, which tells it from the other replicas.
func (s *Server) name() string {
	address := s.listener.Addr().(*net.TCPAddr)
	host, err := os.Hostname()
	if !address.IP.IsUnspecified() || err != nil {
		host = address.IP.String()
	}
	return s.settings.scheme() + "://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}

// Run serves until ctx ends. It then ends the streams, lets other requests finish, and stores the reports that wait.
// It may be called once.
func (s *Server) Run(ctx context.Context) error {
	logger := s.settings.Logger
	ctx, stop := context.WithCancel(ctx)
	// The jobs outlast ctx, since requests that are still under way rely on them.
	background, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stopJobs()
	defer stop()
	s.startJobs(background, &jobs)
	jobs.Go(func() { s.replica.Run(ctx) })

	server := &http.Server{
		Handler: underPrefix(s.settings.public().Path, s.router), TLSConfig: s.tls, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, IdleTimeout: max(2*time.Minute, 3*s.settings.Heartbeat),
	}
	foreignStopped := make(chan struct{})
	go func() {
		defer close(foreignStopped)
		s.foreign.run(ctx, server, logger)
	}()
	stopped := make(chan error, 1)
	go func() {
		if s.tls != nil {
			stopped <- server.ServeTLS(s.listener, "", "")
		} else {
			stopped <- server.Serve(s.listener)
		}
	}()
	logger.Info("listening", "url", s.URL(), "version", version.String())
	var err error
	select {
	case <-ctx.Done():
	case err = <-stopped:
	}

	logger.Info("stopping")
	stop()
	close(s.closing)
	drain, cancel := context.WithTimeout(background, drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		logger.Warn("requests were still under way, and are cut off")
		err = errors.Join(err, server.Close())
	}
	<-foreignStopped
	if unstored := s.fleet.Flush(background); unstored != nil {
		logger.Warn("the last reports are not stored; instances will send them again", "error", unstored)
	}
	return err
}

func (s *Server) startJobs(ctx context.Context, jobs *sync.WaitGroup) {
	logger := s.settings.Logger
	jobs.Go(func() { monitor.WatchDatabase(ctx, s.store, logger) })
	jobs.Go(func() { s.feed.Run(ctx, logger) })
	jobs.Go(func() { s.hub.Run(ctx) })
	jobs.Go(func() { s.shedder.Run(ctx) })
	if s.mirror != nil {
		jobs.Go(func() { s.mirror.Run(ctx, s.feed.Hint) })
	}
	jobs.Go(func() { s.fleet.Run(ctx) })
	jobs.Go(func() { s.fleet.GuardClock(ctx) })
	jobs.Go(func() { s.conductor.Run(ctx) })
	jobs.Go(func() { s.conductor.Watch(ctx) })
	jobs.Go(func() { s.scheduler.Run(ctx) })
	jobs.Go(func() { s.purger.Run(ctx) })
	jobs.Go(func() { s.keeper.Run(ctx) })
	jobs.Go(func() { s.notifier.Run(ctx) })
	jobs.Go(func() {
		sweeping := loop.Loop{Name: "sweeping old receipts", Every: time.Hour, Timeout: time.Minute, Logger: logger}
		sweeping.Run(ctx, s.store.SweepReceipts)
	})
	jobs.Go(func() {
		noting := loop.Loop{Name: "noting the use of tokens", Every: 10 * time.Second, Timeout: time.Minute, Logger: logger}
		noting.Run(ctx, s.directory.NoteUses)
	})
	jobs.Go(func() {
		every := min(s.settings.Heartbeat, 10*time.Second)
		warning := loop.Loop{Name: "warning of tokens' ends", Every: every, Timeout: time.Minute, Gentle: true, Logger: logger}
		warning.Run(ctx, s.notifier.WarnOfTokens)
	})
}

// Close releases the port and the connections. Call it after Run has returned, or instead of Run.
func (s *Server) Close() error {
	_ = s.listener.Close() // Run has closed it, if it ran
	return s.release()
}
