package clienttest

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"
)

// NewInMemory is like [New], but the server has no port. Only the returned client reaches it, and it cannot be stopped.
func NewInMemory(t testing.TB) (*Server, *http.Client) {
	s := &Server{URL: "http://rollcall.invalid", Token: newToken(), store: newStore(), t: t}
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server, transport := &http.Server{Handler: s.handler(listener.closed)}, &http.Transport{DialContext: listener.dial}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		server.Close()
		serving.Wait()
		transport.CloseIdleConnections()
	})
	return s, &http.Client{Transport: transport}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *pipeListener) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close is called once, which [http.Server.Serve] sees to.
func (l *pipeListener) Close() error { close(l.closed); return nil }

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }
