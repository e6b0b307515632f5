package store

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Beat is a report that repeats its instance's row, but for these fields.
type Beat struct {
	// Stamp is that of the row.
	Stamp    int64
	Sequence int64
	// At is on the uptime clock.
	At      time.Duration
	Seen    Millis
	Signals *wire.Signals
}

// encodeBeats gives each beat's stamp in eight bytes, and then varints: its sequence, its two times less those of the
// beat before, and the length of its signals, which follow. This is a stored format.
func encodeBeats(beats []Beat) (data []byte) {
	var last Beat
	var signals []byte
	for _, b := range beats {
		signals = signals[:0]
		if s := b.Signals; s != nil {
			signals = appendVarints(signals, s.Millis, s.Requests, s.Failures, s.Timed, s.Micros)
			signals = appendVarints(signals, s.Latency...)
		}
		data = binary.BigEndian.AppendUint64(data, uint64(b.Stamp))
		data = appendVarints(data, b.Sequence, int64(b.At-last.At), int64(b.Seen-last.Seen), int64(len(signals)))
		data, last = append(data, signals...), b
	}
	return data
}

func appendVarints(data []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		data = binary.AppendVarint(data, number)
	}
	return data
}

var errBeats = errors.New("a row of the table heartbeats is damaged")

// decodeBeats leaves the signals encoded, since few are ever read.
func decodeBeats(data []byte, visit func(b Beat, signals []byte)) error {
	var b Beat
	for len(data) > 0 {
		if len(data) < 8 {
			return errBeats
		}
		b.Stamp, data = int64(binary.BigEndian.Uint64(data)), data[8:]
		var numbers [4]int64
		for i := range numbers {
			number, size := binary.Varint(data)
			if size <= 0 {
				return errBeats
			}
			numbers[i], data = number, data[size:]
		}
		length := numbers[3]
		if length < 0 || length > int64(len(data)) {
			return errBeats
		}
		b.Sequence, b.At, b.Seen = numbers[0], b.At+time.Duration(numbers[1]), b.Seen+Millis(numbers[2])
		visit(b, data[:length])
		data = data[length:]
	}
	return nil
}

func decodeSignals(data []byte) (_ wire.Signals, ok bool) {
	var n []int64
	for len(data) > 0 {
		number, size := binary.Varint(data)
		if size <= 0 {
			return wire.Signals{}, false
		}
		n, data = append(n, number), data[size:]
	}
	if len(n) < 5 {
		return wire.Signals{}, false
	}
	return wire.Signals{Millis: n[0], Requests: n[1], Failures: n[2], Timed: n[3], Micros: n[4], Latency: n[5:]}, true
}
