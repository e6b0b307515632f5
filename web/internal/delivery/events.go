package delivery

import (
	"net/http"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var (
	heartbeatLine = []byte(":\n\n")
	eventStart    = []byte("event: " + wire.UpdateEvent + "\ndata: ")
	eventEnd      = []byte("\n\n")
)

// events serves a stream as server-sent events.
func (r *Routes) events(q *request) error {
	q.Header("Content-Type", "text/event-stream")
	q.Header("X-Accel-Buffering", "no")
	if q.Request.ProtoMajor == 1 { // the body is not chunked, and ends with its connection
		q.Header("Transfer-Encoding", "identity")
	}
	out := eventOutlet{writer: q.Writer, closed: make(chan struct{})}
	if out.sendHeartbeat() != nil {
		return nil
	}
	defer r.open(q.asker, out).end()
	select {
	case <-out.closed:
	case <-q.Request.Context().Done():
	}
	return nil
}

// eventOutlet works for as long as the request's handler has not returned.
type eventOutlet struct {
	writer http.ResponseWriter
	closed chan struct{}
}

func (o eventOutlet) sendUpdate(p *parcel) error { return o.send(eventStart, p.json(), eventEnd) }
func (o eventOutlet) sendHeartbeat() error       { return o.send(heartbeatLine) }
func (o eventOutlet) close()                     { close(o.closed) }

func (o eventOutlet) send(parts ...[]byte) error {
	for _, part := range parts {
		allowWrite(o.writer, len(part))
		if _, err := o.writer.Write(part); err != nil {
			return err
		}
	}
	control := http.NewResponseController(o.writer)
	if err := control.Flush(); err != nil {
		return err
	}
	// In HTTP/2 a deadline that passes resets the stream, even an idle one.
	return control.SetWriteDeadline(time.Time{})
}
