package agent_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestSettingsFileCoversScopesAndDestinations(t *testing.T) {
	h := newHost(t)
	h.publish(file("a", "1"), file("b", "2"), file("c", "3"))
	h.Publish(wire.Scope{App: "edge", Version: "default", Env: "prod"}, file("listed", "4"), file("other", "5"))
	flags := h.settings(`
  mode: 0640
  check: cat renamed/a b c
  files:
  - {name: a, dest: renamed/a}
  - {name: b, dest: ../elsewhere/b.conf, mode: 0600}
- scope: edge/prod
  dir: edge
  listed-only: true
  files:
  - name: listed
`, "--once")
	h.start(flags...).expectExit(0)
	h.expectFolder(contents{"renamed/a": "1", "c": "3"})
	h.expectFile("elsewhere/b.conf", "2")
	h.expectFile("edge/listed", "4")
	h.expectFile("edge/other", "")
	if a, b := h.stat("conf/renamed/a").Mode(), h.stat("elsewhere/b.conf").Mode(); a != 0o640 || b != 0o600 {
		t.Errorf("got modes %o and %o", a, b)
	}

	h.publish(file("c", "3"))
	h.start(h.settings("  files: [{name: b, dest: ../elsewhere/b.conf}]\n", "--once")...).expectExit(0)
	h.expectFolder(contents{"c": "3"})
	if entries, _ := os.ReadDir(h.path("elsewhere")); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}

func TestTemplates(t *testing.T) {
	h := newHost(t)
	h.write("open.tmpl", "\ufeff"+`{{.Scope.Env}} {{label "zone"}} {{key "app.json" "pool.max"}}{{range keys "app.json" "hosts"}} {{.Value}}{{end}}`+
		`{{if hasItem "absent"}}!{{end}} {{item "list" | split "," | json}}`)
	h.write("secret.tmpl", `password={{item "password"}}`)
	app := file("app.json", `{"pool": {"max": 1.10}, "hosts": ["h1", "h2"]}`)
	h.publish(app, item("list", "a,<b>"), secret(item("password", "hunter22")))
	h.start(h.settings("  listed-only: true\n  files:\n  - {template: open.tmpl, dest: open}\n  - {template: secret.tmpl, dest: secret}\n", "--label", "zone=east")...)
	h.awaitApplied(1)
	want := contents{"open": `prod east 1.10 h1 h2 ["a","<b>"]`, "secret": "password=hunter22"}
	h.expectFolder(want)
	if open, secret := h.stat("conf/open").Mode(), h.stat("conf/secret").Mode(); open != 0o644 || secret != 0o600 {
		t.Errorf("got modes %o and %o", open, secret)
	}
	h.publish(app, item("list", "c"))
	h.awaitRejected(`the release has no item "password"`)
	h.publish(file("app.json", "{}"))
	h.awaitRejected(`app.json has no key "pool.max"`)
	h.expectFolder(want)
}

func TestBrokenTemplateFailsAtTheStart(t *testing.T) {
	h := newHost(t)
	h.write("t.tmpl", "\n{{nonsense}}")
	h.start(h.settings("  files: [{template: t.tmpl, dest: t}]\n")...).expectExit(2, "t.tmpl:2")
}

func TestMergeSetsManagedKeysAndLeavesTheRest(t *testing.T) {
	h := newHost(t)
	flags := h.settings("  check: '! grep bad app.properties'\n  files: [{name: app.properties, dest: ../app/shipped.properties, merge: true, charset: iso-8859-1}]\n", "--once")
	run := func(want string, entries ...wire.Entry) {
		t.Helper()
		h.publish(entries...)
		h.start(flags...).expectExit(0)
		h.expectFile("app/shipped.properties", want)
	}
	h.publish(file("app.properties", "pool=9\n"))
	h.start(flags...).expectExit(1, "shipped.properties, which app.properties is merged into")

	const shipped = "# caf\xe9\r\npool = 5\r\ndir=C:\\\\tmp\r\n"
	h.write("app/shipped.properties", shipped)
	run("# caf\xe9\r\npool = 9\r\ndir=C:\\\\tmp\r\nextra=1\r\n", file("app.properties", "pool=9\nextra=1\n"))
	h.publish(file("app.properties", "dir=bad\n"))
	h.start(flags...).expectExit(1, "check failed")
	run("# caf\xe9\r\npool = 7\r\ndir=C:\\\\tmp\r\n", file("app.properties", "pool=7\n"))
	run(shipped)
	h.expectFolder(contents{})
}

func TestSwapGivesReadersOneWholeRelease(t *testing.T) {
	h := newHost(t)
	publish := func(n int) int64 { return h.publish(file("a", strconv.Itoa(n)), file("sub/b", strconv.Itoa(n))) }
	publish(1)
	h.start(h.flags("--swap", "--debounce", "0s", "--reload", h.in("grep -vx 3 conf/sub/b"))...)
	h.awaitApplied(1)
	held, err := os.Readlink(filepath.Join(h.dir, "..data"))
	h.must(err)
	h.awaitApplied(publish(2))
	publish(3)
	h.awaitRejected("reload failed")
	for name, want := range map[string]string{"a": "2", "sub/b": "2", "..data/a": "2", held + "/a": "1", held + "/sub/b": "1"} {
		h.expectFile("conf/"+name, want)
	}
}

func TestTheCheckAndTheReloadMayObjectToATightenedMode(t *testing.T) {
	h := newHost(t)
	readable := func(name string) string { return "find " + name + " -perm -004 | grep -q ." }
	expectMode := func(want os.FileMode) {
		t.Helper()
		if got := h.stat("conf/a").Mode(); got != want {
			t.Fatalf("the mode is %o, want %o", got, want)
		}
	}
	h.publish(file("a", "open"))
	h.start(h.flags("--once", "--check", readable("a"))...).expectExit(0)
	h.publish(secret(file("a", "hunter22")))
	const cause = "a now holds a secret, so its mode becomes 0600"
	h.start(h.flags("--once", "--check", readable("a"))...).expectExit(1, "check failed", cause, "--unmark-secret")
	h.start(h.flags("--once", "--reload", h.in(readable("conf/a")))...).expectExit(1, "reload failed", cause, "--mode")
	h.expectFile("conf/a", "open")
	expectMode(0o644)
	h.start(h.flags("--once")...).expectExit(0, "only its owner may read it")
	expectMode(0o600)
}
