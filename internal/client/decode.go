package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var errNotProtocol = errors.New("the answer is not in Rollcall's protocol")

func decodeInfo(body []byte, err error) (*wire.Info, error) {
	if err != nil {
		return nil, err
	}
	var info wire.Info
	if err := json.Unmarshal(body, &info); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotProtocol, err)
	}
	return &info, checkInfo(&info)
}

func checkInfo(info *wire.Info) error {
	if info.HeartbeatMillis <= 0 {
		return fmt.Errorf("%w: it names no heartbeat", errNotProtocol)
	}
	return nil
}

// decodeUpdate keeps no part of body.
func decodeUpdate(body []byte, binary bool) (_ *wire.Update, err error) {
	var update wire.Update
	if binary {
		err = wire.Decode(body, &update)
	} else {
		err = json.Unmarshal(body, &update)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotProtocol, err)
	}
	if err := checkUpdate(&update); err != nil {
		return nil, err
	}
	return &update, nil
}

func checkUpdate(update *wire.Update) error {
	if update.Epoch == "" {
		return fmt.Errorf("%w: it names no epoch", errNotProtocol)
	}
	return nil
}

// maxKeptBuffer is the largest buffer that a stream holds on to between events.
const maxKeptBuffer = 256 << 10

// eventReader reads server-sent events. Unlike bufio.Scanner, it takes time
// in proportion to a line's length, and lets go of the buffer after a long one.
type eventReader struct {
	from   io.Reader
	limit  int64
	buffer []byte
	start  int // of what has not been returned yet
	event  string
}

// next returns the next update.
func (r *eventReader) next() (*wire.Update, error) {
	var update *wire.Update
	for {
		line, err := r.line()
		if err != nil {
			return nil, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0:
			event := r.event
			if r.event = ""; event == wire.UpdateEvent && update != nil {
				return update, nil
			}
		case string(field) == "event":
			r.event = string(bytes.TrimSpace(value))
		case string(field) == "data" && r.event == wire.UpdateEvent:
			if update, err = decodeUpdate(value, false); err != nil {
				return nil, err
			}
		}
	}
}

// line returns a line without its end, valid until the next call.
func (r *eventReader) line() ([]byte, error) {
	var err error
	for searched := r.start; ; {
		if i := bytes.IndexByte(r.buffer[searched:], '\n'); i >= 0 {
			line := r.buffer[r.start : searched+i]
			r.start = searched + i + 1
			return bytes.TrimSuffix(line, []byte("\r")), nil
		}
		if err != nil {
			return nil, err
		}
		if rest := r.buffer[r.start:]; r.start > 0 && cap(r.buffer) > maxKeptBuffer {
			r.buffer = append([]byte(nil), rest...)
		} else if r.start > 0 {
			r.buffer = append(r.buffer[:0], rest...)
		}
		if r.start, searched = 0, len(r.buffer); int64(searched) > r.limit {
			return nil, tooLarge(r.limit)
		}
		if searched == cap(r.buffer) {
			r.buffer = slices.Grow(r.buffer, max(searched, 4<<10)) // net/http fills one of this size directly
		}
		var n int
		n, err = r.from.Read(r.buffer[searched:cap(r.buffer)])
		r.buffer = r.buffer[:searched+n]
	}
}
