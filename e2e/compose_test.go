package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

type composeService struct {
	Command     []string
	Environment map[string]string
	Volumes     []string
	Healthcheck struct{ Test []string }
}

// A stack runs the commands of docker-compose.yml as local processes, with local paths and addresses.
type stack struct {
	t         *testing.T
	services  map[string]composeService
	local     *strings.Replacer
	root, bin string
}

func newStack(t *testing.T) stack {
	database, err := url.Parse(testenv.Postgres(t))
	must(t, err)
	zookeeper, _ := testenv.SharedZooKeeper(t)
	checkout := testenv.ModuleRoot(t)
	var file struct{ Services map[string]composeService }
	must(t, yaml.Unmarshal([]byte(readFile(t, filepath.Join(checkout, "docker-compose.yml"))), &file))

	s := stack{t: t, services: file.Services, root: t.TempDir(), bin: t.TempDir()}
	for name, pkg := range (files{"rollcall": rig.Rollcall, "rollcall-agent": rig.RollcallAgent, "example-service": rig.ExampleService}) {
		must(t, os.Symlink(testenv.Build(t, pkg), filepath.Join(s.bin, name)))
	}
	must(t, os.Symlink(testenv.Program(t, "sh"), filepath.Join(s.bin, "sh")))
	pairs := []string{
		"rollcall@postgres:5432/rollcall", database.User.String() + "@" + database.Host + database.Path,
		"zookeeper:2181", zookeeper,
		"/usr/local/share/rollcall", filepath.Join(checkout, "deploy", "compose"),
	}
	for _, folder := range []string{"/secrets/database", "/secrets/server", "/secrets/example", "/etc/shop", "/var/lib/rollcall"} {
		must(t, os.MkdirAll(s.root+folder, 0o755))
		pairs = append(pairs, folder, s.root+folder)
	}
	for _, port := range []string{":8080", ":8081", ":8082"} {
		address := unusedAddress(t)
		pairs = append(pairs, "0.0.0.0"+port, address, "127.0.0.1"+port, address, "server"+port, address)
	}
	s.local = strings.NewReplacer(pairs...)
	return s
}

var containerAddress = regexp.MustCompile(`(^|[/@])[\w.]+:\d{2,4}\b`)

// translate also checks that a container could reach the path, through one of its service's volumes.
func (s stack) translate(name, text string) string {
	local := s.local.Replace(text)
	if containerAddress.MatchString(local) || strings.HasPrefix(text, "/") && local == text {
		s.t.Fatalf("%s: %q has no local counterpart", name, text)
	}
	if strings.HasPrefix(local, s.root) && !slices.ContainsFunc(s.services[name].Volumes, func(volume string) bool {
		return strings.HasPrefix(text, strings.Split(volume, ":")[1])
	}) {
		s.t.Fatalf("%s: %s is on none of its volumes", name, text)
	}
	return local
}

func (s stack) command(name string, words ...string) *exec.Cmd {
	env := []string{"PATH=" + s.bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	for variable, value := range s.services[name].Environment {
		env = append(env, variable+"="+s.translate(name, value))
	}
	var args []string
	for _, word := range words[1:] {
		args = append(args, s.translate(name, word))
	}
	return rig.Command(s.t, filepath.Join(s.bin, words[0]), env, args...)
}

// up starts the services in order, each once the one before it has succeeded or passes its health check.
func (s stack) up() (running []*rig.Process) {
	for _, name := range []string{"secrets", "server", "seed", "sidecar", "example"} {
		process := rig.Start(s.t, s.command(name, s.services[name].Command...))
		if len(s.services[name].Healthcheck.Test) == 0 {
			process.Wait().Want(0)
			continue
		}
		testenv.Eventually(s.t, name+" to be healthy", func() bool { return s.health(name).Status == http.StatusOK })
		running = append(running, process)
	}
	return running
}

func (s stack) health(name string) rig.Response {
	check := s.services[name].Healthcheck.Test
	return rig.Get(s.translate(name, check[len(check)-1]), "")
}

func TestComposeStartsAndRestartsWithLocalPrograms(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	secrets := func() files {
		paths, _ := filepath.Glob(s.root + "/secrets/*/*")
		contents := files{}
		for _, path := range paths {
			info, err := os.Stat(path)
			must(t, err)
			equal(t, "the mode of "+path, info.Mode(), 0o600)
			contents[strings.TrimPrefix(path, s.root)] = readFile(t, path)
		}
		return contents
	}
	expect := func(value int) {
		t.Helper()
		contains(t, s.health("example").Body, fmt.Sprintf(`"maxConns":%d,`, value))
		contains(t, readFile(t, s.root+"/etc/shop/"+limits), fmt.Sprintf("pool.max=%d\n", value))
	}
	down := func(running []*rig.Process) {
		for _, process := range slices.Backward(running) {
			process.Stop()
		}
	}

	running := s.up()
	expect(20)
	generated := secrets()
	equal(t, "the number of secrets", len(generated), 5)
	login := s.command("seed", "rollcall", "login", "--print")
	login.Stdin = strings.NewReader(generated["/secrets/server/admin-password"])
	rig.Start(t, login).Wait().Want(0)
	testenv.Eventually(t, "both instances to answer", func() bool {
		return strings.Contains(rig.Start(t, s.command("seed", "rollcall", "status", shop)).Wait().Stdout, "2 of 2 applied")
	})
	rig.Start(t, s.command("seed", "rollcall", "set", shop, limits, "pool.max", "30", "--wait")).Wait().Want(0, "2 of 2 applied")
	expect(30)

	down(running)
	running = s.up()
	expect(30)
	equal(t, "the secrets after a restart", secrets(), generated)

	down(running)
	must(t, os.Remove(s.root+"/secrets/example/token"))
	s.up()
	rig.Start(t, s.command("sidecar", "rollcall", "get", shop, limits)).Wait().Want(0)
}
