package delivery

import (
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// answerAndPark answers a request whose body has been read to its end, and takes its HTTP/1 connection from net/http
// until the next request begins. Left there, the idle connection would hold more than twice the memory of a stream.
func answerAndPark(w http.ResponseWriter, r *http.Request, info wire.Info) {
	body, _ := json.Marshal(info) // strings and numbers always encode
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if _, err := w.Write(body); err != nil || http.NewResponseController(w).Flush() != nil {
		return
	}
	// gin refuses to give up a connection once it has written to it.
	conn, buffers, err := http.NewResponseController(w.(interface{ Unwrap() http.ResponseWriter }).Unwrap()).Hijack()
	if err != nil {
		return
	}
	early, _ := buffers.Peek(buffers.Reader.Buffered()) // they are there
	next := &parked{Conn: conn, unread: slices.Clone(early)}
	if before, again := conn.(*parked); again {
		next.Conn, next.unread = before.Conn, append(next.unread, before.unread...)
	}
	go next.resume(r.Context().Value(http.ServerContextKey).(*http.Server))
}

// parked is a connection with the start of its next request.
type parked struct {
	net.Conn
	unread []byte
}

// resume gives the connection back to its server when a request begins.
func (p *parked) resume(server *http.Server) {
	if len(p.unread) == 0 {
		if server.IdleTimeout > 0 {
			_ = p.SetReadDeadline(time.Now().Add(server.IdleTimeout)) // fails only once the connection has
		}
		p.unread = make([]byte, 1)
		if _, err := p.Conn.Read(p.unread); err != nil {
			p.Close()
			return
		}
	}
	once := &handover{address: p.LocalAddr(), conn: p}
	if _ = server.Serve(once); once.conn != nil { // it is shutting down
		p.Close()
	}
}

func (p *parked) Read(into []byte) (int, error) {
	if len(p.unread) == 0 {
		return p.Conn.Read(into)
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// handover is a listener with one connection. Serve returns at its second Accept, and leaves the connection running.
type handover struct {
	address net.Addr
	conn    net.Conn
}

func (h *handover) Accept() (conn net.Conn, err error) {
	if conn, h.conn = h.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (h *handover) Addr() net.Addr { return h.address }
func (h *handover) Close() error   { return nil }
