package monitor

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

var fitID = regexp.MustCompile(`^[\w.:-]{1,64}$`)

// Requests gives each request an id, counts it and logs it. It knows a request by
// its route's pattern, never by its URL, which can hold a token and has no bound.
type Requests struct {
	logger    *slog.Logger
	run       string
	last      atomic.Uint64
	counts    *prometheus.CounterVec
	durations *prometheus.HistogramVec
	open      prometheus.Gauge
}

// NewRequests makes a Requests.
func NewRequests(logger *slog.Logger) *Requests {
	return &Requests{
		logger: logger, run: strings.ToLower(rand.Text()[:8]) + "-",
		counts: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "rollcall_http_requests_total", Help: "Requests that have ended."}, []string{"method", "route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rollcall_http_request_seconds", Help: "How long requests took, held streams included.", Buckets: []float64{0.001, 0.01, 0.1, 1, 10},
		}, []string{"method", "route"}),
		open: prometheus.NewGauge(prometheus.GaugeOpts{Name: "rollcall_http_requests_open", Help: "Requests under way, most of which are held streams."}),
	}
}

// Observe is a middleware. It keeps the id that a proxy has given.
func (r *Requests) Observe(c *gin.Context) {
	id := c.GetHeader(refusal.RequestIDHeader)
	if id == "" || !fitID.MatchString(id) {
		id = r.run + strconv.FormatUint(r.last.Add(1), 36)
	}
	c.Header(refusal.RequestIDHeader, id)
	r.open.Inc()
	defer r.open.Dec()
	began := time.Now()
	c.Next()

	method, route, status, took := c.Request.Method, c.FullPath(), c.Writer.Status(), time.Since(began)
	if route == "" {
		method = "other" // a caller can make any up
	}
	r.counts.WithLabelValues(method, cmp.Or(route, "other"), strconv.Itoa(status)).Inc()
	r.durations.WithLabelValues(method, cmp.Or(route, "other")).Observe(took.Seconds())
	// Instances and the console's reads would drown the rest.
	if strings.HasPrefix(route, adminapi.BasePath) && (method != http.MethodGet || status == http.StatusForbidden) {
		r.logger.Info("request", "request", id, "method", method, "route", route, "status", status, "took", took.Round(time.Microsecond), "address", c.ClientIP())
	}
}
