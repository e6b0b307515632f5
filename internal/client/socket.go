package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var (
	// errNoSocket marks the failure of a server, or of something on the way, that may still serve plain HTTP.
	errNoSocket = errors.New("no WebSocket")
	// errNotSent says that a report has to be posted instead.
	errNotSent = errors.New("the socket cannot take the report")
	// errNotStored says that the socket's replica cannot store it.
	errNotStored = errors.New("the replica cannot store the report")
)

// socket is the one connection of an instance: updates come down it, and reports go up.
// One goroutine calls next, and one report.
type socket struct {
	transport *transport
	conn      *websocket.Conn
	watch     *answer
	token     string
	// owed says that a report has had no answer yet, and answers has that when it comes.
	owed    atomic.Bool
	answers chan wire.Message
}

// dial opens a socket, which ends with ctx. It fails after a silence as long as the attempt's patience.
func (t *transport) dial(ctx context.Context, to attempt, cursor wire.Cursor) (*socket, error) {
	s := &socket{transport: t, token: t.token.current(), answers: make(chan wire.Message, 1)}
	s.watch = newAnswer(ctx, to.patience)
	url := to.server + wire.ScopePath(t.scope) + wire.SocketRoute + "?" + cursor.Query()
	header := http.Header{"Authorization": {"Bearer " + s.token}}
	options := &websocket.DialOptions{HTTPClient: &t.client, HTTPHeader: header}
	conn, response, err := websocket.Dial(s.watch.ctx, url, options) //nolint:bodyclose // the library does
	if err != nil {
		defer s.watch.close()
		return nil, s.whyNone(response, err)
	}
	t.token.identify(s.token, response.Header.Get(wire.TokenHeader))
	s.conn = conn
	conn.SetReadLimit(maxUpdateSize)
	context.AfterFunc(s.watch.ctx, func() { _ = conn.CloseNow() })
	return s, nil
}

func (s *socket) whyNone(response *http.Response, err error) error {
	if isDialError(err) {
		return s.watch.explain(err)
	}
	if response != nil && response.StatusCode >= http.StatusMultipleChoices {
		// Whether the token is at fault is for the pull that follows to find out.
		status := s.transport.describe(response.StatusCode, readProblem(response.Body), s.token)
		return fmt.Errorf("%w: %s", errNoSocket, status)
	}
	// The library quotes the answer's headers.
	if err = s.watch.explain(err); !errors.Is(err, errSilent) {
		err = errors.New(s.transport.hideToken(err.Error()))
	}
	return fmt.Errorf("%w: %w", errNoSocket, err)
}

func isDialError(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

func (s *socket) close() {
	s.watch.close()
	_ = s.conn.CloseNow() // the server needs no reason
}

// A fleet in one process, as in a test, would else hold a buffer of the largest update for each instance.
var messageBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// next returns the next message's update, or nil if it has none. arriving is told when more of a long one has come.
func (s *socket) next(arriving func()) (*wire.Update, error) {
	s.watch.watchdog.Reset(s.watch.silence)
	_, body, err := s.conn.Reader(context.Background())
	if err != nil {
		return nil, s.explain(err)
	}
	buffer := messageBuffers.Get().(*bytes.Buffer)
	defer messageBuffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(&progress{from: body, socket: s, arriving: arriving}); err != nil {
		return nil, s.explain(err)
	}
	var message wire.Message
	if err := wire.Decode(buffer.Bytes(), &message); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotProtocol, err)
	}
	if (message.Info != nil || message.Refusal != nil) && s.owed.Load() {
		select {
		case s.answers <- message:
		default:
		}
		s.owed.Store(false)
	}
	if message.Update == nil {
		return nil, nil
	}
	return message.Update, checkUpdate(message.Update)
}

func (s *socket) explain(err error) error {
	silent := errors.Is(context.Cause(s.watch.ctx), errSilent)
	if !silent && (websocket.CloseStatus(err) == websocket.StatusGoingAway || errors.Is(err, io.EOF)) {
		return io.EOF
	}
	if silent {
		return fmt.Errorf("%w for %s", errSilent, s.watch.silence)
	}
	return errors.New(s.transport.hideToken(err.Error()))
}

// progress keeps a socket from counting as silent while a long message arrives.
type progress struct {
	from     io.Reader
	socket   *socket
	arriving func()
	size     int
}

func (p *progress) Read(into []byte) (int, error) {
	// The library returns only when it has filled the slice, and a slow link must be seen to move.
	const firstStep, longestStep = 4 << 10, 32 << 10
	n, err := p.from.Read(into[:min(len(into), firstStep+2*p.size, longestStep)])
	if p.size += n; p.size >= firstStep {
		p.socket.watch.watchdog.Reset(max(p.socket.watch.silence, minBodyPatience))
		p.arriving()
	}
	return n, err
}

// ready says whether a report can go up. While an answer is overdue, as behind a long update, reports are posted.
func (s *socket) ready() bool {
	return s != nil && !s.owed.Load() && s.watch.ctx.Err() == nil && s.token == s.transport.token.current()
}

func (s *socket) report(ctx context.Context, to attempt, report wire.Report) (*wire.Info, error) {
	select {
	case <-s.answers: // to one that was given up on
	default:
	}
	s.owed.Store(true)
	// With one report at a time the write has room, and it ends with the socket if it has not.
	if s.conn.Write(context.Background(), websocket.MessageBinary, wire.Encode(&report)) != nil {
		return nil, errNotSent
	}
	overdue := time.NewTimer(to.patience)
	defer overdue.Stop()
	select {
	case answer := <-s.answers:
		switch refusal := answer.Refusal; {
		case refusal == nil:
			return answer.Info, checkInfo(answer.Info)
		case refusal.Status == http.StatusServiceUnavailable:
			return nil, errNotStored
		default:
			return nil, s.transport.refusalError(refusal.Status, *refusal, s.token)
		}
	case <-s.watch.ctx.Done():
		return nil, errNotSent
	case <-overdue.C:
		return nil, fmt.Errorf("%w for %s", errSilent, to.patience)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
