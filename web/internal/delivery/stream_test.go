package delivery

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

var shop = wire.Scope{App: "shop", Version: "1", Env: "prod"}

// served is the routes, with one scope.
type served struct {
	*Routes
	t       *testing.T
	server  *httptest.Server
	scope   store.Scope
	closing chan struct{}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, http2 bool, heartbeat time.Duration) *served {
	s := prepare(t, heartbeat)
	s.server.EnableHTTP2 = http2
	s.server.StartTLS()
	return s
}

// prepare leaves the server to be started.
func prepare(t *testing.T, heartbeat time.Duration) *served {
	st, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), store.LatestSchema())
	check(t, err)
	t.Cleanup(func() { st.Close() })
	s, logger := &served{t: t, closing: make(chan struct{})}, slog.New(slog.DiscardHandler)
	check(t, st.Write(t.Context(), func(tx *store.Tx) (err error) { s.scope, err = tx.CreateScope(shop); return err }))
	instances, err := fleet.New(t.Context(), st, fleet.Settings{Heartbeat: heartbeat, MaxPerToken: 10}, logger)
	check(t, err)
	s.Routes = &Routes{
		Hub: NewHub(st, logger), Packer: NewPacker(st, logger), Directory: access.NewDirectory(st, "token"), Fleet: instances,
		Info: wire.Info{HeartbeatMillis: heartbeat.Milliseconds()}, Closing: s.closing, Logger: logger,
	}
	s.Shedder = &Shedder{Hub: s.Hub, Heartbeat: heartbeat, Outage: func() time.Duration { return 0 }}
	go s.Hub.Run(t.Context())
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	s.Register(router)
	s.server = httptest.NewUnstartedServer(router)
	t.Cleanup(s.server.Close)
	return s
}

func (s *served) send(method, route, body string) *http.Response {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	s.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, s.server.URL+wire.ScopePath(shop)+route, strings.NewReader(body))
	check(s.t, err)
	request.Header.Set("Authorization", "Bearer token")
	response, err := s.server.Client().Do(request)
	check(s.t, err)
	if response.StatusCode != http.StatusOK {
		s.t.Fatal(response.Status)
	}
	return response
}

func awaitLine(t *testing.T, lines *bufio.Scanner, text string) {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("the stream ended without %s: %v", text, lines.Err())
}

func TestStreamsWakeForChangesAndEndAtOnce(t *testing.T) {
	for _, major := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP", major), func(t *testing.T) {
			s := serve(t, major == 2, time.Hour)
			left := s.send(http.MethodGet, wire.StreamRoute, "")
			left.Body.Close()
			testenv.Eventually(t, "the stream to be let go", func() bool {
				s.Hub.mu.Lock()
				defer s.Hub.mu.Unlock()
				return s.Hub.Streams() == 0 && s.Hub.channels[shop].users == 0
			})

			stream := s.send(http.MethodGet, wire.StreamRoute, "")
			defer stream.Body.Close()
			if stream.ProtoMajor != major || stream.Header.Get("Content-Type") != "text/event-stream" {
				t.Fatalf("%s %v", stream.Proto, stream.Header)
			}
			lines := bufio.NewScanner(stream.Body)
			for generation := range 20 {
				awaitLine(t, lines, fmt.Sprintf(`"generation":%d,`, generation))
				check(t, s.Hub.store.Write(t.Context(), func(tx *store.Tx) error { return tx.Announce(&s.scope) }))
				s.Hub.Notice([]store.Scope{s.scope})
			}
			close(s.closing)
			_, err := io.Copy(io.Discard, stream.Body)
			check(t, err)
		})
	}
}

func TestAnIdleStreamHasHeartbeats(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		stream := serve(t, http2, 10*time.Millisecond).send(http.MethodGet, wire.StreamRoute, "")
		defer stream.Body.Close()
		lines := bufio.NewScanner(stream.Body)
		for range 10 {
			awaitLine(t, lines, ":")
		}
	}
}

type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadlines []time.Time
}

func (r *deadlineRecorder) SetWriteDeadline(at time.Time) error {
	r.deadlines = append(r.deadlines, at)
	return nil
}

func TestAnIdleHTTP2StreamHasNoDeadline(t *testing.T) {
	writer := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}
	check(t, eventOutlet{writer: writer}.sendHeartbeat())
	if len(writer.deadlines) != 2 || writer.deadlines[0].IsZero() || !writer.deadlines[1].IsZero() {
		t.Errorf("the deadlines were %v", writer.deadlines)
	}
}
