package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
)

var (
	instances  = flag.Int("instances", 10000, "the size of the largest fleet")
	perReplica = flag.Int("per-replica", 5000, "how many of the largest fleet one replica holds at most")
)

// BenchmarkLargestFleet holds one scope's instances on as many replicas as they need.
// It is for sizing, and has no target.
func BenchmarkLargestFleet(b *testing.B) {
	const mebibyte = 1 << 20
	count := *instances
	replicaCount := (count + *perReplica - 1) / *perReplica
	site := install(b, fmt.Sprint("--max_connections=", 100+25*replicaCount))
	// The restart also drops what hashing the admin's password has left in memory.
	site.server.Stop()
	site.AdminPassword, site.Flags = "", []string{fmt.Sprint("--max-instances=", 2*count)}
	site.server.Start()
	replicas, addresses := []*rig.Server{site.server}, []string{site.server.URL}
	for len(replicas) < replicaCount {
		replica := site.StartServer()
		replicas, addresses = append(replicas, replica), append(addresses, replica.URL)
	}
	ofReplicas := func(figure func(*rig.Server) float64) (sum float64) {
		for _, replica := range replicas {
			sum += figure(replica)
		}
		return sum
	}
	resident := func(replica *rig.Server) float64 { return float64(replica.Resident()) / mebibyte }
	ask := func(query string) (figure float64) {
		if err := site.database.Pool.QueryRow(b.Context(), query).Scan(&figure); err != nil {
			b.Fatal(err)
		}
		return figure
	}
	const databaseSize = "SELECT pg_database_size(current_database())"

	ours := site.system("hosts", site.server)
	ours.settle = site.awaitLargeRollCall
	ours.prime(smallText)
	more := map[string]float64{
		"replicas": float64(replicaCount), "emptyServersMiB": ofReplicas(resident),
		"emptyDatabaseMiB": ask(databaseSize) / mebibyte,
	}
	start := time.Now()
	ours.count, ours.fleet = count, startFleet(b, ours.kind, addresses, count, smallText, ours.env...)
	ours.settle(count)
	more["secondsToConnect"] = time.Since(start).Seconds()
	for range fullOrQuick(5, 3) {
		ours.deliver()
	}
	more["deliveryP50"], more["rollCallP50"] = ours.delivered.median(), ours.settled.median()
	start = time.Now()
	site.rollCall(1)
	more["lookAtRollCallMillis"] = time.Since(start).Seconds() * 1000

	idle := time.Duration(fullOrQuick(60, 20)) * time.Second // whole heartbeats
	addRates := func(sign float64) {
		weight := sign / idle.Seconds()
		more["idleServersCores"] += weight * ofReplicas(func(replica *rig.Server) float64 { return replica.CPU().Seconds() })
		more["idleDatabaseCores"] += weight * site.database.FamilyCPU().Seconds()
		more["idleClientsCores"] += weight * ours.fleet.cpu().Seconds()
		more["idleWALKiBPerSecond"] += weight * ask("SELECT (pg_current_wal_lsn() - '0/0')::float8") / (1 << 10)
	}
	addRates(-1)
	time.Sleep(idle)
	addRates(1)

	more["stillApplied"] = float64(site.rollCall(1).Counts.Applied)
	more["serversMiB"], more["databaseMiB"] = ofReplicas(resident), ask(databaseSize)/mebibyte
	more["serversDescriptors"] = ofReplicas(func(replica *rig.Server) float64 { return float64(replica.Descriptors()) })
	for _, process := range ours.fleet {
		more["clientsMiB"] += float64(process.Resident()) / mebibyte
	}
	result{Measure: "largest_fleet", Unit: "instances", Ours: float64(count), More: more}.print(b)
}

// awaitLargeRollCall is awaitRollCall with more patience. Its looks take at most a fifth of the time.
func (i *installation) awaitLargeRollCall(count int) {
	i.b.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; {
		start := time.Now()
		counts := i.rollCall(1).Counts
		if counts.Applied == count {
			return
		}
		if start.After(deadline) {
			i.b.Fatalf("the roll call of %d instances stands at %+v", count, counts)
		}
		time.Sleep(max(4*time.Since(start), rest))
	}
}
