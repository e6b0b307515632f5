// Package web wires the server together, and holds the commands that run on its host.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/version"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/api"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/mirror"
	"github.com/rollcall-config/rollcall/web/internal/monitor"
	"github.com/rollcall-config/rollcall/web/internal/publish"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// drainTimeout is how long a shutdown waits for the requests under way.
const drainTimeout = 20 * time.Second

// Server is one replica.
type Server struct {
	settings Settings
	listener net.Listener
	handler  http.Handler
	closing  chan struct{}

	store     *store.Store
	zookeeper *zkconn.Conn
	fleet     *fleet.Fleet
	follower  *follower
	publisher *publish.Publisher
}

// New takes the port, opens the store and brings its schema up to date. ctx bounds only that.
func New(ctx context.Context, settings Settings) (_ *Server, err error) {
	s := &Server{settings: settings.withDefaults(), closing: make(chan struct{})}
	if err := s.settings.check(); err != nil {
		return nil, err
	}
	// First, so that a start that cannot serve does not use up the one showing of the password.
	if s.listener, err = net.Listen("tcp", s.settings.Listen); err != nil {
		return nil, err
	}
	if s.store, err = openStore(ctx, s.settings); err == nil {
		err = s.assemble(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) assemble(ctx context.Context) (err error) {
	settings, logger := s.settings, s.settings.Logger
	s.fleet, err = fleet.New(ctx, s.store, fleet.Settings{Heartbeat: settings.Heartbeat, Grace: settings.Grace, LagAfter: settings.LagAfter, MaxPerToken: settings.MaxInstances}, logger)
	if err != nil {
		return err
	}
	tokens, sessions, hub := access.NewTokens(s.store, settings.AdminToken), access.NewSessions(s.store), delivery.NewHub(s.store, logger)
	if s.follower, err = newFollower(ctx, s.store, tokens, hub); err != nil {
		return err
	}
	info := wire.Info{HeartbeatMillis: settings.Heartbeat.Milliseconds()}
	health := &monitor.Monitor{Store: s.store, Tokens: tokens, Fleet: s.fleet, DatabaseUp: s.follower.up.Load, Closing: s.closing, Logger: logger}
	if settings.ZooKeeper != "" {
		// Settings.check has parsed both lists.
		servers, _ := zkconn.ParseServers(settings.ZooKeeper)
		advertised, _ := zkconn.ParseServers(settings.ZooKeeperAdvertise)
		info.ZooKeeper = &wire.ZooKeeper{Servers: advertised, Prefix: settings.ZooKeeperPrefix}
		s.zookeeper = zkconn.Open(zkconn.Options{Servers: servers, Logger: logger})
		s.follower.mirror = mirror.New(s.store, s.zookeeper, settings.ZooKeeperPrefix, logger)
		health.ZooKeeperUp = func() bool { live, _ := s.zookeeper.Session(); return live }
	}
	s.publisher = publish.New(s.store, s.fleet, s.follower.announce, logger)

	router, err := newRouter(logger)
	if err != nil {
		return err
	}
	health.Register(router)
	(&delivery.Routes{Hub: hub, Tokens: tokens, Fleet: s.fleet, Info: info, Closing: s.closing, Logger: logger}).Register(router)
	(&api.API{Store: s.store, Tokens: tokens, Sessions: sessions, Publisher: s.publisher, Fleet: s.fleet, ZooKeeper: s.zookeeper != nil, Logger: logger}).Register(router)
	s.handler = router

	password, err := sessions.EnsureAdmin(ctx, settings.AdminPassword)
	if err == nil && password != "" {
		fmt.Fprintf(settings.Notices, "\nLog in at %s as %s. The password is shown only this once.\nPassword: %s\n\n", s.URL(), access.AdminUser, password)
	}
	return err
}

// URL is where the server listens, as seen from its own host.
func (s *Server) URL() string {
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// Run serves until ctx ends. It then ends the streams, lets other requests finish, and stores the reports that wait.
// It may be called once.
func (s *Server) Run(ctx context.Context) error {
	logger := s.settings.Logger
	// The jobs outlast ctx, since requests that are still under way rely on them.
	background, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stopJobs()
	jobs.Go(func() { s.follower.run(background, logger) })
	jobs.Go(func() { s.fleet.Run(background) })
	jobs.Go(func() { s.publisher.Run(background) })

	server := &http.Server{
		Handler: s.handler, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, IdleTimeout: max(2*time.Minute, 3*s.settings.Heartbeat),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(s.listener) }()
	logger.Info("listening", "url", s.URL(), "version", version.String())
	var err error
	select {
	case <-ctx.Done():
	case err = <-stopped:
	}

	logger.Info("stopping")
	close(s.closing)
	drain, cancel := context.WithTimeout(background, drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		logger.Warn("requests were still under way, and are cut off")
		err = errors.Join(err, server.Close())
	}
	if unstored := s.fleet.Flush(background); unstored != nil {
		logger.Warn("the last reports are not stored; instances will send them again", "error", unstored)
	}
	return err
}

// Close releases the port and the connections. Call it after Run has returned, or instead of Run.
func (s *Server) Close() error {
	_ = s.listener.Close() // Run has closed it, if it ran
	if s.zookeeper != nil {
		s.zookeeper.Close()
	}
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}
