package agent_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// fleet is a host whose server advertises a ZooKeeper, which agents reach through the relay.
type fleet struct {
	*host
	tree  recipe.Tree
	relay *testenv.Relay
}

func newFleet(t *testing.T) *fleet {
	h := newHost(t)
	addr, root := testenv.SharedZooKeeper(t)
	f := &fleet{host: h, relay: testenv.NewRelay(t, addr)}
	f.tree = recipe.Tree{Conn: zkconn.Open(zkconn.Options{Servers: []string{addr}, Logger: slog.New(slog.DiscardHandler)}), Root: root}
	t.Cleanup(f.tree.Conn.Close)
	h.Advertise(&wire.ZooKeeper{Servers: []string{f.relay.Addr}, Prefix: root + "-mirror"})
	return f
}

// coordinated adds the flags that lead to the fleet's tree. No test here writes the znode that announces a release.
func (f *fleet) coordinated(flags ...string) []string {
	return append(flags, "--watch", "stream", "--zookeeper-root", f.tree.Root)
}

// member starts an agent with that id, and a folder of that name.
func (f *fleet) member(id string, more ...string) *running {
	return f.start(f.coordinated(f.flags(append(more, "--instance", id, "--dir", f.path(id))...)...)...)
}

func (f *fleet) provide(url string) (leave func()) {
	ctx, leave := context.WithCancel(f.t.Context())
	go func() { _ = f.tree.Register(ctx, "shop", recipe.Providers, url, nil) }()
	f.awaitSurvey(url+" to be listed", func(s recipe.Survey) bool { return slices.Contains(providersIn(s), url) })
	return leave
}

func providersIn(s recipe.Survey) (urls []string) {
	for _, service := range s.Services {
		for _, m := range service.Providers {
			urls = append(urls, m.URL)
		}
	}
	return urls
}

func (f *fleet) awaitSurvey(what string, condition func(recipe.Survey) bool) {
	f.t.Helper()
	testenv.Eventually(f.t, what, func() bool {
		survey, err := f.tree.Survey(f.t.Context())
		return err == nil && condition(survey)
	})
}

func (f *fleet) awaitWaiting(count int) {
	f.t.Helper()
	f.awaitSurvey("waiters for the lock", func(s recipe.Survey) bool { return len(s.Locks) == 1 && s.Locks[0].Waiting == count })
}

func (f *fleet) holdLock() *recipe.Claim {
	claim, err := f.tree.Lock(f.t.Context(), "restart", "the test")
	f.must(err)
	return claim
}

func (f *fleet) awaitRole(id, role string) {
	f.t.Helper()
	testenv.Eventually(f.t, id+" to report as "+role, func() bool {
		reports := slices.DeleteFunc(f.Reports(shop), func(r wire.Report) bool { return r.Instance != id })
		return len(reports) > 0 && reports[len(reports)-1].Labels["role"] == role
	})
}

func TestRegistersOnlyWhileHealthy(t *testing.T) {
	f := newFleet(t)
	const url = "http://10.0.0.5:8080?weight=5"
	listed := func(want ...string) {
		t.Helper()
		f.awaitSurvey(fmt.Sprint("the providers ", want), func(s recipe.Survey) bool { return slices.Equal(providersIn(s), want) })
	}
	f.write("ill", "")
	f.publish(item("no", "files"))
	agent := f.start(f.coordinated(f.settings("  register: ['shop=" + url + "']\n  health: " + f.in("echo >> checks; test ! -e ill\n"))...)...)
	testenv.Eventually(t, "two health checks", func() bool { return len(f.read("checks")) >= 2 })
	if strings.Contains(agent.stderr.String(), "registered") {
		t.Fatal("an application that never was healthy has been registered")
	}
	f.must(os.Remove(f.path("ill")))
	listed(url)
	f.awaitSurvey("its scope", func(s recipe.Survey) bool { return s.Services[0].Providers[0].Scope == shop.String() })
	f.write("ill", "")
	listed()
	f.must(os.Remove(f.path("ill")))
	listed(url)
	agent.stop()
	listed()
}

const upstream = `{{range providers "shop"}}{{.Address}}*{{.Weight}};{{end}}`

func (f *fleet) upstreamFlags(more ...string) []string {
	f.write("upstream.tmpl", upstream)
	return f.coordinated(f.settings(
		"  files: [{template: upstream.tmpl, dest: upstream}]\n  check: test -s upstream\n  drift-interval: 50ms\n"+
			"  reload: "+f.in("echo $ROLLCALL_REASON >> reloads\n"), more...)...)
}

func TestTemplateFollowsTheProvidersThatPassTheCheck(t *testing.T) {
	f := newFleet(t)
	f.publish(file("a", "1"))
	f.start(f.upstreamFlags()...)
	f.awaitRejected("check failed")
	leaveA := f.provide("http://a:81")
	f.awaitApplied(1)
	f.expectFile("conf/upstream", "a:81*100;")

	f.provide("http://drained?weight=0")
	leaveB := f.provide("https://[::1]?weight=7")
	f.awaitFile("conf/upstream", "a:81*100;[::1]:443*7;")
	leaveA()
	f.awaitFile("conf/upstream", "[::1]:443*7;")
	f.awaitFile("reloads", "release\nproviders\nproviders\n")
	if report := f.awaitApplied(1); report.Drift != "" {
		t.Errorf("a change of providers was taken for drift: %s", report.Drift)
	}

	// The empty list fails the check, and does not slip in with the repair of an edit either.
	leaveB()
	f.AwaitReport(shop, "the old list", func(r wire.Report) bool { return strings.Contains(r.Drift, "old list of providers: check failed") })
	f.write("conf/upstream", "edited")
	f.awaitFile("conf/upstream", "[::1]:443*7;")
	f.provide("http://c")
	f.awaitFile("conf/upstream", "c:80*100;")
	f.AwaitReport(shop, "the present list", func(r wire.Report) bool { return !strings.Contains(r.Drift, "old list") })
}

func TestTemplateChoosesProvidersByVersionAndHonoursDubbosRules(t *testing.T) {
	f := newFleet(t)
	for _, provider := range []string{"dubbo://a:1?version=1", "dubbo://b:1?version=2", "dubbo://c:1?version=2"} {
		f.provide(provider)
	}
	f.publish(file("a", "1"))
	flags := f.upstreamFlags()
	f.write("upstream.tmpl", `{{providers "shop" "release=2"}}`)
	f.start(append(flags, "--once")...).expectExit(1, `"version=VERSION"`)

	f.write("upstream.tmpl", `{{range providers "shop" "version=2" "group=*"}}{{.Address}};{{end}}`)
	f.start(flags...)
	f.awaitFile("conf/upstream", "b:1;c:1;")
	rule := url.QueryEscape("override://b:1/shop?version=2&disabled=true")
	f.must(f.tree.Conn.Create(t.Context(), f.tree.Root+"/shop/configurators/"+rule, nil))
	f.awaitFile("conf/upstream", "c:1;")
}

func TestTemplateKeepsTheLastProvidersWithoutZooKeeper(t *testing.T) {
	f := newFleet(t)
	f.provide("http://a")
	f.publish(file("a", "1"))
	if diff := f.start(f.upstreamFlags("--dry-run")...).expectExit(0).stdout.String(); !strings.Contains(diff, "+a:80*100;") {
		t.Errorf("the diff is %q", diff)
	}
	f.start(f.upstreamFlags("--once")...).expectExit(0)

	f.relay.Cut()
	f.must(os.RemoveAll(f.dir))
	f.provide("http://b")
	f.start(f.upstreamFlags()...).awaitLog("using the saved list")
	f.awaitApplied(f.publish(file("a", "2")))
	f.expectFile("conf/upstream", "a:80*100;")
	f.relay.Restore()
	f.awaitFile("conf/upstream", "a:80*100;b:80*100;")
	f.expectNoRejection()
}

func TestWhatNeedsZooKeeperSaysSo(t *testing.T) {
	f := newFleet(t)
	f.publish(file("a", "1"))
	f.relay.Cut()
	f.start(f.upstreamFlags("--once", "--timeout", "3s")...).expectExit(1, "providers of shop: no ZooKeeper session")

	f.Advertise(nil)
	f.start(f.upstreamFlags("--once")...).expectExit(1, "it needs ZooKeeper")
	f.member("locked", "--reload", "true", "--reload-lock", "restart", "--once").expectExit(1, "it needs ZooKeeper")
	f.member("candidate", "--election", "boss").awaitLog(`"cannot campaign" scope=shop/1.0/prod error="it needs ZooKeeper`)

	f.relay.Restore()
	f.member("told", "--election", "boss", "--zookeeper", f.relay.Addr)
	f.awaitRole("told", "master")
}

func TestReloadLockLetsOneInstanceReloadAtATime(t *testing.T) {
	f := newFleet(t)
	f.publish(file("a", "1"))
	// The turn lasts until the application is healthy.
	flags := []string{"--reload-lock", "restart", "--reload", f.in("printf '(%s' $ROLLCALL_REVISION >> log"),
		"--health", f.in("test $ROLLCALL_REASON = health || { sleep 0.05; printf ')' >> log; }")}
	for _, id := range []string{"a", "b", "c"} {
		f.member(id, flags...)
	}
	f.awaitFile("log", "(1)(1)(1)")

	// A release that is replaced while the fleet waits is never applied.
	claim := f.holdLock()
	f.publish(file("a", "2"))
	f.awaitWaiting(3)
	f.expectFile("a/a", "1")
	revision := f.publish(file("a", "3"))
	for _, id := range []string{"a", "b", "c"} {
		testenv.Eventually(t, id+" to wait with the newer release", func() bool {
			return slices.ContainsFunc(f.Reports(shop), func(r wire.Report) bool {
				return r.Instance == id && r.Offered == f.Release(shop) && r.State == wire.Pending
			})
		})
	}
	claim.Release()
	f.awaitApplied(revision)
	f.awaitFile("log", "(1)(1)(1)(3)(3)(3)")
	f.expectNoRejection()
}

func TestWithoutZooKeeperOnlyATurnBackPassesTheReloadLock(t *testing.T) {
	f := newFleet(t)
	f.publish(file("pool", "5"))
	agent := f.member("a", "--reload-lock", "restart", "--reload", "true")
	f.awaitApplied(1)
	f.awaitApplied(f.PublishCanary(shop, file("pool", "9")))
	f.relay.Cut()
	f.Abort(shop)
	f.awaitApplied(1)
	f.expectFile("a/pool", "5")

	waits := strings.Count(agent.stderr.String(), "waiting for the reload lock")
	revision := f.publish(file("pool", "6"))
	testenv.Eventually(t, "a wait", func() bool { return strings.Count(agent.stderr.String(), "waiting for the reload lock") > waits })
	f.expectFile("a/pool", "5")
	f.relay.Restore()
	f.awaitApplied(revision)
	f.expectNoRejection()
}

func TestChildStartsWithoutTheReloadLockAndGetsSignalsWhileItWaits(t *testing.T) {
	f := newFleet(t)
	f.holdLock()
	f.publish(item("n", "1"))
	agent := f.spawn(nil, slices.Concat([]string{"exec", "--scope", shop.String(), "--reload-lock", "restart"}, f.coordinated(f.connection()...),
		[]string{"--", "sh", "-c", f.in("trap 'exit 7' USR1; echo $n > started; while sleep 0.05; do :; done")})...)
	f.awaitFile("started", "1\n")
	f.publish(item("n", "2"))
	f.awaitWaiting(1)
	f.must(agent.process.Signal(syscall.SIGUSR1))
	agent.expectExit(7)
	f.awaitWaiting(0)
}

func TestMasterStepsDownBeforeAStandbyTakesOver(t *testing.T) {
	f := newFleet(t)
	f.publish(item("no", "files"))
	candidate := func(id string, more ...string) *running {
		return f.member(id, append(more, "--election", "boss", "--health", f.in("test ! -e ill-"+id),
			"--role-command", f.in("echo "+id+" $ROLLCALL_ROLE ${ROLLCALL_FENCE:+fenced} >> log; test ! -e unable-"+id+"-$ROLLCALL_ROLE"))...)
	}
	log := ""
	expect := func(lines ...string) {
		t.Helper()
		log += strings.Join(lines, "\n") + "\n"
		f.awaitFile("log", log)
	}
	awaitStandby := func() {
		f.awaitSurvey("a standby", func(s recipe.Survey) bool { return len(s.Leaders) == 1 && s.Leaders[0].Waiting == 1 })
	}
	port := strconv.Itoa(testenv.FreePort(t))
	a := candidate("a", "--status-listen", port)
	expect("a standby", "a master fenced")
	f.awaitRole("a", "master")
	f.awaitSurvey("its scope", func(s recipe.Survey) bool { return s.Leaders[0].Scope == shop.String() })
	if status, body := get("http://127.0.0.1:" + port + "/master"); status != 200 {
		t.Errorf("the master's port says %d %s", status, body)
	}
	b := candidate("b")
	expect("b standby")
	f.awaitRole("b", "standby")
	awaitStandby()

	f.write("ill-a", "")
	expect("a standby", "b master fenced")
	f.awaitRole("a", "standby")
	f.awaitRole("b", "master")
	if status, body := get("http://127.0.0.1:" + port + "/master"); status != 503 {
		t.Errorf("a standby's port says %d %s", status, body)
	}
	f.must(os.Remove(f.path("ill-a")))
	awaitStandby()

	// One that cannot be promoted gives the term up.
	f.write("unable-a-master", "")
	b.stop()
	testenv.Eventually(t, "a resignation", func() bool { return strings.HasPrefix(f.read("log"), log+"b standby\na master fenced\na standby\n") })
	a.awaitLog("cannot act as master")
}
