// Package monitor serves what load balancers and monitoring read: health, readiness and metrics.
package monitor

import (
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/cluster"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Monitor reports on one replica.
type Monitor struct {
	Store     *store.Store
	Directory *access.Directory
	Fleet     *fleet.Fleet
	Replica   *cluster.Replica
	Requests  *Requests
	// Sockets counts those that are open, and Patches those that have been made.
	Sockets, Patches func() int64
	// DatabaseUp says from memory whether the database answers reads.
	DatabaseUp func() bool
	// Closing closes when the replica starts to shut down.
	Closing <-chan struct{}
	Logger  *slog.Logger
}

// Probes are the methods of /healthz and /readyz.
var Probes = []string{http.MethodGet, http.MethodHead}

// Alive answers /healthz.
func Alive(c *gin.Context) { c.JSON(http.StatusOK, gin.H{"status": "up"}) }

// Register adds the routes to a router.
func (m *Monitor) Register(router gin.IRouter) {
	router.Match(Probes, "/healthz", Alive)
	router.Match(Probes, "/readyz", m.ready)
	metrics := m.metrics()
	router.GET("/metrics", func(c *gin.Context) {
		caller, err := m.Directory.Authenticate(c.Request.Context(), access.Bearer(c.GetHeader("Authorization")))
		if err == nil {
			err = caller.CheckAnywhere(access.Watch)
		}
		if err != nil {
			refusal.Abort(c, err, m.Logger)
			return
		}
		metrics.ServeHTTP(c.Writer, c.Request)
	})
}

// ready stays 200 without the database, unless the query asks for writes: were every
// replica taken out of service then, an outage of writes would become one of delivery.
func (m *Monitor) ready(c *gin.Context) {
	state := map[bool]string{true: "up", false: "unreachable"}
	database := m.databaseState()
	code, body := http.StatusOK, gin.H{"status": "ready", "database": database}
	if z := m.Replica.ZooKeeper; z != nil {
		body["zookeeper"] = state[z.Up()]
	}
	if database != store.Up {
		body["status"] = "degraded"
		if database == store.ReadOnly {
			body["status"] = "read-only"
		}
		if c.Request.URL.Query().Has("writes") {
			code = http.StatusServiceUnavailable
		}
	}
	select {
	case <-m.Closing:
		code, body["status"] = http.StatusServiceUnavailable, "stopping"
	default:
	}
	c.JSON(code, body)
}
