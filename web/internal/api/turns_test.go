package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/sync/semaphore"
)

func TestLargeBodiesTakeTurnsAndSmallOnesNeverWait(t *testing.T) {
	const limit = 5 * largeBody
	turns := semaphore.NewWeighted(limit)
	read := func(ctx context.Context, size int, stated bool) (end func(), err error) {
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(make([]byte, size)))
		if !stated {
			request.ContentLength = -1
		}
		end = takeTurns(request, turns, limit)
		_, err = io.Copy(io.Discard, request.Body)
		return end, err
	}
	endFirst, err := read(t.Context(), 3*largeBody, true)
	if err != nil || turns.TryAcquire(2*largeBody+1) {
		t.Fatalf("the first holds less than its size: %v", err)
	}

	// With a context that has ended, whoever would have to wait fails.
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for _, stated := range []bool{true, false} {
		for size, want := range map[int]error{largeBody: nil, 3 * largeBody: context.Canceled} {
			end, err := read(impatient, size, stated)
			if end(); !errors.Is(err, want) {
				t.Errorf("%d bytes, stated %t: got %v, want %v", size, stated, err, want)
			}
		}
	}

	endFirst()
	endNext, err := read(t.Context(), 2*largeBody, false)
	if err != nil || turns.TryAcquire(1) {
		t.Fatalf("one of unknown length leaves room for another: %v", err)
	}
	if endNext(); !turns.TryAcquire(limit) {
		t.Fatal("a turn was not given back")
	}
}
