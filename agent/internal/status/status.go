// Package status serves an agent's health, readiness and metrics.
package status

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rollcall-config/rollcall/agent/internal/keeper"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Scope is one scope that the agent follows.
type Scope struct {
	Name, Dir string
	Status    func() client.Status
	Counts    *keeper.Counts
}

// Handler serves /healthz, /readyz and /metrics. They show no config and no command's output.
func Handler(scopes []Scope) http.Handler {
	registry := prometheus.NewRegistry()
	for _, scope := range scopes {
		scope.register(prometheus.WrapRegistererWith(prometheus.Labels{"scope": scope.Name, "dir": scope.Dir}, registry))
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		var waiting []string
		for _, scope := range scopes {
			if scope.Status().Release == "" {
				waiting = append(waiting, scope.Name)
			}
		}
		if len(waiting) > 0 {
			http.Error(w, fmt.Sprintf("no release yet for %s", strings.Join(waiting, ", ")), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

func (s Scope) register(registry prometheus.Registerer) {
	gauge := func(name, help string, value func() float64) {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "rollcall_agent", Name: name, Help: help}, value))
	}
	flag := func(name, help string, holds func(client.Status) bool) {
		gauge(name, help, func() float64 {
			if holds(s.Status()) {
				return 1
			}
			return 0
		})
	}
	counter := func(name, help string, count *atomic.Int64) {
		options := prometheus.CounterOpts{Namespace: "rollcall_agent", Name: name + "_total", Help: help}
		registry.MustRegister(prometheus.NewCounterFunc(options, func() float64 { return float64(count.Load()) }))
	}
	gauge("revision", "The revision that runs, or 0.", func() float64 { return float64(s.Status().Revision) })
	flag("connected", "1 if the last attempt to hear from a server succeeded.", func(s client.Status) bool { return s.Connected })
	flag("from_cache", "1 while it runs a last good copy that no server has confirmed.", func(s client.Status) bool { return s.FromCache })
	flag("rejected", "1 if it rejected the newest release.", func(s client.Status) bool { return s.State == wire.Rejected })
	flag("drifted", "1 while a local edit is reported.", func(s client.Status) bool { return s.Drift != "" })
	flag("unhealthy", "1 while the health check fails.", func(s client.Status) bool { return s.Unhealthy != "" })
	counter("applies", "Releases applied.", &s.Counts.Applied)
	counter("rejections", "Attempts to apply a release that failed.", &s.Counts.Rejected)
	counter("reloads", "Reloads, whether they succeeded or not.", &s.Counts.Reloads)
	counter("reload_failures", "Reloads that failed.", &s.Counts.FailedReloads)
	counter("repairs", "Local edits put right.", &s.Counts.Repairs)
}
