package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/sdk"
)

const fileName = "settings.txt"

var scope = wire.Scope{App: "bench", Version: "default", Env: "prod"}

// watchRollcall gives each client what newClient returns, or lets it make its own if that is nil.
func watchRollcall(mode string, newClient func() *http.Client) func(string, func([]byte)) error {
	return func(address string, hold func([]byte)) error {
		options := sdk.Options{Server: address, Watch: mode}
		if newClient != nil {
			options.HTTPClient = newClient()
		}
		return follow(options, fileName, hold)
	}
}

// follow starts a client of the benchmark's scope, which calls hold with each content of a file.
func follow(options sdk.Options, name string, hold func([]byte)) error {
	options.Scope, options.NoCache = scope.String(), true
	client, err := sdk.New(options)
	if err != nil {
		return err
	}
	file := sdk.Bind[[]byte](client, name)
	go func() {
		for content := range file.Updates(context.Background()) {
			hold(content)
		}
	}()
	return client.Start(context.Background())
}

// hosts counts the loopback addresses that have been given out, also by the fleet's earlier processes.
var hosts atomic.Uint32

// fromOwnAddress stands for a host of its own. From one address, 10,000 clients spend more time
// in the kernel's search for a free port than on anything else.
func fromOwnAddress() *http.Client {
	host := hosts.Add(1)
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 1+byte(host>>16), byte(host>>8), byte(host))}}
	return &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext}}
}

// noUpgrades stands for a proxy that does not pass them on.
type noUpgrades struct{ http.Transport }

func (t *noUpgrades) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Upgrade") != "" {
		return nil, errors.New("no upgrades")
	}
	return t.Transport.RoundTrip(request)
}

func withoutUpgrades() *http.Client { return &http.Client{Transport: new(noUpgrades)} }

// installation is Rollcall as it runs in production.
type installation struct {
	*rig.Site
	b        *testing.B
	database *rig.Database
	server   *rig.Server
}

func install(b *testing.B, databaseSettings ...string) *installation {
	i := &installation{b: b, database: rig.StartDatabase(b, databaseSettings...)}
	i.Site = rig.OnDatabase(b, rig.DatabaseURL(i.database.Addr))
	i.ZooKeeper = startZooKeeper(b)
	i.server = i.StartServer()
	return i
}

// startZooKeeper leaves the JVM's compiler and ZooKeeper's syncing on, which the tests' own server does without.
func startZooKeeper(b *testing.B) (address string) {
	address = freeAddress(b)
	host, port, _ := net.SplitHostPort(address)
	cmd := rig.Command(b, testenv.Program(b, "java"), nil, "-cp", "/usr/share/java/zookeeper.jar", "org.apache.zookeeper.server.ZooKeeperServerMain", "./zoo.cfg")
	config := fmt.Appendf(nil, "dataDir=./data\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\nmaxClientCnxns=0\ntickTime=2000\n", host, port)
	if err := os.WriteFile(filepath.Join(cmd.Dir, "zoo.cfg"), config, 0o600); err != nil {
		b.Fatal(err)
	}
	rig.Start(b, cmd)
	awaitSession(b, address).Close()
	return address
}

func awaitSession(b *testing.B, address string) *zkconn.Conn {
	conn := zkconn.Open(zkconn.Options{Servers: []string{address}})
	testenv.Eventually(b, "ZooKeeper to serve", func() bool { live, _ := conn.Session(); return live })
	return conn
}

// warmUp has the JVM compile what a ZooKeeper in production compiled long ago. It would else do so during the timed publishes.
func (i *installation) warmUp() {
	b, conn := i.b, awaitSession(i.b, i.ZooKeeper)
	defer conn.Close()
	var writers errgroup.Group
	for number := range 32 {
		writers.Go(func() error {
			path := fmt.Sprint("/warm-up-", number)
			err := conn.Create(b.Context(), path, []byte("0"))
			for version := int32(0); err == nil && version < 600; version++ {
				if _, _, err = conn.Get(b.Context(), path); err == nil {
					err = conn.Set(b.Context(), path, []byte("1"), version)
				}
			}
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		b.Fatal(err)
	}
}

func (i *installation) publish(to wire.Scope, content []byte) error {
	_, err := adminapi.Publish.Call(i.b.Context(), i.Admin(), adminapi.ScopeBody[adminapi.PublishRequest]{
		ScopePath: adminapi.ScopePath(to),
		Body:      adminapi.PublishRequest{Create: true, Edit: adminapi.Edit{Changes: []adminapi.Change{{Kind: wire.File, Name: fileName, Content: &content}}}},
	})
	return err
}

// system publishes through the first replica, to clients of the given one.
func (i *installation) system(mode string, replica *rig.Server) *system {
	return &system{
		b: i.b, name: "ours", kind: mode, address: replica.URL, env: []string{"ROLLCALL_TOKEN=" + i.ClientToken()}, server: replica.Process,
		publish: func(content []byte) error { return i.publish(scope, content) },
		settle:  i.awaitRollCall,
	}
}

// awaitRollCall returns once the roll call shows that so many instances run the stable release.
func (i *installation) awaitRollCall(count int) {
	i.b.Helper()
	testenv.Eventually(i.b, "a full roll call", func() bool {
		time.Sleep(time.Duration(count) * 25 * time.Microsecond) // each look reads every instance
		return i.rollCall(1).Counts.Applied == count
	})
}

// checkMode fails unless so many instances all watch in the way that is measured.
func (i *installation) checkMode(mode string, count int) {
	i.b.Helper()
	for _, instance := range i.rollCall(count).Instances {
		if instance.Watch != mode {
			i.b.Fatalf("%s watches by %s", instance.ID, instance.Watch)
		}
	}
}

func (i *installation) rollCall(limit int) adminapi.RollCall {
	i.b.Helper()
	query := adminapi.InstanceQuery{ScopePath: adminapi.ScopePath(scope), Page: adminapi.Page{Limit: limit}}
	return must(adminapi.ListInstances.Call(i.b.Context(), i.Admin(), query))(i.b)
}
