package zkconn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// headSize covers a packet's length and the 16 bytes that follow it in every packet from a server.
const headSize = 20

var errNotZooKeeper = errors.New("the peer does not speak ZooKeeper's protocol, or wants TLS")

// sessionSocket does for a connection what the library does badly or not at all.
//
//   - It refuses a peer that is not ZooKeeper. The library takes the first four bytes
//     for a length, and would allocate more than a gigabyte on reading "HTTP".
//   - It notes the session timeout that the server grants, which the library keeps to itself.
//   - It sends the credentials before any request. The library sends them after the requests
//     that are queued, forgets them if that fails, and can hang for good when it repeats them.
//   - It keeps the last transaction id from the library, and fills it in where a session is resumed. The library
//     reads its own copy for the list of watches with no lock while replies advance it, and so could skip a change.
type sessionSocket struct {
	net.Conn
	auth              string
	granted, lastZxid *atomic.Int64

	welcomed bool
	head     [headSize]byte
	unread   []byte // of head
	body     int    // bytes of the packet that are still to come

	writes    int
	resumedAt int64
}

func (s *sessionSocket) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && s.body == 0 {
		if err := s.readHead(); err != nil {
			return 0, err
		}
	}
	if n := copy(p, s.unread); n > 0 {
		s.unread = s.unread[n:]
		return n, nil
	}
	n, err := s.Conn.Read(p[:min(len(p), s.body)])
	s.body -= n
	return n, err
}

func (s *sessionSocket) readHead() error {
	const xidAt, zxidAt, timeoutAt = 4, 8, 8
	head := s.head[:]
	_, err := io.ReadFull(s.Conn, head)
	if !s.welcomed && head[0] != 0 {
		return errNotZooKeeper
	}
	if err != nil {
		return err
	}
	body := int(binary.BigEndian.Uint32(head)) + 4 - headSize
	switch {
	case body < 0:
		return errNotZooKeeper
	case !s.welcomed:
		s.welcomed = true
		if millis := int32(binary.BigEndian.Uint32(head[timeoutAt:])); millis > 0 { // 0 says that the session has expired
			s.granted.Store(int64(millis) * int64(time.Millisecond))
		}
	case int32(binary.BigEndian.Uint32(head[xidAt:])) >= 0: // not an event or a ping
		if zxid := int64(binary.BigEndian.Uint64(head[zxidAt:])); zxid > 0 {
			s.lastZxid.Store(zxid)
			binary.BigEndian.PutUint64(head[zxidAt:], 0)
		}
	}
	s.unread, s.body = head, body
	return nil
}

// Write relies on the library writing whole packets, of which the first is the handshake.
func (s *sessionSocket) Write(p []byte) (int, error) {
	const lastZxidAt, sessionIDAt = 8, 20
	const opcodeAt, relativeZxidAt, opSetWatches = 8, 12, 101
	switch s.writes++; {
	case s.writes == 1:
		if binary.BigEndian.Uint64(p[sessionIDAt:]) == 0 {
			s.lastZxid.Store(0)
		}
		s.resumedAt = s.lastZxid.Load()
		p = withZxid(p, lastZxidAt, s.resumedAt)
	case binary.BigEndian.Uint32(p[opcodeAt:]) == opSetWatches:
		p = withZxid(p, relativeZxidAt, s.resumedAt)
	}
	if s.writes == 2 && s.auth != "" {
		if _, err := s.Conn.Write(authPacket(s.auth)); err != nil {
			return 0, err
		}
	}
	return s.Conn.Write(p)
}

func withZxid(packet []byte, at int, zxid int64) []byte {
	packet = bytes.Clone(packet)
	binary.BigEndian.PutUint64(packet[at:], uint64(zxid))
	return packet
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
