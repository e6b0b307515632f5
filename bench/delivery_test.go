package bench

import (
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
)

const (
	small, large = 1 << 10, 100 << 10
	// rest lets one system finish its work before the next is timed.
	rest = 50 * time.Millisecond
)

// system is a server with its clients.
type system struct {
	b *testing.B
	// name is that in the results, and kind that among the watchers.
	name, kind, address string
	env                 []string
	server              *rig.Process
	publish             func(content []byte) error
	// settle, if set, waits for the work that follows a delivery to so many clients.
	settle func(count int)

	fleet         fleet
	sent          text
	count, number int
	// All are times from the start of a publish: until its answer, its last client and its full roll call.
	answered, delivered, settled samples
}

// prime publishes a first content, which no client waits for.
func (s *system) prime(sent text) {
	s.b.Helper()
	if err := s.publish(sent.content(0)); err != nil {
		s.b.Fatal(err)
	}
	s.sent = sent
}

func (s *system) connect(count int) {
	s.b.Helper()
	s.count, s.fleet = count, startFleet(s.b, s.kind, []string{s.address}, count, s.sent, s.env...)
	if s.settle != nil {
		s.settle(count)
	}
}

// deliver times one publish, from before the call until the last client holds its bytes.
func (s *system) deliver() {
	s.b.Helper()
	s.number++
	next := s.sent.content(s.number)
	time.Sleep(rest)
	start := time.Now()
	if err := s.publish(next); err != nil {
		s.b.Fatal(err)
	}
	s.answered.addMillis(time.Since(start))
	if s.delivered.addMillis(s.fleet.await(s.number).Sub(start)); s.settle != nil {
		s.settle(s.count)
		s.settled.addMillis(time.Since(start))
	}
}

// race has the systems take turns. It returns their figures, of which the CPU times are for one publish.
func race(count int, sent text, systems ...*system) map[string]float64 {
	rounds := func(count int) {
		for range count {
			for _, s := range systems {
				s.deliver()
			}
		}
	}
	for _, s := range systems {
		s.prime(sent)
		s.connect(count)
	}
	warmUps, publishes := fullOrQuick(5, 3), fullOrQuick(100, 15)
	if sent.edited { // each round moves gigabytes
		warmUps, publishes = 2, fullOrQuick(20, 5)
	}
	rounds(warmUps)
	figures := map[string]float64{"publishes": float64(publishes)}
	addCPU := func(sign float64) {
		for _, s := range systems {
			figures[s.name+"ServerCPU"] += sign * s.server.CPU().Seconds() * 1000 / float64(publishes)
			figures[s.name+"ClientsCPU"] += sign * s.fleet.cpu().Seconds() * 1000 / float64(publishes)
		}
	}
	for _, s := range systems {
		s.answered, s.delivered, s.settled = nil, nil, nil
	}
	addCPU(-1)
	rounds(publishes)
	addCPU(1)
	for _, s := range systems {
		figures[s.name+"P50"], figures[s.name+"P99"] = s.delivered.median(), s.delivered.percentile(99)
		figures[s.name+"AnswerP50"] = s.answered.median()
	}
	return figures
}

func BenchmarkDelivery(b *testing.B) {
	for _, shape := range []struct {
		name, mode              string
		count                   int
		sent                    text
		atMost                  float64
		secondReplica, rollCall bool
		// tailAndCPU adds the lines for the slowest publishes and for processor time.
		tailAndCPU bool
	}{
		{name: "stream_1", mode: "stream", count: 1, sent: smallText, atMost: 3},
		{
			name: "stream_1000", mode: "stream", count: 1000, sent: smallText, atMost: 0.45,
			rollCall: !*quick, tailAndCPU: true,
		},
		{name: "stream_5000", mode: "stream", count: 5000, sent: smallText, atMost: 0.35},
		{name: "stream_1000_large", mode: "stream", count: 1000, sent: largeText, atMost: 0.5},
		{name: "stream_1000_line", mode: "stream", count: 1000, sent: editedText, atMost: 0.25},
		{name: "second_replica_1000", mode: "stream", count: 1000, sent: smallText, atMost: 0.6, secondReplica: true},
		{name: "zookeeper_1000", mode: "zookeeper", count: 1000, sent: smallText, atMost: 2},
	} {
		b.Run(shape.name, func(b *testing.B) {
			site := install(b)
			if shape.mode == "zookeeper" || !*quick {
				site.warmUp()
			}
			replica := site.server
			if shape.secondReplica {
				replica = site.StartServer()
			}
			ours, etcd := site.system(shape.mode, replica), startEtcd(b)
			figures := race(shape.count, shape.sent, ours, etcd, startFloor(b, site.Database))
			site.checkMode(shape.mode, shape.count)
			result{Measure: shape.name, Unit: "ms", Ours: ours.delivered.median(), Etcd: etcd.delivered.median(), AtMost: shape.atMost, More: figures}.print(b)
			if shape.tailAndCPU {
				// Of a quick run's 15 publishes, the p99 is the slowest.
				ourTail, etcdTail := figures["oursP99"], figures["etcdP99"]
				result{Measure: shape.name + "_p99", Unit: "ms", Ours: ourTail, Etcd: etcdTail, AtMost: 1}.print(b)
				cpu := func(name string) float64 { return figures[name+"ServerCPU"] + figures[name+"ClientsCPU"] }
				result{Measure: shape.name + "_cpu", Unit: "ms", Ours: cpu("ours"), Etcd: cpu("etcd"), AtMost: 1.5}.print(b)
			}
			if shape.rollCall {
				more := map[string]float64{"oursP99": ours.settled.percentile(99)}
				result{Measure: "roll_call_1000", Unit: "ms", Ours: ours.settled.median(), AtMost: 1000, More: more}.print(b)
			}
		})
	}
}

// BenchmarkRestart gives one server 10,000 instances, and kills it.
func BenchmarkRestart(b *testing.B) {
	const count = 10000
	site := install(b, "--shared_preload_libraries=pg_stat_statements")
	must(site.database.Pool.Exec(b.Context(), "CREATE EXTENSION pg_stat_statements"))(b)
	site.warmUp()
	ours := site.system("hosts", site.server)
	ours.prime(smallText)
	ours.connect(count)
	for range fullOrQuick(10, 3) {
		ours.deliver()
	}
	more := map[string]float64{
		"deliveryP50": ours.delivered.median(), "rollCallP50": ours.settled.median(),
		"serverMiB": float64(site.server.Resident()) / (1 << 20), "serverDescriptors": float64(site.server.Descriptors()),
	}
	const idle = 20 * time.Second // two heartbeats
	before := site.server.CPU()
	time.Sleep(idle)
	more["idleCores"] = (site.server.CPU() - before).Seconds() / idle.Seconds()

	// An instance is back once it holds a release that only the new process has had, and the roll call says so.
	site.server.Kill()
	time.Sleep(3 * time.Second) // for the instances' pauses to reach their longest
	must(site.database.Pool.Exec(b.Context(), "SELECT pg_stat_statements_reset()"))(b)
	start := time.Now()
	site.server.Start()
	ours.deliver()
	back := time.Since(start)
	last := len(ours.delivered) - 1
	more["secondsUntilAllHold"] = back.Seconds() - (ours.settled[last]-ours.delivered[last])/1000
	var queries float64
	if err := site.database.Pool.QueryRow(b.Context(), "SELECT sum(calls) FROM pg_stat_statements").Scan(&queries); err != nil {
		b.Fatal(err)
	}
	result{Measure: "restart_10000_queries", Unit: "queries per instance", Ours: queries / count, AtMost: 0.1}.print(b)
	result{Measure: "restart_10000", Unit: "s", Ours: back.Seconds(), AtMost: 10, More: more}.print(b)
}
