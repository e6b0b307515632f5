package nacos

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// setupPatience is how long a call waits for its connection's setup. Clients give that only a head start of 100 ms.
const setupPatience = time.Second

// Configure lets an HTTP server carry Nacos's gRPC beside its HTTP.
func Configure(server *http.Server) {
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	// Clients check the server every 5 s. Without pings, one whose host has vanished would stay in the roll call.
	server.HTTP2 = &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 10 * time.Second}
	server.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, linkKey{}, &link{setUp: make(chan struct{})})
	}
}

// link is a TCP connection. A call names no session: it belongs to the stream that shares its connection.
type link struct {
	mu      sync.Mutex
	session *session
	// setUp is closed while there is a session.
	setUp chan struct{}
}

type linkKey struct{}

func linkOf(ctx context.Context) *link { return ctx.Value(linkKey{}).(*link) }

// open fails if the connection has a session. A proxy that pools requests would mix its clients up.
func (l *link) open(next *session) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session != nil {
		return false
	}
	l.session = next
	close(l.setUp)
	return true
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.session, l.setUp = nil, make(chan struct{})
}

func (l *link) state() (*session, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session, l.setUp
}

var errNoSetup = problem.Refuse(problem.Unavailable, "this connection has no stream that has been set up: "+
	"connect again. A proxy must forward TCP, and not single requests")

func sessionOf(ctx context.Context) (*session, error) {
	l := linkOf(ctx)
	open, setUp := l.state()
	if open == nil {
		select {
		case <-setUp:
		case <-time.After(setupPatience):
		case <-ctx.Done():
		}
		open, _ = l.state()
	}
	if open == nil {
		return nil, errNoSetup
	}
	return open, nil
}
