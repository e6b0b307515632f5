package wire

import (
	"testing"
	"time"
)

func TestALatencyBucketHoldsItsEnd(t *testing.T) {
	for took, want := range map[time.Duration]int{
		-time.Second: 0, 0: 0, time.Millisecond: 0, time.Millisecond + 1: 1, 2 * time.Millisecond: 1,
		5 * time.Millisecond: 3, 8 * time.Millisecond: 3, time.Second: 10, time.Hour: LatencyBuckets - 1,
	} {
		if got := LatencyBucket(took); got != want {
			t.Errorf("%s is in bucket %d, want %d", took, got, want)
		}
	}
}

func TestSignalsThatCannotBeCountsAreRefused(t *testing.T) {
	if err := (Signals{Millis: 1, Requests: 2, Failures: 2, Latency: make([]int64, LatencyBuckets)}).Check(); err != nil {
		t.Error(err)
	}
	for _, signals := range []Signals{
		{Requests: -1}, {Requests: 1, Failures: 2}, {Micros: MaxSignalCount + 1},
		{Latency: []int64{-1}}, {Latency: make([]int64, LatencyBuckets+1)},
	} {
		if signals.Check() == nil {
			t.Errorf("%+v passes", signals)
		}
	}
}
