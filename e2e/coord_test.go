package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// locks runs `rollcall lock job` on a root of its own. All runs share a working directory.
type locks struct {
	t               *testing.T
	addr, root, dir string
}

func newLocks(t *testing.T) locks {
	t.Parallel()
	addr, root := testenv.SharedZooKeeper(t)
	return locks{t, addr, root, t.TempDir()}
}

func (l locks) command(script string, flags ...string) *exec.Cmd {
	env := []string{"ROLLCALL_ZOOKEEPER=" + l.addr, "ROLLCALL_ZOOKEEPER_ROOT=" + l.root}
	cmd := rig.Command(l.t, testenv.Build(l.t, rig.Rollcall), env, slices.Concat([]string{"lock", "job"}, flags, []string{"--", "sh", "-c", script})...)
	cmd.Dir = l.dir
	return cmd
}

func (l locks) start(script string, flags ...string) *rig.Process {
	return rig.Start(l.t, l.command(script, flags...))
}

func TestLockRecordsItsScope(t *testing.T) {
	l := newLocks(t)
	l.start(`true`, "--scope", "shop").Wait().Want(2, "app/version/env")
	cmd := l.command(`echo inside; exec sleep 600`)
	cmd.Env = append(cmd.Env, "ROLLCALL_SCOPE=shop/prod")
	rig.Start(t, cmd).AwaitOutput("inside")
	conn := zkconn.Open(zkconn.Options{Servers: []string{l.addr}})
	defer conn.Close()
	must(t, conn.AwaitSession(t.Context()))
	survey, err := recipe.Tree{Conn: conn, Root: l.root}.Survey(t.Context())
	if err != nil || len(survey.Locks) != 1 || survey.Locks[0].Scope != "shop/default/prod" {
		t.Fatalf("the survey is %+v, %v", survey, err)
	}
}

func TestLockRunsCommandsOneAtATimeAndPassesOnTheirEnds(t *testing.T) {
	l := newLocks(t)
	// Each command stays inside until it reads a line, so a second one that is let in fails at mkdir.
	lines, letOut, err := os.Pipe()
	must(t, err)
	defer lines.Close()
	defer letOut.Close()
	var runs []*rig.Process
	for i := range 5 {
		cmd := l.command(`mkdir inside && echo $ROLLCALL_FENCE >> fences && echo inside && read line && rmdir inside`)
		cmd.Stdin = lines
		runs = append(runs, rig.Start(t, cmd))
		if i == 0 {
			runs[i].AwaitOutput("inside")
		} else {
			runs[i].AwaitLog("waiting")
		}
	}
	for turn := 1; turn <= len(runs); turn++ {
		testenv.Eventually(t, fmt.Sprintf("command %d to be inside", turn), func() bool {
			return strings.Count(readFile(t, filepath.Join(l.dir, "fences")), "\n") == turn
		})
		// The holder stays for as long as a newcomer needs to ask for the lock and be refused.
		l.start(`true`, "--try").Wait().Want(1, "held by another")
		_, err := letOut.WriteString("\n")
		must(t, err)
	}
	for _, run := range runs {
		run.Wait().Want(0)
	}
	var fences []int
	for _, text := range strings.Fields(readFile(t, filepath.Join(l.dir, "fences"))) {
		fence, err := strconv.Atoi(text)
		must(t, err)
		fences = append(fences, fence)
	}
	if len(slices.Compact(fences)) != 5 || !slices.IsSorted(fences) {
		t.Errorf("the fences are %v", fences)
	}

	piped := l.command(`cat; echo warning >&2; exit 42`, "--timeout", "1ns")
	piped.Stdin = strings.NewReader("typed")
	equal(t, "stdout", rig.Start(t, piped).Wait().Want(42, "warning").Stdout, "typed")
	l.start(`kill -USR1 $$`).Wait().Want(128 + int(syscall.SIGUSR1))

	holder := l.start(`trap 'exit 3' TERM; echo holding; while :; do sleep 0.05; done`)
	holder.AwaitOutput("holding")
	l.start(`touch ran`, "--try").Wait().Want(1, "held by another")
	l.start(`touch ran`, "--timeout", "100ms", "--held-exit-code", "75").Wait().Want(75, "held by another after 100ms")
	waiter := l.start(`touch ran`)
	waiter.AwaitLog("waiting")
	waiter.Signal(syscall.SIGTERM)
	waiter.Wait().Want(1)
	holder.Signal(syscall.SIGTERM)
	holder.Wait().Want(3)
	l.start(`test ! -e ran`, "--try").Wait().Want(0)
}

func TestLockStopsItsCommandBeforeAnotherCanStart(t *testing.T) {
	l := newLocks(t)
	relay := testenv.NewRelay(t, l.addr)
	// The writer is a grandchild that ignores SIGTERM.
	holder := l.start(`(trap '' TERM; echo holding; while :; do echo first >> log; sleep 0.01; done) & wait`,
		"--zookeeper", relay.Addr, "--zookeeper-timeout", "4s")
	holder.AwaitOutput("holding")
	next := l.start(`echo second >> log`)
	next.AwaitLog("waiting")
	relay.Silence()
	next.Wait().Want(0)
	// The writer shares the holder's stdout, so this waits for its end too. ZooKeeper stays silent till then.
	holder.Wait().Want(1, "stopped sh, since the lock was lost")
	log := readFile(t, filepath.Join(l.dir, "log"))
	contains(t, log, "second\n")
	_, after, _ := strings.Cut(log, "second\n")
	equal(t, "what was written after the second command began", after, "")
}

func TestLockSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	run := func(args ...string) rig.Result {
		return rig.Start(t, rig.Command(t, testenv.Build(t, rig.Rollcall), nil, append([]string{"lock"}, args...)...)).Wait()
	}
	nowhere := unusedAddress(t)
	run("job", "--", "true").Want(2, "needs ZooKeeper")
	run("job", "true").Want(2, "lock NAME -- COMMAND")
	run("", "--zookeeper", nowhere, "--", "true").Want(2, "is empty")
	run("job", "--zookeeper", nowhere, "--", "no-such-program").Want(1, "not found")
	run("job", "--zookeeper", nowhere, "--zookeeper-timeout", "1s", "--held-exit-code", "0", "--", "true").Want(1, "no ZooKeeper session")
}

func TestNginxFollowsAFleetWhoseMasterShowsInTheRollCall(t *testing.T) {
	t.Parallel()
	nginx, site := testenv.Program(t, "nginx"), rig.Embedded(t)
	site.ZooKeeper, site.Prefix = testenv.SharedZooKeeper(t)
	site.StartServer()
	root := site.Prefix + "-coordination"

	// Each backend is the example service, with an agent beside it.
	var backends []*rig.Service
	var sidecars []*rig.Agent
	site.Publish(shop, limits, "pool.max=5")
	for i := range 2 {
		backend := site.StartService(shop)
		backends, sidecars = append(backends, backend), append(sidecars, site.StartAgent(shop, "--instance", fmt.Sprint("sidecar", i),
			"--zookeeper-root", root, "--health-url", backend.URL, "--register", "shop="+backend.URL, "--election", "shop"))
		sidecars[0].AwaitLog("is now master")
		sidecars[i].AwaitLog("registered")
	}
	awaitRoles := func(want string) {
		t.Helper()
		site.AwaitRoll(shop, "the roles "+want, func(roll adminapi.RollCall) bool {
			var roles []string
			for _, instance := range roll.Instances {
				if role := instance.Labels["role"]; role != "" {
					roles = append(roles, instance.ID+"="+role)
				}
			}
			slices.Sort(roles)
			return strings.Join(roles, " ") == want
		})
	}
	awaitRoles("sidecar0=master sidecar1=standby")

	address := unusedAddress(t)
	site.Publish("edge/prod", "nginx.conf", `pid nginx.pid; error_log stderr; events {}
		http {
			access_log off;
			client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
			include upstream.conf;
			server { listen `+address+`; add_header Backend http://$upstream_addr; location / { proxy_pass http://shop; } }
		}`)
	home := rig.Folder(t, files{
		"upstream.tmpl": "upstream shop {\n{{- range providers \"shop\"}}\n  server {{.Address}} weight={{.Weight}};\n{{- end}}\n}\n",
		"agent.yaml": "zookeeper-root: " + root + `
scopes:
  - scope: edge/prod
    dir: conf
    check: ` + nginx + ` -t -e /dev/null -p "$PWD" -c nginx.conf
    reload-pid-file: nginx.pid
    files: [{template: upstream.tmpl, dest: upstream.conf}]
`})
	edge := func(flags ...string) *rig.Process {
		env := []string{"ROLLCALL_SERVER=" + site.URLs(), "ROLLCALL_TOKEN=" + site.ClientToken(), "ROLLCALL_CONFIG=" + filepath.Join(home, "agent.yaml")}
		return rig.Start(t, rig.Command(t, testenv.Build(t, rig.RollcallAgent), env, flags...))
	}
	edge("--once", "--no-reload").Wait().Want(0)
	proxy := rig.Start(t, exec.Command(nginx, "-e", "stderr", "-p", home, "-c", filepath.Join(home, "conf", "nginx.conf"), "-g", "daemon off;"))
	t.Cleanup(proxy.Stop)
	for _, backend := range backends {
		testenv.Eventually(t, "nginx to use "+backend.URL, func() bool { return rig.Get("http://"+address, "").Header.Get("Backend") == backend.URL })
	}
	edge()

	backends[0].Kill()
	awaitRoles("sidecar0=standby sidecar1=master")
	third := site.StartService(shop)
	site.StartAgent(shop, "--zookeeper-root", root, "--health-url", third.URL, "--register", "shop="+third.URL)
	testenv.Eventually(t, "nginx to use the new backend", func() bool { return rig.Get("http://"+address, "").Header.Get("Backend") == third.URL })
	testenv.Eventually(t, "the dead backend to leave the upstream", func() bool {
		upstream, err := os.ReadFile(filepath.Join(home, "conf", "upstream.conf"))
		return err == nil && !strings.Contains(string(upstream), strings.TrimPrefix(backends[0].URL, "http://"))
	})

	site.Publish("edge/prod", "nginx.conf", "events {}\nhttp { respond; }")
	site.Run("wait", "edge/prod", "r2").Want(1, "undone by r3", `unknown directive "respond" in nginx.conf:2`)
	equal(t, "nginx's answer after a bad release", rig.Get("http://"+address, "").Status, 200)
}
