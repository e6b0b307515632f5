package delivery

import (
	"bufio"
	"context"
	"net"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

var heartbeatMessage = wire.Encode(&wire.Message{})

// Sockets counts the WebSockets that this replica holds.
func (r *Routes) Sockets() int64 { return r.sockets.Load() }

// socket serves a stream as a WebSocket, on which the instance also reports.
func (r *Routes) socket(q *request) error {
	if !q.IsWebsocket() {
		return problem.Refuse(problem.Invalid, "this route needs an upgrade to a WebSocket: "+
			"a proxy on the way must pass on the headers Upgrade and Connection")
	}
	q.Header(wire.TokenHeader, strconv.FormatInt(q.caller.TokenID, 10))
	// No cookie is taken here, so the origin does not matter. Some libraries send one that a proxy makes foreign.
	taken := &takeover{ResponseWriter: q.Writer}
	conn, err := websocket.Accept(taken, q.Request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil // it has answered
	}
	conn.SetReadLimit(wire.MaxReportSize)
	requestID := q.Writer.Header().Get(refusal.RequestIDHeader)
	s := &socket{conn: conn, under: taken.conn, requestID: requestID}
	s.stream = r.open(q.asker, s)
	r.sockets.Add(1)
	// A handler that stayed would hold the request and a deep stack for each instance.
	go s.listen()
	return nil
}

// takeover gives the library the connection with buffers that fit a report, and an update of one packet.
// Those of net/http would be a third of an instance's memory.
type takeover struct {
	gin.ResponseWriter
	conn net.Conn
}

func (t *takeover) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	const readSize, writeSize = 512, 1536
	conn, buffers, err := t.ResponseWriter.Hijack()
	if err == nil && buffers.Reader.Buffered() == 0 {
		buffers = bufio.NewReadWriter(bufio.NewReaderSize(conn, readSize), bufio.NewWriterSize(conn, writeSize))
	}
	t.conn = conn
	return conn, buffers, err
}

type socket struct {
	*stream
	conn *websocket.Conn
	// under is for deadlines, which cost less there than as a context for each write.
	under     net.Conn
	requestID string
}

func (s *socket) sendUpdate(p *parcel) error { return s.send(p.message()) }
func (s *socket) sendHeartbeat() error       { return s.send(heartbeatMessage) }
func (s *socket) close()                     { go s.conn.Close(websocket.StatusGoingAway, "") }

func (s *socket) send(message []byte) error {
	if err := s.under.SetWriteDeadline(time.Now().Add(writePatience(len(message)))); err != nil {
		return err
	}
	defer s.under.SetWriteDeadline(time.Time{}) //nolint:errcheck // it fails only once the connection has
	return s.conn.Write(context.Background(), websocket.MessageBinary, message)
}

// listen answers the next report, and leaves the one after it to a new goroutine.
// Answering takes a deep stack, which would else be half of an instance's memory.
func (s *socket) listen() {
	if _, data, err := s.conn.Read(context.Background()); err == nil && s.answer(data) {
		go s.listen()
		return
	}
	s.end()
	s.routes.sockets.Add(-1)
}

func (s *socket) answer(data []byte) (open bool) {
	s.mu.Lock()
	open = s.mayGoOn()
	from := s.asker
	s.mu.Unlock()
	if !open {
		return false
	}
	var answer wire.Message
	if info, err := s.take(from, data); err != nil {
		refused := refusal.Within(s.requestID, wire.SocketRoute, err, s.routes.Logger)
		answer.Refusal = &wire.Problem{Status: refused.Status, Code: string(refused.Code), Detail: refused.Detail}
	} else {
		answer.Info = &info
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent(s.send(wire.Encode(&answer))) == nil
}

func (s *socket) take(from asker, data []byte) (wire.Info, error) {
	report, err := wire.DecodeReport(data)
	if err != nil {
		return wire.Info{}, problem.Refuse(problem.Invalid, "the message is not a report in MessagePack: %.200v", err)
	}
	return s.routes.take(context.Background(), from, report)
}
