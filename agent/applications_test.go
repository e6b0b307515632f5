package agent_test

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestNginxTakesAGoodConfigAndServesThroughABadOne(t *testing.T) {
	h := newHost(t)
	nginx := testenv.Program(t, "nginx")
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	release := func(directive string) []wire.Entry {
		return []wire.Entry{
			file("nginx.conf", `pid nginx.pid; error_log stderr; events {}
				http {
					access_log off;
					client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
					include sites/*;
				}`),
			file("sites/shop.conf", "server { listen "+address+"; "+directive+"; }\n"),
		}
	}
	serves := func(want string) bool { _, body := get("http://" + address); return body == want }
	flags := h.flags("--check", nginx+` -t -e /dev/null -p "$PWD" -c nginx.conf`, "--reload-pid-file", h.path("nginx.pid"))

	h.publish(release("return 200 one")...)
	h.start(append(flags, "--once", "--no-reload")...).expectExit(0)
	server := exec.Command(nginx, "-e", "stderr", "-p", h.home, "-c", h.path("conf/nginx.conf"), "-g", "daemon off;")
	h.must(server.Start())
	t.Cleanup(func() {
		h.must(server.Process.Signal(syscall.SIGTERM))
		h.must(server.Wait())
	})
	testenv.Eventually(t, "nginx to start", func() bool { return serves("one") })

	h.start(flags...)
	h.awaitApplied(h.publish(release("return 200 two")...))
	testenv.Eventually(t, "nginx to reload", func() bool { return serves("two") })

	h.publish(release("respond 200 three")...)
	report := h.awaitRejected(`nginx: [emerg] unknown directive "respond" in sites/shop.conf:1`)
	if report.Revision != 2 || !strings.Contains(h.read("conf/sites/shop.conf"), "two") {
		t.Errorf("got %+v", report)
	}
	if status, _ := get("http://" + address); status != 200 {
		t.Errorf("nginx answers %d", status)
	}
}

func TestJVMReadsDeliveredAndMergedProperties(t *testing.T) {
	h := newHost(t)
	java := testenv.Program(t, "java")
	delivered := file("app.properties", "dir=C:\\\\new\\\\tmp\r\nzones=east,\\\r\n   west\r\nmy\\ key : caf\xe9\r\n")
	delivered.Charset = "iso-8859-1"
	h.publish(delivered, file("managed.properties", "city=北京 é\npool=\\ 9\\n#1\n"))
	h.write("conf/shipped.properties", "pool=5\nkept=yes")
	h.start(h.settings("  files: [{name: managed.properties, dest: shipped.properties, merge: true, charset: iso-8859-1}]\n", "--once")...).expectExit(0)

	got, err := exec.Command(java, "-XX:TieredStopAtLevel=1", "testdata/Show.java", h.path("conf/app.properties"), h.path("conf/shipped.properties")).Output()
	h.must(err)
	const want = "dir -> C:\\new\\tmp\nmy key -> café\nzones -> east,west\ncity -> 北京 é\nkept -> yes\npool ->  9\n#1\n"
	if string(got) != want {
		t.Errorf("the JVM read %q, want %q", got, want)
	}
}
