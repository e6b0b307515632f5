//go:build !unix

package delivery

import (
	"math"
	"syscall"
)

func descriptorLimit() int64 { return math.MaxInt32 }

func writeAtOnce(syscall.RawConn, []byte) int { return 0 }
