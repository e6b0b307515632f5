package client

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEventsAreReadHoweverTheyArrive(t *testing.T) {
	stream := ": hello\n\nevent: later\ndata: not json\n\n" +
		"event: update\ndata: {\"epoch\":\"" + strings.Repeat("a", 2*maxKeptBuffer) + "\"}\n\n" +
		":\r\n\r\nevent:update\r\ndata:{\"epoch\":\"b\"}\r\n\r\n" +
		"event: update\ndata: {\"epoch\":\"never ended\"}\n"
	for _, pieces := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
		events := eventReader{from: pieces(strings.NewReader(stream)), limit: 1 << 20}
		for _, want := range []int{2 * maxKeptBuffer, 1} {
			if update, err := events.next(); err != nil || len(update.Epoch) != want {
				t.Fatalf("want an epoch of %d bytes: %v", want, err)
			}
		}
		if _, err := events.next(); !errors.Is(err, io.EOF) || cap(events.buffer) > maxKeptBuffer {
			t.Errorf("at the end: %v, with a buffer of %d bytes", err, cap(events.buffer))
		}
	}
	events := eventReader{from: strings.NewReader(stream), limit: 1000}
	if _, err := events.next(); err == nil || !strings.Contains(err.Error(), "limit of 1000 bytes") {
		t.Errorf("an oversized event: %v", err)
	}
}
