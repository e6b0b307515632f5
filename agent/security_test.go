package agent_test

import (
	"os"
	"strings"
	"testing"
)

func TestServerBehindAPrivateCAAndAPathPrefix(t *testing.T) {
	h := newHost(t)
	url, caFile := h.BehindProxy("/config")
	h.publish(file("a", "1"))
	distrustful := h.start(h.flags("--server", url)...)
	distrustful.awaitLog("ROLLCALL_CA_FILE")
	distrustful.stop()
	h.start(h.flags("--ca-file", h.path("token"))...).expectExit(2, "no certificate in PEM form")

	ca, err := os.ReadFile(caFile)
	h.must(err)
	h.write("ca.pem", string(ca))
	h.start(h.settings("ca-file: ca.pem\n", "--server", url+"/")...)
	h.awaitApplied(1)
	h.awaitApplied(h.publish(file("a", "2")))
	h.expectFile("conf/a", "2")
}

func TestCommandsDoNotGetTheCredentialsForZooKeeper(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"))
	h.spawn([]string{"ROLLCALL_ZOOKEEPER_AUTH=me:hunter2"}, h.flags("--once", "--reload", h.in("env > variables"))...).expectExit(0)
	if variables := h.read("variables"); strings.Contains(variables, "hunter2") || !strings.Contains(variables, "ROLLCALL_SCOPE") {
		t.Errorf("the command got:\n%s", variables)
	}
}
