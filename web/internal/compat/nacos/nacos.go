// Package nacos serves the config clients of Nacos, over HTTP and gRPC. A namespace is an env, a group is an app
// and a dataId is a file, unless a stored route says otherwise.
//
// Two habits of those clients shape all of it. They wipe their snapshot when they are told that a config is
// missing, so that is said only on the database's word. And they repeat most failures with no pause, so every
// refusal is slow, and nothing is announced that its client could not then fetch.
package nacos

import (
	"context"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
)

// GRPCPortOffset is how far above their HTTP port clients look for gRPC.
const GRPCPortOffset = 1000

const (
	// slowAnswer is the least time that an answer takes if its client may repeat the request at once.
	// Clients wait 3 s for one.
	slowAnswer = time.Second
	// maxRequestSize has room for maxSubscriptions of usual names.
	maxRequestSize = 2 << 20
)

var (
	errReadOnly = problem.Refuse(problem.Forbidden, "Rollcall takes no writes from Nacos's clients: "+
		"publish in its console, with `rollcall publish`, or through its admin API")
	errTooLarge = problem.Refuse(problem.Invalid, "a request may have at most %d MiB; "+
		"to write config, use Rollcall's console, `rollcall publish` or its admin API", maxRequestSize>>20)
)

func errNotServed(what string) error {
	return problem.Refuse(problem.Invalid, "Rollcall lets Nacos's clients get and listen to config, "+
		"and does not serve %.200s. For service discovery keep Nacos, and give Rollcall's address to the config "+
		"client alone: in Spring, as spring.cloud.nacos.config.server-addr", what)
}

// Server serves Nacos's config service.
type Server struct {
	compat.Door
	shedder   *delivery.Shedder
	heartbeat time.Duration
	closing   <-chan struct{}
	roster    *roster
	repeats   *repeats
}

// New makes a Server, which ends its polls and streams when closing closes.
func New(door compat.Door, roll *fleet.Fleet, shedder *delivery.Shedder, closing <-chan struct{}) *Server {
	return &Server{
		Door: door, shedder: shedder, heartbeat: shedder.Heartbeat, closing: closing,
		roster: newRoster(roll, shedder.Heartbeat), repeats: newRepeats(),
	}
}

// Register takes over a router. Its HTTP server must have been given to [Configure].
func (s *Server) Register(router *gin.Engine) {
	// Clients have the context path /nacos unless they are given an empty one.
	for _, base := range []gin.IRouter{router.Group("/nacos"), router} {
		s.registerHTTP(base)
	}
	router.POST("/Request/request", s.call)
	router.POST("/BiRequestStream/requestBiStream", s.stream)
	router.NoRoute(s.refuseRoute)
}

// slowDown returns once a request that began then has taken slowAnswer.
func (s *Server) slowDown(ctx context.Context, began time.Time) {
	select {
	case <-time.After(slowAnswer - time.Since(began)):
	case <-ctx.Done():
	}
}
