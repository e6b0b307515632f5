// Package loop runs the server's background work.
package loop

import (
	"context"
	"log/slog"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Signal wakes a loop. Signals sent while it is busy merge into one.
type Signal chan struct{}

// NewSignal makes a Signal.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Loop repeats one job.
type Loop struct {
	// Name says what the job does, as in "storing reports".
	Name string
	// Every is the longest pause between two runs. Wake, which may be nil, ends a pause early.
	Every time.Duration
	Wake  Signal
	// Timeout bounds one run, so that a silent connection cannot stop the loop.
	Timeout time.Duration
	// Gentle rests three times as long as each run took, so that the job never takes over a core.
	Gentle bool
	// LongestRest, if set, bounds that rest: a run that has only waited for the network has earned none.
	LongestRest func() time.Duration
	Logger      *slog.Logger
}

// Run runs the job at once, and then again until ctx ends. It logs when the job starts to fail and when it recovers,
// unless the database's state is the cause, which is logged once for all jobs.
func (l Loop) Run(ctx context.Context, job func(context.Context) error) {
	logged := false
	for {
		started := time.Now()
		bounded, cancel := context.WithTimeout(ctx, l.Timeout)
		err := job(bounded)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !logged && !store.Explained(err):
			l.Logger.Warn(l.Name+" fails, and is tried again until it works", "error", err)
			logged = true
		case err == nil && logged:
			l.Logger.Info(l.Name + " works again")
			logged = false
		}
		failing := err != nil
		if l.Gentle && !failing && !pause(ctx, l.rest(time.Since(started)), nil) || !pause(ctx, l.Every, l.Wake) {
			return
		}
	}
}

func (l Loop) rest(took time.Duration) time.Duration {
	rest := min(3*took, l.Every)
	if l.LongestRest != nil {
		rest = min(rest, l.LongestRest())
	}
	return rest
}

func pause(ctx context.Context, length time.Duration, wake Signal) bool {
	select {
	case <-ctx.Done():
		return false
	case <-wake:
	case <-time.After(length):
	}
	return true
}
