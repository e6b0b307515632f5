package bench

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
)

const (
	// perProcess keeps a fleet's sockets within common limits on descriptors.
	perProcess = 5000
	// Each content starts with its number, in so many digits.
	numberDigits = 6
	maxContents  = 1000
)

// content is text that has nothing in common with any other content.
func content(number, size int) []byte {
	random := make([]byte, size/2)
	_, _ = rand.Read(random) // documented never to fail
	return hex.AppendEncode(fmt.Appendf(nil, "%0*d", numberDigits, number), random)[:size]
}

// watchers connect one client, and return once it listens. It calls hold with each content that it gets.
var watchers = map[string]func(address string, hold func([]byte)) error{
	"stream": watchRollcall("stream", false), "zookeeper": watchRollcall("zookeeper", false), "hosts": watchRollcall("stream", true),
	"etcd": watchEtcd, "floor": watchFloor,
}

// runFleet runs clients, and prints the time at which the last of them came to hold each content.
func runFleet(args []string) error {
	watch, address := watchers[args[0]], args[3]
	count, badCount := strconv.Atoi(args[1])
	size, badSize := strconv.Atoi(args[2])
	if err := cmp.Or(badCount, badSize); err != nil {
		return err
	}
	var holders [maxContents]atomic.Int64
	hold := func(content []byte) {
		number, err := strconv.Atoi(string(content[:numberDigits]))
		if err != nil || len(content) != size {
			panic(fmt.Sprintf("a client got %d bytes that start with %.20q", len(content), content))
		}
		if holders[number].Add(1) == int64(count) {
			fmt.Printf("held %d at %d\n", number, time.Now().UnixNano())
		}
	}
	var connecting errgroup.Group
	connecting.SetLimit(32)
	for range count {
		connecting.Go(func() error { return watch(address, hold) })
	}
	return connecting.Wait()
}

// fleet is the processes that run one system's clients.
type fleet []*rig.Process

func startFleet(b *testing.B, kind, address string, count, size int, env ...string) (f fleet) {
	b.Helper()
	for ; count > 0; count -= perProcess {
		f = append(f, startRole(b, "fleet", env, kind, strconv.Itoa(min(count, perProcess)), strconv.Itoa(size), address))
	}
	return f
}

// await returns the time at which the last client came to hold a content.
func (f fleet) await(number int) time.Time {
	var last int64
	for _, process := range f {
		at, _ := strconv.ParseInt(process.AwaitOutput(fmt.Sprintf(`held %d at (\d+)\n`, number))[1], 10, 64)
		last = max(last, at)
	}
	return time.Unix(0, last)
}

func (f fleet) cpu() (used time.Duration) {
	for _, process := range f {
		used += process.CPU()
	}
	return used
}
