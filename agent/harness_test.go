package agent_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/agent"
	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

var (
	shop   = wire.Scope{App: "shop", Version: "1.0", Env: "prod"}
	file   = clienttest.File
	item   = clienttest.Item
	secret = clienttest.Secret
)

type contents = map[string]string

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ROLLCALL_") && !strings.HasPrefix(name, "ROLLCALL_TEST_") {
			os.Unsetenv(name)
		}
	}
	testenv.Main(m)
}

// host is a server and a machine to run agents on.
type host struct {
	*clienttest.Server
	t *testing.T
	// home is for the test's own files, and dir is the agent's folder in it.
	home, dir string
}

func newHost(t *testing.T) *host {
	t.Parallel()
	h := &host{Server: clienttest.New(t), t: t, home: t.TempDir()}
	h.dir = h.path("conf")
	h.write("token", h.Token+"\n")
	return h
}

func (h *host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) path(name string) string { return filepath.Join(h.home, name) }

func (h *host) write(name, content string) {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	h.must(os.WriteFile(h.path(name), []byte(content), 0o644))
}

// read gives "" for a missing file.
func (h *host) read(name string) string {
	content, _ := os.ReadFile(h.path(name))
	return string(content)
}

// in makes a shell command run in home.
func (h *host) in(command string) string { return "cd '" + h.home + "'; " + command }

func (h *host) connection() []string {
	return []string{"--server", h.URL, "--token-file", h.path("token"), "--cache", h.path("cache")}
}

// flags are those of the plain case, and more.
func (h *host) flags(more ...string) []string {
	return append(append(h.connection(), "--scope", shop.String(), "--dir", h.dir), more...)
}

// settings writes a settings file whose one scope has these further lines, and returns the flags for it.
func (h *host) settings(lines string, more ...string) []string {
	h.write("agent.yaml", "scopes:\n- scope: shop/1.0/prod\n  dir: conf\n"+lines)
	return append(append(h.connection(), "--config", h.path("agent.yaml")), more...)
}

func (h *host) publish(entries ...wire.Entry) int64 { return h.Publish(shop, entries...) }

func (h *host) awaitApplied(revision int64) wire.Report {
	h.t.Helper()
	return h.AwaitReport(shop, "applied", func(r wire.Report) bool { return r.State == wire.Applied && r.Revision == revision })
}

func (h *host) awaitRejected(reason string) wire.Report {
	h.t.Helper()
	return h.AwaitReport(shop, "rejected for "+reason, func(r wire.Report) bool {
		return r.State == wire.Rejected && strings.Contains(r.Reason, reason)
	})
}

func (h *host) awaitFile(name, content string) {
	h.t.Helper()
	testenv.Eventually(h.t, name+" to hold "+content, func() bool { return h.read(name) == content })
}

func (h *host) expectFile(name, content string) {
	h.t.Helper()
	if got := h.read(name); got != content {
		h.t.Fatalf("%s holds %q, want %q", name, got, content)
	}
}

// expectFolder allows only the record besides, for file systems without extended attributes.
func (h *host) expectFolder(want contents) {
	h.t.Helper()
	got := contents{}
	h.must(fs.WalkDir(os.DirFS(h.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != wire.ReservedPrefix {
			got[name] = h.read("conf/" + name)
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		h.t.Fatalf("the folder differs (-want +got):\n%s", diff)
	}
}

func (h *host) stat(name string) fs.FileInfo {
	h.t.Helper()
	info, err := os.Stat(h.path(name))
	h.must(err)
	return info
}

type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// running is an agent, in this process or in its own.
type running struct {
	t              *testing.T
	stdout, stderr output
	process        *os.Process
	cancel         func()
	done           chan struct{}
	code           int
}

func (h *host) watch(r *running, wait func() int) *running {
	r.t, r.done = h.t, make(chan struct{})
	go func() {
		defer close(r.done)
		r.code = wait()
	}()
	h.t.Cleanup(func() {
		r.cancel()
		<-r.done
		if h.t.Failed() {
			h.t.Logf("the agent said:\n%s", r.stderr.String())
		}
	})
	return r
}

func (h *host) start(args ...string) *running {
	ctx, cancel := context.WithCancel(context.Background())
	r := &running{cancel: cancel}
	return h.watch(r, func() int { return agent.Main(ctx, args, strings.NewReader("typed\n"), &r.stdout, &r.stderr) })
}

// spawn starts the built program with no variables but PATH and these.
func (h *host) spawn(variables []string, args ...string) *running {
	h.t.Helper()
	cmd := exec.Command(testenv.Build(h.t, "./cmd/rollcall-agent"), args...)
	r := &running{cancel: func() { _ = cmd.Process.Signal(os.Interrupt) }}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(variables, "PATH="+os.Getenv("PATH")), &r.stdout, &r.stderr
	h.must(cmd.Start())
	r.process = cmd.Process
	return h.watch(r, func() int {
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode()
	})
}

func (r *running) expectExit(code int, says ...string) *running {
	r.t.Helper()
	testenv.Eventually(r.t, "the agent to exit", func() bool {
		select {
		case <-r.done:
			return true
		default:
			return false
		}
	})
	if r.code != code {
		r.t.Fatalf("exit code %d, want %d", r.code, code)
	}
	for _, text := range says {
		if !strings.Contains(r.stderr.String(), text) {
			r.t.Fatalf("the agent did not say %q", text)
		}
	}
	return r
}

func (r *running) stop() {
	r.t.Helper()
	r.cancel()
	r.expectExit(0)
}

func (r *running) awaitLog(text string) {
	r.t.Helper()
	testenv.Eventually(r.t, "the agent to say "+text, func() bool { return strings.Contains(r.stderr.String(), text) })
}

// awaitGone waits for the end of the process whose id is in a file. A zombie has ended.
func (h *host) awaitGone(pidFile string) {
	h.t.Helper()
	pid := strings.TrimSpace(h.read(pidFile))
	if pid == "" {
		h.t.Fatalf("%s is empty", pidFile)
	}
	testenv.Eventually(h.t, "process "+pid+" to end", func() bool { return !alive(pid) })
}

func alive(pid string) bool {
	if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
		return !strings.Contains(string(stat), ") Z ")
	}
	return exec.Command("/bin/sh", "-c", `kill -0 "$0"`, pid).Run() == nil
}
