package store

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// relayed returns two replicas' stores, of which the first reaches the database through the relay.
func relayed(t *testing.T, direct string) (far, near *Store, relay *testenv.Relay) {
	address, err := url.Parse(direct)
	check(t, err)
	relay = testenv.NewRelay(t, address.Host)
	address.Host = relay.Addr
	open := func(address string) *Store {
		return opener(func() (*Store, error) { return OpenPostgres(t.Context(), address, "", LatestSchema()) }).must(t)
	}
	return open(address.String()), open(direct), relay
}

// eachWay runs a test on PostgreSQL, directly and through a pooler.
func eachWay(t *testing.T, test func(t *testing.T, address string)) {
	t.Parallel()
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, testenv.Postgres(t))
	})
	t.Run("pgbouncer", func(t *testing.T) {
		t.Parallel()
		test(t, testenv.Pooled(t, testenv.Postgres(t), ""))
	})
}

func TestASilentReplicaLosesTheWriteLock(t *testing.T) { eachWay(t, aSilentReplicaLosesTheWriteLock) }

func aSilentReplicaLosesTheWriteLock(t *testing.T, address string) {
	far, near, relay := relayed(t, address)
	far.lease = time.Second
	err := far.Write(t.Context(), func(tx *Tx) error {
		relay.Silence()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // within the limit for other idle transactions
		defer cancel()
		check(t, near.Write(ctx, func(*Tx) error { return nil }))
		relay.Cut()
		return nil
	})
	if !Unreachable(err) {
		t.Errorf("the write that lost its lock ended with %v", err)
	}
}

func TestAWriteOnADeadConnectionHoldsUpItsOwnReplicaOnlyForTheLease(t *testing.T) {
	t.Parallel()
	far, _, relay := relayed(t, testenv.Postgres(t))
	far.lease = time.Second
	lost := make(chan struct{})
	stuck, giveUp := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- far.Write(stuck, func(tx *Tx) error {
			relay.Silence()
			var seen atomic.Int64
			relay.SetTap(func([]byte, bool) bool {
				switch seen.Add(1) {
				case 1:
					close(lost)
				case 2:
					relay.Restore()
				}
				return true
			})
			_, err := tx.Counters()
			return err
		})
	}()
	<-lost
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	check(t, far.Write(ctx, func(*Tx) error { return nil }))
	if giveUp(); <-ended == nil {
		t.Error("the connection was not dead")
	}
	check(t, far.Write(t.Context(), func(*Tx) error { return nil }))
}

func TestABusyReplicaKeepsTheWriteLock(t *testing.T) { eachWay(t, aBusyReplicaKeepsTheWriteLock) }

func aBusyReplicaKeepsTheWriteLock(t *testing.T, address string) {
	far, near, _ := relayed(t, address)
	far.lease = 2 * time.Second
	check(t, far.Write(t.Context(), func(tx *Tx) error {
		ctx, cancel := context.WithTimeout(t.Context(), far.lease*3/2)
		defer cancel()
		if err := near.Write(ctx, func(*Tx) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second writer got %v", err)
		}
		_, err := tx.Counters()
		return err
	}))
}

func TestADeadIdleConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	far, _, relay := relayed(t, testenv.Postgres(t))
	_, err := far.With(t.Context()).Counters()
	check(t, err)
	time.Sleep(pingAfter + time.Millisecond)
	// The next bytes are lost, which leaves their connection dead, and then the network is back.
	relay.Silence()
	var seen atomic.Int64
	relay.SetTap(func([]byte, bool) bool {
		if seen.Add(1) == 2 {
			relay.Restore()
		}
		return true
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	_, err = far.With(ctx).Counters()
	check(t, err)
}
