package sdk_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk"
	"github.com/rollcall-config/rollcall/sdk/sdktest"
)

func awaitRole(t *testing.T, client *sdk.Client, role string) {
	t.Helper()
	testenv.Eventually(t, "the role "+role, func() bool { return client.Status().Role == role })
}

func TestOneInstanceIsMasterAndTheNextWaitsForItToStop(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "pool.max=5")
	addr, root := testenv.SharedZooKeeper(t)
	server.Advertise(&wire.ZooKeeper{Servers: []string{addr}, Prefix: root + "-mirror"})
	options.Election, options.ZooKeeperRoot, options.Labels = "boss", root, map[string]string{"zone": "a"}

	events := make(chan string, 8)
	mayReturn, letReturn := context.WithCancel(t.Context())
	defer letReturn()
	var lastFence atomic.Int64
	candidate := func(id string) *sdk.Client {
		options.Instance = id
		options.OnMaster = func(term context.Context, fence int64) error {
			events <- fmt.Sprint(id, " leads ", fence > lastFence.Swap(fence))
			<-term.Done()
			<-mayReturn.Done()
			events <- id + " has stopped"
			return nil
		}
		client := newClient(t, options)
		start(t, client)
		return client
	}
	awaitLabel := func(id, role string) {
		t.Helper()
		testenv.Eventually(t, id+" to report as "+role, func() (found bool) {
			for _, r := range server.Reports(shop) {
				if r.Instance == id {
					found = r.Labels["role"] == role && r.Labels["zone"] == "a"
				}
			}
			return found
		})
	}
	a := candidate("a")
	awaitLabel("a", "master")
	b := candidate("b")
	awaitLabel("b", "standby")

	go a.Close()
	awaitLabel("a", "standby")
	letReturn()
	for _, want := range []string{"a leads true", "a has stopped", "b leads true"} {
		if got := receive(t, events); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	awaitRole(t, b, "master")
}

func TestPanicGivesUpTheTermAndReturningDoesNot(t *testing.T) {
	t.Parallel()
	_, elected := serve(t, "pool.max=5")
	elected.ZooKeeper, elected.ZooKeeperRoot = testenv.SharedZooKeeper(t)
	for name, options := range map[string]sdk.Options{"elected": elected, "local": {LocalDir: t.TempDir()}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			terms := make(chan context.Context, 8)
			options.Election = "boss"
			options.OnMaster = func(term context.Context, _ int64) error {
				if terms <- term; calls.Add(1) == 1 {
					panic("not ready")
				}
				return nil
			}
			client := newClient(t, options)
			start(t, client)
			first, second := receive(t, terms), receive(t, terms)
			awaitRole(t, client, "master")
			if first.Err() == nil || second.Err() != nil {
				t.Errorf("the first term has %v, and the second %v", first.Err(), second.Err())
			}
			if client.Close(); second.Err() == nil || client.Status().Role != "standby" {
				t.Errorf("after Close the term has %v, and the role is %s", second.Err(), client.Status().Role)
			}
		})
	}
}

func TestCAFileAndPathPrefix(t *testing.T) {
	server, options := serve(t, "pool.max=5")
	url, caFile := server.BehindProxy("/config")
	options.Server, options.NoCache = url, true
	for _, fromVariable := range []bool{false, true} {
		if options.CAFile = caFile; fromVariable {
			options.CAFile = ""
			t.Setenv("ROLLCALL_CA_FILE", caFile)
		}
		start(t, newClient(t, options))
	}
	// A variable of the host does not disturb a client that brings its own transport.
	t.Setenv("ROLLCALL_CA_FILE", "/nowhere")
	start(t, sdktest.New(t, limitsFile("pool.max=1")).Client())
}

func TestBadSecurityAndElectionOptionsFailInNew(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]func(*sdk.Options){
		"CA file":           func(o *sdk.Options) { o.CAFile = "testdata/shop/blocked.txt" },
		"only one of":       func(o *sdk.Options) { o.CAFile, o.HTTPClient = "ca.pem", &http.Client{} },
		"USER:PASSWORD":     func(o *sdk.Options) { o.ZooKeeperAuth = "password" },
		"needs an Election": func(o *sdk.Options) { o.OnMaster = func(context.Context, int64) error { return nil } },
		"starts with '.'":   func(o *sdk.Options) { o.Election = ".boss" },
		`the label "role"`:  func(o *sdk.Options) { o.Election, o.Labels = "boss", map[string]string{"role": "web"} },
		"is a URL":          func(o *sdk.Options) { o.Election, o.ZooKeeper = "boss", "zk://a" },
	} {
		_, options := serve(t, "")
		edit(&options)
		_, err := sdk.New(options)
		wantError(t, err, want)
	}
}
