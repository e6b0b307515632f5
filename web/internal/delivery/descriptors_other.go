//go:build !unix

package delivery

import "math"

func descriptorLimit() int64 { return math.MaxInt32 }
