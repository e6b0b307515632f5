package delivery

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

func contentAt(generation int64) []byte {
	return bytes.Repeat(fmt.Append(nil, generation, " "), 1<<(generation%3*8)) // of a few bytes up to 128 KiB
}

// advance offers the next generation's content without the database.
func advance(c *channel) int64 {
	old := c.view.Load()
	next := *old
	next.scope.Generation++
	entry := wire.Entry{Ref: wire.Ref{Kind: wire.File, Name: "a"}, Content: contentAt(next.scope.Generation)}
	next.stable = &loaded{uid: fmt.Sprint(next.scope.Generation), entries: []wire.Entry{entry}}
	next.bodies, next.replaced = new(sync.Map), make(chan struct{})
	c.view.Store(&next)
	close(old.replaced)
	return next.scope.Generation
}

// follower opens a stream, and returns what reads its next update.
type follower func(*served) func() wire.Update

func followEvents(s *served) func() wire.Update {
	stream := s.send(http.MethodGet, wire.StreamRoute, "")
	s.t.Cleanup(func() { stream.Body.Close() })
	lines := bufio.NewReader(stream.Body)
	return func() (update wire.Update) {
		for {
			line, err := lines.ReadBytes('\n')
			check(s.t, err)
			if data, found := bytes.CutPrefix(line, []byte("data: ")); found {
				check(s.t, json.Unmarshal(data, &update))
				return update
			}
		}
	}
}

func followSocket(s *served) func() wire.Update {
	p := s.dial()
	return func() wire.Update { return *p.next().Update }
}

// updatesUntil demands whole updates in order.
func updatesUntil(t *testing.T, next func() wire.Update, want int64) (count int) {
	t.Helper()
	for last := int64(-1); last != want; {
		update := next()
		if update.Generation <= last || update.Generation > 0 && !bytes.Equal(update.Entries[0].Content, contentAt(update.Generation)) {
			t.Fatalf("generation %d, after %d, is out of order or damaged", update.Generation, last)
		}
		last, count = update.Generation, count+1
	}
	return count
}

func TestAFullSocketHoldsNobodyUpAndTearsNoUpdate(t *testing.T) {
	t.Run("events", func(t *testing.T) { testFullSockets(t, followEvents) })
	t.Run("socket", func(t *testing.T) { testFullSockets(t, followSocket) })
}

func testFullSockets(t *testing.T, follow follower) {
	const releases = 90
	s := prepare(t, time.Hour)
	s.server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			_ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
		}
	}
	s.server.Start()
	// There are more full sockets than goroutines that start a round.
	prompt, stalled := follow(s), make([]func() wire.Update, runtime.GOMAXPROCS(0)+1)
	updatesUntil(t, prompt, 0)
	for i := range stalled {
		stalled[i] = follow(s)
		updatesUntil(t, stalled[i], 0)
	}
	c := s.Hub.join(shop)
	defer s.Hub.leave(c)
	for range releases {
		updatesUntil(t, prompt, advance(c))
	}
	if got := updatesUntil(t, stalled[0], releases); got == releases {
		t.Errorf("the stalled stream got all %d releases, so its socket was never full", got)
	}
	updatesUntil(t, stalled[0], advance(c))
}
