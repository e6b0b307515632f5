package api

import (
	"context"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// Serving a request takes several times the size of its body in memory. So those with large bodies take turns:
// together they are never more than the largest that is allowed. Small ones never wait.
const (
	largeBody      = 1 << 20
	largeBodyBytes = largestBody
)

// turnTaker is a body that waits for its turn once it has proved to be large, and keeps it until end is called.
type turnTaker struct {
	io.ReadCloser
	ctx   context.Context
	turns *semaphore.Weighted
	// weight is its stated length or, if it has none, the most that it may have.
	weight, read int64
	holding      bool
}

func takeTurns(request *http.Request, turns *semaphore.Weighted, limit int64) (end func()) {
	body := &turnTaker{ReadCloser: request.Body, ctx: request.Context(), turns: turns, weight: request.ContentLength}
	if body.weight < 0 {
		body.weight = limit
	}
	request.Body = body
	return func() {
		if body.holding {
			turns.Release(body.weight)
		}
	}
}

func (t *turnTaker) Read(into []byte) (int, error) {
	if t.read > largeBody && !t.holding {
		ctx, cancel := context.WithTimeout(t.ctx, workTimeout)
		defer cancel()
		if err := t.turns.Acquire(ctx, t.weight); err != nil {
			return 0, err
		}
		t.holding = true
	}
	count, err := t.ReadCloser.Read(into)
	t.read += int64(count)
	return count, err
}
