package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/compat/apollo"
	"github.com/rollcall-config/rollcall/web/internal/compat/disconf"
	"github.com/rollcall-config/rollcall/web/internal/compat/nacos"
	"github.com/rollcall-config/rollcall/web/internal/compat/spring"
	"github.com/rollcall-config/rollcall/web/internal/monitor"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

// The protocols of other systems, each by the first part of its paths.
const (
	disconfProtocol = "disconf"
	apolloProtocol  = "apollo"
	springProtocol  = "spring"
	// nacosProtocol has no paths on the main listener.
	nacosProtocol = "nacos"
)

// foreignPath says whether a path is below the base of another system's protocol, where it may hold a token.
func foreignPath(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return slices.Contains([]string{disconfProtocol, apolloProtocol, springProtocol}, first)
}

var errNoForeignRoute = problem.Refuse(problem.NotFound, "there is no such route; on the server's main listener, the base URLs are /disconf/TOKEN, /apollo/ENV, /apollo/ENV/t/TOKEN and /spring")

// foreign is what serves the clients of other systems.
type foreign struct {
	// survey is nil without ZooKeeper.
	survey    *disconf.Survey
	roster    *apollo.Roster
	listeners []*ownListener
}

// ownListener serves one protocol at the root path.
type ownListener struct {
	protocol, env, address string
	secure                 bool

	// ports has one listener, or for Nacos two.
	ports   []net.Listener
	handler http.Handler
}

func (own *ownListener) listen(secured *tls.Config) error {
	first, err := net.Listen("tcp", own.address)
	if err != nil {
		return err
	}
	own.ports = append(own.ports, first)
	if own.protocol == nacosProtocol {
		host, _, _ := net.SplitHostPort(own.address) // it has been listened on
		port := first.Addr().(*net.TCPAddr).Port + nacos.GRPCPortOffset
		second, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			return fmt.Errorf("clients look for gRPC %d ports higher, on %d: %w", nacos.GRPCPortOffset, port, err)
		}
		own.ports = append(own.ports, second)
	}
	if own.secure {
		secured = secured.Clone() // the main server changes its own
		if own.protocol == nacosProtocol {
			secured.NextProtos = []string{"h2", "http/1.1"}
		}
		for i, plain := range own.ports {
			own.ports[i] = tls.NewListener(plain, secured)
		}
	}
	return nil
}

// listen takes the ports of the protocols' own listeners.
func (f *foreign) listen(settings Settings, secured *tls.Config) error {
	wanted, err := settings.ownListeners()
	for _, own := range wanted {
		f.listeners = append(f.listeners, own)
		if err := own.listen(secured); err != nil {
			return fmt.Errorf("--%s-listen: %w", own.protocol, err)
		}
	}
	return err
}

func (f *foreign) close() {
	for _, own := range f.listeners {
		for _, port := range own.ports {
			_ = port.Close() // its server has closed it, if it ran
		}
	}
}

// assembleForeign adds the protocols to the main router, and makes a router for each listener of their own.
func (s *Server) assembleForeign(router *gin.Engine, requests *monitor.Requests, advertised *wire.ZooKeeper) (err error) {
	settings, f, source := s.settings, &s.foreign, &compat.Source{Feed: s.feed, Hub: s.hub}
	f.roster = &apollo.Roster{Source: source, Store: s.store, Fleet: s.fleet, Heartbeat: settings.Heartbeat, Logger: settings.Logger}
	if mirror := s.mirror; mirror != nil {
		f.survey = &disconf.Survey{
			Source: source, Store: s.store, Fleet: s.fleet, Conn: s.zookeeper, Prefix: mirror.Prefix, Leading: mirror.Leading, Heartbeat: settings.Heartbeat, Logger: settings.Logger,
		}
	}
	door := compat.Door{Source: source, Directory: s.directory, Logger: settings.Logger}
	(&disconf.Routes{Door: door, ZooKeeper: advertised, Survey: f.survey}).Register(router.Group("/disconf/:token"))
	for _, base := range []string{"/apollo/:env", "/apollo/:env/t/:token"} {
		(&apollo.Routes{Door: door, Roster: f.roster, Public: settings.public(), Closing: s.closing}).Register(router.Group(base))
	}
	(&spring.Routes{Door: door, Fleet: s.fleet}).Register(router.Group("/spring"))

	if door.Anonymous, door.AnonymousFrom, err = settings.anonymous(); err != nil {
		return err
	}
	for _, own := range f.listeners {
		root, err := newRouter(settings, requests)
		if err != nil {
			return err
		}
		root.NoRoute(func(c *gin.Context) { refusal.Abort(c, errNoForeignRoute, settings.Logger) })
		switch own.handler = root; own.protocol {
		case disconfProtocol:
			(&disconf.Routes{Door: door, ZooKeeper: advertised, Survey: f.survey}).Register(root)
		case apolloProtocol:
			(&apollo.Routes{Door: door, Roster: f.roster, Env: own.env, Closing: s.closing}).Register(root)
		case springProtocol:
			(&spring.Routes{Door: door, Fleet: s.fleet}).Register(root)
		case nacosProtocol:
			nacos.New(door, s.fleet, s.shedder, s.closing).Register(root)
		}
	}
	return nil
}

// run serves until ctx ends, with the timeouts of main, and then lets the requests under way finish.
func (f *foreign) run(ctx context.Context, main *http.Server, logger *slog.Logger) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	if jobs.Go(func() { f.roster.Run(ctx) }); f.survey != nil {
		jobs.Go(func() { f.survey.Run(ctx) })
	}
	for _, own := range f.listeners {
		server := &http.Server{
			Handler: own.handler, ErrorLog: main.ErrorLog, MaxHeaderBytes: main.MaxHeaderBytes,
			ReadHeaderTimeout: main.ReadHeaderTimeout, ReadTimeout: main.ReadTimeout, IdleTimeout: main.IdleTimeout,
		}
		if own.protocol == nacosProtocol {
			nacos.Configure(server)
		}
		for _, port := range own.ports {
			name := strings.TrimSpace(own.protocol + " " + own.env)
			logger.Info("serving "+name+" at the root", "address", port.Addr().String())
			jobs.Go(func() {
				if err := server.Serve(port); !errors.Is(err, http.ErrServerClosed) {
					logger.Error("a listener has failed", "protocol", own.protocol, "error", err)
				}
			})
		}
		jobs.Go(func() {
			<-ctx.Done()
			drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
			defer cancel()
			if server.Shutdown(drain) != nil {
				_ = server.Close() // the listener is closed already, and only that can fail
			}
		})
	}
}
