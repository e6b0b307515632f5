// Package testenv starts real services for tests, on free loopback ports.
//
// A test that needs something that is not installed is skipped, or fails if
// ROLLCALL_TEST_REQUIRE=1. With -short it is skipped even if that is installed.
// A package that uses [Postgres], [SharedZooKeeper] or [Build] calls [Main] from its TestMain.
package testenv

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testbase"
)

// binary is what all tests of one test binary share.
var binary struct {
	sync.Mutex
	inMain   bool
	cleanups []func()
	skipped  map[string][]string // tests, by what they lacked
	builds   map[string]func() (string, error)
}

// Main runs the tests, stops the shared services, says what was skipped, and exits.
func Main(m *testing.M) {
	binary.inMain = true
	code := m.Run()
	for _, cleanup := range slices.Backward(binary.cleanups) {
		cleanup()
	}
	for _, what := range slices.Sorted(maps.Keys(binary.skipped)) {
		fmt.Printf("%s is not installed; skipped %s\n", what, strings.Join(binary.skipped[what], ", "))
	}
	os.Exit(code)
}

func needMain(t testing.TB) {
	t.Helper()
	if !binary.inMain {
		t.Fatal("this package needs: func TestMain(m *testing.M) { testenv.Main(m) }")
	}
}

func atExit(cleanup func()) {
	binary.Lock()
	defer binary.Unlock()
	binary.cleanups = append(binary.cleanups, cleanup)
}

// sharedDir makes a folder that lasts until Main ends.
func sharedDir(purpose string) (string, error) {
	dir, err := os.MkdirTemp("", "rollcall-test-"+purpose+"-")
	if err == nil {
		atExit(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// skipIfShort keeps a short run to what needs only Go.
func skipIfShort(t testing.TB, what string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short does without %s", what)
	}
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("ROLLCALL_TEST_REQUIRE") == "1" {
		t.Fatalf("%s is not installed, and ROLLCALL_TEST_REQUIRE=1", what)
	}
	binary.Lock()
	if binary.skipped == nil {
		binary.skipped = map[string][]string{}
	}
	binary.skipped[what] = append(binary.skipped[what], t.Name())
	binary.Unlock()
	t.Skipf("%s is not installed", what)
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	skipIfShort(t, name)
	// Debian keeps nginx in /usr/sbin, which is on the PATH of root only.
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	missing(t, name)
	return ""
}

// NodeModule returns the folder of one of the npm packages that scripts/install-test-tools.sh installs.
func NodeModule(t testing.TB, name string) string {
	t.Helper()
	skipIfShort(t, name)
	folder := filepath.Join(ModuleRoot(t), "e2e", "testdata", "clients", "node_modules", name)
	if _, err := os.Stat(folder); err != nil {
		missing(t, "npm's "+name)
	}
	return folder
}

// Build builds a main package of this module, such as "./cmd/rollcall" or its import path,
// once for each test binary, and returns the program's path. Its folder may be a module of its own.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	needMain(t)
	root := ModuleRoot(t)
	binary.Lock()
	if binary.builds == nil {
		binary.builds = map[string]func() (string, error){}
	}
	if binary.builds[pkg] == nil {
		binary.builds[pkg] = sync.OnceValues(func() (string, error) { return build(root, pkg) })
	}
	once := binary.builds[pkg]
	binary.Unlock()
	program, err := once()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func build(root, pkg string) (string, error) {
	dir, err := sharedDir("build")
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(root, pkg)); err == nil {
		pkg = "./" + path.Clean(pkg)
	}
	program := filepath.Join(dir, path.Base(pkg))
	if _, err := os.Stat(filepath.Join(root, pkg, "go.mod")); err == nil {
		root, pkg = filepath.Join(root, pkg), "."
	}
	if err := openSources(root, pkg); err != nil {
		return "", fmt.Errorf("listing the sources of %s: %w", pkg, err)
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", program, pkg)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return program, nil
}

var goMod = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "env", "GOMOD").Output() })

// ModuleRoot returns the checkout's folder.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	file, err := goMod()
	if err != nil {
		t.Fatalf("go env GOMOD: %v", err)
	}
	return filepath.Dir(strings.TrimSpace(string(file)))
}

// Eventually fails the test unless condition comes true within a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	testbase.Eventually(t, what, condition)
}

// FreePort returns a loopback port that is free now and that it has not returned before.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := testbase.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}

// NacosAddress returns a free loopback address whose port 1000 higher, for gRPC, is free too.
func NacosAddress(t testing.TB) string {
	t.Helper()
	port, err := testbase.FreePorts(0, 1000)
	if err != nil {
		t.Fatal(err)
	}
	return loopback(port)
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
