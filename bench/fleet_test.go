package bench

import (
	"cmp"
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
	perProcess  = 5000
	maxContents = 1000
)

// watchers connect one client, and return once it listens. It calls hold with each content that it gets.
var watchers = map[string]func(address string, hold func([]byte)) error{
	"stream": watchRollcall("stream", nil), "zookeeper": watchRollcall("zookeeper", nil),
	"hosts": watchRollcall("stream", fromOwnAddress), "events": watchRollcall("stream", withoutUpgrades),
	"zoned_stream": watchZoned("stream", true), "zoned_zookeeper": watchZoned("zookeeper", true),
	"plain_stream": watchZoned("stream", false), "plain_zookeeper": watchZoned("zookeeper", false),
	"etcd": watchEtcd, "floor": watchFloor,
}

// runFleet runs clients, and prints the time at which the last of them came to hold each content.
func runFleet(args []string) error {
	watch, sent, address := watchers[args[0]], texts[args[2]], args[3]
	count, badCount := strconv.Atoi(args[1])
	first, badFirst := strconv.Atoi(args[4])
	if err := cmp.Or(badCount, badFirst); err != nil {
		return err
	}
	hosts.Store(uint32(first))
	var holders [maxContents]atomic.Int64
	hold := func(content []byte) {
		number, whole := sent.number(content)
		if !whole {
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

// startFleet spreads so many clients evenly over the servers at the addresses.
func startFleet(b *testing.B, kind string, addresses []string, count int, sent text, env ...string) (f fleet) {
	b.Helper()
	started := 0
	for at, address := range addresses {
		for end := count * (at + 1) / len(addresses); started < end; {
			clients := min(end-started, perProcess)
			f = append(f, startRole(b, "fleet", env, kind, strconv.Itoa(clients), sent.name, address, strconv.Itoa(started)))
			started += clients
		}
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
