package loop

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestARunThatWasSlowHoldsTheNextUpOnlyForTheLongestRest(t *testing.T) {
	for longest, want := range map[time.Duration]time.Duration{time.Second: 5 * time.Second, time.Hour: 16 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			l := Loop{Every: time.Hour, Wake: NewSignal(), Timeout: time.Hour, Gentle: true}
			l.LongestRest = func() time.Duration { return longest }
			var starts []time.Time
			l.Run(ctx, func(context.Context) error {
				if starts = append(starts, time.Now()); len(starts) == 2 {
					stop()
				}
				l.Wake.Send()
				time.Sleep(4 * time.Second)
				return nil
			})
			if got := starts[1].Sub(starts[0]); got != want {
				t.Errorf("with at most %s of rest, the next run began after %s, want %s", longest, got, want)
			}
		})
	}
}
