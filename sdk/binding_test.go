package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/sdk"
	"github.com/rollcall-config/rollcall/sdk/sdktest"
)

func TestDeletedKeyReturnsToItsDefault(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, limitsFile("pool.max=5\npool.timeout=2s"))
	client := fake.Client()
	limits, pointer := sdk.Bind[Limits](client, "limits.properties"), sdk.Bind[*Limits](client, "limits.properties")
	if got := limits.Get(); got != (Limits{MaxConns: 10}) {
		t.Errorf("before the start: %+v", got)
	}
	start(t, client)
	if got := limits.Get(); got != (Limits{5, 2 * time.Second}) {
		t.Errorf("at the start: %+v", got)
	}
	must(t, fake.Publish(limitsFile("")))
	if got := limits.Get(); got != (Limits{MaxConns: 10}) || *pointer.Get() != got {
		t.Errorf("without keys: %+v and %+v", got, pointer.Get())
	}
}

func TestAllBindingsAcceptAReleaseOrNoneDoes(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, limitsFile("pool.max=5"), sdktest.Item("rate", "1"))
	client := fake.Client()
	rate, limits := sdk.BindItem[int](client, "rate"), sdk.Bind[Limits](client, "limits.properties")
	start(t, client)
	for _, c := range []struct {
		entry sdktest.Entry
		want  string
	}{
		{limitsFile("\npool.max=5O"), `limits.properties: line 2: pool.max: "5O" is not a whole number`},
		{sdktest.DeleteFile("limits.properties"), "limits.properties is not in the release"},
		{limitsFile(`pool.max=\u12`), "limits.properties: line 1"},
		{limitsFile("pool.max=0"), "limits.properties: pool.max must be at least 1"},
	} {
		wantError(t, fake.Publish(sdktest.Item("rate", "2"), c.entry), c.want)
		if rate.Get() != 1 || limits.Get().MaxConns != 5 || client.Snapshot().Revision() != 1 {
			t.Errorf("%s: rate %d, %+v", c.want, rate.Get(), limits.Get())
		}
	}
	if s := client.Status(); !errors.Is(s.LastError, sdk.ErrRejected) || !errors.Is(s.LastError, errNoPool) || s.Revision != 1 {
		t.Errorf("status = %+v", s)
	}
	must(t, fake.Publish(limitsFile("pool.max=6")))
	if s := client.Status(); rate.Get() != 2 || limits.Get().MaxConns != 6 || s.LastError != nil || s.Revision != 6 {
		t.Errorf("rate %d, %+v, %+v", rate.Get(), limits.Get(), s)
	}
}

func TestReadersNeverSeePartsOfTwoReleases(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "")
	publish := func(n int) {
		server.Publish(shop, clienttest.File("a.properties", fmt.Sprint("n=", n)), clienttest.File("b.json", fmt.Sprintf(`{"n":%d}`, n)))
	}
	publish(0)
	client := newClient(t, options)
	a, b := sdk.Bind[struct{ N int }](client, "a.properties"), sdk.Bind[struct{ N int }](client, "b.json")
	start(t, client)
	var reader sync.WaitGroup
	reader.Go(func() {
		for seen := range a.Updates(t.Context()) {
			snapshot := client.Snapshot()
			if a.In(snapshot) != b.In(snapshot) || b.Get().N < seen.N {
				t.Errorf("after %v: %v and %v", seen, a.In(snapshot), b.In(snapshot))
			}
			if seen.N == 200 {
				return
			}
		}
	})
	updates := b.Updates(t.Context())
	for n := 1; n <= 200; n++ {
		for publish(n); n%10 == 0 && receive(t, updates).N != n; {
		}
	}
	reader.Wait()
}

func TestUpdatesMergeBurstsAndSkipUnrelatedChanges(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, limitsFile("pool.max=1"))
	client := fake.Client()
	limits := sdk.Bind[Limits](client, "limits.properties")
	ctx, cancel := context.WithCancel(t.Context())
	early := limits.Updates(ctx)
	start(t, client)
	late := limits.Updates(t.Context())
	if got := receive(t, early); got.MaxConns != 1 {
		t.Errorf("first: %+v", got)
	}
	must(t, fake.Publish(sdktest.Item("other", "1")))
	must(t, fake.Publish(limitsFile("# a note\nunbound=1\npool.max=1")))
	if len(early) > 0 {
		t.Error("an unrelated change gave an update")
	}
	must(t, fake.Publish(limitsFile("pool.max=2")))
	must(t, fake.Publish(limitsFile("pool.max=3")))
	if receive(t, early).MaxConns != 3 || receive(t, late).MaxConns != 3 {
		t.Error("a reader that fell behind did not get the newest value")
	}
	cancel()
	if got := receive(t, early); got != (Limits{}) {
		t.Errorf("after the context ended: %+v", got)
	}
	client.Close()
	if got := receive(t, late); got != (Limits{}) || limits.Get().MaxConns != 3 {
		t.Errorf("after Close: %+v", got)
	}
}

func TestWholeFilesXMLAndCustomDecoders(t *testing.T) {
	t.Parallel()
	server, options := serve(t, "")
	const gbk = "<?xml version=\"1.0\" encoding=\"GBK\"?><shop city=\"\xb1\xb1\xbe\xa9\"/>"
	entry := clienttest.File("shop.xml", gbk)
	entry.Charset = "gbk"
	server.Publish(shop, entry, clienttest.File("motd.txt", "\ufeffhello\r\n"), clienttest.File("n.bin", "42"), clienttest.File("a.properties", `dir=C:\\new\\tmp`))
	client := newClient(t, options)
	city := sdk.Bind[struct {
		City string `xml:"city,attr"`
	}](client, "shop.xml")
	raw, motd := sdk.Bind[[]byte](client, "shop.xml"), sdk.Bind[string](client, "motd.txt")
	n := sdk.BindFunc(client, "n.bin", func(content []byte) (int, error) { return strconv.Atoi(string(content)) })
	keys, absent := sdk.Bind[map[string]string](client, "a.properties"), sdk.Bind[Limits](client, "absent.yaml", sdk.Optional())
	start(t, client)
	if city.Get().City != "北京" || string(raw.Get()) != gbk || motd.Get() != "hello\r\n" || n.Get() != 42 || keys.Get()["dir"] != `C:\new\tmp` || absent.Get().MaxConns != 10 {
		t.Errorf("got %q", []any{city.Get(), raw.Get(), motd.Get(), n.Get(), keys.Get(), absent.Get()})
	}

	client = newClient(t, options)
	sdk.Bind[Limits](client, "n.bin")
	wantError(t, tryStart(t, client), "n.bin: a binary file has no keys")
}

func TestItemsFillAStruct(t *testing.T) {
	t.Parallel()
	fake := sdktest.New(t, sdktest.Item("pool.max", "5"), sdktest.Item("pool", "x"), sdktest.Item("hosts[1]", "b"), sdktest.Item("hosts[0]", "a"), limitsFile("pool.max=9"))
	client := fake.Client()
	limits, all := sdk.BindItems[Limits](client), sdk.BindItems[map[string]string](client)
	hosts := sdk.BindItems[struct{ Hosts []string }](client)
	start(t, client)
	if limits.Get().MaxConns != 5 || fmt.Sprint(hosts.Get().Hosts) != "[a b]" || fmt.Sprint(all.Get()) != fmt.Sprint(client.Snapshot().Items()) {
		t.Errorf("got %v, %v, %v", limits.Get(), hosts.Get(), all.Get())
	}
	must(t, fake.Publish(sdktest.DeleteItem("pool.max")))
	if limits.Get().MaxConns != 10 {
		t.Errorf("without the item: %+v", limits.Get())
	}
}

type login struct{ Password string }

func (l login) Validate() error {
	switch {
	case strings.HasPrefix(l.Password, "panic"):
		panic("cannot use " + l.Password[2:])
	case strings.HasPrefix(l.Password, "weak"):
		return fmt.Errorf("%q is weak", l.Password)
	}
	return nil
}

func TestRejectionsQuoteNoSecretAndPanicsAreContained(t *testing.T) {
	t.Parallel()
	good := []sdktest.Entry{limitsFile(""), sdktest.File("login.json", "{}"), sdktest.File("n.txt", "1"), sdktest.Item("rate", "1")}
	fake := sdktest.New(t, good...)
	client := fake.Client()
	sdk.Bind[Limits](client, "limits.properties")
	sdk.Bind[login](client, "login.json")
	sdk.BindItem[int](client, "rate")
	sdk.BindItems[Limits](client)
	sdk.BindFunc(client, "n.txt", func(content []byte) (int, error) { return strconv.Atoi(string(content[:min(3, len(content))])) })
	start(t, client)
	for want, entry := range map[string]sdktest.Entry{
		"pool.max: the secret value is not a whole number": limitsFile("pool.max=xyz"),
		"item rate: the secret value is not":               sdktest.Item("rate", "xyz"),
		"items: pool.timeout: the secret value is not":     sdktest.Item("pool.timeout", "xyz"),
		"login.json: line 1":                               sdktest.File("login.json", `{"password": xyz}`),
		`login.json: "***" is weak`:                        sdktest.File("login.json", `{"password": "weakxyz"}`),
		"login.json: panic":                                sdktest.File("login.json", `{"password": "panicxyz"}`),
		"n.txt: cannot be decoded":                         sdktest.File("n.txt", "xyzzy"),
	} {
		err := fake.Publish(append(good, sdktest.DeleteItem("pool.timeout"), sdktest.Secret(entry))...)
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err, client.Status().LastError), "xyz") {
			t.Errorf("the secret is in %v", err)
		}
	}
}

func TestBindingAfterStartPanics(t *testing.T) {
	t.Parallel()
	client := sdktest.New(t).Client()
	start(t, client)
	defer func() { wantError(t, fmt.Errorf("%v", recover()), "declare all bindings first") }()
	sdk.Bind[Limits](client, "limits.properties")
}

func startedLimits(t testing.TB) *sdk.Binding[Limits] {
	client := sdktest.New(t, limitsFile("pool.max=5")).Client()
	limits := sdk.Bind[Limits](client, "limits.properties")
	start(t, client)
	client.Close()
	return limits
}

func TestGetAllocatesNothing(t *testing.T) {
	limits, sum := startedLimits(t), 0
	if allocations := testing.AllocsPerRun(1000, func() { sum += limits.Get().MaxConns }); allocations != 0 || sum == 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkGet(b *testing.B) {
	limits := startedLimits(b)
	b.ReportAllocs()
	for b.Loop() {
		limits.Get()
	}
}
