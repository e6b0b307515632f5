package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// Process is a program that a test started. It is killed when the test ends, and a test that failed shows its log.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
	hushed         bool
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Command prepares a program to run in an empty folder that is also its home, with env
// in place of whatever ROLLCALL_* variables the test has.
func Command(t testing.TB, program string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = t.TempDir()
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "ROLLCALL_") })
	cmd.Env = slices.Concat(inherited, []string{"HOME=" + cmd.Dir, "XDG_CACHE_HOME=" + cmd.Dir}, env)
	return cmd
}

// Start starts cmd.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	dieWithTest(cmd)
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // see dieWithTest
		defer close(p.exited)
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Kill()
		if log := p.Log(); t.Failed() && log != "" && !p.hushed {
			t.Logf("%s:\n%s", p, log[max(0, len(log)-4000):])
		}
	})
	return p
}

func (p *Process) String() string {
	return fmt.Sprintf("%s %.200s", filepath.Base(p.cmd.Path), strings.Join(p.cmd.Args[1:], " "))
}

// Hush keeps its log out of a failed test's output.
func (p *Process) Hush() { p.hushed = true }

// Log is what the process has written to stderr so far.
func (p *Process) Log() string { return p.stderr.String() }

// AwaitLog waits until stderr matches the pattern, and returns the match and its groups.
func (p *Process) AwaitLog(pattern string) []string {
	p.t.Helper()
	return p.await(&p.stderr, pattern)
}

// AwaitOutput is [Process.AwaitLog] for stdout.
func (p *Process) AwaitOutput(pattern string) []string {
	p.t.Helper()
	return p.await(&p.stdout, pattern)
}

func (p *Process) await(stream *output, pattern string) (match []string) {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	testenv.Eventually(p.t, fmt.Sprintf("%s to print %s", p, pattern), func() bool {
		exited := p.Exited()
		if match = expression.FindStringSubmatch(stream.String()); match == nil && exited {
			p.t.Fatalf("%s ended without printing %s", p, pattern)
		}
		return match != nil
	})
	return match
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process as kill -9 does.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Stop sends SIGTERM, and fails the test unless the process then exits with 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Wait().Want(0)
}

// Wait waits until the process ends by itself.
func (p *Process) Wait() Result {
	p.t.Helper()
	testenv.Eventually(p.t, p.String()+" to end", p.Exited)
	return Result{Code: p.cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.Log(), process: p}
}

// Result is how a process ended.
type Result struct {
	Code           int
	Stdout, Stderr string

	process *Process
}

// Want fails the test unless the process exited with code and its stderr holds each of the texts.
func (r Result) Want(code int, texts ...string) Result {
	r.process.t.Helper()
	if r.Code != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(r.Stderr, text) }) {
		r.process.t.Fatalf("%s: want exit %d with %q, got exit %d\nstdout: %s\nstderr: %s", r.process, code, texts, r.Code, r.Stdout, r.Stderr)
	}
	return r
}
