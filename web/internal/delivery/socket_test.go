package delivery

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// peer is an instance's end of a socket.
type peer struct {
	*websocket.Conn
	t   *testing.T
	ctx context.Context
}

func (s *served) dial() peer {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	s.t.Cleanup(cancel)
	options := &websocket.DialOptions{
		HTTPClient: s.server.Client(), HTTPHeader: http.Header{"Authorization": {"Bearer token"}, "Origin": {"http://elsewhere"}},
	}
	conn, response, err := websocket.Dial(ctx, s.server.URL+wire.ScopePath(shop)+wire.SocketRoute, options) //nolint:bodyclose // the library does
	check(s.t, err)
	if response.Header.Get(wire.TokenHeader) == "" {
		s.t.Error("the upgrade names no token")
	}
	conn.SetReadLimit(-1)
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return peer{conn, s.t, ctx}
}

func (p peer) next() (message wire.Message) {
	p.t.Helper()
	_, data, err := p.Read(p.ctx)
	check(p.t, err)
	check(p.t, wire.Decode(data, &message))
	return message
}

func (p peer) ask(report []byte) wire.Message {
	p.t.Helper()
	check(p.t, p.Write(p.ctx, websocket.MessageBinary, report))
	return p.next()
}

func (p peer) wantEnd(status websocket.StatusCode) {
	p.t.Helper()
	if _, _, err := p.Read(p.ctx); websocket.CloseStatus(err) != status {
		p.t.Errorf("the socket ended with %v, want %v", err, status)
	}
}

func (s *served) awaitNoStreams() {
	s.t.Helper()
	testenv.Eventually(s.t, "all to be let go", func() bool {
		s.Hub.mu.Lock()
		defer s.Hub.mu.Unlock()
		return s.Hub.Streams() == 0 && s.Sockets() == 0 && s.Hub.channels[shop].users == 0
	})
}

func TestASocketCarriesUpdatesDownAndReportsUp(t *testing.T) {
	s := serve(t, true, time.Hour)
	p := s.dial()
	for generation := range int64(5) {
		if update := p.next().Update; update == nil || update.Generation != generation {
			t.Fatalf("got %+v, want generation %d", update, generation)
		}
		report := wire.Encode(&wire.Report{Instance: "a", Host: "not UTF-8: \xff", State: wire.Pending, Sequence: generation})
		if info := p.ask(report).Info; info == nil || info.HeartbeatMillis != s.Info.HeartbeatMillis {
			t.Fatalf("the answer is %+v", info)
		}
		check(t, s.Hub.store.Write(t.Context(), func(tx *store.Tx) error { return tx.Announce(&s.scope) }))
		s.Hub.Notice([]store.Scope{s.scope})
	}
	p.next()
	for detail, report := range map[string][]byte{
		"not a report in MessagePack": []byte(`{"instance":"a"}`), "state is": wire.Encode(&wire.Report{Instance: "a"}),
	} {
		if refused := p.ask(report).Refusal; refused == nil || refused.Code != "invalid" || !strings.Contains(refused.Detail, detail) {
			t.Errorf("want a refusal with %q, got %+v", detail, refused)
		}
	}

	p.ask(wire.Encode(&wire.Report{Instance: "a", State: wire.Pending, Sequence: 9, Leaving: true}))
	stored, err := s.Hub.store.With(t.Context()).Instances(s.scope.ID)
	if err != nil || len(stored) != 1 || !stored[0].Leaving || stored[0].Address != "127.0.0.1" {
		t.Errorf("when the goodbye is answered, the database has %+v: %v", stored, err)
	}
	close(s.closing)
	p.wantEnd(websocket.StatusGoingAway)
	s.awaitNoStreams()
}

func TestASocketEndsWithItsInstanceOrAReportTooLarge(t *testing.T) {
	s := serve(t, false, time.Hour)
	left, greedy := s.dial(), s.dial()
	check(t, left.CloseNow())
	greedy.next()
	check(t, greedy.Write(greedy.ctx, websocket.MessageBinary, make([]byte, wire.MaxReportSize+1)))
	greedy.wantEnd(websocket.StatusMessageTooBig)
	s.awaitNoStreams()
}

func TestAnIdleSocketHasHeartbeatsAndAnOutageEndsIt(t *testing.T) {
	p := serve(t, false, 10*time.Millisecond).dial()
	p.next()
	for range 10 {
		if got := p.next(); got != (wire.Message{}) {
			t.Fatalf("got %+v", got)
		}
	}
	s := serve(t, false, time.Hour)
	p = s.dial()
	p.next()
	go (&Shedder{Hub: s.Hub, Heartbeat: time.Millisecond, Outage: lastingFor(shedAfter)}).Run(t.Context())
	p.wantEnd(websocket.StatusGoingAway)
}

func TestAnUpgradeThatAProxyHasStrippedIsToldWhy(t *testing.T) {
	s := serve(t, false, time.Hour)
	request, _ := http.NewRequest(http.MethodGet, s.server.URL+wire.ScopePath(shop)+wire.SocketRoute, nil)
	request.Header.Set("Authorization", "Bearer token")
	response, err := s.server.Client().Do(request)
	check(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusUnprocessableEntity || !strings.Contains(string(body), "Upgrade and Connection") {
		t.Errorf("%s: %s", response.Status, body)
	}
}

func TestAReleaseDoesNotWaitLongToBePacked(t *testing.T) {
	s := prepare(t, time.Hour)
	c := s.Hub.join(shop)
	defer s.Hub.leave(c)
	_, err := c.current(t.Context(), wire.Cursor{})
	check(t, err)
	advance(c)
	advance(c)
	v := c.view.Load()
	packed := func() bool {
		return s.Packer.parcel(v, wire.Cursor{Packed: true}, v.stable).update.Entries[0].Packing != nil
	}
	s.Packer.patience, s.Packer.packing = time.Millisecond, make(turns, 1)
	s.Packer.packing.take(func() {
		if packed() {
			t.Error("it was packed out of turn")
		}
	})
	testenv.Eventually(t, "those who come later to get it packed", packed)
}
