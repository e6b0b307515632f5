//go:build linux

package soak

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
)

const (
	// databasePool is the most connections that a replica keeps to its database.
	databasePool = 16
	// idlePerClient is how many more idle connections a client may keep after it has moved between replicas. Each has two goroutines.
	idlePerClient = 2
	// levelPatience outlasts the 90 s for which a client keeps an idle connection to each replica that it has tried.
	levelPatience = 2 * time.Minute
)

// gauge reads one resource of a process that is never killed.
type gauge struct {
	history.Level
	read func() int64
	// ofReplica gauges are read with the clients cut off, since they move from replica to replica.
	ofReplica bool
}

func (w *world) gauges() (gauges []*gauge) {
	add := func(name string, process func() *rig.Process, url func() string, sockets, goroutines int64) {
		add := func(resource string, slack int64, read func() int64) {
			gauges = append(gauges, &gauge{history.Level{Process: name, Resource: resource, Slack: slack}, read, name == w.replicas[0].name})
		}
		add("descriptors", sockets, func() int64 { return int64(process().Descriptors()) })
		add(memory, 0, func() int64 { return process().Resident() >> 10 })
		if url != nil {
			add("goroutines", goroutines, func() int64 { return w.goroutines(url()) })
		}
	}
	r := w.replicas[0]
	add(r.name, func() *rig.Process { return r.Process }, func() string { return r.URL }, databasePool, 4)
	idle := int64(idlePerClient * len(sdkClients()))
	add("application", func() *rig.Process { return w.application }, func() string { return w.applicationURL },
		idle, 2*idle)
	for _, a := range w.agents[:spared] {
		add(a.name, func() *rig.Process { return a.Process }, nil, 2*idlePerClient, 0)
	}
	return gauges
}

const memory = "KiB resident"

func (w *world) goroutines(url string) int64 {
	count := w.metrics(url)["go_goroutines"]
	if count == 0 {
		w.t.Fatalf("%s does not say how many goroutines it has", url)
	}
	return count
}

// metrics sums each metric of a process over its labels. It is empty if the process does not answer.
func (w *world) metrics(url string) map[string]int64 {
	sums := map[string]int64{}
	for line := range strings.Lines(rig.Get(url+"/metrics", w.site.AdminToken).Body) {
		if fields := strings.Fields(line); len(fields) > 1 {
			name, _, _ := strings.Cut(fields[0], "{")
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64) // a comment adds nothing
			sums[name] += int64(value)
		}
	}
	return sums
}

// inTurn reads the clients' gauges, and then the replica's.
func (w *world) inTurn(gauges []*gauge, read func([]*gauge)) {
	read(slices.DeleteFunc(slices.Clone(gauges), func(g *gauge) bool { return g.ofReplica }))
	front := w.replicas[0].front
	front.Cut()
	defer front.Restore()
	read(slices.DeleteFunc(slices.Clone(gauges), func(g *gauge) bool { return !g.ofReplica }))
}

// startLevels takes the lowest of a few readings.
func (w *world) startLevels() []*gauge {
	gauges := w.gauges()
	w.inTurn(gauges, func(gauges []*gauge) {
		for range 5 {
			time.Sleep(50 * time.Millisecond)
			for _, g := range gauges {
				if now := g.read(); g.Before == 0 || now < g.Before {
					g.Before = now
				}
			}
		}
	})
	return gauges
}

// finishLevels gives timeouts the time to close what the faults left open.
func (w *world) finishLevels(gauges []*gauge) {
	w.inTurn(gauges, func(gauges []*gauge) {
		deadline := time.Now().Add(levelPatience)
		for _, g := range gauges {
			if g.Resource == memory {
				// The garbage collector lets a heap double, and a replica caches the content that has been published.
				if g.Slack = g.Before / 2; g.ofReplica {
					g.Slack += w.published.Load() * 4 * fileSize >> 10
				}
			}
			for g.After = g.read(); !g.Returned() && time.Now().Before(deadline); g.After = g.read() {
				time.Sleep(200 * time.Millisecond)
			}
			w.record(func(h *history.History) { h.Levels = append(h.Levels, g.Level) })
		}
	})
}
