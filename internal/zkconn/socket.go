package zkconn

import (
	"encoding/binary"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// handshakeHead is the start of the server's first packet: its length, the protocol's version and the session timeout.
const handshakeHead = 12

// sessionSocket does at the start of a connection what the library does badly or not at all.
//
//   - It refuses a peer that is not ZooKeeper. The library takes the first four bytes
//     for a length, and would allocate more than a gigabyte on reading "HTTP".
//   - It notes the session timeout that the server grants, which the library keeps to itself.
//   - It sends the credentials before any request. The library sends them after the requests
//     that are queued, forgets them if that fails, and can hang for good when it repeats them.
type sessionSocket struct {
	net.Conn
	auth    string
	granted *atomic.Int64

	head   []byte
	writes int
}

func (s *sessionSocket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n == 0 || len(s.head) == handshakeHead {
		return n, err
	}
	s.head = append(s.head, p[:min(n, handshakeHead-len(s.head))]...)
	if s.head[0] != 0 {
		return 0, errors.New("the peer does not speak ZooKeeper's protocol, or wants TLS")
	}
	if len(s.head) == handshakeHead {
		if millis := int32(binary.BigEndian.Uint32(s.head[8:])); millis > 0 { // 0 says that the session has expired
			s.granted.Store(int64(millis) * int64(time.Millisecond))
		}
	}
	return n, err
}

// Write relies on the library writing whole packets, of which the first is the handshake.
func (s *sessionSocket) Write(p []byte) (int, error) {
	if s.writes++; s.writes == 2 && s.auth != "" {
		if _, err := s.Conn.Write(authPacket(s.auth)); err != nil {
			return 0, err
		}
	}
	return s.Conn.Write(p)
}

func authPacket(credentials string) []byte {
	const xid, opAuth, authType = 1<<32 - 4, 100, 0
	packet := make([]byte, 4)
	for _, number := range []uint32{xid, opAuth, authType} {
		packet = binary.BigEndian.AppendUint32(packet, number)
	}
	for _, text := range []string{"digest", credentials} {
		packet = append(binary.BigEndian.AppendUint32(packet, uint32(len(text))), text...)
	}
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-4))
	return packet
}
