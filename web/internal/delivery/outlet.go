package delivery

import (
	"bytes"
	"errors"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/loop"
)

// outlet is the open end of a stream. Only wake may be called from another goroutine than the stream's.
type outlet interface {
	// send returns false once the instance has left, or has not read for too long.
	send(data []byte) bool
	// arm sets the time at which the next wait ends. Any wake from now on ends it sooner.
	arm(until time.Time)
	// wait returns false once the instance has left.
	wait() bool
	wake()
}

// responseOutlet works for as long as the request's handler has not returned.
type responseOutlet struct {
	writer http.ResponseWriter
	left   <-chan struct{}
	woken  loop.Signal
	until  time.Time
}

func (o *responseOutlet) send(data []byte) bool {
	allowWrite(o.writer, len(data))
	_, err := o.writer.Write(data)
	control := http.NewResponseController(o.writer)
	// In HTTP/2 a deadline that passes resets the stream, even an idle one.
	return err == nil && control.Flush() == nil && control.SetWriteDeadline(time.Time{}) == nil
}

func (o *responseOutlet) arm(until time.Time) { o.until = until }
func (o *responseOutlet) wake()               { o.woken.Send() }

func (o *responseOutlet) wait() bool {
	select {
	case <-o.left:
		return false
	case <-o.woken:
	case <-time.After(time.Until(o.until)):
	}
	return true
}

// socketOutlet is a connection that has been taken over from net/http. It waits in a read, so that one goroutine
// both writes and notices when the instance leaves. Setting a deadline fails only once the connection has.
type socketOutlet struct {
	conn  net.Conn
	probe [1]byte
}

// socketOf is nil for a connection, such as one with TLS, whose bytes do not go to its socket as they are.
func socketOf(conn net.Conn) syscall.RawConn {
	if idle, ok := conn.(*parked); ok {
		conn = idle.Conn
	}
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	socket, _ := tcp.SyscallConn() // nil if it is closed
	return socket
}

// responseHead starts an answer whose body ends with the connection.
func responseHead(header http.Header) []byte {
	header.Set("Connection", "close")
	header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	head := bytes.NewBufferString("HTTP/1.1 200 OK\r\n")
	_ = header.Write(head) // a buffer takes anything
	return append(head.Bytes(), "\r\n"...)
}

func (o *socketOutlet) send(data []byte) bool {
	_ = o.conn.SetWriteDeadline(writeDeadline(len(data)))
	_, err := o.conn.Write(data)
	return err == nil
}

func (o *socketOutlet) arm(until time.Time) { _ = o.conn.SetReadDeadline(until) }
func (o *socketOutlet) wake()               { o.arm(time.Unix(1, 0)) }

func (o *socketOutlet) wait() bool {
	_, err := o.conn.Read(o.probe[:]) // an instance sends nothing more
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// allowWrite bounds the next write.
func allowWrite(w http.ResponseWriter, size int) {
	_ = http.NewResponseController(w).SetWriteDeadline(writeDeadline(size)) // fails only once the connection has
}

// writeDeadline sees to it that a client that has stopped reading holds nothing for long.
func writeDeadline(size int) time.Time {
	const patience, slowestRate = 30 * time.Second, 64 << 10 // bytes a second
	return time.Now().Add(patience + time.Duration(size/slowestRate)*time.Second)
}
