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

// watchListPatience is how long a resumed session's replies wait for a list of watches, which is not sent if it is empty.
const watchListPatience = 250 * time.Millisecond

// sessionSocket does at the start of a connection what the library does badly or not at all.
//
//   - It refuses a peer that is not ZooKeeper. The library takes the first four bytes
//     for a length, and would allocate more than a gigabyte on reading "HTTP".
//   - It notes the session timeout that the server grants, which the library keeps to itself.
//   - It sends the credentials before any request. The library sends them after the requests
//     that are queued, forgets them if that fails, and can hang for good when it repeats them.
//   - It holds a resumed session's replies back until the library has sent its list of watches.
//     The library reads its last transaction id for that list with no lock, while each reply writes it.
type sessionSocket struct {
	net.Conn
	auth    string
	granted *atomic.Int64

	head         []byte
	read, writes int
	// listed is made by the handshake of a resumed session, and closed once the watches have been sent.
	listed           chan struct{}
	awaited, wasSent bool
}

func (s *sessionSocket) Read(p []byte) (int, error) {
	if s.listed != nil && !s.awaited && len(s.head) == handshakeHead && s.read >= 4+int(binary.BigEndian.Uint32(s.head)) {
		s.awaited = true
		select {
		case <-s.listed:
		case <-time.After(watchListPatience):
		}
	}
	n, err := s.Conn.Read(p)
	s.read += n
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
	const sessionIDAt, opcodeAt, opSetWatches = 20, 8, 101
	switch s.writes++; {
	case s.writes == 1 && binary.BigEndian.Uint64(p[sessionIDAt:]) != 0:
		s.listed = make(chan struct{})
	case s.listed != nil && !s.wasSent && binary.BigEndian.Uint32(p[opcodeAt:]) == opSetWatches:
		s.wasSent = true
		close(s.listed)
	}
	if s.writes == 2 && s.auth != "" {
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
