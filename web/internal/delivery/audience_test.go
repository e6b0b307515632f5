package delivery

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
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

// updatesUntil demands whole updates in order.
func updatesUntil(t *testing.T, lines *bufio.Reader, want int64) (count int) {
	t.Helper()
	for last := int64(-1); last != want; {
		line, err := lines.ReadBytes('\n')
		check(t, err)
		data, found := bytes.CutPrefix(line, []byte("data: "))
		if !found {
			continue
		}
		var update wire.Update
		check(t, json.Unmarshal(data, &update))
		if update.Generation <= last || update.Generation > 0 && !bytes.Equal(update.Entries[0].Content, contentAt(update.Generation)) {
			t.Fatalf("generation %d, after %d, is out of order or damaged", update.Generation, last)
		}
		last, count = update.Generation, count+1
	}
	return count
}

func TestAFullSocketHoldsNobodyUpAndTearsNoUpdate(t *testing.T) {
	const releases = 90
	s := prepare(t, time.Hour)
	s.server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			_ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
		}
	}
	s.server.Start()
	var readers [2]*bufio.Reader
	for i := range readers {
		stream := s.send(http.MethodGet, wire.StreamRoute, "")
		defer stream.Body.Close()
		readers[i] = bufio.NewReader(stream.Body)
		updatesUntil(t, readers[i], 0)
	}
	prompt, stalled := readers[0], readers[1]
	c := s.Hub.join(shop)
	defer s.Hub.leave(c)
	for range releases {
		updatesUntil(t, prompt, advance(c))
	}
	if got := updatesUntil(t, stalled, releases); got == releases {
		t.Errorf("the stalled stream got all %d releases, so its socket was never full", got)
	}
	updatesUntil(t, stalled, advance(c))
}
