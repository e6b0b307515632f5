package agent_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestPlainCaseNeedsNoHomeAndNoOtherFlag(t *testing.T) {
	h := newHost(t)
	first := contents{"app.properties": "\ufeffa=1\r\n", "空/empty": ""}
	h.publish(file("app.properties", first["app.properties"]), file("空/empty", ""), item("rate", "5"))
	variables := []string{"ROLLCALL_SERVER=" + h.URL, "ROLLCALL_TOKEN=" + h.Token, "ROLLCALL_LABEL=zone=a,rack=7"}
	agent := h.spawn(variables, "--scope", "shop/1.0/prod", "--dir", h.dir)
	before := h.awaitApplied(1)
	h.expectFolder(first)
	if before.Client != "agent" || before.Labels["rack"] != "7" {
		t.Errorf("got %+v", before)
	}
	h.must(agent.process.Signal(syscall.SIGTERM))
	agent.expectExit(0, "--cache")
	h.AwaitReport(shop, "leaving", func(r wire.Report) bool { return r.Leaving })

	h.publish(file("app.properties/now-a-folder", "x"))
	h.spawn(variables, "--scope", "shop/1.0/prod", "--dir", h.dir+"/")
	if after := h.awaitApplied(2); after.Instance != before.Instance {
		t.Errorf("the id changed from %s to %s", before.Instance, after.Instance)
	}
	h.expectFolder(contents{"app.properties/now-a-folder": "x"})
}

func TestStartsFromTheDefaultCacheWithTheServerDown(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	variables := []string{"HOME=" + h.home, "ROLLCALL_SERVER=" + h.URL, "ROLLCALL_TOKEN_FILE=" + h.path("token"), "ROLLCALL_SCOPE=shop/1.0/prod", "ROLLCALL_DIR=" + h.dir}
	h.spawn(variables, "--once").expectExit(0)
	h.Stop()
	h.must(os.RemoveAll(h.dir))
	h.spawn(variables, "--once").expectExit(0, "last good copy")
	h.expectFolder(contents{"a": "1"})
}

func TestWithNoCopyOnceGivesUpAndTheAgentWaits(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.Stop()
	h.start(h.flags("--once", "--timeout", "300ms")...).expectExit(1, "gave up after 300ms", "connection refused")
	h.start(h.flags()...).awaitLog("connection refused")
	h.Start()
	h.awaitFile("conf/a", "1")
}

func TestOnceTimeoutDoesNotCutCommandsShort(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.start(h.flags("--once", "--timeout", "2s", "--check", "sleep 2.2")...).expectExit(0)
}

func TestRefusedTokenIsLoud(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.start(h.flags("--once")...).expectExit(0)
	h.write("token", "a-wrong-token")
	once := h.start(h.flags("--once")...).expectExit(1, "token refused")
	agent := h.start(h.flags()...)
	agent.awaitLog("level=ERROR")
	if strings.Contains(once.stderr.String()+agent.stderr.String(), "a-wrong-token") {
		t.Error("the token is in the log")
	}
	h.expectFolder(contents{"a": "1"})
}

func TestSecondAgentOnAFolderFails(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.start(h.flags()...)
	h.awaitApplied(1)
	h.start(h.flags()...).expectExit(1, "another agent owns")
	h.start(h.flags("--dry-run")...).expectExit(0, "nothing would change")
}

func TestHelpVersionAndWrongUsage(t *testing.T) {
	h := newHost(t)
	for args, want := range map[string]string{"--help": "Examples:", "exec -h": "--keys-from FILE", "--version": "rollcall-agent "} {
		if got := h.start(strings.Fields(args)...).expectExit(0).stdout.String(); !strings.Contains(got, want) {
			t.Errorf("%s printed %q", args, got)
		}
	}
	h.start().expectExit(2, "--scope")
	h.start(h.flags("--nonsense")...).expectExit(2, "--nonsense")
	h.start(h.flags("--server", "config.example")...).expectExit(2, "http://")
	if _, err := os.Stat(h.dir); err == nil {
		t.Error("wrong usage made the folder")
	}
}

func TestDryRunShowsTheDiffAndChangesNothing(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "x=1\n"), file("gone", "y"), secret(file("key", "old-secret")), secret(file("opened", "was-a-secret")))
	h.start(h.flags("--dry-run")...).expectExit(0)
	if _, err := os.Stat(h.dir); err == nil {
		t.Fatal("a dry run made the folder")
	}
	h.start(h.flags("--once")...).expectExit(0)
	reports := len(h.Reports(shop))
	h.publish(file("a", "x=2\n"), secret(file("key", "new-secret")), file("opened", "public"))
	diff := h.start(h.flags("--dry-run", "--reload", h.in("touch reloaded"))...).expectExit(0).stdout.String()
	for _, want := range []string{"-x=1\n+x=2\n", "remove " + h.dir + "/gone", "key (secret: not shown)"} {
		if !strings.Contains(diff, want) || strings.Contains(diff, "-secret") {
			t.Errorf("want %q and no secret in:\n%s", want, diff)
		}
	}
	h.expectFolder(contents{"a": "x=1\n", "gone": "y", "key": "old-secret", "opened": "was-a-secret"})
	if _, err := os.Stat(h.path("reloaded")); err == nil || len(h.Reports(shop)) != reports {
		t.Error("a dry run reloaded or reported")
	}
}

func TestLocalEditsAreReportedAndPutRight(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.start(h.flags("--drift-interval", "20ms", "--reload", h.in("echo $ROLLCALL_REASON >> reloads"))...)
	h.awaitApplied(1)
	h.write("edited", "by hand")
	h.must(os.Rename(h.path("edited"), h.path("conf/a")))
	h.AwaitReport(shop, "drift", func(r wire.Report) bool { return strings.HasPrefix(r.Drift, "a changed on the host") })
	h.expectFile("conf/a", "1")
	h.expectFile("reloads", "release\ndrift\n")
	if report := h.awaitApplied(h.publish(file("a", "2"))); report.Drift == "" {
		t.Error("the drift vanished at once")
	}

	h.must(os.Rename(h.dir, h.path("moved")))
	h.awaitFile("conf/a", "2")
	h.start(h.flags("--once")...).expectExit(1, "another agent owns")

	h.write("outside", "safe")
	h.must(os.Symlink(h.path("outside"), h.path("link")))
	h.must(os.Rename(h.path("link"), h.path("conf/a")))
	h.AwaitReport(shop, "drift that stays", func(r wire.Report) bool { return strings.Contains(r.Drift, "outside the agent's folder") })
	h.expectFile("outside", "safe")
}

func TestEditWhileStoppedIsReported(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.start(h.flags("--once")...).expectExit(0)
	h.write("conf/a", "2")
	h.start(h.flags("--once")...).expectExit(0)
	h.AwaitReport(shop, "drift", func(r wire.Report) bool { return r.Drift != "" })
	h.expectFolder(contents{"a": "1"})
}

func get(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func TestStatusPort(t *testing.T) {
	h := newHost(t)
	h.Create(shop)
	port := strconv.Itoa(testenv.FreePort(t))
	url := "http://127.0.0.1:" + port
	h.start(h.flags("--status-listen", port, "--check", "grep good a")...).awaitLog("address=127.0.0.1:" + port)
	healthy, _ := get(url + "/healthz")
	if ready, _ := get(url + "/readyz"); healthy != 200 || ready != 503 {
		t.Errorf("with no release: healthz %d, readyz %d", healthy, ready)
	}
	h.awaitApplied(h.publish(file("a", "good")))
	h.publish(file("a", "bad"))
	h.awaitRejected("check failed")
	if ready, _ := get(url + "/readyz"); ready != 200 {
		t.Errorf("with a good release running: readyz %d", ready)
	}
	_, metrics := get(url + "/metrics")
	for name, value := range map[string]int{"revision": 1, "rejected": 1, "connected": 1, "applies_total": 1, "rejections_total": 1, "reloads_total": 0} {
		if line := fmt.Sprintf("rollcall_agent_%s{dir=%q,scope=\"shop/1.0/prod\"} %d\n", name, h.dir, value); !strings.Contains(metrics, line) {
			t.Errorf("want %q in:\n%s", line, metrics)
		}
	}
}
