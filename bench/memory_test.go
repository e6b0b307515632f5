package bench

import (
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

const residentInstances = 5000

// perInstance is by how many KiB the server's resident set grows for each client that connects and gets releases.
func (s *system) perInstance(figures map[string]float64) float64 {
	s.prime(smallText)
	before := s.server.Resident()
	s.connect(residentInstances)
	var resident samples
	for range fullOrQuick(11, 3) {
		s.deliver()
		resident = append(resident, float64(s.server.Resident()))
	}
	figures[s.name+"IdleMiB"], figures[s.name+"LoadedMiB"] = float64(before)/(1<<20), resident.median()/(1<<20)
	return (resident.median() - float64(before)) / residentInstances / (1 << 10)
}

func BenchmarkMemory(b *testing.B) {
	site := install(b)
	// Hashing the admin's password leaves memory behind that would count as idle, and then hold instances for nothing.
	site.server.Stop()
	site.AdminPassword = ""
	site.server.Start()
	figures := map[string]float64{"instances": residentInstances}
	etcd := startEtcd(b).perInstance(figures)
	result{Measure: "memory_per_instance", Unit: "KiB", Ours: site.system("stream", site.server).perInstance(figures), Etcd: etcd, AtMost: 0.35, More: figures}.print(b)
}

// BenchmarkEvents is for sizing a replica whose instances cannot have a WebSocket. It has no target.
func BenchmarkEvents(b *testing.B) {
	site := install(b)
	site.server.Stop()
	site.AdminPassword = ""
	site.server.Start()
	ours, figures := site.system("events", site.server), map[string]float64{"instances": residentInstances}
	perInstance := ours.perInstance(figures)
	figures["deliveryP50"], figures["serverDescriptors"] = ours.delivered.median(), float64(site.server.Descriptors())
	result{Measure: "events_memory_per_instance", Unit: "KiB", Ours: perInstance, More: figures}.print(b)
}

// BenchmarkTLS is for sizing a replica that serves HTTPS itself. It has no target.
func BenchmarkTLS(b *testing.B) {
	site, certificates, address := install(b), testenv.NewCertificates(b), freeAddress(b)
	site.AdminPassword = ""
	process := rig.Start(b, site.HostCommand("serve", "--listen", address, "--tls-cert-file", certificates.CertFile, "--tls-key-file", certificates.KeyFile))
	process.AwaitLog("listening")
	ours := site.system("stream", &rig.Server{Process: process, URL: "https://" + address})
	ours.env = append(ours.env, "ROLLCALL_CA_FILE="+certificates.CAFile)
	figures := map[string]float64{"instances": residentInstances}
	perInstance := ours.perInstance(figures)
	figures["deliveryP50"] = ours.delivered.median()
	result{Measure: "tls_memory_per_instance", Unit: "KiB", Ours: perInstance, More: figures}.print(b)
}
