// Package agent is rollcall-agent, the sidecar that keeps a scope's files on a host
// and tells the application when they change. docs/agent.md is its manual.
package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/version"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the agent and returns its exit code. args are those after the program's name.
// Cancelling ctx is a clean stop: a release whose files are already in place is finished first.
// Main handles the process's signals only if args start with "exec", to forward them to the child.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c, err := config.Parse(args)
	switch {
	case err != nil:
		return usageError(stderr, err)
	case c.Help:
		fmt.Fprint(stdout, help(c))
		return exitDone
	case c.Version:
		fmt.Fprintln(stdout, "rollcall-agent", version.String())
		return exitDone
	}

	var output sync.Mutex
	stdout, stderr = shared(stdout, &output), shared(stderr, &output)
	a := &agent{config: c, log: newLogger(c, stderr), shrink: time.AfterFunc(shrinkAfter, freeMemory)}
	defer a.shrink.Stop()
	c.ZooKeeper.Logger = a.log
	a.coordinator = client.NewCoordinator(c.ZooKeeper, c.ZooKeeperRoot)
	defer a.coordinator.Close()
	if c.Exec != nil {
		if err := a.newChild(stdin, stdout, stderr); err != nil {
			fmt.Fprintln(stderr, "rollcall-agent:", err)
			return exitFailed
		}
	}
	for _, scope := range c.Scopes {
		if err := a.addInstance(scope); err != nil {
			return usageError(stderr, err)
		}
	}
	code, err := a.run(ctx, stdout)
	if err != nil {
		fmt.Fprintln(stderr, "rollcall-agent:", err)
		return exitFailed
	}
	return code
}

func usageError(stderr io.Writer, err error) int {
	fmt.Fprintf(stderr, "rollcall-agent: %v\nSee 'rollcall-agent --help'.\n", err)
	return exitUsage
}

func newLogger(c *config.Config, stderr io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(stderr, options))
	}
	return slog.New(slog.NewTextHandler(stderr, options))
}

// shared lets the log and a child write to one writer. A file stays itself, so that the child inherits it.
func shared(w io.Writer, mutex *sync.Mutex) io.Writer {
	if _, isFile := w.(*os.File); isFile {
		return w
	}
	return lockedWriter{w, mutex}
}

type lockedWriter struct {
	w     io.Writer
	mutex *sync.Mutex
}

func (l lockedWriter) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.w.Write(data)
}
