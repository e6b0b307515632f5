package agent_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// execFlags run script with /bin/sh, in home.
func (h *host) execFlags(script string, more ...string) []string {
	return slices.Concat([]string{"exec", "--scope", shop.String()}, h.connection(), more, []string{"--", "/bin/sh", "-c", h.in(script)})
}

func TestExecPassesVariablesStreamsAndExitCode(t *testing.T) {
	h := newHost(t)
	h.publish(item("db.url", "a b\n$c"), item("hosts", "item"), file("app.json", `{"hosts": ["x"], "db": {"url": "from file"}}`))
	script := `cat; echo "$APP_DB_URL|$APP_HOSTS_0|$APP_HOSTS"; exit 7`
	for want, flags := range map[string][]string{
		"typed\na b\n$c||item\n":  nil,
		"typed\nfrom file|x|\n":   {"--keys-from", "app.json"},
		"typed\na b\n$c|x|item\n": {"--keys-from", "app.json", "--items"},
	} {
		agent := h.start(h.execFlags(script, append(flags, "--env-upper", "--env-prefix", "app_")...)...).expectExit(7)
		if got := agent.stdout.String(); got != want {
			t.Errorf("with %q got %q, want %q", flags, got, want)
		}
	}
	h.awaitApplied(1)
	h.start(h.execFlags(`test "$ROLLCALL_SCOPE" = ` + shop.String() + " && kill -KILL $$")...).expectExit(137)
}

func TestExecRefusesWhatCannotBeAVariable(t *testing.T) {
	h := newHost(t)
	h.publish(item("a.b", "1"), item("a-b", "2"))
	h.start(h.execFlags("true")...).expectExit(1, "would both be the variable a_b")
	h.publish(item("LD_PRELOAD", "x.so"))
	h.start(h.execFlags("true")...).expectExit(1, "may not set LD_PRELOAD")
	h.start(h.execFlags("true", "--keys-from", "absent.env")...).expectExit(1, `no file "absent.env"`)
	h.start(append([]string{"exec", "--scope", "shop/prod"}, append(h.connection(), h.path("absent"))...)...).expectExit(1, "no such file")
}

func TestExecRestartsOnChangeAndTurnsBackIfTheChildFails(t *testing.T) {
	h := newHost(t)
	h.publish(item("pool", "5"))
	agent := h.start(h.execFlags(`echo $$ > pid; echo $pool >> starts; test $pool = bad && exit 3; exec sleep 600`, "--settle", "2s")...)
	h.awaitFile("starts", "5\n")
	h.awaitApplied(h.publish(item("pool", "5"), file("unused", "")))
	h.awaitApplied(h.publish(item("pool", "6")))
	h.publish(item("pool", "bad"))
	h.awaitRejected("ended with exit status 3")
	h.awaitFile("starts", "5\n6\nbad\n6\n")
	agent.stop()
	h.awaitGone("pid")
}

func TestExecKillsAChildThatIgnoresTheStop(t *testing.T) {
	h := newHost(t)
	h.publish(item("n", "1"))
	h.start(h.execFlags(`trap '' TERM; sleep 600 & echo $! > pid$n; echo $n > started; wait`, "--stop-timeout", "100ms", "--settle", "0s")...)
	h.awaitFile("started", "1\n")
	h.publish(item("n", "2"))
	h.awaitFile("started", "2\n")
	h.awaitGone("pid1")
}

func TestExecSignalsOnChangeAndForwardsSignals(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	script := `trap 'cat conf/a >> seen' HUP; trap 'printf U >> seen' USR1; trap 'exit 42' TERM; cat conf/a >> seen; while :; do sleep 0.05; done`
	agent := h.spawn(nil, h.execFlags(script, "--dir", h.dir, "--reload-signal", "HUP", "--settle", "0s")...)
	h.awaitFile("seen", "1")
	h.publish(file("a", "2"))
	h.awaitFile("seen", "12")
	h.must(agent.process.Signal(syscall.SIGUSR1))
	h.awaitFile("seen", "12U")
	h.must(agent.process.Signal(syscall.SIGTERM))
	agent.expectExit(42)
}

func TestExecCanBeStoppedWhileItWaits(t *testing.T) {
	h := newHost(t)
	h.Stop()
	agent := h.spawn(nil, h.execFlags("true")...)
	agent.awaitLog("connection refused")
	h.must(agent.process.Signal(syscall.SIGTERM))
	agent.expectExit(143)
}

func (h *host) expectFarewell(exit wire.Exit, reason string) wire.Report {
	h.t.Helper()
	reports := h.Reports(shop)
	last := reports[len(reports)-1]
	if !last.Leaving || last.Exit != exit || !strings.HasSuffix(last.ExitReason, reason) {
		h.t.Errorf("want the exit %q for %q, and the last report is %+v", exit, reason, last)
	}
	return last
}

func TestExecSaysHowItsChildEnded(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		// The agent is stopped while these are sent, so that they come at once, as in a kill of the whole cgroup.
		toChild, toAgent syscall.Signal
		code             int
		exit             wire.Exit
		reason           string
	}{
		"failure":     {toChild: syscall.SIGUSR1, code: 3, exit: wire.ExitFailed, reason: "exit status 3"},
		"killed":      {toChild: syscall.SIGKILL, code: 137, exit: wire.ExitFailed, reason: "signal: killed"},
		"done":        {toChild: syscall.SIGUSR2, exit: wire.ExitUnasked, reason: "exit status 0"},
		"terminated":  {toAgent: syscall.SIGTERM, code: 143},
		"quit":        {toAgent: syscall.SIGQUIT, code: 2},
		"hung up":     {toAgent: syscall.SIGHUP, code: 129},
		"all at once": {toChild: syscall.SIGTERM, toAgent: syscall.SIGTERM, code: 143},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.publish(item("n", "1"))
			script := `trap 'exit 3' USR1; trap 'exit 0' USR2; trap 'exit 2' QUIT
				echo $$ > pid; echo > up; while :; do sleep 0.05; done`
			agent := h.spawn(nil, h.execFlags(script)...)
			h.awaitFile("up", "\n")
			child, err := strconv.Atoi(strings.TrimSpace(h.read("pid")))
			h.must(err)
			h.must(agent.process.Signal(syscall.SIGSTOP))
			h.must(syscall.Kill(child, test.toChild))
			if test.toAgent != 0 {
				h.must(agent.process.Signal(test.toAgent))
			}
			h.must(agent.process.Signal(syscall.SIGCONT))
			agent.expectExit(test.code)
			if last := h.expectFarewell(test.exit, test.reason); last.Revision != 1 {
				t.Errorf("got %+v", last)
			}
		})
	}
}

func TestExecWithNothingToRunReportsItsRejection(t *testing.T) {
	h := newHost(t)
	h.publish(item("LD_PRELOAD", "x.so"))
	h.start(h.execFlags("true")...).expectExit(1)
	last := h.expectFarewell(wire.ExitFailed, "can run")
	if last.State != wire.Rejected || !strings.Contains(last.Reason, "LD_PRELOAD") {
		t.Errorf("got %+v", last)
	}
}

func TestExecWaitsForASlowChildAndRejectsWhatEndsIt(t *testing.T) {
	h := newHost(t)
	h.publish(item("n", "1"))
	h.start(h.execFlags(`printf $n >> starts; test $n = bad && exit 3; exec sleep 600`,
		"--health", h.in("test -e up"), "--health-timeout", "1s", "--settle", "500ms")...)
	h.awaitPending("health check failed")
	h.publish(item("n", "2"))
	h.awaitPending("health check failed")
	h.write("up", "")
	h.awaitApplied(2)
	h.expectFile("starts", "12")
	h.expectNoRejection()

	h.must(os.Remove(h.path("up")))
	h.publish(item("n", "bad"))
	h.awaitRejected("failed")
	h.awaitFile("starts", "12bad2")
}

func TestExecStartsAChildAgainThatHadNoHandlerYet(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.start(h.execFlags(`cat conf/a >> starts; exec sleep 600`, "--dir", h.dir, "--reload-signal", "USR1")...)
	h.awaitFile("starts", "1")
	h.awaitApplied(h.publish(file("a", "2")))
	h.awaitFile("starts", "12")
}
