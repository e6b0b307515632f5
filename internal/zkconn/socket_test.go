package zkconn

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"
)

const (
	opGetData, opSetWatches = 4, 101
	eventXid                = 1<<32 - 1
)

// packet is its length and then the numbers. A transaction id or a session id takes two.
func packet(numbers ...uint32) []byte {
	data, _ := binary.Append(nil, binary.BigEndian, append([]uint32{uint32(4 * len(numbers))}, numbers...))
	return data
}

type scriptedPeer struct {
	net.Conn
	says  io.Reader
	heard bytes.Buffer
}

func (p *scriptedPeer) Read(data []byte) (int, error)  { return p.says.Read(data) }
func (p *scriptedPeer) Write(data []byte) (int, error) { return p.heard.Write(data) }

func socketTo(says io.Reader, lastZxid int64) (*sessionSocket, *scriptedPeer) {
	peer := &scriptedPeer{says: says}
	socket := &sessionSocket{Conn: peer, granted: new(atomic.Int64), lastZxid: new(atomic.Int64)}
	socket.lastZxid.Store(lastZxid)
	return socket, peer
}

func TestTheLibraryGetsRepliesWithoutTheirTransactionID(t *testing.T) {
	welcome, event := packet(0, 4000, 0, 7, 0), packet(eventXid, 0, 50, 0, 3)
	sent := slices.Concat(welcome, packet(1, 0, 8, 0, 77, 78), packet(2, 0, 9, 0), event)
	want := slices.Concat(welcome, packet(1, 0, 0, 0, 77, 78), packet(2, 0, 0, 0), event)
	for name, says := range map[string]io.Reader{"at once": bytes.NewReader(sent), "by the byte": iotest.OneByteReader(bytes.NewReader(sent))} {
		socket, _ := socketTo(says, 0)
		got, err := io.ReadAll(socket)
		expect(t, name+": the error", err, nil)
		if !bytes.Equal(got, want) {
			t.Errorf("%s: read %x, want %x", name, got, want)
		}
		if zxid, granted := socket.lastZxid.Load(), time.Duration(socket.granted.Load()); zxid != 9 || granted != 4*time.Second {
			t.Errorf("%s: noted the id %d and the timeout %v", name, zxid, granted)
		}
	}
}

func TestWatchesAreRestoredAsOfTheLastReplyBeforeTheConnection(t *testing.T) {
	for name, c := range map[string]struct{ session, zxid uint32 }{"resumed session": {7, 5}, "new session": {0, 0}} {
		socket, peer := socketTo(bytes.NewReader(slices.Concat(packet(0, 4000, 0, 7, 0), packet(1, 0, 9, 0))), 5)
		write := func(data []byte) {
			_, err := socket.Write(data)
			expect(t, name+": writing", err, nil)
		}
		request := packet(1, opGetData, 0, 0)
		write(packet(0, 0, 0, 4000, 0, c.session, 0))
		write(request)
		_, err := io.ReadAll(socket)
		expect(t, name+": reading", err, nil)
		write(packet(2, opSetWatches, 0, 0, 0))
		want := slices.Concat(packet(0, 0, c.zxid, 4000, 0, c.session, 0), request, packet(2, opSetWatches, 0, c.zxid, 0))
		if got := peer.heard.Bytes(); !bytes.Equal(got, want) {
			t.Errorf("%s: sent %x, want %x", name, got, want)
		}
	}
}

func TestOtherProtocolsAreRefused(t *testing.T) {
	for _, says := range []string{"HTTP/1.1 400 Bad Request\r\n\r\n", "\x15\x03\x03\x00\x02\x02\x0a", string(make([]byte, 40))} {
		socket, _ := socketTo(bytes.NewReader([]byte(says)), 0)
		_, err := io.ReadAll(socket)
		expect(t, says, err, errNotZooKeeper)
	}
}
