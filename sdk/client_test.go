package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk"
	"github.com/rollcall-config/rollcall/sdk/sdktest"
)

func TestStartsFromTheLastGoodCopyNotFromARejectedRelease(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "pool.max=5")
	first := newClient(t, options)
	sdk.Bind[Limits](first, "limits.properties")
	start(t, first)
	server.Publish(shop, clienttest.File("limits.properties", "pool.max=0"))
	server.AwaitReport(shop, "rejected", func(r wire.Report) bool { return r.State == wire.Rejected })
	first.Close()
	server.Stop()

	client := newClient(t, options)
	limits := sdk.Bind[Limits](client, "limits.properties")
	start(t, client)
	if s := client.Status(); limits.Get().MaxConns != 5 || !s.FromCache || s.Revision != 1 || s.Connected {
		t.Errorf("%+v, %+v", limits.Get(), s)
	}
	server.Start()
	server.Publish(shop, clienttest.File("limits.properties", "pool.max=6"))
	testenv.Eventually(t, "the live release", func() bool { return limits.Get().MaxConns == 6 })
	if s := client.Status(); s.FromCache || s.Revision != 3 {
		t.Errorf("status = %+v", s)
	}
}

func TestFailedStartCanBeRepeated(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "pool.max=0")
	client := newClient(t, options)
	limits := sdk.Bind[Limits](client, "limits.properties")
	if err := tryStart(t, client); !errors.Is(err, sdk.ErrRejected) || !errors.Is(err, errNoPool) {
		t.Errorf("a bad first release: %v", err)
	}
	server.AwaitReport(shop, "the reason", func(r wire.Report) bool { return r.Leaving && strings.Contains(r.Reason, "at least 1") })
	server.Publish(shop, clienttest.File("limits.properties", "pool.max=1"))
	start(t, client) // whose context ends here
	wantError(t, tryStart(t, client), "already started")
	server.Publish(shop, clienttest.File("limits.properties", "pool.max=2"))
	testenv.Eventually(t, "a release after the start", func() bool { return limits.Get().MaxConns == 2 })

	options.Token = "mistyped"
	if err := tryStart(t, newClient(t, options)); !errors.Is(err, sdk.ErrRefused) {
		t.Errorf("a wrong token: %v", err)
	}
}

func TestCloseInterruptsStart(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "")
	server.Stop()
	client := newClient(t, options)
	result := make(chan error)
	go func() { result <- client.Start(t.Context()) }()
	testenv.Eventually(t, "a failed attempt", func() bool { return client.Status().LastError != nil })
	client.Close()
	if err := receive(t, result); !errors.Is(err, sdk.ErrClosed) {
		t.Errorf("Start = %v", err)
	}
}

func TestServerTokenAndCacheDefaultToTheEnvironment(t *testing.T) {
	server, _ := serve(t, "")
	home := t.TempDir()
	write(t, home, "token", "\ufeff"+server.Token+"\r\n")
	for name, value := range map[string]string{
		"ROLLCALL_SERVER": fmt.Sprintf("http://127.0.0.1:%d, %s/", testenv.FreePort(t), server.URL), "ROLLCALL_TOKEN": "",
		"ROLLCALL_TOKEN_FILE": filepath.Join(home, "token"), "HOME": home, "XDG_CACHE_HOME": home, "LocalAppData": home,
	} {
		t.Setenv(name, value)
	}
	copies := func() int {
		linux, _ := filepath.Glob(home + "/rollcall/*/*/*.json")
		macOS, _ := filepath.Glob(home + "/Library/Caches/rollcall/*/*/*.json")
		return len(linux) + len(macOS)
	}
	for want, noCache := range []bool{true, false} {
		if start(t, newClient(t, sdk.Options{Scope: shop.String(), NoCache: noCache})); copies() != want {
			t.Errorf("%d copies with NoCache %v", copies(), noCache)
		}
	}
}

func TestPanickingHealthFunctionIsIllHealth(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "")
	options.Health = func(context.Context) error { panic("no database") }
	start(t, newClient(t, options))
	server.AwaitReport(shop, "ill health", func(r wire.Report) bool { return r.Unhealthy == "panic: no database" })
}

func TestChangesNameEachKey(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, limitsFile("a=1\nb=2\nc=3"), sdktest.File("old.json", `{"x":[1]}`), sdktest.Item("gone", "1"), sdktest.Item("same", "1"))
	client := fake.Client()
	changes := make(chan sdk.Change, 10)
	client.OnChange(func(change sdk.Change) { changes <- change })
	start(t, client)
	must(t, fake.Publish())
	must(t, fake.Publish(limitsFile("d=4\na=1\nb="), sdktest.DeleteFile("old.json"), sdktest.File("motd.txt", "hi"),
		sdktest.DeleteItem("gone"), sdktest.Secret(sdktest.Item("password", "hunter2"))))
	change := receive(t, changes)
	want := []sdk.KeyChange{
		{File: "limits.properties", Key: "d", Kind: sdk.Added, New: "4"},
		{File: "limits.properties", Key: "b", Kind: sdk.Changed, Old: "2"},
		{File: "limits.properties", Key: "c", Kind: sdk.Deleted, Old: "3"},
		{File: "old.json", Key: "x[0]", Kind: sdk.Deleted, Old: "1"},
		{Key: "gone", Kind: sdk.Deleted, Old: "1"},
		{Key: "password", Kind: sdk.Added, New: "hunter2", Secret: true},
	}
	if diff := cmp.Diff(want, change.Keys); diff != "" || strings.Contains(fmt.Sprint(change.Keys), "hunter2") {
		t.Error(diff, change.Keys)
	}
	if !slices.Equal(change.Files, []string{"limits.properties", "motd.txt", "old.json"}) || change.Old.Revision() != 2 || change.New.Revision() != 3 {
		t.Errorf("files %v, from revision %d to %d", change.Files, change.Old.Revision(), change.New.Revision())
	}
}

func TestSlowOrPanickingListenerDelaysNobodyAndMissesNoChange(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "pool.max=1")
	options.NoCache = true
	client := newClient(t, options)
	slow, quick := make(chan sdk.KeyChange), make(chan sdk.KeyChange)
	client.OnChange(func(change sdk.Change) { slow <- change.Keys[0] })
	client.OnChange(func(change sdk.Change) { quick <- change.Keys[0]; panic("oops") })
	start(t, client)
	const last = 300
	for n := 2; n <= last; n++ {
		server.Publish(shop, clienttest.File("limits.properties", fmt.Sprint("pool.max=", n)))
		if got := receive(t, quick); got.New != strconv.Itoa(n) {
			t.Fatalf("release %d gave %v", n, got)
		}
	}
	calls := 0
	for previous := "1"; previous != strconv.Itoa(last); calls++ {
		got := receive(t, slow)
		if got.Old != previous {
			t.Fatalf("after %s came %v", previous, got)
		}
		previous = got.New
	}
	if calls != 1+256 {
		t.Errorf("%d calls, want the one that was under way and a full backlog", calls)
	}
}

func TestListenerMayCloseTheClient(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t)
	client, closed := fake.Client(), make(chan error)
	client.OnChange(func(sdk.Change) { closed <- client.Close() })
	start(t, client)
	must(t, fake.Publish(sdktest.Item("stop", "now")))
	must(t, receive(t, closed))
}

func TestSnapshotIsAnUnchangingFileSystem(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, sdktest.File("a.txt", "1"), sdktest.File("mail/欢迎.txt", ""), sdktest.Item("a.txt", "item"))
	client := fake.Client()
	start(t, client)
	snapshot := client.Snapshot()
	must(t, fake.Publish(sdktest.File("a.txt", "2")))
	must(t, fstest.TestFS(snapshot, "a.txt", "mail/欢迎.txt"))
	content, _ := snapshot.File("a.txt")
	content[0] = 'x'
	content, err := fs.ReadFile(snapshot, "a.txt")
	item, _ := snapshot.Item("a.txt")
	_, hasEmpty := snapshot.File("mail/欢迎.txt")
	_, hasMissing := snapshot.File("missing")
	if err != nil || string(content) != "1" || item != "item" || !hasEmpty || hasMissing || len(snapshot.Files()) != 2 {
		t.Errorf("file %q, item %q, files %v, %v", content, item, snapshot.Files(), err)
	}
}

func TestProviderReadsAndWatchesOneFile(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, sdktest.File("a.yaml", "pool: {max: 5}"), sdktest.Item("rate.limit", "7"))
	client := fake.Client()
	start(t, client)
	file, events := client.Provider("a.yaml"), make(chan any, 10)
	must(t, file.Watch(func(event any, _ error) { events <- event }))
	must(t, fake.Publish(sdktest.Item("other", "1")))
	must(t, fake.Publish(sdktest.File("a.yaml", "pool: {max: 6}")))
	if revision := receive(t, events).(sdk.Change).New.Revision(); revision != 3 {
		t.Errorf("woken by revision %d", revision)
	}
	must(t, file.Unwatch())
	if keys, err := file.Read(); err != nil || !cmp.Equal(keys, map[string]any{"pool": map[string]any{"max": int64(6)}}) {
		t.Errorf("Read = %v, %v", keys, err)
	}
	if items, err := client.Provider("").ReadBytes(); err != nil || string(items) != `{"other":"1","rate":{"limit":"7"}}` {
		t.Errorf("ReadBytes = %s, %v", items, err)
	}
	_, err := client.Provider("missing").ReadBytes()
	wantError(t, err, "missing is not in the release")
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	addr, prefix := testenv.SharedZooKeeper(t)
	server, options := serve(t, "")
	server.Advertise(&wire.ZooKeeper{Servers: []string{addr}, Prefix: prefix})
	options.Health = func(ctx context.Context) error { <-ctx.Done(); return nil }
	before := goleak.IgnoreCurrent()
	for _, watch := range []string{sdk.WatchZooKeeper, sdk.WatchStream, "local"} {
		if options.Watch = watch; watch == "local" {
			options.LocalDir = t.TempDir()
		}
		client := newClient(t, options)
		sdk.BindItems[Limits](client).Updates(context.Background())
		client.OnChange(func(sdk.Change) {})
		start(t, client)
		if watch != "local" {
			server.AwaitReport(shop, watch, func(r wire.Report) bool { return r.Watch == watch })
		}
		client.Close()
		goleak.VerifyNone(t, before)
	}
}
