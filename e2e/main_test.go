// Package e2e tests whole flows, with the real programs on real PostgreSQL and ZooKeeper.
package e2e

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/sdk"
)

const (
	shop   = "shop/1.0/prod"
	limits = "limits.properties"
)

type files = map[string]string

func TestMain(m *testing.M) { testenv.Main(m) }

// onBothStores runs a test on the embedded default, and on PostgreSQL with ZooKeeper.
func onBothStores(t *testing.T, test func(*testing.T, *rig.Site)) {
	t.Parallel()
	for name, newSite := range map[string]func(testing.TB) *rig.Site{"embedded": rig.Embedded, "production": rig.Production} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%.4000s", part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%s holds %q:\n%.4000s", what, part, text)
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// relayTo puts a relay before a database, and returns the URL that leads through it.
func relayTo(t *testing.T, database string) (*testenv.Relay, string) {
	address, err := url.Parse(database)
	must(t, err)
	relay := testenv.NewRelay(t, address.Host)
	address.Host = relay.Addr
	return relay, address.String()
}

// announcePublish sends the head of a publish to shop and waits for the server's first answer.
// If that is 100 Continue, finish sends the body and returns the final one.
func announcePublish(t *testing.T, site *rig.Site, size int) (status int, finish func(body string) int) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(site.URLs(), "http://"))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	answers := bufio.NewReader(conn)
	send := func(text string) int {
		_, err := io.WriteString(conn, text)
		must(t, err)
		response, err := http.ReadResponse(answers, nil)
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	const head = "POST %s/scopes/%s/releases HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n" +
		"Content-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n"
	return send(fmt.Sprintf(head, adminapi.BasePath, shop, conn.RemoteAddr(), site.AdminToken, size)), send
}

// unusedAddress is a loopback address on which nothing listens.
func unusedAddress(t *testing.T) string { return fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t)) }

// tree reads the znodes of the scope shop.
type tree struct {
	t      *testing.T
	conn   *zkconn.Conn
	prefix string
}

func openTree(t *testing.T, site *rig.Site) tree {
	conn := zkconn.Open(zkconn.Options{Servers: []string{site.ZooKeeper}, SessionTimeout: 3 * time.Second, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(conn.Close)
	return tree{t, conn, site.Prefix}
}

func (z tree) node(below string) string { return z.prefix + "/shop_1.0_prod" + below }

func (z tree) awaitRevision(file string, revision int) {
	z.t.Helper()
	testenv.Eventually(z.t, fmt.Sprintf("the znode of %s to hold %d", file, revision), func() bool {
		data, _, _ := z.conn.Get(z.t.Context(), z.node("/file/"+file))
		return string(data) == fmt.Sprint(revision)
	})
}

func (z tree) awaitInstances(ids ...string) {
	z.t.Helper()
	testenv.Eventually(z.t, fmt.Sprintf("the ephemeral nodes to be %q", ids), func() bool {
		children, err := z.conn.Children(z.t.Context(), z.node("/instances"))
		slices.Sort(children)
		return err == nil && slices.Equal(children, ids)
	})
}

// awaitWatch waits until count instances of shop are live, and all hear of changes in that way.
func awaitWatch(site *rig.Site, mode string, count int) {
	site.AwaitRoll(shop, "all instances to watch by "+mode, func(roll adminapi.RollCall) bool {
		return roll.Counts.Live == count && !slices.ContainsFunc(roll.Instances, func(i adminapi.Instance) bool {
			return i.State != wire.Gone && i.Watch != mode
		})
	})
}

// pool is a binding of limits.properties that refuses a pool.max above 100.
type pool struct {
	Max int `config:"pool.max"`
}

func (p *pool) Validate() error {
	if p.Max > 100 {
		return fmt.Errorf("pool.max is %d, but the database allows 100", p.Max)
	}
	return nil
}

// A member is an SDK client in the test's own process, which remembers what it ran and what it refused.
type member struct {
	id string

	mu  sync.Mutex
	ran []int
	// rejected says that a server has taken its report of a rejection.
	rejected bool
}

// RoundTrip lets only one report of a rejection through, so that a server has to act on that one.
func (m *member) RoundTrip(request *http.Request) (*http.Response, error) {
	if !reportsRejection(request) {
		response, err := http.DefaultTransport.RoundTrip(request)
		if err == nil && response.StatusCode == http.StatusSwitchingProtocols {
			response.Body = memberSocket{response.Body.(io.ReadWriteCloser), m}
		}
		return response, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rejected {
		request.Body.Close()
		return nil, errors.New("the rejection has been reported already")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	m.rejected = err == nil && response.StatusCode == http.StatusOK
	return response, err
}

// memberSocket does the same on a WebSocket, where each write is one report in a masked frame.
type memberSocket struct {
	io.ReadWriteCloser
	*member
}

func (s memberSocket) Write(frame []byte) (int, error) {
	head := 2
	if frame[1]&0x7f == 126 {
		head += 2
	}
	mask, payload := frame[head:head+4], slices.Clone(frame[head+4:])
	for i := range payload {
		payload[i] ^= mask[i%4]
	}
	var report wire.Report
	if wire.Decode(payload, &report) == nil && report.State == wire.Rejected {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.rejected {
			return len(frame), nil
		}
		s.rejected = true
	}
	return s.ReadWriteCloser.Write(frame)
}

func reportsRejection(request *http.Request) bool {
	if request.GetBody == nil {
		return false
	}
	body, _ := request.GetBody() // it is in memory
	report, _ := io.ReadAll(body)
	return bytes.Contains(report, []byte(`"state":"rejected"`))
}

func (m *member) history() (ran []int, rejected bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.ran), m.rejected
}

// startFleet starts count members that follow shop. Each takes the next of servers, a URL or a list of them.
func startFleet(t *testing.T, site *rig.Site, count int, watch string, servers ...string) []*member {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var closing sync.WaitGroup
	t.Cleanup(closing.Wait)
	members := make([]*member, count)
	for i := range members {
		m := &member{id: fmt.Sprintf("web-%02d", i)}
		client, err := sdk.New(sdk.Options{
			Scope: shop, Server: servers[i%len(servers)], Token: site.ClientToken(), Instance: m.id, Watch: watch,
			NoCache: true, Logger: slog.New(slog.DiscardHandler), HTTPClient: &http.Client{Transport: m},
		})
		must(t, err)
		t.Cleanup(func() { closing.Go(func() { client.Close() }) })
		binding := sdk.Bind[pool](client, limits)
		client.OnChange(func(change sdk.Change) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.ran = append(m.ran, binding.In(change.New).Max)
		})
		must(t, client.Start(ctx))
		members[i] = m
	}
	return members
}

// awaitRanOnly waits until each member has run value, and fails if it ran any other since its start, or that one twice.
func awaitRanOnly(t *testing.T, members []*member, value int) {
	t.Helper()
	for _, m := range members {
		var ran []int
		testenv.Eventually(t, fmt.Sprint(m.id, " to run ", value), func() bool {
			ran, _ = m.history()
			return slices.Contains(ran, value)
		})
		equal(t, "what "+m.id+" ran", ran, []int{value})
	}
}
