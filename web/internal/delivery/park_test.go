package delivery

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// reporter is one connection to a server without TLS.
type reporter struct {
	*served
	conn    net.Conn
	answers *bufio.Reader
	parks   atomic.Int64
}

func newReporter(t *testing.T, idleTimeout time.Duration) *reporter {
	r := &reporter{served: prepare(t, time.Hour)}
	r.server.Config.IdleTimeout = idleTimeout
	r.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateHijacked {
			r.parks.Add(1)
		}
	}
	r.server.Start()
	var err error
	r.conn, err = net.Dial("tcp", r.server.Listener.Addr().String())
	check(t, err)
	t.Cleanup(func() { r.conn.Close() })
	check(t, r.conn.SetDeadline(time.Now().Add(time.Minute)))
	r.answers = bufio.NewReader(r.conn)
	return r
}

func rawReport(watch, headers, trailing string) string {
	body := fmt.Sprintf(`{"instance":"a","state":"pending","watch":%q}%s`, watch, trailing)
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer token\r\n%sContent-Length: %d\r\n\r\n%s", wire.ScopePath(shop)+wire.ReportRoute, headers, len(body), body)
}

// report sends so many copies of a request at once, and reads their answers.
func (r *reporter) report(request string, count int) {
	r.t.Helper()
	_, err := io.WriteString(r.conn, strings.Repeat(request, count))
	check(r.t, err)
	for range count {
		answer, err := http.ReadResponse(r.answers, nil)
		check(r.t, err)
		var info wire.Info
		err = json.NewDecoder(answer.Body).Decode(&info)
		if answer.Body.Close(); err != nil || info.HeartbeatMillis != r.Info.HeartbeatMillis {
			r.t.Fatalf("%s with %+v: %v", answer.Status, info, err)
		}
	}
}

func (r *reporter) awaitParks(count int64) {
	r.t.Helper()
	testenv.Eventually(r.t, fmt.Sprint(count, " parkings"), func() bool { return r.parks.Load() == count })
}

func (r *reporter) awaitEnd() {
	r.t.Helper()
	if rest, err := io.ReadAll(r.answers); len(rest) > 0 || err != nil && !strings.Contains(err.Error(), "reset") {
		r.t.Fatalf("the connection went on with %q: %v", rest, err)
	}
}

func TestAParkedConnectionLosesNoRequest(t *testing.T) {
	r := newReporter(t, time.Hour)
	for range 10 {
		r.report(rawReport("stream", "", ""), 1)
	}
	r.report(rawReport("stream", "", ""), 100)                       // more than net/http reads ahead
	r.report(rawReport("stream", "", strings.Repeat(" ", 8<<10)), 3) // none of a body may pass for a request
	r.awaitParks(113)

	r.report(rawReport("zookeeper", "", ""), 3)
	r.report(rawReport("stream", "Connection: close\r\n", ""), 1)
	r.awaitEnd()
	r.awaitParks(113)
}

func TestAParkedConnectionEndsWhenIdle(t *testing.T) {
	r := newReporter(t, 10*time.Millisecond)
	r.report(rawReport("stream", "", ""), 1)
	r.awaitParks(1)
	r.awaitEnd()
}

func TestAParkedConnectionIsNotServedAfterShutdown(t *testing.T) {
	r := newReporter(t, time.Hour)
	r.report(rawReport("stream", "", ""), 1)
	r.awaitParks(1)
	check(t, r.server.Config.Shutdown(t.Context()))
	_, err := io.WriteString(r.conn, rawReport("stream", "", ""))
	check(t, err)
	r.awaitEnd()
}
