package zkconn

import (
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// packet is its length and then the numbers.
func packet(numbers ...uint32) []byte {
	data, _ := binary.Append(nil, binary.BigEndian, append([]uint32{uint32(4 * len(numbers))}, numbers...))
	return data
}

func TestRepliesOfAResumedSessionWaitForTheListOfWatches(t *testing.T) {
	const opGetData, opSetWatches, writtenAfter = 4, 101, time.Millisecond
	for name, c := range map[string]struct {
		session, opcode uint32
		want            time.Duration
	}{
		"new session":  {0, opGetData, 0},
		"with watches": {7, opSetWatches, writtenAfter},
		"with none":    {7, opGetData, watchListPatience},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, server := net.Pipe()
			defer near.Close()
			go func() { _, _ = io.Copy(io.Discard, server) }()
			welcome, reply := packet(0, 4000, 0, 7, 0), packet(1, 0, 9, 0)
			go func() { _, _ = server.Write(append(welcome, reply...)) }()

			socket := &sessionSocket{Conn: near, granted: new(atomic.Int64)}
			_, err := socket.Write(packet(0, 0, 0, 4000, 0, c.session, 0))
			expect(t, "the handshake", err, nil)
			_, err = io.ReadFull(socket, make([]byte, len(welcome)))
			expect(t, "its answer", err, nil)
			start := time.Now()
			defer time.AfterFunc(writtenAfter, func() { _, _ = socket.Write(packet(1, c.opcode)) }).Stop()
			_, err = io.ReadFull(socket, make([]byte, len(reply)))
			if waited := time.Since(start); err != nil || waited != c.want {
				t.Errorf("%s: the reply came after %s, with %v; want %s", name, waited, err, c.want)
			}
		})
	}
}
