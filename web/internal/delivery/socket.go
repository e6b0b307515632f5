package delivery

import (
	"context"
	"strconv"

	"github.com/coder/websocket"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

var heartbeatMessage = wire.Encode(wire.Message{})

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
	conn, err := websocket.Accept(q.Writer, q.Request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil // it has answered
	}
	conn.SetReadLimit(wire.MaxReportSize)
	s := &socket{conn: conn, address: q.ClientIP(), requestID: q.Writer.Header().Get(refusal.RequestIDHeader)}
	s.stream = r.open(q.asker, s)
	// A handler that stayed would hold the request and a deep stack for each instance.
	go s.listen()
	return nil
}

type socket struct {
	*stream
	conn               *websocket.Conn
	address, requestID string
}

func (s *socket) sendUpdate(p *parcel) error { return s.send(p.message()) }
func (s *socket) sendHeartbeat() error       { return s.send(heartbeatMessage) }
func (s *socket) close()                     { go s.conn.Close(websocket.StatusGoingAway, "") }

func (s *socket) send(message []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), writePatience(len(message)))
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageBinary, message)
}

// listen answers reports, one at a time, until the connection ends.
func (s *socket) listen() {
	s.routes.sockets.Add(1)
	defer s.routes.sockets.Add(-1)
	defer s.end()
	for {
		_, data, err := s.conn.Read(context.Background())
		if err != nil || !s.answer(data) {
			return
		}
	}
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
	return s.sent(s.send(wire.Encode(answer))) == nil
}

func (s *socket) take(from asker, data []byte) (wire.Info, error) {
	var report wire.Report
	if wire.Decode(data, &report) != nil {
		return wire.Info{}, problem.Refuse(problem.Invalid, "the message is not a report in CBOR")
	}
	return s.routes.take(context.Background(), from, s.address, report)
}
