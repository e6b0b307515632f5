package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestEachDatabaseStartsEmpty(t *testing.T) {
	for range 2 {
		output, err := exec.Command(PostgresProgram(t, "psql"), "-Xc", "create table once (n int)", Postgres(t)).CombinedOutput()
		if err != nil || !strings.Contains(string(output), "CREATE TABLE") {
			t.Fatalf("psql: %v\n%s", err, output)
		}
	}
}

func TestRelayFailsAndRecovers(t *testing.T) {
	server := StartZooKeeper(t)
	relay := NewRelay(t, server.Addr)
	relayed := &ZooKeeper{Addr: relay.Addr}
	for name, fail := range map[string]func(){"cut": relay.Cut, "silent": relay.Silence, "stopped": server.Stop} {
		fail()
		if relayed.serving() {
			t.Errorf("ZooKeeper answers while %s", name)
		}
		relay.Restore()
		server.Start()
		Eventually(t, "an answer after being "+name, relayed.serving)
	}
}

func TestEnsembleElectsAnotherLeader(t *testing.T) {
	ensemble := StartEnsemble(t)
	first := ensemble.Leader()
	first.Stop()
	if ensemble.Leader() == first {
		t.Error("a stopped server still leads")
	}
	first.Wipe()
	if mode := first.mode(); mode != "follower" {
		t.Errorf("the wiped server came back as %q", mode)
	}
}

func TestShortRunsStartNoService(t *testing.T) {
	others := "^Test(EachDatabaseStartsEmpty|RelayFailsAndRecovers|EnsembleElectsAnotherLeader)$"
	cmd := exec.Command(os.Args[0], "-test.short", "-test.v", "-test.run", others)
	cmd.Env = append(os.Environ(), "ROLLCALL_TEST_REQUIRE=1")
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Count(string(output), "-short does without") != 3 {
		t.Errorf("want three tests skipped, got %v:\n%s", err, output)
	}
}
