package testenv

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/testbase"
)

// debianJar names the rest of ZooKeeper's class path in its manifest, but for one jar that TLS needs.
const (
	debianJar       = "/usr/share/java/zookeeper.jar"
	debianClassPath = debianJar + ":/usr/share/java/netty-codec.jar"
)

// zooConfig allows sessions from 0.2 s, so that tests of expiry are quick.
const zooConfig = `dataDir=%s
clientPortAddress=127.0.0.1
clientPort=%d
admin.enableServer=false
maxClientCnxns=0
tickTime=100
maxSessionTimeout=60000
forceSync=no
preAllocSize=1024
4lw.commands.whitelist=srvr
`

const secureConfig = `serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory
secureClientPortAddress=127.0.0.1
secureClientPort=%d
ssl.keyStore.location=%s
ssl.trustStore.location=%s
`

// ZooKeeper is a server that one test may stop, start and wipe.
type ZooKeeper struct {
	Addr string

	t       testing.TB
	dir     string
	member  int // its id in an ensemble, or 0
	process *process
}

var (
	sharedZooKeeper = sync.OnceValues(func() (*ZooKeeper, error) {
		dir, err := sharedDir("zookeeper")
		if err != nil {
			return nil, err
		}
		z, err := startStandalone(dir, "")
		if err == nil {
			atExit(z.Stop)
		}
		return z, err
	})
	prefixes atomic.Int64
)

// SharedZooKeeper returns the address of the test binary's shared server, and a prefix that no other test has.
func SharedZooKeeper(t testing.TB) (addr, prefix string) {
	t.Helper()
	needMain(t)
	needZooKeeper(t)
	z, err := sharedZooKeeper()
	if err != nil {
		t.Fatal(err)
	}
	return z.Addr, fmt.Sprintf("/test%d", prefixes.Add(1))
}

// StartZooKeeper starts a server that lasts as long as the test.
func StartZooKeeper(t testing.TB) *ZooKeeper {
	t.Helper()
	return startZooKeeperWith(t, "")
}

// SecureZooKeeper has a second port, which speaks TLS and wants a client certificate.
// Digest credentials work on any ZooKeeper.
type SecureZooKeeper struct {
	*ZooKeeper
	Certificates
	TLSAddr string
}

// StartSecureZooKeeper starts a server that lasts as long as the test.
func StartSecureZooKeeper(t testing.TB) *SecureZooKeeper {
	t.Helper()
	port, certificates := FreePort(t), NewCertificates(t)
	z := startZooKeeperWith(t, fmt.Sprintf(secureConfig, port, filepath.ToSlash(certificates.BothFile), filepath.ToSlash(certificates.CAFile)))
	return &SecureZooKeeper{ZooKeeper: z, Certificates: certificates, TLSAddr: loopback(port)}
}

func startZooKeeperWith(t testing.TB, config string) *ZooKeeper {
	t.Helper()
	needZooKeeper(t)
	z, err := startStandalone(t.TempDir(), config)
	if err != nil {
		t.Fatal(err)
	}
	z.t = t
	t.Cleanup(z.Stop)
	return z
}

// zooClassPath is Debian's, unless ROLLCALL_TEST_ZOOKEEPER_CLASSPATH names another installation's.
func zooClassPath() string {
	return cmp.Or(os.Getenv("ROLLCALL_TEST_ZOOKEEPER_CLASSPATH"), debianClassPath)
}

func needZooKeeper(t testing.TB) {
	t.Helper()
	skipIfShort(t, "ZooKeeper")
	if _, err := os.Stat(debianJar); err != nil && zooClassPath() == debianClassPath {
		missing(t, "ZooKeeper")
	}
	Program(t, "java")
}

func newZooKeeper(dir, moreConfig string) (*ZooKeeper, error) {
	port, err := testbase.FreePort()
	if err != nil {
		return nil, err
	}
	config := fmt.Sprintf(zooConfig, filepath.ToSlash(filepath.Join(dir, "data")), port) + moreConfig
	return &ZooKeeper{Addr: loopback(port), dir: dir}, os.WriteFile(filepath.Join(dir, "zoo.cfg"), []byte(config), 0o600)
}

func startStandalone(dir, moreConfig string) (*ZooKeeper, error) {
	z, err := newZooKeeper(dir, moreConfig)
	if err != nil {
		return nil, err
	}
	return z, z.start()
}

func (z *ZooKeeper) start() error {
	if err := z.launch(); err != nil {
		return err
	}
	return z.process.await(z.serving)
}

func (z *ZooKeeper) launch() (err error) {
	class := "org.apache.zookeeper.server.ZooKeeperServerMain"
	if z.member != 0 {
		class = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
		data := filepath.Join(z.dir, "data")
		if err := cmp.Or(os.MkdirAll(data, 0o700), os.WriteFile(filepath.Join(data, "myid"), fmt.Append(nil, z.member), 0o600)); err != nil {
			return err
		}
	}
	cmd := exec.Command("java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", // for a quicker start
		"-cp", zooClassPath(), class, filepath.Join(z.dir, "zoo.cfg"))
	z.process, err = launch(cmd, os.Kill, filepath.Join(z.dir, "log"))
	return err
}

func (z *ZooKeeper) serving() bool { return z.mode() != "" }

// mode is "standalone", "leader" or "follower", and empty while the server does not serve. It asks on a
// new connection each time: the port opens early, and a connection made then may never be answered.
func (z *ZooKeeper) mode() string {
	conn, err := net.DialTimeout("tcp", z.Addr, time.Second)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(500 * time.Millisecond))
	_, _ = io.WriteString(conn, "srvr")
	reply, _ := io.ReadAll(conn)
	_, rest, _ := strings.Cut(string(reply), "Mode: ")
	mode, _, _ := strings.Cut(rest, "\n")
	return mode
}

// Signal sends a signal to a running server. SIGSTOP and SIGCONT make it hang for a while.
func (z *ZooKeeper) Signal(signal os.Signal) { _ = z.process.cmd.Process.Signal(signal) }

// Stop kills the server. Its data, and so its sessions, remain.
func (z *ZooKeeper) Stop() {
	if z.process != nil {
		z.process.stop()
		z.process = nil
	}
}

// Start starts a stopped server on the same port, and waits until it serves. A member of an ensemble
// does so only with a quorum: to start several, use [Ensemble.Start].
func (z *ZooKeeper) Start() {
	z.t.Helper()
	if z.process != nil {
		return
	}
	if err := z.start(); err != nil {
		z.t.Fatal(err)
	}
}

// Wipe restarts the server with no data.
func (z *ZooKeeper) Wipe() {
	z.t.Helper()
	z.erase()
	z.Start()
}

func (z *ZooKeeper) erase() {
	z.t.Helper()
	z.Stop()
	if err := os.RemoveAll(filepath.Join(z.dir, "data")); err != nil {
		z.t.Fatal(err)
	}
}
