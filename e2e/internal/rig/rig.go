// Package rig runs Rollcall's real programs for tests: servers, agents, the example service and
// admin commands. Each program is built once for a test binary, whose TestMain calls [testenv.Main].
//
//	site := rig.Production(t)
//	server := site.StartServer()
//	site.Publish("shop/prod", "limits.properties", "pool.max=5")
//	agent := site.StartAgent("shop/prod", "--instance", "sidecar")
//	agent.AwaitFile("limits.properties", "pool.max=5")
package rig

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// The packages of the programs, for [testenv.Build].
const (
	Rollcall       = "./cmd/rollcall"
	RollcallAgent  = "./cmd/rollcall-agent"
	ExampleService = "./examples/service"
)

// Site is one installation. A server reads the fields each time that it starts; an empty one is not set.
type Site struct {
	DataDir, Database, MasterKey string
	ZooKeeper, Prefix            string
	AdminToken, AdminPassword    string
	// Flags go to every `rollcall serve`.
	Flags []string
	// Programs is a folder with rollcall and rollcall-agent of another version, to run in place of this checkout's.
	Programs string
	// TokenFile is where agents and the example service find their token, in place of [Site.ClientToken].
	TokenFile string

	t           testing.TB
	servers     []*Server
	clientToken string
}

// Embedded is a site with no database and no ZooKeeper. It can have one server.
func Embedded(t testing.TB) *Site {
	return &Site{t: t, DataDir: filepath.Join(t.TempDir(), "data"), AdminToken: rand.Text(), AdminPassword: rand.Text()}
}

// Postgres is a site on a new PostgreSQL database, without ZooKeeper.
func Postgres(t testing.TB) *Site {
	t.Helper()
	return OnDatabase(t, testenv.Postgres(t))
}

// OnDatabase is a site on the PostgreSQL database at a URL, without ZooKeeper.
func OnDatabase(t testing.TB, url string) *Site {
	site := Embedded(t)
	site.DataDir, site.Database, site.MasterKey = "", url, NewMasterKey()
	return site
}

// Production is [Postgres] with a prefix of its own on the shared ZooKeeper. A test that stops
// ZooKeeper sets the field to the address of a [testenv.StartZooKeeper] or a [testenv.Relay].
func Production(t testing.TB) *Site {
	t.Helper()
	site := Postgres(t)
	site.ZooKeeper, site.Prefix = testenv.SharedZooKeeper(t)
	return site
}

// For is the running site, for use in a subtest.
func (s *Site) For(t testing.TB) *Site {
	site := *s
	site.t = t
	return &site
}

// NewMasterKey makes a random master key.
func NewMasterKey() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	return base64.StdEncoding.EncodeToString(key)
}

func (s *Site) program(pkg string) string {
	s.t.Helper()
	if s.Programs == "" || pkg == ExampleService {
		return testenv.Build(s.t, pkg)
	}
	return filepath.Join(s.Programs, filepath.Base(pkg))
}

// HostCommand prepares a `rollcall` command that gets the settings of the site's servers.
func (s *Site) HostCommand(args ...string) *exec.Cmd {
	s.t.Helper()
	env := slices.DeleteFunc([]string{
		"ROLLCALL_DATA=" + s.DataDir, "ROLLCALL_DATABASE=" + s.Database, "ROLLCALL_MASTER_KEY=" + s.MasterKey,
		"ROLLCALL_ZOOKEEPER=" + s.ZooKeeper, "ROLLCALL_ZOOKEEPER_PREFIX=" + s.Prefix,
		"ROLLCALL_ADMIN_TOKEN=" + s.AdminToken, "ROLLCALL_ADMIN_PASSWORD=" + s.AdminPassword,
	}, func(variable string) bool { return strings.Index(variable, "=") == len(variable)-1 })
	return Command(s.t, s.program(Rollcall), env, args...)
}

// Server is one replica. Its URL stays the same across restarts.
type Server struct {
	*Process
	URL string
	// Env has variables for this replica alone.
	Env []string

	site  *Site
	flags []string
}

// StartServer adds a replica to the site, and returns once it is ready.
func (s *Site) StartServer(flags ...string) *Server {
	s.t.Helper()
	server := s.AddServer(flags...)
	server.Start()
	return server
}

// AddServer adds a replica that is yet to be started.
func (s *Site) AddServer(flags ...string) *Server {
	s.t.Helper()
	address := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(s.t))
	server := &Server{URL: "http://" + address, site: s, flags: append([]string{"--listen", address}, flags...)}
	s.servers = append(s.servers, server)
	return server
}

// Start starts a server again after Stop or Kill, and returns once it is ready.
func (s *Server) Start() {
	s.site.t.Helper()
	cmd := s.site.HostCommand(slices.Concat([]string{"serve"}, s.site.Flags, s.flags)...)
	cmd.Env = append(cmd.Env, s.Env...)
	s.Process = Start(s.site.t, cmd)
	s.AwaitLog("listening")
	testenv.Eventually(s.t, "the server to be ready", func() bool { return Get(s.URL+"/readyz", "").Status == http.StatusOK })
}

// URLs lists the site's servers with commas, in the order of their first start.
func (s *Site) URLs() string {
	s.t.Helper()
	if len(s.servers) == 0 {
		s.t.Fatal("the site has no server")
	}
	var urls []string
	for _, server := range s.servers {
		urls = append(urls, server.URL)
	}
	return strings.Join(urls, ",")
}

// Admin is an API client for the site's servers.
func (s *Site) Admin() *adminapi.Client {
	return &adminapi.Client{Servers: strings.Split(s.URLs(), ","), Token: s.AdminToken}
}

// AdminCommand prepares an admin command of `rollcall`. It knows all servers; --server chooses one.
func (s *Site) AdminCommand(args ...string) *exec.Cmd {
	s.t.Helper()
	env := []string{"ROLLCALL_SERVER=" + s.URLs(), "ROLLCALL_TOKEN=" + s.AdminToken}
	return Command(s.t, s.program(Rollcall), env, args...)
}

// Run runs an admin command to its end.
func (s *Site) Run(args ...string) Result {
	s.t.Helper()
	return Start(s.t, s.AdminCommand(args...)).Wait()
}

// Must runs an admin command that has to succeed, and returns its stdout.
func (s *Site) Must(args ...string) string {
	s.t.Helper()
	return s.Run(args...).Want(0).Stdout
}

// JSON runs an admin command with --json, and decodes what it prints.
func JSON[T any](s *Site, args ...string) (data T) {
	s.t.Helper()
	text := s.Must(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		s.t.Fatalf("%q printed %q: %v", args, text, err)
	}
	return data
}

// Publish publishes one file, and creates the scope if it is missing.
func (s *Site) Publish(scope, name, content string, flags ...string) {
	s.t.Helper()
	cmd := s.AdminCommand(append([]string{"publish", scope, "-", "--name", name, "--create"}, flags...)...)
	cmd.Stdin = strings.NewReader(content)
	Start(s.t, cmd).Wait().Want(0)
}

// ClientToken returns the site's client token for all scopes.
func (s *Site) ClientToken() string {
	s.t.Helper()
	if s.clientToken == "" {
		s.clientToken = strings.TrimSpace(s.Must("token", "create", "instances", "--role", "client", "--scope", "*/*/*"))
	}
	return s.clientToken
}

// Path is a scope as the admin API takes it.
func Path(t testing.TB, scope string) adminapi.ScopePath {
	t.Helper()
	parsed, err := wire.ParseScope(scope)
	if err != nil {
		t.Fatal(err)
	}
	return adminapi.ScopePath(parsed)
}

// Response is an answer to [Get]. Its status is 0 if there was none.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Get fetches a URL, with a token unless that is empty. headers are pairs of name and value.
func Get(url, token string, headers ...string) Response {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return Response{Body: err.Error()}
	}
	request.Close = true
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return Response{Body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Response{Body: err.Error()}
	}
	return Response{response.StatusCode, response.Header, string(body)}
}

// Folder makes a folder with files, by their slash paths, that lasts as long as the test.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
