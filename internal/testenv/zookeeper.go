package testenv

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// debianJar names the rest of ZooKeeper's class path in its manifest.
const debianJar = "/usr/share/java/zookeeper.jar"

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

// ZooKeeper is a standalone server that one test may stop, start and wipe.
type ZooKeeper struct {
	Addr string

	t       testing.TB
	dir     string
	process *process
}

var (
	sharedZooKeeper = sync.OnceValues(func() (*ZooKeeper, error) {
		dir, err := sharedDir("zookeeper")
		if err != nil {
			return nil, err
		}
		z, err := newZooKeeper(dir)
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
	needZooKeeper(t)
	z, err := newZooKeeper(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	z.t = t
	t.Cleanup(z.Stop)
	return z
}

// zooClassPath is Debian's, unless ROLLCALL_TEST_ZOOKEEPER_CLASSPATH names another installation's.
func zooClassPath() string { return cmp.Or(os.Getenv("ROLLCALL_TEST_ZOOKEEPER_CLASSPATH"), debianJar) }

func needZooKeeper(t testing.TB) {
	t.Helper()
	if _, err := os.Stat(debianJar); err != nil && zooClassPath() == debianJar {
		missing(t, "ZooKeeper")
	}
	Program(t, "java")
}

func newZooKeeper(dir string) (*ZooKeeper, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	config := fmt.Appendf(nil, zooConfig, filepath.ToSlash(filepath.Join(dir, "data")), port)
	if err := os.WriteFile(filepath.Join(dir, "zoo.cfg"), config, 0o600); err != nil {
		return nil, err
	}
	z := &ZooKeeper{Addr: loopback(port), dir: dir}
	return z, z.start()
}

func (z *ZooKeeper) start() (err error) {
	cmd := exec.Command("java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-cp", zooClassPath(), "org.apache.zookeeper.server.ZooKeeperServerMain", filepath.Join(z.dir, "zoo.cfg"))
	z.process, err = startProcess(cmd, os.Kill, filepath.Join(z.dir, "log"), z.serving)
	return err
}

// serving asks on a new connection each time: the port opens early, and a connection made then may never be answered.
func (z *ZooKeeper) serving() bool {
	conn, err := net.DialTimeout("tcp", z.Addr, time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(500 * time.Millisecond))
	_, _ = io.WriteString(conn, "srvr")
	reply, _ := io.ReadAll(conn)
	return bytes.Contains(reply, []byte("Mode:"))
}

// Stop kills the server. Its data, and so its sessions, remain.
func (z *ZooKeeper) Stop() {
	if z.process != nil {
		z.process.stop()
		z.process = nil
	}
}

// Start starts a stopped server on the same port.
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
	z.Stop()
	if err := os.RemoveAll(filepath.Join(z.dir, "data")); err != nil {
		z.t.Fatal(err)
	}
	z.Start()
}
