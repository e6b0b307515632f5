package nacos

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	// streamPatience bounds the wait for a stream's setup, and for a client to take a push.
	streamPatience = 10 * time.Second
	// maxStreamMessageSize is for setups and replies.
	maxStreamMessageSize = 64 << 10
)

// stream holds a client's stream, on which it is told of changes. The client connects anew when that ends.
func (s *Server) stream(c *gin.Context) {
	ctx, began := c.Request.Context(), time.Now()
	// Go's client waits for nothing before it sends its setup, but others wait for the headers.
	beginGRPC(c)
	open, err := s.readSetup(c)
	if err != nil || !linkOf(ctx).open(open) {
		s.slowDown(ctx, began)
		return
	}
	defer linkOf(ctx).close()

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func(body io.Reader) { // the end of the handler ends its read
		defer hangUp()
		open.readReplies(body)
	}(c.Request.Body)
	sentAway := s.keep(ctx, c, open)
	open.end(context.WithoutCancel(ctx), sentAway)
}

func (s *Server) readSetup(c *gin.Context) (*session, error) {
	if c.Request.ProtoMajor != 2 {
		return nil, errPayload
	}
	control := http.NewResponseController(c.Writer)
	if err := control.SetReadDeadline(time.Now().Add(streamPatience)); err != nil {
		return nil, err
	}
	first, err := readPayload(c.Request.Body, maxStreamMessageSize)
	if err != nil {
		return nil, err
	}
	if first.kind != "ConnectionSetupRequest" {
		return nil, errPayload
	}
	var setup struct {
		ClientVersion string            `json:"clientVersion"`
		Labels        map[string]string `json:"labels"`
	}
	if err := first.decode(&setup); err != nil {
		return nil, err
	}
	who := newClient(overGRPC, c.ClientIP(), first.clientIP, setup.ClientVersion, setup.Labels)
	return s.newSession(who), control.SetReadDeadline(time.Time{})
}

// keep pushes until the client hangs up, or until the server sends it away, which it then returns.
func (s *Server) keep(ctx context.Context, c *gin.Context, open *session) (sentAway bool) {
	for {
		frames, next := open.look(ctx)
		if push(c, frames) != nil {
			return false
		}
		next.await(ctx.Done(), s.closing, open.wake)
		if ctx.Err() != nil {
			return false
		}
		if s.isClosing() || s.shedder.Picks(next.within) {
			return true
		}
	}
}

func push(c *gin.Context, frames [][]byte) error {
	if len(frames) == 0 {
		return nil
	}
	limitWriting(c, time.Now().Add(streamPatience))
	defer limitWriting(c, time.Time{})
	for _, framed := range frames {
		if _, err := c.Writer.Write(framed); err != nil {
			return err
		}
	}
	return http.NewResponseController(c.Writer).Flush()
}
