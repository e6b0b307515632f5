package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// listen holds a stream to one server: a socket or, where that cannot be had, server-sent events.
// It returns nil when it has been ended from this side.
func (r *receiver) listen(ctx context.Context, to attempt, heartbeat time.Duration, sessionChanged <-chan struct{}) error {
	if r.trustsSocket {
		err := r.readSocket(ctx, to, heartbeat, sessionChanged)
		if !errors.Is(err, errNoSocket) {
			return err
		}
		// A silent server gets no second chance before the others have had theirs.
		if r.trustsSocket = false; errors.Is(err, errSilent) {
			return err
		}
	}
	// The pull tells a fault of the server from one of the upgrade. And a proxy that holds streams back only makes it poll.
	to.last = true
	if err := r.pull(ctx, to); err != nil {
		return err
	}
	r.deliver()
	err := r.readSocket(ctx, to, heartbeat, sessionChanged)
	if !errors.Is(err, errNoSocket) || ctx.Err() != nil {
		return err
	}
	r.log.problem(slog.LevelInfo, "using server-sent events", err)
	r.http.closeIdle() // that of the refusal would serve only another upgrade
	to.last = false
	return r.readEvents(ctx, to, heartbeat, sessionChanged)
}

func (r *receiver) readSocket(
	ctx context.Context, to attempt, heartbeat time.Duration, sessionChanged <-chan struct{},
) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	position := r.position()
	s, err := r.http.dial(ctx, to, position)
	if err != nil {
		return err
	}
	defer s.close()
	arriving := func() { r.streamed.Add(1) }
	first, err := s.next(arriving)
	if err != nil { // some proxies allow the upgrade, and then pass nothing on
		return fmt.Errorf("%w: %w", errNoSocket, err)
	}
	r.trustsSocket, s.watch.silence = true, 2*heartbeat
	r.answered(position)
	if first != nil {
		if err := r.accept(first); err != nil {
			return r.streamError(ctx, err)
		}
	}
	r.deliver()
	r.http.closeIdle()
	defer r.endOnNews(ctx, end, sessionChanged)()
	return r.streamError(ctx, r.hold(s, func() (*wire.Update, error) { return s.next(arriving) }))
}

func (r *receiver) readEvents(
	ctx context.Context, to attempt, heartbeat time.Duration, sessionChanged <-chan struct{},
) error {
	ctx, end := context.WithTimeout(ctx, between(r.timing.upgradeAgain, 2*r.timing.upgradeAgain))
	defer end()
	defer r.endOnNews(ctx, end, sessionChanged)()
	answer, err := r.http.stream(ctx, to, r.position(), 2*heartbeat)
	if err != nil {
		return r.streamError(ctx, err)
	}
	defer answer.close()
	events := eventReader{from: streamMeter{answer, r.Client}, limit: maxUpdateSize}
	return r.streamError(ctx, r.hold(nil, events.next))
}

// endOnNews ends a stream when there is a reason to start over. The function that it returns ends it at once.
func (r *receiver) endOnNews(ctx context.Context, end context.CancelFunc, sessionChanged <-chan struct{}) func() {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		select {
		case <-sessionChanged:
		case <-r.pullNow:
		case <-ctx.Done():
		}
		end()
	}()
	return func() { end(); <-ended }
}

// hold delivers an open stream's updates until it fails. Its socket is nil if it has none.
func (r *receiver) hold(s *socket, next func() (*wire.Update, error)) error {
	defer func(opened time.Time) {
		if time.Since(opened) > time.Second { // a server that drops each stream at once is failing
			r.servers.succeeded()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.held = nil
	}(time.Now())
	r.mu.Lock()
	r.held, r.reportTo = &heldStream{server: r.servers.at, socket: s}, r.servers.at
	r.reportSoon()
	r.mu.Unlock()
	for {
		update, err := next()
		if err == nil && update != nil {
			if err = r.accept(update); err == nil {
				r.deliver()
			}
		}
		if err != nil {
			return err
		}
	}
}

// heldStream is the one that is open.
type heldStream struct {
	// server is an index into the options' list.
	server int
	// socket is nil for server-sent events.
	socket *socket
}

// streamError is nil for a stream that has been ended from this side, or whose update can be asked for in a safer way.
func (r *receiver) streamError(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, io.EOF):
		return errors.New("the server ended the stream")
	case errors.Is(err, errUnfit) && r.forgetBase(err):
		r.trustsSocket = false                     // so that a pull comes first
		if time.Since(r.lastUnfit) > time.Second { // a server that spoils each stream at once is failing
			r.lastUnfit = time.Now()
			return nil
		}
	}
	return fmt.Errorf("stream: %w", err)
}
