package web

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// tightenHeap lets a large heap grow by less between collections than Go's default, which doubles it. Such a heap is
// connections and content, which stay. A small one keeps the default: collecting it more often would slow each request.
func tightenHeap(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const usual, tight, large = 100, 25, 40 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent, ticks := usual, time.Tick(time.Second/4); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(live)
		wanted := usual
		if live[0].Value.Uint64() > large {
			wanted = tight
		}
		if wanted != percent { // setting it stops the world
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
