package zkconn

import (
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	maxCallsInFlight = 64
	// sendBuffer holds one piece of a restored watch list, which the library cuts at 128 KiB.
	// It also keeps requests far below the size at which the server hangs up.
	sendBuffer = 160 << 10
)

// link is one life of the library's connection.
type link struct {
	ctx    context.Context
	cancel context.CancelFunc
	conn   *zk.Conn
	ended  <-chan zk.Event // closed when the library's goroutine ends
	slots  chan struct{}   // one for each call in flight
	// patience bounds a dial and a handshake. The library would wait 6.7 session timeouts for the latter.
	patience time.Duration
	auth     string
	tls      *tls.Config
	granted  atomic.Int64 // the session timeout of the last handshake
	lastZxid atomic.Int64 // of the last reply

	mu        sync.Mutex
	socket    net.Conn
	handshake *time.Timer // nil once the socket has a session
	failure   string
}

func openLink(ctx context.Context, options Options, servers func() []string, setLive func(*link, bool)) (*link, error) {
	l := &link{slots: make(chan struct{}, maxCallsInFlight), patience: max(options.SessionTimeout/3, time.Second), auth: options.Auth, tls: options.TLS}
	l.ctx, l.cancel = context.WithCancel(ctx)
	opened := make(chan struct{})
	defer close(opened)
	var err error
	l.conn, l.ended, err = zk.Connect(servers(), options.SessionTimeout,
		zk.WithHostProvider(&hostNames{names: servers}), zk.WithDialer(l.dial), zk.WithLogger(l), zk.WithLogInfo(false),
		zk.WithMaxConnBufferSize(sendBuffer), zk.WithMaxBufferSize(options.MaxReply),
		zk.WithEventCallback(func(event zk.Event) { // the event channel would drop some
			if event.Type != zk.EventSession {
				return
			}
			<-opened
			if event.State == zk.StateHasSession {
				l.endHandshake()
			}
			setLive(l, event.State == zk.StateHasSession)
		}))
	if err != nil {
		l.cancel()
	}
	return l, err
}

func (l *link) dial(network, address string, _ time.Duration) (net.Conn, error) {
	// The library leaves the socket of an expired session open.
	if l.closeSocket() {
		select { // a fleet should not come back all at once
		case <-time.After(rand.N(100 * time.Millisecond)):
		case <-l.ctx.Done():
		}
	}
	socket, err := l.dialer()(l.ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.ctx.Err(); err != nil {
		socket.Close()
		return nil, err
	}
	l.socket = socket
	l.handshake = time.AfterFunc(l.patience, func() { socket.Close() })
	return &sessionSocket{Conn: socket, auth: l.auth, granted: &l.granted, lastZxid: &l.lastZxid}, nil
}

func (l *link) dialer() func(ctx context.Context, network, address string) (net.Conn, error) {
	plain := &net.Dialer{Timeout: l.patience}
	if l.tls == nil {
		return plain.DialContext
	}
	return (&tls.Dialer{NetDialer: plain, Config: l.tls}).DialContext
}

func (l *link) grantedTimeout() time.Duration { return time.Duration(l.granted.Load()) }

// endHandshake reports whether one was under way.
func (l *link) endHandshake() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.handshake == nil {
		return false
	}
	l.handshake.Stop()
	l.handshake = nil
	return true
}

// closeSocket reports whether there was one.
func (l *link) closeSocket() bool {
	l.endHandshake()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket == nil {
		return false
	}
	l.socket.Close()
	l.socket = nil
	return true
}

// close follows cancel. A working socket stays open until the server has been told.
func (l *link) close() {
	if l.endHandshake() {
		l.closeSocket()
	}
	l.conn.Close()
	l.closeSocket()
	for range maxCallsInFlight {
		l.slots <- struct{}{}
	}
	// The library's goroutine can block for good on a request that it completes twice.
	giveUp := time.After(3 * time.Second)
	for open := true; open; {
		select {
		case _, open = <-l.ended:
		case <-giveUp:
			return
		}
	}
}

// Printf takes the library's log, which has a line for each failed attempt, and keeps the last.
func (l *link) Printf(format string, args ...any) {
	if strings.HasPrefix(format, "Xid < 0") { // the answer to the credentials
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// What the library calls authentication is the handshake, and has nothing to do with credentials.
	l.failure = strings.Replace(fmt.Sprintf(format, args...), "authentication failed", "handshake failed", 1)
}

func (l *link) lastFailure() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// hostNames hands out names, not addresses, so that each dial resolves them anew.
type hostNames struct {
	names       func() []string
	next, tried int
}

func (h *hostNames) Init([]string) error { return nil }
func (h *hostNames) Len() int            { return len(h.names()) }
func (h *hostNames) Connected()          { h.tried = 0 }

// Next signals each completed pass, after which the library pauses for a second.
func (h *hostNames) Next() (name string, passEnded bool) {
	names := h.names()
	name, passEnded = names[h.next%len(names)], h.tried > 0 && h.tried%len(names) == 0
	h.next++
	h.tried++
	return name, passEnded
}
