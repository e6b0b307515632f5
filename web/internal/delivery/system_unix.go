//go:build unix

package delivery

import (
	"math"
	"syscall"
)

// descriptorLimit is how many files and sockets the process may hold.
func descriptorLimit() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int64(min(limit.Cur, math.MaxInt32))
}

// writeAtOnce writes as much as the socket has room for. A failure counts as no room: an ordinary write will meet it again.
func writeAtOnce(socket syscall.RawConn, data []byte) (written int) {
	_ = socket.Control(func(descriptor uintptr) { written, _ = syscall.Write(int(descriptor), data) })
	return max(written, 0)
}
